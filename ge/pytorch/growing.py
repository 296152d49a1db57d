"""Running a graph whose inputs have new sizes on every call, as when a key-value cache grows."""

from collections.abc import Mapping

from ..compiler.plan import Plan, Signature
from ..error import GeError
from ..graph import Graph
from ..session.runner import Runner

_OWN_PLANS = 2  # enough for a training loop with a shorter last batch


class GrowingRunner(Runner):
    """Compiling takes far longer than a step of decoding, so later sizes share a plan with those dims open.

    No pass improves a node of unknown shape. Where that would be costly, each size is compiled.
    """

    def __init__(self, graph: Graph, options: Mapping[str, str]) -> None:
        super().__init__(graph, options)
        self._declared = [tuple(node.get_output_desc(0).shape) for node in self.graph.inputs]
        self._first: list[Signature] = []
        self._open: Signature = ()
        self._is_worth_opening = self.options["ge.run.device"] == "numpy"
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
                shape = tuple([-1 if dim != before and allowed == -1 else dim for dim, before, allowed in dims])
            opened.append((dtype, shape, format))
        return tuple(opened)

    def _weights_stay_fast(self) -> bool:
        """Whether each product with a weight has a known shape. Any other would transpose it on every run."""
        try:
            steps = self._plan_exactly(self._open).steps
        except GeError:  # compiling for the exact sizes reports any real fault
            return False
        products = [step.site for step in steps if step.site.operator.kind in ("matmul", "convolution")]
        return all(site.output.is_static or not (site.inputs[1] or site.output).is_static for site in products)
