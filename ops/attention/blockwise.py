"""The attention of one sequence, computed block by block with a running softmax.

Only a block of the keys is ever gathered and widened, and only a block of the scores exists at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ge.error import GeError
from ge.graph import dtypes
from ge.graph.dtypes import Array
from ge.registry import Site
from ge.registry.tuning import tuned_cast

from .sequences import Tokens, working_type

UNLIMITED = 2**63 - 1
KEY_BLOCK = 512
_QUERY_BLOCK = 4096  # tokens times heads


def in_blocks(positions: range, size: int) -> Iterator[Array]:
    return (np.arange(start, min(start + size, positions.stop)) for start in positions[::size])


@dataclass(frozen=True)
class Visibility:
    """Query i sees key j if `i - before <= j <= i + after` or `j < prefix`, unless `mask` hides it."""

    before: int = UNLIMITED
    after: int = UNLIMITED
    prefix: int = 0
    mask: Array | None = None  # [N or 1, queries, keys], where anything but zero hides

    def reach(self, queries: Array, length: int) -> range:
        """The keys, of `length`, that a run of queries may see."""
        start = 0 if self.prefix else max(int(queries[0]) - self.before, 0)
        return range(start, min(max(int(queries[-1]) + self.after + 1, self.prefix), length))

    def hidden(self, queries: Array, keys: Array) -> Array:
        """Booleans [N or 1, queries, keys] for a run of each."""
        # Each row of a band is the one before it, moved by a key.
        ahead = np.arange(keys[0] - queries[-1], keys[-1] - queries[0] + 1)
        band = sliding_window_view((ahead < -self.before) | (ahead > self.after), len(keys))[::-1]
        hidden = band[None] & (keys >= self.prefix)
        if self.mask is not None:
            hidden = hidden | (self.mask[:, queries[0] : queries[-1] + 1, keys[0] : keys[-1] + 1] != 0)
        return np.asarray(hidden)


@dataclass(frozen=True)
class Attention:
    """`softmax(scale * queries @ keys.T) @ values`. Consecutive query heads share a head of the keys."""

    queries: list[Tokens]  # the parts of a head: the main one, and perhaps the rotary one
    keys: list[Tokens]
    values: Tokens
    scale: float
    visibility: Visibility = Visibility()

    def __post_init__(self) -> None:
        query, key = self.queries[0], self.keys[0]
        if len(self.queries) != len(self.keys):
            raise GeError("query_rope and key_rope must be given together")
        for own, other, part in zip(self.queries, self.keys, ("", "_rope"), strict=False):
            if own.width != other.width:
                raise GeError(
                    f"a head of query{part} has size {own.width}, but one of key{part} {other.width}"
                )
        if not key.heads or query.heads % key.heads:
            raise GeError(f"the {query.heads} heads of query cannot share {key.heads} heads of key evenly")
        for name, first, parts in (("query", query, self.queries), ("key", key, [*self.keys, self.values])):
            if others := {(part.length, part.heads) for part in parts} - {(first.length, first.heads)}:
                length, heads = min(others)
                raise GeError(
                    f"{name} has {first.length} tokens of {first.heads} heads, "
                    f"but an input that goes with it has {length} of {heads}"
                )

    def query_blocks(self) -> Iterator[Array]:
        return in_blocks(range(self.queries[0].length), max(_QUERY_BLOCK // max(self.queries[0].heads, 1), 1))

    def key_blocks(self, queries: Array) -> Iterator[Array]:
        return in_blocks(self.visibility.reach(queries, self.values.length), KEY_BLOCK)

    def sees_nothing(self) -> Array:
        """Booleans [queries, N]."""
        is_blind = np.ones((self.queries[0].length, self.queries[0].heads), bool)
        for queries in self.query_blocks():
            for keys in self.key_blocks(queries):
                is_blind[queries] &= self.visibility.hidden(queries, keys).all(-1).T
        return is_blind


class Results(NamedTuple):
    """The arrays that an attention fills. A query that sees nothing has zeros, -inf and 0."""

    output: Array  # [queries, N, D]
    maximum: Array  # [queries, N]: the largest score
    total: Array  # [queries, N]: the sum of exp(score - maximum)

    def store(self, queries: Array, sums: Array, maximum: Array, total: Array, site: Site) -> None:
        """Finish some queries, given their weighted sums of values [N, queries, D] and their statistics."""
        output = sums / np.where(total == 0, 1, total)[..., None]
        output = tuned_cast(output, dtypes.from_numpy(self.output.dtype), site.settings)
        for target, result in zip(self, (output, maximum, total), strict=True):
            target[queries] = result.swapaxes(0, 1)


def finite_shift(maximum: Array) -> Array:
    """What to subtract from scores. While all are hidden, their maximum would make NaN of them."""
    return np.where(maximum == -np.inf, 0, maximum)


def attend(attention: Attention, results: Results, site: Site) -> None:
    heads, values, dtype = attention.queries[0].heads, attention.values, dtypes.to_numpy(working_type(site))
    for queries in attention.query_blocks():
        # The queries that share a head of the keys are the rows of one matrix.
        rows, grouped = (heads, len(queries)), (values.heads, heads // values.heads * len(queries))
        query = _joined(attention.queries, queries, site).reshape(*grouped, -1)
        maximum, total = np.full(rows, -np.inf, dtype), np.zeros(rows, dtype)
        sums = np.zeros((*rows, values.width), dtype)
        for keys in attention.key_blocks(queries):
            scores = (query @ _joined(attention.keys, keys, site).mT).reshape(*rows, len(keys))
            scores *= attention.scale
            if (hidden := attention.visibility.hidden(queries, keys)).any():
                np.copyto(scores, -np.inf, where=hidden)
            earlier, maximum = maximum, np.maximum(maximum, scores.max(-1))
            shift = finite_shift(maximum)
            weights = np.exp(np.subtract(scores, shift[..., None], out=scores), out=scores)
            fading = np.exp(earlier - shift)
            total = total * fading + weights.sum(-1)
            sums *= fading[..., None]
            sums += (weights.reshape(*grouped, len(keys)) @ _joined([values], keys, site)).reshape(sums.shape)
        results.store(queries, sums, maximum, total, site)


def _joined(parts: list[Tokens], positions: Array, site: Site) -> Array:
    """Floats [N, positions, D], with the parts of each head side by side."""
    read = [part.read(positions, site) for part in parts]
    return (read[0] if len(read) == 1 else np.concatenate(read, -1)).swapaxes(0, 1)
