"""Changing the colours of pixels, whose channels are last: YUV packing, look-up tables and blending."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import named_dims
from .taps import interpolated, linear_taps

_PIXELS = TensorType.FLOAT | DataType.DT_UINT8
_YUV_FROM_RGB = np.array([[77, 150, 29], [-43, -85, 128], [128, -107, -21]]) / 256  # BT.601, full range


def _require_image(image: Spec, name: str, channels: int) -> None:
    if image.has_rank and (image.rank < 3 or image.dims[-1] not in (channels, UNKNOWN_DIM)):
        raise GeError(f"{name} is {image}, but must end with a height, a width and {channels} channels")


def _packed(image: Spec, name: str, channels: int) -> Spec:
    _require_image(image, name, channels)
    return Spec(DataType.DT_UINT8, (*image.dims[:-1], 2) if image.has_rank else image.shape)


def _yuyv(y: Array, u: Array, v: Array) -> Array:
    """Each pixel's Y, beside U in the even columns and V in the odd ones, as bytes."""
    chroma = np.where(np.arange(y.shape[-1]) % 2, v, u)
    return np.clip(np.nan_to_num(np.stack([y, chroma], -1)), 0, 255).astype(np.uint8)


@reg_op(
    "RGB2YUV422",
    Input("rgb", DataType.DT_UINT8),
    Output("yuv", DataType.DT_UINT8),
    infer=lambda rgb: _packed(rgb, "rgb", 3),
    kind="other",
)
def rgb_to_yuv422(rgb: Array) -> Array:
    """Convert to YUV, and keep U in the even columns and V in the odd ones. Halves round to even."""
    return _yuyv(*np.moveaxis(np.rint(rgb @ _YUV_FROM_RGB.T + [0, 128, 128]), -1, 0))


_YUV444 = (Input("x", TensorType.FLOAT), Output("y", DataType.DT_UINT8))


@reg_op("YUV4442YUV422", *_YUV444, infer=lambda x: _packed(x, "x", 4), kind="other")
def yuv444_subsampled(x: Array) -> Array:
    """Of pixels (Y, U, V, unused), keep U in the even columns and V in the odd ones. Halves round up."""
    return _yuyv(*np.moveaxis(np.floor(x[..., :3] + 0.5), -1, 0))


@reg_op("Yuv444ToYuv422", *_YUV444, infer=lambda x: _packed(x, "x", 4), kind="other")
def yuv444_averaged(x: Array) -> Array:
    """Of each two pixels (Y, U, Y', V), keep the first one's Y and Y', and the means of U and of V.

    Halves round to even, as in Huawei's golden data. Its kernel rounds them up.
    """
    columns = np.arange(x.shape[-2])
    first, second = (x.take(at, -2) for at in (columns & ~1, np.minimum(columns | 1, len(columns) - 1)))
    luma, means = np.where(columns % 2, first[..., 2], first[..., 0]), np.rint((first + second) / 2)
    return _yuyv(np.rint(luma), means[..., 1], means[..., 3])


def _lut_rule(img: Spec, lut_table: Spec, *, site: Site) -> Spec:
    _require_image(img, "img", 3)
    if named_dims(site, lut_table="n, n, n, 3")["n"] == 0:
        raise GeError(f"lut_table is {lut_table}, which has no colours")
    is_double = DataType.DT_DOUBLE in (img.dtype, lut_table.dtype)
    return img.like(dtype=DataType.DT_DOUBLE if is_double else DataType.DT_FLOAT)


@reg_op(
    "LUT3D",
    Input("img", _PIXELS, holds.NON_NEGATIVE),
    Input("lut_table", _PIXELS),
    Output("lut_img", TensorType.FLOAT),
    infer=_lut_rule,
    kind="resampling",
)
def lut_3d(img: Array, lut_table: Array, *, site: Site) -> Array:
    """Interpolate each pixel's new colour in a cube, whose axes are the three channels from 0 to 255."""
    if (strays := img[~((img >= 0) & (img <= 255))]).size:
        raise GeError(f"img has the value {strays[0]}, but the table covers only 0 to 255")
    positions = img.astype(dtypes.to_numpy(site.output.dtype)) * (len(lut_table) - 1) / 255
    return interpolated(lut_table[None], 0, [linear_taps(each) for each in np.moveaxis(positions, -1, 0)])


def _blend_shape(acc_face: Spec, acc_mask: Spec, max_mask: Spec, bg_img: Spec) -> tuple[int, ...]:
    return infer.same_shape(
        acc_face=acc_face.shape, acc_mask=acc_mask.shape, max_mask=max_mask.shape, bg_img=bg_img.shape
    )


@reg_op(
    "BlendFaceBgPartTwo",
    Input("acc_face", TensorType.FLOAT),
    Input("acc_mask", TensorType.FLOAT, holds.NON_NEGATIVE),
    Input("max_mask", TensorType.FLOAT, holds.PROBABILITY),
    Input("bg_img", _PIXELS),
    Output("fused_img", TensorType.FLOAT),
    Attr("epsilon", float, 1e-12),
    infer=infer.shaped(_blend_shape, "acc_face"),
    kind="other",
)
def blend_face(acc_face: Array, acc_mask: Array, max_mask: Array, bg_img: Array, *, epsilon: float) -> Array:
    """Lay the mean of the accumulated faces over the background, with the opacity `max_mask`."""
    return acc_face / (acc_mask + epsilon) * max_mask + bg_img * (1 - max_mask)
