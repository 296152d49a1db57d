import tracemalloc

import numpy as np
import pytest

import ge

from ..case import bf16, f16, f32, random
from .running import assert_identical, graph_of, is_tuned, run, tuned_and_reference

OP = "ScatterElements"
STEPS = {
    "none": lambda old, new: new,
    "add": lambda old, new: old + new,
    "mul": lambda old, new: old * new,
    "max": lambda old, new: max(old, new),
    "min": lambda old, new: min(old, new),
}


def plain_loop(data, indices, updates, axis, reduction):
    y = data.copy()
    with np.errstate(all="ignore"):
        for at in np.ndindex(indices.shape):
            place = list(at)
            place[axis] = indices[at]
            y[tuple(place)] = STEPS[reduction](y[tuple(place)], updates[at])
    return y


def operands(shape, counts, axis, dtype, seed=0, excess=0, index=np.int64):
    indices = random(*counts, dtype=index, low=-shape[axis], high=shape[axis], seed=seed)
    larger = np.add(counts, excess).tolist()
    return random(*shape, dtype=dtype, high=9, seed=seed), indices, random(*larger, dtype=dtype, seed=~seed)


@pytest.mark.parametrize(
    ("dtype", "reduction"),
    [
        *((f32, reduction) for reduction in STEPS),
        *((dtype, "none") for dtype in (bool, f16, np.complex64, np.complex128)),
        *((dtype, "add") for dtype in (bool, f16, bf16, np.int8, np.complex64)),
        *((dtype, "mul") for dtype in (bool, f16, np.uint64)),
    ],
)
def test_every_kernel_matches_a_plain_loop_on_random_shapes(dtype, reduction):
    rng = np.random.default_rng(7)
    for seed in range(25):
        shape = rng.integers(1, 6, rng.integers(1, 5)).tolist()
        axis = int(rng.integers(-len(shape), len(shape)))
        counts = [int(rng.integers(1, size + 1)) if seed % 2 else size for size in shape]
        counts[axis] = int(rng.integers(0, 9))
        excess = rng.integers(0, 3, len(shape)) * (seed % 3 == 0)
        inputs = operands(shape, counts, axis, dtype, seed, excess)
        expected = plain_loop(*inputs, axis, reduction)
        for kernels in ("reference", "tuned", "auto"):
            assert_identical(run(OP, *inputs, kernels=kernels, axis=axis, reduction=reduction)[0], expected)


@pytest.mark.parametrize("reduction", ["none", "add"])
@pytest.mark.parametrize(
    ("shape", "counts", "axis", "excess"),
    [
        ((300, 500), (300, 700), 1, 0),
        ((300, 500), (211, 40), 1, 2),
        ((300, 500), (400, 500), 0, 0),
        ((2100, 301), (90, 150), 0, 3),
        ((20000, 35), (2000, 33), 0, 0),
        ((3, 900, 7, 50), (2, 100, 5, 50), 1, 0),
        ((3, 90, 70, 50), (2, 100, 5, 40), 1, 1),
        ((70000,), (90000,), 0, 0),
    ],
)
def test_duplicates_apply_in_order_however_the_work_is_split(shape, counts, axis, excess, reduction):
    inputs = operands(shape, counts, axis, f32, excess=excess)
    (tuned,), (reference,) = tuned_and_reference(OP, *inputs, axis=axis, reduction=reduction)
    assert_identical(tuned, reference)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("bad", [400, -401, 2**32 + 1, -(2**63)])
def test_the_first_bad_index_is_named_whichever_thread_meets_it(axis, bad):
    data, indices, updates = operands((400, 400), (400, 400), axis, f32)
    indices[250, 390] = indices[399, 0] = bad
    with pytest.raises(ge.GeError, match=rf"indices\[250, 390\] is {bad}, .* \(valid: -400 to 399\)"):
        run(OP, data, indices, updates, threads=3, axis=axis)


def test_large_tensors_are_tuned_by_default_and_never_under_reference():
    inputs = operands((400, 400), (400, 400), 0, f32)
    assert is_tuned(OP, *inputs, kernels="auto")
    assert not is_tuned(OP, *inputs, kernels="reference")


def test_half_precision_sums_are_exact_in_float64_mode():
    graph, fed = graph_of(OP, [f16([2048]), np.int64([0, 0, 0, 0]), f16([1, 1, 1, 1])], reduction="add")
    for kernels in ("reference", "tuned", "auto"):
        assert ge.run(graph, fed, {"ge.run.float64": "1", "ge.run.kernels": kernels})[0].get_data() == [2052]


@pytest.mark.parametrize("axis", [0, 1])
def test_a_large_run_allocates_little_but_its_output(axis):
    inputs = operands((2048, 2050), (2048, 512), axis, f32)
    run(OP, *operands((400, 400), (400, 400), axis, f32), threads=2, axis=axis)
    tracemalloc.start()
    (y,) = run(OP, *inputs, threads=2, axis=axis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes + 0.1 * sum(array.nbytes for array in (*inputs, y))
