"""Rotary position embeddings: `x * cos + rotated(x) * sin`, where the modes pair other elements of a head."""

from contextlib import suppress

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import Attr, OptionalInput, Output, Spec, TensorType, infer, reg_op
from ge.registry.traits import unless

from ..nn.normalisation import float_inputs

_MODES = ("half", "interleave", "quarter", "interleave-half")


def rope(x: Array, cos: Array, sin: Array, mode: str = "half") -> Array:
    """Each pair (a, b) becomes (a cos - b sin, b cos + a sin).

    `half` pairs the halves of the last axis, `quarter` the halves of each half, and `interleave` neighbours.
    `interleave-half` first moves the even elements to the front, and leaves them there.
    """
    width, parts = x.shape[-1], 4 if mode == "quarter" else 2
    if width % parts:
        raise GeError(f"a head has size {width}, but the rotary mode {mode!r} needs a multiple of {parts}")
    _check_angles(x.shape, cos.shape, sin.shape)
    if mode == "interleave-half":
        x = np.concatenate([x[..., ::2], x[..., 1::2]], -1)
    runs = (width // 2, 2, 1) if mode == "interleave" else (parts // 2, 2, width // parts)
    pairs = x.reshape(*x.shape[:-1], *runs)
    rotated = np.stack([-pairs[..., 1, :], pairs[..., 0, :]], -2).reshape(x.shape)
    return np.asarray(x * cos + rotated * sin)


def _check_angles(x: tuple[int, ...], *angles: tuple[int, ...]) -> None:
    for shape in angles:
        trailing = zip(shape[::-1], x[::-1], strict=False)
        is_too_large = len(shape) > len(x) or any(
            own != 1 and not fits([own], [dim]) for own, dim in trailing
        )
        if is_too_large or not x or not fits(shape[-1:], x[-1:]):
            raise GeError(f"cos and sin must broadcast to {list(x)} and be as wide, but one is {list(shape)}")


def _like_x(x: Spec, cos: Spec, sin: Spec) -> Spec:
    with suppress(infer.NotKnown):
        _check_angles(x.dims, cos.dims, sin.dims)
    return x.like()


@reg_op(
    "RotaryMul", *float_inputs("x", "r1", "r2"), Output("y", TensorType.FLOAT), infer=_like_x, kind="other"
)
def rotary_mul(x: Array, r1: Array, r2: Array) -> Array:
    """Rotate the halves of the last axis against each other. `r1` is the cosine and `r2` the sine."""
    return rope(x, r1, r2)


@reg_op(
    "RotaryMulGrad",
    *float_inputs("x", "r1", "r2", "dy"),
    *(Output(name, TensorType.FLOAT) for name in ("dx", "dr1", "dr2")),
    Attr("need_backward", bool, True, inert=True),
    infer=lambda x, r1, r2, dy: [_like_x(x, r1, r2), r1.like(), r2.like()],
    kind="other",
    switched_off=unless(dr1="need_backward", dr2="need_backward"),
)
def rotary_mul_grad(x: Array, r1: Array, r2: Array, dy: Array) -> list[Array]:
    """The gradients of RotaryMul. Those of `r1` and `r2` are summed over the axes that were broadcast."""
    infer.same_shape(x=x.shape, dy=dy.shape)

    def rotated(values: Array) -> Array:
        return rope(values, np.zeros_like(r1), np.ones_like(r2))

    def summed(values: Array, like: Array) -> Array:
        axes = [axis for axis in range(-x.ndim, 0) if axis < -like.ndim or like.shape[axis] == 1]
        return values.sum(tuple(axes)).reshape(like.shape)

    return [dy * r1 - rotated(dy * r2), summed(dy * x, r1), summed(dy * rotated(x), r2)]


@reg_op(
    "InterleaveRope",
    *float_inputs("x", "cos", "sin"),
    Output("y", TensorType.FLOAT),
    infer=_like_x,
    kind="other",
)
def interleave_rope(x: Array, cos: Array, sin: Array) -> Array:
    """Move the even elements of the last axis to the front, then rotate its halves against each other."""
    return rope(x, cos, sin, "interleave-half")


@reg_op(
    "RotaryPositionEmbedding",
    *float_inputs("x", "cos", "sin"),
    OptionalInput("rotate", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("mode", int, 0, choices=range(len(_MODES))),
    infer=_like_x,
    kind="other",
)
def rotary_position_embedding(x: Array, cos: Array, sin: Array, rotate: Array | None, *, mode: int) -> Array:
    """Rotate by halves (`mode` 0), neighbours (1), quarters (2), as InterleaveRope (3), or by `rotate`."""
    if rotate is None:
        return rope(x, cos, sin, _MODES[mode])
    if mode > 1:
        raise UnsupportedError(f"input 'rotate' is connected, but is not implemented for mode {mode}")
    if rotate.shape != x.shape[-1:] * 2:
        raise GeError(f"rotate has shape {list(rotate.shape)}, but must be {list(x.shape[-1:] * 2)}")
    return np.asarray(x * cos + x @ rotate * sin)


def _like_both(query: Spec, key: Spec, cos: Spec, sin: Spec) -> list[Spec]:
    return [_like_x(query, cos, sin), _like_x(key, cos, sin)]


@reg_op(
    "ApplyRotaryPosEmb",
    *float_inputs("query", "key", "cos", "sin"),
    Output("query", TensorType.FLOAT),
    Output("key", TensorType.FLOAT),
    Attr("layout", int, 1, choices=range(1, 5), inert=True),  # cos has one head, so it broadcasts in each
    Attr("rotary_mode", str, "half", choices=_MODES[:3]),
    infer=_like_both,
    kind="other",
)
def apply_rotary_pos_emb(
    query: Array, key: Array, cos: Array, sin: Array, *, rotary_mode: str
) -> tuple[Array, Array]:
    """Rotate `query` and `key` in place.

    Results round once, to even. An NPU rounds bfloat16 ties away from zero, and may not widen float16.
    """
    return rope(query, cos, sin, rotary_mode), rope(key, cos, sin, rotary_mode)
