"""Sending each token to the ranks that hold its experts, and summing what they send back.

The first `shared_expert_rank_num` ranks each hold a copy of a shared expert, which every token visits. The
others hold equal runs of the routed experts. A rank keeps its rows by expert, then source rank, then token.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.communicator import exchange
from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.quantisation import divided, quantise, quantise_rows, rounded_to, widening
from ..experts.operands import COUNTS, TOTALS, as_shape, earlier_equals, group_list_of, matrix_dims, refuse
from ..experts.routing import choice_dims, padded
from ..quant.block_scales import cut, peaks, spread

FAMILY = "experts"
_INT32, _FLOAT = DataType.DT_INT32, TensorType.FLOAT
_UNQUANTISED, _STATIC, _DYNAMIC = range(3)
_ASSIST_WORDS = 128  # for each row
_TRANSFER_BLOCK = 8  # how many values share a scale, if the way back is quantised
_SPECIAL = ("zero_expert_num", "copy_expert_num", "const_expert_num")  # in the order of their ids


class _Trips(NamedTuple):
    """Where each token goes. There is a column for each of its choices, then one for each shared expert."""

    ranks: Array  # -1 where it goes nowhere
    experts: Array  # among those of that rank
    places: Array  # among the tokens that this rank sends to that expert


@dataclass(frozen=True)
class _Placement:
    """Which rank holds which experts."""

    rank: int
    ranks: int
    routed: int
    shared: int
    shared_ranks: int
    is_v2: bool

    @classmethod
    def of(cls, site: Site) -> "_Placement":
        names = "ep_rank_id", "ep_world_size", "moe_expert_num", "shared_expert_num", "shared_expert_rank_num"
        rank, ranks, routed, shared, shared_ranks = (site.attrs[name] for name in names)
        if not (0 <= rank < ranks and 0 <= shared_ranks < ranks):
            raise GeError(
                f"ep_rank_id and shared_expert_rank_num must be below ep_world_size, which is {ranks}"
            )
        if routed < 1 or routed % (ranks - shared_ranks):
            raise GeError(
                f"moe_expert_num is {routed}, which does not split among {ranks - shared_ranks} ranks"
            )
        is_v2 = "comm_alg" in site.attrs
        if shared_ranks and (shared < 1 or shared_ranks % shared or (shared > 1 and not is_v2)):
            raise GeError(f"shared_expert_num is {shared}, which does not fit {shared_ranks} ranks")
        return cls(rank, ranks, routed, shared if shared_ranks else 0, shared_ranks, is_v2)

    def experts_on(self, rank: int) -> int:
        return 1 if rank < self.shared_ranks else self.routed // (self.ranks - self.shared_ranks)

    def capacity(self, all_tokens: int, choices: int) -> int:
        """How many rows this rank has room for."""
        if UNKNOWN_DIM in (all_tokens, choices):
            return UNKNOWN_DIM
        if self.rank >= self.shared_ranks:
            return all_tokens * min(self.experts_on(self.rank), choices)
        if not self.is_v2:
            return all_tokens // self.shared_ranks
        return all_tokens // self.ranks * -(-self.ranks // (self.shared_ranks // self.shared))

    def trips(self, ids: Array, is_active: Array) -> _Trips:
        ranks, experts = np.divmod(ids, self.experts_on(self.ranks - 1))
        ranks = np.where(is_active & (ids < self.routed), ranks + self.shared_ranks, -1)
        if self.shared:
            visits = np.where(is_active.any(1, keepdims=True), self._shared_ranks_for(len(ids)), -1)
            ranks, experts = np.hstack([ranks, visits]), np.hstack([experts, np.zeros_like(visits)])
        return _Trips(
            ranks, experts, earlier_equals((ranks * self.routed + experts).ravel()).reshape(ranks.shape)
        )

    def _shared_ranks_for(self, tokens: int) -> Array:
        """V2 sends all of a rank's tokens to one copy of a shared expert. V1 deals them out in runs."""
        if self.is_v2:
            copies = self.shared_ranks // self.shared
            return self.rank % copies + copies * np.arange(self.shared)
        numbers = np.arange(tokens)[:, None] + 1 + self.rank * tokens // self.shared_ranks
        return np.maximum(-(-numbers * self.shared_ranks // max(tokens, 1)) - 1 - self.rank, 0)

    def exchange(self, site: Site, value: Any, **agreed: Any) -> list[Any]:
        agreed |= {"moe_expert_num": self.routed, "shared_expert_rank_num": self.shared_ranks}
        rank, values = exchange(site.node, value, {**agreed, "shared_expert_num": self.shared}, self.ranks)
        if rank != self.rank:
            found = f"ep_rank_id is {self.rank}, but this graph is rank {rank} of its group"
            raise GeError(f"{found}: give the graphs in rank order")
        return values


def _expert_limit(site: Site) -> int:
    return int(site.attrs["moe_expert_num"] + sum(site.attrs.get(name, 0) for name in _SPECIAL))


def _active_choices(ids: Array, mask: Array | None, site: Site) -> Array:
    is_active = np.ones(ids.shape, bool)
    if mask is not None:
        is_active &= as_shape(mask, ids.shape if mask.ndim == 2 else (len(ids), 1), "x_active_mask")
    if (is_bad := is_active & ((ids < 0) | (ids >= _expert_limit(site)))).any():
        at = np.argwhere(is_bad)[0].tolist()
        raise GeError(f"expert_ids{at} is {ids[tuple(at)]}, but there are {_expert_limit(site)} experts")
    return is_active


_IDS = Input("expert_ids", _INT32, holds.Index(_expert_limit, distinct=True, lane_axis=-1))
_MASK = OptionalInput("x_active_mask", TensorType.BOOL)
_ELASTIC, _TIMINGS = OptionalInput("elastic_info"), OptionalInput("performance_info")
_PLACEMENT = (
    Attr("group_ep", str, inert=True),  # the communicator reads it
    *(Attr(name, int) for name in ("ep_world_size", "ep_rank_id", "moe_expert_num")),
    Attr("group_tp", str, "", inert=True),
    Attr("tp_world_size", int, 0, choices=(0, 1)),
    Attr("tp_rank_id", int, 0, inert=True),
    Attr("expert_shard_type", int, 0, choices=(0,), inert=True),
    *(Attr("shared_expert_num", int, 1), Attr("shared_expert_rank_num", int, 0)),
)
_V2_ATTRS = Attr("comm_alg", str, "", inert=True), *(Attr(name, int, 0) for name in _SPECIAL)


# Dispatch


def _dispatched(x: Spec, ids: Spec, scales: Spec | None, *, quant_mode: int, site: Site) -> list[Spec]:
    placement, (tokens, choices, width) = _Placement.of(site), choice_dims(x, ids, "expert_ids")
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
    mode, rows, placement = site.attrs["quant_mode"], x[tokens], _Placement.of(site)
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
    placement, specs = _Placement.of(site), site.call(_dispatched, site.operands)
    trips = placement.trips(ids, _active_choices(ids, mask, site))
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
        (_ELASTIC, _TIMINGS),
        "assist_info_for_combine",
        (*_V2_ATTRS, Attr("y_dtype", int, 0)),
    ),
):
    reg_op(
        _type,
        *(Input("x"), _IDS, OptionalInput("scales"), _MASK, OptionalInput("expert_scales", _FLOAT), *_inputs),
        Output("expand_x", TensorType.ALL, holds.DefinedRows(_received_rows)),
        Output("dynamic_scales", TensorType.ALL, holds.DefinedRows(_received_rows)),
        *(Output(_notes, _INT32, holds.UNDEFINED), Output("expert_token_nums", DataType.DT_INT64)),
        *(Output(name, _INT32, holds.UNDEFINED) for name in ("ep_recv_count", "tp_recv_count")),
        Output("expand_scales", _FLOAT, holds.UNDEFINED),
        *_PLACEMENT,
        *(Attr("quant_mode", int, 0, choices=(_UNQUANTISED, _STATIC, _DYNAMIC)), Attr("global_bs", int, 0)),
        *(Attr("expert_token_nums_type", int, COUNTS, choices=(TOTALS, COUNTS)), *_attrs),
        infer=_dispatched,
        kind="collective",
        switched_off=_unused,
    )(_dispatch)


# Combine


def _after_int8_transfer(rows: Array, site: Site) -> Array:
    narrow, blocks = site.input("expand_x").dtype, {-1: cut(rows.shape[-1], _TRANSFER_BLOCK)}
    scale = spread(peaks(rows, blocks), blocks) * (1 / 127)
    return rounded_to(quantise(divided(rows, scale)) * rounded_to(scale, narrow, site), narrow, site)


def _returned(expand_x: Array, ends: Array, trips: _Trips, placement: _Placement, site: Site) -> Array:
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
    first_copy, first_constant, end = np.cumsum([site.attrs.get(name, 0) for name in _SPECIAL])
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
    placement, is_active = _Placement.of(site), _active_choices(ids, given["x_active_mask"], site)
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
            *(OptionalInput("shared_expert_x", _FLOAT), _ELASTIC),
            *(*(OptionalInput(name, _FLOAT) for name in _V2_FLOATS), _TIMINGS),
        ),
        _V2_ATTRS,
    ),
):
    reg_op(
        _type,
        *(Input("expand_x", _FLOAT), _IDS, Input(_notes, _INT32), Input("ep_send_counts", _INT32)),
        *(Input("expert_scales", _FLOAT), OptionalInput("tp_send_counts"), _MASK),
        *map(OptionalInput, ("activation_scale", "weight_scale", "group_list", "expand_scales")),
        *_inputs,
        Output("x", _FLOAT, holds.DefinedRows(_active_rows)),
        *_PLACEMENT,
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
