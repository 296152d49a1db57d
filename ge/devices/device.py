"""The interface that a device fills in, and the devices known by name."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias

from ..compiler.plan import Plan, Planner
from ..error import GeError
from ..graph import Graph, Tensor
from ..graph.dtypes import Array
from ..registry import Site
from ..registry.settings import Settings
from ..registry.site import Kernel

Pass: TypeAlias = Callable[[Graph], Graph]


class Runtime(Protocol):
    """What surrounds a run on a device that has memory of its own."""

    def launch(self, plan: Plan) -> AbstractContextManager[None]:
        """The context in which one run is made."""

    def upload(self, inputs: Sequence[Any], arrays: Sequence[Array]) -> list[Array]:
        """`arrays`, which hold the values of the caller's `inputs`, in device memory."""

    def download(self, outputs: list[Tensor]) -> list[Tensor]:
        """The outputs, in the memory where the caller wants them."""


class Device:
    """Where a graph runs. By default, every node runs as it is written, on the registry's kernels.

    A session makes one device for each graph, with that graph's options.
    """

    def __init__(self, options: Mapping[str, str]) -> None:
        self.options = options

    def passes(self) -> Sequence[Pass]:
        """The rewrites that compile a graph for this device.

        They run once for each signature of inputs, on a copy whose Data nodes declare that signature.
        """
        return ()

    def kernel(self, site: Site, default: Kernel) -> Kernel:
        """The function that runs one node: `default`, a wrapper of it, or the device's own.

        It takes an array for each input slot, which it must not change, and returns one for each output slot.
        """
        return default

    # The rest is for the built-in devices, and may change in any release.

    # Off, since a device may give each of the user's nodes a meaning of its own.
    allows_optional_passes = False

    def check_graph_options(self, graph: Graph) -> None:
        """Refuse options that do not suit the graph as the user wrote it."""

    def extend_summary(self, compiled: Graph, summary: dict[str, Any]) -> None:
        """Add what only this device knows to the summary of a graph that it compiled."""

    def make_planner(self, settings: Settings) -> Planner:
        planner = Planner(settings, self.kernel)
        if type(self).kernel is Device.kernel:  # a device's own kernels may depend on the very node
            planner.shared_kernels = {}
        return planner

    def make_runtime(self) -> Runtime | None:
        """None for a device that computes in host memory."""
        return None


class NumpyDevice(Device):
    """Runs each node in its declared types and layouts, in host memory, on the registry's kernels."""

    allows_optional_passes = True


_Factory: TypeAlias = Callable[[Mapping[str, str]], Device]

_BUILT_IN = ("numpy", "npu")
_registered: dict[str, _Factory] = {}


def register_device(name: str, device: _Factory) -> None:
    """Offer a subclass of `Device`, or a function from options to a device, as `ge.run.device=name`."""
    if name in _BUILT_IN:
        raise GeError(f"the device {name!r} is built in, and cannot be replaced")
    if not isinstance(name, str) or not callable(device):
        raise TypeError("register_device takes a name and a subclass of Device")
    _registered[name] = device


def find_device(name: str) -> _Factory:
    if name == "numpy":
        return NumpyDevice
    if name == "npu":
        from .npu.device import NpuDevice

        return NpuDevice
    if name in _registered:
        return _registered[name]
    from ..registry.entry_points import loaders

    installed = loaders("ge.devices")
    if name not in installed:
        known = ", ".join(dict.fromkeys([*_BUILT_IN, *_registered, *installed]))
        raise GeError(f"there is no device {name!r}: ge.run.device must be one of {known}")
    factory: _Factory = installed[name]()
    return factory
