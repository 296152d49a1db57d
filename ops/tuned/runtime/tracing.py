"""Arithmetic that emits LLVM IR, so that a formula is written once, as Python, for scalars and vectors."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir

from .numba_internals import cgutils

FLOAT, DOUBLE, VOID = ir.FloatType(), ir.DoubleType(), ir.VoidType()
INT8, INT16, INT32, INT64 = map(ir.IntType, (8, 16, 32, 64))

Operand: TypeAlias = "Traced | float"


def _arithmetic(
    on_floats: str, on_integers: str, swapped: bool = False
) -> Callable[["Traced", Operand], "Traced"]:
    def apply(self: "Traced", other: Operand) -> "Traced":
        operands = [self.value, self.like(other).value]
        emit = getattr(self.builder, on_floats if self.is_float else on_integers)
        return self.wrap(emit(*(operands[::-1] if swapped else operands)))

    return apply


def _comparison(relation: str) -> Callable[["Traced", Operand], "Traced"]:
    def apply(self: "Traced", other: Operand) -> "Traced":
        emit = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_signed
        return self.wrap(emit(relation, self.value, self.like(other).value))

    return apply


class Traced:
    """A value in a function being compiled. Floats follow IEEE 754, and integers are signed."""

    def __init__(self, context: Any, builder: Any, value: Any) -> None:
        self.context, self.builder, self.value = context, builder, value
        self.lanes: int | None = getattr(value.type, "count", None)
        self.element = value.type.element if self.lanes else value.type
        self.is_float = not isinstance(self.element, ir.IntType)

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", swapped=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", ""), _arithmetic("fdiv", "", swapped=True)
    __floordiv__, __mod__ = (
        _arithmetic("", "udiv"),
        _arithmetic("", "urem"),
    )  # of numbers that are not negative
    __and__, __or__, __xor__ = _arithmetic("", "and_"), _arithmetic("", "or_"), _arithmetic("", "xor")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "ashr")
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    equals = _comparison("==")

    def __neg__(self) -> "Traced":
        return self.wrap(self.builder.fneg(self.value)) if self.is_float else 0 - self

    def __abs__(self) -> "Traced":
        return self.call("fabs")

    def __bool__(self) -> bool:
        raise TypeError("a traced value is not known while compiling: use `where`")

    def wrap(self, value: Any) -> "Traced":
        return Traced(self.context, self.builder, value)

    def like(self, other: Operand) -> "Traced":
        """`other` as a value of this type."""
        if isinstance(other, Traced):
            return other
        constant = self.element(float(np.float32(other)) if self.element == FLOAT else other)
        return self.wrap(self.value.type([constant] * self.lanes) if self.lanes else constant)

    def convert(self, instruction: str, element: Any) -> "Traced":
        """Apply one of LLVM's conversions, such as `bitcast` or `zext`, to each lane."""
        to = ir.VectorType(element, self.lanes) if self.lanes else element
        return self.wrap(getattr(self.builder, instruction)(self.value, to))

    def call(self, name: str, *others: Operand) -> "Traced":
        """Apply one of LLVM's functions of floats, such as `sqrt`."""
        values = [self.value, *(self.like(other).value for other in others)]
        element = self.element.intrinsic_name
        full_name = f"llvm.{name}.v{self.lanes}{element}" if self.lanes else f"llvm.{name}.{element}"
        return self.wrap(emit_call(self.builder, full_name, *values, result=self.value.type))

    def shuffle(self, lanes: Iterable[int], other: "Traced | None" = None) -> "Traced":
        """These lanes, where those of `other` are numbered after this vector's."""
        chosen = list(lanes)
        second = self if other is None else other
        return self.wrap(
            self.builder.shuffle_vector(self.value, second.value, ir.VectorType(INT32, len(chosen))(chosen))
        )

    def any(self) -> "Traced":
        """Whether a condition holds in any lane."""
        mask = self.builder.bitcast(self.value, ir.IntType(self.lanes))
        return self.wrap(self.builder.icmp_unsigned("!=", mask, mask.type(0)))

    def is_nan(self) -> "Traced":
        return self.wrap(self.builder.fcmp_unordered("uno", self.value, self.value))

    def bits(self) -> "Traced":
        return self.convert("bitcast", INT32)

    def as_float(self) -> "Traced":
        """The float32 that has these bits."""
        return self.convert("bitcast", FLOAT)


def emit_call(builder: Any, name: str, *arguments: Any, result: Any = VOID) -> Any:
    """Call a function of LLVM or of the C library."""
    declared = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), arguments)


def where(condition: Traced, chosen: Operand, otherwise: Operand) -> Traced:
    typed = chosen if isinstance(chosen, Traced) else otherwise
    assert isinstance(typed, Traced)
    branches = typed.like(chosen).value, typed.like(otherwise).value
    return typed.wrap(typed.builder.select(condition.value, *branches))


def multiply_add(a: Traced, b: Operand, c: Operand) -> Traced:
    """`a * b + c`, rounded once on a processor that can."""
    return a.call("fmuladd", b, c)


def polynomial(x: Traced, coefficients: Sequence[float]) -> Traced:
    """The highest power's coefficient comes first."""
    value = x.like(coefficients[0])
    for coefficient in coefficients[1:]:
        value = multiply_add(value, x, coefficient)
    return value
