"""Dropout: drawing a mask, and applying one. Masks of bits put the first element in the lowest bit."""

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.shape_inputs import sizes
from .distributions import SEED_ATTRS
from .philox import Stream, centred, from_attributes, integer, integers

_UINT8 = DataType.DT_UINT8
_X, _Y = Input("x", TensorType.FLOAT), Output("y", TensorType.FLOAT)
_MASKED_SHAPE = Input(
    "shape", TensorType.INDEX, holds.Size(lambda clues: [[*[1] * (clues.length - 1), 8 * clues.y[0]]])
)
_PROB = Input("prob", TensorType.FLOAT, holds.PROBABILITY)
_MASKING = _X, Input("mask", _UINT8), Input("keep_prob", TensorType.FLOAT, holds.PROBABILITY), _Y
_BLOCK_BITS = 128  # a mask is a whole number of these


def _mask_bytes(count: int) -> int:
    return UNKNOWN_DIM if count == UNKNOWN_DIM else -(-count // _BLOCK_BITS) * _BLOCK_BITS // 8


def _mask_shape(shape: Spec) -> list[int]:
    return [UNKNOWN_DIM if shape.value is None else _mask_bytes(infer.product(sizes(shape, "shape")))]


def _probability(value: Array | float, name: str) -> float:
    if np.size(value) != 1:
        raise GeError(f"{name} has {np.size(value)} elements, but needs 1")
    if not 0 <= (number := float(np.asarray(value).item())) <= 1:
        raise GeError(f"{name} is {number}, but must be from 0 to 1")
    return number


def _drawn_mask(shape: Array, prob: Array, stream: Stream) -> Array:
    words = stream.words(8 * _mask_bytes(infer.product(shape.ravel().tolist())))
    keep_prob = _probability(prob, "prob")
    return np.packbits((centred(words) < keep_prob) | (keep_prob == 1), bitorder="little")


def _dropped(x: Array, kept: Array, keep_prob: float) -> Array:
    if kept.size < x.size:
        raise GeError(f"mask covers {kept.size} elements, but x has {x.size}")
    if keep_prob in (0, 1):
        return x if keep_prob else np.zeros_like(x)
    return np.where(kept.ravel()[: x.size].reshape(x.shape), x * (1 / x.dtype.type(keep_prob)), 0)


@reg_op(
    "StatelessDropOutGenMask",
    _MASKED_SHAPE,
    _PROB,
    Input("seed", TensorType.INDEX),
    Input("seed1", TensorType.INDEX),
    OptionalInput("offset", DataType.DT_INT64),
    Output("y", _UINT8),
    infer=infer.shaped(_mask_shape, dtype=_UINT8),
    kind="random",
)
def stateless_drop_out_gen_mask(
    shape: Array, prob: Array, seed: Array, seed1: Array, offset: Array | None
) -> Array:
    """A bit for each element, set with the probability `prob`. As on Ascend 950, `seed1` has no effect."""
    counter = [] if offset is None else integers(offset, "offset", 1 if offset.size == 1 else 2)
    return _drawn_mask(shape, prob, Stream(integer(seed, "seed"), *counter))


@reg_op(
    "DropOutGenMask",
    _MASKED_SHAPE,
    _PROB,
    Output("y", _UINT8),
    *SEED_ATTRS,
    infer=infer.shaped(_mask_shape, dtype=_UINT8),
    kind="random",
)
def drop_out_gen_mask(shape: Array, prob: Array, *, site: Site, **seeds: int) -> Array:
    """Bits set with the probability `prob`, the same in every run. The stream is not the device's."""
    return _drawn_mask(shape, prob, from_attributes(site))


@reg_op("DropOutDoMask", *_MASKING, infer=infer.like("x"), kind="other")
def drop_out_do_mask(x: Array, mask: Array, keep_prob: Array) -> Array:
    """`x / keep_prob` where the element's bit in `mask` is set, and 0 elsewhere."""
    return _dropped(x, np.unpackbits(mask, bitorder="little"), _probability(keep_prob, "keep_prob"))


@reg_op("DropOutDoMaskV3", *_MASKING, infer=infer.like("x"), kind="other")
def drop_out_do_mask_v3(x: Array, mask: Array, keep_prob: Array) -> Array:
    """DropOutDoMask. A longer mask is refused, since Huawei's sources disagree on whether it holds bytes."""
    if mask.size > (most := _mask_bytes(x.size)):
        raise UnsupportedError(
            f"mask has {mask.size} bytes, but only a mask of bits is implemented: {most} bytes"
        )
    return drop_out_do_mask(x, mask, keep_prob)


@reg_op(
    "DropOutDoMaskV3D",
    _X,
    Input("mask", TensorType.BOOL | _UINT8),
    _Y,
    Attr("keep_prob", float),
    infer=infer.like("x"),
    kind="other",
)
def drop_out_do_mask_v3d(x: Array, mask: Array, *, keep_prob: float) -> Array:
    """`x / keep_prob` where the element's byte in `mask` is not 0, and 0 elsewhere."""
    return _dropped(x, mask, _probability(keep_prob, "keep_prob"))


@reg_op(
    "DropOutV3",
    _X,
    OptionalInput("noise_shape", DataType.DT_INT64, holds.OUTPUT_SHAPE),
    Input("p", TensorType.FLOAT, holds.PROBABILITY),
    Input("seed", TensorType.INDEX),
    Input("offset", DataType.DT_INT64),
    _Y,
    Output("mask", _UINT8),
    infer=infer.shaped(lambda x: [x.shape, [_mask_bytes(x.size)]], dtype=("x", _UINT8), format="x"),
    kind="random",
)
def drop_out_v3(
    x: Array, noise_shape: Array | None, p: Array, seed: Array, offset: Array, *, site: Site
) -> tuple[Array, Array]:
    """Drop each element with the probability `p`. As on the device, the half types have another stream."""
    if noise_shape is not None and (noise := noise_shape.ravel().tolist()) not in ([], list(x.shape)):
        raise UnsupportedError(f"noise_shape is {noise}, but only the shape of x is implemented")
    keep_prob = 1 - _probability(p, "p")
    stream = Stream(integer(seed, "seed"), integers(offset, "offset", 2)[1] % 2**64 // 4)
    # Under ge.run.float64 only the desc still tells that x is of a half type.
    types = site.input("x").dtype, site.node.input_descs[0].data_type
    longest = 8 if any(dtypes.widened(dtype) is not dtype for dtype in types) else 4
    kept = centred(stream.runs_of_words(x.size, longest)) <= keep_prob
    padded = np.pad(kept, (0, -x.size % _BLOCK_BITS))
    return _dropped(x, kept, keep_prob), np.packbits(padded, bitorder="little")
