"""Conversions between float32 and the bits of float16 and bfloat16, inside compiled kernels.

They round to nearest even, and give numpy's and ml_dtypes' bits, except that a signalling NaN may turn quiet.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from .jit import ANY, intrinsic
from .numba_internals import target_of
from .tracing import FLOAT, INT16, INT32, Traced, where

_INFINITY = 0x7F800000
_REBIAS = (127 - 15) << 23  # from float16's exponent to float32's


def _has_float16(x: Traced) -> bool:
    """Whether the processor converts float16. If not, LLVM would call a library that numba does not load."""
    triple, _, features = target_of(x.context.codegen())
    return "+f16c" in features or triple.startswith(("aarch64", "arm64"))


def from_float16(bits: Traced) -> Traced:
    if _has_float16(bits):
        return bits.convert("bitcast", ir.HalfType()).convert("fpext", FLOAT)
    wide = bits.convert("zext", INT32)
    magnitude = (wide & 0x7FFF) << 13
    finite = (magnitude.as_float() * 2.0**112).bits()
    return (where(magnitude >= 0x7C00 << 13, magnitude | _INFINITY, finite) | (wide >> 15) << 31).as_float()


def to_float16(x: Traced) -> Traced:
    if _has_float16(x):
        return x.convert("fptrunc", ir.HalfType()).convert("bitcast", INT16)
    magnitude = abs(x).bits()
    normal = (magnitude - _REBIAS + 0xFFF + (magnitude >> 13 & 1)) >> 13
    # The last place of 0.5 is that of a subnormal float16, so the addition does the rounding.
    subnormal = (abs(x) + 0.5).bits() & 0x7FF
    finite = where(abs(x) < 2.0**-14, subnormal, where(abs(x) < 65536, normal, 0x7C00))
    half = where(x.is_nan(), magnitude >> 13 & 0x3FF | 0x7E00, finite)
    return (half | x.bits() >> 16 & 0x8000).convert("trunc", INT16)


def from_bfloat16(bits: Traced) -> Traced:
    return (bits.convert("zext", INT32) << 16).as_float()


def to_bfloat16(x: Traced) -> Traced:
    bits = x.bits()
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return where(x.is_nan(), bits >> 16 & 0x8000 | 0x7FC0, rounded).convert("trunc", INT16)


# Keyed by the name of the storage type in `elements.STORAGE`. Float64 stays as it is.
DECODE: dict[str, Callable[[Traced], Traced]] = {
    "float32": lambda x: x,
    "float64": lambda x: x,
    "uint16": from_float16,
    "int16": from_bfloat16,
    "uint8": lambda flag: (flag.equals(0) ^ 1).convert("uitofp", FLOAT),
}
ENCODE: dict[str, Callable[[Traced], Traced]] = {
    "float32": lambda x: x,
    "float64": lambda x: x,
    "uint16": to_float16,
    "int16": to_bfloat16,
    "uint8": lambda x: (x.equals(0) ^ 1).convert("zext", ir.IntType(8)),
}


@intrinsic(types.float32, ANY)
def widen(context: Any, builder: Any, signature: Any, stored: Any) -> Any:
    """An element of a float's storage, as a float32."""
    decode = DECODE[signature.args[0].name]
    if decode is not from_float16 or not builder.module.triple.startswith("x86_64"):
        return decode(Traced(context, builder, stored)).value
    # LLVM would insert it into a used register, whose value a loop must then wait for. The empty assembly
    # makes it clear the other lanes.
    lanes = builder.insert_element(ir.VectorType(INT16, 8)(None), stored, INT32(0))
    lanes = builder.asm(ir.FunctionType(lanes.type, [lanes.type]), "", "=x,0", [lanes], side_effect=False)
    return builder.extract_element(decode(Traced(context, builder, lanes)).value, INT32(0))


@intrinsic(lambda value, like: like, types.float32, ANY)
def narrow(context: Any, builder: Any, signature: Any, value: Any, like: Any) -> Any:
    """A float32, rounded to the storage type of the element `like`."""
    return ENCODE[signature.return_type.name](Traced(context, builder, value)).value
