"""Attention for a few queries on many keys, as in decoding. The cache is read once, in place and in its type.

Many queries, whose products go to BLAS, and quantised caches are left to the reference kernel.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.binding import conformed_results
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..attention.blockwise import Attention, Results, attend, finite_shift
from ..attention.sequences import Tokens, working_type
from .runtime.arrays import FLOAT_STORAGE
from .runtime.jit import compiled, subroutine
from .runtime.pointers import address, prefetch
from .runtime.threads import parallel_for
from .runtime.vectors import LANES, fma, horizontal, load, splat, store

_MOST_ROWS = 32  # queries times the heads that share a key
_ROWS = 4  # that one pass over a key serves
_TILE = 8  # keys whose values are added to the sums at once
_RUN = 256  # keys that have sums of their own, so that no result depends on the number of threads

_sum = horizontal(lambda a, b: a + b)


class _Located(NamedTuple):
    """Tokens as offsets into flat memory."""

    memory: Array
    starts: Array  # of each token
    head_pitch: int
    vector_pitch: int  # from one vector of a head to the next


def tune(site: Site, reference: Kernel) -> Kernel | None:
    assert site.operator.kernel is not None
    if working_type(site) is not DataType.DT_FLOAT:
        return None
    function = partial(site.operator.kernel, attend=_attend)

    def kernel(*arrays: Any) -> Sequence[Array]:
        return conformed_results(site, site.call(function, arrays))

    return kernel


def _attend(attention: Attention, results: Results, site: Site) -> None:
    first, values = attention.queries[0], attention.values
    rows = first.heads // values.heads * first.length
    if not 0 < rows <= _MOST_ROWS or not all(map(_is_readable, (*attention.keys, values))):
        return attend(attention, results, site)
    queries = np.arange(first.length)
    if not (reach := attention.visibility.reach(queries, values.length)):
        return None
    keys, padded_rows = np.arange(reach.start, reach.stop), -(-rows // _ROWS) * _ROWS
    runs, threads = -(-len(keys) // _RUN), site.settings.threads
    cost = _RUN * values.heads * values.width

    scores = np.zeros((values.heads, padded_rows, len(keys)), np.float32)
    for query, key in zip(attention.queries, attention.keys, strict=True):
        grouped = np.zeros((values.heads, padded_rows, query.width), np.float32)
        grouped[:, :rows] = query.read(queries, site).swapaxes(0, 1).reshape(values.heads, rows, -1)
        parallel_for(_add_scores, runs, threads, *_located(key, keys), grouped, scores, cost=cost)

    weights = scores[:, :rows].reshape(first.heads, first.length, -1) * np.float32(attention.scale)
    np.copyto(weights, -np.inf, where=attention.visibility.hidden(queries, keys))
    maximum = weights.max(-1)
    np.exp(weights - finite_shift(maximum)[..., None], out=weights)
    scores[:, :rows] = weights.reshape(values.heads, rows, -1)

    sums = np.zeros((runs, values.heads, padded_rows, values.width), np.float32)
    parallel_for(_add_values, runs, threads, *_located(values, keys), scores, sums, cost=cost)
    return results.store(
        queries, sums.sum(0)[:, :rows].reshape(*maximum.shape, -1), maximum, weights.sum(-1), site
    )


def _is_readable(tokens: Tokens) -> bool:
    """Whether each head is whole vectors of plain floats."""
    x = tokens.blocks
    is_plain = tokens.scale is None and dtypes.from_numpy(x.dtype) in FLOAT_STORAGE and x.flags.aligned
    has_vectors = x.shape[-1] == LANES if x.ndim == 5 else x.shape[-1] % LANES == 0
    return is_plain and has_vectors and x.size > 0 and x.strides[-1] == x.itemsize and min(x.strides) >= 0


def _located(tokens: Tokens, positions: Array) -> _Located:
    x: Array = tokens.blocks.view(FLOAT_STORAGE[dtypes.from_numpy(tokens.blocks.dtype)])
    pitches = [stride // x.itemsize for stride in x.strides]
    extent = 1 + sum((size - 1) * pitch for size, pitch in zip(x.shape, pitches, strict=True))
    memory = np.lib.stride_tricks.as_strided(x, (extent,), (x.itemsize,), writeable=False)
    blocks, offsets = tokens.places(positions)
    return _Located(
        memory, blocks * pitches[0] + offsets * pitches[1], pitches[2], pitches[3] if x.ndim == 5 else LANES
    )


@subroutine
def _vector(row: Any, at: int) -> Any:
    return load(row, at, at + LANES)


@compiled
def _add_scores(
    start: int,
    stop: int,
    memory: Array,
    starts: Array,
    head_pitch: int,
    vector_pitch: int,
    queries: Array,
    scores: Array,
) -> None:
    """`scores += queries @ keys.T`, for these runs of keys."""
    heads, rows, width = queries.shape
    count = len(starts)
    for token in range(start * _RUN, min(stop * _RUN, count)):
        ahead = starts[min(token + 2, count - 1)] - starts[token]
        for head in range(heads):
            key = address(memory, starts[token] + head * head_pitch)
            for row in range(head * rows, (head + 1) * rows, _ROWS):
                query = address(queries, row * width)
                a = b = c = d = splat(0)
                for vector in range(width // LANES):
                    x, at = _vector(key, vector * vector_pitch), vector * LANES
                    prefetch(address(key, vector * vector_pitch + ahead), 1)
                    a = fma(x, _vector(query, at), a)
                    b = fma(x, _vector(query, at + width), b)
                    c = fma(x, _vector(query, at + 2 * width), c)
                    d = fma(x, _vector(query, at + 3 * width), d)
                to = address(scores, row * count + token)
                to[0] += _sum(a)
                to[count] += _sum(b)
                to[2 * count] += _sum(c)
                to[3 * count] += _sum(d)


@compiled
def _add_values(
    start: int,
    stop: int,
    memory: Array,
    starts: Array,
    head_pitch: int,
    vector_pitch: int,
    weights: Array,
    sums: Array,
) -> None:
    """`sums[run] += weights @ values`, over the keys of each of these runs."""
    _, heads, rows, width = sums.shape
    count, places = len(starts), address(starts, 0)
    for first in range(start * _RUN, min(stop * _RUN, count), _TILE):
        last = min(first + _TILE, count)
        ahead = places[min(last, count - 1)] - places[first]
        for head in range(heads):
            for row in range(head * rows, (head + 1) * rows, _ROWS):
                weight, to = (
                    address(weights, row * count),
                    address(sums, (first // _RUN * heads * rows + row) * width),
                )
                for vector in range(width // LANES):
                    values, at = address(memory, head * head_pitch + vector * vector_pitch), vector * LANES
                    a, b = _vector(to, at), _vector(to, at + width)
                    c, d = _vector(to, at + 2 * width), _vector(to, at + 3 * width)
                    for token in range(first, last):
                        x = _vector(values, places[token])
                        prefetch(address(values, places[token] + ahead), 1)
                        a = fma(x, weight[token], a)
                        b = fma(x, weight[token + count], b)
                        c = fma(x, weight[token + 2 * count], c)
                        d = fma(x, weight[token + 3 * count], d)
                    for offset, total in ((0, a), (width, b), (2 * width, c), (3 * width, d)):
                        store(to, at + offset, at + offset + LANES, total)
