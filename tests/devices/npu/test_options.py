import warnings

import numpy as np
import pytest

import ge
from ge.session.options import checked
from tests.build import apply, data, graph


@pytest.mark.parametrize(
    "key",
    [
        "ge.runFlag",
        "stream_sync_timeout",
        "frozenInput",
        "ge.exec.exclude_engines",
        "ge.exec.allTensorNotEmpty",
    ],
)
def test_options_of_ge_and_torchair_are_accepted(key):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert checked({key: "1"}) == {key: "1"}


def test_only_a_near_miss_gets_a_hint():
    with pytest.warns(ge.GeWarning, match="Did you mean 'ge.socVersion'"):
        checked({"ge.soc_version": "Ascend310"})
    with pytest.warns(ge.GeWarning, match=r"has no effect\.$"):
        checked({"ge.exec.isTailingOptimization": "1"})


def test_input_shape_declares_the_shapes():
    x = data("x", [1, 4])
    subject, fed = graph([x], [apply("Neg", x)]), [np.ones((2, 4), np.float32)]
    assert ge.run(subject, fed, {"ge.inputShape": "x:2,4"})[0].numpy().shape == (2, 4)
    with pytest.raises(ge.GeError, match="has no input 'z'"):
        ge.run(subject, fed, {"ge.inputShape": "z:2,4"})
