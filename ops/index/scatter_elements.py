"""Writing single elements to the places that a tensor of indices gives along one axis."""

from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.casting import cast, widen
from ge.graph.dtypes import COMPLEX32, Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.site import Kernel
from ge.registry.traits import Scatter, Writes
from ge.registry.tuning import LARGE, tuner

from .._shared import indexing

# On bool, numpy's add and maximum are `or`, and its multiply and minimum are `and`.
_COMBINE: dict[str, np.ufunc] = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _rule(data: Spec, indices: Spec, updates: Spec, *, axis: int, reduction: str, site: Site) -> Spec:
    name = site.operator.inputs[0].name
    if reduction in ("max", "min") and dtypes.is_complex(data.dtype):
        raise GeError(f"reduction is {reduction!r}, but {dtypes.name(data.dtype)} values have no order")
    if reduction == "mean" and data.dtype is DataType.DT_BOOL:
        raise GeError("reduction is 'mean', but bool values have none")
    if data.has_rank and indices.has_rank and updates.has_rank:
        _check_shapes(name, data.shape or (1,), indices.shape or (1,), updates.shape or (1,), axis)
    return data.like()


def _check_shapes(
    name: str, data: tuple[int, ...], indices: tuple[int, ...], updates: tuple[int, ...], axis: int
) -> None:
    shapes = f"{name} has shape {list(data)}, indices {list(indices)} and updates {list(updates)}"
    if not len(data) == len(indices) == len(updates):
        raise GeError(f"{shapes}, but their ranks must be equal")
    axis = infer.axis(axis, len(data))
    if 0 in indices:
        return
    for at, count in enumerate(indices):
        if 0 <= updates[at] < count:
            raise GeError(f"{shapes}: on axis {at}, updates must be at least as long as indices")
        if at != axis and 0 <= data[at] < count:
            raise GeError(f"{shapes}: on axis {at}, indices must be no longer than {name}")


def _positions(into: str) -> holds.Index:
    return holds.Index(holds.index(into, "axis").limit, distinct=True, lane_axis="axis")


def _writes(data: Array, indices: Array, updates: Array, *, axis: int) -> Writes:
    return Writes(np.atleast_1d(data), max(data.ndim, 1), *_targets("data", data, indices, updates, axis))


@reg_op(
    "ScatterElements",
    Input("data", TensorType.ORDINARY),
    Input("indices", TensorType.INDEX, _positions("data")),
    Input("updates", TensorType.ORDINARY),
    Output("y", TensorType.ORDINARY),
    Attr("axis", int, 0),
    Attr("reduction", str, "none", choices=("none", *_COMBINE)),
    infer=_rule,
    same_type=("data", "updates"),
    widen=False,
    kind="scatter",
    scatter=Scatter(_writes, reduction_attr="reduction"),
)
def scatter_elements(data: Array, indices: Array, updates: Array, *, axis: int, reduction: str) -> Array:
    """A copy of `data`, with each update written to its own index but for `axis`, which `indices` gives.

    Updates apply in row-major order: of duplicates the last wins, and a reduction rounds at every step.
    `updates` may be larger than `indices`; its leading corner is read.
    """
    y = data.flatten()
    if indices.size:
        _apply(y, *_targets("data", data, indices, updates, axis), reduction)
    return y.reshape(data.shape)


@reg_op(
    "ScatterElementsV2",
    Input("var", TensorType.ORDINARY),
    Input("indices", TensorType.INDEX, _positions("var")),
    Input("updates", TensorType.ORDINARY),
    Output("var", TensorType.ORDINARY),
    Attr("axis", int, 0),
    Attr("reduction", str, "none", choices=("none", *_COMBINE, "mean")),
    Attr("include_self", bool, True),
    infer=_rule,
    same_type=("var", "updates"),
    widen=False,
    kind="scatter",
    scatter=Scatter(_writes, reduction_attr="reduction"),
)
def scatter_elements_v2(
    var: Array, indices: Array, updates: Array, *, axis: int, reduction: str, include_self: bool
) -> Array:
    """ScatterElements in place.

    Without `include_self`, an element that is updated reduces its updates alone. `mean` divides the sum by
    the number of its terms, and rounds integers down.
    """
    y = var.flatten()
    if indices.size:
        offsets, values = _targets("var", var, indices, updates, axis)
        if not include_self:
            touched, first = np.unique(offsets, return_index=True)
            y[touched] = values[first]
            offsets, values = np.delete(offsets, first), np.delete(values, first)
        _apply(y, offsets, values, "add" if reduction == "mean" else reduction)
        if reduction == "mean":
            touched, counts = np.unique(offsets, return_counts=True)
            y[touched] = _divided(y[touched], counts + 1)
    return y.reshape(var.shape)


@tuner("ScatterElements", "ScatterElementsV2")
def _tune_small(site: Site, reference: Kernel) -> Kernel | None:
    """On small tensors the time goes into calling numpy, so what the shapes decide is worked out ahead."""
    data, indices, updates = map(site.input, site.operator.input_index)
    reduction = site.attrs["reduction"]
    is_plain = (
        reduction != "mean" and site.attrs.get("include_self", True) and data.dtype is site.output.dtype
    )
    if not (
        is_plain
        and data.shape
        and () != indices.shape == updates.shape
        and 0 < data.size < LARGE - indices.size
    ):
        return None
    axis = site.attrs["axis"] % data.rank
    bases = indexing.element_offsets(np.zeros(indices.shape, np.intp), data.shape, axis)
    steps = np.arange(data.shape[axis]) * infer.product(data.shape[axis + 1 :])

    def kernel(data: Array, indices: Array, updates: Array) -> Sequence[Array]:
        try:
            offsets = steps[indices] + bases  # numpy wraps and checks, as the operator does
        except IndexError:
            return reference(data, indices, updates)
        y = data.copy()
        if reduction == "none":
            y.put(offsets, updates)
        else:
            _apply(y.ravel(), offsets.ravel(), updates.ravel(), reduction)
        return (y,)

    return kernel


def _targets(name: str, data: Array, indices: Array, updates: Array, axis: int) -> tuple[Array, Array]:
    """The offset in `data` and the value of each update, in row-major order."""
    data, indices, updates = np.atleast_1d(data, indices, updates)
    axis %= data.ndim
    positions = indexing.checked(indices, data.shape[axis], axis=axis, of=name)
    corner = updates[tuple(map(slice, indices.shape))]
    return indexing.element_offsets(positions, data.shape, axis).ravel(), corner.ravel()


def _apply(y: Array, offsets: Array, values: Array, reduction: str) -> None:
    if reduction == "none":
        y[offsets] = values
    elif y.dtype != COMPLEX32:
        _COMBINE[reduction].at(y, offsets, values)
    else:
        # numpy has no arithmetic for this type: take every element's first update, then every second, ...
        order = np.argsort(offsets, kind="stable")
        turn = np.arange(order.size) - np.searchsorted(offsets[order], offsets[order])
        for chosen in np.split(order[np.argsort(turn)], np.cumsum(np.bincount(turn))[:-1]):
            combined = _COMBINE[reduction](widen(y[offsets[chosen]]), widen(values[chosen]))
            y[offsets[chosen]] = cast(combined, DataType.DT_COMPLEX32)


def _divided(sums: Array, counts: Array) -> Array:
    dtype = dtypes.from_numpy(sums.dtype)
    if dtypes.is_integer(dtype):
        return sums // counts.astype(np.uint64 if sums.dtype.kind == "u" else np.int64)
    return cast(widen(sums) / counts, dtype)
