"""What the cases of single random operators cannot show."""

import numpy as np
import pytest
from scipy import stats

import ge
from ge.ops.random.philox import Stream
from tests.accuracy.locating.planting import dump, output_of, overwrite

from .case import Application


@pytest.mark.parametrize(
    ("stream", "answer"),
    [
        (Stream(0), "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
        (Stream(-1, -1, -1), "408f276d 41c83b0e a20bc7c6 6d5451fd"),
        (
            Stream(0x299F31D0A4093822, 0x85A308D3243F6A88, 0x0370734413198A2E),
            "d16cfe09 94fdcceb 5001e420 24126ea1",
        ),
    ],
)
def test_philox_gives_the_known_answers_of_random123(stream, answer):
    assert " ".join(f"{word:08x}" for word in stream.words(4)) == answer


@pytest.mark.parametrize("replacement", [False, True])
def test_classes_are_drawn_as_often_as_their_weights_say(replacement):
    inputs = [np.tile(np.float32([1, 0, 3, 6]), (4000, 1)), np.int64(1), np.int64(0)]
    node = Application(
        "MultinomialWithReplacement", inputs, attrs={"numsamples": 1, "replacement": replacement}
    )
    drawn = ge.run(node.graph(), node.arrays)[0].numpy()
    np.testing.assert_allclose(np.bincount(drawn.ravel()) / 4000, [0.1, 0, 0.3, 0.6], atol=0.03)


def two_draws():
    shape = ge.op.Const("shape").set_attr_value(ge.Tensor(np.int32([500])))
    draws = [
        ge.op.RandomUniform(name).set_input_shape(shape).set_attr_dtype(ge.DataType.DT_FLOAT) for name in "ab"
    ]
    difference = ge.op.Sub("difference").set_input_x1(draws[0]).set_input_x2(draws[1])
    return ge.Graph().set_inputs([shape]).set_outputs([difference])


def test_nodes_without_seeds_are_not_merged():
    assert ge.run(two_draws(), [])[0].numpy().std() == pytest.approx(6**-0.5, rel=0.15)


@pytest.mark.parametrize("count", [256 * 624 * 4 + 8, 256 * 624 + 1])
def test_threads_that_take_a_second_turn_repeat_no_words(count):
    for words in (Stream(1).strided_words(count), Stream(1).runs_of_words(count, 8)):
        assert np.unique(words).size > 0.999 * count


def test_truncated_values_follow_their_distribution():
    values = Stream(3).truncated_normal(20000, ge.DataType.DT_FLOAT)
    assert stats.kstest(values, stats.truncnorm(-2, 2).cdf).pvalue > 0.01


def test_locate_does_not_blame_a_node_that_drew_other_values(tmp_path):
    net = two_draws()
    dump(net, [], tmp_path)
    stored = output_of(tmp_path, "a")
    overwrite(stored, stored.array()[::-1])
    # The reader did not get the reversed values, so it is the one that disagrees with its inputs.
    assert ge.locate(net, tmp_path).faulty == ["difference"]
