"""Running a few nodes on the executor, in float64, with a device's roundings between them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...compiler.binding import reference_kernel
from ...compiler.checking import check_memory
from ...compiler.executor import Execution, read
from ...compiler.inference import Inference, argument_indexes, result_ports
from ...compiler.state import Cell
from ...compiler.step import Step
from ...compiler.storage import on_storage
from ...devices.npu.facts import CUBE
from ...devices.npu.runtime.arithmetic import round_to_hf32
from ...devices.npu.runtime.overflow import CHECKED_TYPES, largest, saturated
from ...error import GeError
from ...graph import DataType, Graph, Node, Port, dtypes
from ...graph.casting import cast, widen
from ...graph.dtypes import Array
from ...graph.node import CONST_TYPES, VARIABLE_TYPES
from ...registry import Site, Spec, catalog, holds
from ...registry.promotion import with_precision
from ...registry.settings import Settings
from ...registry.spec import UNKNOWN
from ...registry.traits import only_copies
from ..verdict import Comparer
from .allowance import Noise
from .rounding import FP32, FP64, DeviceProfile, RoundingModel, array_of, converted

MADE_UP_ATTR = "_ge_run_made_up"  # on a node that only a replay runs, and that can be no suspect
_SETTINGS = Settings(kernels="reference", float64=True)
_SPARE = "spare"  # the slot for an output that is given, or that nothing reads


@dataclass(frozen=True)
class CheckContext:
    """What all the checks of one dump share."""

    comparer: Comparer
    profile: DeviceProfile
    declared: Mapping[Port, Spec]  # what inference tells of each port, if only `UNKNOWN`
    state_ports: Collection[Port]
    undefined: Mapping[Port, Array] = field(default_factory=dict)  # masks, for one execution of one graph


class Replay(Execution):
    """One run of `nodes`, which are in run order, on the `operands` that they read from other nodes.

    If the last node's outputs are among the operands, they are the results and nothing runs.
    """

    def __init__(
        self,
        context: CheckContext,
        nodes: Sequence[Node],
        operands: Mapping[Port, Spec],
        model: RoundingModel,
        noise: Noise | None = None,
    ) -> None:
        super().__init__(variables={})
        self.context, self.operands, self.model, self._noise = context, operands, model, noise
        self.site: Site | None = None  # the last node's, if it ran a kernel
        self.overflowed: dict[Node, DataType] = {}
        self.has_specials = False  # if not, saturating would have changed nothing
        self._last = nodes[-1]
        self._specs = dict(operands)  # for the format and the layout of each port's last value
        slots: dict[Any, Any] = {
            port: Cell(port.node.name, x.value) if port in context.state_ports else x.value
            for port, x in operands.items()
        }
        is_copy = any(port in operands for port in self._last.outputs)
        skipped = set() if is_copy else self._run_nodes(nodes, slots, self._last.outputs)
        if self._last in skipped:
            raise GeError("in the replay it lies on a branch that is not taken")
        self.nodes = [node for node in nodes if node not in skipped]
        self.is_computed = not (is_copy or (self.site and only_copies(self.site)))
        live = (port for port in self._last.outputs if slots.get(port) is not None)
        self.results = {port.slot: self._value(port, read(slots[port])) for port in live}  # not yet rounded

    def result(self, slot: int) -> Spec:
        if slot not in self.results:
            raise GeError(f"in the replay, its output {slot} lies on a branch that is not taken")
        return self.results[slot]

    def run_subgraph(self, site: Site, graph: Graph, arguments: Sequence[Any]) -> list[Any]:
        indexes = argument_indexes(graph, site.node, len(arguments))
        nodes = [node for node in graph.nodes if node not in indexes and node.type != "NetOutput"]
        if variable := next((node for node in nodes if node.type in VARIABLE_TYPES), None):
            raise GeError(f"the value of {variable} is not known")
        slots = {Port(node): arguments[index] for node, index in indexes.items()}
        self._run_nodes(nodes, slots, results := result_ports(graph))
        return [slots[port] for port in results]

    def _run_nodes(self, nodes: Sequence[Node], slots: dict[Any, Any], kept: Sequence[Port]) -> set[Node]:
        """Run on `slots`, whose keys are ports. The types are not the graph's, so no plan of it would fit."""
        last_reader: dict[Port | None, Node | None] = {at: node for node in nodes for at in node.inputs}
        last_reader |= dict.fromkeys(kept)
        steps = []
        for node in nodes:
            used = [port for port in node.outputs if port in last_reader and port not in slots]
            slots |= dict.fromkeys(used)
            reads: Any = node.inputs
            writes: Any = [port if port in used else _SPARE for port in node.outputs]
            frees: Any = [_SPARE, *(source for source in reads if last_reader[source] is node)]
            for source in reads:
                # What is neither given nor computed is a variable that an Assign is about to set.
                slots.setdefault(source, source and Cell(source.node.name, None))
            site = Site(node, catalog.require(node), [UNKNOWN] * len(reads), _SETTINGS)
            site.outputs = [UNKNOWN] * len(writes)
            kernel = None if node.subgraphs else partial(self._compute, site, used)
            steps.append(Step(kernel, reads, writes, frees, site))
        return self.run_steps(steps, slots)

    def _compute(self, bare: Site, used: Sequence[Port], *arrays: Array | None) -> list[Any]:
        """The kernel of a step. `bare` is its site, which knows nothing of the operands."""
        node = bare.node
        operands = [
            None if x is None or source is None else self._operand(bare, slot, self._value(source, x))
            for slot, (source, x) in enumerate(zip(node.inputs, arrays, strict=True))
        ]
        # For inference, a Merge's live input stands in for its dead ones.
        live = next(filter(None, operands), None)
        inputs = [source and (x or live) for source, x in zip(node.inputs, operands, strict=True)]
        site = Inference(_SETTINGS).site(node, inputs)
        if not (_keeps_type(node) or self.model.is_native):
            for each in filter(None, (site, site.logical)):
                each.outputs = [
                    replace(y, dtype=with_precision(y.dtype, FP64), value=None) for y in each.outputs
                ]
        check_memory(sum(spec.nbytes for spec in site.outputs), _SETTINGS)
        if site.operator.kernel is None:
            raise GeError("it has no kernel")
        kernel, values = on_storage(site, reference_kernel), [x and x.value for x in operands]
        results = list(kernel(*values) if self._noise is None else self._noise.around(site, kernel, values))
        self._specs.update(zip(node.outputs, site.outputs, strict=True))
        self.site = site if node is self._last else None
        for port in used if self.model.rounds and (node is not self._last or node.type == "Cast") else ():
            if results[port.slot] is not None:
                results[port.slot] = self._output(site, port, self._value(port, results[port.slot])).value
        return results

    def _value(self, port: Port, array: Array) -> Spec:
        like, array = self._specs.get(port) or self.context.declared[port], np.asarray(array)
        return Spec(dtypes.from_numpy(array.dtype), array.shape, like.format, array, like.layout)

    # Rounding

    def stored(self, node: Node, value: Spec, dtype: DataType, is_computed: bool) -> Spec:
        """A value after `node` has rounded it to `dtype`. Values that are only moved never saturate."""
        array = cast(exact := array_of(value), dtype)
        if dtype in CHECKED_TYPES and not (is_finite := np.isfinite(widen(array))).all():
            self.has_specials = True
            if np.isfinite(widen(exact)[~is_finite]).any():
                self.overflowed.setdefault(node, dtype)
            if self.model.saturates and (is_computed or array is not exact):
                array = saturated(array)
        return replace(value, dtype=dtype, value=array)

    def narrowed(self, node: Node, value: Spec) -> Spec:
        """An operand as it reaches `node`."""
        half = self.model.half
        if half is None or value.dtype is half or value.dtype not in CHECKED_TYPES or _keeps_type(node):
            return value
        return self._with_noise(value, self.stored(node, value, half, is_computed=False))

    def _operand(self, site: Site, slot: int, value: Spec) -> Spec:
        if not dtypes.is_inexact(value.dtype):
            return value
        if _keeps_type(node := site.node):
            declared = self.context.declared[node.inputs[slot] or Port(node)].dtype
            return converted(value, declared) if dtypes.is_inexact(declared) else value
        source = node.inputs[slot]
        if self.model.clips_weights and value.dtype is FP32 and source and source.node.type in CONST_TYPES:
            limit = largest(DataType.DT_FLOAT16)
            value = replace(value, value=np.asarray(np.clip(array_of(value), -limit, limit)))
        model, value = self.model, self.narrowed(node, value)
        is_factor = model.hf32_bits and site.operator.kind in CUBE and slot in site.factors()
        if is_factor and dtypes.is_float(value.dtype):
            array = round_to_hf32(cast(array_of(value), FP32), model.hf32_bits)
            value = replace(value, dtype=FP32, value=array)
        return value if model.is_native else converted(value, with_precision(value.dtype, FP64))

    def _output(self, site: Site, port: Port, value: Spec) -> Spec:
        """A result as it reaches its readers."""
        node, dtype = site.node, self.context.declared[port].dtype
        if node.type == "Cast":
            dtype = DataType(site.attrs["dst_type"])
        elif dtype in CHECKED_TYPES:
            dtype = self.model.half or dtype
        is_float = dtypes.is_inexact(dtype) and dtypes.is_inexact(value.dtype)
        if not is_float or _keeps_type(node):
            return value
        return self._with_noise(value, self.stored(node, value, dtype, not only_copies(site)))

    def _with_noise(self, exact: Spec, rounded: Spec) -> Spec:
        return rounded if self._noise is None else self._noise.after_rounding(exact, rounded)


def called_by(nodes: Sequence[Node]) -> list[Node]:
    """The nodes in the subgraphs of `nodes`, at any depth."""
    return [inner for node in nodes for graph in node.subgraphs for inner in graph.get_all_nodes()]


def kind_of(node: Node) -> str | None:
    operator = catalog.find(node)
    return operator.kind if operator else None


def _keeps_type(node: Node) -> bool:
    return node.type in CONST_TYPES or any(x.holds is holds.BITS for x in catalog.require(node).inputs)
