"""The elements in which a device may leave anything, and those that are computed from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from ..compiler.aliasing import is_view, updated_slots
from ..compiler.binding import reference_kernel
from ..compiler.inference import Inference
from ..compiler.storage import on_storage, spec_of
from ..error import GeError
from ..formats.dumps.dumped import DumpedTensor, Place
from ..graph import DataType, Graph, Node, Port, dtypes
from ..graph.casting import cast, widen
from ..graph.dtypes import Array
from ..graph.order import reachable, run_order
from ..registry import Output, Site, Spec, catalog, holds
from ..registry.operator import grouped, locate_ports
from ..registry.settings import Settings
from ..registry.site import Kernel
from ..registry.spec import UNKNOWN, NotKnown
from ..registry.traits import IMPURE_KINDS
from ..wording import listed
from .reading.logical import LogicalTensor
from .reading.opening import open_as, value_of

_TRIALS = 3
_PARTIAL = holds.DefinedRows, holds.UndefinedWhere


def undefined_slots(node: Node) -> set[int]:
    """The outputs that are not specified at all, or that the node switches off."""
    if (operator := catalog.find(node)) is None:
        return set()
    names = [port.name for port in operator.outputs if port.holds is holds.UNDEFINED]
    if operator.switched_off is not None:
        with suppress(GeError):  # a replay will tell what is wrong with the node
            names += operator.switched_off(
                Site(node, operator, [x and UNKNOWN for x in node.inputs], Settings())
            )
    return {slot for slot, port in _declarations(node) if port.name in names} if names else set()


def undefined_elements(site: Site, slot: int, shape: Sequence[int]) -> Array:
    """Which elements of an output that is specified in part are not. The site's inputs have their values."""
    mask, held = np.zeros(shape, bool), _partly_defined(site.node).get(slot)
    if isinstance(held, holds.DefinedRows):
        np.atleast_1d(mask)[held.count(site) :] = True
    elif isinstance(held, holds.UndefinedWhere):
        mask[...] = held.mask(site)
    return mask


def cleared(array: Array, mask: Array) -> Array:
    """`array` with zeros where `mask` is set, if it has that shape."""
    return np.where(mask, np.zeros((), array.dtype), array) if mask.shape in ((), array.shape) else array


def _declarations(node: Node) -> Iterator[tuple[int, Output]]:
    ports = catalog.require(node).outputs
    found = grouped(range(len(node.outputs)), locate_ports(ports, node.output_names, "output"))
    for port, entry in zip(ports, found, strict=True):
        yield from (
            (slot, port) for slot in (entry if isinstance(entry, list) else [entry]) if slot is not None
        )


def _partly_defined(node: Node) -> dict[int, object]:
    operator = catalog.find(node)
    if operator is None or not any(isinstance(port.holds, _PARTIAL) for port in operator.outputs):
        return {}
    return {slot: port.holds for slot, port in _declarations(node) if isinstance(port.holds, _PARTIAL)}


class UndefinedElements:
    """A mask for each of a graph's tensors that has undefined elements. A scalar mask covers any shape.

    Each reader of such elements is run again with other values in them. What changes is undefined too. The
    values of tensors come from `dumped`, or else are computed. Failing both, there is no mask. With
    `only_rows`, just what follows from `DefinedRows` counts.
    """

    def __init__(
        self,
        graph: Graph,
        declared: Callable[[Port], Spec],
        dumped: Callable[[Port], DumpedTensor | None],
        *,
        only_rows: bool = False,
    ) -> None:
        self.masks: dict[Port, Array] = {}
        self._declared, self._dumped = declared, dumped
        self._computed: dict[Port, Array] = {}
        kinds = holds.DefinedRows if only_rows else _PARTIAL
        for node in run_order(graph.nodes):
            with np.errstate(all="ignore"), suppress(GeError):
                whole = undefined_slots(node)
                self.masks.update({} if only_rows else {Port(node, slot): np.array(True) for slot in whole})
                own = {slot for slot, held in _partly_defined(node).items() if isinstance(held, kinds)}
                for slot, mask in self._masks_of(node, own - whole).items():
                    if slot not in whole and mask.any():
                        self.masks[Port(node, slot)] = mask
        self._computed.clear()

    def _masks_of(self, node: Node, own: set[int]) -> dict[int, Array]:
        masks: dict[int, Array] = {}
        if node.type != "NetOutput" and any(source in self.masks for source in node.inputs):
            with suppress(GeError):
                masks = self._changed(node)
        if own:
            with suppress(GeError, NotKnown):
                site = self._site_for_masks(node)
                for slot in (slot for slot in own if site.outputs[slot].is_static):
                    found = undefined_elements(site, slot, site.outputs[slot].shape)
                    masks[slot] = masks.get(slot, False) | found
        return masks

    def _site_for_masks(self, node: Node) -> Site:
        """Factors may be huge, and decide no mask. What a collective received shows only in its outputs."""
        bare = Site(node, catalog.require(node), [x and UNKNOWN for x in node.inputs], Settings())
        is_collective = bare.operator.kind == "collective"
        ignores_floats = all(isinstance(x, holds.UndefinedWhere) for x in _partly_defined(node).values())

        def operand(slot: int, port: Port) -> Spec:
            spec = self._declared(port)
            if ignores_floats and spec.is_static and dtypes.is_float(spec.dtype):
                return spec_of(np.broadcast_to(cast(np.zeros(()), spec.dtype), spec.shape), spec)
            is_data = bare.holds(slot) is holds.FACTOR or (
                is_collective and spec.dtype is not DataType.DT_BOOL
            )
            return spec if is_data and spec.is_static else self._operand(port)

        site = Inference().site(node, [port and operand(slot, port) for slot, port in enumerate(node.inputs)])
        for port in node.outputs if is_collective else ():
            if site.outputs[port.slot].dtype is DataType.DT_INT64 and self._dumped(port):
                site.outputs[port.slot] = self._operand(port)
        return site

    def _changed(self, node: Node) -> dict[int, Array]:
        kernel, operands = self._bound(node)
        rng, usual = np.random.default_rng(0), kernel(*operands)
        masks = [np.zeros(y.shape, bool) for y in usual]
        for trial in range(_TRIALS):
            others = [
                x if x is None or source not in self.masks else _scrambled(x, self.masks[source], trial, rng)
                for source, x in zip(node.inputs, operands, strict=True)
            ]
            for mask, y, other in zip(masks, usual, kernel(*others), strict=True):
                mask |= (y != other) & ((y == y) | (other == other)) if y.shape == other.shape else False
        # An element may keep its value by chance, so a row that mostly changes counts whole.
        return {
            slot: mask | (mask.mean(-1, keepdims=True) > 0.5) if mask.ndim > 1 and mask.size else mask
            for slot, mask in enumerate(masks)
        }

    def _bound(self, node: Node) -> tuple[Kernel, list[Array | None]]:
        operator = catalog.require(node)
        if node.subgraphs or operator.kernel is None or operator.kind in IMPURE_KINDS:
            raise GeError(f"{node} cannot be run alone")
        inputs = [port and self._operand(port) for port in node.inputs]
        return on_storage(Inference().site(node, inputs), reference_kernel), [
            x.value if x else None for x in inputs
        ]

    def _operand(self, port: Port) -> Spec:
        """A tensor with its value. Undefined elements are zeros, which no reader should refuse."""

        def missing(reader: Node) -> list[Node]:
            return [x.node for x in reader.inputs if x and not self._is_known(x)]

        if not self._is_known(port):
            needed = reachable([port.node], missing)
            for node in (each for each in run_order([port.node]) if each in needed):
                kernel, operands = self._bound(node)
                self._computed.update(zip(node.outputs, kernel(*operands), strict=True))
        spec, value = self._declared(port), self._computed.get(port)
        if spec.value is not None:
            value = spec.value
        elif tensor := self._dumped(port):
            value = value_of(open_as(tensor, spec), spec).value
        assert value is not None
        value = value if spec.dtype is DataType.DT_UNDEFINED else cast(value, spec.dtype)
        return spec_of(cleared(value, self.masks[port]) if port in self.masks else value, spec)

    def _is_known(self, port: Port) -> bool:
        return port in self._computed or self._declared(port).value is not None or bool(self._dumped(port))


def _scrambled(x: Array, mask: Array, trial: int, rng: np.random.Generator) -> Array:
    """Integers may be indices, so they stay within those that the tensor has."""
    if mask.shape not in ((), x.shape):
        return x
    dtype = dtypes.from_numpy(x.dtype)
    if dtypes.is_inexact(dtype):
        others = np.asarray(rng.standard_normal(x.shape) * 4)
    else:
        highest = min(int(widen(x).max(initial=0)), 2**31) or (1 if mask.ndim else 99)
        others = np.asarray(rng.integers(0 if trial else highest, highest, x.shape, endpoint=True))
    return np.where(mask, cast(others, dtype), x)


class UndefinedFilter:
    """Leaves the undefined elements out of a comparison of two dumps."""

    def __init__(
        self, graph: Graph, specs: Mapping[Node, Sequence[Spec]], dumped: Sequence[DumpedTensor]
    ) -> None:
        self._left_out: dict[str, None] = {}
        self._nodes = {node.name: node for node in graph.nodes}
        tensors = {
            port: each
            for each in reversed(dumped)
            if each.place.role in ("input", "node_output", "output") and (port := self._port(each.place))
        }
        self._masks = UndefinedElements(graph, lambda x: specs[x.node][x.slot], tensors.get).masks
        self._after = _left_in_inputs(self._masks, lambda x: specs[x.node][x.slot])

    @property
    def notes(self) -> list[str]:
        names = listed(list(self._left_out), 5)
        return [f"the undefined elements of {names} were not compared"] if self._left_out else []

    def left_out(
        self, place: Place, actual: LogicalTensor, golden: LogicalTensor
    ) -> tuple[LogicalTensor, LogicalTensor]:
        """Both tensors, with zeros in place of the undefined elements."""
        port = None if place.role == "input" else self._port(place)
        if port not in (masks := self._after if place.role == "after" else self._masks):
            return actual, golden
        mask = masks[port]
        if port.slot in undefined_slots(port.node):
            actual = golden  # a placeholder's shape and type are not specified either
        if actual.shape != golden.shape or mask.shape not in ((), golden.shape):
            return actual, golden
        self._left_out[str(place)] = None
        return without(actual, mask), without(golden, mask)

    def _port(self, place: Place) -> Port | None:
        name, slot = place.source
        is_output = place.subgraph is None and (place.role != "node_input" or place.original)
        return Port(self._nodes[name], slot) if is_output and name in self._nodes else None


def _left_in_inputs(masks: Mapping[Port, Array], declared: Callable[[Port], Spec]) -> dict[Port, Array]:
    """For each input, the undefined elements that nodes write into its memory, perhaps through views."""

    def memory_of(port: Port) -> Port | None:
        slot = updated_slots(port.node).get(port.slot, 0 if is_view(port.node) else None)
        return None if slot is None else port.node.inputs[slot]

    found: dict[Port, Array] = {}
    for port, mask in masks.items():
        if port.slot in updated_slots(port.node):
            while source := memory_of(port):
                port = source
            if declared(port).size == mask.size:
                found[port] = found.get(port, False) | mask.reshape(declared(port).shape)
    return found


def without(tensor: LogicalTensor, mask: Array | None) -> LogicalTensor:
    """A dumped tensor with zeros in its undefined elements."""
    return (
        tensor if mask is None else LogicalTensor.of(cleared(tensor.array(), mask), name=tensor.stored.name)
    )
