"""Reading and writing a tensor's storage, its elements in row-major order, through sizes and strides."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Input, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.shape_inputs import entries, sizes


@dataclass(frozen=True)
class _View:
    size: list[int]
    stride: list[int]
    offset: int

    @classmethod
    def of(cls, size: Array, stride: Array, offset: Array) -> "_View":
        return cls(size.ravel().tolist(), stride.ravel().tolist(), offset.item())

    @property
    def count(self) -> int:
        return math.prod(self.size)

    @property
    def steps(self) -> list[tuple[int, int]]:
        """The stride and the size of each axis that has several elements."""
        return [(stride, size) for stride, size in zip(self.stride, self.size, strict=True) if size > 1]

    @property
    def may_overlap(self) -> bool:
        reach = 0
        for stride, size in sorted(self.steps):
            if stride <= reach:
                return True
            reach += stride * (size - 1)
        return False

    def check(self, available: int, name: str) -> None:
        """Refuse a view that leaves a storage of `available` elements, if that number is known."""
        view = f"the view of {name} with size {self.size}, stride {self.stride} and offset {self.offset}"
        if len(self.size) != len(self.stride):
            raise GeError(f"{view} needs one stride for each size")
        if min([self.offset, *self.size, *self.stride]) < 0:
            raise GeError(f"{view} has a negative number")
        last = self.offset + sum(stride * (size - 1) for stride, size in self.steps)
        if self.count and UNKNOWN_DIM < available <= last:
            raise GeError(f"{view} reaches element {last}, but {name} has {available} elements")

    def over(self, storage: Array, name: str, *, writeable: bool = False) -> Array:
        """The elements of the flat `storage` that the view shows, without a copy."""
        # as_strided trusts its arguments, so the check stands here as well as in the shape rule.
        self.check(storage.size, name)
        if self.count == 0:
            return np.empty(self.size, storage.dtype)
        pairs = zip(self.stride, self.size, strict=True)
        strides = [stride * storage.strides[0] if size > 1 else 0 for stride, size in pairs]
        # It also rebuilds the type from its name, which fails for the types that ml_dtypes adds.
        raw = storage if storage.dtype == object else storage.view(f"V{storage.itemsize}")
        shown = np.lib.stride_tricks.as_strided(raw[self.offset :], self.size, strides, writeable=writeable)
        return shown if storage.dtype == object else shown.view(storage.dtype)


def _checked_view(storage: Spec, size: Spec, stride: Spec, offset: Spec, name: str) -> _View:
    view = _View(entries(size, "size"), entries(stride, "stride"), offset.item())
    view.check(storage.size, name)
    return view


def _viewed(x: Spec, size: Spec, stride: Spec, storage_offset: Spec) -> list[int]:
    with suppress(infer.NotKnown):
        _checked_view(x, size, stride, storage_offset, "x")
    return sizes(size, "size")


def _view_inputs(prefix: str = "") -> list[Input]:
    ports = {"size": holds.OUTPUT_SHAPE, "stride": holds.STRIDES, "storage_offset": holds.OFFSETS}
    return [
        Input(prefix + name, TensorType.INDEX, holds.Size() if prefix else held)
        for name, held in ports.items()
    ]


@reg_op("AsStrided", Input("x"), *_view_inputs(), Output("y"), infer=infer.shaped(_viewed), kind="movement")
def as_strided(x: Array, size: Array, stride: Array, storage_offset: Array) -> Array:
    """A tensor of shape `size` whose element at i is number `storage_offset + sum(i * stride)` of `x`."""
    return _View.of(size, stride, storage_offset).over(x.ravel(), "x")


def _copied(
    dst: Spec,
    dst_size: Spec,
    dst_stride: Spec,
    dst_storage_offset: Spec,
    src: Spec,
    src_size: Spec,
    src_stride: Spec,
    src_storage_offset: Spec,
) -> Spec:
    with suppress(infer.NotKnown):
        _checked_view(dst, dst_size, dst_stride, dst_storage_offset, "dst")
        _checked_view(src, src_size, src_stride, src_storage_offset, "src")
    return dst.like()


@reg_op(
    "ViewCopy",
    Input("dst"),
    *_view_inputs("dst_"),
    Input("src"),
    *_view_inputs("src_"),
    Output("dst"),
    infer=_copied,
    same_type=("dst", "src"),
    kind="movement",
)
def view_copy(
    dst: Array,
    dst_size: Array,
    dst_stride: Array,
    dst_storage_offset: Array,
    src: Array,
    src_size: Array,
    src_stride: Array,
    src_storage_offset: Array,
) -> Array:
    """Copy a view of `src` into a view of `dst`, each as in AsStrided, in row-major order."""
    target = _View.of(dst_size, dst_stride, dst_storage_offset)
    source = _View.of(src_size, src_stride, src_storage_offset)
    if target.count != source.count:
        raise GeError(f"dst_size is {target.size} and src_size is {source.size}, which hold unequal counts")
    if target.count > max(dst.size, src.size):
        raise UnsupportedError(f"dst_size is {target.size}, which is more elements than dst or src has")
    storage, values = dst.flatten(), source.over(src.ravel(), "src")
    if target.may_overlap:
        np.put(storage, target.over(np.arange(dst.size), "dst"), values)
    else:
        target.over(storage, "dst", writeable=True)[...] = values.reshape(target.size)
    return storage.reshape(dst.shape)
