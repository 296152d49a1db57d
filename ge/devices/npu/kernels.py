"""The type combinations in which each chip family has a kernel for an operator, read from `kernels.txt`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...graph import DataType

TABLE = Path(__file__).with_name("kernels.txt")

# A combination has one letter for each port of our declaration of the operator.
LETTERS = {
    DataType.DT_FLOAT16: "h",
    DataType.DT_FLOAT: "f",
    DataType.DT_BF16: "b",
    DataType.DT_DOUBLE: "d",
    DataType.DT_INT8: "c",
    DataType.DT_INT16: "s",
    DataType.DT_INT32: "i",
    DataType.DT_INT64: "l",
    DataType.DT_UINT8: "C",
    DataType.DT_UINT16: "S",
    DataType.DT_UINT32: "I",
    DataType.DT_UINT64: "L",
    DataType.DT_BOOL: "?",
    DataType.DT_COMPLEX32: "H",
    DataType.DT_COMPLEX64: "F",
    DataType.DT_COMPLEX128: "D",
}
OTHER = "x"  # a type with no letter of its own
UNLISTED = "-"  # a port that the chip's operator does not have


class Kernels(NamedTuple):
    color: str  # white, gray or black: the mixed-precision list. Or view: the operator only renames memory
    combinations: tuple[str, ...]  # the inputs and then the outputs. Empty if they are not published


def find_kernels(type: str, family: str) -> Kernels | None:
    return _table().get((type, family))


@cache
def _table() -> Mapping[tuple[str, str], Kernels]:
    table: dict[tuple[str, str], Kernels] = {}
    for line in TABLE.read_text("ascii").splitlines():
        if not line.startswith("#"):
            type, families, color, *combinations = line.replace(">", "").split()
            kernels = Kernels(color, tuple(combinations))
            table |= {(type, family): kernels for family in families.split(",")}
    return table
