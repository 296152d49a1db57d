"""Compiling for what stays the same from call to call, and for no more.

With dynamic shapes, PyTorch feeds even an epsilon as an input, while a cache has a new size each time.
"""

from collections.abc import Iterable, Mapping, Sequence

from ..compiler.plan import Plan, Signature
from ..error import GeError
from ..graph import Graph, Node, Port, Tensor
from ..graph.dtypes import Array
from ..registry.traits import PRODUCT_KINDS
from ..session.options import device_name, split_interface
from ..session.runner import Runner

_OWN_PLANS = 2  # enough for a training loop with a shorter last batch


class Specialiser:
    """Gives the runner for each call. A Python float is a constant in it, until it changes."""

    def __init__(self, graph: Graph, options: Mapping[str, str], inputs: Sequence[Array]) -> None:
        self._graph, self._options = graph, options
        # An emulation, a dump and gears must see the graph as it is written.
        is_dumped = options.get("ge.exec.enableDump") == "1"
        self._is_wanted = (
            device_name(options) == "numpy" and not is_dumped and not split_interface(options)[0]
        )
        self._floats = {
            index: array.tobytes()
            for index, (node, array) in enumerate(zip(graph.inputs, inputs, strict=True))
            if self._is_wanted and node.type == "Data" and array.dtype == float and not array.ndim
        }
        self._runner = self._make_runner(inputs, self._floats)

    def runner_for(self, inputs: Sequence[Array]) -> Runner:
        unchanged = {
            index: value for index, value in self._floats.items() if inputs[index].tobytes() == value
        }
        if len(unchanged) < len(self._floats):
            self._runner, self._floats = self._make_runner(inputs, unchanged), unchanged
        return self._runner

    def _make_runner(self, inputs: Sequence[Array], floats: Iterable[int]) -> Runner:
        graph = self._graph.copy()
        nodes = graph.inputs
        for index in floats:
            constant = graph.add_node(
                Node(f"{nodes[index].name}/value", "Const", {"value": Tensor(inputs[index].copy())})
            )
            constant.add_output("y")
            for user, slot in nodes[index].get_out_data_nodes_and_port_indexes(0):
                user.connect(slot, Port(constant))
        runner = (_GrowingRunner if self._is_wanted else Runner)(graph, self._options)
        runner.check()
        return runner


class _GrowingRunner(Runner):
    """Compiling takes far longer than a step of decoding, so later sizes share a plan with those dims open.

    No pass improves a node of unknown shape. Where that would be costly, each size is compiled.
    """

    def __init__(self, graph: Graph, options: Mapping[str, str]) -> None:
        super().__init__(graph, options)
        self._declared = [tuple(node.get_output_desc(0).shape) for node in self.graph.inputs]
        self._first: list[Signature] = []
        self._open: Signature = ()
        self._is_worth_opening = True
        self._plan_exactly = self.plan
        self.plan = self._choose_plan  # type: ignore[assignment]

    def _choose_plan(self, signature: Signature) -> Plan:
        if len(self._first) < _OWN_PLANS and signature not in self._first:
            self._first.append(signature)
        if signature in self._first or not self._is_worth_opening:
            return self._plan_exactly(signature)
        previous = self._open
        self._open = self._opened(previous or self._opened(*self._first), signature)
        if self._open != previous and not self._weights_stay_fast():
            self._is_worth_opening = False
            return self._plan_exactly(signature)
        return self._plan_exactly(self._open)

    def _opened(self, known: Signature, new: Signature) -> Signature:
        """`new`, with -1 for each dim that differs from `known`, if the graph declares it so."""
        opened = []
        for old, (dtype, shape, format), declared in zip(known, new, self._declared, strict=True):
            if shape != old[1] and len(shape) == len(old[1]) == len(declared):
                dims = zip(shape, old[1], declared, strict=True)
                shape = tuple(
                    [-1 if dim != before and allowed == -1 else dim for dim, before, allowed in dims]
                )
            opened.append((dtype, shape, format))
        return tuple(opened)

    def _weights_stay_fast(self) -> bool:
        """Whether each product with a weight has a known shape. Any other would transpose it on every run."""
        try:
            steps = self._plan_exactly(self._open).steps
        except GeError:  # compiling for the exact sizes reports any real fault
            return False
        products = [step.site for step in steps if step.site.operator.kind in PRODUCT_KINDS]
        return all(
            site.output.is_static or not (site.inputs[1] or site.output).is_static for site in products
        )
