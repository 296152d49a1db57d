"""Shapes, and the row-major numbering of their elements."""

import itertools
import math
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..error import GeError
from . import dtypes
from .types import DataType

UNKNOWN_DIM = -1
UNKNOWN_RANK = (-2,)


class Shape(list[int]):
    """A list of dims. A dim of -1 is unknown, `[-2]` is an unknown rank, and `[]` is a scalar."""

    __slots__ = ()

    def __init__(self, dims: Iterable[int] | None = None) -> None:
        super().__init__(() if dims is None else map(operator.index, dims))

    def is_unknown_shape(self) -> bool:
        return any(dim < 0 for dim in self)

    def get_shape_size(self) -> int:
        """The product of the dims; as in GE, -1 if any is unknown and 0 if there are none."""
        if self.is_unknown_shape():
            return -1
        return math.prod(self) if self else 0

    def indices(self) -> Iterator[tuple[int, ...]]:
        """Every index in row-major order: one empty index for a scalar, none if a dim is 0."""
        return itertools.product(*map(range, self)) if self.checked_size() else iter(())

    def offset(self, index: Sequence[int]) -> int:
        """The row-major number of the element at `index`."""
        self.checked_size()
        if len(index) != len(self) or not all(0 <= i < dim for i, dim in zip(index, self, strict=True)):
            raise GeError(f"index {[int(i) for i in index]} is outside shape {self}")
        return int(ravel([operator.index(i) for i in index], self))

    def index(self, offset: int) -> tuple[int, ...]:  # type: ignore[override]
        """The index of the element whose row-major number is `offset`."""
        count = self.checked_size()
        if not 0 <= offset < count:
            raise GeError(f"offset {offset} is outside shape {self}, which has {count} elements")
        return unravel(operator.index(offset), self)

    def checked_size(self) -> int:
        """The number of elements, which is 1 for a scalar. An unknown dim is an error."""
        if self.is_unknown_shape():
            raise GeError(f"shape {self} has unknown dims, so its elements cannot be numbered")
        return math.prod(self)


def ravel(index: Sequence[Any], dims: Sequence[int]) -> Any:
    """The row-major number of `index`, whose entries may be arrays. Nothing is checked."""
    offset = 0
    for position, dim in zip(index, dims, strict=True):
        offset = offset * dim + position
    return offset


def unravel(offset: int, dims: Sequence[int]) -> tuple[int, ...]:
    return tuple(offset // math.prod(dims[axis + 1 :]) % dim for axis, dim in enumerate(dims))


def parse_shape(text: str) -> Shape:
    """Read a shape as users write it: `2,3`, `2x3` or `[2, 3]`. Nothing, or `[]`, is a scalar."""
    inner = text.strip().strip("[]()").strip().removesuffix(",")
    dims = re.split(r"\s*[,xX]\s*", inner) if inner else []
    if not all(re.fullmatch(r"-[12]|\d{1,18}", dim) for dim in dims):
        raise GeError(f"{text!r} is not a shape: write it as 2,3 or 2x3 or [2, 3]")
    return Shape(map(int, dims))


def fits(shape: Sequence[int], declared: Sequence[int]) -> bool:
    """Whether two shapes, either of which may be partly unknown, can describe one tensor."""
    if UNKNOWN_RANK in (tuple(shape), tuple(declared)):
        return True
    return len(shape) == len(declared) and all(
        a == b or UNKNOWN_DIM in (a, b) for a, b in zip(shape, declared, strict=True)
    )


def broadcasts_to(shape: Sequence[int], target: Sequence[int]) -> bool:
    """Whether `shape` may broadcast to `target` without changing it. Both ranks are known."""
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(dim == 1 or fits((dim,), (size,)) for dim, size in pairs)


def describe(dtype: DataType, shape: Sequence[int]) -> str:
    """A tensor's type and shape as messages give them: `float32 [2, 3]`."""
    return f"{dtypes.name(dtype)} {list(shape)}"
