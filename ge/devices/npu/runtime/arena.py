"""Device memory by GE's rules: the size of a tensor, its place in the feature map, and what a graph needs."""

import bisect
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....compiler.inference import Inference
from ....graph import DataType, Graph, Port, dtypes
from ....graph.node import CONST_TYPES, VARIABLE_TYPES
from ....graph.order import run_order
from ....registry import Site, Spec
from ....registry.site import Kernel
from ..chips import Chip
from ..config import Config
from . import launch
from .transfers import ALIGNMENT, allocate

_WEIGHT_TYPES = CONST_TYPES | {"FileConstant"}
_VARIABLE_GUARD = 1024


def tensor_size(spec: Spec, chip: Chip) -> int:
    return max(_rounded(spec.nbytes, 32) + chip.padding, 32)


def block_size(spec: Spec, chip: Chip) -> int:
    return _rounded(tensor_size(spec, chip), ALIGNMENT)


class Arena:
    """A graph's feature map: an offset for each intermediate tensor, fixed before the run.

    Tensors whose lifetimes do not overlap share space. Those that leave the graph, or whose size is known
    only at run time, get buffers of their own instead.
    """

    def __init__(self, sites: Sequence[Site], results: Collection[Port], config: Config) -> None:
        self.offsets: dict[Port, int] = {}
        self.size = 0
        self._gaps: list[tuple[int, int]] = []  # (start, stop), in order
        last_use = {port: site for site in sites for port in (*site.node.inputs, *site.node.outputs)}
        # A subgraph may hand an argument back as a result, which would outlive its block.
        leaving = {*results, *(port for site in sites if site.node.subgraphs for port in site.node.inputs)}
        live: dict[Port | None, tuple[int, int]] = {}
        for site in sites:
            node = site.node
            for port, spec in zip(node.outputs, site.outputs, strict=False):
                if _is_sized(spec) and port not in leaving and _is_computed(site):
                    live[port] = self._take(block_size(spec, config.chip))
                    self.offsets[port] = live[port][0]
            for used in (*node.inputs, *node.outputs):
                if config.reuses_memory and used in live and last_use[used] is site:
                    self._release(*live.pop(used))

    def placing(self, site: Site, kernel: Kernel) -> Kernel:
        """`kernel`, made to leave its results where they belong."""
        places = [self._view(port, spec) for port, spec in zip(site.node.outputs, site.outputs, strict=True)]

        def run(*arrays: Any) -> list[Any]:
            results: list[Any] = list(kernel(*arrays))
            for slot, (result, place) in enumerate(zip(results, places, strict=True)):
                if result is not None and place is not None:
                    results[slot] = place()
                    results[slot][...] = result
                elif result is not None and any(np.may_share_memory(result, array) for array in arrays):
                    results[slot] = result.copy()
            return results

        return run

    def _view(self, port: Port, spec: Spec) -> Callable[[], Any] | None:
        if (offset := self.offsets.get(port)) is None:
            return None
        dtype = dtypes.to_numpy(spec.dtype)

        def view() -> Any:
            arenas = launch.current.get().arenas
            if self not in arenas:
                arenas[self] = allocate(self.size)
            return np.ndarray(spec.shape, dtype, arenas[self], offset)

        return view

    def _take(self, size: int) -> tuple[int, int]:
        """The smallest gap that is large enough, or else space at the end."""
        if fitting := [gap for gap in self._gaps if gap[1] - gap[0] >= size]:
            start, stop = min(fitting, key=lambda gap: gap[1] - gap[0])
            at = self._gaps.index((start, stop))
            self._gaps[at : at + 1] = [(start + size, stop)] if start + size < stop else []
        else:
            start = self._gaps.pop()[0] if self._gaps and self._gaps[-1][1] == self.size else self.size
            self.size = start + size
        return start, start + size

    def _release(self, start: int, stop: int) -> None:
        at = bisect.bisect(self._gaps, (start, stop))
        if at < len(self._gaps) and self._gaps[at][0] == stop:
            stop = self._gaps.pop(at)[1]
        if at and self._gaps[at - 1][1] == start:
            at -= 1
            start = self._gaps.pop(at)[0]
        self._gaps.insert(at, (start, stop))


@dataclass(frozen=True)
class Footprint:
    """The bytes of device memory that a compiled graph needs, leaving out tensors of unknown size."""

    weight_bytes: int
    feature_map_bytes: int
    variable_bytes: int
    input_output_bytes: int
    capacity_bytes: int | None
    unsized_tensors: int

    @classmethod
    def of(cls, graph: Graph, inference: Inference, config: Config) -> "Footprint":
        chip, sites = config.chip, inference.sites
        ends = {*graph.outputs, *(Port(node) for node in graph.inputs)}
        feature_map = 0
        for each in graph.walk():
            ordered = [sites[node] for node in run_order(each.nodes) if node in sites]
            arena = Arena(ordered, each.outputs, config)
            computed = {port for site in ordered if _is_computed(site) for port in site.node.outputs}
            apart = _sized(inference, computed - ends - arena.offsets.keys())
            feature_map += arena.size + sum(block_size(spec, chip) for spec in apart)
        weights = _sized(inference, (Port(node) for node in sites if node.type in _WEIGHT_TYPES))
        variables = {node.name: Port(node) for node in sites if node.type in VARIABLE_TYPES}
        return cls(
            weight_bytes=sum(block_size(spec, chip) for spec in weights),
            feature_map_bytes=feature_map,
            variable_bytes=sum(
                block_size(spec, chip) + _VARIABLE_GUARD for spec in _sized(inference, variables.values())
            ),
            input_output_bytes=sum(tensor_size(spec, chip) for spec in _sized(inference, ends)),
            capacity_bytes=config.capacity,
            unsized_tensors=sum(not spec.is_static for site in sites.values() for spec in site.outputs),
        )

    @property
    def total_bytes(self) -> int:
        return self.weight_bytes + self.feature_map_bytes + self.variable_bytes + self.input_output_bytes

    @property
    def fits(self) -> bool:
        return self.capacity_bytes is None or self.total_bytes <= self.capacity_bytes

    def refusal(self, graph: Graph, chip: Chip) -> str | None:
        """Why the graph cannot be loaded, if it does not fit."""
        if self.fits:
            return None
        holder = f"{chip.name} has" if self.capacity_bytes == chip.memory else "ge.run.memoryLimit is"
        return (
            f"{graph} does not fit: it needs {self.total_bytes:,} bytes of device memory "
            f"({self.weight_bytes:,} of weights, {self.feature_map_bytes:,} of feature maps, "
            f"{self.variable_bytes:,} of variables, {self.input_output_bytes:,} of inputs and outputs), "
            f"but {holder} {self.capacity_bytes:,}"
        )


def _rounded(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def _is_computed(site: Site) -> bool:
    return site.operator.kind != "framework" and not site.node.subgraphs


def _is_sized(spec: Spec) -> bool:
    return spec.is_static and spec.dtype is not DataType.DT_STRING


def _sized(inference: Inference, ports: Iterable[Port]) -> list[Spec]:
    return [
        inference[port] for port in ports if port.node in inference.outputs and _is_sized(inference[port])
    ]
