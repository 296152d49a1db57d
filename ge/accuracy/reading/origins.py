"""Finding the user's tensor in a device's, whose file may lack the origin's shape or format."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...error import GeError
from ...formats.tensors.stored_tensor import StoredTensor
from ...graph import Format
from ...graph.layouts import Layout, is_blocked
from .logical import Logical

_LABELS = [Format[f"FORMAT_{axes}"] for axes in ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN")]


@dataclass(frozen=True)
class Clues:
    """What the user, the graph and the other side say of the logical tensor."""

    shapes: list[tuple[int, ...]]
    origin_format: Format | None  # the user's
    labels: list[Format]
    partner: Layout | None

    def origins(self, own: Format | None = None) -> list[Format]:
        """The formats that the logical axes may have, the likeliest first."""
        if self.origin_format is not None:
            return [self.origin_format]
        return list(dict.fromkeys(label for label in (own, *self.labels, *_LABELS) if label in _LABELS))


def find_origin(
    stored: StoredTensor, clues: Clues, given_shape: Sequence[int] | None, is_asked: bool
) -> Logical:
    """`is_asked` tells that the stored format is the user's word, and no mere default in a file."""
    desc, shape = stored.desc, tuple(stored.desc.shape)
    own = None if desc.given_origin_shape is None else tuple(desc.origin_shape)
    if own == shape and desc.origin_format is desc.format:
        own = None
    partner = clues.partner
    if own is None and partner and partner.is_blocked and shape == partner.storage_shape != partner.shape:
        return Logical(stored, partner)
    if is_blocked(desc.format):
        told = clues.shapes if given_shape is None else [tuple(given_shape), *clues.shapes]
        layout = _unblocked(stored, own, told, clues)
    elif (
        own is not None
        and own != shape
        and _squeezed(own) == _squeezed(shape)
        and Layout.of(desc).is_identity
    ):
        # A device pads a short shape to the rank of its format.
        return Logical(
            replace(stored, desc=desc.copy().set_shape(own)), Layout(desc.format, desc.format, own)
        )
    else:
        layout = _unpermuted(stored, own, clues, is_asked)
    return Logical(stored, layout or Layout(desc.format, desc.format, shape))


def _unblocked(
    stored: StoredTensor, own: tuple[int, ...] | None, told: list[tuple[int, ...]], clues: Clues
) -> Layout | None:
    desc = stored.desc
    shapes = [shape for shape in told if list(shape) != desc.shape] if own is None else [own]
    for shape, origin in itertools.product(shapes, clues.origins(desc.given_origin_format)):
        with suppress(GeError):
            return Layout.of(desc.copy().set_origin_shape(shape).set_origin_format(origin))
    return None if own is None else Layout.of(desc)


def _unpermuted(
    stored: StoredTensor, own: tuple[int, ...] | None, clues: Clues, is_asked: bool
) -> Layout | None:
    desc, shape = stored.desc, tuple(stored.desc.shape)
    if own is not None and not (recorded := Layout.of(desc)).is_identity:
        return recorded
    # NCHW is also what a file says when it says nothing, so against an unlabelled partner it proves no order.
    is_labelled = desc.format is not Format.FORMAT_NCHW or any(label in _LABELS for label in clues.labels)
    if not (is_asked or is_labelled):
        return None
    may_move = is_asked and desc.format not in clues.labels
    shapes = [own] if own not in (None, shape) else clues.shapes
    for logical, origin in itertools.product(shapes, clues.origins()):
        layout = Layout(desc.format, origin, logical or ())
        if (logical != shape or may_move) and layout.storage_shape == shape:
            return layout
    return None


def _squeezed(shape: Sequence[int]) -> list[int]:
    return [dim for dim in shape if dim != 1]
