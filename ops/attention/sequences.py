"""Where the tokens of each sequence lie: in a padded batch, end to end, or in the blocks of a paged cache.

A layout spells a tensor's axes: B is the batch, S the length, T the tokens of all sequences, N the heads,
D the size of a head, and H is N and D as one axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Site, infer
from ge.registry.tuning import tuned_cast

from .._shared.indexing import checked


def working_type(site: Site) -> DataType:
    is_wide = site.settings.float64 or DataType.DT_DOUBLE in [spec.dtype for spec in site.inputs if spec]
    return DataType.DT_DOUBLE if is_wide else DataType.DT_FLOAT


def as_floats(x: Array, site: Site) -> Array:
    """`x` in the working type. Operators that take a cache widen the other operands by this."""
    return tuned_cast(x, working_type(site), site.settings)


class Sizes(NamedTuple):
    """A tensor's dims, whatever its layout. Sequences that lie end to end count as one."""

    batch: int
    length: int
    heads: int
    width: int

    @classmethod
    def of(cls, shape: Sequence[int], layout: str, heads: int, name: str) -> "Sizes":
        """`heads` is how many the tensor must have, or -1 to take them from its axis N."""
        found = f"{name} has shape {list(shape)}"
        if len(shape) != len(layout):
            raise GeError(f"{found}, but the layout {layout} has {len(layout)} axes")
        dims = dict(zip(layout.replace("T", "S"), shape, strict=True))
        if "H" not in dims:
            if not fits([dims["N"]], [heads]):
                raise GeError(f"{found} in the layout {layout}, but the number of heads is {heads}")
            return cls(dims.get("B", 1), dims["S"], max(dims["N"], heads), dims["D"])
        if UNKNOWN_DIM in (dims["H"], heads):
            return cls(dims["B"], dims["S"], heads, UNKNOWN_DIM)
        if not heads or dims["H"] % heads:
            raise GeError(f"{found}, whose last axis does not divide into {heads} heads")
        return cls(dims["B"], dims["S"], heads, dims["H"] // heads)

    def shape(self, layout: str) -> list[int]:
        dims = dict(zip("BSND", self, strict=True), T=self.length, H=infer.product(self[2:]))
        return [dims[axis] for axis in layout]


def as_bsnd(x: Array, layout: str, heads: int, name: str) -> Array:
    """A view of `x` in the layout BSND."""
    axes = ("" if "B" in layout else "B") + layout.replace("H", "ND").replace("T", "S")
    return x.reshape(Sizes.of(x.shape, layout, heads, name).shape(axes)).transpose([*map(axes.index, "BSND")])


class Span(NamedTuple):
    """The index of one sequence's tokens in a tensor of the layout BSND."""

    batch: int
    tokens: slice

    @property
    def length(self) -> int:
        return int(self.tokens.stop - self.tokens.start)


def lengths_of(given: Array, count: int, limit: int, name: str) -> list[int]:
    """The length of each of `count` sequences. One entry serves them all, and spare entries are ignored."""
    if given.size != 1 and given.size < count:
        raise GeError(f"{name} has {given.size} entries, but there are {count} sequences")
    lengths: list[int] = np.resize(given, count).tolist()
    for at, length in enumerate(lengths):
        if not 0 <= length <= limit:
            raise GeError(f"{name}[{at}] is {length}, but a sequence has room for 0 to {limit} tokens")
    return lengths


def spans_of(shape: Sequence[int], layout: str, lengths: Array | None, name: str) -> list[Span]:
    """The sequences in a tensor whose view as BSND has this shape. Along T, `lengths` are running totals."""
    batch, room = shape[:2]
    if "T" not in layout:
        own = [room] * batch if lengths is None else lengths_of(lengths, batch, room, name)
        return [Span(at, slice(0, length)) for at, length in enumerate(own)]
    if lengths is None:
        raise GeError(f"the layout {layout} needs the input {name!r}")
    ends = [0, *lengths.ravel().tolist()]
    if ends != sorted(ends) or ends[-1] > room:
        raise GeError(f"{name} is {ends[1:]!s:.80}, but must be running totals of at most {room} tokens")
    return [Span(0, slice(*ends[at : at + 2])) for at in range(lengths.size)]


@dataclass(frozen=True)
class Tokens:
    """The queries, keys or values of one sequence, left where they are stored.

    They stand for `(stored + offset) * scale`, where those two have one head or all, and one column or all.
    """

    # [blocks, tokens of a block, N, D]. In NZ order D is two axes. Unpaged tokens are one block.
    blocks: Array
    table: Array  # the block of each run of tokens
    length: int
    scale: "Tokens | None" = None
    offset: "Tokens | None" = None

    @classmethod
    def of(cls, rows: Array) -> "Tokens":
        """The tokens in an array [S, N, D]."""
        return cls(rows[None], np.zeros(1, np.intp), len(rows))

    @property
    def heads(self) -> int:
        return int(self.blocks.shape[2])

    @property
    def width(self) -> int:
        return infer.product(self.blocks.shape[3:])

    def places(self, positions: Array) -> tuple[Array, Array]:
        """The block of each position, and the offset in it."""
        runs, offsets = np.divmod(positions, max(self.blocks.shape[1], 1))
        return self.table[runs], offsets

    def read(self, positions: Array, site: Site) -> Array:
        """The values at these positions, as floats [positions, N, D]."""
        x = as_floats(
            self.blocks[self.places(positions)].reshape(len(positions), self.heads, self.width), site
        )
        if self.offset is not None:
            x += self.offset.read(positions, site)
        if self.scale is not None:
            x *= self.scale.read(positions, site)
        return x


def unpaged(x: Array, layout: str, lengths: Array | None, name: str) -> list[Tokens]:
    """The sequences in a view as BSND. `name` is that of the input with the lengths."""
    return [Tokens.of(x[span]) for span in spans_of(x.shape, layout, lengths, name)]


def paged(blocks: Array, table: Array | None, lengths: Array | None, count: int, name: str) -> list[Tokens]:
    """`count` sequences in a paged cache. `name` is that of the input with the lengths."""
    if table is None or lengths is None:
        raise GeError(f"a paged cache needs the inputs 'block_table' and {name!r}")
    if table.ndim != 2 or len(table) < count:
        raise GeError(f"block_table has shape {list(table.shape)}, but needs a row for {count} sequences")
    size, sequences = blocks.shape[1], []
    for at, length in enumerate(lengths_of(lengths, count, table.shape[1] * size, name)):
        used = table[at, : -(-length // max(size, 1))]
        used = checked(used, len(blocks), axis=0, name=f"block_table[{at}]", of="the cache", wrap=False)
        sequences.append(Tokens(blocks, used, length))
    return sequences


def from_nz(cache: Array) -> Array:
    """A view as `Tokens.blocks` of a cache [blocks, N, D / C, tokens of a block, C]."""
    return cache.transpose(0, 3, 1, 2, 4)
