"""Tensors in blocked layouts, hidden from shape rules and kernels.

Between nodes a tensor is in its stored layout. A node whose descs name a blocked layout and its origin has a
second, logical site. Its rule and its kernel work on that: the operands are unpacked, and the results packed.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..error import GeError
from ..graph import DataType, Format, Layout, Node, TensorDesc, dtypes
from ..graph.dtypes import Array
from ..graph.layouts import declared_layout, is_blocked
from ..graph.node import CONST_TYPES, INPUT_TYPES, VARIABLE_TYPES
from ..graph.shape import fits
from ..registry import Site, Spec
from ..registry.site import Kernel
from ..registry.spec import SMALL

_WORK_ON_STORAGE = INPUT_TYPES | CONST_TYPES | VARIABLE_TYPES | {"FileConstant", "NetOutput", "TransData"}


class _Tagged(np.ndarray):
    """A stored array that carries its layout, for when its logical shape is known only at run time."""

    layout: Layout | None = None

    def __array_finalize__(self, source: Any) -> None:
        self.layout = getattr(source, "layout", None)


def has_layouts(node: Node) -> bool:
    """Whether the node works on logical tensors that are stored in blocked layouts."""
    descs = node.input_descs + node.output_descs
    return any(map(declared_layout, descs)) and unpacks_layouts(node)


def unpacks_layouts(node: Node) -> bool:
    """Whether a blocked layout on one of the node's descs would make it work on the logical tensor."""
    return node.type not in _WORK_ON_STORAGE and not node.subgraphs


def as_read(spec: Spec, desc: TensorDesc) -> Spec:
    """`spec` with the layout that the reader's desc gives it, unless its producer's says the same."""
    declared, found = declared_layout(desc), spec.layout
    if declared is None:
        return spec
    if found is not None and found.format is declared.format:
        if declared.origin_format in (found.origin_format, Format.FORMAT_ND):
            return spec
    elif is_blocked(spec.format) and spec.format is not declared.format:
        raise GeError(f"an input is stored in {spec.format.name}, but is read as {declared}")
    if not fits(spec.shape, declared.storage_shape):
        raise GeError(f"an input is {spec}, but {declared} has the shape {list(declared.storage_shape)}")
    return replace(spec, format=declared.format, layout=declared)


def logical(spec: Spec) -> Spec:
    """What a stored tensor stands for. Only a small constant is unpacked: rules read no other."""
    if (layout := spec.layout) is None:
        return spec
    value = layout.unpack(spec.value) if spec.value is not None and spec.size <= SMALL else None
    return Spec(spec.dtype, layout.shape, layout.origin_format, value)


def stored(spec: Spec, desc: TensorDesc) -> Spec:
    """A logical output, as its desc has it stored."""
    if (declared := declared_layout(desc)) is None:
        return spec
    if not fits(spec.shape, declared.shape):
        raise GeError(f"an output is {spec}, but its desc says {declared}")
    layout = replace(declared, shape=spec.shape)
    return Spec(spec.dtype, layout.storage_shape, layout.format, layout=layout)


def with_origin(output: Spec, inputs: Sequence[Spec | None]) -> Spec:
    """An output with the format and stored shape of an input has that input's layout too."""
    if is_blocked(output.format) and output.layout is None:
        for spec in inputs:
            if spec is not None and (spec.format, spec.shape) == (output.format, output.shape):
                return replace(output, layout=spec.layout)
    return output


def layout_of(array: Array, spec: Spec) -> Layout | None:
    """The layout of an array that `spec` describes, perhaps with unknown dims."""
    layout = array.layout if type(array) is _Tagged and array.layout else spec.layout
    if layout is not None and min(layout.shape, default=0) < 0:
        raise GeError(f"{layout} cannot be read: its origin shape must be known")
    return layout


def description(array: Array | None) -> Hashable:
    """All that a run knows of an array but its values."""
    return None if array is None else (array.shape, array.dtype, type(array) is _Tagged and array.layout)


def with_layouts(arrays: Sequence[Any], specs: Sequence[Spec]) -> Sequence[Any]:
    """The results of a node with unknown dims, made to carry their layouts."""
    tagged = list(arrays)
    for slot, spec in enumerate(specs):
        if spec.layout is not None and tagged[slot] is not None:
            tagged[slot] = tagged[slot].view(_Tagged)
            tagged[slot].layout = spec.layout
    return tagged


def on_storage(site: Site, bind: Callable[[Site], Kernel]) -> Kernel:
    """The kernel that `bind` makes, for stored arrays."""
    if site.logical is None:
        return bind(site)
    kernel = bind(site.logical)
    sources = [None if spec is None else spec.layout for spec in site.inputs]
    targets = [spec.layout for spec in site.outputs]

    def run(*arrays: Any) -> list[Any]:
        results = kernel(*(x if at is None else at.unpack(x) for x, at in zip(arrays, sources, strict=True)))
        return [y if y is None or at is None else at.pack(y) for y, at in zip(results, targets, strict=True)]

    return run


def spec_of(array: Array, spec: Spec) -> Spec:
    """The complete spec of an array that `spec` describes in part."""
    layout = layout_of(array, spec)
    return Spec(dtype_of(array, spec), array.shape, spec.format, np.asarray(array), layout)


def dtype_of(array: Array, spec: Spec) -> DataType:
    """The type of an array that `spec` describes, perhaps without its type."""
    if spec.dtype is DataType.DT_UNDEFINED:
        return dtypes.from_numpy(array.dtype)
    if array.dtype != dtypes.to_numpy(spec.dtype):
        raise GeError(f"a value is {array.dtype}, but was inferred to be {dtypes.name(spec.dtype)}")
    return spec.dtype
