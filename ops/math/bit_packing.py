"""Packing one test of each element into bits, eight to a byte. The order of the bits differs by operator."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.elementwise import ORDERED, unary

FAMILY = "logic"

_BYTE = DataType.DT_UINT8


def _bytes_for(x: Spec) -> int:
    return UNKNOWN_DIM if x.size < 0 else (x.size + 7) // 8


def _in_rows(count: int, size: int) -> tuple[int, int]:
    if size < 1 or (count > 0 and count % size):
        raise GeError(f"attribute 'size' is {size}, but must be positive and divide the {count} results")
    return size, UNKNOWN_DIM if count < 0 else count // size


@reg_op(
    "SignBitsPack",
    *unary(TensorType.FLOAT, TensorType(_BYTE)),
    Attr("size", int),
    infer=infer.shaped(lambda x, *, size: _in_rows(_bytes_for(x), size), _BYTE),
    kind="other",
)
def sign_bits_pack(x: Array, *, size: int) -> Array:
    """Whether each element is negative, highest bit first, filled up with ones, in `size` rows."""
    return (~np.packbits(~(x < 0).ravel())).reshape(size, -1)


@reg_op(
    "SignBitsUnpack",
    Input("x", _BYTE, holds.BITS),
    Output("y", TensorType.FLOAT),
    Attr("size", int),
    Attr("dtype", DataType, type_of="y"),
    infer=infer.shaped(lambda x, *, size: _in_rows(8 * x.size, size), "dtype"),
    kind="other",
)
def sign_bits_unpack(x: Array, *, size: int) -> Array:
    """1 for each set bit and -1 for each other, lowest bit first, in `size` rows.

    It does not undo SignBitsPack: GE's kernels differ in the order of the bits, and in what a set one means.
    """
    return (2.0 * np.unpackbits(x, bitorder="little") - 1).reshape(size, -1)


def _compared_shape(x: Spec, threshold: Spec) -> tuple[int, ...]:
    require_single(threshold, "threshold")
    if not x.dims or max(x.dims[-1], 0) % 8:
        raise GeError(f"x is {x}, but its last dim must be a multiple of 8")
    return *x.dims[:-1], UNKNOWN_DIM if x.dims[-1] < 0 else x.dims[-1] // 8


@reg_op(
    "CompareAndBitpack",
    Input("x", ORDERED),
    Input("threshold", ORDERED),
    Output("y", _BYTE),
    infer=infer.shaped(_compared_shape, _BYTE),
    promote=("x", "threshold"),
    kind="other",
)
def compare_and_bitpack(x: Array, threshold: Array) -> Array:
    """Whether each element is above `threshold`, highest bit first."""
    return np.packbits(x > threshold.reshape(()), -1)


@reg_op(
    "ReluV2",
    *unary(TensorType.REAL),
    Output("mask", _BYTE),
    infer=lambda x: (x.like(), Spec(_BYTE, (_bytes_for(x),))),
    kind="other",
    rounds_once=True,
)
def relu_v2(x: Array) -> tuple[Array, Array]:
    """Relu, and a vector of bytes that tells which elements are positive, lowest bit first."""
    return np.maximum(x, 0), np.packbits((x > 0).ravel(), bitorder="little")


def _masked_rule(gradients: Spec, mask: Spec) -> Spec:
    if gradients.is_static and mask.is_static:
        # Some chips give the mask five dims, in an order that this is not.
        is_in_order = mask.rank == 1 or mask.shape[:-1] == gradients.shape[:-1]
        if mask.size != _bytes_for(gradients) or not is_in_order:
            raise GeError(f"mask is {mask}, but must hold a bit for each element of {gradients}, in order")
    return gradients.like()


@reg_op(
    "ReluGradV2",
    Input("gradients", TensorType.REAL),
    Input("mask", _BYTE, holds.BITS),
    Output("backprops", TensorType.REAL),
    infer=_masked_rule,
    kind="other",
    rounds_once=True,
)
def relu_grad_v2(dy: Array, mask: Array) -> Array:
    """The gradient of ReluV2, from its mask."""
    return np.where(np.unpackbits(mask, count=dy.size, bitorder="little").reshape(dy.shape), dy, 0)
