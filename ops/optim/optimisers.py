"""The operators that apply an update rule to a whole tensor, or to some of its rows."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.indexing import checked
from . import update_rules as rules

_Rule = Callable[..., rules.State]

_SQUARES = "v ms accum accum_update gradient_squared_accumulator max_grad_norm"
_RATES = "lr alpha learning_rate l1 l2 l2_shrinkage epsilon weight_decay step global_step"
_DECAYS = "beta beta1 beta2 beta1_power beta2_power rho momentum"
_HOLDS: dict[str, holds.Holds] = {
    **dict.fromkeys(f"{_SQUARES} {_RATES}".split(), holds.NON_NEGATIVE),
    **dict.fromkeys(_DECAYS.split(), holds.PROBABILITY),
    "indices": holds.index("var", distinct=True),
}
_TYPES = {"indices": TensorType.INDEX, "step": TensorType.REAL, "global_step": TensorType.REAL}


def _input(entry: str) -> Input:
    name = entry.removesuffix("?")
    return (Input if name == entry else OptionalInput)(
        name, _TYPES.get(name, TensorType.FLOAT), _HOLDS.get(name)
    )


def _state_shape(tensors: Mapping[str, Spec | None], indices: Spec | None) -> tuple[int, ...]:
    """The one shape of the state. The gradient, which comes last, has it too, or a row for each index."""
    shapes = {name: spec.shape for name, spec in tensors.items() if spec}
    if indices is None:
        return infer.same_shape(**shapes)
    grad, shape = shapes.pop("grad"), infer.same_shape(**shapes)
    if not shape:
        raise GeError("var is a scalar, but needs an axis of rows")
    if indices.has_rank and indices.rank != 1:
        raise GeError(f"indices is {indices}, but must be a vector")
    if indices.has_rank and any(spec and spec.has_rank for spec in list(tensors.values())[:-1]):
        infer.same_shape(grad=grad, **{"the rows of var at indices": (*indices.dims, *shape[1:])})
    return shape


def _apply_to_rows(
    rule: _Rule, tensors: list[Array], indices: Array, scalars: Mapping[str, Any]
) -> rules.State:
    """A row that is named twice takes two steps, so each round takes the first use that is left of each."""
    *state, grad = (tensor.copy() for tensor in tensors)
    rows = checked(indices, len(state[0]), axis=0, of="var", wrap=False)
    left = np.arange(len(rows))
    while left.size:
        chosen, first = np.unique(rows[left], return_index=True)
        stepped = rule(*(tensor[chosen] for tensor in state), grad[left[first]], **scalars)
        for tensor, new in zip(state, stepped, strict=True):
            tensor[chosen] = new
        left = np.delete(left, first)
    return tuple(state)


def _optimiser(type: str, rule: _Rule, inputs: str, outputs: int, *attrs: Attr) -> None:
    """Declare an operator that updates all the rule's state, and has `outputs` for the first of it."""
    ports = list(map(_input, inputs.split()))
    names = [port.name for port in ports]
    parameters = inspect.signature(rule).parameters.values()
    tensors = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    scalars = [name for name in names if name not in (*tensors, "indices")]
    returned, slots, is_sparse = tensors[:outputs], tensors[outputs:-1], "indices" in names

    def shapes(*operands: Spec | None) -> list[Spec]:
        given: dict[str, Any] = dict(zip(names, operands, strict=True))
        for name in scalars:
            require_single(given[name], name)
        shape = _state_shape({name: given[name] for name in tensors}, given.get("indices"))
        return [given[name].like(shape=shape) for name in returned]

    def kernel(*operands: Array, use_locking: bool = False, **values: Any) -> rules.State:
        given = dict(zip(names, operands, strict=True))
        values |= {name: None if given[name] is None else given[name].reshape(()) for name in scalars}
        arrays = [given[name] for name in tensors]
        return (
            _apply_to_rows(rule, arrays, given["indices"], values) if is_sparse else rule(*arrays, **values)
        )

    kernel.__doc__ = f"{rule.__doc__} Only the rows at `indices` change." if is_sparse else rule.__doc__
    signature: tuple[Input | Output | Attr, ...] = (
        *ports,
        *(Output(name, TensorType.FLOAT) for name in returned),
        *attrs,
    )
    reg_op(type, *signature, infer=shapes, kind="other" if is_sparse else "elementwise", updates=slots)(
        kernel
    )


_LOCKING = Attr("use_locking", bool, False, inert=True)
_NESTEROV, _UPDATE_SLOTS = Attr("use_nesterov", bool, False), Attr("update_slots", bool, True)
_ADAM_W_FLAGS = Attr("amsgrad", bool, False), Attr("maximize", bool, False)

_MOMENTUM, _SCALED = "var accum lr grad momentum", "var accum lr x1 momentum x2"
_ADAGRAD, _PROXIMAL = "var accum lr grad", "var accum lr l1 l2 grad"
_ADADELTA = "var accum accum_update lr rho epsilon grad"
_RMS_PROP = "ms mom lr rho momentum epsilon grad"
_FTRL = "var accum linear grad"
_ADAM = "var m v beta1_power beta2_power lr beta1 beta2 epsilon grad"

_optimiser("ApplyGradientDescent", rules.gradient_descent, "var alpha delta", 1, _LOCKING)
_optimiser("ApplyProximalGradientDescent", rules.proximal_descent, "var alpha l1 l2 delta", 1, _LOCKING)

_optimiser("ApplyMomentum", rules.heavy_ball, _MOMENTUM, 1, _NESTEROV, _LOCKING)
_optimiser("InplaceApplyMomentum", rules.heavy_ball, _MOMENTUM, 2, _NESTEROV, _LOCKING)
_optimiser("FusedMulApplyMomentum", rules.scaled_heavy_ball, _SCALED, 2, _NESTEROV, _LOCKING)
_optimiser(
    "FusedMulApplyMomentumExtern", rules.copied_heavy_ball, f"{_SCALED} var_copy", 3, _NESTEROV, _LOCKING
)
_optimiser("ApplyKerasMomentum", rules.keras_momentum, _MOMENTUM, 1, _LOCKING, _NESTEROV)
_optimiser("InplaceApplyKerasMomentum", rules.keras_momentum, _MOMENTUM, 2, _LOCKING, _NESTEROV)
_optimiser("FusedMulApplyKerasMomentum", rules.scaled_keras_momentum, _SCALED, 2, _LOCKING, _NESTEROV)
_optimiser("InplaceApplyPowerSign", rules.power_sign, "var m lr logbase sign_decay beta grad", 2, _LOCKING)
_optimiser(
    "SGD",
    rules.sgd,
    "parameters gradient learning_rate accum momentum stat",
    1,
    Attr("dampening", float, 0.0),
    Attr("weight_decay", float, 0.0),
    Attr("nesterov", bool, False),
)

_optimiser("ApplyAdagrad", rules.adagrad, _ADAGRAD, 1, _UPDATE_SLOTS, _LOCKING)
_optimiser("ApplyAdagradD", rules.adagrad, _ADAGRAD, 2, _UPDATE_SLOTS, _LOCKING)
_optimiser(
    "InplaceApplyAdagradV2", rules.adagrad, _ADAGRAD, 2, Attr("epsilon", float), _UPDATE_SLOTS, _LOCKING
)
_optimiser(
    "SparseApplyAdagradV2", rules.adagrad, "var accum lr epsilon grad indices", 2, _LOCKING, _UPDATE_SLOTS
)
_optimiser("ApplyProximalAdagrad", rules.proximal_adagrad, _PROXIMAL, 1, _LOCKING)
_optimiser("InplaceApplyProximalAdagrad", rules.proximal_adagrad, _PROXIMAL, 2, _LOCKING)
_optimiser("SparseApplyProximalAdagrad", rules.proximal_adagrad, f"{_PROXIMAL} indices", 2, _LOCKING)
_optimiser(
    "InplaceApplyAdagradDA",
    rules.dual_averaging,
    "var gradient_accumulator gradient_squared_accumulator grad lr l1 l2 global_step",
    3,
    _LOCKING,
)

_optimiser("ApplyAdadelta", rules.adadelta, _ADADELTA, 1, _LOCKING)
_optimiser("InplaceApplyAdadelta", rules.adadelta, _ADADELTA, 3, _LOCKING)
_optimiser("SparseApplyAdadelta", rules.adadelta, f"{_ADADELTA} indices", 3, _LOCKING)

_optimiser("ApplyRMSProp", rules.rms_prop, f"var {_RMS_PROP}", 1, _LOCKING)
_optimiser("SparseApplyRMSProp", rules.rms_prop, f"var {_RMS_PROP} indices", 3, _LOCKING)
_optimiser("ApplyCenteredRMSProp", rules.centered_rms_prop, f"var mg {_RMS_PROP}", 1, _LOCKING)
_optimiser("InplaceApplyCenteredRMSProp", rules.centered_rms_prop, f"var mg {_RMS_PROP}", 4, _LOCKING)

_optimiser("ApplyFtrl", rules.ftrl, f"{_FTRL} lr l1 l2 lr_power", 1, _LOCKING)
_optimiser("ApplyFtrlV2", rules.ftrl, f"{_FTRL} lr l1 l2 l2_shrinkage lr_power", 1, _LOCKING)
_optimiser("SparseApplyFtrl", rules.ftrl, f"{_FTRL} indices lr l1 l2 lr_power", 3, _LOCKING)
_optimiser("SparseApplyFtrlV2", rules.ftrl, f"{_FTRL} indices lr l1 l2 l2_shrinkage lr_power", 3, _LOCKING)

_optimiser("ApplyAdam", rules.adam, _ADAM, 1, _LOCKING, _NESTEROV)
_optimiser("ApplyAdamD", rules.adam, _ADAM, 3, _LOCKING, _NESTEROV)
_optimiser("ApplyAdaMax", rules.adamax, "var m v beta1_power lr beta1 beta2 epsilon grad", 1, _LOCKING)
_optimiser(
    "ApplyAdamV2",
    rules.uncorrected_adam,
    "var m v lr beta1 beta2 epsilon grad max_grad_norm? global_grad_norm weight_decay step_size?",
    3,
    Attr("adam_mode", str, "adam", choices=("adam", "mbart_adam")),
)
_optimiser(
    "ApplyAdamW",
    rules.adam_w,
    "var m v beta1_power beta2_power lr weight_decay beta1 beta2 epsilon grad max_grad_norm?",
    3,
    *_ADAM_W_FLAGS,
)
_optimiser(
    "ApplyAdamWV2",
    rules.counted_adam_w,
    "var m v grad step max_grad_norm?",
    0,
    *(Attr(name, float, 0.1) for name in ("lr", "beta1", "beta2", "weight_decay", "eps")),
    *_ADAM_W_FLAGS,
)
