"""Sixteen float32 lanes as one value in compiled kernels, with `+ - * /` between vectors and numbers.

The width is the same on every processor, and a row's tail goes through the same code as the rest. An
element's result thus depends neither on its position nor on how the work is split among threads.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from .halves import DECODE, ENCODE
from .jit import ANY, intrinsic, lowering
from .numba_internals import cgutils
from .tracing import FLOAT, INT32, Traced, emit_call, multiply_add, where

LANES = 16
# This many terms of one sign can be summed in float32 lanes, with little error, before going to float64.
SUM_BLOCK = 16 * LANES

_IR_VECTOR = ir.VectorType(FLOAT, LANES)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.ir_type = ir.VectorType(element, LANES)
        super().__init__(f"{element}x{LANES}")


# Long sums are kept in float64 lanes, which limits rounding error and avoids overflow.
VECTOR, SUMS = VectorType(FLOAT), VectorType(ir.DoubleType())
register_model(VectorType)(lambda manager, type: models.PrimitiveModel(manager, type, type.ir_type))


def emit_splat(scalar: Traced, lanes: int = LANES) -> Traced:
    """A scalar in every lane."""
    blank = ir.VectorType(scalar.element, lanes)(None)
    first = scalar.builder.insert_element(blank, scalar.value, INT32(0))
    return scalar.wrap(scalar.builder.shuffle_vector(first, blank, ir.VectorType(INT32, lanes)(None)))


def emit_load(
    context: Any, builder: Any, pointer: Any, stored: Any, count: Any, lanes: int = LANES
) -> Traced:
    """The elements at `pointer` as they are stored. Lanes from `count` on are zero, and are not read."""
    whole = ir.VectorType(context.get_data_type(stored), lanes)
    size = context.get_abi_sizeof(whole.element)
    if size in (4, 8):
        return _load_words(Traced(context, builder, count), pointer, whole)
    scratch = cgutils.alloca_once(builder, whole)
    before = builder.block
    with builder.if_then(builder.icmp_signed("<", count, count.type(lanes)), likely=False):
        builder.store(whole(None), scratch)
        part = builder.bitcast(scratch, pointer.type)
        cgutils.raw_memcpy(builder, part, pointer, count, size)
        padded = builder.block
    start = builder.phi(pointer.type)
    start.add_incoming(pointer, before)
    start.add_incoming(part, padded)
    return Traced(context, builder, builder.load(builder.bitcast(start, whole.as_pointer()), align=1))


def _load_words(count: Traced, pointer: Any, whole: Any) -> Traced:
    """Wide lanes can be masked, which spares the call of `memcpy` and the registers that it takes."""
    builder = count.builder
    loaded = cgutils.alloca_once(builder, whole)
    with builder.if_else((count < whole.count).value, likely=False) as (short, full):
        with short:
            part = emit_masked_load(pointer, _first_lanes(count, whole.count), count.wrap(whole(None)))
            builder.store(part.value, loaded)
        with full:
            builder.store(builder.load(builder.bitcast(pointer, whole.as_pointer()), align=1), loaded)
    return count.wrap(builder.load(loaded))


def _first_lanes(count: Traced, lanes: int) -> Traced:
    numbers = count.wrap(ir.VectorType(INT32, lanes)(list(range(lanes))))
    return numbers < emit_splat(count.convert("trunc", INT32), lanes)


def _masked(access: str, vector: Traced) -> str:
    return f"llvm.masked.{access}.v{vector.lanes}{vector.element.intrinsic_name}.p0"


def emit_masked_load(pointer: Any, mask: Traced, others: Traced) -> Traced:
    """The lanes of `others` stand where the mask is false, and memory is not read there."""
    builder, whole = mask.builder, others.value.type
    operands = builder.bitcast(pointer, whole.as_pointer()), INT32(1), mask.value, others.value
    return others.wrap(emit_call(builder, _masked("load", others), *operands, result=whole))


def emit_store(pointer: Any, count: Any, stored: Traced) -> None:
    """Write the first `count` lanes, or all of them."""
    builder, whole = stored.builder, stored.value.type
    scratch = cgutils.alloca_once(builder, whole)
    is_short = builder.icmp_signed("<", count, count.type(whole.count))
    with builder.if_else(is_short, likely=False) as (short, full):
        with short:
            if (size := stored.context.get_abi_sizeof(whole.element)) in (4, 8):
                mask = _first_lanes(stored.wrap(count), whole.count).value
                to = builder.bitcast(pointer, whole.as_pointer())
                emit_call(builder, _masked("store", stored), stored.value, to, INT32(1), mask)
            else:
                builder.store(stored.value, scratch)
                cgutils.raw_memcpy(builder, pointer, scratch, count, size)
        with full:
            builder.store(stored.value, builder.bitcast(pointer, whole.as_pointer()), align=1)


@intrinsic(VECTOR, ANY, types.intp, types.intp)
def load(context: Any, builder: Any, signature: Any, row: Any, at: Any, length: Any) -> Any:
    """The lanes from `row[at]` on, with zeros past the row's `length`. `row` points to a float's storage."""
    storage = signature.args[0].dtype
    stored = emit_load(context, builder, builder.gep(row, [at]), storage, builder.sub(length, at))
    return DECODE[storage.name](stored).value


@intrinsic(types.void, ANY, types.intp, types.intp, VECTOR)
def store(context: Any, builder: Any, signature: Any, row: Any, at: Any, length: Any, vector: Any) -> None:
    """The reverse of `load`. It rounds to the row's type."""
    stored = ENCODE[signature.args[0].dtype.name](Traced(context, builder, vector))
    emit_store(builder.gep(row, [at]), builder.sub(length, at), stored)


@intrinsic(VECTOR, VECTOR, types.intp, types.float32)
def padded(context: Any, builder: Any, signature: Any, *arguments: Any) -> Any:
    """`padded(vector, count, fill)`: the first `count` lanes, and `fill` in the others."""
    vector, count, fill = (Traced(context, builder, argument) for argument in arguments)
    before = builder.block
    with builder.if_then((count < LANES).value, likely=False):
        masked, short = where(_first_lanes(count, LANES), vector, emit_splat(fill)), builder.block
    result = builder.phi(_IR_VECTOR)
    result.add_incoming(vector.value, before)
    result.add_incoming(masked.value, short)
    return result


def _emitter(formula: Callable[..., Traced]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, *arguments: Any) -> Any:
        operands = [
            Traced(context, builder, argument)
            if isinstance(type, VectorType)
            else emit_splat(Traced(context, builder, context.cast(builder, argument, type, types.float32)))
            for argument, type in zip(arguments, signature.args, strict=True)
        ]
        return formula(*operands).value

    return emit


def lanewise(formula: Callable[..., Traced], result: Any = VECTOR) -> Any:
    """Let compiled kernels call a formula of traced vectors. A scalar argument fills every lane."""
    return intrinsic(result, *[ANY] * len(inspect.signature(formula).parameters))(_emitter(formula))


def horizontal(combine: Callable[[Traced, Traced], Traced]) -> Any:
    """Let compiled kernels reduce a vector to one number, pairwise."""
    return lanewise(lambda vector: reduce_lanes(combine, vector), types.float32)


def reduce_lanes(combine: Callable[[Traced, Traced], Traced], vector: Traced) -> Traced:
    """Combine the lanes, pairwise, into one number."""
    half = vector.value.type.count
    while half := half // 2:
        vector = combine(vector.shuffle(range(half)), vector.shuffle(range(half, 2 * half)))
    return vector.wrap(vector.builder.extract_element(vector.value, INT32(0)))


def _overload(function: Callable[..., Any]) -> None:
    @type_callable(function)  # type: ignore[untyped-decorator]
    def result_type(context: Any) -> Any:
        return lambda a, b: VECTOR if VECTOR in (a, b) else None

    for operands in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *operands)(lowering(_emitter(function)))


for _name in ("add", "sub", "mul", "truediv"):
    _overload(getattr(operator, _name))
    _overload(getattr(operator, f"i{_name}"))

splat = lanewise(lambda number: number)
fma = lanewise(multiply_add)
zero_sums = intrinsic(SUMS)(lambda *_: SUMS.ir_type(None))
accumulate = lanewise(lambda sums, vector: sums + vector.convert("fpext", ir.DoubleType()), SUMS)
narrow_sums = lanewise(lambda sums: sums.convert("fptrunc", FLOAT))
