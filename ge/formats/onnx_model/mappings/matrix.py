"""Matrix products."""

import math
from collections.abc import Callable
from functools import partial

from ....error import UnsupportedError
from ....graph import dtypes
from ..builder import Value
from ..table import EXPAND, Call, Outputs, maps


@maps("MatMul")
def mat_mul(call: Call, a: Value, b: Value) -> Value:
    """A vector counts as a matrix of one row on the left, and of one column on the right."""
    is_row, is_column = (x.has_rank and x.rank == 1 for x in (a, b))
    y = (a.unsqueeze(0) if is_row else a).op("BatchMatMulV2", b.unsqueeze(1) if is_column else b)
    return y.squeeze(*[-2] * is_row, *[-1] * is_column)


@maps("Gemm")
def gemm(
    call: Call,
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float,
    beta: float,
    transA: int,
    transB: int,
) -> Outputs:
    if call.version >= 29 and a.rank != 2:
        return EXPAND
    if dtypes.is_integer(a.dtype) and not (alpha.is_integer() and beta.is_integer()):
        raise UnsupportedError("its matrices are of integers, but alpha or beta is a fraction")
    transposes = {"transpose_x1": bool(transA), "transpose_x2": bool(transB)}
    c = c if beta else None
    if alpha == 1 and (c is None or (beta == 1 and _is_bias(c, b, 0 if transB else 1))):
        return a.op("MatMulV2", b, c, **transposes)
    y = scaled_product(partial(call.builder.op, "MatMulV2", **transposes), a, b, alpha)
    return (y + _scaled(c.widened(), beta) if c else y).cast(a.dtype)


def scaled_product(multiply: Callable[[Value, Value], Value], a: Value, b: Value, alpha: float) -> Value:
    """In a wide type. Most of a small alpha comes first, as a power of two, lest the product overflow."""
    early = math.ldexp(0.5, math.frexp(alpha)[1]) if 0 < abs(alpha) < 1 else 1
    return _scaled(multiply(_scaled(a.widened(), early), b.widened()), alpha / early)


def _is_bias(c: Value, b: Value, axis: int) -> bool:
    """Whether `c` has one value for each column of the product."""
    return c.has_rank and b.has_rank and c.rank == 1 and 0 <= c.size == b.shape[axis]


def _scaled(x: Value, factor: float) -> Value:
    return x if factor == 1 else x * factor


@maps("Einsum")
def einsum(call: Call, *inputs: Value, equation: str) -> Value:
    return call.builder.op("Einsum", inputs, equation=equation, N=len(inputs))


@maps("Det")
def det(call: Call, x: Value) -> Value:
    return x.widened().op("MatrixDeterminant").cast(x.dtype)
