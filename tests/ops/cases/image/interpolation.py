import itertools

import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...oracles import onnx_runtime
from .grid_sampler import GRID as PAIRS
from .grid_sampler import POINTS, keys, tents, trilinear, weighted_sums

IMAGE, VOLUME = random(2, 3, 5, 4), random(1, 2, 3, 4, 5)
SCALES, SIZES = f32([1, 1, 1.5, 0.75]), np.int64([2, 3, 3, 9])
TRANSFORMATIONS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]


def resize(*inputs, **attrs):
    inputs = [*inputs, *[None] * (4 - len(inputs))]
    # Finer scales would change the shape in ONNX's reference, whose cubic weights are float32.
    float64 = inputs[2] is None and attrs.get("mode") != "cubic"
    return Case("Resize", inputs, onnx_runtime("Resize", *inputs, float64=float64, **attrs), attrs=attrs)


def stretched(x, roi, scales, sizes):
    return np.interp((np.arange(6) + 0.5) / scales - 0.5, range(4), x)


def cubic(x, roi, scales, sizes):
    weights = keys((np.arange(7)[:, None] + 0.5) * 4 / 7 - 0.5 - np.arange(-2, 6))
    return weights @ np.pad(x, 2, "edge")


def grid_sample(x, grid, mode, padding_mode, align_corners):
    shared = {"padding_mode": padding_mode, "align_corners": align_corners}
    expected = onnx_runtime("GridSample", x, grid, mode=mode.removeprefix("bi"), float64=False, **shared)
    return Case("GridSample", [x, grid], expected, attrs={"interpolation_mode": mode, **shared})


CASES = [
    Case(
        "GridSample",
        [random(2, 4, 5, 3), PAIRS],
        lambda x, grid: np.einsum("nhwc,nijh,nijw->ncij", x, *tents(np.moveaxis(x, -1, 1), grid)[1]),
        attrs={"channel_last": True},
        note="channel_last",
    ),
    Case(
        "GridSample",
        [VOLUME, POINTS[:1]],
        lambda x, grid: trilinear(np.moveaxis(x, -1, 1), grid),
        formats={"x": "NDHWC"},
        note="NDHWC",
    ),
    Refusal("GridSample", [VOLUME, POINTS[:1]], "must have the format NDHWC", attrs={"channel_last": True}),
    Case("Resize", [random(4), None, f32([1.7]), None], stretched, attrs={"mode": "linear"}, note="scaled"),
    Case("Resize", [random(4), None, None, np.int64([7])], cubic, attrs={"mode": "cubic"}, note="cubic"),
    *weighted_sums("GridSample"),
    *(
        resize(IMAGE, None, *target, mode=mode, coordinate_transformation_mode=transformation)
        for target in ([SCALES], [None, SIZES])
        for mode, transformation in itertools.product(["nearest", "linear", "cubic"], TRANSFORMATIONS)
    ),
    *(resize(IMAGE, None, SCALES, nearest_mode=way) for way in ("round_prefer_ceil", "floor", "ceil")),
    resize(IMAGE, None, SCALES, mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1),
    resize(IMAGE.astype(f16), None, None, SIZES, mode="linear"),
    resize(np.arange(10, dtype=np.uint8), None, f32([0.7])),
    resize(
        IMAGE,
        f32([0, 0, 0.2, -0.3, 1, 1, 1.2, 0.8]),
        None,
        SIZES,
        mode="linear",
        coordinate_transformation_mode="tf_crop_and_resize",
        extrapolation_value=9.0,
    ),
    Refusal("Resize", [IMAGE, None, SCALES, SIZES], "one of scales and sizes"),
    Refusal("Resize", [IMAGE, None, -SCALES, None], "none may be negative"),
    Refusal("Resize", [np.int32([1, 2]), None, f32([2]), None], "floats only", attrs={"mode": "linear"}),
    *(
        grid_sample(IMAGE, random(2, 3, 6, 2), *options)
        for options in itertools.product(
            ["nearest", "bilinear", "bicubic"], ["zeros", "border", "reflection"], [0, 1]
        )
    ),
    grid_sample(VOLUME, random(1, 2, 2, 3, 3, low=-1, high=1), "bilinear", "zeros", 0),
    Refusal("GridSample", [IMAGE, random(2, 3, 6, 3)], "must hold a grid of points"),
]
