"""One step of each optimiser, as a function that knows nothing of ports.

A rule takes by position its state and then a gradient, and by name its scalars and attributes. It returns the
new state. The names are GE's.
"""

from typing import Any, TypeAlias

import numpy as np

from ge.error import UnsupportedError
from ge.graph.dtypes import Array

State: TypeAlias = tuple[Any, ...]
Scalar: TypeAlias = Any  # an input with no axes, or an attribute


def _average(old: Array, new: Array, decay: Scalar) -> Array:
    """One step of an exponential moving average."""
    return np.asarray(decay * old + (1 - decay) * new)


def _shrunk(x: Array, by: Scalar) -> Array:
    """`x` moved towards 0, but not past it."""
    return np.asarray(np.sign(x) * np.maximum(np.abs(x) - by, 0))


def gradient_descent(var: Array, delta: Array, *, alpha: Scalar) -> State:
    """Gradient descent: var -= alpha * delta."""
    return (var - alpha * delta,)


def proximal_descent(var: Array, delta: Array, *, alpha: Scalar, l1: Scalar, l2: Scalar) -> State:
    """Gradient descent, followed by the shrinking that L1 and L2 penalties call for."""
    return (_shrunk(var - alpha * delta, alpha * np.maximum(l1, 0)) / (1 + alpha * l2),)


def heavy_ball(
    var: Array, accum: Array, grad: Array, *, lr: Scalar, momentum: Scalar, use_nesterov: bool
) -> State:
    """Momentum: accum = momentum * accum + grad, and var -= lr * accum."""
    accum = momentum * accum + grad
    return var - lr * (grad + momentum * accum if use_nesterov else accum), accum


def keras_momentum(var: Array, accum: Array, grad: Array, *, lr: Scalar, **others: Scalar) -> State:
    """Momentum as in Keras: accum = momentum * accum - lr * grad, and var += accum."""
    return heavy_ball(var, accum, -lr * grad, lr=-1, **others)


def scaled_heavy_ball(var: Array, accum: Array, x1: Array, *, x2: Scalar, **others: Scalar) -> State:
    """ApplyMomentum with the gradient x1 * x2."""
    return heavy_ball(var, accum, x1 * x2, **others)


def scaled_keras_momentum(var: Array, accum: Array, x1: Array, *, x2: Scalar, **others: Scalar) -> State:
    """ApplyKerasMomentum with the gradient x1 * x2."""
    return keras_momentum(var, accum, x1 * x2, **others)


def copied_heavy_ball(var: Array, var_copy: Array, accum: Array, x1: Array, **others: Scalar) -> State:
    """ApplyMomentum with the gradient x1 * x2, which moves `var_copy` by as much as `var`."""
    step, accum = scaled_heavy_ball(np.zeros_like(var), accum, x1, **others)
    return var + step, var_copy + step, accum


def sgd(
    parameters: Array,
    accum: Array,
    stat: Array,
    gradient: Array,
    *,
    learning_rate: Scalar,
    momentum: Scalar,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
) -> State:
    """PyTorch's SGD. `stat` is 1 until the first step, which is not dampened. Only momentum writes slots."""
    grad = gradient + weight_decay * parameters if weight_decay else gradient
    velocity = momentum * accum + grad * (1 - (1 - stat) * dampening if dampening else 1)
    parameters = parameters - learning_rate * (grad + momentum * velocity if nesterov else velocity)
    return (parameters, velocity, np.zeros_like(stat)) if momentum else (parameters, accum, stat)


def power_sign(
    var: Array, m: Array, grad: Array, *, lr: Scalar, logbase: Scalar, sign_decay: Scalar, beta: Scalar
) -> State:
    """PowerSign: a longer step where the gradient has the sign of its moving average, and else a shorter."""
    m = _average(m, grad, beta)
    return var - lr * np.exp(logbase * sign_decay * np.sign(m) * np.sign(grad)) * grad, m


def adagrad(
    var: Array, accum: Array, grad: Array, *, lr: Scalar, update_slots: bool, epsilon: Scalar = 0
) -> State:
    """Adagrad: accum += grad * grad, and var -= lr * grad / (sqrt(accum) + epsilon)."""
    accum = accum + grad * grad if update_slots else accum
    return var - lr * grad / (np.sqrt(accum) + epsilon), accum


def proximal_adagrad(var: Array, accum: Array, grad: Array, *, lr: Scalar, **penalties: Scalar) -> State:
    """Proximal gradient descent at Adagrad's learning rate."""
    accum = accum + grad * grad
    return *proximal_descent(var, grad, alpha=lr / np.sqrt(accum), **penalties), accum


def dual_averaging(
    var: Array,
    gradient_accumulator: Array,
    gradient_squared_accumulator: Array,
    grad: Array,
    *,
    lr: Scalar,
    l1: Scalar,
    l2: Scalar,
    global_step: Scalar,
) -> State:
    """Adagrad with dual averaging, which makes `var` anew from the sums of the gradients and squares."""
    total, squares = gradient_accumulator + grad, gradient_squared_accumulator + grad * grad
    return -lr * _shrunk(total, l1 * global_step) / (l2 * global_step * lr + np.sqrt(squares)), total, squares


def adadelta(
    var: Array, accum: Array, accum_update: Array, grad: Array, *, lr: Scalar, rho: Scalar, epsilon: Scalar
) -> State:
    """Adadelta."""
    accum = _average(accum, grad * grad, rho)
    update = np.sqrt(accum_update + epsilon) / np.sqrt(accum + epsilon) * grad
    return var - lr * update, accum, _average(accum_update, update * update, rho)


def rms_prop(
    var: Array,
    ms: Array,
    mom: Array,
    grad: Array,
    *,
    lr: Scalar,
    rho: Scalar,
    momentum: Scalar,
    epsilon: Scalar,
    mean: Scalar = 0,
) -> State:
    """RMSProp with momentum. As in TensorFlow, epsilon is added under the root."""
    ms = _average(ms, grad * grad, rho)
    mom = momentum * mom + lr * grad / np.sqrt(ms - mean * mean + epsilon)
    return var - mom, ms, mom


def centered_rms_prop(
    var: Array, mg: Array, ms: Array, mom: Array, grad: Array, *, rho: Scalar, **others: Scalar
) -> State:
    """RMSProp that divides by the gradient's deviation from its moving average `mg`."""
    mg = _average(mg, grad, rho)
    var, ms, mom = rms_prop(var, ms, mom, grad, rho=rho, mean=mg, **others)
    return var, mg, ms, mom


def ftrl(
    var: Array,
    accum: Array,
    linear: Array,
    grad: Array,
    *,
    lr: Scalar,
    l1: Scalar,
    l2: Scalar,
    lr_power: Scalar,
    l2_shrinkage: Scalar = 0,
) -> State:
    """FTRL-Proximal (follow the regularised leader)."""
    grown = accum + grad * grad
    before, after = accum**-lr_power / lr, grown**-lr_power / lr
    linear = linear + grad + 2 * l2_shrinkage * var - (after - before) * var
    return (
        np.where(np.abs(linear) <= l1, 0, (np.sign(linear) * l1 - linear) / (after + 2 * l2)),
        grown,
        linear,
    )


def _moments(m: Array, v: Array, grad: Array, beta1: Scalar, beta2: Scalar) -> tuple[Array, Array]:
    return _average(m, grad, beta1), _average(v, grad * grad, beta2)


def adam(
    var: Array,
    m: Array,
    v: Array,
    grad: Array,
    *,
    beta1_power: Scalar,
    beta2_power: Scalar,
    lr: Scalar,
    beta1: Scalar,
    beta2: Scalar,
    epsilon: Scalar,
    use_nesterov: bool,
) -> State:
    """Adam as in TensorFlow, where the powers are those of this step and correct the learning rate."""
    m, v = _moments(m, v, grad, beta1, beta2)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    return var - rate * (_average(m, grad, beta1) if use_nesterov else m) / (np.sqrt(v) + epsilon), m, v


def adamax(
    var: Array,
    m: Array,
    v: Array,
    grad: Array,
    *,
    beta1_power: Scalar,
    lr: Scalar,
    beta1: Scalar,
    beta2: Scalar,
    epsilon: Scalar,
) -> State:
    """AdaMax: Adam with a decaying maximum of |grad| in place of its root mean square."""
    m, v = _average(m, grad, beta1), np.maximum(beta2 * v, np.abs(grad))
    return var - lr / (1 - beta1_power) * m / (v + epsilon), m, v


def adam_w(
    var: Array,
    m: Array,
    v: Array,
    max_grad_norm: Array | None,
    grad: Array,
    *,
    beta1_power: Scalar,
    beta2_power: Scalar,
    lr: Scalar,
    weight_decay: Scalar,
    beta1: Scalar,
    beta2: Scalar,
    epsilon: Scalar,
    amsgrad: bool,
    maximize: bool,
) -> State:
    """PyTorch's AdamW. The powers are the last step's. `amsgrad` keeps the largest `v` in `max_grad_norm`."""
    m, v = _moments(m, v, -grad if maximize else grad, beta1, beta2)
    spread = v
    if amsgrad and max_grad_norm is not None:
        spread = max_grad_norm = np.maximum(max_grad_norm, v)
    step = m / (1 - beta1_power * beta1) / (np.sqrt(spread / (1 - beta2_power * beta2)) + epsilon)
    return var * (1 - lr * weight_decay) - lr * step, m, v, max_grad_norm


def counted_adam_w(
    var: Array,
    m: Array,
    v: Array,
    max_grad_norm: Array | None,
    grad: Array,
    *,
    step: Scalar,
    eps: float,
    **others: Scalar,
) -> State:
    """PyTorch's AdamW, after `step` earlier steps. `amsgrad` keeps the largest `v` in `max_grad_norm`."""
    if others["amsgrad"] and max_grad_norm is None:
        raise UnsupportedError("attribute 'amsgrad' is set, but input 'max_grad_norm' is not connected")
    powers = {f"{name}_power": np.float64(others[name]) ** step for name in ("beta1", "beta2")}
    return adam_w(var, m, v, max_grad_norm, grad, epsilon=eps, **powers, **others)


def uncorrected_adam(
    var: Array,
    m: Array,
    v: Array,
    grad: Array,
    *,
    lr: Scalar,
    beta1: Scalar,
    beta2: Scalar,
    epsilon: Scalar,
    max_grad_norm: Scalar,
    global_grad_norm: Scalar,
    weight_decay: Scalar,
    step_size: Scalar,
    adam_mode: str,
) -> State:
    """Adam with weight decay and no bias correction. Mode `adam` clips; `mbart_adam` has `step_size`."""
    if adam_mode == "adam" and max_grad_norm is not None:
        # The manual scales the gradient to the norm max_grad_norm, and the kernel to 1.
        if global_grad_norm > min(max_grad_norm, 1) and max_grad_norm != 1:
            raise UnsupportedError(f"max_grad_norm is {max_grad_norm}, but clipping is implemented only to 1")
        grad = grad / np.maximum(global_grad_norm, 1) if np.isfinite(global_grad_norm) else grad
    m, v = _moments(m, v, grad, beta1, beta2)
    rate = step_size if adam_mode == "mbart_adam" and step_size is not None else lr
    return var - rate * m / (np.sqrt(v) + epsilon) - lr * weight_decay * var, m, v
