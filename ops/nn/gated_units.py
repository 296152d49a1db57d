"""Gated linear units and their gradients: one half of x, through an activation, scales the other half."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import chosen_axis
from .._shared.elementwise import unary
from .._shared.summation import total
from .activation import gelu_v2, sigmoid, swish
from .activation_gradients import gelu_grad_v2, swish_slope

FAMILY = "activation"

_FLOAT = TensorType.FLOAT
_DIM = Attr("dim", int, -1)
_GROUP_INDEX = OptionalInput("group_index", TensorType.INDEX, holds.NON_NEGATIVE)


def halved(x: Spec, *, dim: int = -1) -> list[int]:
    dims, axis = list(x.dims), chosen_axis(x, dim, "dim")
    if not dims or (dims[axis] > 0 and dims[axis] % 2):
        raise GeError(f"x is {x}, which cannot be halved along axis {axis}")
    if dims[axis] != UNKNOWN_DIM:
        dims[axis] //= 2
    return dims


_HALVED = infer.shaped(halved, format="x")


def _gradient_rule(dy: Spec, x: Spec, *, dim: int = -1) -> Spec:
    if x.has_rank:
        infer.same_shape(**{"the gradient": dy.shape, "half of x": halved(x, dim=dim)})
    return x.like()


@reg_op("GLU", *unary(_FLOAT), _DIM, infer=_HALVED, kind="other")
def glu(x: Array, *, dim: int) -> Array:
    """The first half of `x` along `dim`, times the sigmoid of the second half."""
    linear, gate = np.split(x, 2, dim)
    return linear * sigmoid(gate)


def glu_grad(dy: Array, x: Array, *, dim: int) -> Array:
    """The gradient of GLU."""
    linear, gate = np.split(x, 2, dim)
    passed = dy * sigmoid(gate)
    return np.concatenate([passed, passed * linear * sigmoid(-gate)], dim)


@reg_op("SwiGlu", *unary(_FLOAT), _DIM, infer=_HALVED, kind="other")
def swi_glu(x: Array, *, dim: int) -> Array:
    """Swish of the first half of `x` along `dim`, times the second half."""
    gate, linear = np.split(x, 2, dim)
    return swish(gate, scale=1) * linear


def swi_glu_grad(dy: Array, x: Array, *, dim: int) -> Array:
    """The gradient of SwiGlu."""
    gate, linear = np.split(x, 2, dim)
    return np.concatenate([dy * swish_slope(gate) * linear, dy * swish(gate, scale=1)], dim)


for _type, _kernel in (("GLUGrad", glu_grad), ("SwiGluGrad", swi_glu_grad)):
    reg_op(
        _type,
        Input("y_grad", _FLOAT),
        Input("x", _FLOAT),
        Output("x_grad", _FLOAT),
        _DIM,
        infer=_gradient_rule,
        promote=("y_grad", "x"),
        kind="other",
    )(_kernel)

_APPROXIMATIONS = ("none", "tanh")
_GE_GLU_ATTRS = _DIM, Attr("approximate", int, 1, choices=(0, 1)), Attr("activate_left", bool, False)


@reg_op("GeGluV2", *unary(_FLOAT), Output("gelu", _FLOAT), *_GE_GLU_ATTRS, infer=_HALVED, kind="other")
def ge_glu(x: Array, *, dim: int, approximate: int, activate_left: bool) -> tuple[Array, Array]:
    """GELU of one half of `x` along `dim`, times the other; and that GELU, by tanh if `approximate`."""
    gate, linear = np.split(x, 2, dim)[:: 1 if activate_left else -1]
    gelu = gelu_v2(gate, approximate=_APPROXIMATIONS[approximate])
    return linear * gelu, gelu


def _ge_glu_grad_rule(dy: Spec, x: Spec, gelu: Spec, *, dim: int) -> Spec:
    infer.same_shape(dy=dy.shape, gelu=gelu.shape)
    return _gradient_rule(dy, x, dim=dim)


@reg_op(
    "GeGluGradV2",
    Input("dy", _FLOAT),
    Input("x", _FLOAT),
    Input("gelu", _FLOAT),
    Output("dx", _FLOAT),
    *_GE_GLU_ATTRS,
    infer=_ge_glu_grad_rule,
    promote=("dy", "x", "gelu"),
    kind="other",
)
def ge_glu_grad(
    dy: Array, x: Array, gelu: Array, *, dim: int, approximate: int, activate_left: bool
) -> Array:
    """The gradient of GeGluV2."""
    order = 1 if activate_left else -1
    gate, linear = np.split(x, 2, dim)[::order]
    d_gate = gelu_grad_v2(dy * linear, gate, approximate=_APPROXIMATIONS[approximate])
    return np.concatenate([d_gate, dy * gelu][::order], dim)


def in_groups(y: Array, group_index: Array | None, dim: int) -> Array:
    """`y` with zeros in the rows past those that the groups count. The axes before `dim` number the rows."""
    if group_index is None:
        return y
    if (group_index < 0).any():
        raise GeError(f"group_index holds {group_index.min()}, but counts of rows cannot be negative")
    leading = y.shape[:dim]
    rows = np.arange(math.prod(leading)).reshape(leading + (1,) * (y.ndim - len(leading)))
    return np.where(rows < group_index.sum(), y, 0)


def _halves(x: Array, dim: int, interleaved: bool) -> list[Array]:
    """Views of the gate and of the linear part."""
    if not interleaved:
        return np.split(x, 2, dim)
    return [x.swapaxes(0, dim)[start::2].swapaxes(0, dim) for start in (0, 1)]


_CLIPPED_ATTRS = (
    _DIM,
    Attr("alpha", float, 1.702),
    Attr("limit", float, 7.0),
    Attr("bias", float, 1.0),
    Attr("interleaved", bool, True),
)


@reg_op(
    "ClippedSwiglu",
    Input("x", _FLOAT),
    _GROUP_INDEX,
    Output("y", _FLOAT),
    *_CLIPPED_ATTRS,
    Attr("clamp_mode", int, 0, choices=(0, 1)),
    infer=_HALVED,
    kind="other",
)
def clipped_swiglu(
    x: Array,
    group_index: Array | None,
    *,
    dim: int,
    alpha: float,
    limit: float,
    bias: float,
    interleaved: bool,
    clamp_mode: int,
) -> Array:
    """SwiGlu with both halves clipped, and `bias` added to the linear one. Rows in no group give 0."""
    gate, linear = _halves(x, dim, interleaved)
    if clamp_mode:
        opened = np.minimum(swish(gate, scale=1), limit)
        return in_groups(opened * np.clip(linear, -limit, limit), group_index, dim)
    opened = swish(np.minimum(gate, limit), scale=alpha)
    return in_groups(opened * (np.clip(linear, -limit, limit) + bias), group_index, dim)


@reg_op(
    "ClippedSwigluGrad",
    Input("grad_y", _FLOAT),
    Input("x", _FLOAT),
    _GROUP_INDEX,
    Output("grad_x", _FLOAT),
    *_CLIPPED_ATTRS,
    infer=_gradient_rule,
    promote=("grad_y", "x"),
    kind="other",
)
def clipped_swiglu_grad(
    dy: Array,
    x: Array,
    group_index: Array | None,
    *,
    dim: int,
    alpha: float,
    limit: float,
    bias: float,
    interleaved: bool,
) -> Array:
    """The gradient of ClippedSwiglu with `clamp_mode` 0. A value at the limit passes it."""
    gate, linear = _halves(x, dim, interleaved)
    clipped, dx = np.minimum(gate, limit), np.empty_like(x)
    d_gate, d_linear = _halves(dx, dim, interleaved)
    d_gate[...] = (
        dy * (np.clip(linear, -limit, limit) + bias) * swish_slope(alpha * clipped) * (gate <= limit)
    )
    d_linear[...] = dy * swish(clipped, scale=alpha) * (np.abs(linear) <= limit)
    return in_groups(dx, group_index, dim)


def _row_weights(weight: Array | None, x: Array) -> Array | int:
    if weight is None:
        return 1
    if weight.size != (rows := math.prod(x.shape[:-1])):
        raise GeError(f"weight has {weight.size} elements, but x has {rows} rows")
    return weight.reshape(*x.shape[:-1], 1)


def _clamped_halves(x: Array, limit: float) -> tuple[Array, Array]:
    gate, linear = np.split(x, 2, -1)
    return (np.minimum(gate, limit), np.clip(linear, -limit, limit)) if limit > 0 else (gate, linear)


@reg_op(
    "SwigluGroup",
    Input("x", _FLOAT),
    OptionalInput("weight", _FLOAT),
    _GROUP_INDEX,
    Output("y", _FLOAT),
    Attr("clamp_limit", float, -1.0),
    infer=_HALVED,
    kind="other",
)
def swiglu_group(x: Array, weight: Array | None, group_index: Array | None, *, clamp_limit: float) -> Array:
    """SwiGlu of each row, clipped first if there is a limit, times its weight. Rows in no group give 0."""
    if not (clamp_limit > 0 or clamp_limit == -1):
        raise GeError(f"attribute 'clamp_limit' is {clamp_limit}, but must be positive, or -1 for no limit")
    gate, linear = _clamped_halves(x, clamp_limit)
    return in_groups(swish(gate, scale=1) * linear * _row_weights(weight, x), group_index, -1)


def _swiglu_group_grad_rule(dy: Spec, x: Spec, weight: Spec | None, y: Spec | None) -> tuple[Spec, Spec]:
    if (weight is None) != (y is None):
        raise GeError("inputs 'weight' and 'y_origin' must be connected together")
    infer.same_shape(grad_y=dy.shape, y_origin=(y or dy).shape)
    return _gradient_rule(dy, x), weight.like() if weight else Spec(DataType.DT_FLOAT, (0,))


@reg_op(
    "SwigluGroupGrad",
    Input("grad_y", _FLOAT),
    Input("x", _FLOAT),
    OptionalInput("weight", _FLOAT),
    OptionalInput("y_origin", _FLOAT),
    _GROUP_INDEX,
    Output("grad_x", _FLOAT),
    Output("grad_weight", _FLOAT),
    Attr("clamp_limit", float, 0.0),
    infer=_swiglu_group_grad_rule,
    promote=("grad_y", "x"),
    kind="other",
)
def swiglu_group_grad(
    dy: Array,
    x: Array,
    weight: Array | None,
    y: Array | None,
    group_index: Array | None,
    *,
    clamp_limit: float,
) -> tuple[Array, Array]:
    """The gradients of SwigluGroup. `y_origin` is its output before the weights are applied."""
    clamped = np.concatenate(_clamped_halves(x, clamp_limit), -1)
    dx = swi_glu_grad(dy * _row_weights(weight, x), clamped, dim=-1)
    if clamp_limit > 0:
        gate, linear = np.split(x, 2, -1)
        dx = dx * np.concatenate([gate < clamp_limit, np.abs(linear) < clamp_limit], -1)
    d_weight = np.empty(0) if weight is None or y is None else total(dy * y, (-1,)).reshape(weight.shape)
    return in_groups(dx, group_index, -1), d_weight
