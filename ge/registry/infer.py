"""Shape rules that many operators share, and the pieces that others are written with.

Where a rule takes `dtype`, that is a `DataType`, the name of an input, or the name of an attribute that holds
a type; for several outputs it is a tuple of those. By default it is the type of the first input.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from ..error import GeError
from ..graph import DataType, Format, dtypes
from ..graph.shape import UNKNOWN_DIM, UNKNOWN_RANK, fits
from .site import Site
from .spec import NotKnown, Spec

__all__ = [
    "NotKnown",
    "Site",
    "Spec",
    "axes",
    "axis",
    "broadcast",
    "broadcast_shapes",
    "like",
    "product",
    "same_shape",
    "shaped",
]

_TypeSource: TypeAlias = DataType | str | None
_Dims: TypeAlias = tuple[int, ...]


class _Rule:
    def __init__(
        self,
        shapes: Callable[[Site], Any],
        dtype: _TypeSource | tuple[_TypeSource, ...],
        format_of: Sequence[str] | None,
        function: Callable[..., Any] | None = None,
    ) -> None:
        self._shapes, self._format_of = shapes, format_of
        self._dtypes = dtype if isinstance(dtype, tuple) else (dtype,)
        self.parts = (*self._dtypes, function)  # what reads attributes on the rule's behalf

    def __call__(self, *, site: Site) -> list[Spec]:
        try:
            shapes = self._shapes(site)
        except NotKnown:
            shapes = UNKNOWN_RANK
        if not (shapes and isinstance(shapes[0], Sequence)):
            shapes = [shapes] * site.output_count
        types = self._dtypes * len(shapes) if len(self._dtypes) == 1 else self._dtypes
        return [
            Spec(_dtype(site, source), tuple(map(int, shape)), self._format(site, len(shape)))
            for source, shape in zip(types, shapes, strict=False)
        ]

    def _format(self, site: Site, rank: int) -> Format:
        for spec in () if self._format_of is None else _specs(site, self._format_of):
            if spec.format is not Format.FORMAT_ND and len(spec.shape) == rank:
                return spec.format
        return Format.FORMAT_ND


def like(shape: str | None = None, dtype: _TypeSource | tuple[_TypeSource, ...] = None) -> _Rule:
    """The outputs have the shape and format of the input `shape`, and its type unless `dtype` is given."""
    ports = () if shape is None else (shape,)
    return _Rule(lambda site: _specs(site, ports)[0].shape, shape if dtype is None else dtype, ports)


def broadcast(*inputs: str, dtype: _TypeSource | tuple[_TypeSource, ...] = None) -> _Rule:
    """The outputs have the shape that these inputs, or all inputs, broadcast to."""
    source = inputs[0] if inputs and dtype is None else dtype
    return _Rule(lambda site: broadcast_shapes(*(s.shape for s in _specs(site, inputs))), source, inputs)


def shaped(
    function: Callable[..., Any],
    dtype: _TypeSource | tuple[_TypeSource, ...] = None,
    *,
    format: str | None = None,
) -> _Rule:
    """The outputs have the shape, or the list of shapes, that `function` returns.

    It is called as a rule is. If it asks for a rank or a value that is not known, the rank is unknown. An
    output of the same rank as the input `format` has that input's format.
    """
    ports = None if format is None else (format,)
    return _Rule(lambda site: site.call(function, site.operands), dtype, ports, function)


def as_rule(rule: Callable[..., Any] | None) -> Callable[..., Any] | None:
    """`like` and `broadcast` need no arguments, so they may be named without being called."""
    return rule() if rule is not None and rule in (like, broadcast) else rule


def broadcast_shapes(*shapes: Sequence[int]) -> _Dims:
    """numpy's broadcasting, for shapes that may be partly unknown."""
    if UNKNOWN_RANK in map(tuple, shapes):
        return UNKNOWN_RANK
    dims = []
    for column in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        if len(sizes := set(column) - {1, UNKNOWN_DIM}) > 1:
            raise GeError(f"shapes {' and '.join(str(list(shape)) for shape in shapes)} do not broadcast")
        dims.append(sizes.pop() if sizes else min(column))
    return tuple(reversed(dims))


def same_shape(**shapes: Sequence[int]) -> _Dims:
    """The one shape that the named shapes all describe, each perhaps in part."""
    merged: _Dims = UNKNOWN_RANK
    for shape in map(tuple, shapes.values()):
        if not fits(shape, merged):
            listing = " and ".join(f"{name} {list(dims)}" for name, dims in shapes.items())
            raise GeError(f"the shapes of {listing} must be equal")
        if shape != UNKNOWN_RANK:
            merged = shape if merged == UNKNOWN_RANK else tuple(map(max, shape, merged))
    return merged


def product(dims: Iterable[int]) -> int:
    """The product of dims, which is unknown if one of them is and none is 0."""
    sizes = list(dims)
    return math.prod(sizes) if 0 in sizes or UNKNOWN_DIM not in sizes else UNKNOWN_DIM


def axis(value: int, rank: int, name: str = "axis") -> int:
    """An axis counted from the front."""
    if not -rank <= value < rank:
        valid = f"valid: {-rank} to {rank - 1}" if rank else "a scalar has no axes"
        raise GeError(f"{name} is {value}, but the rank is {rank} ({valid})")
    return int(value) % rank


def axes(values: Iterable[int], rank: int, name: str = "axes") -> _Dims:
    """Distinct axes counted from the front, in the order given."""
    given = [int(value) for value in values]
    found = tuple(axis(value, rank, f"an entry of {name}") for value in given)
    if len(set(found)) < len(found):
        raise GeError(f"{name} {given} name an axis twice")
    return found


def _specs(site: Site, ports: Sequence[str]) -> list[Spec]:
    """The connected inputs of `ports`, or of all ports if none is named."""
    entries = [site.input(port) for port in ports] if ports else site.operands
    specs = [spec for entry in entries for spec in (entry if isinstance(entry, list) else [entry]) if spec]
    if not specs:
        raise GeError(f"input {ports[0]!r} is not connected" if ports else "no input is connected")
    return specs


def _dtype(site: Site, source: _TypeSource) -> DataType:
    if isinstance(source, DataType):
        return source
    if source in site.attrs and source not in site.operator.input_index:
        return dtypes.from_number(site.attrs[source])
    return _specs(site, () if source is None else (source,))[0].dtype
