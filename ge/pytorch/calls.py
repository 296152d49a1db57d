"""The `torch_npu.npu_*` calls, declared from the wheel's schemas so that they can be traced."""

import importlib
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..error import UnsupportedError
from . import gradients
from .tensors import has_memory

_SCHEMAS = "csrc/aten/npu_native_functions_by_codegen.yaml"
_npu = torch.ops.npu
_library = torch.library.Library("npu", "FRAGMENT")

# The internal format is the device's own affair, and changes no value.
_EAGER: dict[str, Callable[..., Any]] = {
    "npu_format_cast": lambda tensor, *_, **__: tensor.clone(),
    "npu_format_cast_": lambda tensor, *_, **__: tensor,
    "get_npu_format": lambda tensor: 2,  # ND
}


def declare(package: Path, torch_npu: ModuleType) -> None:
    """Define every call in `torch.ops.npu`, and put it in `torch_npu`."""
    text = (package / _SCHEMAS).read_text(encoding="utf-8")
    custom = re.split(r"^\w+:$", text.partition("\ncustom:\n")[2], flags=re.MULTILINE)[0]
    lines = re.findall(r"^[- ] func: (.*)", custom, re.MULTILINE)
    schemas = {line.partition("(")[0]: torch._C.parse_schema(line) for line in lines}
    for line in lines:
        _library.define(line)
    vars(torch_npu).update({schema.name: getattr(_npu, schema.name) for schema in schemas.values()})
    # The wheel's own shape functions. PyTorch takes none for a call that has a composite kernel already.
    for module in ("_meta_registrations", "_fake_registrations"):
        importlib.import_module(f"torch_npu.op_plugin.meta.{module}")
    for name, schema in schemas.items():
        twin = name[:-1] if name.endswith("_") else f"{name}_functional"
        if schema.name in _EAGER:
            _library.impl(name, _EAGER[schema.name], "CPU")
        elif schema.is_mutable and twin in schemas:
            _library.impl(name, _through(twin, schema), "CompositeImplicitAutograd")
        else:
            _library.impl(name, _refusal(schema.name), "CPU")
            gradients.register(name, _library)


def _refusal(name: str) -> Callable[..., None]:
    def refuse(*arguments: object, **keywords: object) -> None:
        raise UnsupportedError(
            f"torch_npu.{name} was called outside a compiled graph, where it needs a device: ge-run runs it "
            "only in code that torch.compile gives to torchair (fullgraph=True shows what breaks a graph)"
        )

    return refuse


def _through(twin: str, schema: Any) -> Callable[..., Any]:
    """An in-place call, as its twin that returns the new values after any results. torchair expects this."""
    written = [at for at, each in enumerate(schema.arguments) if each.alias_info and each.alias_info.is_write]

    def call(*arguments: Any, **keywords: Any) -> Any:
        if has_memory(torch.utils._pytree.tree_leaves(arguments)[0]):
            _refusal(schema.name)()
        values = getattr(_npu, twin)(*arguments, **keywords)
        values = values if isinstance(values, tuple) else (values,)
        for at, value in zip(written, values[-len(written) :], strict=True):
            target = arguments[at] if at < len(arguments) else keywords[schema.arguments[at].name]
            for old, new in (
                zip(target, value, strict=True) if isinstance(target, list) else [(target, value)]
            ):
                old.copy_(new)
        if not schema.returns:
            return None
        results = values[: -len(written)] or arguments[:1]
        return results[0] if len(schema.returns) == 1 else results

    return call
