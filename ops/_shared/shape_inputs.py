"""Reading, in a shape rule, the small inputs that hold dims, axes or offsets."""

from collections.abc import Sequence

from ge.error import GeError
from ge.graph.limits import MAX_RANK
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Spec
from ge.registry.spec import NotKnown

from .axes import require_single

_MAX_ENTRIES = 2 * MAX_RANK  # paddings have two for each axis


def length(vector: Spec, name: str) -> int:
    """How many entries an input has, where there is about one for each axis."""
    if vector.size == UNKNOWN_DIM:
        raise NotKnown
    if vector.size > _MAX_ENTRIES:
        raise GeError(f"{name} has {vector.size} entries, but the limit on rank is {MAX_RANK}")
    return vector.size


def entries(vector: Spec, name: str) -> list[int]:
    """The entries of such an input. Raises `NotKnown` if it is no constant."""
    length(vector, name)
    return vector.values()


def sizes(vector: Spec, name: str) -> list[int]:
    """The entries of an input that holds sizes, each of them unknown if it is no constant."""
    if vector.value is None:
        return unknown(length(vector, name))
    if min(found := entries(vector, name), default=0) < 0:
        raise GeError(f"{name} is {found}, but no entry may be negative")
    return found


def single_size(scalar: Spec, name: str) -> int:
    """The one size that an input holds, which is unknown if it is no constant."""
    require_single(scalar, name)
    return UNKNOWN_DIM if scalar.value is None else sizes(scalar, name)[0]


def unknown(rank: int) -> list[int]:
    """The shape of which only the rank is known."""
    return [UNKNOWN_DIM] * rank


def replaced(dims: Sequence[int], axis: int, *new: int) -> list[int]:
    """`dims` with `new`, which may be none or several, in place of the dim at `axis`."""
    return [*dims[:axis], *new, *dims[axis + 1 :]]
