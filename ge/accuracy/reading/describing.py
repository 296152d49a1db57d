"""Settling the type and shape of a file that does not tell them, from the user, the graph or its partner."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...error import GeError, located
from ...formats.dumps.dumped import DumpedTensor
from ...formats.tensors.stored_tensor import StoredTensor
from ...graph import DataType, Format, TensorDesc, dtypes
from ...graph.casting import cast
from ...graph.layouts import Layout, default_c0, is_blocked, parse_format
from ...graph.shape import parse_shape
from .logical import Logical
from .origins import Clues, find_origin

_ND, _UNDEFINED = Format.FORMAT_ND, DataType.DT_UNDEFINED


@dataclass(frozen=True)
class Given:
    """What the user says of bare files. With a blocked `format`, `shape` is the logical one."""

    dtype: DataType | None = None
    shape: tuple[int, ...] | None = None
    format: Format | None = None
    origin_format: Format | None = None
    groups: int = 1  # of a blocked filter

    @classmethod
    def parse(
        cls, dtype: Any, shape: Any, format: Any, origin_format: Any = None, groups: int | None = None
    ) -> "Given":
        """Each may be spelled as on the command line. A type may also be numpy's."""
        if dtype is not None and not isinstance(dtype, DataType):
            dtype = dtypes.parse(getattr(dtype, "__name__", str(dtype)))
        shape = parse_shape(shape) if isinstance(shape, str) else shape
        format, origin_format = (
            parse_format(each) if isinstance(each, str) else each for each in (format, origin_format)
        )
        return cls(dtype, None if shape is None else tuple(shape), format, origin_format, groups or 1)


def settle_pair(
    actual: DumpedTensor, golden: DumpedTensor, given: Given, in_graph: TensorDesc | None = None
) -> tuple[Logical, Logical]:
    """Both tensors, each filling in what the other's file leaves out.

    The user's format describes one of them: the actual, unless only the golden is bare.
    """
    sides = [(actual, given), (golden, replace(given, format=None))]
    if golden.stored.is_bare and not actual.stored.is_bare:
        sides = [(actual, replace(given, format=None)), (golden, given)]
    order = -1 if _ignorance(*sides[0]) > _ignorance(*sides[1]) else 1
    (leader, for_leader), (follower, for_follower) = sides[::order]
    first = settle(leader, for_leader, in_graph, follower)
    second = settle(follower, for_follower, in_graph, leader, first)
    return (first, second) if order == 1 else (second, first)


def settle(
    tensor: DumpedTensor,
    given: Given,
    in_graph: TensorDesc | None = None,
    partner: DumpedTensor | None = None,
    settled: Logical | None = None,
) -> Logical:
    """One tensor. `settled` is its `partner`, if that has been settled already."""
    stored = tensor.stored
    told = [] if in_graph is None else [tuple(in_graph.shape)]
    told += [settled.shape] if settled and partner and not partner.stored.is_bare else []
    labels = [in_graph and in_graph.format, partner and partner.stored.desc.origin_format]
    clues = Clues(
        shapes=[shape for shape in told if min(shape, default=0) >= 0],
        origin_format=given.origin_format,
        labels=[label for label in labels if isinstance(label, Format)],
        partner=settled.layout if settled else None,
    )
    types = _types(stored, given, in_graph, partner)
    shapes = _shapes(stored, given, in_graph, clues)
    if stored.is_bare and stored.held_as is None:
        # A file with its partner's name is a copy of it, layout and all.
        is_twin = partner is not None and partner.file == tensor.file
        stored = _first_fit(
            stored, [d for t in types for d in _descs(stored, t, shapes, given, clues, is_twin)]
        )
    else:
        stored = _completed(stored, types, shapes[0], given)
    try:
        return find_origin(stored, clues, given.shape, is_asked=given.format is not None)
    except GeError as error:
        raise located(stored.name, error) from None


def _ignorance(tensor: DumpedTensor, given: Given) -> tuple[int, bool]:
    """How little a file says of itself: the side that says more is settled first."""
    desc = tensor.stored.desc
    if tensor.stored.is_bare:
        return 2, desc.data_type is _UNDEFINED
    lacks_origin = (is_blocked(desc.format) and desc.given_origin_shape is None) or given.format is not None
    return int(lacks_origin), not is_blocked(desc.format)


def _types(
    stored: StoredTensor, given: Given, in_graph: TensorDesc | None, partner: DumpedTensor | None
) -> list[DataType]:
    """The types to try, the likeliest first."""
    if given.dtype is not None:
        return [given.dtype]
    if stored.held_as is None and stored.dtype is not _UNDEFINED:
        return [stored.dtype]
    types = [] if in_graph is None else [in_graph.data_type]
    if partner is not None:
        types += (
            [partner.stored.dtype] if partner.declared is None else [partner.declared, partner.stored.dtype]
        )
    return [dtype for dtype in types if dtype is not _UNDEFINED] or [_UNDEFINED]


def _shapes(stored: StoredTensor, given: Given, in_graph: TensorDesc | None, clues: Clues) -> list[Any]:
    """The shapes to try. A dim is left to the file's size only if nothing else tells it."""
    if given.shape is not None:
        return [given.shape]
    if not stored.desc.shape.is_unknown_shape():
        return [tuple(stored.desc.shape)]
    partly_known = in_graph is not None and in_graph.shape.count(-1) == 1
    return clues.shapes or [tuple(in_graph.shape) if in_graph and partly_known else (-1,)]


def _descs(
    stored: StoredTensor, dtype: DataType, shapes: list[Any], given: Given, clues: Clues, is_twin: bool
) -> Iterator[TensorDesc]:
    """The descs that a bare file of this type may have, the likeliest first."""
    format = stored.desc.format if given.format is None else given.format
    partner = clues.partner
    as_partner = []
    if partner is not None and not partner.is_identity and given.shape in (None, partner.shape):
        as_partner = [partner.to_desc(dtype)]
    if partner is not None and (format is partner.format or (is_twin and given.format is None)):
        yield from as_partner
    if is_blocked(format) or (format is not _ND and given.shape is None):
        # The user's shape may also be the storage shape of the partner's.
        for shape, origin, c0 in itertools.product([*clues.shapes, *shapes], clues.origins(), (0, 8)):
            with suppress(GeError):
                layout = Layout(format, origin, shape, c0 or default_c0(dtype), given.groups)
                if -1 not in shape and given.shape in (None, shape, layout.storage_shape):
                    yield layout.to_desc(dtype)
    yield from (TensorDesc(shape, format, dtype) for shape in shapes)
    yield from as_partner


def _first_fit(stored: StoredTensor, descs: list[TensorDesc]) -> StoredTensor:
    """The first reading that fits the file's size, or else the error of the likeliest."""
    for desc in descs:
        with suppress(GeError):
            return stored.described(desc)
    return stored.described(descs[0])


def _completed(stored: StoredTensor, types: list[DataType], shape: Any, given: Given) -> StoredTensor:
    """Fill in a file that is not quite bare: bits in an .npy, or numbers in text."""
    stored = stored.as_type(types[0])
    if stored.desc.shape.is_unknown_shape():
        stored = stored.reshaped(shape)
        if dtypes.is_float(types[0]):
            stored = StoredTensor.of(cast(stored.array(), types[0]), stored.name)
    if stored.is_bare:
        raise GeError(f"{stored.name} does not say what type it holds: give --dtype")
    if given.format is None or stored.held_as is None:
        return stored
    desc = stored.desc.copy().set_format(given.format)
    desc.sub_format = given.groups
    return replace(stored, desc=desc)
