"""The backward passes of `torch_npu.npu_*` calls, which torch_npu has only in its native code."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from ..error import UnsupportedError

# For each call that torchair can convert with its backward pass, the gradients of its first arguments. A rule
# is given the gradient of the first output, the outputs and the arguments.
_npu = torch.ops.npu
_GRADIENTS: dict[str, Callable[..., Any]] = {
    "fast_gelu": lambda dy, y, x: [_npu.npu_fast_gelu_backward(dy, x)],
    "npu_fast_gelu": lambda dy, y, x: [_npu.npu_fast_gelu_backward(dy, x)],
    "npu_gelu": lambda dy, y, x, **keywords: [_npu.npu_gelu_backward(dy, x, **keywords)],
    "npu_swiglu": lambda dy, y, x, dim: [_npu.npu_swiglu_backward(dy, x, dim)],
    "npu_rms_norm": lambda dy, y, x, gamma, epsilon: _npu.npu_rms_norm_backward(dy, x, gamma, y[1]),
    "npu_rotary_mul": lambda dy, y, *arguments: _npu.npu_rotary_mul_backward(dy, *arguments[:4]),
    "npu_dtype_cast": lambda dy, y, x, *_: [dy.to(x.dtype)],
    "npu_fusion_attention": lambda *arguments: _attention_gradients(*arguments),
}


def register(name: str, library: torch.library.Library) -> None:
    """Give a call its gradients. Without any, PyTorch would train on as if they were zero."""
    if name in _GRADIENTS:
        _register_rule(name, _GRADIENTS[name], library)
        return

    def call(*arguments: Any, **keywords: Any) -> Any:
        packet, _, overload = name.partition(".")
        with torch._C._AutoDispatchBelowAutograd():
            results = getattr(getattr(_npu, packet), overload or "default")(*arguments, **keywords)
        trained = [x for x in tree_leaves((arguments, keywords)) if torch.is_tensor(x) and x.requires_grad]
        if not trained or not torch.is_grad_enabled():
            return results
        return tree_map_only(torch.Tensor, lambda y: _NoGradient.apply(packet, y, *trained), results)

    library.impl(name, call, "Autograd")


class _NoGradient(torch.autograd.Function):  # type: ignore[misc]
    """Fails only when a backward pass runs. That is when it is converted, though it is traced earlier."""

    @staticmethod
    def forward(ctx: Any, name: str, result: torch.Tensor, *inputs: torch.Tensor) -> torch.Tensor:
        ctx.name, ctx.inputs = name, [(x.shape, x.dtype) for x in inputs]
        return result.detach()

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[Any, ...]:
        return None, None, *(_missing_gradient(dy, ctx.name, shape, dtype) for shape, dtype in ctx.inputs)


def _refuse(dy: object, name: str, *others: object) -> NoReturn:
    raise UnsupportedError(f"torch_npu.{name} has no backward pass that torchair can convert")


_missing_gradient = torch.library.custom_op(
    "ge_run::missing_gradient",
    _refuse,
    mutates_args=(),
    schema="(Tensor dy, str name, SymInt[] shape, ScalarType dtype) -> Tensor",
)
_missing_gradient.register_fake(lambda dy, name, shape, dtype: dy.new_empty(shape, dtype=dtype))


def add_converter(torchair: Any) -> None:
    torchair.register_fx_node_ge_converter(torch.ops.ge_run.missing_gradient.default)(_refuse)


def _register_rule(name: str, rule: Callable[..., Any], library: torch.library.Library) -> None:
    def remember(ctx: Any, inputs: Any, output: Any, keyword_only_inputs: Any = None) -> None:
        values = [*inputs, *(output if isinstance(output, tuple) else [output])]
        ctx.save_for_backward(*(value if torch.is_tensor(value) else None for value in values))
        ctx.others = [None if torch.is_tensor(value) else value for value in values]
        ctx.count, ctx.keywords = len(inputs), keyword_only_inputs or {}

    def backward(ctx: Any, dy: torch.Tensor, *others: object) -> tuple[Any, ...]:
        values = [
            x if saved is None else saved for saved, x in zip(ctx.saved_tensors, ctx.others, strict=True)
        ]
        gradients = [
            *rule(dy, values[ctx.count :], *values[: ctx.count], **ctx.keywords),
            *[None] * ctx.count,
        ]
        return tuple(
            x if is_needed else None for x, is_needed in zip(gradients, ctx.needs_input_grad, strict=False)
        )

    torch.library.register_autograd(f"npu::{name}", backward, setup_context=remember, lib=library)


def _attention_gradients(dy: torch.Tensor, outputs: list[Any], *arguments: Any) -> Any:
    names = [each.name for each in _npu.npu_fusion_attention.default._schema.arguments]
    given = dict(zip(names, arguments, strict=True)) | {
        "dy": dy,
        "scale_value": arguments[names.index("scale")],
    }
    given |= zip(("attention_in", "softmax_max", "softmax_sum", "softmax_in"), outputs, strict=False)
    taken = {each.name for each in _npu.npu_fusion_attention_grad.default._schema.arguments}
    return _npu.npu_fusion_attention_grad(**{name: given[name] for name in given.keys() & taken})[:3]
