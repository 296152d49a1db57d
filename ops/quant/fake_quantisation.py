"""Rounding floats to a grid as quantisation would, for training; and gradients that ignore the rounding."""

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Spec, TensorType, infer, reg_op

from .._shared.axes import require_single
from .._shared.quantisation import along, divided, round_half_away
from .._shared.summation import total
from ..nn.normalisation import float_inputs, float_outputs

_GRID = (Attr("num_bits", int, 8, choices=range(2, 17)), Attr("narrow_range", bool, False))
_RANGE = (Attr("min", float, -6.0), Attr("max", float, 6.0))


def _nudged(x: Array, min: Array, max: Array, steps: int) -> tuple[Array, Array, Array]:
    """The range, moved so that 0 is on its grid; and its width."""
    min, max = along(x, -1, min, "min"), along(x, -1, max, "max")
    if (min > max).any():
        raise GeError(f"min must not exceed max, but does by {(min - max).max():g}")
    step = (max - min) / steps
    zero = round_half_away(np.clip(divided(-min, step), 0, steps))
    return -zero * step, (steps - zero) * step, max - min


def fake_quant(x: Array, min: Array, max: Array, *, num_bits: int, narrow_range: bool) -> Array:
    """Clip `x` and round it to `2 ** num_bits` levels, or one fewer, from about `min` to about `max`."""
    steps = 2**num_bits - 1 - narrow_range
    low, high, width = _nudged(x, min, max, steps)
    return np.floor(np.clip(x, low, high) * divided(np.asarray(steps, x.dtype), width) + 0.5) * (
        width / steps
    )


def fake_quant_gradient(
    dy: Array, x: Array, min: Array, max: Array, *, num_bits: int, narrow_range: bool
) -> tuple[Array, ...]:
    """`dy` where `x` is in range, and its sums below and above the range. An empty range passes it all."""
    low, high, width = _nudged(x, min, max, 2**num_bits - 1 - narrow_range)
    low, high = np.where(width == 0, -np.inf, low), np.where(width == 0, np.inf, high)
    axes = tuple(range(x.ndim - (min.size != 1)))
    sums = (total(np.where(outside, dy, 0), axes).reshape(min.shape) for outside in (x < low, x > high))
    return dy * ((x >= low) & (x <= high)), *sums


def _passed(gradients: Spec, x: Spec) -> Spec:
    return x.like(shape=infer.same_shape(gradients=gradients.shape, x=x.shape))


def _gradient_rule(gradients: Spec, x: Spec, min: Spec, max: Spec) -> list[Spec]:
    return [_passed(gradients, x), *[min.like(shape=infer.same_shape(min=min.shape, max=max.shape))] * 2]


for _type, _stem in (
    ("FakeQuantWithMinMaxVars", "backprop"),
    ("FakeQuantWithMinMaxVarsPerChannel", "backprops"),
):
    _inputs = float_inputs("x", "min", "max")
    reg_op(
        _type, *_inputs, *float_outputs("y"), *_GRID, infer=infer.like(), kind="other", discontinuous=True
    )(fake_quant)
    reg_op(
        f"{_type}Gradient",
        *float_inputs("gradients"),
        *_inputs,
        *float_outputs("backprops_wrt_x", f"{_stem}_wrt_min", f"{_stem}_wrt_max"),
        *_GRID,
        infer=_gradient_rule,
        kind="reduction",
    )(fake_quant_gradient)


@reg_op(
    "FakeQuantWithMinMaxArgs",
    *float_inputs("x"),
    *float_outputs("y"),
    *_RANGE,
    *_GRID,
    infer=infer.like(),
    kind="elementwise",
    discontinuous=True,
)
def fake_quant_args(x: Array, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Array:
    """FakeQuantWithMinMaxVars with the range in attributes."""
    return fake_quant(x, *np.array([[min], [max]], x.dtype), num_bits=num_bits, narrow_range=narrow_range)


@reg_op(
    "FakeQuantWithMinMaxArgsGradient",
    *float_inputs("gradients", "x"),
    *float_outputs("y"),
    *_RANGE,
    *_GRID,
    infer=_passed,
    kind="elementwise",
)
def fake_quant_args_gradient(
    dy: Array, x: Array, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Array:
    """`gradients` where `x` is in the range of FakeQuantWithMinMaxArgs, and 0 elsewhere."""
    bounds = np.array([[min], [max]], x.dtype)
    return fake_quant_gradient(dy, x, *bounds, num_bits=num_bits, narrow_range=narrow_range)[0]


_MASK = TensorType.FLOAT | TensorType.BOOL
_MASKS = ("clamp_min_mask", "clamp_max_mask")


def _ulq_rule(x: Spec, clamp_min: Spec, clamp_max: Spec) -> list[Spec]:
    require_single(clamp_min, "clamp_min")
    require_single(clamp_max, "clamp_max")
    return [x.like()] * 4


@reg_op(
    "ActsULQ",
    *float_inputs("x", "clamp_min", "clamp_max"),
    *float_outputs("y", *_MASKS, "x_clamped_loss"),
    Attr("fixed_min", bool, False),
    Attr("num_bits", int, 8, choices=(8,)),
    infer=_ulq_rule,
    kind="other",
    discontinuous=True,
)
def acts_ulq(
    x: Array, clamp_min: Array, clamp_max: Array, *, fixed_min: bool, num_bits: int
) -> tuple[Array, ...]:
    """`x` rounded to a grid over a learnt range; where it is within each bound; and the rounding error."""
    steps = 2**num_bits - 1
    low = np.minimum(clamp_min.reshape(()), 0) * (not fixed_min)
    step = (np.maximum(clamp_max.reshape(()), steps * 2.0**-23) - low) / steps
    first = np.rint(low / step)
    bottom, top = first * step, (first + steps) * step
    levels, is_above, is_below = np.clip(x, bottom, top) / step, x >= bottom, x <= top
    error = np.where(is_above & is_below, np.rint(levels) - levels, first - low / step)
    return np.rint(levels) * step, is_above, is_below, error / steps


@reg_op(
    "ActsULQInputGrad",
    Input("y_grad", TensorType.FLOAT),
    *(Input(name, _MASK) for name in _MASKS),
    Output("x_grad", TensorType.FLOAT),
    infer=infer.broadcast(),
    kind="elementwise",
)
def acts_ulq_input_grad(dy: Array, clamp_min_mask: Array, clamp_max_mask: Array) -> Array:
    """`y_grad` times both masks of ActsULQ."""
    return dy * (clamp_min_mask * clamp_max_mask)


def act_ulq_clamp_min_grad(dy: Array, mask: Array, loss: Array) -> Array:
    """The sum of `y_grad * (1 - clamp_min_mask - x_clamped_loss)`."""
    return np.asarray(np.sum(dy * (1 - mask.astype(dy.dtype) - loss), dtype=np.float64))


def act_ulq_clamp_max_grad(dy: Array, mask: Array, loss: Array) -> Array:
    """The sum of `y_grad * (x_clamped_loss + |clamp_max_mask|)`."""
    return np.asarray(np.sum(dy * (loss + np.abs(mask)), dtype=np.float64))


def _bound_rule(y_grad: Spec, mask: Spec, loss: Spec) -> Spec:
    infer.same_shape(y_grad=y_grad.shape, mask=mask.shape, x_clamped_loss=loss.shape)
    return Spec(y_grad.dtype, ())


for _bound, _kernel in (("min", act_ulq_clamp_min_grad), ("max", act_ulq_clamp_max_grad)):
    reg_op(
        f"ActULQClamp{_bound.title()}Grad",
        Input("y_grad", TensorType.FLOAT),
        Input(f"clamp_{_bound}_mask", _MASK),
        Input("x_clamped_loss", TensorType.FLOAT),
        Output(f"clamp_{_bound}_grad", TensorType.FLOAT),
        infer=_bound_rule,
        kind="reduction",
    )(_kernel)
