"""What `import torch_npu` and `import torchair` find: a stand-in, and the wheel's own package."""

import enum
import functools
import importlib
import importlib.util
import re
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import torch

from ..error import GeError
from . import attention, calls, checking, device, engine, gradients, npu, profiler

_CANN_VERSION = "9.0.0"  # converters choose operators by it
# torch_npu numbers its types as ACL does, from 256 on.
_DTYPES = {
    "float": 0,
    "float32": 0,
    "float16": 1,
    "int8": 2,
    "int32": 3,
    "uint8": 4,
    "int16": 6,
    "uint16": 7,
    "uint32": 8,
    "int64": 9,
    "uint64": 10,
    "float64": 11,
    "bool": 12,
    "bfloat16": 27,
    "int4": 29,
    "hifloat8": 34,
    "float8_e5m2": 35,
    "float8_e4m3fn": 36,
    "float8_e8m0fnu": 37,
    "float4_e2m1fn_x2": 40,
    "float4_e1m2fn_x2": 41,
}
# The first of torch_npu's numbers for each family of chips.
_SOC_VERSIONS = {"910A": 100, "310": 200, "310P": 200, "910B": 220, "310B": 240, "910_93": 250, "950": 260}
_QUANTISED_LAYERS = {
    "linear_a8w8_quant": "LinearA8W8Quant",
    "linear_quant": "LinearQuant",
    "linear_weight_quant": "LinearWeightQuant",
    "quant_conv2d": "QuantConv2d",
}
_Format = enum.IntEnum(
    "_Format", {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_NZ": 29}
)


@functools.cache
def install(package: Path) -> None:
    """`package` is the folder torch_npu of the wheel."""
    if loaded := [name for name in ("torch_npu", "torchair") if name in sys.modules]:
        raise GeError(
            f"{loaded[0]} is imported already, so ge-run cannot stand in for it: call ge.pytorch.enable() "
            "before `import torch`, or use `ge-run torch SCRIPT`"
        )
    # PyTorch says this of every backward graph, to torchair's authors.
    warnings.filterwarnings("ignore", "Your compiler for AOTAutograd is returning a function")
    device.install(npu)
    attention.install()
    _make_torch_npu(package)
    sys.meta_path.insert(0, _TorchairFinder(package / "dynamo" / "torchair"))
    torch._dynamo.register_backend(_default_backend, "npu")
    torch._dynamo.register_backend(npu.refuse_graph_capture, "npugraph_ex")


def _default_backend(*arguments: Any, **keywords: Any) -> Any:
    return importlib.import_module("torchair").get_npu_backend()(*arguments, **keywords)


def _add(name: str, module: ModuleType | None = None, /, **members: Any) -> ModuleType:
    """Make a module importable under `name`."""
    module = module or importlib.util.module_from_spec(ModuleSpec(name, None, is_package=True))
    vars(module).update(members)
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    if parent in sys.modules:
        setattr(sys.modules[parent], child, module)
    return module


def _make_torch_npu(package: Path) -> None:
    version = re.findall(r"\d[\w.+]*", (package / "version.py").read_text(encoding="utf-8"))[0]
    dtypes = {name: 256 + number for name, number in _DTYPES.items()}
    torch_npu = _add("torch_npu", **dtypes, __version__=version, Format=_Format, __getattr__=_missing)
    for parent in ("torch_npu", "torch"):
        _add(f"{parent}.npu", npu)
        _add(
            f"{parent}.npu.amp",
            autocast=npu.autocast,
            GradScaler=functools.partial(torch.amp.GradScaler, "cpu"),
        )
    _add(
        "torch_npu.npu.utils",
        get_cann_version=lambda module="": _CANN_VERSION,
        _is_gte_cann_version=_is_new_as,
        is_support_inf_nan=npu.is_support_inf_nan,
    )
    _add("torch_npu.npu._backends", get_soc_version=lambda: _SOC_VERSIONS[engine.settings.chip.family])
    _add("torch_npu.profiler", profiler)
    _add("torch_npu.utils")
    codes = enum.Enum("codes", "PARAM TYPE VALUE PTR INTERNAL MEMORY NOT_SUPPORT NOT_FOUND UNAVAIL")
    suffixes = dict.fromkeys(("ops_error", "graph_error", "pta_error"), lambda code: "")
    _add("torch_npu.utils._error_code", ErrCode=codes, **suffixes)
    _add("torch_npu.dynamo", __getattr__=_torchair_by_its_other_name)
    _add("torch_npu.dynamo._deterministic_guard", install_npu_deterministic_level_guard=lambda: False)
    _add("torch_npu.contrib", __getattr__=_contributed)
    _add("torch_npu.op_plugin", __path__=[str(package / "op_plugin")])
    calls.declare(package, torch_npu)
    # torchair looks for these layers in a model whose weights it is to convert.
    layers = _add("torch_npu.contrib.module", __path__=[str(package / "contrib" / "module")])
    for name, layer in _QUANTISED_LAYERS.items():
        setattr(layers, layer, getattr(importlib.import_module(f"{layers.__name__}.{name}"), layer))


def _missing(name: str) -> NoReturn:
    raise AttributeError(f"ge-run's stand-in for torch_npu has no {name!r}")


def _is_new_as(version: str, module: str = "") -> bool:
    ours, theirs = ([int(x) for x in each.split(".")[:2]] for each in (_CANN_VERSION, version))
    return ours >= theirs


def _torchair_by_its_other_name(name: str) -> ModuleType:
    if name != "torchair":
        raise AttributeError(name)
    return importlib.import_module(name)


def _contributed(name: str) -> ModuleType:
    if name != "transfer_to_npu":
        raise AttributeError(name)
    device.transfer_from_cuda(npu)
    return _add(f"torch_npu.contrib.{name}")


class _TorchairFinder:
    """Imports torchair when the program does, since it reads variables that a program may set before that."""

    def __init__(self, folder: Path) -> None:
        self._file = str(folder / "__init__.py")

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if f"{name}.".startswith("torch_npu.dynamo.torchair."):
            return ModuleSpec(name, _AliasLoader())
        if name != "torchair":
            return None
        return importlib.util.spec_from_file_location(
            name, self._file, loader=_TorchairLoader(name, self._file)
        )


class _AliasLoader(Loader):
    """Gives torchair's modules under their names in the wheel too, without running any twice."""

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.removeprefix("torch_npu.dynamo."))


class _TorchairLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        _add("torchair.core._torchair", engine)
        _add("torchair.core._npu_graph_executor")
        # torchair's handlers would make the process ignore both signals.
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        super().exec_module(module)
        for number, handler in handlers.items():
            if signal.getsignal(number) is not handler:
                signal.signal(number, handler)
        attention.add_converter(module)
        gradients.add_converter(module)
        _wrap(module.npu_fx_compiler._NpuFxCompiler, "__call__", _compile)
        _wrap(module._ge_concrete_graph.fx2ge_converter.GeConcreteGraph, "__call__", checking.run_graph)


def _wrap(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **keywords: wrapper(original, *arguments, **keywords))


def _compile(original: Callable[..., Any], compiler: Any, *arguments: Any) -> Any:
    if compiler.config.mode.value != "max-autotune":
        npu.refuse_graph_capture()
    return original(compiler, *arguments)
