"""Running a plan."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from ..error import GeError, located
from ..graph import DataType, Format, Graph, Node, dtypes
from ..graph.casting import cast
from ..graph.node import VARIABLE_TYPES
from ..graph.shape import describe, fits
from ..registry import Site
from .aliasing import updated_slots, written_slots
from .binding import conformed_results, reference_kernel
from .checking import check_memory
from .inference import Inference
from .origins import REGION_ATTR, at_node
from .plan import Plan
from .state import Buffer, Cell, lending
from .step import Step
from .storage import spec_of

_ARRAYS = frozenset({np.ndarray})
_CELLS = frozenset({Cell, Buffer})
_LOOP_TYPES = ("While", "For")  # the last subgraph of each is its body


@dataclass(frozen=True)
class NodeRun:
    """One execution of one node. Its arrays are good only until the watcher returns."""

    site: Site
    inputs: Sequence[Any]  # an array for each slot, None where it is unconnected
    outputs: Sequence[Any]  # None for the branch that a Switch did not take
    plan: Plan
    depth: int  # 0 in the root graph
    started: float  # by time.perf_counter
    seconds: float


# Told of every node once it has run, Data and constants included.
Watcher: TypeAlias = Callable[[NodeRun], None]


def execute_straight(plan: Plan, arguments: Sequence[Any]) -> list[Any]:
    """Run a plan that `is_straight`, with no work but the kernels'."""
    slots = plan.slots.copy()
    for index, slot, _ in plan.inputs:
        slots[slot] = arguments[index]
    for kernel, reads, writes, frees, site in plan.quick_steps:
        try:
            results = kernel(*[slots[slot] for slot in reads])  # type: ignore[misc]
        except Exception as error:
            raise at_node(site.node, error) from error
        if len(writes) == 1:
            slots[writes[0]] = results[0]
        else:
            for slot, result in zip(writes, results, strict=False):
                slots[slot] = result
        for slot in frees:
            slots[slot] = None
    return [slots[slot] for slot in plan.outputs]


class Execution:
    """One run of any plan, with variables, branches, subgraphs and watchers.

    A slot holds an array, the `Cell` of a Variable or a RefData, or None on a branch that was not taken.
    A subclass that makes its own steps gives them to `run_steps`, and overrides `run_subgraph`.
    """

    def __init__(self, variables: dict[str, Cell], watchers: Sequence[Watcher] = ()) -> None:
        self._variables = variables
        self._watchers = watchers
        self._plans: list[Plan] = []  # those that are running, outermost first
        self._callers: tuple[str, ...] = ()  # the nodes whose subgraphs are running, outermost first
        self._iterations: Counter[tuple[str, ...]] = Counter()
        self._held = 0  # the bytes in the slots of all running plans, counted only under a memory limit

    def run(self, plan: Plan, arguments: Sequence[Any]) -> list[Any]:
        if plan.is_straight and not self._watchers and _CELLS.isdisjoint(map(type, arguments)):
            return execute_straight(plan, arguments)
        slots = plan.slots.copy()
        for index, slot, _ in plan.inputs:
            slots[slot] = arguments[index]
        self._plans.append(plan)
        try:
            if self._watchers:
                for slot, site in (*(entry[1:] for entry in plan.inputs), *plan.constants):
                    self._report(site, [], [slots[slot]], time.perf_counter())
            self.run_steps(plan.steps, slots)
        finally:
            self._plans.pop()
        for index, slot in enumerate(plan.outputs):
            if slots[slot] is None:
                raise GeError(f"output {index} of {plan.graph} lies on a branch that a Switch did not take")
        return [slots[slot] for slot in plan.outputs]

    def run_steps(self, steps: Sequence[Step], slots: list[Any] | dict[Any, Any]) -> set[Node]:
        """Run the steps on `slots`, and return the nodes that lay on a branch that was not taken."""
        skipped: set[Node] = set()
        sizes: dict[int, int] = {}
        is_plain = not self._watchers and all(step.site.settings.memory_limit is None for step in steps[:1])
        for step in steps:
            values = [slots[slot] for slot in step.reads]
            types = set(map(type, values))
            if is_plain and not skipped and step.kernel and types == _ARRAYS:
                try:
                    results = step.kernel(*values)
                except Exception as error:
                    raise at_node(step.site.node, error) from error
                for slot, result in zip(step.writes, results, strict=True):
                    slots[slot] = result
            elif (skipped or NoneType in types) and _is_on_dead_branch(step, values, skipped):
                skipped.add(step.site.node)
            else:
                for slot, result in zip(step.writes, self._step(step, values), strict=True):
                    slots[slot] = result
                if step.site.settings.memory_limit is not None:
                    sizes.update((slot, getattr(slots[slot], "nbytes", 0)) for slot in step.writes)
                    self._hold(sum(sizes[slot] for slot in step.writes), step.site)
            for slot in step.frees:
                slots[slot] = None
                self._held -= sizes.pop(slot, 0)
        self._held -= sum(sizes.values())
        return skipped

    def _hold(self, size: int, site: Site) -> None:
        """A plan can count only the tensors whose shapes it knows, and not those of its callers."""
        self._held += size
        try:
            check_memory(self._held, site.settings)
        except GeError as error:
            raise at_node(site.node, error) from error

    def run_subgraph(self, site: Site, graph: Graph, arguments: Sequence[Any]) -> list[Any]:
        """Run one of the subgraphs of the node at `site`."""
        # The arguments stand for the node's last inputs, and have their formats.
        specs = [None] * len(arguments) + list(site.inputs)
        signature = tuple(
            (*_type_and_shape(argument, spec), spec.format if spec else Format.FORMAT_ND)
            for argument, spec in zip(arguments, specs[len(specs) - len(arguments) :], strict=True)
        )
        return self.run(self._plans[-1].planner.subgraph_plan(graph, site.node, signature), arguments)

    def _step(self, step: Step, values: list[Any]) -> Sequence[Any]:
        site, started = step.site, time.perf_counter()
        inputs = [_peek(value) for value in values] if self._watchers else values
        for slot in written_slots(site.node) if self._watchers and Buffer in map(type, values) else ():
            inputs[slot] = np.array(inputs[slot]) if type(values[slot]) is Buffer else inputs[slot]
        try:
            if site.node.type in VARIABLE_TYPES:
                results: Sequence[Any] = [self._variable(site)]
            elif step.kernel is None:
                results = self._call_subgraphs(site, values)
            elif not _CELLS.isdisjoint(map(type, values)):
                results = _apply_to_cells(step, values)
            else:
                results = step.kernel(*values)
        except Exception as error:
            raise at_node(site.node, error) from error
        if self._watchers:
            self._report(site, inputs, results, started)
        return results

    def _report(self, site: Site, inputs: Sequence[Any], outputs: Sequence[Any], started: float) -> None:
        plan, seconds = self._plans[-1], time.perf_counter() - started
        event = NodeRun(site, inputs, list(map(_peek, outputs)), plan, len(self._callers), started, seconds)
        for watcher in self._watchers:
            watcher(event)

    def _variable(self, site: Site) -> Cell:
        name, spec = site.node.name, site.output
        cell = self._variables.setdefault(name, Cell(name, None))
        if cell.value is None:
            if (initial := site.attrs.get("value")) is None or not initial.has_data:
                return cell
            cell.write(cast(initial.numpy(), spec.dtype))
        held = cell.read()
        dtype = dtypes.from_numpy(held.dtype)
        is_typed = spec.dtype is not DataType.DT_UNDEFINED
        if not fits(held.shape, spec.shape) or (is_typed and held.dtype != dtypes.to_numpy(spec.dtype)):
            raise GeError(f"it is declared as {spec}, but the session holds {describe(dtype, held.shape)}")
        return cell

    def _call_subgraphs(self, site: Site, values: list[Any]) -> list[Any]:
        assert site.operator.kernel is not None
        graphs = [partial(self._call, site, graph) for graph in site.node.subgraphs]
        return conformed_results(site, site.call(site.operator.kernel, values, site.by_role(graphs)))

    def _call(self, site: Site, graph: Graph, arguments: Sequence[Any]) -> list[Any]:
        outer = self._callers
        callers = (*outer, site.node.name)
        if site.node.type in _LOOP_TYPES and graph is site.node.subgraphs[-1]:
            # Over the whole run, or loops within loops could go on for ever, each within the limit.
            self._iterations[callers] += 1
            check_iterations(self._iterations[callers], site)
        self._callers = callers
        try:
            results = self.run_subgraph(site, graph, arguments)
        except GeError as error:
            if REGION_ATTR in site.node.attrs:
                raise
            raise located(f"in {graph}", error) from error
        finally:
            self._callers = outer
        # A cell that a loop carries stays one, so that every iteration writes to the same variable.
        carried = set(map(id, arguments))
        return [x if id(x) in carried else np.array(x) if type(x) is Buffer else read(x) for x in results]


def check_iterations(count: int, site: Site) -> None:
    if count > (limit := site.settings.max_loop_iterations):
        raise GeError(f"the loop needs more than {limit:,} iterations, the limit ge.run.maxLoopIterations")


def read(value: Any) -> Any:
    """The array that a slot stands for."""
    return value.read() if isinstance(value, Cell) else value


def _peek(value: Any) -> Any:
    return value.value if isinstance(value, Cell) else value


def _type_and_shape(argument: Any, spec: Any) -> tuple[Any, tuple[int, ...]]:
    if (array := _peek(argument)) is None:
        return spec.dtype, spec.shape
    return dtypes.from_numpy(array.dtype), array.shape


def _is_on_dead_branch(step: Step, values: Sequence[Any], skipped: set[Node]) -> bool:
    node = step.site.node
    if skipped and not skipped.isdisjoint(node.control_inputs):
        return True
    dead = [value is None for value, source in zip(values, node.inputs, strict=True) if source]
    return all(dead) if node.type == "Merge" else any(dead)


def _apply_to_cells(step: Step, values: list[Any]) -> list[Any]:
    """Run a kernel on the cells' current values, and store in them the outputs that update them."""
    node = step.site.node
    assert step.kernel is not None
    if node.type == "Assign" and type(values[0]) is Cell and values[0].value is None:
        values[0].write(read(values[1]))
    operator = step.site.operator
    if type(values[0]) is Buffer and operator.is_view and step.site.logical is None:
        spec = step.site.output
        return [values[0].view(spec.shape if spec.is_static else step.kernel(*map(read, values))[0].shape)]
    arrays, in_place = list(map(read, values)), updated_slots(node) if operator.in_place else {}
    updates = _updates(step.site, arrays) if operator.updates else {}
    buffers = {slot: value.memory for slot, value in enumerate(values) if type(value) is Buffer}
    lent = {slot: buffers[slot] for slot in in_place.values() if slot in buffers}
    with lending(list(lent.values())) if lent else nullcontext():
        operands = (lent.get(slot, array) for slot, array in enumerate(arrays))
        results: list[Any] = [] if updates and not node.outputs else list(step.kernel(*operands))
    # Any other result has memory of its own on a device, so a later write must not reach it.
    for slot, result in enumerate(results if buffers and node.type != "Switch" else ()):
        if in_place.get(slot) not in lent and any(np.may_share_memory(result, x) for x in buffers.values()):
            results[slot] = np.array(result)
    for slot, value in updates.items():
        if isinstance(cell := values[slot], Cell):
            cell.write(value)
    if node.type == "Switch":
        return [None if result is None else values[0] for result in results]
    for written, source in in_place.items():
        if isinstance(cell := values[source], Cell):
            cell.write(results[written])
            results[written] = cell
    return results


def _updates(site: Site, arrays: Sequence[Any]) -> dict[int, Any]:
    """By slot, the new values of the inputs that have no output. A device's kernel gives only outputs."""
    specs = [
        None if x is None else spec and spec_of(x, spec) for x, spec in zip(arrays, site.inputs, strict=True)
    ]
    site = Inference(site.settings, check_types=False).site(site.node, specs)
    layouts = [spec.layout if site.logical and spec else None for spec in site.inputs]
    operands = (layout.unpack(x) if layout else x for x, layout in zip(arrays, layouts, strict=True))
    values = reference_kernel(site.logical or site, gives_updates=True)(*operands)
    pairs = zip(site.connected_slots(*site.operator.updates), values, strict=True)
    return {slot: layout.pack(value) if (layout := layouts[slot]) else value for slot, value in pairs}
