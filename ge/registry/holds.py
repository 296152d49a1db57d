"""What a port holds, where that is more than any value of its type: `Input("x2", types, holds.DIVISOR)`.

Random inputs and case tables draw valid values by it, and `locate` and the npu device treat the port by it.
"""

import enum
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from ..graph.dtypes import Array
    from .site import Site

__all__ = [
    "AXES",
    "DIVISOR",
    "FACTOR",
    "NON_NEGATIVE",
    "OUTPUT_DIM",
    "OUTPUT_SHAPE",
    "PROBABILITY",
    "UNDEFINED",
    "VARIABLE_LENGTH",
    "index",
    "points",
]


class Values(enum.Enum):
    DIVISOR = "is not zero"
    NON_NEGATIVE = "is not negative"
    PROBABILITY = "is from 0 to 1"
    RESERVED = "must be zero"
    FACTOR = "is multiplied by a matmul or a convolution, unlike its bias"
    BITS = "is read as bits, so no other type can stand for its own"
    UNDEFINED = "an output whose values are not specified"
    VARIABLE_LENGTH = "an output whose shape depends on the values of the inputs"
    VIEW = "an output that is the first input's memory, in another shape"
    TYPE_LIMIT = "an output that may have the limit of its declared type, which another type would change"


DIVISOR, NON_NEGATIVE, PROBABILITY, RESERVED, FACTOR, BITS, UNDEFINED, VARIABLE_LENGTH, VIEW, TYPE_LIMIT = (
    Values
)

# Where a node with a TYPE_LIMIT output computes in float64, this attribute has the type that was declared.
DECLARED_TYPE_ATTR = "_ge_run_declared_type"


@dataclass(frozen=True)
class DefinedRows:
    """An output of which only the first rows are specified. A device may leave anything in the others."""

    # It is given a site whose inputs but the factors have their values. A collective's counts may too.
    count: Callable[["Site"], int]


@dataclass(frozen=True)
class UndefinedWhere:
    """An output in which some elements may be unspecified, such as a slot that two tokens are written to.

    Which they are must not depend on the values of floats, for which zeros may stand.
    """

    mask: Callable[["Site"], "Array"]  # booleans that broadcast to it, from a site whose inputs have values


@dataclass(frozen=True)
class Index:
    """Positions in some tensor."""

    limit: Callable[["Site"], int | Sequence[int]]  # what they stay below; one for each coordinate of a point
    distinct: bool = False  # whether duplicates would make the result depend on the device
    lane_axis: int | str | None = None  # if they need only be distinct along one axis: it, or its attribute
    # For a vector that splits `limit` rows into groups: whether it has their sizes or where each one ends.
    groups: Literal["counts", "totals"] | Callable[["Site"], str] | None = None


def index(into: str, axis: int | str = 0, *, distinct: bool = False) -> Index:
    """Positions along an axis of the input `into`. `axis` is a number, or names an attribute or an input."""
    return Index(lambda site: site.input(into).dims[site.parameter(axis)], distinct)


def points(into: str, *, port: str = "indices", distinct: bool = False) -> Index:
    """Rows of coordinates into the leading axes of the input `into`. `port` is the name of this input."""
    return Index(lambda site: site.input(into).dims[: site.input(port).dims[-1]], distinct)


class Clues(NamedTuple):
    """What a case table says of a node whose shape-deciding input it gives no value."""

    x: tuple[int, ...]  # the shape of the first input that is an ordinary tensor
    outputs: list[tuple[int, ...]]
    length: int  # how many elements the input has
    attrs: Mapping[str, Any]

    @property
    def y(self) -> tuple[int, ...]:
        return self.outputs[0]


@dataclass(frozen=True)
class Size:
    """Numbers that decide the shape of an output, or choose axes. They must not be rounded."""

    guesses: Callable[[Clues], Iterable[Sequence[int]]] | None = None  # values that may fit the clues
    is_implied: bool = False  # whether the shapes leave it only one valid value


AXES = Size(lambda clues: itertools.combinations(range(max(len(clues.x), len(clues.y), 1)), clues.length))
OUTPUT_SHAPE = Size(lambda clues: [clues.y[: clues.length]])
OUTPUT_DIM = Size(lambda clues: ([dim] for dim in clues.y))
OFFSETS = Size(lambda clues: [[0] * clues.length])
STRIDES = Size(lambda clues: [[1] * clues.length])

Holds: TypeAlias = Values | Index | Size | DefinedRows | UndefinedWhere
