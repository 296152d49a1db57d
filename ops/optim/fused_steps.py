"""The parts of Adam, LAMB and LARS that GE fuses from chains of arithmetic. All their inputs broadcast.

GE names the ports after the nodes that were fused. The kernels name them for what they hold.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, TensorType, holds, infer, reg_op

_Formula = Callable[..., tuple[Array, ...]]


def _step(
    type: str, inputs: str, outputs: str, *attrs: Attr, like: str | None = None
) -> Callable[[_Formula], _Formula]:
    """A `+` marks an input that is not negative. Outputs have the type of `like`, or of the first input."""
    ports = [
        Input(name.removesuffix("+"), TensorType.FLOAT, holds.NON_NEGATIVE if name.endswith("+") else None)
        for name in inputs.split()
    ]

    def declare(formula: _Formula) -> _Formula:
        def kernel(*operands: Array, site: Site, **values: Any) -> tuple[Array, ...]:
            results, shape = formula(*operands, **values), site.output.shape
            return tuple(y if y.shape == shape else np.broadcast_to(y, shape).copy() for y in results)

        kernel.__doc__ = formula.__doc__
        returned = (Output(name, TensorType.FLOAT) for name in outputs.split())
        reg_op(type, *ports, *returned, *attrs, infer=infer.broadcast(dtype=like), kind="elementwise")(kernel)
        return formula

    return declare


def _moments(m: Array, v: Array, grad: Array, square: Array, *weights: Array) -> tuple[Array, Array]:
    """The `weights` are beta1, 1 - beta1, beta2 and 1 - beta2."""
    return m * weights[0] + grad * weights[1], v * weights[2] + square * weights[3]


_ADAM = "input0 input1+ input2 input3 input4 mul0_x mul1_x mul2_x+ mul3_x+"
_NEW, _IN_PLACE = "output0 output1 output2", "input1 input2 input3"


@_step("AdamApplyOneWithDecay", f"{_ADAM} mul4_x add2_y+", _NEW)
@_step("AdamApplyOneWithDecayAssign", f"{_ADAM} mul4_x add2_y+", _IN_PLACE)
def adam_with_decay(
    grad: Array, v: Array, m: Array, var: Array, lr: Array, *others: Array
) -> tuple[Array, ...]:
    """The new v, m and var of Adam with weight decay and no bias correction."""
    *weights, weight_decay, epsilon = others
    m, v = _moments(m, v, grad, grad * grad, *weights)
    return v, m, var - lr * (m / (np.sqrt(v) + epsilon) + weight_decay * var)


@_step("AdamApplyOne", f"{_ADAM} add2_y+", _NEW)
@_step("AdamApplyOneAssign", f"{_ADAM} add2_y+", _IN_PLACE)
def adam(grad: Array, v: Array, m: Array, var: Array, lr: Array, *others: Array) -> tuple[Array, ...]:
    """The new v, m and var of Adam with no bias correction."""
    *weights, epsilon = others
    m, v = _moments(m, v, grad, grad * grad, *weights)
    return v, m, var - lr * m / (np.sqrt(v) + epsilon)


@_step(
    "LambApplyOptimizerAssign",
    "grad inputv+ inputm input3 mul0_x+ mul1_x mul2_x+ mul3_x+ add2_y+ "
    "steps+ do_use_weight weight_decay_rate",
    "output0 inputv inputm",
)
def lamb_direction(grad: Array, v: Array, m: Array, var: Array, *others: Array) -> tuple[Array, ...]:
    """LAMB's direction, which is Adam's with bias correction and weight decay, and the new v and m."""
    *weights, epsilon, steps, uses_decay, weight_decay = others
    m, v = _moments(m, v, grad, grad * grad, *weights)
    mean, square = m / (1 - weights[0] ** steps), v / (1 - weights[2] ** steps)
    return mean / (np.sqrt(square) + epsilon) + var * weight_decay * uses_decay, v, m


_NEXT_MV = (
    "input_mul3+ input_mul2+ input_realdiv1+ input_mul1 input_mul0 input_realdiv0+ input_mul4 "
    "mul0_x mul1_sub mul2_x+ mul3_sub1+ mul4_x add2_y+"
)


@_step("LambNextMV", _NEXT_MV, "y1 y2 y3 y4")
def lamb_next(*operands: Array) -> tuple[Array, ...]:
    """LAMB's decayed direction (epsilon under the root), m, v, and its plain one (epsilon beside it)."""
    square, v, v_correction, grad, m, m_correction, var, *weights, weight_decay, epsilon = operands
    m, v = _moments(m, v, grad, square, *weights)
    mean, square = m / m_correction, v / v_correction
    return var * weight_decay + mean / np.sqrt(square + epsilon), m, v, mean / (np.sqrt(square) + epsilon)


@_step("LambNextMVWithDecay", _NEXT_MV, "y1 y2 y3 y4")
def lamb_next_with_decay(*operands: Array) -> tuple[Array, ...]:
    """LambNextMV with weight decay in both directions."""
    *first, plain = lamb_next(*operands)
    var, weight_decay = operands[6], operands[-2]
    return *first, var * weight_decay + plain


@_step("LambNextRight", "input_square input_mul2+ mul2_x+ mul3_x+ truediv1_recip+ add2_y", "y1 y2")
def lamb_divisor(
    grad: Array, v: Array, beta2: Array, rest: Array, correction: Array, epsilon: Array
) -> tuple[Array, ...]:
    """The new v, and sqrt(v * truediv1_recip) + add2_y."""
    v = v * beta2 + grad * grad * rest
    return v, np.sqrt(v * correction) + epsilon


@_step("LambUpdateWithLrV2", "x1 x2 x3 x4 x5 greater_y select_e", "y", like="x4")
def lamb_update(
    var_norm: Array, norm: Array, lr: Array, direction: Array, var: Array, least: Array, otherwise: Array
) -> tuple[Array, ...]:
    """x5 - x3 * ratio * x4. The ratio is x1 / x2 if both are above `greater_y`, and else `select_e`."""
    return (var - lr * np.where((var_norm > least) & (norm > least), var_norm / norm, otherwise) * direction,)


@_step("LambApplyWeightAssign", "input0 input1 input2 input3 input_param", "input_param", like="input_param")
def lamb_assign(*operands: Array) -> tuple[Array, ...]:
    """input_param -= input2 * ratio * input3. The ratio is input0 / input1 if both are positive, or 1."""
    return lamb_update(*operands, 0, 1)


@_step(
    "LambUpdateWithLr",
    "input_greater1 input_greater_realdiv input_realdiv input_mul0 input_mul1 input_sub "
    "greater_y select_e minimum_y",
    "y",
    like="input_mul1",
)
def clipped_lamb_update(*operands: Array) -> tuple[Array, ...]:
    """LAMB's step, with its ratio of norms kept between `greater_y` and `minimum_y`."""
    tested, var_norm, norm, lr, direction, var, least, otherwise, most = operands
    ratio = np.where((tested > least) & (var_norm > least), var_norm / norm, otherwise)
    return (var - np.maximum(np.minimum(ratio, most), least) * lr * direction,)


@_step(
    "LarsV2Update",
    "w g w_square_sum+ g_square_sum+ weight_decay+ learning_rate+",
    "g_new",
    Attr("hyperpara", float, 0.001),
    Attr("epsilon", float, 1e-5),
    Attr("use_clip", bool, False),
)
def lars(*operands: Array, hyperpara: float, epsilon: float, use_clip: bool) -> tuple[Array, ...]:
    """The decayed gradient times LARS's trust ratio, or with `use_clip` times min(ratio / rate, 1)."""
    w, g, w_squares, g_squares, weight_decay, lr = operands
    trust = (
        hyperpara * np.sqrt(w_squares) / (weight_decay * np.sqrt(w_squares) + np.sqrt(g_squares) + epsilon)
    )
    return ((g + weight_decay * w) * (np.clip(trust / lr, 0, 1) if use_clip else trust),)
