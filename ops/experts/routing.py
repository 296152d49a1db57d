"""Sorting tokens by expert.

Choice k of token t, of T tokens with K choices each, has the row-major number `t * K + k` and the
column-major number `k * T + t`. All sorts are stable. Rows that are undefined on a device are zeros here.
"""

import math
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.traits import unless

from .._shared.quantisation import group_counts, quantise, quantise_rows, refuse, rounded_to
from .._shared.quantised_ties import one_step_off
from .operands import COUNTS, PAIRS, TOTALS, as_shape, earlier_equals, group_list_of, matrix_dims

FAMILY = "experts"
_INT32 = DataType.DT_INT32
_UNQUANTISED, _STATIC, _DYNAMIC = -1, 0, 1
_USUAL_EXPERTS = 8  # what random indices stay below, where the node does not say


def choice_dims(x: Spec, experts: Spec, name: str = "expert_idx") -> tuple[int, int, int]:
    """The number of tokens, the choices of each, and their width."""
    (tokens, width), (rows, choices) = matrix_dims(x, "x"), matrix_dims(experts, name)
    if UNKNOWN_DIM not in (tokens, rows) and tokens != rows:
        raise GeError(f"x is {x} and {name} is {experts}, but both must have a row for each token")
    return max(tokens, rows), choices, width


def padded(rows: Array, count: int) -> Array:
    """`count` rows: these, and then zeros."""
    y = np.zeros((count, *rows.shape[1:]), rows.dtype)
    y[: len(rows)] = rows
    return y


def _expert_range(attrs: Mapping[str, Any]) -> range:
    given, count = attrs.get("active_expert_range"), attrs.get("expert_num", 0)
    limit = count if count > 0 else sys.maxsize
    if given and not (len(given) == 2 and 0 <= given[0] < given[1] <= limit):
        raise GeError(f"active_expert_range is {given}, but must be a start and an end within expert_num")
    return range(*given) if given else range(limit)


def _expert_count(attrs: Mapping[str, Any]) -> int:
    """How many experts are in the range, or 0 if the node does not say."""
    return 0 if (experts := _expert_range(attrs)).stop == sys.maxsize else len(experts)


def _expert_limit(site: Site) -> int:
    stop = _expert_range(site.attrs).stop if _expert_count(site.attrs) else 0
    return max(site.attrs.get("expert_num", 0), stop) or _USUAL_EXPERTS


_X = Input("x", TensorType.ALL)
_EXPERT_IDX = Input("expert_idx", _INT32, holds.Index(_expert_limit))


# The first generation


def _v1_shapes(x: Spec, row_idx: Spec, expert_idx: Spec, *, active_num: int) -> list[tuple[int, ...]]:
    infer.same_shape(row_idx=row_idx.shape, expert_idx=expert_idx.shape)
    if active_num < 0:
        raise GeError(f"active_num is {active_num}, but must not be negative")
    tokens, choices, width = choice_dims(x, expert_idx)
    return [
        (infer.product((min(tokens, active_num), choices)), width),
        *[(infer.product((tokens, choices)),)] * 2,
    ]


@reg_op(
    "MoeInitRouting",
    _X,
    Input("row_idx", _INT32, holds.Index(lambda site: site.input("row_idx").size, distinct=True)),
    _EXPERT_IDX,
    *(Output("expanded_x"), Output("expanded_row_idx", _INT32), Output("expanded_expert_idx", _INT32)),
    Attr("active_num", int),
    infer=infer.shaped(_v1_shapes, dtype=("x", _INT32, _INT32)),
    kind="movement",
)
def init_routing(x: Array, row_idx: Array, expert_idx: Array, *, active_num: int) -> tuple[Array, ...]:
    """The token of each choice, sorted by expert; the row that each number in `row_idx` went to; the experts.

    `row_idx` holds the column-major numbers of the choices. `active_num` counts tokens, not rows.
    """
    order = np.argsort(expert_idx, axis=None, kind="stable")
    sources = row_idx.ravel()[order]
    if not np.array_equal(np.sort(sources), np.arange(sources.size)):
        raise GeError(f"row_idx must hold each number from 0 to {sources.size - 1} once")
    tokens = sources[: active_num * expert_idx.shape[1]] % max(len(x), 1)
    return x[tokens], np.argsort(sources), expert_idx.ravel()[order]


@reg_op(
    "MoeComputeExpertTokens",
    Input("sorted_experts", _INT32, holds.Index(lambda site: site.attrs["num_experts"] - 1, groups="totals")),
    Output("total_rows_before_expert", _INT32),
    Attr("num_experts", int),
    infer=infer.shaped(lambda x, *, num_experts: (max(num_experts, 0),)),
    kind="other",
)
def compute_expert_tokens(sorted_experts: Array, *, num_experts: int) -> Array:
    """Where each expert's rows end: how many of the sorted indices are at most its own."""
    if num_experts < 1 or sorted_experts.ndim != 1 or (np.diff(sorted_experts) < 0).any():
        raise GeError("sorted_experts must be a vector in ascending order, and num_experts must be positive")
    return np.searchsorted(sorted_experts, np.arange(num_experts), "right")


# The second and the third


class _Routes(NamedTuple):
    order: Array  # the row-major numbers of all choices: those in the range by expert, then the others
    rows: Array  # for each choice, the row that it goes to, or -1
    counts: Array  # for each expert in the range, before any choice is dropped

    def spread(self, values: Array, shape: tuple[int, ...]) -> Array:
        """Each token's entry of `values` in the rows of its choices, which are laid out in `shape`."""
        y = np.zeros((math.prod(shape), *values.shape[1:]), values.dtype)
        kept = np.flatnonzero((self.rows >= 0) & (self.rows < len(y)))
        y[self.rows[kept]] = values[kept * len(values) // max(self.rows.size, 1)]
        return y.reshape(*shape, *values.shape[1:])


def _routes(expert_idx: Array, attrs: Mapping[str, Any]) -> _Routes:
    experts, wanted = expert_idx.ravel().astype(np.int64), _expert_range(attrs)
    is_kept = (experts >= wanted.start) & (experts < wanted.stop)
    order = np.argsort(np.where(experts < wanted.start, sys.maxsize, experts), kind="stable")
    if attrs["drop_pad_mode"]:
        places, capacity = earlier_equals(experts), attrs["expert_capacity"]
        rows = np.where(is_kept & (places < capacity), experts * capacity + places, -1)
    else:
        rows = np.where(is_kept, np.argsort(order), -1)
    count = _expert_count(attrs)
    return _Routes(order, rows, np.bincount(experts[is_kept & bool(count)] - wanted.start, minlength=count))


def _routed_shapes(
    x: Spec, expert_idx: Spec, attrs: Mapping[str, Any], is_counted: bool
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Those of `expanded_x` and `expanded_row_idx`."""
    tokens, choices, width = choice_dims(x, expert_idx)
    total, experts, capacity = infer.product((tokens, choices)), attrs["expert_num"], attrs["expert_capacity"]
    if is_counted and not _expert_count(attrs):
        raise GeError(f"expert_num is {experts}, but must be positive for the tokens to be counted")
    if not attrs["drop_pad_mode"]:
        return (min(total, attrs["active_num"]) if attrs["active_num"] > 0 else total, width), (total,)
    if min(experts, capacity) < 1 or _expert_count(attrs) != experts:
        raise GeError("drop_pad_mode 1 needs a positive expert_num and expert_capacity, and all the experts")
    return (experts, capacity, width), (total,)


def _routed_rows(site: Site) -> int:
    if site.attrs["drop_pad_mode"]:
        return sys.maxsize
    return int((_routes(site.input("expert_idx").value, site.attrs).rows >= 0).sum())


def _v2_counts(site: Site, slot: int) -> bool:
    """Whether the output at `slot`, 2 or 3, is asked for."""
    flag = "expert_tokens_count_or_cumsum_flag" if slot == 2 else "expert_tokens_before_capacity_flag"
    return bool(site.attrs[flag]) and site.attrs["drop_pad_mode"] == slot - 2


def _v2_shapes(x: Spec, expert_idx: Spec, *, site: Site) -> list[tuple[int, ...]]:
    wanted = [_v2_counts(site, slot) for slot in (2, 3)]
    counts = [(site.attrs["expert_num"] if each else 0,) for each in wanted]
    return [*_routed_shapes(x, expert_idx, site.attrs, any(wanted)), *counts]


def _limits(unset: int) -> list[Attr]:
    limits = [Attr(name, int, unset) for name in ("active_num", "expert_capacity", "expert_num")]
    return [*limits, Attr("drop_pad_mode", int, 0, choices=(0, 1))]


@reg_op(
    "MoeInitRoutingV2",
    *(_X, _EXPERT_IDX),
    Output("expanded_x", TensorType.ALL, holds.DefinedRows(_routed_rows)),
    Output("expanded_row_idx", _INT32),
    Output("expert_tokens_count_or_cumsum", _INT32),
    Output("expert_tokens_before_capacity", _INT32),
    *_limits(unset=0),
    Attr("expert_tokens_count_or_cumsum_flag", int, 0, choices=(0, 1, 2)),
    Attr("expert_tokens_before_capacity_flag", bool, False),
    infer=infer.shaped(_v2_shapes, dtype=("x", _INT32, _INT32, _INT32)),
    kind="movement",
    switched_off=lambda site: [site.operator.outputs[at].name for at in (2, 3) if not _v2_counts(site, at)],
)
def init_routing_v2(x: Array, expert_idx: Array, *, site: Site, **attrs: Any) -> tuple[Array, ...]:
    """The token of each choice, sorted by expert; the row of each row-major number; each expert's count.

    The first flag asks for running totals with 1 and counts with 2. With `drop_pad_mode` 1 each expert has
    `expert_capacity` rows, padded with zeros, a dropped choice has the row -1, and the second flag applies.
    The numbers are row-major as in Huawei's kernel, though its documentation has them column-major.
    """
    routes = _routes(expert_idx, attrs)
    totals = group_list_of(
        routes.counts, TOTALS if attrs["expert_tokens_count_or_cumsum_flag"] == 1 else COUNTS
    )
    counts = [y if _v2_counts(site, slot) else y[:0] for slot, y in ((2, totals), (3, routes.counts))]
    return routes.spread(x, site.output.shape[:-1]), routes.rows, *counts


def _count_form(attrs: Mapping[str, Any]) -> int:
    return COUNTS if attrs["drop_pad_mode"] else int(attrs["expert_tokens_num_type"])


def _v3_rule(x: Spec, expert_idx: Spec, scale: Spec | None, *, site: Site) -> list[Spec]:
    attrs, count = site.attrs, _expert_count(site.attrs)
    if attrs["drop_pad_mode"] and attrs["row_idx_type"]:
        raise UnsupportedError("row_idx_type 1 is not implemented with drop_pad_mode 1")
    expanded, rows = _routed_shapes(x, expert_idx, attrs, attrs["expert_tokens_num_flag"])
    scales = Spec(DataType.DT_FLOAT, (infer.product(expanded[:-1]),))
    if attrs["quant_mode"] == _UNQUANTISED and scale is not None:
        has_blocks = x.dtype is not DataType.DT_INT8 and len(scale.shape) > 1 and scale.shape[1:] != (1,)
        shape = scales.shape + (scale.shape[1:] if has_blocks else ())
        scales = Spec(scale.dtype, shape) if scale.has_rank else Spec(scale.dtype)
    counts = (max(attrs["expert_num"], count), 2) if _count_form(attrs) == PAIRS else (count,)
    dtype = x.dtype if attrs["quant_mode"] == _UNQUANTISED else DataType.DT_INT8
    return [Spec(dtype, expanded), Spec(_INT32, rows), Spec(DataType.DT_INT64, counts), scales]


def _listed_rows(site: Site) -> int:
    return _routed_rows(site) if site.attrs["row_idx_type"] else sys.maxsize


def _listed_experts(site: Site) -> int:
    """Pairs end with one of zeros."""
    counts = _routes(site.input("expert_idx").value, site.attrs).counts
    return int(np.count_nonzero(counts)) + 1 if _count_form(site.attrs) == PAIRS else counts.size


def _v3_unused(site: Site) -> list[str]:
    mode = site.attrs["quant_mode"]
    unused = [] if mode == _DYNAMIC or (mode == _UNQUANTISED and site.input("scale")) else ["expanded_scale"]
    return unused if site.attrs["expert_tokens_num_flag"] else [*unused, "expert_tokens_count_or_cumsum"]


def _statically_quantised(x: Array, scale: Array | None, offset: Array | None, site: Site) -> Array:
    def half(value: Array) -> Array:
        return value if x.dtype == np.float64 else rounded_to(value, DataType.DT_FLOAT16, site)

    product = half(half(x) * half(as_shape(scale, (1,), "scale")))
    return quantise(half(product + half(as_shape(offset, (1,), "offset"))))


@reg_op(
    "MoeInitRoutingV3",
    *(_X, _EXPERT_IDX),
    OptionalInput("scale", TensorType.FLOAT | DataType.DT_FLOAT8_E8M0),
    OptionalInput("offset", TensorType.FLOAT),
    Output("expanded_x", TensorType.ALL, holds.DefinedRows(_routed_rows)),
    Output("expanded_row_idx", _INT32, holds.DefinedRows(_listed_rows)),
    Output("expert_tokens_count_or_cumsum", DataType.DT_INT64, holds.DefinedRows(_listed_experts)),
    Output("expanded_scale", TensorType.FLOAT | DataType.DT_FLOAT8_E8M0, holds.DefinedRows(_routed_rows)),
    *_limits(unset=-1),
    Attr("expert_tokens_num_type", int, 0, choices=(TOTALS, COUNTS, PAIRS)),
    Attr("expert_tokens_num_flag", bool, False),
    Attr("quant_mode", int, _UNQUANTISED, choices=(_UNQUANTISED, _STATIC, _DYNAMIC)),
    Attr("active_expert_range", list[int], []),
    Attr("row_idx_type", int, 0, choices=(0, 1)),
    infer=_v3_rule,
    kind="other",
    ties=one_step_off,
    switched_off=_v3_unused,
)
def init_routing_v3(
    x: Array, expert_idx: Array, scale: Array | None, offset: Array | None, *, site: Site, **attrs: Any
) -> tuple[Array, ...]:
    """As MoeInitRoutingV2, for the experts in `active_expert_range`, and perhaps quantised to int8.

    Rows after those of the range are undefined. `row_idx_type` 0 gives each choice's row or -1, and 1 each
    row's choice. `expert_tokens_num_type` 0 gives running totals, 1 counts, and 2 pairs of expert and count;
    `drop_pad_mode` 1 always gives counts, as Huawei's reference does. `quant_mode` -1 moves a `scale` with
    its token. 0 computes `x * scale + offset` in float16. 1 scales each row to fit, after multiplying it by
    its expert's row of `scale`. The float8 and four-bit modes are refused.
    """
    routes, mode, first = _routes(expert_idx, attrs), attrs["quant_mode"], _expert_range(attrs).start
    shape, scale_shape = site.output.shape[:-1], site.call(_v3_rule, site.operands)[3].shape
    if mode != _UNQUANTISED and x.dtype.kind != "f":
        raise GeError(f"quant_mode is {mode}, but x is {site.input('x')} and so is quantised already")
    if mode == _STATIC:
        x = _statically_quantised(x, scale, offset, site)
    else:
        refuse("unless quant_mode is 0", offset=offset)
    y, scales = routes.spread(x, shape), np.zeros(scale_shape, np.float32)
    if mode == _DYNAMIC:
        if scale is not None and scale.size == x.shape[1]:
            y = y * as_shape(scale, x.shape[1:], "scale")
        elif scale is not None:
            owners = routes.spread(expert_idx.ravel() - first, shape)
            y = y * as_shape(scale, (len(routes.counts) or len(scale), x.shape[1]), "scale")[owners]
        y, scales = quantise_rows(y)
    elif mode == _UNQUANTISED and scale is not None:
        scales = routes.spread(as_shape(scale, (len(x), *scale_shape[1:]), "scale"), shape)
    counts = group_list_of(
        routes.counts, _count_form(attrs), first, max(attrs["expert_num"], routes.counts.size)
    )
    return y, routes.order if attrs["row_idx_type"] else routes.rows, counts, scales.reshape(scale_shape)


def _rerouted(tokens: Spec, counts: Spec, scales: Spec | None) -> list[Spec]:
    (rows, width), (_, experts) = (
        matrix_dims(tokens, "tokens"),
        matrix_dims(counts, "expert_token_num_per_rank"),
    )
    moved = scales.like() if scales else Spec(DataType.DT_FLOAT, (rows,))
    return [Spec(tokens.dtype, (rows, width)), moved, Spec(_INT32, (rows,)), Spec(counts.dtype, (experts,))]


_RECEIVED = holds.DefinedRows(lambda site: sum(site.input("expert_token_num_per_rank").values()))


@reg_op(
    "MoeReRouting",
    Input("tokens"),
    Input(
        "expert_token_num_per_rank",
        TensorType.INDEX,
        holds.Index(lambda site: site.input("tokens").dims[0], groups="counts"),
    ),
    OptionalInput("per_token_scales"),
    Output("permute_tokens", TensorType.ALL, _RECEIVED),
    Output("permute_per_token_scales", TensorType.ALL, _RECEIVED),
    *(Output("permute_token_idx", _INT32, _RECEIVED), Output("expert_token_num", TensorType.INDEX)),
    Attr("expert_token_num_type", int, COUNTS, choices=(TOTALS, COUNTS)),
    Attr("idx_type", int, 0, choices=(0, 1)),
    infer=_rerouted,
    kind="movement",
    switched_off=unless(permute_per_token_scales="per_token_scales"),
)
def re_routing(
    tokens: Array, counts: Array, scales: Array | None, *, expert_token_num_type: int, idx_type: int
) -> tuple[Array, ...]:
    """Reorder runs of tokens from rank and then expert to expert and then rank.

    `idx_type` 0 gives each new row's old position, and 1 each old row's new one. Huawei documents that 1, and
    the running totals of `expert_token_num_type` 0, but its published kernel takes only the defaults.
    """
    rows, (ranks, experts) = len(tokens), counts.shape
    sizes = group_counts(counts.ravel(), rows, "expert_token_num_per_rank", are_totals=False)
    order = np.argsort(np.tile(np.arange(experts), ranks).repeat(sizes), kind="stable")
    if scales is not None and scales.shape[:1] != (rows,):
        raise GeError(f"per_token_scales has shape {list(scales.shape)}, but there are {rows} tokens")
    return (
        padded(tokens[order], rows),
        np.zeros(rows, np.float32) if scales is None else padded(scales[order], rows),
        padded(np.argsort(order) if idx_type else order, rows),
        group_list_of(counts.sum(0), expert_token_num_type),
    )
