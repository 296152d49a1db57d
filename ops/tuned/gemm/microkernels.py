"""The innermost loops of a matrix product, written as LLVM vector code so that they fit any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from ..runtime.jit import intrinsic
from ..runtime.tracing import FLOAT, INT32, Traced, multiply_add

# A tile of sums is held in twelve registers, or in twenty-four of ARM's narrower ones.
HEIGHT = 6
WIDTH = 32 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16
DEPTH = 384  # the most terms that one call sums
STRIP_PITCH = DEPTH + 16  # an odd number of cache lines, so that rows do not evict each other
SUMS_PITCH = 128
SQUARE = 8
UNROLLED = 4  # the terms that go with one prefetch
PACE_BITS = 16
LINE = 64  # bytes
LISTED = 8

_INT64 = ir.IntType(64)
_BYTES = ir.IntType(8).as_pointer()


def _vector_at(builder: Any, start: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(
        builder.gep(start, [_INT64(offset) if isinstance(offset, int) else offset]), vector.as_pointer()
    )


def _load(builder: Any, start: Any, offset: Any, lanes: int) -> Any:
    return builder.load(_vector_at(builder, start, offset, ir.VectorType(FLOAT, lanes)), align=4)


def _store(builder: Any, start: Any, offset: Any, value: Any) -> None:
    builder.store(value, _vector_at(builder, start, offset, value.type), align=4)


def _shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def _prefetch(builder: Any, address: Any) -> None:
    declared = ir.FunctionType(ir.VoidType(), [_BYTES, INT32, INT32, INT32])
    function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
    builder.call(function, [builder.inttoptr(address, _BYTES), INT32(0), INT32(2), INT32(1)])


def _tile(height: int, width: int) -> Any:
    """`tile(sums, adds, strip, pitch, panel, depth, wanted, pace)` sets, or adds to, a tile of `sums`.

    `strip` has `depth` factors for each row of the tile, `pitch` apart, and `panel` has `depth` rows.
    Meanwhile it prefetches the addresses listed in `wanted`, moving on by `pace` in fixed point: this loop
    leaves the memory system idle, but only requests that are spread out come free.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, adds, strip, pitch, panel, depth, wanted, pace = arguments
        totals = [
            cgutils.alloca_once_value(builder, ir.VectorType(FLOAT, width)(None)) for _ in range(height)
        ]
        factors = [builder.gep(strip, [builder.mul(pitch, _INT64(index))]) for index in range(height)]

        def add_term(term: Any) -> None:
            row = _load(builder, panel, builder.mul(term, _INT64(WIDTH)), width)
            for start, total in zip(factors, totals, strict=True):
                factor = _load(builder, start, term, 1)
                operands = (_shuffled(builder, factor, factor, [0] * width), row, builder.load(total))
                builder.store(
                    multiply_add(*(Traced(context, builder, each) for each in operands)).value, total
                )

        rounds = builder.udiv(depth, _INT64(UNROLLED))
        with cgutils.for_range(builder, rounds) as loop:
            entry = builder.lshr(builder.mul(loop.index, pace), _INT64(PACE_BITS))
            _prefetch(builder, builder.load(builder.gep(wanted, [entry])))
            for offset in range(UNROLLED):
                add_term(builder.add(builder.mul(loop.index, _INT64(UNROLLED)), _INT64(offset)))
        with cgutils.for_range(builder, depth, start=builder.mul(rounds, _INT64(UNROLLED))) as loop:
            add_term(loop.index)

        with builder.if_then(adds):
            for index, total in enumerate(totals):
                earlier = _load(builder, sums, index * SUMS_PITCH, width)
                builder.store(builder.fadd(earlier, builder.load(total)), total)
        for index, total in enumerate(totals):
            _store(builder, sums, index * SUMS_PITCH, builder.load(total))

    def tile(
        typing: Any,
        sums: Any,
        adds: Any,
        strip: Any,
        pitch: Any,
        panel: Any,
        depth: Any,
        wanted: Any,
        pace: Any,
    ) -> Any:
        return types.void(sums, types.boolean, strip, types.intp, panel, types.intp, wanted, types.intp), emit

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
        rows = [_load(builder, arguments[1], i * STRIP_PITCH, SQUARE) for i in range(SQUARE)]
        # Swapping the off-diagonal blocks of every size transposes.
        for size in (4, 2, 1):
            upper = [lane + SQUARE - size if lane & size else lane for lane in range(SQUARE)]
            for i in (i for i in range(SQUARE) if not i & size):
                pair = rows[i], rows[i + size]
                rows[i] = _shuffled(builder, *pair, upper)
                rows[i + size] = _shuffled(builder, *pair, [lane + size for lane in upper])
        for i, row in enumerate(rows):
            _store(builder, arguments[0], i * WIDTH, row)

    return types.void(panel, strip), emit


@intrinsic
def list_lines(typing: Any, to: Any, first: Any) -> Any:
    """`list_lines(to, first)`: write the addresses of `LISTED` cache lines, from `first` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(_INT64, LISTED)
        start = builder.insert_element(vector(None), arguments[1], INT32(0))
        offsets = vector([line * LINE for line in range(LISTED)])
        _store(builder, arguments[0], 0, builder.add(_shuffled(builder, start, start, [0] * LISTED), offsets))

    return types.void(to, types.int64), emit
