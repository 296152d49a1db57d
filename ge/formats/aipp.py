"""The configuration of AIPP, the chip's image preprocessor: ATC's `.cfg` file, and GE's JSON form of it."""

import json
from functools import lru_cache
from pathlib import Path

from google.protobuf import json_format, text_format

from ..error import GeError, UnsupportedError, located
from ..text import decode_text
from .schemas.aipp_pb2 import Block, File

PIXEL_BYTES = {Block.RGB888_U8: 3, Block.XRGB8888_U8: 4, Block.YUV400_U8: 1, Block.YUV420SP_U8: 1}
# The range of each field whose name has one of these parts.
_RANGES = {
    "src_image_size": (0, 4096),
    "load_start_pos": (0, 4095),
    "crop_size": (0, 4096),
    "matrix": (-(2**15), 2**15 - 1),
    "bias": (0, 255),
    "mean_chn": (0, 255),
    "min_chn": (-65504, 65504),
    "var_reci_chn": (-65504, 65504),
    "padding_size": (0, 32),
    "padding_value": (-65504, 65504),
}
_NOT_IMPLEMENTED = ("resize", "rotation_angle", "single_line_mode", "input_edge_idx")


def read_blocks(path: str) -> list[Block]:
    """The checked `aipp_op` blocks of a file."""
    try:
        blocks = text_format.Parse(decode_text(Path(path).read_bytes()), File()).aipp_op
        if not blocks:
            raise GeError("it has no `aipp_op { ... }` block")
        return [_checked(block) for block in blocks]
    except OSError as error:
        raise GeError(f"cannot read the AIPP file {path}: {error.strerror}") from None
    except text_format.ParseError as error:
        raise GeError(f"AIPP file {path}: line {error}") from None
    except GeError as error:
        raise located(f"AIPP file {path}", error) from None


def to_attribute(block: Block) -> str:
    """The value of an Aipp node's `aipp_config_path`. As GE does, it holds the fields and not a path."""
    return json.dumps(json_format.MessageToDict(block, preserving_proto_field_name=True))


def from_attribute(value: str) -> Block:
    return _from_json(value) if value.lstrip().startswith("{") else read_blocks(value)[0]


@lru_cache(16)
def _from_json(text: str) -> Block:
    try:
        return _checked(json_format.Parse(text, Block()))
    except json_format.ParseError as error:
        raise GeError(f"attribute 'aipp_config_path': {str(error).splitlines()[0]}") from None


def _checked(block: Block) -> Block:
    if block.aipp_mode == Block.dynamic:
        raise UnsupportedError(
            "dynamic AIPP is not implemented: write the values that your program sets as `aipp_mode: static`"
        )
    for name in ("aipp_mode", "input_format"):
        if not getattr(block, name):
            raise GeError(f"{name} is missing")
    pixels = Block.PixelFormat.Name(block.input_format)
    if block.input_format not in PIXEL_BYTES:
        known = ", ".join(map(Block.PixelFormat.Name, PIXEL_BYTES))
        raise UnsupportedError(f"input_format {pixels} is not implemented: use one of {known}")
    for field, value in block.ListFields():
        if field.name in _NOT_IMPLEMENTED and value:
            raise UnsupportedError(f"{field.name} is not implemented")
        for part, (low, high) in _RANGES.items():
            if part in field.name and not low <= value <= high:
                raise GeError(f"{field.name} is {value}, but must be from {low} to {high}")
    if block.ax_swap_switch and block.input_format != Block.XRGB8888_U8:
        raise GeError(f"ax_swap_switch needs XRGB8888_U8, but input_format is {pixels}")
    if block.input_format == Block.YUV400_U8 and (block.csc_switch or block.rbuv_swap_switch):
        raise GeError("YUV400_U8 is gray, so csc_switch and rbuv_swap_switch must be false")
    return block
