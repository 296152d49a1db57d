"""Making "npu" a name that PyTorch accepts wherever it takes a device. The tensors stay on the CPU."""

import functools
from types import ModuleType
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from .tensors import has_memory

_CPU = torch.device("cpu")
_ON_NPU = "_ge_run_on_npu"  # on the storage of a tensor that the program put there
_FACTORIES = """
    arange as_tensor empty empty_like eye full full_like linspace ones ones_like rand rand_like randint randn
    randn_like randperm tensor zeros zeros_like
"""
_CUDA_QUERIES = "current_device device_count get_device_name set_device"
_names = {"npu"}
_original_to = torch.Tensor.to
_library = torch.library.Library("aten", "IMPL")  # its registrations last as long as it does


def install(npu: ModuleType) -> None:
    """`npu` becomes `torch.npu`."""
    _setup_privateuseone_for_python_backend("npu", npu)
    # PyTorch must not look for this device's streams and pinned memory in work that names no device.
    torch.accelerator.current_accelerator = lambda check_available=False: None
    # Not `npu.synchronize` itself: tracing knows this function by identity, and would ask for the device.
    torch.accelerator.synchronize = lambda device=None: None
    aten = torch.ops.aten
    # Every other factory fills what one of these has made.
    for factory in (
        aten.empty.memory_format,
        aten.empty_strided.default,
        aten.tril_indices.default,
        aten.triu_indices.default,
    ):
        _library.impl(factory, functools.partial(_make_on_cpu, factory), "PrivateUse1")
    torch.Tensor.to, torch.Tensor.npu, torch.Tensor.cpu, torch.Tensor.pin_memory = to, npu_, cpu, pin_memory
    torch.Tensor.is_npu = property(lambda tensor: tensor.is_cpu)
    torch.Tensor.record_stream = lambda tensor, stream: None
    torch.nn.parameter.UninitializedTensorMixin._allowed_methods += [to, npu_, cpu]
    torch.serialization.register_package(0, lambda storage: None, _restore)
    normalize = FakeTensor._normalize_fake_device
    FakeTensor._normalize_fake_device = staticmethod(lambda device: normalize(_on_cpu(device)))
    torch.Generator = _Generator
    _redirect_autocast()


def transfer_from_cuda(npu: ModuleType) -> None:
    """What `from torch_npu.contrib import transfer_to_npu` does: "cuda" names the device too."""

    def renaming(factory: Any) -> Any:
        @functools.wraps(factory)
        def make(*arguments: Any, **keywords: Any) -> Any:
            if _is_npu(keywords.get("device")):
                keywords["device"] = "npu"
            return factory(*arguments, **keywords)

        return make

    _names.add("cuda")
    torch.Tensor.cuda, torch.cuda.synchronize = npu_, lambda device=None: None
    for name in _FACTORIES.split():
        setattr(torch, name, renaming(getattr(torch, name)))
    for name in _CUDA_QUERIES.split():
        setattr(torch.cuda, name, getattr(npu, name))


def _is_npu(device: object) -> bool:
    return isinstance(device, str | torch.device) and str(device).partition(":")[0] in _names


def _on_cpu(device: Any) -> Any:
    return _CPU if _is_npu(device) else device


def _make_on_cpu(operator: Any, *arguments: Any, **keywords: Any) -> torch.Tensor:
    return _marked(operator(*arguments, **keywords | {"device": _CPU}))


def _marked(tensor: torch.Tensor) -> torch.Tensor:
    if has_memory(tensor):
        setattr(tensor.untyped_storage(), _ON_NPU, True)
    return tensor


def to(self: torch.Tensor, *arguments: Any, **keywords: Any) -> torch.Tensor:
    """A move between host and device copies, or a graph would update the program's reference tensors too."""
    device = keywords.get("device", arguments[0] if arguments else None)
    is_upload = _is_npu(device) or type(device) is int
    if is_upload and "device" in keywords:
        keywords["device"] = _CPU
    elif is_upload:
        arguments = (_CPU, *arguments[1:])
    moved = _original_to(self, *arguments, **keywords)
    # A download is known by the string alone: `x.to(y.device)` passes the CPU for a `y` on the device too.
    if not (is_upload or type(device) is str) or torch.compiler.is_compiling() or not has_memory(self):
        return moved
    if moved is self and _may_move(self, is_upload):
        moved = self.clone()
    return _marked(moved) if is_upload else moved


def _may_move(tensor: torch.Tensor, is_upload: bool) -> bool:
    """A computed tensor has no mark, and may be on either side. A needless copy harms only a leaf."""
    if hasattr(tensor.untyped_storage(), _ON_NPU):
        return not is_upload
    return is_upload or not (tensor.is_leaf and tensor.requires_grad)


def npu_(
    self: torch.Tensor, device: object = None, non_blocking: bool = False, **keywords: Any
) -> torch.Tensor:
    return self.to("npu", **keywords)


def cpu(self: torch.Tensor, **keywords: Any) -> torch.Tensor:
    return self.to("cpu", **keywords)


def pin_memory(self: torch.Tensor, device: object = None) -> torch.Tensor:
    return self.clone()


def _restore(storage: torch.UntypedStorage, location: str) -> torch.UntypedStorage | None:
    return storage if _is_npu(location) else None


class _GeneratorType(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)

    def __call__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator(_on_cpu(device))


class _Generator(torch.Generator, metaclass=_GeneratorType):  # type: ignore[misc]
    """Makes PyTorch's own generators."""


def _redirect_autocast() -> None:
    original = torch.autocast.__init__

    @functools.wraps(original)
    def initialize(self: Any, device_type: str, dtype: Any = None, *arguments: Any, **keywords: Any) -> None:
        if _is_npu(device_type):
            device_type, dtype = "cpu", dtype or torch.get_autocast_dtype("npu")
        original(self, device_type, dtype, *arguments, **keywords)

    torch.autocast.__init__ = initialize
