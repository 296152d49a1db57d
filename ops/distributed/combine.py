"""Sending the experts' results back to the ranks of their tokens, and summing them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Site, TensorType, holds, infer, reg_op

from .._shared.quantisation import divided, quantise, refuse, rounded_to, widening
from ..experts.operands import as_shape, matrix_dims
from ..quant.block_scales import cut, peaks, spread
from .placement import (
    ELASTIC,
    IDS,
    MASK,
    PLACEMENT_ATTRS,
    SPECIAL_EXPERTS,
    TIMINGS,
    V2_ATTRS,
    Placement,
    Trips,
    active_choices,
)

FAMILY = "experts"
_INT32, _FLOAT = DataType.DT_INT32, TensorType.FLOAT
_TRANSFER_BLOCK = 8  # how many values share a scale, if the way back is quantised


def _after_int8_transfer(rows: Array, site: Site) -> Array:
    narrow, blocks = site.input("expand_x").dtype, {-1: cut(rows.shape[-1], _TRANSFER_BLOCK)}
    scale = spread(peaks(rows, blocks), blocks) * (1 / 127)
    return rounded_to(quantise(divided(rows, scale)) * rounded_to(scale, narrow, site), narrow, site)


def _returned(expand_x: Array, ends: Array, trips: Trips, placement: Placement, site: Site) -> Array:
    """The row that comes back from each trip, or zeros."""
    size = placement.experts_on(placement.rank) * placement.ranks
    bounds = np.concatenate([[0], ends.ravel()[:size]])
    if ends.size < size or (np.diff(bounds) < 0).any() or bounds[-1] > len(expand_x):
        raise GeError(f"ep_send_counts must hold {size} running totals of at most {len(expand_x)} rows")
    rows = np.array(expand_x[: bounds[-1]])
    rows = _after_int8_transfer(rows, site) if site.attrs["comm_quant_mode"] else rows
    y = np.zeros((*trips.ranks.shape, rows.shape[1]), rows.dtype)
    offers = placement.exchange(site, (bounds, rows), row=str(site.output.like(shape=rows.shape[1:])))
    for rank, (bounds, rows) in enumerate(offers):
        there, own = trips.ranks == rank, slice(placement.rank, None, placement.ranks)
        counts = np.diff(bounds)[own]
        if not np.array_equal(sent := np.bincount(trips.experts[there], minlength=counts.size), counts):
            found = f"the experts of rank {rank} return {counts.tolist()} rows"
            raise GeError(f"{found}, but expert_ids and x_active_mask send them {sent.tolist()}")
        y[there] = rows[bounds[:-1][own][trips.experts[there]] + trips.places[there]]
    return y


def _add_special_experts(rows: Array, ids: Array, given: Mapping[str, Array | None], site: Site) -> None:
    """The experts that need no rank: those that copy their token, and those that mix it with a constant."""
    first_copy, first_constant, end = np.cumsum([site.attrs.get(name, 0) for name in SPECIAL_EXPERTS])
    if first_copy == end:
        return
    ids, width = ids - site.attrs["moe_expert_num"], rows.shape[-1]
    tokens, choices = np.nonzero(ids >= first_copy)
    rows[tokens, choices] = as_shape(given["ori_x"], (len(ids), width), "ori_x")[tokens]
    if count := end - first_constant:
        is_constant = ids >= first_constant

        def chosen(name: str) -> Array:
            is_scalar = (table := given[name]) is not None and table.size == count and "alpha" in name
            return as_shape(table, (count, 1 if is_scalar else width), name)[
                ids[is_constant] - first_constant
            ]

        rows[is_constant] *= chosen("const_expert_alpha_1")
        rows[is_constant] += chosen("const_expert_alpha_2") * chosen("const_expert_v")


def _combine(
    expand_x: Array,
    ids: Array,
    _: Array,
    ends: Array,
    scales: Array,
    *optional: Array | None,
    site: Site,
    **attrs: Any,
) -> Array:
    """Send the experts' rows back, and sum each token's by `expert_scales`. Shared experts have the weight 1.

    Rows are found by `expert_ids` and `ep_send_counts`, so the third input is not read. Tokens after the last
    active one are undefined. Ids after `moe_expert_num` are experts that give zeros, `ori_x`, or
    `alpha_1 * ori_x + alpha_2 * v`. `comm_quant_mode` 2 passes the rows through int8 with a scale for every 8
    values, after the kernel for Atlas A3; that for A2 may differ.
    """
    given = dict(zip((port.name for port in site.operator.inputs[5:]), optional, strict=True))
    reserved = "activation_scale", "weight_scale", "group_list", "elastic_info"
    refuse("for any ranks", **{name: given.get(name) for name in reserved})
    placement, is_active = Placement.of(site), active_choices(ids, given["x_active_mask"], site)
    rows = _returned(expand_x, ends, placement.trips(ids, is_active), placement, site)
    routed, shared = np.split(rows, [ids.shape[1]], axis=1)
    _add_special_experts(routed, np.where(is_active, ids, -1), given, site)
    weights = np.where(is_active, as_shape(scales, ids.shape, "expert_scales"), 0)
    y = (routed * weights[..., None]).sum(1) + shared.sum(1)
    if (extra := given.get("shared_expert_x")) is not None:
        y = y + as_shape(extra.reshape(-1, *extra.shape[-1:]), y.shape, "shared_expert_x")
    return np.asarray(y)


def _active_rows(site: Site) -> int:
    if (mask := site.input("x_active_mask")) is None:
        return site.output.shape[0]
    return int(np.nonzero(mask.value)[0].max(initial=-1)) + 1


_V2_FLOATS = "ori_x", "const_expert_alpha_1", "const_expert_alpha_2", "const_expert_v"

for _type, _notes, _inputs, _attrs in (
    ("MoeDistributeCombine", "expand_idx", (), ()),
    (
        "MoeDistributeCombineV2",
        "assist_info_for_combine",
        (
            *(OptionalInput("shared_expert_x", _FLOAT), ELASTIC),
            *(*(OptionalInput(name, _FLOAT) for name in _V2_FLOATS), TIMINGS),
        ),
        V2_ATTRS,
    ),
):
    reg_op(
        _type,
        *(Input("expand_x", _FLOAT), IDS, Input(_notes, _INT32), Input("ep_send_counts", _INT32)),
        *(Input("expert_scales", _FLOAT), OptionalInput("tp_send_counts"), MASK),
        *map(OptionalInput, ("activation_scale", "weight_scale", "group_list", "expand_scales")),
        *_inputs,
        Output("x", _FLOAT, holds.DefinedRows(_active_rows)),
        *PLACEMENT_ATTRS,
        *(Attr("global_bs", int, 0, inert=True), Attr("out_dtype", int, 0, choices=(0,), inert=True)),
        *(
            Attr("comm_quant_mode", int, 0, choices=(0, 2)),
            Attr("group_list_type", int, 0, inert=True),
            *_attrs,
        ),
        infer=infer.shaped(lambda x, ids: (matrix_dims(ids, "expert_ids")[0], matrix_dims(x, "expand_x")[1])),
        kind="collective",
        widen=False,
    )(widening(_combine))
