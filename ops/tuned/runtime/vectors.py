"""Sixteen float32 lanes as one value in compiled kernels, with `+ - * /` between vectors and numbers.

The width is the same on every processor, and the end of a row goes through the same code as its middle. An
element's result thus depends neither on where it lies nor on how the work is split among threads.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .halves import DECODE, ENCODE
from .jit import intrinsic
from .tracing import FLOAT, INT32, Traced, multiply_add, where

LANES = 16
# So many terms of one sign may be added in float32 lanes before they join a float64 sum, at little loss.
RUN = 16 * LANES

_IR_VECTOR = ir.VectorType(FLOAT, LANES)
_IR_INDEXES = ir.VectorType(INT32, LANES)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.held_as = ir.VectorType(element, LANES)
        super().__init__(f"{element}x{LANES}")


VECTOR, SUMS = VectorType(FLOAT), VectorType(ir.DoubleType())
register_model(VectorType)(lambda manager, type: models.PrimitiveModel(manager, type, type.held_as))


def spread(scalar: Traced, lanes: int = LANES) -> Traced:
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


def emit_store(pointer: Any, count: Any, stored: Traced) -> None:
    """Write the first `count` lanes, or all of them."""
    builder, whole = stored.builder, stored.value.type
    scratch = cgutils.alloca_once(builder, whole)
    is_short = builder.icmp_signed("<", count, count.type(whole.count))
    with builder.if_else(is_short, likely=False) as (short, full):
        with short:
            builder.store(stored.value, scratch)
            cgutils.raw_memcpy(builder, pointer, scratch, count, stored.context.get_abi_sizeof(whole.element))
        with full:
            builder.store(stored.value, builder.bitcast(pointer, whole.as_pointer()), align=1)


@intrinsic
def load(typing: Any, row: Any, at: Any, length: Any) -> Any:
    """`load(row, at, length)`: lanes from `row[at]` on, with zeros past the row's `length`.

    `row` points to a float's storage, or to int8 values.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, count = builder.gep(arguments[0], [arguments[1]]), builder.sub(arguments[2], arguments[1])
        stored = emit_load(context, builder, start, row.dtype, count)
        return (
            stored.convert("sitofp", FLOAT) if row.dtype == types.int8 else DECODE[row.dtype.name](stored)
        ).value

    return VECTOR(row, types.intp, types.intp), emit


@intrinsic
def store(typing: Any, row: Any, at: Any, length: Any, vector: Any) -> Any:
    """`store(row, at, length, vector)`: the reverse of `load`, which rounds to the row's type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, count = builder.gep(arguments[0], [arguments[1]]), builder.sub(arguments[2], arguments[1])
        emit_store(start, count, ENCODE[row.dtype.name](Traced(context, builder, arguments[3])))

    return types.void(row, types.intp, types.intp, VECTOR), emit


@intrinsic
def stream(typing: Any, row: Any, at: Any, vector: Any) -> Any:
    """`stream(row, at, vector)`: store a whole cache line of float32 without first reading it into the cache.

    It suits outputs that would not stay there anyway. `row[at]` must start a line.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        line = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), _IR_VECTOR.as_pointer())
        builder.store(arguments[2], line, align=64).set_metadata(
            "nontemporal", builder.module.add_metadata([INT32(1)])
        )

    return types.void(types.CPointer(types.float32), types.intp, VECTOR), emit


@intrinsic
def padded(typing: Any, vector: Any, count: Any, filler: Any) -> Any:
    """`padded(vector, count, filler)`: the first `count` lanes, and `filler` in any others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, length, fill = (Traced(context, builder, argument) for argument in arguments)
        before = builder.block
        with builder.if_then((length < LANES).value, likely=False):
            is_kept = lanes.wrap(_IR_INDEXES(list(range(LANES)))) < spread(length.convert("trunc", INT32))
            filled, short = where(is_kept, lanes, spread(fill)), builder.block
        result = builder.phi(_IR_VECTOR)
        result.add_incoming(lanes.value, before)
        result.add_incoming(filled.value, short)
        return result

    return VECTOR(VECTOR, types.intp, types.float32), emit


def _emitter(formula: Callable[..., Traced]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            Traced(context, builder, argument)
            if isinstance(type, VectorType)
            else spread(Traced(context, builder, context.cast(builder, argument, type, types.float32)))
            for argument, type in zip(arguments, signature.args, strict=True)
        ]
        return formula(*operands).value

    return emit


def lanewise(formula: Callable[..., Traced], result: Any = VECTOR) -> Any:
    """Let compiled kernels call a formula of traced vectors. A number that they pass fills every lane."""

    def definition(typing: Any, *operands: Any) -> Any:
        return result(*operands), _emitter(formula)

    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in "_abcdefgh"]
    count = len(inspect.signature(formula).parameters)
    definition.__signature__ = inspect.Signature(parameters[: count + 1])  # type: ignore[attr-defined]
    return intrinsic(definition)


def across(combine: Callable[[Traced, Traced], Traced], result: Any = types.float32) -> Any:
    """Let compiled kernels reduce a vector to one number, by halves."""

    def reduce(vector: Traced) -> Traced:
        builder, half = vector.builder, LANES
        while half := half // 2:
            swapped = _IR_INDEXES([lane ^ half for lane in range(LANES)])
            vector = combine(vector, vector.wrap(builder.shuffle_vector(vector.value, vector.value, swapped)))
        return vector.wrap(builder.extract_element(vector.value, INT32(0)))

    return lanewise(reduce, result)


def _overload(function: Callable[..., Any]) -> None:
    @type_callable(function)  # type: ignore[untyped-decorator]
    def result_type(context: Any) -> Any:
        return lambda a, b: VECTOR if VECTOR in (a, b) else None

    for operands in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *operands)(_emitter(function))


for _name in ("add", "sub", "mul", "truediv"):
    _overload(getattr(operator, _name))
    _overload(getattr(operator, f"i{_name}"))

filled = lanewise(lambda number: number)
fused = lanewise(multiply_add)


# A sum is kept in float64 lanes, where it neither drifts nor overflows.
@intrinsic
def no_sums(typing: Any) -> Any:
    return SUMS(), lambda *_: SUMS.held_as(None)


accumulate = lanewise(lambda sums, vector: sums + vector.convert("fpext", ir.DoubleType()), SUMS)
rounded = lanewise(lambda sums: sums.convert("fptrunc", FLOAT))
total = across(operator.add, types.float64)
