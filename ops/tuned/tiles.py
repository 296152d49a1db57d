"""The innermost loops of a matrix product, written as LLVM vector code so that they fit any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from .jit import intrinsic
from .tracing import FLOAT, INT32, Traced, multiply_add

# A tile of sums is held in twelve registers, or in twenty-four of ARM's narrower ones.
HEIGHT = 6
WIDTH = 32 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16
DEPTH = 384  # the most terms that one call sums
STRIP_PITCH = DEPTH + 16  # an odd number of cache lines, so that rows do not evict each other
SQUARE = 8
UNROLLED = 4  # the steps that go with one prefetch
PACE_BITS = 16

_INT64 = ir.IntType(64)
_BYTES = ir.IntType(8).as_pointer()


def _vector_at(builder: Any, start: Any, offset: Any, lanes: int) -> Any:
    offset = _INT64(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(start, [offset]), ir.VectorType(FLOAT, lanes).as_pointer())


def _shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def _prefetch(builder: Any, address: Any) -> None:
    declared = ir.FunctionType(ir.VoidType(), [_BYTES, INT32, INT32, INT32])
    function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
    builder.call(function, [builder.inttoptr(address, _BYTES), INT32(0), INT32(2), INT32(1)])


def _tile(height: int, width: int) -> Any:
    """`tile(sums, pitch, adds, strip, panel, depth, wanted, pace)` sets, or adds to, a tile of `sums`.

    `strip` has a row of `depth` factors for each row of the tile, and `panel` has `depth` rows of `WIDTH`.
    Meanwhile it prefetches the addresses listed in `wanted`, moving on by `pace` in fixed point: this loop
    leaves the memory system idle, and only requests that are spread out are free.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, pitch, adds, strip, panel, depth, wanted, pace = arguments
        vector = ir.VectorType(FLOAT, width)
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(height)]

        def step(k: Any) -> None:
            row = builder.load(_vector_at(builder, panel, builder.mul(k, _INT64(WIDTH)), width), align=4)
            for index, total in enumerate(totals):
                factor = builder.load(
                    _vector_at(builder, builder.gep(strip, [k]), index * STRIP_PITCH, 1), align=4
                )
                terms = (_shuffled(builder, factor, factor, [0] * width), row, builder.load(total))
                builder.store(multiply_add(*(Traced(context, builder, term) for term in terms)).value, total)

        rounds = builder.udiv(depth, _INT64(UNROLLED))
        with cgutils.for_range(builder, rounds) as loop:
            entry = builder.lshr(builder.mul(loop.index, pace), _INT64(PACE_BITS))
            _prefetch(builder, builder.load(builder.gep(wanted, [entry])))
            for offset in range(UNROLLED):
                step(builder.add(builder.mul(loop.index, _INT64(UNROLLED)), _INT64(offset)))
        with cgutils.for_range(builder, depth, start=builder.mul(rounds, _INT64(UNROLLED))) as loop:
            step(loop.index)

        rows = [
            _vector_at(builder, sums, builder.mul(pitch, _INT64(index)), width) for index in range(height)
        ]
        with builder.if_then(adds):
            for row, total in zip(rows, totals, strict=True):
                builder.store(builder.fadd(builder.load(row, align=4), builder.load(total)), total)
        for row, total in zip(rows, totals, strict=True):
            builder.store(builder.load(total), row, align=4)

    def tile(
        typing: Any,
        sums: Any,
        pitch: Any,
        adds: Any,
        strip: Any,
        panel: Any,
        depth: Any,
        wanted: Any,
        pace: Any,
    ) -> Any:
        return types.void(sums, types.intp, types.boolean, strip, panel, types.intp, wanted, types.intp), emit

    return intrinsic(tile)


# The smaller two serve the edges. Anything smaller still would only wait for its own last result.
SHORT_HEIGHT, NARROW_WIDTH = 4, WIDTH // 2
full_tile = _tile(HEIGHT, WIDTH)
short_tile = _tile(SHORT_HEIGHT, WIDTH)
narrow_tile = _tile(HEIGHT, NARROW_WIDTH)


@intrinsic
def transpose_square(typing: Any, panel: Any, strip: Any) -> Any:
    """`transpose_square(panel, strip)`: `SQUARE` rows of a strip become as many columns of a panel."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = [
            builder.load(_vector_at(builder, arguments[1], i * STRIP_PITCH, SQUARE), align=4)
            for i in range(SQUARE)
        ]
        # Swapping the off-diagonal blocks of every size transposes.
        for size in (4, 2, 1):
            upper = [lane + SQUARE - size if lane & size else lane for lane in range(SQUARE)]
            for i in (i for i in range(SQUARE) if not i & size):
                pair = rows[i], rows[i + size]
                rows[i] = _shuffled(builder, *pair, upper)
                rows[i + size] = _shuffled(builder, *pair, [lane + size for lane in upper])
        for i, row in enumerate(rows):
            builder.store(row, _vector_at(builder, arguments[0], i * WIDTH, SQUARE), align=4)

    return types.void(panel, strip), emit
