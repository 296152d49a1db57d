"""Running a few nodes in float64, with a device's roundings between them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...compiler.binding import reference_kernel
from ...compiler.boundary import argument_indexes, result_ports
from ...compiler.faults import at_node
from ...compiler.inference import Inference
from ...compiler.memory import check_memory
from ...compiler.storage import on_storage
from ...devices.npu.families import CUBE, CUBE_OPERANDS, MOVEMENT
from ...devices.npu.runtime.arithmetic import round_to_hf32
from ...devices.npu.runtime.overflow import CHECKED_TYPES
from ...error import GeError
from ...graph import DataType, Graph, Node, Port, dtypes
from ...graph.casting import cast, widen
from ...graph.dtypes import Array
from ...graph.node import CONST_TYPES
from ...graph.order import run_order
from ...registry import Site, Spec
from ...registry.promotion import with_precision
from ...registry.settings import Settings
from .arithmetic import FP32, FP64, Arithmetic

if TYPE_CHECKING:
    from .allowance import Noise

_SETTINGS = Settings(kernels="reference", float64=True)


class Replayed(NamedTuple):
    """The last node of a replay, with its results not yet rounded."""

    replay: "Replay"
    site: Site | None  # None if the results were given
    results: Sequence[Spec | None]  # None on a branch that was not taken


class Replay:
    """One run under one account of the arithmetic. A value is a `Spec` that holds its array."""

    def __init__(
        self, declared: Mapping[Port, DataType], arithmetic: Arithmetic, noise: "Noise | None" = None
    ) -> None:
        self.overflowed: dict[Node, DataType] = {}
        self.has_specials = False  # if not, saturating would have changed nothing
        self.skipped: set[Node] = set()
        self._declared, self.arithmetic, self._noise = declared, arithmetic, noise
        self._inference = Inference(_SETTINGS)

    def run(self, nodes: Sequence[Node], operands: Mapping[Port, Spec]) -> Replayed:
        """`nodes` are in run order, and `operands` has all that they read from other nodes."""
        *inner, last = nodes
        if any(port in operands for port in last.outputs):
            return Replayed(self, None, [operands.get(port) for port in last.outputs])
        values: dict[Port, Spec | None] = dict(operands)
        self._advance(inner, values, kept=last.inputs)
        if (replayed := self._apply(last, values)) is None:
            raise GeError("in the replay it lies on a branch that is not taken")
        return replayed

    def stored(self, node: Node, value: Spec, dtype: DataType, is_computed: bool = True) -> Spec:
        """A value as it is once `node` has rounded it to `dtype`."""
        exact = array_of(value)
        array = self.arithmetic.rounded(exact, dtype, is_computed and node.type not in MOVEMENT)
        if dtype in CHECKED_TYPES:
            plain = cast(exact, dtype) if self.arithmetic.saturates else array
            if not (is_finite := np.isfinite(widen(plain))).all():
                self.has_specials = True
                if np.isfinite(widen(exact)[~is_finite]).any():
                    self.overflowed.setdefault(node, dtype)
        return replace(value, dtype=dtype, value=array)

    def narrowed(self, node: Node, value: Spec) -> Spec:
        """An operand as it reaches `node`."""
        half = self.arithmetic.half
        if half is None or value.dtype is half or value.dtype not in CHECKED_TYPES or node.type == "Bitcast":
            return value
        return self._blurred(value, self.stored(node, value, half, is_computed=False))

    def _advance(self, nodes: Sequence[Node], values: dict[Port, Any], kept: Iterable[Port | None]) -> None:
        last_reader: dict[Port | None, Node | None] = {at: node for node in nodes for at in node.inputs}
        last_reader |= dict.fromkeys(kept)
        for node in nodes:
            replayed = self._apply(node, values)
            for port in node.outputs:
                result = replayed and replayed.results[port.slot]
                if port in last_reader and port not in values:
                    values[port] = result and self._between_nodes(port, result)
            for source in filter(None, node.inputs):
                if last_reader[source] is node:
                    values.pop(source, None)

    def _between_nodes(self, port: Port, value: Spec) -> Spec:
        node, dtype = port.node, self._declared.get(port, value.dtype)
        is_float = dtypes.is_inexact(dtype) and dtypes.is_inexact(value.dtype)
        if not (self.arithmetic.rounds and is_float) or node.type in ("Cast", "Bitcast", *CONST_TYPES):
            return value
        if dtype in CHECKED_TYPES:
            dtype = self.arithmetic.half or dtype
        return self._blurred(value, self.stored(node, value, dtype))

    def _blurred(self, exact: Spec, rounded: Spec) -> Spec:
        return rounded if self._noise is None else self._noise.after_rounding(exact, rounded)

    def _apply(self, node: Node, values: Mapping[Port, Spec | None]) -> Replayed | None:
        inputs = [source and values.get(source) for source in node.inputs]
        if node.type == "Assign":
            inputs[0] = inputs[1]  # the old value does not matter, and there may be none
        is_dead = [value is None for value, source in zip(inputs, node.inputs, strict=True) if source]
        if (all if node.type == "Merge" else any)(is_dead) or self.skipped & set(node.control_inputs):
            self.skipped.add(node)
            return None
        self.skipped.discard(node)
        try:
            operands = [value and self._operand(node, slot, value) for slot, value in enumerate(inputs)]
            return self._call(node, operands)
        except Exception as error:
            raise at_node(node, error) from error

    def _operand(self, node: Node, slot: int, value: Spec) -> Spec:
        if not dtypes.is_inexact(value.dtype):
            return value
        if node.type == "Bitcast":
            return converted(value, self._declared.get(node.inputs[slot] or Port(node), value.dtype))
        arithmetic, value = self.arithmetic, self.narrowed(node, value)
        is_multiplied = node.type in CUBE and node.input_names[slot].rstrip("0123456789") in CUBE_OPERANDS
        if arithmetic.hf32_bits and is_multiplied and dtypes.is_float(value.dtype):
            array = round_to_hf32(cast(array_of(value), FP32), arithmetic.hf32_bits)
            value = replace(value, dtype=FP32, value=array)
        return value if arithmetic.is_native else converted(value, with_precision(value.dtype, FP64))

    def _call(self, node: Node, operands: list[Spec | None]) -> Replayed:
        stand_in = next(filter(None, operands), None) if node.type == "Merge" else None
        site = self._inference.site(node, [value or stand_in for value in operands])
        keeps_type = node.type in ("Bitcast", *CONST_TYPES) or self.arithmetic.is_native
        if not keeps_type:
            self._widen_outputs(site)
        check_memory(sum(spec.nbytes for spec in site.outputs), _SETTINGS)
        if site.operator.kernel is None:
            raise GeError("it has no kernel")
        arrays = [value and value.value for value in operands]
        if node.subgraphs:
            bodies = [partial(self._call_subgraph, graph, site) for graph in node.subgraphs]
            results = site.call(site.operator.kernel, arrays, site.by_role(bodies))
        elif self._noise is None:
            results = on_storage(site, reference_kernel)(*arrays)
        else:
            results = self._noise.around(site, on_storage(site, reference_kernel), arrays)
        pairs = zip(results, site.outputs, strict=False)
        values = [None if y is None else _holding(y, like) for y, like in pairs]
        if node.type == "Cast" and self.arithmetic.rounds and (y := values[0]) and dtypes.is_inexact(y.dtype):
            values[0] = self._blurred(y, self.stored(node, y, DataType(site.attrs["dst_type"])))
        return Replayed(self, site, values)

    @staticmethod
    def _widen_outputs(site: Site) -> None:
        for each in filter(None, (site, site.logical)):
            each.outputs = [replace(y, dtype=with_precision(y.dtype, FP64), value=None) for y in each.outputs]

    def _call_subgraph(self, graph: Graph, site: Site, arguments: Sequence[Array]) -> list[Array]:
        # The arguments stand for the node's last inputs, and have their formats.
        likes = [None] * len(arguments) + list(site.inputs)
        given = [_holding(x, like) for x, like in zip(arguments[::-1], likes[::-1], strict=False)][::-1]
        indexes = argument_indexes(graph, site.node, len(arguments))
        values = {Port(node): given[index] for node, index in indexes.items()}
        nodes = [node for node in run_order(graph.nodes) if node not in indexes and node.type != "NetOutput"]
        self._advance(nodes, values, kept=result_ports(graph))
        return [array_of(values[port]) for port in result_ports(graph)]


def array_of(value: Spec | None) -> Array:
    if value is None or value.value is None:
        raise GeError("it has no value")
    return value.value


def _holding(result: Any, like: Spec | None) -> Spec:
    array = np.asarray(result)
    value = Spec(dtypes.from_numpy(array.dtype), array.shape, value=array)
    return value if like is None else replace(value, format=like.format, layout=like.layout)


def converted(value: Spec, dtype: DataType) -> Spec:
    return replace(value, dtype=dtype, value=cast(array_of(value), dtype))
