"""Results that leave their type's range: finding them, saturating them, and saying where they arose."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....compiler.origins import described, user_name
from ....graph import DataType, Layout, Node, dtypes
from ....graph.casting import widen
from ....graph.dtypes import Array
from ....registry import catalog
from .. import marks
from ..findings import Finding, count_and_first, listing, names_of, readers_of, source_of
from . import launch

# The bits of +inf. Those of every NaN are larger, and the largest finite value's are one less.
_INFINITY = {DataType.DT_FLOAT16: 0x7C00, DataType.DT_BF16: 0x7F80, DataType.DT_FLOAT: 0x7F80_0000}
CHECKED_TYPES = frozenset(_INFINITY)
# Every whole number up to this is exact.
EXACT_INTEGERS = {DataType.DT_FLOAT16: 2**11, DataType.DT_BF16: 2**8, DataType.DT_FLOAT: 2**24}


def has_specials(array: Array) -> bool:
    """Whether any element is infinite or NaN."""
    return _reaches(array, _INFINITY[dtypes.from_numpy(array.dtype)])


def _reaches(array: Array, bits: int) -> bool:
    """Whether any magnitude's bits are at least these. Two integer maxima tell, with no temporary array."""
    width = array.itemsize
    if array.view(f"i{width}").max(initial=0) >= bits:
        return True
    return bool(array.view(f"u{width}").max(initial=0) >= bits | 1 << 8 * width - 1)


def largest(dtype: DataType) -> float:
    held_as = dtypes.to_numpy(dtype)
    return float(np.array(_INFINITY[dtype] - 1, f"u{held_as.itemsize}").view(held_as))


def saturated(array: Array) -> Array:
    """Infinities become the largest finite value of their sign, and NaN becomes 0."""
    magnitude, infinity = _magnitude(array)
    bits = array.view(magnitude.dtype) - (magnitude == infinity)
    return np.where(magnitude > infinity, 0, bits).astype(magnitude.dtype, copy=False).view(array.dtype)


def report_and_saturate(
    node: Node,
    result: Array,
    unrounded: Array,
    operands: Sequence[Any],
    saturates: bool,
    layout: Layout | None,
) -> Array:
    """Report and, if the chip does, saturate a result that has specials. `layout` is the one it is in.

    An infinity that came from an input, such as an attention mask's, is no overflow unless it is saturated.
    """
    magnitude, infinity = _magnitude(result)
    affected = np.asarray(magnitude >= infinity if saturates else magnitude == infinity)
    if not saturates and affected.any() and not all(map(_is_finite, operands)):
        affected &= np.isfinite(widen(unrounded))
    if not saturates and affected.any() and catalog.require(node).kind == "elementwise":
        poles = affected & _is_pole(operands, affected.shape)
        affected &= ~poles
        if poles.any() and launch.current.get().pole is None:
            launch.current.get().pole = _pole(node, poles if layout is None else layout.unpack(poles))
    if affected.any():
        affected = affected if layout is None else layout.unpack(affected)
        dtype = dtypes.from_numpy(result.dtype)
        launch.current.get().note(_overflow(node, affected, dtype, saturates))
    return saturated(result) if saturates else result


def check_integers(node: Node, operand: Array, result: Array) -> None:
    """Report the whole numbers that are too large for the half type on one side of a Cast to tell apart."""
    half = dtypes.from_numpy((result if marks.INSERTED in node.attrs else operand).dtype)
    if half not in EXACT_INTEGERS:
        return
    if dtypes.from_numpy(operand.dtype) in CHECKED_TYPES:
        limit = np.array(EXACT_INTEGERS[half], operand.dtype).view(f"u{operand.itemsize}")
        if not _reaches(operand, int(limit)):
            return
    values = widen(operand)
    if marks.INSERTED in node.attrs:
        rounded = widen(result)
        affected = (values == np.floor(values)) & (rounded != values) & np.isfinite(rounded)
        subject, nodes = source_of(node), readers_of(node)
        what = f"gives whole numbers that are rounded to {dtypes.name(half)} for {_names(nodes)}"
    else:
        affected = np.abs(values) >= EXACT_INTEGERS[half]
        subject, nodes = node, [source_of(producer) for producer in node.producers[:1]]
        what = f"makes integers of values that {_names(nodes)} computed in {dtypes.name(half)}"
    if affected.any():
        count, index = count_and_first(affected)
        message = (
            f"{described(subject)} {what}, which is exact only up to {EXACT_INTEGERS[half]}: "
            f"{count:,} of {affected.size:,} elements are affected, the first at {list(index)}"
        )
        launch.current.get().note(
            Finding("integers", user_name(subject), message, count, index, names_of(nodes))
        )


def _magnitude(array: Array) -> tuple[Array, int]:
    """The elements' bits without their signs, and those of inf: numpy tests halves far more slowly."""
    infinity, width = _INFINITY[dtypes.from_numpy(array.dtype)], array.itemsize
    return np.asarray(array.view(f"u{width}") & (1 << 8 * width - 1) - 1), infinity


def _is_pole(operands: Sequence[Any], shape: tuple[int, ...]) -> Array:
    """Where an infinite result is exact, as log(0), x / 0 and atanh(1) are."""
    values = [widen(x) for x in operands if x is not None and (x.ndim == len(shape) or x.size == 1)]
    found = np.zeros(shape, bool)
    for x in values:
        found |= (x == 0) | ((np.abs(x) == 1) & (len(operands) == 1))
    return found


def _pole(node: Node, affected: Array) -> Finding:
    count, index = count_and_first(affected)
    message = (
        f"{described(node)} gives inf for an operand that was rounded, such as to 0: {count:,} of "
        f"{affected.size:,} elements, the first at {list(index)}"
    )
    return Finding("overflow", user_name(node), message, count, index, names_of([node]))


def _is_finite(operand: Any) -> bool:
    return operand is None or dtypes.from_numpy(operand.dtype) not in _INFINITY or not has_specials(operand)


def _names(nodes: Sequence[Node]) -> str:
    return listing(names_of(nodes))


def _overflow(node: Node, affected: Array, dtype: DataType, saturates: bool) -> Finding:
    count, index = count_and_first(affected)
    verb, outcome = (
        ("saturates", f"{largest(dtype):g} (or 0, for NaN)") if saturates else ("overflows", "inf")
    )
    nodes, subject = [node], f"{described(node)} {verb} in {dtypes.name(dtype)}"
    if node.attrs.get(marks.INSERTED):
        source = source_of(node)
        nodes = readers_of(node) or [source]
        subject = (
            f"{described(nodes[0])} {verb} in {dtypes.name(dtype)} "
            f"as {node.name} narrows the output of {user_name(source)!r}"
        )
    message = (
        f"{subject}: {count:,} of {affected.size:,} elements became {outcome}, the first at {list(index)}"
    )
    return Finding("overflow", user_name(nodes[0]), message, count, index, names_of(nodes))
