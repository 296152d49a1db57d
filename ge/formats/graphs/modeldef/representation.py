"""How a ModelDef represents types, formats and the kinds of attribute."""

from typing import NamedTuple

from ....graph import DataType, Format
from ....graph.attrs import AttrKind
from ....graph.layouts import format_name
from ....graph.node import CONST_TYPES, INPUT_TYPES, VARIABLE_TYPES
from ...schemas import ge_ir_pb2 as ir

# Nodes whose descs declare a tensor. The descs of all others only record what was inferred, if anything was.
DECLARING_TYPES = INPUT_TYPES | VARIABLE_TYPES | CONST_TYPES

# Attributes of our own, for what GE's files cannot express.
TYPE_IS_UNDECLARED = "_ge_run_type_is_undeclared"
WHY_UNRUNNABLE = "_ge_run_why_unrunnable"

DESC_NUMBERS: dict[DataType, ir.DataType] = {dtype: getattr(ir, dtype.name) for dtype in DataType}
DESC_TYPES = {number: dtype for dtype, number in DESC_NUMBERS.items()}

LAYOUTS = {format: format_name(format).removeprefix("HASHTABLE_") for format in Format} | {
    Format.FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS: "DECONV_SP_STRIDE8_TRANS",
    Format.FORMAT_RESERVED: "FORMAT_RESERVED",
}
_FORMATS = {layout: format for format, layout in LAYOUTS.items()}
_FORMAT_NUMBERS = {format.value: format for format in Format}


class PackedFormat(NamedTuple):
    """A format with the two numbers that GE packs beside it."""

    format: Format
    sub_format: int = 0
    c0: int = 0

    @classmethod
    def from_number(cls, number: int) -> "PackedFormat":
        format = _FORMAT_NUMBERS.get(number & 0xFF, Format.FORMAT_RESERVED)
        c0_code = number >> 24 & 0xF
        return cls(format, number >> 8 & 0xFFFF, 1 << c0_code >> 1)

    @classmethod
    def from_text(cls, text: str) -> "PackedFormat":
        name, _, groups = text.partition(":")
        format = _FORMATS.get(name or "ND", Format.FORMAT_RESERVED)
        return cls(format, int(groups) & 0xFFFF if groups.isdecimal() and len(groups) <= 5 else 0)

    @property
    def number(self) -> int:
        return self.format | self.sub_format << 8 | self.c0.bit_length() << 24

    @property
    def text(self) -> str:
        return f"{LAYOUTS[self.format]}:{self.sub_format}" if self.sub_format else LAYOUTS[self.format]


class AttrFields(NamedTuple):
    """The fields that hold one kind of attribute: a single value in an AttrDef, and a list in a ListValue."""

    alone: str
    listed: str
    val_type: "ir.ListType"


ATTR_FIELDS = {
    AttrKind.INT: AttrFields("i", "i", ir.VT_LIST_INT),
    AttrKind.STRING: AttrFields("s", "s", ir.VT_LIST_STRING),
    AttrKind.FLOAT: AttrFields("f", "f", ir.VT_LIST_FLOAT),
    AttrKind.BOOL: AttrFields("b", "b", ir.VT_LIST_BOOL),
    AttrKind.BYTES: AttrFields("bt", "bt", ir.VT_LIST_BYTES),
    AttrKind.TYPE: AttrFields("dt", "dt", ir.VT_LIST_DATA_TYPE),
    AttrKind.TENSOR: AttrFields("t", "t", ir.VT_LIST_TENSOR),
    AttrKind.TENSOR_DESC: AttrFields("td", "td", ir.VT_LIST_TENSOR_DESC),
    AttrKind.NAMED_ATTRS: AttrFields("func", "na", ir.VT_LIST_NAMED_ATTRS),
}
