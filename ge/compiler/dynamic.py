"""Nodes whose shapes only the run can tell. Each is inferred and bound once for the shapes that it meets."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ..graph import DataType, Tensor
from ..graph.dtypes import Array
from ..registry import Site, Spec
from ..registry.site import Kernel
from ..registry.spec import SMALL
from ..registry.traits import IMPURE_KINDS
from . import storage
from .checking import check_memory
from .inference import Inference
from .shape_arithmetic import size_slots

_Bound: TypeAlias = tuple[Kernel, Sequence[Spec]]  # a kernel and its outputs

_CACHED_KERNELS = 16


class DynamicKernel:
    """Binds a node to no more of its inputs' values than its outputs' shapes need, so as to reuse the kernel.

    It tries the shapes alone, then the values of the small parameters too. If the outputs are still not
    known, it binds to all values, for this run only.
    """

    def __init__(self, site: Site, bind: Callable[[Site], Kernel]) -> None:
        self._site, self._bind = site, bind
        self._fed = [slot for slot, spec in enumerate(site.inputs) if spec and spec.value is None]
        sizes = size_slots(site)
        self._parameters = [slot for slot in self._fed if slot > 0 or slot in sizes]
        self._cache: dict[Hashable, _Bound | None] = {}

    def __call__(self, *arrays: Any) -> Sequence[Array]:
        shapes = tuple([storage.description(arrays[slot]) for slot in self._fed])
        bound = self._cached(shapes, arrays, ())
        if bound is None:
            small = [slot for slot in self._parameters if _is_small(arrays[slot])]
            bound = self._cached((shapes, *[arrays[slot].tobytes() for slot in small], None), arrays, small)
        kernel, outputs = bound or self._bound(self._resolved(arrays, self._fed, np.asarray))
        return storage.with_layouts(kernel(*[x if x is None else np.asarray(x) for x in arrays]), outputs)

    def _cached(self, key: Hashable, arrays: Sequence[Any], known: Collection[int]) -> _Bound | None:
        """None unless the values in the slots `known` decide the outputs' shapes."""
        try:
            return self._cache[key]
        except KeyError:
            site = self._resolved(arrays, known, np.array)  # a copy, since the run reuses its memory
        bound = self._bound(site) if all(spec.is_static for spec in site.outputs) else None
        if len(self._cache) >= _CACHED_KERNELS:
            self._cache.clear()
        self._cache[key] = bound
        return bound

    def _resolved(self, arrays: Sequence[Any], known: Collection[int], keep: Callable[[Any], Array]) -> Site:
        site, specs = self._site, list(self._site.inputs)
        for slot in self._fed:
            if (array := arrays[slot]) is not None and (spec := specs[slot]) is not None:
                value = keep(array) if slot in known else None
                specs[slot] = replace(storage.spec_of(array, spec), value=value)
        was_unchecked = any(spec and spec.dtype is DataType.DT_UNDEFINED for spec in site.inputs)
        check_types = was_unchecked and not site.settings.float64
        return Inference(site.settings, check_types=check_types).site(site.node, specs)

    def _bound(self, site: Site) -> _Bound:
        check_memory(sum(spec.nbytes for spec in site.outputs), site.settings)
        return self._bind(site), site.outputs


def likeness(site: Site) -> Hashable:
    """Equal for nodes that compute the same function of what the run feeds them."""
    node = site.node
    if site.logical or not site.operator.is_builtin or site.operator.kind in IMPURE_KINDS:
        return node
    if any(isinstance(value, Tensor) for value in node.attrs.values()):  # whose `repr` leaves out its values
        return node
    tensors = [
        spec and (spec.dtype, spec.shape, spec.format, spec.layout, _identity(spec.value))
        for spec in (*site.inputs, *site.outputs)
    ]
    descs = [
        (desc.data_type, tuple(desc.shape), desc.format, desc.origin_format, desc.sub_format, desc.c0)
        for desc in node.input_descs + node.output_descs
    ]
    return node.type, repr(node.attrs), *node.input_names, *node.output_names, *tensors, *descs


def _identity(value: Array | None) -> Hashable:
    return value.tobytes() if value is not None and _is_small(value) else id(value)


def _is_small(array: Array | None) -> bool:
    return array is not None and array.size <= SMALL and not array.dtype.hasobject
