"""Finding the type, shape and layout that a file leaves out, from the user, the graph or its partner."""

import itertools
from collections.abc import Iterator, Sequence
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
from .logical import LogicalTensor

_ND, _UNDEFINED = Format.FORMAT_ND, DataType.DT_UNDEFINED
_LABELS = [Format[f"FORMAT_{axes}"] for axes in ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN")]


@dataclass(frozen=True)
class TensorOverrides:
    """The user's description of bare files. With a blocked `format`, `shape` is the logical one."""

    dtype: DataType | None = None
    shape: tuple[int, ...] | None = None
    format: Format | None = None
    origin_format: Format | None = None
    groups: int = 1  # of a blocked filter

    @classmethod
    def parse(
        cls, dtype: Any, shape: Any, format: Any, origin_format: Any = None, groups: int | None = None
    ) -> "TensorOverrides":
        """Each may be spelled as on the command line. A type may also be numpy's."""
        if dtype is not None and not isinstance(dtype, DataType):
            dtype = dtypes.parse(getattr(dtype, "__name__", str(dtype)))
        shape = parse_shape(shape) if isinstance(shape, str) else shape
        format, origin_format = (
            parse_format(each) if isinstance(each, str) else each for each in (format, origin_format)
        )
        return cls(dtype, None if shape is None else tuple(shape), format, origin_format, groups or 1)


@dataclass(frozen=True)
class _Clues:
    """What the user, the graph and the partner say about the logical tensor."""

    user: TensorOverrides
    shapes: list[tuple[int, ...]]
    labels: list[Format]
    partner: Layout | None

    def origins(self, own: Format | None = None) -> list[Format]:
        """The formats that the logical axes may have, the likeliest first."""
        if self.user.origin_format is not None:
            return [self.user.origin_format]
        return list(dict.fromkeys(label for label in (own, *self.labels, *_LABELS) if label in _LABELS))


def resolve_pair(
    actual: DumpedTensor, golden: DumpedTensor, user: TensorOverrides, in_graph: TensorDesc | None = None
) -> tuple[LogicalTensor, LogicalTensor]:
    """Both tensors, each filling in what the other's file leaves out.

    The user's format describes one of them: the actual, unless only the golden is bare.
    """
    sides = [(actual, user), (golden, replace(user, format=None))]
    if golden.stored.is_bare and not actual.stored.is_bare:
        sides = [(actual, replace(user, format=None)), (golden, user)]
    order = -1 if _unknowns(*sides[0]) > _unknowns(*sides[1]) else 1
    (leader, for_leader), (follower, for_follower) = sides[::order]
    first = resolve_desc(leader, for_leader, in_graph, follower)
    second = resolve_desc(follower, for_follower, in_graph, leader, first)
    first, second = _as_scalar(leader, first, second), _as_scalar(follower, second, first)
    return (first, second) if order == 1 else (second, first)


def _as_scalar(tensor: DumpedTensor, logical: LogicalTensor, partner: LogicalTensor) -> LogicalTensor:
    """`msaccucmp convert` gives a scalar the shape [1]."""
    if tensor.is_converted and logical.shape == (1,) and partner.shape == ():
        return LogicalTensor.as_stored(logical.stored.reshaped(()))
    return logical


def resolve_desc(
    tensor: DumpedTensor,
    user: TensorOverrides,
    in_graph: TensorDesc | None = None,
    partner: DumpedTensor | None = None,
    resolved: LogicalTensor | None = None,
) -> LogicalTensor:
    """One tensor. `resolved` is its `partner`, if that has been resolved already."""
    stored = tensor.stored
    known = [] if in_graph is None else [tuple(in_graph.shape)]
    known += [resolved.shape] if resolved and partner and not partner.stored.is_bare else []
    labels = [in_graph and in_graph.format, partner and partner.stored.desc.origin_format]
    clues = _Clues(
        user,
        shapes=[shape for shape in known if min(shape, default=0) >= 0],
        labels=[label for label in labels if isinstance(label, Format)],
        partner=resolved.layout if resolved else None,
    )
    types = _types(stored, in_graph, partner) if user.dtype is None else [user.dtype]
    shapes = _shapes(stored, in_graph, clues) if user.shape is None else [user.shape]
    if stored.is_bare and stored.held_as is None:
        # A file with its partner's name is taken to have the same layout.
        is_copy = partner is not None and partner.file == tensor.file
        stored = _first_fit(stored, [d for t in types for d in _descs(stored, t, shapes, clues, is_copy)])
    else:
        stored = _completed(stored, types[0], shapes[0], user)
    try:
        return _with_origin(stored, clues)
    except GeError as error:
        raise located(stored.name, error) from None


def _unknowns(tensor: DumpedTensor, user: TensorOverrides) -> tuple[int, bool]:
    """How much a file leaves out. The side that leaves out less is resolved first."""
    desc = tensor.stored.desc
    if tensor.stored.is_bare:
        return 2, desc.data_type is _UNDEFINED
    lacks_origin = (is_blocked(desc.format) and desc.given_origin_shape is None) or user.format is not None
    return int(lacks_origin), not is_blocked(desc.format)


def _types(stored: StoredTensor, in_graph: TensorDesc | None, partner: DumpedTensor | None) -> list[DataType]:
    """The types to try, the likeliest first."""
    if stored.held_as is None and stored.dtype is not _UNDEFINED:
        return [stored.dtype]
    types: list[DataType | None] = [] if in_graph is None else [in_graph.data_type]
    types += [] if partner is None else [partner.declared, partner.stored.dtype]
    return [dtype for dtype in types if dtype is not None and dtype is not _UNDEFINED] or [_UNDEFINED]


def _shapes(stored: StoredTensor, in_graph: TensorDesc | None, clues: _Clues) -> list[tuple[int, ...]]:
    """The shapes to try. A dim is computed from the file's size only if nothing else gives it."""
    if not stored.desc.shape.is_unknown_shape():
        return [tuple(stored.desc.shape)]
    partly_known = in_graph is not None and in_graph.shape.count(-1) == 1
    return clues.shapes or [tuple(in_graph.shape) if in_graph and partly_known else (-1,)]


def _descs(
    stored: StoredTensor, dtype: DataType, shapes: list[tuple[int, ...]], clues: _Clues, is_copy: bool
) -> Iterator[TensorDesc]:
    """The descs that a bare file of this type may have, the likeliest first."""
    user, partner = clues.user, clues.partner
    format = stored.desc.format if user.format is None else user.format
    as_partner = []
    if partner is not None and not partner.is_identity and user.shape in (None, partner.shape):
        as_partner = [partner.to_desc(dtype)]
    if partner is not None and (format is partner.format or (is_copy and user.format is None)):
        yield from as_partner
    if is_blocked(format) or (format is not _ND and user.shape is None):
        # The user's shape may also be the storage shape of the partner's.
        for shape, origin, c0 in itertools.product([*clues.shapes, *shapes], clues.origins(), (0, 8)):
            with suppress(GeError):
                layout = Layout(format, origin, shape, c0 or default_c0(dtype), user.groups)
                if -1 not in shape and user.shape in (None, shape, layout.storage_shape):
                    yield layout.to_desc(dtype)
    yield from (TensorDesc(shape, format, dtype) for shape in shapes)
    yield from as_partner


def _first_fit(stored: StoredTensor, descs: list[TensorDesc]) -> StoredTensor:
    """Apply the first desc that fits the file's size. If none fits, raise the error of the first."""
    for desc in descs:
        with suppress(GeError):
            return stored.described(desc)
    return stored.described(descs[0])


def _completed(stored: StoredTensor, dtype: DataType, shape: Any, user: TensorOverrides) -> StoredTensor:
    """Complete the desc of a file that describes itself in part: raw bits in an .npy, or numbers in text."""
    stored = stored.as_type(dtype)
    if stored.desc.shape.is_unknown_shape():
        stored = stored.reshaped(shape)
        if dtypes.is_float(dtype):
            stored = StoredTensor.of(cast(stored.array(), dtype), stored.name)
    if stored.is_bare:
        raise GeError(f"{stored.name} does not say what type it holds: give --dtype")
    if user.format is None or stored.held_as is None:
        return stored
    desc = stored.desc.copy().set_format(user.format)
    desc.sub_format = user.groups
    return replace(stored, desc=desc)


def _with_origin(stored: StoredTensor, clues: _Clues) -> LogicalTensor:
    """Find the logical tensor in a device's, whose file may lack the origin shape or format."""
    desc, shape, partner = stored.desc, tuple(stored.desc.shape), clues.partner
    own = None if desc.given_origin_shape is None else tuple(desc.origin_shape)
    if own == shape and desc.origin_format is desc.format:
        own = None
    if own is None and partner and partner.is_blocked and shape == partner.storage_shape != partner.shape:
        return LogicalTensor(stored, partner)
    if is_blocked(desc.format):
        layout = _blocked_layout(desc, own, clues)
    elif own is not None and _is_padded(shape, own) and Layout.of(desc).is_identity:
        return LogicalTensor.as_stored(replace(stored, desc=desc.copy().set_shape(own)))
    else:
        layout = _permuted_layout(desc, own, clues)
    return LogicalTensor(stored, layout) if layout else LogicalTensor.as_stored(stored)


def _is_padded(shape: Sequence[int], origin: Sequence[int]) -> bool:
    """A device pads a short shape with ones, to the rank of its format."""
    return shape != origin and [dim for dim in shape if dim != 1] == [dim for dim in origin if dim != 1]


def _blocked_layout(desc: TensorDesc, own: tuple[int, ...] | None, clues: _Clues) -> Layout | None:
    known = clues.shapes if clues.user.shape is None else [clues.user.shape, *clues.shapes]
    shapes = [shape for shape in known if list(shape) != desc.shape] if own is None else [own]
    for shape, origin in itertools.product(shapes, clues.origins(desc.given_origin_format)):
        with suppress(GeError):
            return Layout.of(desc.copy().set_origin_shape(shape).set_origin_format(origin))
    return None if own is None else Layout.of(desc)


def _permuted_layout(desc: TensorDesc, own: tuple[int, ...] | None, clues: _Clues) -> Layout | None:
    shape, is_users_format = tuple(desc.shape), clues.user.format is not None
    if own is not None and not (recorded := Layout.of(desc)).is_identity:
        return recorded
    # NCHW is also the default in files, so it shows the order of the axes only if the partner has a label.
    is_labelled = desc.format is not Format.FORMAT_NCHW or any(label in _LABELS for label in clues.labels)
    if not (is_users_format or is_labelled):
        return None
    may_move = is_users_format and desc.format not in clues.labels
    shapes = [own] if own not in (None, shape) else clues.shapes
    for logical, origin in itertools.product(shapes, clues.origins()):
        layout = Layout(desc.format, origin, logical or ())
        if (logical != shape or may_move) and layout.storage_shape == shape:
            return layout
    return None
