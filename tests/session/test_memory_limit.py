"""What `ge.run.memoryLimit` counts."""

import tracemalloc

import numpy as np
import pytest

import ge
from ge import GeError

from ..build import apply, const, data, graph

COUNT = 1 << 19  # float32 elements: 2 MiB
LIMIT = {"ge.run.memoryLimit": str(5 << 19)}  # room for one such tensor, and not for two


def filled(shape, count):
    return [apply("Fill", shape, const(value, "float32")) for value in range(count)]


def test_tensors_whose_shapes_only_the_run_can_tell_add_up():
    shape = data("shape", [1], "int32")
    with pytest.raises(GeError, match=r"\(Fill\).* needs 4,194,304 bytes"):
        ge.run(graph([shape], filled(shape, 20)), [np.int32([COUNT])], LIMIT)


def test_such_a_tensor_counts_only_until_it_is_freed():
    shape = data("shape", [1], "int32")
    y = filled(shape, 1)[0]
    for _ in range(5):
        y = apply("Fill", shape, apply("ReduceMaxD", apply("Shape", y), axes=[0]))
    options = {"ge.run.memoryLimit": str(9 << 19)}
    assert ge.run(graph([shape], [y]), [np.int32([COUNT])], options)[0].numpy()[-1] == COUNT


@pytest.mark.parametrize("is_known", [True, False])
def test_outputs_that_share_a_tensor_each_count(is_known):
    shape = data("shape", [1], "int32")
    (y,) = filled(const([COUNT], "int32") if is_known else shape, 1)
    assert len(ge.run(graph([shape], [y]), [np.int32([COUNT])], LIMIT)) == 1
    with pytest.raises(GeError, match="memoryLimit"):
        ge.run(graph([shape], [y] * 20), [np.int32([COUNT])], LIMIT)


def test_a_kernels_scratch_counts_though_its_result_is_small():
    x = data("x", [COUNT])
    best = apply("TopK", x, const(1, "int32"), name="best")
    with pytest.raises(GeError, match=r"'best'.* bytes of scratch memory"):
        ge.run(graph([x], [(best, 0)]), [np.zeros(COUNT, np.float32)], LIMIT)


@pytest.mark.parametrize("type", ["Erf", "Gelu", "GeluV2", "Erfinv", "FresnelSin", "Spence"])
def test_a_kernel_with_many_temporaries_stays_within_twice_the_limit(type):
    x, values = data("x", [2 * COUNT]), np.full(2 * COUNT, 0.5, np.float32)
    limit = 7 * values.nbytes // 4
    session = ge.Session({"ge.run.memoryLimit": str(limit), "ge.run.kernels": "reference"})
    session.add_graph(0, graph([x], [apply(type, x)]))
    tracemalloc.start()
    try:
        session.run_graph(0, [values])
        assert tracemalloc.get_traced_memory()[1] < 2 * limit
    finally:
        tracemalloc.stop()
