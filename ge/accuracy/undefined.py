"""The elements in which a device may leave anything, and those that are computed from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..compiler.binding import reference_kernel
from ..compiler.inference import Inference
from ..compiler.plan import spec_of
from ..compiler.storage import on_storage
from ..error import GeError
from ..formats.dumps.dumped import DumpedTensor, Place
from ..graph import Graph, Node, Port, dtypes
from ..graph.casting import cast
from ..graph.dtypes import Array
from ..graph.order import reachable, run_order
from ..registry import Site, Spec, catalog, holds
from ..registry.operator import grouped, locate_ports
from ..wording import listed
from .reading.logical import LogicalTensor

_TRIALS = 3
_PARTIAL = holds.DefinedRows, holds.UndefinedWhere


def undefined_slots(node: Node) -> set[int]:
    """The outputs that are not specified at all."""
    return {slot for slot, held in _held(node).items() if held is holds.UNDEFINED}


def undefined_elements(site: Site, slot: int, shape: Sequence[int]) -> Array:
    """Which elements of an output that is specified in part are not. The site's inputs have their values."""
    mask, held = np.zeros(shape, bool), _held(site.node).get(slot)
    if isinstance(held, holds.DefinedRows):
        mask[held.count(site) :] = True
    elif isinstance(held, holds.UndefinedWhere):
        mask[...] = held.mask(site)
    return mask


def _held(node: Node) -> dict[int, object]:
    """The output slots that are unspecified in whole or in part, with their declarations."""
    ports = operator.outputs if (operator := catalog.find(node.type)) else ()
    marked = [port.holds is holds.UNDEFINED or isinstance(port.holds, _PARTIAL) for port in ports]
    if not any(marked):
        return {}
    found = grouped(range(len(node.outputs)), locate_ports(ports, node.output_names, "output"))
    return {
        slot: port.holds
        for port, is_marked, entry in zip(ports, marked, found, strict=True)
        for slot in (entry if isinstance(entry, list) else [entry])
        if is_marked and slot is not None
    }


class UndefinedElements:
    """Which elements of a graph's tensors a comparison must leave out.

    Each reader of such elements is run again with other values in them. What changes is undefined too. The
    values of tensors come from `dumped`, or else are computed. Failing both, nothing is left out.
    """

    def __init__(
        self, graph: Graph, specs: Mapping[Node, Sequence[Spec]], dumped: Sequence[DumpedTensor]
    ) -> None:
        self._specs, self._masks = specs, dict[Port, Array]()
        self._left_out: dict[str, None] = {}
        self._nodes = {node.name: node for node in graph.nodes}
        self._values: dict[Port, Array] = {}
        self._dumped = {
            port: each
            for each in reversed(dumped)
            if each.place.role in ("input", "node_output") and (port := self._port(each.place))
        }
        if any(map(_held, graph.nodes)):
            with np.errstate(all="ignore"):
                for node in run_order(graph.nodes):
                    with suppress(GeError):
                        self._masks.update(self._masks_of(node))

    @property
    def notes(self) -> list[str]:
        names = listed(list(self._left_out), 5)
        return [f"the undefined elements of {names} were not compared"] if self._left_out else []

    def left_out(
        self, place: Place, actual: LogicalTensor, golden: LogicalTensor
    ) -> tuple[LogicalTensor, LogicalTensor]:
        """Both tensors, with zeros in place of the undefined elements."""
        port = None if place.role in ("input", "after") else self._port(place)
        if port not in self._masks or actual.shape != golden.shape:
            return actual, golden
        if (mask := self._masks[port]).ndim and mask.shape != golden.shape:
            return actual, golden
        self._left_out[str(place)] = None

        def zeroed(tensor: LogicalTensor) -> LogicalTensor:
            array = tensor.array()
            return LogicalTensor.of(np.where(mask, np.zeros((), array.dtype), array), name=tensor.stored.name)

        return zeroed(actual), zeroed(golden)

    def _port(self, place: Place) -> Port | None:
        name, slot = place.source
        is_output = place.subgraph is None and (place.role != "node_input" or place.original)
        return Port(self._nodes[name], slot) if is_output and name in self._nodes else None

    def _masks_of(self, node: Node) -> Iterator[tuple[Port, Array]]:
        held = _held(node)
        yield from ((Port(node, slot), np.array(True)) for slot in undefined_slots(node))
        reads_undefined = any(source in self._masks for source in node.inputs)
        if node.type == "NetOutput" or not (reads_undefined or len(held) > len(undefined_slots(node))):
            return
        site, kernel = self._bound(node)
        operands = [None if spec is None else spec.value for spec in site.inputs]
        masks = {}
        if reads_undefined:
            with suppress(GeError):
                masks = self._changed(node, kernel, operands)
        for slot in (slot for slot in held if site.outputs[slot].is_static):
            masks[slot] = masks.get(slot, False) | undefined_elements(site, slot, site.outputs[slot].shape)
        kept = (slot for slot, mask in masks.items() if mask.any() and slot not in undefined_slots(node))
        yield from ((Port(node, slot), masks[slot]) for slot in kept)

    def _changed(
        self, node: Node, kernel: Callable[..., Sequence[Array]], operands: Sequence[Array | None]
    ) -> dict[int, Array]:
        rng, usual = np.random.default_rng(0), kernel(*operands)
        masks = [np.zeros(y.shape, bool) for y in usual]
        for _ in range(_TRIALS):
            others = [
                x if x is None or source not in self._masks else _scrambled(x, self._masks[source], rng)
                for source, x in zip(node.inputs, operands, strict=True)
            ]
            for mask, y, other in zip(masks, usual, kernel(*others), strict=True):
                mask |= (y != other) & ((y == y) | (other == other)) if y.shape == other.shape else False
        # An element may keep its value by chance, so a row that mostly changes counts whole.
        return {
            slot: mask | (mask.mean(-1, keepdims=True) > 0.5) if mask.ndim > 1 and mask.size else mask
            for slot, mask in enumerate(masks)
        }

    def _bound(self, node: Node) -> tuple[Site, Callable[..., Sequence[Array]]]:
        """The node's site, whose inputs have their values, and its kernel."""

        def missing(reader: Node) -> list[Node]:
            return [x.node for x in reader.inputs if x and not self._is_known(x)]

        needed = reachable([node], missing)
        for each in (each for each in run_order([node]) if each in needed):
            if each.subgraphs or catalog.require(each.type).kernel is None:
                raise GeError(f"{each} cannot be run alone")
            inputs = [x and spec_of(self._values[x], self._specs[x.node][x.slot]) for x in each.inputs]
            site = Inference().site(each, inputs)
            kernel = on_storage(site, reference_kernel)
            if each is not node:
                self._values.update(zip(each.outputs, kernel(*(x and x.value for x in inputs)), strict=True))
        return site, kernel

    def _is_known(self, port: Port) -> bool:
        spec = self._specs[port.node][port.slot]
        if port not in self._values and spec.value is not None:
            self._values[port] = spec.value
        if port not in self._values and port in self._dumped:
            stored, desc = self._dumped[port].stored, replace(spec, value=None).to_desc()
            stored = stored.described(desc) if stored.is_bare else stored.as_type(spec.dtype)
            self._values[port] = cast(stored.array(), spec.dtype)
        return port in self._values


def _scrambled(x: Array, mask: Array, rng: np.random.Generator) -> Array:
    dtype = dtypes.from_numpy(x.dtype)
    others = rng.standard_normal(x.shape) * 4 if dtypes.is_inexact(dtype) else rng.integers(0, 100, x.shape)
    return np.where(mask, cast(np.asarray(others), dtype), x)
