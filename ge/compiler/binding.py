"""Wrapping an operator's reference kernel in what all kernels need: promotion, widening, rounding, checks."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ..error import GeError, UnsupportedError
from ..graph import DataType, dtypes, encoding
from ..graph.dtypes import Array
from ..graph.shape import describe, fits
from ..registry import Site, Spec, TensorType
from ..registry.operator import Operator, grouped
from ..registry.settings import Settings
from ..registry.site import Kernel
from ..registry.tuning import tuned_cast


def reference_kernel(site: Site, *, gives_updates: bool = False) -> Kernel:
    """The operator's own kernel, bound to a site whose input types are known.

    With `gives_updates` it returns, in place of the outputs, the new values of the operator's `updates`.
    """
    operator = site.operator
    function = operator.kernel
    assert function is not None
    if not operator.is_builtin:
        _check_takes_optionals(site, operator.parameters(function).inputs)
    conversions = _conversions(site)
    keywords = site.keywords_for(function)
    slots = site.port_slots[: operator.parameters(function).inputs]
    is_flat = slots == list(range(len(site.inputs)))
    is_single = [port.kind for port in operator.outputs] == ["required"]
    positions = _position_ports(site.operator)

    def kernel(*arrays: Any) -> Sequence[Array]:
        operands: Sequence[Any] = arrays
        if conversions:
            operands = list(arrays)
            for slot, dtype in conversions:
                operands[slot] = tuned_cast(operands[slot], dtype, site.settings)
        if not operator.is_builtin:
            operands = _protected(site, operands)
        result = function(*(operands if is_flat else grouped(operands, slots)), **keywords)
        if positions:
            _check_positions_fit(site, result, positions)
        if operator.updates:
            outputs, updates = _outputs_and_updates(site, result)
            return updates if gives_updates else conformed_results(site, outputs)
        if is_single and not isinstance(result, tuple):
            return (conformed(result, site.outputs[0], site.settings),)
        return conformed_results(site, result)

    return kernel


def conformed_results(site: Site, result: Any) -> list[Any]:
    """What a kernel returned, as one array for each output slot. None marks a branch not taken."""
    results = _flattened(result)
    declared = len(site.operator.outputs)
    if len(results) != len(site.outputs) and not len(site.outputs) < len(results) == declared:
        raise GeError(f"the kernel returned {len(results)} outputs, but the node has {len(site.outputs)}")
    may_skip = site.node.type == "Switch"
    return [
        None if each is None and may_skip else conformed(each, spec, site.settings)
        for each, spec in zip(results, site.outputs, strict=False)
    ]


def _flattened(result: Any) -> list[Any]:
    entries = [] if result is None else result if isinstance(result, list | tuple) else [result]
    return [each for entry in entries for each in (entry if isinstance(entry, list) else [entry])]


def _outputs_and_updates(site: Site, result: Any) -> tuple[list[Any], list[Array]]:
    """Split a kernel's results. It gives None, or nothing, for an updated input that is absent."""
    results = [each for each in _flattened(result) if each is not None]
    specs = [spec for slot in site.connected_slots(*site.operator.updates) if (spec := site.inputs[slot])]
    if (count := len(results) - len(specs)) < len(site.outputs):
        needed = f"the node has {len(site.outputs)} outputs and updates {len(specs)} inputs"
        raise GeError(f"the kernel returned {len(results)} arrays, but {needed}")
    pairs = zip(results[count:], specs, strict=True)
    return results[:count], [conformed(value, spec, site.settings) for value, spec in pairs]


def conformed(result: Any, spec: Spec, settings: Settings) -> Array:
    """`result` rounded to the type of `spec`, whose shape it must have."""
    if result is None:
        raise GeError("the kernel returned None in place of an array")
    array = result if type(result) is np.ndarray else np.asarray(result)
    if array.shape != spec.shape and not fits(array.shape, spec.shape):
        raise GeError(f"the kernel returned shape {list(array.shape)}, but its rule says {list(spec.shape)}")
    if spec.dtype is DataType.DT_UNDEFINED:
        return encoding.native(array)
    if array.dtype == dtypes.to_numpy(spec.dtype):
        return array
    found = dtypes.from_numpy(array.dtype)
    loses_fraction = dtypes.is_inexact(found) and not dtypes.is_inexact(spec.dtype)
    if loses_fraction or (dtypes.is_complex(found) and not dtypes.is_complex(spec.dtype)):
        raise GeError(f"the kernel returned {describe(found, array.shape)}, but its rule says {spec}")
    return tuned_cast(array, spec.dtype, settings)


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(write=False)
    return view


def _check_takes_optionals(site: Site, taken: int | None) -> None:
    """A kernel may leave out the optional inputs at the end, but only for nodes that do so too."""
    for port in () if taken is None else site.operator.inputs[taken:]:
        if port.kind == "optional" and site.connected_slots(port.name):
            raise UnsupportedError(
                f"input {port.name!r} is connected, but the kernel does not take it by position"
            )


@cache
def _position_ports(operator: Operator) -> list[int]:
    """The outputs that hold positions or counts. Unlike integer arithmetic, these must not wrap."""
    if not operator.is_builtin or any(port.kind == "dynamic" for port in operator.outputs):
        return []
    may_wrap = operator.kind in ("elementwise", "matmul", "convolution", "random")
    return [at for at, port in enumerate(operator.outputs) if port.types <= TensorType.INDEX and not may_wrap]


def _check_positions_fit(site: Site, result: Any, ports: Sequence[int]) -> None:
    for at, (found, spec) in enumerate(zip(_flattened(result), site.outputs, strict=False)):
        is_narrowed = at in ports and spec.dtype is DataType.DT_INT32 and np.asarray(found).dtype == np.int64
        if is_narrowed and (largest := np.max(found, initial=0)) > np.iinfo(np.int32).max:
            name = site.operator.outputs[at].name
            raise GeError(f"output {name!r} would hold {largest:,}, which does not fit its type, int32")


def _conversions(site: Site) -> list[tuple[int, DataType]]:
    """The casts, in order, that take the inputs to the types that the kernel computes in."""
    # Without the outputs' types there would be nothing to round back to.
    widens = site.operator.widen and all(spec.dtype is not DataType.DT_UNDEFINED for spec in site.outputs)
    conversions = []
    for slot, (given, operand) in enumerate(zip(site.inputs, site.operands, strict=True)):
        if given is not None and operand is not None:
            if operand.dtype is not given.dtype:
                conversions.append((slot, operand.dtype))
            if widens and dtypes.widened(operand.dtype) is not operand.dtype:
                conversions.append((slot, dtypes.widened(operand.dtype)))
    return conversions


def _protected(site: Site, operands: Sequence[Any]) -> list[Any]:
    """Operands for a user's kernel: copies of those that it may update, and read-only views of the rest."""
    operator = site.operator
    named = (operator.inputs[index].name for index in operator.in_place.values())
    updated = site.connected_slots(*named, *operator.updates)
    return [
        None if operand is None else operand.copy() if slot in updated else read_only(operand)
        for slot, operand in enumerate(operands)
    ]
