"""Sending each token to the ranks that hold its experts."""

from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.quantisation import quantise, quantise_rows, refuse
from ..experts.operands import COUNTS, TOTALS, as_shape, group_list_of
from ..experts.routing import choice_dims, padded
from .placement import ELASTIC, IDS, MASK, PLACEMENT_ATTRS, TIMINGS, V2_ATTRS, Placement, active_choices

FAMILY = "experts"
_INT32, _FLOAT = DataType.DT_INT32, TensorType.FLOAT
_UNQUANTISED, _STATIC, _DYNAMIC = range(3)
_ASSIST_WORDS = 128  # for each row


def _dispatched(x: Spec, ids: Spec, scales: Spec | None, *, quant_mode: int, site: Site) -> list[Spec]:
    placement, (tokens, choices, width) = Placement.of(site), choice_dims(x, ids, "expert_ids")
    room = placement.capacity(site.attrs["global_bs"] or infer.product((tokens, placement.ranks)), choices)
    dtype, asked = DataType.DT_INT8 if quant_mode else x.dtype, site.attrs.get("y_dtype", 0)
    if asked not in (0, DataType.DT_UNDEFINED, dtype) and not (asked in _FLOAT and dtype in _FLOAT):
        raise UnsupportedError(
            f"attribute 'y_dtype' is {asked}, but only {dtypes.name(dtype)} is implemented"
        )
    moved = Spec(DataType.DT_FLOAT, (room,))
    if scales is not None and not quant_mode:
        moved = Spec(scales.dtype, (room, *scales.dims[1:])) if scales.has_rank else Spec(scales.dtype)
    notes = infer.product((tokens, choices))
    if placement.is_v2:
        notes = UNKNOWN_DIM if UNKNOWN_DIM in (notes, room) else max(notes, room * _ASSIST_WORDS)
    experts = placement.experts_on(placement.rank)
    return [
        *(Spec(dtype, (room, width)), moved, Spec(_INT32, (notes,)), Spec(DataType.DT_INT64, (experts,))),
        *(Spec(_INT32, (experts * placement.ranks,)), Spec(_INT32, (site.attrs["tp_world_size"],))),
        Spec(DataType.DT_FLOAT, (room if site.input("expert_scales") else 0,)),
    ]


def _as_sent(x: Array, scales: Array | None, tokens: Array, owners: Array, site: Site) -> tuple[Array, Array]:
    """These tokens' rows and scales. `owners` numbers their experts, with the shared ones first."""
    mode, rows, placement = site.attrs["quant_mode"], x[tokens], Placement.of(site)
    if mode == _UNQUANTISED and scales is not None:
        if (
            site.input("x").dtype in (DataType.DT_FLOAT16, DataType.DT_BF16)
            or scales.shape[:1] != x.shape[:1]
        ):
            raise GeError("with quant_mode 0, scales must be those of an x that is quantised already")
        return rows, scales[tokens]
    if mode != _UNQUANTISED and x.dtype.kind != "f":
        raise GeError(f"quant_mode is {mode}, but x is {site.input('x')} and so is quantised already")
    if scales is not None or mode == _STATIC:
        rows = rows * as_shape(scales, (placement.shared + placement.routed, x.shape[1]), "scales")[owners]
    if mode == _DYNAMIC:
        return quantise_rows(rows)
    return quantise(rows) if mode == _STATIC else rows, np.zeros(len(rows), np.float32)


def _received_rows(site: Site) -> int:
    counts = site.outputs[3].values()
    return int(sum(counts) if site.attrs["expert_token_nums_type"] == COUNTS else counts[-1])


def _unused(site: Site) -> list[str]:
    mode = site.attrs["quant_mode"]
    return [] if mode == _DYNAMIC or (mode == _UNQUANTISED and site.input("scales")) else ["dynamic_scales"]


def _dispatch(
    x: Array,
    ids: Array,
    scales: Array | None,
    mask: Array | None,
    *others: Array | None,
    site: Site,
    **attrs: Any,
) -> tuple[Array, ...]:
    """Send each token to the ranks of its experts, and receive this rank's rows, sorted by expert.

    Rows after those received are undefined, and are zeros here. Huawei's reference has one expert on each
    rank, so the order of several follows from the documented layout of `ep_recv_count`. `quant_mode` 1 sends
    `x * scales[expert]` as int8, and 2 scales each such row to fit. The outputs that only the combine node
    reads differ between chips. `tp_world_size` 2, `elastic_info` and the float8 modes are refused, and
    `performance_info` gets no timings.
    """
    refuse("for any ranks", elastic_info=others[1] if others[1:] else None)
    placement, specs = Placement.of(site), site.call(_dispatched, site.operands)
    trips = placement.trips(ids, active_choices(ids, mask, site))
    tokens, columns = np.nonzero(trips.ranks >= 0)
    owners = np.hstack([ids + placement.shared, np.tile(np.arange(placement.shared), (len(ids), 1))])
    rows, row_scales = _as_sent(x, scales, tokens, owners[tokens, columns], site)
    offer = trips.ranks[tokens, columns], trips.experts[tokens, columns], rows, row_scales
    agreed = {"quant_mode": attrs["quant_mode"], "row": str(site.input("x").like(shape=x.shape[1:]))}
    offers = placement.exchange(site, offer, **agreed)
    parts = [[each[ranks == placement.rank] for each in columns] for ranks, *columns in offers]
    experts, rows, row_scales = map(np.concatenate, zip(*parts, strict=True))
    if len(rows) > (room := site.output.shape[0]):
        advice = "set global_bs to the largest batch times ep_world_size, and choose no expert twice"
        raise GeError(f"it receives {len(rows)} rows, but has room for {room}: {advice}")
    order, held = np.argsort(experts, kind="stable"), placement.experts_on(placement.rank)
    counts = np.stack([np.bincount(part[0], minlength=held) for part in parts], axis=1)
    return (
        *(padded(rows[order], room), padded(row_scales[order], room)),
        padded(trips.places[:, : ids.shape[1]].ravel(), specs[2].size),
        *(group_list_of(counts.sum(1), attrs["expert_token_nums_type"]), np.cumsum(counts)),
        *(np.zeros(spec.shape, np.int32) for spec in specs[5:]),
    )


for _type, _inputs, _notes, _attrs in (
    ("MoeDistributeDispatch", (), "expand_idx", ()),
    (
        "MoeDistributeDispatchV2",
        (ELASTIC, TIMINGS),
        "assist_info_for_combine",
        (*V2_ATTRS, Attr("y_dtype", int, 0)),
    ),
):
    reg_op(
        _type,
        *(Input("x"), IDS, OptionalInput("scales"), MASK, OptionalInput("expert_scales", _FLOAT), *_inputs),
        Output("expand_x", TensorType.ALL, holds.DefinedRows(_received_rows)),
        Output("dynamic_scales", TensorType.ALL, holds.DefinedRows(_received_rows)),
        *(Output(_notes, _INT32, holds.UNDEFINED), Output("expert_token_nums", DataType.DT_INT64)),
        *(Output(name, _INT32, holds.UNDEFINED) for name in ("ep_recv_count", "tp_recv_count")),
        Output("expand_scales", _FLOAT, holds.UNDEFINED),
        *PLACEMENT_ATTRS,
        *(Attr("quant_mode", int, 0, choices=(_UNQUANTISED, _STATIC, _DYNAMIC)), Attr("global_bs", int, 0)),
        *(Attr("expert_token_nums_type", int, COUNTS, choices=(TOTALS, COUNTS)), *_attrs),
        infer=_dispatched,
        kind="collective",
        switched_off=_unused,
    )(_dispatch)
