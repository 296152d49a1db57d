"""Tuned matmuls, convolutions and pooling against the reference kernels.

Operands are small integers, whose sums are exact in any order, so the results must be identical.
"""

import numpy as np
import pytest

import ge

from ...build import apply, const, data, graph
from ..case import bf16, f16, f32, f64, random
from ..images import laid_out, per_axis
from .running import assert_identical, is_tuned, run, tuned_and_reference


def whole(*shape, dtype=f32, seed=0):
    return random(*shape, dtype=np.int8, low=-3, high=4, seed=seed).astype(dtype)


def with_specials(x):
    spoiled = x.copy()
    spoiled.flat[[0, x.size // 2, -1]] = np.inf, np.nan, -np.inf
    return spoiled


def assert_as_reference(op, *inputs, **attrs):
    for ours, expected in zip(*tuned_and_reference(op, *inputs, **attrs), strict=True):
        assert_identical(ours, expected)


# Sizes on either side of a tile's and a block's, in each dim.
@pytest.mark.parametrize(
    ("rows", "depth", "columns"),
    [
        (1, 1, 1),
        (4, 3, 8),
        (5, 17, 9),
        (7, 384, 33),
        (13, 385, 129),
        (259, 50, 20),
        (530, 790, 270),
        (1, 1200, 300),
        (7, 48, 4201),
    ],
)
@pytest.mark.parametrize("flips", [(False, False), (False, True), (True, False)])
def test_matrices_of_any_size(rows, depth, columns, flips):
    factors = whole(rows, depth), whole(depth, columns, seed=1)
    x1, x2 = (x.T if flip else x for x, flip in zip(factors, flips, strict=True))
    assert_as_reference("MatMulV2", x1, x2, whole(columns), transpose_x1=flips[0], transpose_x2=flips[1])


@pytest.mark.parametrize(
    ("first", "second"), [((3, 2, 20, 30), (30, 40)), ((20, 30), (5, 30, 40)), ((3, 1, 20, 30), (4, 30, 40))]
)
@pytest.mark.parametrize("dtype", [f32, f16, bf16])
@pytest.mark.parametrize("adjoint", [False, True])
def test_batches_broadcast(first, second, dtype, adjoint):
    x1, x2 = (x.mT if adjoint else x for x in (whole(*first, dtype=dtype), whole(*second, dtype=dtype)))
    assert_as_reference("BatchMatMulV2", x1, x2, adj_x1=adjoint, adj_x2=adjoint)


@pytest.mark.parametrize("flip", [False, True])
def test_nan_and_inf_reach_only_their_own_rows_and_columns(flip):
    x2 = with_specials(whole(21, 35))
    assert_as_reference("MatMul", with_specials(whole(19, 21)), x2.T if flip else x2, transpose_x2=flip)


@pytest.mark.parametrize("depth", [2, 130, 131, 790])
@pytest.mark.parametrize("flips", [(False, False), (False, True), (True, False)])
def test_large_bfloat16_matrices(depth, flips):
    factors = whole(133, depth, dtype=bf16), whole(depth, 150, dtype=bf16, seed=1)
    x1, x2 = (with_specials(x.T if flip else x) for x, flip in zip(factors, flips, strict=True))
    assert_as_reference(
        "MatMulV2", x1, x2, whole(150, dtype=bf16), transpose_x1=flips[0], transpose_x2=flips[1]
    )


@pytest.mark.parametrize("scales", [(2.0**-130, 2.0**100), (2.0**100, 2.0**-130), (2.0**-64, 2.0**-64)])
def test_large_bfloat16_matrices_keep_subnormals(scales):
    assert_as_reference("MatMul", *((whole(128, 128) * scale).astype(bf16) for scale in scales))


def test_subnormals_are_kept():
    assert_as_reference("MatMul", whole(8, 8) * f32(2.0**-140), whole(8, 8))


def test_long_sums_stay_close_to_float64():
    x1, x2 = random(40, 30000, low=0), random(30000, 40, low=0)
    (y,), _ = tuned_and_reference("MatMul", x1, x2)
    np.testing.assert_allclose(y, x1.astype(f64) @ x2, rtol=1e-6)


@pytest.mark.parametrize("flip", [False, True])
def test_a_few_rows_of_any_values_are_the_same_on_any_threads(flip):
    x2 = random(512, 701, dtype=f16)
    (y,), (expected,) = tuned_and_reference(
        "MatMul", random(3, 512, dtype=f16), x2.T if flip else x2, transpose_x2=flip
    )
    np.testing.assert_allclose(y, expected, rtol=2e-3, atol=1e-3)


def test_an_element_is_the_same_wherever_it_lies():
    x1, x2 = random(100, 500), random(500, 70)
    assert_identical(run("MatMul", x1[87:], x2[:, 63:])[0], run("MatMul", x1, x2)[0][87:, 63:])


def integers(*shape, dtype, bound=None):
    info = np.iinfo(dtype)
    low, high = (-bound, bound) if bound else (info.min, info.max + 1)
    x = np.random.default_rng(shape).integers(low, high, shape).astype(dtype)
    x[0], x[:, 0] = low, low
    return x


@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(1, 1, 1), (3, 77, 50), (8, 2100, 35), (21, 1541, 140)]
)
@pytest.mark.parametrize(("dtype", "bound"), [(np.int8, None), (np.uint8, None), (np.int32, 2**15)])
@pytest.mark.parametrize("flip", [False, True])
def test_integers_are_exact_and_wrap(rows, depth, columns, dtype, bound, flip):
    x1, x2 = (
        integers(rows, depth, dtype=dtype, bound=bound),
        integers(depth, columns, dtype=dtype, bound=bound),
    )
    (y,), _ = tuned_and_reference("MatMulV2", x1, x2.T if flip else x2, transpose_x2=flip)
    assert_identical(y, (x1.astype(np.int64) @ x2).astype(np.int32))


def test_integers_beyond_int16_are_exact_too():
    x1, x2 = integers(9, 9, dtype=np.int32, bound=9), integers(9, 9, dtype=np.int32, bound=9)
    x1[3, 4] = 2**15
    assert_identical(run("MatMulV2", x1, x2)[0], x1 @ x2)


@pytest.mark.parametrize("dtype", [f32, bf16])
@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_batches_of_a_few_rows_keep_nan_and_inf_to_themselves(dtype, flip, rows):
    x1, x2 = with_specials(whole(3, rows, 37, dtype=dtype)), with_specials(whole(3, 37, 101, dtype=dtype))
    assert_as_reference("BatchMatMulV2", x1, x2.mT if flip else x2, adj_x2=flip)


@pytest.mark.parametrize("flip", [False, True])
def test_constant_weights_give_the_same_bytes_once_they_are_packed(flip):
    x, weights, fed = random(22, 500), random(500, 150), data("x", (22, 500))
    product = apply("MatMul", fed, const(weights.T.copy() if flip else weights, "float32"), transpose_x2=flip)
    session = ge.Session({"ge.run.kernels": "tuned", "ge.run.threads": "3"})
    session.add_graph(0, graph([fed], [product]))
    for _ in range(3):
        assert_identical(session.run_graph(0, [x])[0].numpy(), run("MatMul", x, weights)[0])


def test_small_and_exotic_products_stay_on_numpy():
    assert not is_tuned("MatMul", whole(64, 64), whole(64, 64), kernels="auto")
    assert is_tuned("MatMul", whole(200, 200), whole(200, 200), kernels="auto")
    assert not is_tuned("MatMul", whole(8, 8, dtype=np.int64), whole(8, 8, dtype=np.int64))


def geometries(count):
    """An image's size, a window, and its strides, dilations and pads."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        kernel, strides, dilations = rng.integers(1, [[5], [4], [3]], (3, 2))
        pads = rng.integers(0, np.repeat(kernel, 2))
        size = (kernel - 1) * dilations + rng.integers(1, [12, 50])
        yield tuple(each.tolist() for each in (size, kernel, strides, dilations, pads))


def convolution(strides=(1, 1), dilations=(1, 1), pads=(0, 0, 0, 0), format="NCHW"):
    steps = {"strides": per_axis(strides, format), "dilations": per_axis(dilations, format)}
    return {**steps, "pads": list(pads), "data_format": format}


@pytest.mark.parametrize(("size", "kernel", "strides", "dilations", "pads"), list(geometries(20)))
def test_windows_of_any_geometry(size, kernel, strides, dilations, pads):
    x, attrs = with_specials(whole(2, 4, *size)), convolution(strides, dilations, pads)
    for groups in (1, 2, 4):
        assert_as_reference("Conv2D", x, whole(8, 4 // groups, *kernel), whole(8), groups=groups, **attrs)
    window = {
        "ksize": [1, 1, *kernel],
        "strides": [1, 1, *strides],
        "pads": pads,
        "ceil_mode": size[0] % 2 == 0,
    }
    assert_as_reference("MaxPoolV3", x, **window)
    assert_as_reference("AvgPoolV2", x, exclusive=size[1] % 2 == 0, **window)
    given = {"ksize": kernel, "strides": strides, "dilation": dilations, "pads": pads[::2]}
    for image in (x, np.nan_to_num(x, nan=np.nan)):
        assert_as_reference(
            "MaxPoolWithArgmaxV1", image, **{name: [1, *pair, 1] for name, pair in given.items()}
        )


@pytest.mark.parametrize(
    ("length", "kernel", "dilation", "pads"),
    [(5, 3, 1, (1, 1)), (700, 7, 12, (36, 36)), (131, 2, 3, (4, 0)), (64, 5, 1, (0, 0)), (40, 1, 1, (0, 3))],
)
@pytest.mark.parametrize("dtype", [f32, f16])
def test_convolutions_of_signals(length, kernel, dilation, pads, dtype):
    x, attrs = (
        with_specials(whole(2, 120, 1, length, dtype=dtype)),
        convolution((1, 1), (1, dilation), (0, 0, *pads)),
    )
    for groups in (1, 2):
        filter = whole(14, 120 // groups, 1, kernel, dtype=dtype)
        assert_as_reference("Conv2D", x, filter, whole(14), groups=groups, **attrs)


@pytest.mark.parametrize("dtype", [f32, f16, bf16])
@pytest.mark.parametrize(("kernel", "stride"), [(1, 1), (1, 2), (3, 1)])
@pytest.mark.parametrize("formats", [("NCHW", "NCHW"), ("NHWC", "HWCN")])
def test_convolutions_of_several_blocks(dtype, kernel, stride, formats):
    x, filter = map(
        laid_out, (whole(2, 50, 15, 14, dtype=dtype), whole(20, 50, kernel, kernel, dtype=dtype)), formats
    )
    attrs = convolution([stride] * 2, pads=[kernel // 2] * 4, format=formats[0])
    assert_as_reference("Conv2D", x, filter, whole(20), **attrs)


@pytest.mark.parametrize(("size", "kernel", "strides", "dilations", "pads"), list(geometries(12)))
def test_transposed_convolutions_of_any_geometry(size, kernel, strides, dilations, pads):
    x, attrs = with_specials(whole(2, 4, *size)), convolution(strides, dilations, pads)
    attrs["output_padding"] = [0, 0, strides[0] - 1, 0]
    for groups in (1, 2):
        inputs = np.zeros(4, np.int32), x, whole(4, 6 // groups, *kernel), whole(6)
        assert_as_reference("Conv2DTranspose", *inputs, groups=groups, **attrs)


@pytest.mark.parametrize("op", ["MaxPoolV3", "AvgPoolV2"])
@pytest.mark.parametrize("value", [-0.0, 2.0**-140])
def test_pools_keep_negative_zeros_and_subnormals(op, value):
    assert_as_reference(op, np.full((1, 2, 4, 40), value, f32), ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2])
