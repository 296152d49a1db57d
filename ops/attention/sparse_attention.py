"""DeepSeek's sparse attention: an indexer chooses keys for each query, and the attention reads only those."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, UNKNOWN_RANK
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.traits import IsTied, unless

from .._shared.quantisation import optional_floats
from .._shared.ties import clipped
from ..nn.normalisation import float_inputs
from .blockwise import KEY_BLOCK, UNLIMITED, Attention, Results, attend, in_blocks
from .sequences import Sizes, Span, Tokens, as_bsnd, as_floats, paged, spans_of, unpaged, working_type

_PAGED = "PA_BSND"
_QUERY_BLOCK = 64


def _key_layout(site: Site) -> str:
    return str(site.attrs.get("layout_key") or site.attrs["layout_kv"])


def _query_sizes(site: Site) -> Sizes:
    return Sizes.of(site.input("query").dims, site.attrs["layout_query"], UNKNOWN_DIM, "query")


def _key_sizes(site: Site, name: str = "key") -> Sizes:
    return Sizes.of(site.input(name).dims, _key_layout(site).removeprefix("PA_"), UNKNOWN_DIM, name)


def _key_room(site: Site) -> int:
    table = site.input("block_table")
    return _key_sizes(site).length * int(table.dims[-1] if table else 1)


def _queries(x: Array, name: str, site: Site) -> Array:
    return as_bsnd(x, site.attrs["layout_query"], UNKNOWN_DIM, name)


def _spans(query: Array, lengths: Array | None, site: Site) -> list[Span]:
    return spans_of(query.shape, site.attrs["layout_query"], lengths, "actual_seq_lengths_query")


def _keys(
    x: Array, name: str, table: Array | None, lengths: Array | None, count: int, site: Site
) -> list[Tokens]:
    layout = _key_layout(site)
    x = as_bsnd(x, layout.removeprefix("PA_"), UNKNOWN_DIM, name)
    lengths_name = "actual_seq_lengths_" + ("key" if "layout_key" in site.attrs else "kv")
    if layout == _PAGED:
        return paged(x, table, lengths, count, lengths_name)
    if table is not None:
        raise GeError(f"input 'block_table' needs the layout {_PAGED}, but that of {name} is {layout}")
    if len(sequences := unpaged(x, layout, lengths, lengths_name)) != count:
        raise GeError(f"{name} has {len(sequences)} sequences, but query has {count}")
    return sequences


def _visible(queries: Array, span: Span, keys: Tokens, site: Site) -> Array:
    """How many keys each of these queries may see."""
    if site.attrs["sparse_mode"] == 0:
        return np.full(queries.shape, keys.length)
    return np.maximum(queries + 1 + keys.length - span.length, 0)


_QUERY_LENGTHS = OptionalInput(
    "actual_seq_lengths_query",
    TensorType.INDEX,
    holds.Index(lambda site: _query_sizes(site).length, groups="totals"),
)
_KEY_LENGTHS = holds.Index(_key_room, groups="totals")
_BLOCK_TABLE = OptionalInput("block_table", TensorType.INDEX, holds.index("key"))
_LAYOUT_QUERY = Attr("layout_query", str, "BSND", choices=("BSND", "TND"))
_KEY_LAYOUTS = ("BSND", "TND", _PAGED)
_MASKING = (
    Attr("sparse_mode", int, 3, choices=(0, 3)),
    Attr("pre_tokens", int, UNLIMITED, choices=(UNLIMITED,)),
    Attr("next_tokens", int, UNLIMITED, choices=(UNLIMITED,)),
)


def _index_scores(
    query: Array,
    key: Array,
    weights: Array,
    query_lengths: Array | None,
    key_lengths: Array | None,
    block_table: Array | None,
    *,
    site: Site,
) -> Iterator[tuple[tuple[int, Array], Array, Array]]:
    """For each block of queries: its index, its scores [queries, N, keys], and how many keys each sees."""
    if weights.shape != query.shape[:-1]:
        raise GeError(
            f"weights has shape {list(weights.shape)}, but query calls for {list(query.shape[:-1])}"
        )
    query, weights = _queries(query, "query", site), _queries(weights[..., None], "weights", site)
    spans = _spans(query, query_lengths, site)
    for span, keys in zip(spans, _keys(key, "key", block_table, key_lengths, len(spans), site), strict=True):
        if keys.width != query.shape[3] or not keys.heads or query.shape[2] % keys.heads:
            raise GeError(
                f"query has heads {list(query.shape[2:])}, which do not fit key's {[keys.heads, keys.width]}"
            )
        for queries in in_blocks(range(span.length), _QUERY_BLOCK):
            grouped = len(queries), keys.heads, query.shape[2] // keys.heads
            rows = as_floats(query[span][queries], site).reshape(*grouped, keys.width)
            factors = as_floats(weights[span][queries], site).reshape(*grouped, 1)
            scores = np.empty((*grouped[:2], keys.length), rows.dtype)
            for run in in_blocks(range(keys.length), KEY_BLOCK):
                products = rows @ np.ascontiguousarray(keys.read(run, site).transpose(1, 2, 0))
                scores[..., run[0] : run[-1] + 1] = (np.maximum(products, 0) * factors).sum(2)
            visible = _visible(queries, span, keys, site)[:, None, None]
            np.copyto(scores, -np.inf, where=np.arange(keys.length) >= visible)
            yield (span.batch, queries + span.tokens.start), scores, visible


def _index_ties(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], is_tied: IsTied
) -> dict[int, Array]:
    """One visible key is as right as another with the same score, if none comes twice."""
    if 0 not in actual:
        return dict(golden)
    chosen = golden[0].copy()
    right, given = (_queries(x, "sparse_indices", site) for x in (chosen, actual[0]))
    for at, scores, visible in site.call(_index_scores, [spec and spec.value for spec in site.inputs]):
        if scores.size:
            ours, theirs = (clipped(x[at], scores.shape[-1]) for x in (right, given))
            is_legal = is_tied(np.take_along_axis(scores, theirs, -1), np.take_along_axis(scores, ours, -1))
            is_legal &= (theirs == given[at]) & (theirs < visible) & (right[at] >= 0)
            ordered = np.sort(given[at], -1)
            is_legal &= ((np.diff(ordered) != 0) | (ordered[..., 1:] < 0)).all(-1, keepdims=True)
            right[at] = np.where(is_legal, theirs, right[at])
    return {**golden, 0: chosen}


def _chosen(
    query: Spec, *, layout_query: str, sparse_count: int, return_values: bool, site: Site
) -> list[Spec]:
    if sparse_count < 1:
        raise GeError(f"sparse_count is {sparse_count}, but must be positive")
    shape: tuple[int, ...] = UNKNOWN_RANK
    with suppress(infer.NotKnown):
        shape = tuple(
            _query_sizes(site)._replace(heads=_key_sizes(site).heads, width=sparse_count).shape(layout_query)
        )
    return [Spec(DataType.DT_INT32, shape), Spec(query.dtype, shape if return_values else (0,))]


@reg_op(
    "LightningIndexer",
    *float_inputs("query", "key", "weights"),
    _QUERY_LENGTHS,
    OptionalInput("actual_seq_lengths_key", TensorType.INDEX, _KEY_LENGTHS),
    _BLOCK_TABLE,
    Output("sparse_indices", DataType.DT_INT32),
    Output("sparse_values", TensorType.FLOAT),
    _LAYOUT_QUERY,
    Attr("layout_key", str, "BSND", choices=_KEY_LAYOUTS),
    Attr("sparse_count", int, 2048),
    *_MASKING,
    Attr("return_values", bool, False),
    infer=_chosen,
    widen=False,
    kind="sort",
    ties=_index_ties,
    switched_off=unless(sparse_values="return_values"),
)
def lightning_indexer(*inputs: Any, site: Site, **attrs: Any) -> tuple[Array, Array]:
    """The `sparse_count` visible keys with the highest `sum(weights * relu(query @ key))` over the heads.

    Not confirmed: of equal scores the lower position comes first, and where too few keys are visible the rest
    is -1, with the value -inf. Huawei's reference lists the hidden keys before that padding.
    """
    batch, length = _queries(inputs[0], "query", site).shape[:2]
    shape = Sizes(batch, length, inputs[1].shape[-2], attrs["sparse_count"]).shape(attrs["layout_query"])
    indices, values = (
        np.full(shape, -1, np.int32),
        np.full(shape, -np.inf, dtypes.to_numpy(working_type(site))),
    )
    for at, scores, visible in _index_scores(*inputs, site=site):
        best = np.argsort(-scores, -1, kind="stable")[..., : attrs["sparse_count"]]
        place = (*at, slice(None), slice(best.shape[-1]))
        _queries(indices, "sparse_indices", site)[place] = np.where(best < visible, best, -1)
        _queries(values, "sparse_values", site)[place] = np.take_along_axis(scores, best, -1)
    return indices, values if attrs["return_values"] else np.zeros(0)


def _attended(query: Spec, *, layout_query: str, return_softmax_lse: bool, site: Site) -> list[Spec]:
    output: tuple[int, ...] = UNKNOWN_RANK
    statistic = output
    with suppress(infer.NotKnown):
        sizes, values = _query_sizes(site), _key_sizes(site, "value")
        output = tuple(sizes._replace(width=values.width).shape(layout_query))
        group = sizes.heads // values.heads if min(sizes.heads, values.heads) > 0 else UNKNOWN_DIM
        statistic = (sizes.batch, values.heads, sizes.length, group)[layout_query == "TND" :]
    return [
        query.like(shape=output),
        *[Spec(DataType.DT_FLOAT, statistic if return_softmax_lse else (0,))] * 2,
    ]


def _positions(indices: Array, size: int, visible: int) -> Array:
    """The visible keys in the listed runs of `size`. The list ends at its first negative entry."""
    runs = indices[np.logical_and.accumulate(indices >= 0)].astype(np.intp)
    positions = (runs[:, None] * size + np.arange(size)).ravel()
    return np.asarray(positions[positions < visible])


@reg_op(
    "SparseFlashAttention",
    *float_inputs("query", "key", "value"),
    Input("sparse_indices", TensorType.INDEX, holds.Index(_key_room)),
    _BLOCK_TABLE,
    _QUERY_LENGTHS,
    OptionalInput("actual_seq_lengths_kv", TensorType.INDEX, _KEY_LENGTHS),
    *optional_floats("query_rope", "key_rope"),
    *(Output(name, TensorType.FLOAT) for name in ("attention_out", "softmax_max", "softmax_sum")),
    Attr("scale_value", float),
    Attr("sparse_block_size", int, 1, choices=[2**power for power in range(8)]),
    _LAYOUT_QUERY,
    Attr("layout_kv", str, "BSND", choices=_KEY_LAYOUTS),
    *_MASKING,
    Attr("attention_mode", int, 2, choices=(0, 2)),  # the PyTorch call's default is 0
    Attr("return_softmax_lse", bool, False),
    infer=_attended,
    widen=False,
    kind="other",
    switched_off=unless(softmax_max="return_softmax_lse", softmax_sum="return_softmax_lse"),
)
def sparse_flash_attention(*inputs: Any, site: Site, **attrs: Any) -> tuple[Array, Array, Array]:
    """Attention of each query over the runs of `sparse_block_size` keys that its `sparse_indices` list.

    A list ends at its first -1. Not confirmed: a query that sees no key gives zeros, and `value` is read even
    though an NPU expects it to be `key`.
    """
    query, key, value, indices, table, query_lengths, key_lengths, query_rope, key_rope = inputs
    queries = [_queries(x, "query", site) for x in (query, query_rope) if x is not None]
    spans, indices = _spans(queries[0], query_lengths, site), _queries(indices, "sparse_indices", site)
    named = {"key": key, "key_rope": key_rope, "value": value}
    stored = [
        _keys(x, name, table, key_lengths, len(spans), site) for name, x in named.items() if x is not None
    ]
    rows, heads = queries[0].shape[:3], value.shape[-2]
    if indices.shape[:3] != (*rows[:2], heads) or queries[-1].shape[:3] != rows:
        raise GeError(f"sparse_indices needs {heads} lists for each token of query, and query_rope its heads")
    floats = dtypes.to_numpy(working_type(site))
    results = Results(
        np.zeros((*rows, value.shape[-1]), floats), np.full(rows, -np.inf, floats), np.zeros(rows, floats)
    )
    for span, *parts in zip(spans, *stored, strict=True):
        Attention([Tokens.of(x[span]) for x in queries], parts[:-1], parts[-1], 1)  # checks that they fit
        visible, group = _visible(np.arange(span.length), span, parts[0], site), rows[2] // heads
        for token, head in np.ndindex(span.length, heads):
            row = span.tokens.start + token
            at = span.batch, slice(row, row + 1), slice(head * group, (head + 1) * group)
            positions = _positions(
                indices[span.batch, row, head], attrs["sparse_block_size"], int(visible[token])
            )
            *keys, values = (Tokens.of(x.blocks[(*x.places(positions), head)][:, None]) for x in parts)
            attention = Attention([Tokens.of(x[at]) for x in queries], keys, values, attrs["scale_value"])
            attend(attention, Results(*(x[at] for x in results)), site)
    grouped = [x.reshape(*rows[:2], heads, rows[2] // max(heads, 1)).swapaxes(1, 2) for x in results[1:]]
    output, maximum, total = (
        x[0] if attrs["layout_query"] == "TND" else x for x in (results.output, *grouped)
    )
    return (output, maximum, total) if attrs["return_softmax_lse"] else (output, np.zeros(0), np.zeros(0))
