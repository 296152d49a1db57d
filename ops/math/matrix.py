"""Matrix products."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, broadcasts_to, fits
from ge.registry import (
    Attr,
    DynamicInput,
    Input,
    OptionalInput,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

FACTOR_TYPES = TensorType.NUMBER | DataType.DT_INT4
_QUANTISED = (DataType.DT_INT4, DataType.DT_INT8, DataType.DT_UINT8)
_SHORTEST_BLOCK = 64  # terms of a sum; shorter blocks leave BLAS too little to do


def product_type(factor: Spec) -> DataType:
    """The type in which sums of products come out."""
    return DataType.DT_INT32 if factor.dtype in _QUANTISED else factor.dtype


def multiply(a: Array, b: Array) -> Array:
    """`a @ b`. Integers are exact and wrap as their type does, but those of 8 bits give int32."""
    if a.dtype.kind not in "iu" or b.dtype.kind not in "iu":
        return a @ b
    dtype = np.dtype(np.int32) if a.itemsize == 1 else np.result_type(a, b)
    return _integer_product(a, b, np.dtype(f"u{max(dtype.itemsize, 4)}")).astype(dtype)


def _magnitude(x: Array) -> int:
    return max(-int(x.min(initial=0)), int(x.max(initial=1)))


def _integer_product(a: Array, b: Array, wrapping: np.dtype) -> Array:
    """`a @ b` in an unsigned type. BLAS takes only floats, so it sums blocks too short to be rounded."""
    depth, largest_a, largest_b = a.shape[-1], _magnitude(a), _magnitude(b)
    for exact, whole, bits in ((np.float32, np.int32, 24), (np.float64, np.int64, 53)):
        if (block := 2**bits // (largest_a * largest_b)) >= _SHORTEST_BLOCK:
            spans = (slice(start, start + block) for start in range(0, max(depth, 1), block))
            parts = ((a[..., span], b[..., span, :] if b.ndim > 1 else b[span]) for span in spans)
            sums = (np.matmul(left.astype(exact), right.astype(exact)) for left, right in parts)
            return functools.reduce(np.add, (each.astype(whole).astype(wrapping) for each in sums))
    # Even float64 would round, so the larger factor is split into its high and its low bits.
    shift = max(largest_a, largest_b).bit_length() // 2
    if largest_a >= largest_b:
        high, low = (_integer_product(part, b, wrapping) for part in (a >> shift, a & (2**shift - 1)))
    else:
        high, low = (_integer_product(a, part, wrapping) for part in (b >> shift, b & (2**shift - 1)))
    return np.add(np.left_shift(high, shift), low)


def check_bias_type(factor: Spec, bias: Spec | None) -> None:
    if bias is not None and dtypes.is_integer(factor.dtype) and dtypes.is_inexact(bias.dtype):
        raise GeError(f"bias is {bias}, but a product of integers takes an integer bias")


def refuse_offsets(offset_w: Array | None, offset_x: int = 0) -> None:
    """GE reserves these without saying what they do, so only their neutral values are safe."""
    if offset_w is not None and offset_w.any():
        raise UnsupportedError("input 'offset_w' is reserved: only zeros are implemented")
    if offset_x:
        raise UnsupportedError(f"attribute 'offset_x' is {offset_x}, but only 0 is implemented here")


def transposes(site: Site) -> tuple[bool, bool]:
    """Whether each factor is transposed. The operators of this family have many names for the flags."""
    first, second = (flag for name, flag in site.attrs.items() if name.startswith(("transpose_", "adj")))
    return first, second


def product_shape(x1: Spec, x2: Spec, site: Site) -> tuple[int, ...]:
    """As numpy's: batch dims broadcast, and a vector has no dim but the one summed over."""
    if 0 in (x1.rank, x2.rank):
        raise GeError(f"the factors are {x1} and {x2}, but neither may be a scalar")
    flip1, flip2 = transposes(site)
    *rows, inner1 = x1.dims[-2:][:: -1 if flip1 else 1]
    inner2, *columns = x2.dims[-2:][:: -1 if flip2 else 1]
    if not fits((inner1,), (inner2,)):
        found = f"{x1}{' transposed' * flip1} has {inner1} columns"
        raise GeError(f"{found}, but {x2}{' transposed' * flip2} has {inner2} rows")
    return (*infer.broadcast_shapes(x1.dims[:-2], x2.dims[:-2]), *rows, *columns)


def with_addend(shape: tuple[int, ...], name: str, addend: Spec | None) -> tuple[int, ...]:
    if addend is not None and addend.has_rank and not broadcasts_to(addend.dims, shape):
        raise GeError(f"{name} is {addend}, which does not broadcast to the product's {list(shape)}")
    return shape


def check_matrices(**factors: Spec) -> None:
    for name, factor in factors.items():
        if factor.has_rank and factor.rank != 2:
            raise GeError(f"{name} is {factor}, but must be a matrix. BatchMatMulV2 takes other ranks")


def _result_type(usual: DataType, site: Site) -> DataType:
    """Half types are summed in float32, and a node that declares that type gets the sums unrounded."""
    is_half = usual in (DataType.DT_FLOAT16, DataType.DT_BF16)
    return site.declared_type([DataType.DT_FLOAT], usual) if is_half else usual


def _batch_product(x1: Spec, x2: Spec, bias: Spec | None = None, *, site: Site) -> Spec:
    check_bias_type(x1, bias)
    dtype = _result_type(product_type(x1), site)
    if not (x1.has_rank and x2.has_rank):
        return Spec(dtype)
    return Spec(dtype, with_addend(product_shape(x1, x2, site), "bias", bias))


def _matrix_product(x1: Spec, x2: Spec, bias: Spec | None = None, *, site: Site) -> Spec:
    check_matrices(x1=x1, x2=x2)
    return _batch_product(as_matrix(x1), as_matrix(x2), bias, site=site)


def as_matrix(factor: Spec) -> Spec:
    return factor if factor.has_rank else factor.like(shape=(UNKNOWN_DIM, UNKNOWN_DIM))


def flipped(x: Array, transpose: bool) -> Array:
    return x.mT if transpose and x.ndim > 1 else x


def mat_mul(
    x1: Array,
    x2: Array,
    bias: Array | None = None,
    offset_w: Array | None = None,
    *,
    transpose_x1: bool,
    transpose_x2: bool,
    offset_x: int = 0,
) -> Array:
    """`x1 @ x2 + bias`, with either factor transposed first."""
    refuse_offsets(offset_w, offset_x)
    y = multiply(flipped(x1, transpose_x1), flipped(x2, transpose_x2))
    return y if bias is None else y + bias


def batch_mat_mul(
    x1: Array,
    x2: Array,
    bias: Array | None = None,
    offset_w: Array | None = None,
    *,
    adj_x1: bool,
    adj_x2: bool,
    offset_x: int = 0,
) -> Array:
    """`x1 @ x2 + bias` over the last two dims. The dims before them broadcast."""
    x1, x2 = (
        x.conj() if adjoint and x.dtype.kind == "c" else x for x, adjoint in ((x1, adj_x1), (x2, adj_x2))
    )
    return mat_mul(x1, x2, bias, offset_w, transpose_x1=adj_x1, transpose_x2=adj_x2, offset_x=offset_x)


_FACTORS = (
    Input("x1", FACTOR_TYPES, holds.FACTOR),
    Input("x2", FACTOR_TYPES, holds.FACTOR),
    Output("y", TensorType.NUMBER),
)
_BIAS = OptionalInput("bias", TensorType.NUMBER)
_OFFSETS = (OptionalInput("offset_w", FACTOR_TYPES, holds.RESERVED), Attr("offset_x", int, 0))
_TRANSPOSE = (Attr("transpose_x1", bool, False), Attr("transpose_x2", bool, False))
_ADJOINT = (Attr("adj_x1", bool, False), Attr("adj_x2", bool, False))

# `opImplMode` and `enable_hf32` let a chip trade precision for speed. They do not change what is meant.
for _type, _rest in {
    "MatMul": (_BIAS,),
    "MatMulV2": (_BIAS, *_OFFSETS),
    "MatMulV3": (_BIAS, *_OFFSETS, Attr("opImplMode", int, 1, inert=True)),
}.items():
    reg_op(
        _type, *_FACTORS, *_TRANSPOSE, *_rest, infer=_matrix_product, same_type=("x1", "x2"), kind="matmul"
    )(mat_mul)

for _type, _extras in {
    "BatchMatMul": (),
    "BatchMatMulV2": (_BIAS, *_OFFSETS),
    "BatchMatMulV3": (_BIAS, *_OFFSETS, Attr("enable_hf32", bool, False, inert=True)),
}.items():
    reg_op(
        _type, *_FACTORS, *_ADJOINT, *_extras, infer=_batch_product, same_type=("x1", "x2"), kind="matmul"
    )(batch_mat_mul)


def _gemm(a: Spec, b: Spec, c: Spec, alpha: Spec, beta: Spec, *, site: Site) -> Spec:
    check_matrices(a=a, b=b)
    for name, scalar in (("alpha", alpha), ("beta", beta)):
        if scalar.size not in (1, UNKNOWN_DIM):
            raise GeError(f"{name} is {scalar}, but must be a single value")
    if dtypes.is_integer(c.dtype) and any(dtypes.is_inexact(each.dtype) for each in (a, alpha, beta)):
        raise GeError(f"c is {c} and gives the result its type, so a, b, alpha and beta must be integers too")
    shape = with_addend(product_shape(as_matrix(a), as_matrix(b), site), "c", c)
    return Spec(_result_type(c.dtype, site), shape)


@reg_op(
    "GEMM",
    *(Input(name, TensorType.REAL, holds.FACTOR) for name in ("a", "b")),
    *(Input(name, TensorType.REAL) for name in ("c", "alpha", "beta")),
    Output("y", TensorType.REAL),
    Attr("transpose_a", bool, False),
    Attr("transpose_b", bool, False),
    infer=_gemm,
    same_type=("a", "b"),
    kind="matmul",
)
def gemm(
    a: Array, b: Array, c: Array, alpha: Array, beta: Array, *, transpose_a: bool, transpose_b: bool
) -> Array:
    """`alpha * (a @ b) + beta * c`, in the type of `c`."""
    product = multiply(flipped(a, transpose_a), flipped(b, transpose_b))
    return alpha.reshape(()) * product + beta.reshape(()) * c


def _gemm_v2(a: Spec, b: Spec, alpha: Spec, beta: Spec, c: Spec, *, site: Site) -> Spec:
    return c.like(shape=infer.same_shape(c=c.shape, product=_gemm(a, b, c, alpha, beta, site=site).shape))


@reg_op(
    "GemmV2",
    *(Input(name, TensorType.FLOAT, holds.FACTOR) for name in ("a", "b")),
    *(Input(name, TensorType.FLOAT) for name in ("alpha", "beta", "c")),
    Output("c", TensorType.FLOAT),
    Attr("transpose_a", bool, False),
    Attr("transpose_b", bool, False),
    infer=_gemm_v2,
    same_type=("a", "b"),
    kind="matmul",
)
def gemm_v2(a: Array, b: Array, alpha: Array, beta: Array, c: Array, **transposes: bool) -> Array:
    """GEMM, whose result is the new value of `c`."""
    return gemm(a, b, c, alpha, beta, **transposes)


_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"


def _einsum_terms(equation: str, count: int) -> tuple[list[str], str]:
    """The subscripts of the operands and of the result, with `*` for an ellipsis."""
    equation = equation.replace(" ", "")
    if not re.fullmatch(rf"{_TERM}(?:,{_TERM})*(?:->{_TERM})?", equation):
        raise GeError(f"equation {equation!r:.80} is not of the form 'ij,...jk->...ik'")
    left, arrow, result = equation.replace("...", "*").partition("->")
    if len(terms := left.split(",")) != count:
        raise GeError(f"equation {equation!r:.80} has {len(terms)} operands, but the node has {count}")
    if not arrow:
        result = "*" + "".join(
            sorted(label for label in set(left) if label.isalpha() and left.count(label) == 1)
        )
    if len(set(result)) < len(result) or set(result) - set(left) - {"*"}:
        raise GeError(
            f"the result of equation {equation!r:.80} repeats a label, or has one that no operand has"
        )
    return terms, result


def _einsum_shape(x: Sequence[Spec], *, equation: str, N: int) -> tuple[int, ...]:
    if len(x) != N:
        raise GeError(f"N is {N}, but there are {len(x)} inputs")
    terms, result = _einsum_terms(equation, len(x))
    sizes: dict[str, tuple[int, ...]] = {"*": ()}
    for term, operand in zip(terms, x, strict=True):
        spare = operand.rank - len(term.replace("*", ""))
        if spare < 0 or (spare and "*" not in term):
            raise GeError(f"the subscripts {term.replace('*', '...')!r} do not fit {operand}")
        dims = iter(operand.dims)
        for label in term:
            found = tuple(next(dims) for _ in range(spare if label == "*" else 1))
            sizes[label] = infer.broadcast_shapes(sizes.get(label, ()), found)
    if sizes["*"] and "*" not in result:
        raise GeError(f"the result of equation {equation!r:.80} lacks the '...' that its operands have")
    return tuple(dim for label in result for dim in sizes[label])


@reg_op(
    "Einsum",
    DynamicInput("x", TensorType.NUMBER, holds.FACTOR),
    Output("y", TensorType.NUMBER),
    Attr("equation", str),
    Attr("N", int, count_of="x"),
    infer=infer.shaped(_einsum_shape),
    same_type=("x",),
    kind="matmul",
)
def einsum(x: list[Array], *, equation: str) -> Array:
    """Sums of products, in Einstein's notation as numpy reads it."""
    return np.einsum(equation.replace(" ", ""), *x, optimize="greedy")


def _determinant_shape(x: Spec) -> tuple[int, ...]:
    if x.has_rank and (x.rank < 2 or not fits(x.shape[-1:], x.shape[-2:-1])):
        raise GeError(f"x is {x}, but must end in square matrices")
    return x.shape[:-2] if x.has_rank else x.shape


_DETERMINANT_TYPES = DataType.DT_FLOAT, DataType.DT_DOUBLE, DataType.DT_COMPLEX64, DataType.DT_COMPLEX128


@reg_op(
    "MatrixDeterminant",
    Input("x", _DETERMINANT_TYPES),
    Output("y", _DETERMINANT_TYPES),
    infer=infer.shaped(_determinant_shape),
    kind="other",
)
def matrix_determinant(x: Array) -> Array:
    """The determinant of each matrix in the last two axes."""
    return np.asarray(np.linalg.det(x))
