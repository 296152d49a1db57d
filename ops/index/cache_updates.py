"""Writing a run of slices for each entry of a batch, as into a key-value cache."""

from contextlib import suppress

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    OptionalInput,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)
from ge.registry.traits import Scatter, Writes

from .._shared.indexing import checked
from .._shared.scatters import check_updates, scattered
from .._shared.shape_inputs import replaced

FAMILY = "scattering"


def updated_runs(var: Spec, indices: Spec, updates: Spec, *, axis: int) -> Spec:
    with suppress(infer.NotKnown):
        if (at := infer.axis(axis, var.rank)) == 0:
            raise GeError(f"axis is {axis}, which is the batch axis of var")
        if indices.rank > 1 and not fits(indices.dims, (UNKNOWN_DIM, 2)):
            raise GeError(f"indices is {indices}, but must hold starts, or pairs of a batch and a start")
        batch = indices.dims[0] if indices.dims else 1
        check_updates(updates, replaced([batch, *var.dims[1:]], at, UNKNOWN_DIM))
        if UNKNOWN_DIM < var.dims[at] < updates.dims[at]:
            raise GeError(f"updates is {updates}, which is longer on axis {at} than var, which is {var}")
        if indices.rank < 2 and UNKNOWN_DIM < var.dims[0] < batch:
            raise GeError(f"indices has {batch} starts, but the batch of var is {var.dims[0]}")
    return var.like()


def _in_runs(var: Array, indices: Array, updates: Array, *, axis: int) -> Writes:
    axis %= var.ndim
    if indices.ndim == 2:
        batches = checked(indices[:, 0], len(var), axis=0, name="column 0 of indices", of="var", wrap=False)
        starts = indices[:, 1]
    else:
        batches, starts = np.arange(indices.size), indices.ravel()
    run, length = updates.shape[axis], var.shape[axis]
    if (outside := (starts < 0) | (starts > length - run)).any():
        at = int(np.argmax(outside))
        raise GeError(
            f"indices[{at}] starts {run} elements at {starts[at]}, "
            f"but axis {axis} of var has {length} (valid: 0 to {length - run})"
        )
    rows = (batches * length + starts)[:, None] + np.arange(run)
    axes = (0, *range(2, axis + 1), 1, *range(axis + 1, var.ndim))
    return Writes(np.moveaxis(var, axis, 1), 2, rows, np.moveaxis(updates, axis, 1), axes)


def run_starts(site: Site) -> int:
    """An index is where a run starts, and may come with the batch that it goes to."""
    var, updates, axis = site.input("var").dims, site.input("updates").dims, site.attrs["axis"]
    return min(var[axis] - updates[axis] + 1, var[0] if site.input("indices").rank > 1 else var[axis])


@reg_op(
    "Scatter",
    Input("var"),
    Input("indices", TensorType.INDEX, holds.Index(run_starts)),
    Input("updates"),
    Output("var"),
    Attr("reduce", str, choices=("update", "none"), inert=True),  # both mean to replace
    Attr("axis", int, -1),
    infer=updated_runs,
    same_type=("var", "updates"),
    widen=False,
    kind="scatter",
    scatter=Scatter(_in_runs),
)
def scatter(var: Array, indices: Array, updates: Array, *, axis: int) -> Array:
    """Write `updates[b]` into `var[b]` from position `indices[b]` of `axis` on, as into a key-value cache.

    With two columns, `indices[b]` is the entry of the batch to write to, and then the position.
    """
    return scattered(_in_runs(var, indices, updates, axis=axis), "none")


def _axis_in_list(updates_rank: int, axis: int) -> int:
    if (at := infer.axis(axis, updates_rank)) == 0:
        raise GeError(f"axis is {axis}, which is the axis of updates that counts the tensors of var")
    return at - 1


def _updated_list(
    var: list[Spec], indice: Spec, updates: Spec, mask: Spec | None, *, axis: int
) -> list[Spec]:
    if not (fits(indice.shape, (len(var),)) or fits(indice.shape, (len(var), 2))):
        raise GeError(
            f"indice is {indice}, but needs a start, or a start and a length, for each tensor of var"
        )
    if mask is not None and mask.size not in (len(var), UNKNOWN_DIM):
        raise GeError(f"mask is {mask}, but var has {len(var)} tensors")
    with suppress(infer.NotKnown):
        at = _axis_in_list(updates.rank, axis)
        for each in var:
            check_updates(updates, [len(var), *replaced(each.dims, at, UNKNOWN_DIM)])
    return [each.like() for each in var]


def _list_starts(site: Site) -> int:
    updates = site.input("updates").dims
    at = _axis_in_list(len(updates), site.attrs["axis"])
    return int(site.input("var")[0].dims[at] - updates[at + 1] + 1)


@reg_op(
    "ScatterList",
    DynamicInput("var"),
    Input("indice", TensorType.INDEX, holds.Index(_list_starts)),
    Input("updates"),
    OptionalInput("mask", DataType.DT_UINT8),
    DynamicOutput("var"),
    Attr("reduce", str, "update", choices=("update",), inert=True),
    Attr("axis", int, -2),
    infer=_updated_list,
    same_type=("var", "updates"),
    kind="movement",
)
def scatter_list(
    var: list[Array], indice: Array, updates: Array, mask: Array | None, *, axis: int
) -> list[Array]:
    """Write `updates[b]` into tensor b of `var` from position `indice[b]` on, unless `mask[b]` is 0.

    `axis` counts in `updates`. A second column of `indice` limits how many slices are written.
    """
    at, results = _axis_in_list(updates.ndim, axis), [each.copy() for each in var]
    for entry in range(len(var)) if mask is None else np.flatnonzero(mask).tolist():
        start, *limit = indice[entry].ravel().tolist()
        target, run = (np.moveaxis(each, at, 0) for each in (results[entry], updates[entry]))
        run = run[: max(limit[0], 0)] if limit else run
        if len(run) and not 0 <= start <= len(target) - len(run):
            raise GeError(
                f"indice[{entry}] starts {len(run)} elements at {start}, "
                f"but axis {at} of var{entry} has {len(target)}"
            )
        target[start : start + len(run)] = run
    return results
