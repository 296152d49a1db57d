"""Each formula takes one element's inputs by name, and returns the state that changes."""

from math import copysign, exp, sqrt
from types import SimpleNamespace

import numpy as np

from ge.registry import catalog

from ...case import Case, Refusal, bf16, f32, random

SIGNED = "var parameters m mg mom linear gradient_accumulator grad gradient delta x1 var_copy"
POSITIVE = "v ms accum accum_update gradient_squared_accumulator max_grad_norm"
VALUES = {
    **{name: random(3, 2, low=-1, high=1, seed=name) for name in SIGNED.split()},
    **{name: random(3, 2, low=1, high=2, seed=name) for name in POSITIVE.split()},
    **{name: f32([0.25]) for name in ("lr", "alpha", "learning_rate", "l2", "epsilon", "beta1_power")},
    **{
        name: f32(0.75) for name in ("momentum", "rho", "beta", "beta1", "l1", "x2", "beta2_power", "logbase")
    },
    **{name: f32(0.5) for name in ("beta2", "weight_decay", "l2_shrinkage", "sign_decay", "step_size")},
    "lr_power": f32(-0.5),
    "stat": f32([[0, 1]] * 3),
    "step": np.int64([2]),
    "global_step": np.int32(1),
    "global_grad_norm": f32(4),
    "indices": np.int32([2, 0, 2]),
}


def threshold(x, limit):
    return 0.0 if abs(x) <= limit else x - copysign(limit, x)


def descent(p):
    return {"var": p.var - p.alpha * p.delta}


def proximal(p):
    return {"var": threshold(p.var - p.alpha * p.delta, p.alpha * p.l1) / (1 + p.alpha * p.l2)}


def momentum(p):
    g = p.x1 * p.x2 if "x1" in vars(p) else p.grad
    accum = p.accum * p.momentum + g
    step = g * p.lr + accum * p.momentum * p.lr if p.use_nesterov else accum * p.lr
    return {"var": p.var - step, "var_copy": vars(p).get("var_copy", 0) - step, "accum": accum}


def keras(p):
    g = p.x1 * p.x2 if "x1" in vars(p) else p.grad
    accum = p.accum * p.momentum - p.lr * g
    return {"var": p.var + (accum * p.momentum - p.lr * g if p.use_nesterov else accum), "accum": accum}


def sgd(p):
    g = p.gradient + p.weight_decay * p.parameters
    if not p.momentum:
        return {"parameters": p.parameters - p.learning_rate * g}
    accum = p.accum * p.momentum + p.stat * g + (1 - p.stat) * (1 - p.dampening) * g
    step = g + accum * p.momentum if p.nesterov else accum
    return {"parameters": p.parameters - p.learning_rate * step, "accum": accum, "stat": 0}


def power_sign(p):
    m = p.m + (1 - p.beta) * (p.grad - p.m)
    return {"var": p.var - p.lr * p.grad * exp(p.logbase) ** copysign(p.sign_decay, m * p.grad), "m": m}


def adagrad(p):
    accum = p.accum + p.update_slots * p.grad**2
    return {"var": p.var - p.lr * p.grad / (sqrt(accum) + vars(p).get("epsilon", 0)), "accum": accum}


def proximal_adagrad(p):
    p.alpha, p.delta = p.lr / sqrt(p.accum + p.grad**2), p.grad
    return proximal(p) | {"accum": p.accum + p.grad**2}


def dual_averaging(p):
    total, squares, t = (
        p.gradient_accumulator + p.grad,
        p.gradient_squared_accumulator + p.grad**2,
        p.global_step,
    )
    var = -threshold(total / t, p.l1) / (p.l2 + sqrt(squares) / (t * p.lr))
    return {"var": var, "gradient_accumulator": total, "gradient_squared_accumulator": squares}


def adadelta(p):
    accum = p.accum + (1 - p.rho) * (p.grad**2 - p.accum)
    update = p.grad * sqrt((p.accum_update + p.epsilon) / (accum + p.epsilon))
    squares = p.accum_update + (1 - p.rho) * (update**2 - p.accum_update)
    return {"var": p.var - p.lr * update, "accum": accum, "accum_update": squares}


def rms_prop(p):
    ms = p.ms + (1 - p.rho) * (p.grad**2 - p.ms)
    mg = p.mg + (1 - p.rho) * (p.grad - p.mg) if "mg" in vars(p) else 0
    mom = p.mom * p.momentum + p.lr * p.grad / sqrt(ms - mg**2 + p.epsilon)
    return {"var": p.var - mom, "mg": mg, "ms": ms, "mom": mom}


def ftrl(p):
    accum = p.accum + p.grad**2
    sigma = (accum**-p.lr_power - p.accum**-p.lr_power) / p.lr
    linear = p.linear + p.grad + (2 * vars(p).get("l2_shrinkage", 0) - sigma) * p.var
    return {
        "var": -threshold(linear, p.l1) / (accum**-p.lr_power / p.lr + 2 * p.l2),
        "accum": accum,
        "linear": linear,
    }


def moments(p, g):
    return p.m + (1 - p.beta1) * (g - p.m), p.v + (1 - p.beta2) * (g**2 - p.v)


def adam(p):
    m, v = moments(p, p.grad)
    ahead = m * p.beta1 + (1 - p.beta1) * p.grad if p.use_nesterov else m
    step = ahead / (1 - p.beta1_power) * sqrt(1 - p.beta2_power) / (sqrt(v) + p.epsilon)
    return {"var": p.var - p.lr * step, "m": m, "v": v}


def adamax(p):
    m, v = moments(p, p.grad)[0], max(p.beta2 * p.v, abs(p.grad))
    return {"var": p.var - p.lr * m / (1 - p.beta1_power) / (v + p.epsilon), "m": m, "v": v}


def adam_w(p):
    if "step" in vars(p):
        p.beta1_power, p.beta2_power, p.epsilon = p.beta1**p.step, p.beta2**p.step, p.eps
    m, v = moments(p, -p.grad if p.maximize else p.grad)
    most = max(v, p.max_grad_norm) if p.amsgrad else v
    step = m / (1 - p.beta1_power * p.beta1) / (sqrt(most) / sqrt(1 - p.beta2_power * p.beta2) + p.epsilon)
    state = {"var": p.var - p.lr * (step + p.weight_decay * p.var), "m": m, "v": v}
    return state | ({"max_grad_norm": most} if p.amsgrad else {})


def adam_v2(p):
    is_bart = p.adam_mode == "mbart_adam"
    m, v = moments(p, p.grad if is_bart else p.grad / p.global_grad_norm)
    step = (p.step_size if is_bart else p.lr) * m / (sqrt(v) + p.epsilon)
    return {"var": p.var * (1 - p.lr * p.weight_decay) - step, "m": m, "v": v}


def inputs_of(op, **changed):
    return [(VALUES | changed)[port.name] for port in catalog.require(op).inputs]


def case(op, formula, attrs=None, **changed):
    """The rule, applied to one element after another. A sparse one takes its rows in turn."""
    declared, attrs = catalog.require(op), attrs or {}
    names, settings = list(declared.input_index), {attr.name: attr.default for attr in declared.attrs} | attrs

    def expected(*inputs):
        given = {name: x.copy() for name, x in zip(names, inputs, strict=True) if x is not None}
        for source, row in enumerate(given.pop("indices", range(3))):
            for column in range(2):
                at = {
                    name: x.item() if x.size == 1 else x[source if name == "grad" else row, column]
                    for name, x in given.items()
                }
                for name, value in formula(SimpleNamespace(**settings | at)).items():
                    if name in given:
                        given[name][row, column] = value
        state = [*(port.name for port in declared.outputs), *declared.updates]
        return [given[name] for name in state if name in given]

    return Case(op, inputs_of(op, **changed), expected, attrs=attrs, note="-".join([*attrs, *changed]))


FORMS = {
    descent: "ApplyGradientDescent",
    proximal: "ApplyProximalGradientDescent",
    momentum: "ApplyMomentum InplaceApplyMomentum FusedMulApplyMomentum FusedMulApplyMomentumExtern",
    keras: "ApplyKerasMomentum InplaceApplyKerasMomentum FusedMulApplyKerasMomentum",
    sgd: "SGD",
    power_sign: "InplaceApplyPowerSign",
    adagrad: "ApplyAdagrad ApplyAdagradD SparseApplyAdagradV2",
    proximal_adagrad: "ApplyProximalAdagrad InplaceApplyProximalAdagrad SparseApplyProximalAdagrad",
    dual_averaging: "InplaceApplyAdagradDA",
    adadelta: "ApplyAdadelta InplaceApplyAdadelta SparseApplyAdadelta",
    rms_prop: "ApplyRMSProp SparseApplyRMSProp ApplyCenteredRMSProp InplaceApplyCenteredRMSProp",
    ftrl: "ApplyFtrl ApplyFtrlV2 SparseApplyFtrl SparseApplyFtrlV2",
    adam: "ApplyAdam ApplyAdamD",
    adamax: "ApplyAdaMax",
    adam_w: "ApplyAdamW ApplyAdamWV2",
}
CLIPPED = case("ApplyAdamV2", adam_v2, max_grad_norm=f32(1))
HALVES = [np.array([1, 2], bf16), np.array([2, 4], bf16), f32(0.5), np.array([1, -4], bf16), f32(0.5)]

CASES = [
    *(case(op, formula) for formula, ops in FORMS.items() for op in ops.split()),
    case("ApplyMomentum", momentum, {"use_nesterov": True}),
    case("ApplyKerasMomentum", keras, {"use_nesterov": True}),
    case("ApplyAdam", adam, {"use_nesterov": True}),
    case("SGD", sgd, {"dampening": 0.25, "weight_decay": 0.5}),
    case("SGD", sgd, {"nesterov": True}),
    case("SGD", sgd, momentum=f32(0)),
    case("ApplyAdagrad", adagrad, {"update_slots": False}),
    case("InplaceApplyAdagradV2", adagrad, {"epsilon": 0.5}),
    case("InplaceApplyAdagradDA", dual_averaging, global_step=np.int64(3), l1=f32(0.125)),
    case("SparseApplyFtrl", ftrl, indices=np.int64([]), grad=random(0, 2)),
    case("ApplyAdamW", adam_w, max_grad_norm=None),
    case("ApplyAdamWV2", adam_w, {"amsgrad": True, "maximize": True, "beta2": 0.875}),
    Case(
        "ApplyAdamV2", CLIPPED.inputs, CLIPPED.outputs
    ),  # as a formula it would get a limit that is not quite 1
    case("ApplyAdamV2", adam_v2, {"adam_mode": "mbart_adam"}, max_grad_norm=None),
    Case("ApplyMomentum", HALVES, [np.array([0, 3], bf16), np.array([2, -2], bf16)], note="wider scalars"),
    Refusal("ApplyAdamV2", inputs_of("ApplyAdamV2", max_grad_norm=f32(2)), "max_grad_norm is 2.0"),
    Refusal(
        "ApplyAdamWV2",
        inputs_of("ApplyAdamWV2", max_grad_norm=None),
        "not connected",
        attrs={"amsgrad": True},
    ),
    Refusal("ApplyAdam", inputs_of("ApplyAdam", m=random(2)), r"var \[3, 2\] and m \[2\]"),
    Refusal("ApplyAdam", inputs_of("ApplyAdam", lr=random(2)), "lr is .* must hold one value"),
    Refusal(
        "SparseApplyFtrl", inputs_of("SparseApplyFtrl", indices=np.int32([0, 3, 1])), r"indices\[1\] is 3"
    ),
    Refusal(
        "SparseApplyFtrl", inputs_of("SparseApplyFtrl", indices=np.int32([0])), "the rows of var at indices"
    ),
]
