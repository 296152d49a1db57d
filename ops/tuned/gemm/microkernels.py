"""The GEMM microkernels, written as portable LLVM vector code. Each computes one tile of sums."""

from typing import Any

from llvmlite import ir
from numba import types

from ..runtime.jit import ANY, intrinsic
from ..runtime.numba_internals import cgutils, host_features
from ..runtime.pointers import CACHE_LINE, emit_prefetch
from ..runtime.tracing import FLOAT, Traced, multiply_add
from ..runtime.vectors import emit_splat

# A tile of sums is held in twelve registers, or in twenty-four of ARM's narrower ones.
HEIGHT = 6
WIDTH = 32 if "+avx512f" in host_features() else 16
DEPTH = 384  # the most terms that one call sums
STRIP_PITCH = DEPTH + 16  # an odd number of cache lines, so that rows do not evict each other
SUMS_PITCH = 128
UNROLLED = 4  # terms for each prefetch
RATE_BITS = 16  # the fraction bits of `rate`
LINES_PER_STORE = 8

_INT64 = ir.IntType(64)


def _vector_pointer(builder: Any, start: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())


def _tile(height: int, width: int) -> Any:
    """`tile(sums, adds, strip, pitch, panel, depth, prefetches, rate)` sets, or adds to, a tile of `sums`.

    `strip` has `depth` factors for each row of the tile, `pitch` apart, and `panel` has `depth` rows.
    The loop leaves memory idle, so it also prefetches the addresses listed in `prefetches`. It advances
    through them by `rate`, in fixed point, since prefetches are only free when they are spread out.
    """

    @intrinsic(types.void, ANY, types.boolean, ANY, types.intp, ANY, types.intp, ANY, types.intp)
    def tile(context: Any, builder: Any, signature: Any, *arguments: Any) -> None:
        sums, adds, strip, pitch, panel, depth, prefetches, rate = arguments
        zeros = ir.VectorType(FLOAT, width)(None)
        totals = [cgutils.alloca_once_value(builder, zeros) for _ in range(height)]
        factors = [builder.gep(strip, [builder.mul(pitch, _INT64(index))]) for index in range(height)]

        def load(pointer: Any) -> Traced:
            return Traced(context, builder, builder.load(pointer, align=4))

        def add_term(term: Any) -> None:
            row = load(_vector_pointer(builder, panel, builder.mul(term, _INT64(WIDTH)), zeros.type))
            for start, total in zip(factors, totals, strict=True):
                factor = emit_splat(load(builder.gep(start, [term])), width)
                builder.store(multiply_add(factor, row, load(total)).value, total)

        rounds = builder.udiv(depth, _INT64(UNROLLED))
        with cgutils.for_range(builder, rounds) as loop:
            entry = builder.gep(prefetches, [builder.lshr(builder.mul(loop.index, rate), _INT64(RATE_BITS))])
            emit_prefetch(builder, builder.inttoptr(builder.load(entry), panel.type), _INT64(0), locality=2)
            for offset in range(UNROLLED):
                add_term(builder.add(builder.mul(loop.index, _INT64(UNROLLED)), _INT64(offset)))
        with cgutils.for_range(builder, depth, start=builder.mul(rounds, _INT64(UNROLLED))) as loop:
            add_term(loop.index)

        rows = [_vector_pointer(builder, sums, _INT64(at * SUMS_PITCH), zeros.type) for at in range(height)]
        with builder.if_then(adds):
            for row, total in zip(rows, totals, strict=True):
                builder.store((load(row) + load(total)).value, total)
        for row, total in zip(rows, totals, strict=True):
            builder.store(builder.load(total), row, align=4)

    return tile


# The smaller two are for the edges. A still smaller tile would be bound by the latency of its additions.
SHORT_HEIGHT, NARROW_WIDTH = 4, WIDTH // 2
full_tile = _tile(HEIGHT, WIDTH)
short_tile = _tile(SHORT_HEIGHT, WIDTH)
narrow_tile = _tile(HEIGHT, NARROW_WIDTH)


@intrinsic(types.void, ANY, types.int64)
def list_lines(context: Any, builder: Any, signature: Any, to: Any, first: Any) -> None:
    """Write the addresses of `LINES_PER_STORE` consecutive cache lines, from `first` on."""
    offsets = ir.VectorType(_INT64, LINES_PER_STORE)([line * CACHE_LINE for line in range(LINES_PER_STORE)])
    lines = builder.add(emit_splat(Traced(context, builder, first), LINES_PER_STORE).value, offsets)
    builder.store(lines, _vector_pointer(builder, to, _INT64(0), offsets.type), align=4)
