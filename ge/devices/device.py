"""The interface that a device fills in, and the devices known by name."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from ..compiler.plan import Plan, Planner
from ..error import GeError
from ..graph import Graph, Tensor
from ..graph.dtypes import Array
from ..registry import Site
from ..registry.settings import Settings
from ..registry.site import Kernel

Pass: TypeAlias = Callable[[Graph], Graph]
Execute: TypeAlias = Callable[[Plan, Sequence[Any], list[Array]], list[Tensor]]


class Device:
    """Where a graph runs. Every hook has a default, and together those are the numpy device.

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

    # The rest is for the built-in devices: a device with memory of its own needs the compiler's insides.

    def _check(self, graph: Graph) -> None:
        """Refuse options that do not suit the graph as the user wrote it."""

    def _describe(self, compiled: Graph, summary: dict[str, Any]) -> None:
        """Add what only this device knows to the summary of a graph that it compiled."""

    def _planner(self, settings: Settings) -> Planner:
        return Planner(settings, self.kernel)

    def _launch(
        self, plan: Plan, inputs: Sequence[Any], arrays: list[Array], execute: Execute
    ) -> list[Tensor]:
        """Run a plan by calling `execute`. `arrays` hold the values of the caller's `inputs`."""
        return execute(plan, inputs, arrays)


_Factory: TypeAlias = Callable[[Mapping[str, str]], Device]

_BUILT_IN = {"numpy": ("numpy", "NumpyDevice"), "npu": ("npu.device", "NpuDevice")}
_registered: dict[str, _Factory] = {}


def register_device(name: str, device: _Factory) -> None:
    """Offer a subclass of `Device`, or a function from options to a device, as `ge.run.device=name`."""
    if name in _BUILT_IN:
        raise GeError(f"the device {name!r} is built in, and cannot be replaced")
    if not isinstance(name, str) or not callable(device):
        raise TypeError("register_device takes a name and a subclass of Device")
    _registered[name] = device


def find_device(name: str) -> _Factory:
    factory: _Factory
    if name in _BUILT_IN:
        module, attribute = _BUILT_IN[name]
        factory = getattr(importlib.import_module(f".{module}", __package__), attribute)
    elif name in _registered:
        factory = _registered[name]
    else:
        from ..registry.entry_points import loaders

        installed = loaders("ge.devices")
        if name not in installed:
            known = ", ".join({**_BUILT_IN, **_registered, **installed})
            raise GeError(f"there is no device {name!r}: ge.run.device must be one of {known}")
        factory = installed[name]()
    return factory
