import json

import numpy as np

from ...case import Case, f16

rng = np.random.default_rng(0)
RGB, XRGB, GRAY = (rng.integers(0, 256, (2, 4, 6, channels), np.uint8) for channels in (3, 4, 1))
NV12 = rng.integers(0, 256, (2, 6, 6, 1), np.uint8)


def case(note, images, pixels, expected, formats=None, **fields):
    config = json.dumps({"aipp_mode": "static", "input_format": pixels, **fields})
    attrs = {"aipp_config_path": config}
    return Case("Aipp", [images], expected, attrs=attrs, formats=formats or {}, types=(f16,), note=note)


def matrix(*rows):
    return {f"matrix_r{i}c{j}": value for i, row in enumerate(rows) for j, value in enumerate(row)}


def each_channel(**fields):
    return {f"{name}_{channel}": value for name, value in fields.items() for channel in range(3)}


def yuv_to_bgr(images):
    """BT.601 in fixed point, a pixel at a time."""
    y = np.zeros((2, 4, 6, 3))
    for n, row, column in np.ndindex(2, 4, 6):
        plane = images[n, :, :, 0].astype(int)
        c = plane[row, column] - 16
        d, e = plane[4 + row // 2, column // 2 * 2 :][:2] - 128
        sums = 298 * c + 516 * d, 298 * c - 100 * d - 208 * e, 298 * c + 409 * e
        y[n, row, column] = [min(max((s + 128) >> 8, 0), 255) for s in sums]
    return y


def rgb_to_yuv(images):
    r, g, b = np.moveaxis(images.astype(int), -1, 0)
    sums = 66 * r + 129 * g + 25 * b, -38 * r - 74 * g + 112 * b, 112 * r - 94 * g - 18 * b
    return np.stack([((s + 128) >> 8) + bias for s, bias in zip(sums, (16, 128, 128), strict=True)], -1) * 1.0


CASES = [
    case(
        "worked by hand",
        np.uint8([100, 100, 100, 100, 90, 200]).reshape(1, 3, 2, 1),
        "YUV420SP_U8",
        np.tile(f16([1.1328125, -1.0390625, -1.4921875]), (1, 2, 2, 1)),
        csc_switch=True,
        input_bias_0=0,
        **matrix((256, 0, 359), (256, -88, -183), (256, 454, 0)),
        **each_channel(mean_chn=128, min_chn=0.5, var_reci_chn=1 / 64),
    ),
    case("NV12", NV12, "YUV420SP_U8", yuv_to_bgr, csc_switch=True),
    case("to YUV", RGB, "RGB888_U8", rgb_to_yuv, csc_switch=True),
    case(
        "normalised",
        RGB,
        "RGB888_U8",
        lambda x: (x[..., ::-1] - 100.0 - 3.25) / 128,
        rbuv_swap_switch=True,
        **each_channel(mean_chn=100, min_chn=3.25, var_reci_chn=1 / 128),
    ),
    case("XRGB", XRGB, "XRGB8888_U8", lambda x: x[..., 1:] * 1.0, ax_swap_switch=True),
    case(
        "gray",
        GRAY,
        "YUV400_U8",
        lambda x: np.concatenate([x * 1.0, 0 * x, 0 * x], -1).transpose(0, 3, 1, 2),
        {"features": "NCHW"},
    ),
    case(
        "cropped and padded",
        RGB,
        "RGB888_U8",
        lambda x: np.pad(x[:, 1:3, 2:5] - 7.0, [(0, 0), (1, 0), (0, 2), (0, 0)], constant_values=9),
        crop=True,
        load_start_pos_h=1,
        load_start_pos_w=2,
        crop_size_h=2,
        crop_size_w=3,
        padding=True,
        top_padding_size=1,
        right_padding_size=2,
        padding_value=9,
        **each_channel(mean_chn=7),
    ),
]
