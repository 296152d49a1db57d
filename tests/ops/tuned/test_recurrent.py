import numpy as np
import pytest

from .running import assert_close, is_tuned, tuned_and_reference

GATES = {"CommonLSTM": 4, "CommonGRU": 3}


def layer(op, steps, batch, hidden, direction="forward"):
    """The inputs up to the initial states, and the attributes."""
    ways, width, rng = 1 + (direction == "bidirectional"), GATES[op] * hidden, np.random.default_rng(hidden)
    shapes = [(steps, batch, 7), (ways, width, 7), (ways, width, hidden), (ways, 2 * width)]
    shapes += [(ways, batch, hidden)] * (GATES[op] - 2)
    x, w, r, b, *initial = (rng.uniform(-0.4, 0.4, shape).astype("float32") for shape in shapes)
    attrs = {"hidden_size": hidden, "direction": direction}
    return [x, w, r, b, None, *initial], attrs | ({"linear_before_reset": 1} if op == "CommonGRU" else {})


def assert_agree(op, inputs, attrs):
    for tuned, reference in zip(*tuned_and_reference(op, *inputs, **attrs), strict=True):
        assert_close(tuned, reference, 0, 3e-6)


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("steps", "batch", "hidden"), [(1, 1, 1), (9, 1, 32), (5, 6, 37), (3, 3, 5)])
def test_it_matches_the_reference(op, direction, steps, batch, hidden):
    inputs, attrs = layer(op, steps, batch, hidden, direction)
    assert_agree(op, inputs, attrs)
    assert_agree(op, inputs[:3], attrs)


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("lengths", [[4, 4], [4, 2]])
def test_a_sequence_ends_at_its_length(op, lengths):
    inputs, attrs = layer(op, 4, 2, 20, "bidirectional")
    inputs[4] = np.int32(lengths)
    assert_agree(op, inputs, attrs)


@pytest.mark.parametrize("op", GATES)
def test_nan_stays_in_its_sequence(op):
    inputs, attrs = layer(op, 4, 3, 20)
    inputs[0][1, 1, 0] = np.nan
    assert_agree(op, inputs, attrs)


@pytest.mark.parametrize(
    ("op", "unusual"),
    [
        ("CommonLSTM", {"clip": 0.1}),
        ("CommonLSTM", {"input_forget": 1}),
        ("CommonLSTM", {"activations": ["Relu"] * 3}),
        ("CommonGRU", {"linear_before_reset": 0}),
    ],
)
def test_other_cells_are_left_to_the_reference(op, unusual):
    inputs, attrs = layer(op, 2, 2, 4)
    assert not is_tuned(op, *inputs, **attrs | unusual)
