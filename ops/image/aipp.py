"""Static AIPP: the chip's fixed preprocessing of raw image bytes."""

import numpy as np

from ge.error import GeError
from ge.formats.aipp import PIXEL_BYTES, from_attribute
from ge.formats.schemas.aipp_pb2 import Block
from ge.graph import DataType, Format, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, reg_op

FAMILY = "colours"

_UINT8, _FLOAT16 = DataType.DT_UINT8, DataType.DT_FLOAT16
_YUV_TO_BGR = ((298, 516, 0), (298, -100, -208), (298, 0, 409))
_RGB_TO_YUV = ((66, 129, 25), (-38, -74, 112), (112, -94, -18))


def _source_size(config: Block, shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width of each image."""
    given = (config.src_image_size_h or UNKNOWN_DIM, config.src_image_size_w or UNKNOWN_DIM)
    _, height, width, channels = shape if len(shape) == 4 else (UNKNOWN_DIM,) * 4
    is_nv12 = config.input_format == Block.YUV420SP_U8
    if is_nv12 and channels == 1 and height > 0:
        height = height * 2 // 3 if height % 3 == 0 else 0
    # GE describes NV12 as having three channels, and fills only the first half of such a tensor.
    wanted = (UNKNOWN_DIM, *given, 3 if is_nv12 and channels == 3 else PIXEL_BYTES[config.input_format])
    if not (fits(shape, (UNKNOWN_DIM,) * 4) and fits((UNKNOWN_DIM, height, width, channels), wanted)):
        pixels = Block.PixelFormat.Name(config.input_format)
        raise GeError(f"images is {list(shape)}, which does not hold {pixels} images of {list(given)}")
    size = max(height, given[0]), max(width, given[1])
    if is_nv12 and any(length > 0 and length % 2 for length in size):
        raise GeError(f"NV12 images must have an even height and width, not {list(size)}")
    return size


def _window(config: Block, size: tuple[int, int]) -> list[tuple[int, int]]:
    """The start and the length of the crop on each axis."""
    if not config.crop:
        return [(0, length) for length in size]
    window = [(config.load_start_pos_h, config.crop_size_h), (config.load_start_pos_w, config.crop_size_w)]
    for axis, (start, length), whole in zip("hw", window, size, strict=True):
        if not length or 0 <= whole < start + length:
            crop = f"load_start_pos_{axis} {start} and crop_size_{axis} {length}"
            raise GeError(f"{crop} are no part of an image of {list(size)}")
    return window


def _padding(config: Block) -> list[tuple[int, int]]:
    vertical = config.top_padding_size, config.bottom_padding_size
    return (
        [vertical, (config.left_padding_size, config.right_padding_size)] if config.padding else [(0, 0)] * 2
    )


def _is_planar(site: Site) -> bool:
    return site.node.output_descs[0].origin_format is Format.FORMAT_NCHW


def _rule(images: Spec, *, aipp_config_path: str, site: Site) -> Spec:
    config = from_attribute(aipp_config_path)
    window = _window(config, _source_size(config, images.shape))
    size = [
        length + sum(pads) if length >= 0 else UNKNOWN_DIM
        for (_, length), pads in zip(window, _padding(config), strict=True)
    ]
    batch, dtype = images.shape[0] if images.has_rank else UNKNOWN_DIM, site.declared_type([_UINT8], _FLOAT16)
    if _is_planar(site):
        return Spec(dtype, (batch, 3, *size), Format.FORMAT_NCHW)
    return Spec(dtype, (batch, *size, 3), Format.FORMAT_NHWC)


def _pixels(images: Array, config: Block, height: int, width: int) -> Array:
    """Three channels for each pixel, after the swaps."""
    if config.input_format == Block.YUV400_U8:
        return np.pad(images, [(0, 0)] * 3 + [(0, 2)])
    if config.input_format != Block.YUV420SP_U8:
        pixels = images[..., 1:] if config.ax_swap_switch else images[..., :3]
        return pixels[..., ::-1] if config.rbuv_swap_switch else pixels
    batch, rows = len(images), height * 3 // 2
    planes = images.reshape(-1)[: batch * rows * width].reshape(batch, rows, width)
    chroma = planes[:, height:].reshape(batch, height // 2, width // 2, 2).repeat(2, 1).repeat(2, 2)
    return np.concatenate(
        [planes[:, :height, :, None], chroma[..., :: -1 if config.rbuv_swap_switch else 1]], -1
    )


def _by_channel(config: Block, field: str) -> list[float]:
    return [getattr(config, f"{field}_{channel}") for channel in range(3)]


def _converted(pixels: Array, config: Block) -> Array:
    """A fixed-point product with the colour matrix. The biases apply on the YUV side only."""
    is_yuv = config.input_format == Block.YUV420SP_U8
    matrix = np.array(_YUV_TO_BGR if is_yuv else _RGB_TO_YUV)
    for row, column in np.ndindex(3, 3):
        if config.HasField(field := f"matrix_r{row}c{column}"):
            matrix[row, column] = getattr(config, field)
    before, after = (
        (_by_channel(config, "input_bias"), 0) if is_yuv else (0, _by_channel(config, "output_bias"))
    )
    sums = (pixels.astype(np.float64) - before) @ matrix.T
    return np.clip((sums + 128) // 256 + after, 0, 255)


@reg_op(
    "Aipp",
    Input("images", TensorType(_UINT8)),
    OptionalInput("params", TensorType(_UINT8)),
    Output("features", TensorType(_FLOAT16, _UINT8)),
    Attr("aipp_config_path", str, "./aipp.cfg"),
    infer=_rule,
    kind="other",
    widen=False,
)
def aipp(images: Array, *, aipp_config_path: str, site: Site) -> Array:
    """Raw RGB, XRGB, gray or NV12 images: cropped, converted in colour, normalised and padded.

    The attribute is the path of a `.cfg` file, or its fields as JSON. The result has three channels, of which
    a gray image fills the first. It is NCHW if the output's desc says so, and else NHWC. Each step of the
    normalisation rounds to float16. An output that is declared uint8 is not normalised.
    """
    config, dtype = from_attribute(aipp_config_path), dtypes.to_numpy(site.output.dtype)
    size = _source_size(config, images.shape)
    rows, columns = (slice(start, start + length) for start, length in _window(config, size))
    pixels = _pixels(images, config, *size)[:, rows, columns]
    y = (_converted(pixels, config) if config.csc_switch else pixels).astype(dtype)
    if dtype.kind == "f":
        mean, low, scale = (
            np.array(_by_channel(config, field), dtype) for field in ("mean_chn", "min_chn", "var_reci_chn")
        )
        y = (y - mean - low) * scale
    elif config.padding and not 0 <= config.padding_value <= 255:
        raise GeError(f"padding_value is {config.padding_value}, which the uint8 output cannot hold")
    y = np.pad(y, [(0, 0), *_padding(config), (0, 0)], constant_values=config.padding_value)
    return y.transpose(0, 3, 1, 2) if _is_planar(site) else y
