"""Running each compiled graph eagerly too, and finding the PyTorch calls at which the two part."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Interpreter, Node

from ..accuracy import compare
from ..error import GeWarning
from .program import call_with_line
from .tensors import as_array

# The error that rounding may leave, as a share of a tensor's largest value.
_TOLERANCES = {torch.float64: 1e-6, torch.float32: 1e-5, torch.float16: 4e-3, torch.bfloat16: 3e-2}
_aten = torch.ops.aten
# Their eager kernels cannot read what the graph's forward pass saved: a packed mask, or no indices at all.
_DEVICE_GRADIENTS = (_aten.native_dropout_backward.default, _aten.max_pool2d_with_indices_backward.default)
_CALLS_SHOWN = 5


def run_graph(original: Callable[..., Any], graph: Any, *arguments: Any) -> Any:
    """Call one of torchair's graphs. If it is to be checked, warn the first time that it differs."""
    native = graph.graph._executor
    if not native.settings.check or native.settings.differences.get(graph.graph.name):
        return original(graph, *arguments)
    before = _with_copies(graph.fx_graph, arguments)
    outputs = original(graph, *arguments)
    with torch.no_grad(), torch.autocast("cpu", enabled=False), torch.random.fork_rng(devices=[]):
        differences = _differences(graph.fx_graph, before, [*outputs, *arguments], native)
    native.settings.differences[native.name] = differences
    if differences:
        more = [f"and at {len(differences) - _CALLS_SHOWN} more"] * (len(differences) > _CALLS_SHOWN)
        lines = [f"{native.name} differs from eager PyTorch", *differences[:_CALLS_SHOWN], *more]
        warnings.warn("\n  ".join(lines), GeWarning, stacklevel=1)
    return outputs


def _inputs(module: GraphModule) -> list[Node]:
    return module.graph.find_nodes(op="placeholder")


def _writes(node: Node) -> list[Node]:
    return [user for user in node.users if user.target is _aten.copy_.default and user.args[0] is node]


def _with_copies(module: GraphModule, arguments: Sequence[Any]) -> list[Any]:
    """The arguments, with a copy of each that the graph updates."""
    return [
        x.detach().clone() if _writes(node) else x for node, x in zip(_inputs(module), arguments, strict=True)
    ]


def _differences(
    module: GraphModule, arguments: Sequence[Any], results: Sequence[Any], native: Any
) -> list[str]:
    """A line for each kind of call that makes a result differ. `results` are the outputs, then the inputs."""
    is_narrowed = native.is_narrowed
    inner = native.replay() if any(map(_has_no_eager_twin, module.graph.nodes)) else {}
    eager = _EagerRun(module, inner, is_narrowed, is_guided=False)
    expected = [*eager.run(*(updated := _with_copies(module, arguments))), *updated]
    sources = [*_judged_outputs(module), *((_writes(x) or [None])[-1] for x in _inputs(module))]
    differing = {
        source: reason
        for source, ours, theirs in zip(sources, results, expected, strict=True)
        if isinstance(source, Node) and source not in eager.unknown
        if (reason := _difference(ours, theirs, is_narrowed))
    }
    if not differing:
        return []
    guided = _EagerRun(module, inner or native.replay(), is_narrowed, is_guided=True)
    guided.run(*_with_copies(module, arguments))
    causes = set(_ancestors(list(differing)))
    lines: dict[object, str] = {}
    for node, result, reason in guided.parted:
        if result in causes:
            lines.setdefault(node.target, f"at {_described(node)}: {reason}")
    # Where every call agrees, small differences are rounding that has added up.
    return list(lines.values()) or [
        f"at {_described(node)}, though no single call differs: {reason}"
        for node, ours, theirs in zip(sources, results, expected, strict=True)
        if node in differing and (reason := _difference(ours, theirs, is_narrowed, slack=10))
    ]


class _EagerRun(Interpreter):  # type: ignore[misc]
    """Runs a traced graph. A call that has no eager twin takes its results from `inner`, the graph's tensors.

    If `is_guided`, every call does so once it is compared, and so each is judged on the graph's own inputs.
    """

    def __init__(
        self, module: GraphModule, inner: Mapping[str, torch.Tensor], is_narrowed: bool, is_guided: bool
    ) -> None:
        super().__init__(module)
        self._inner, self._is_narrowed, self._is_guided = inner, is_narrowed, is_guided
        self.parted: list[tuple[Node, Node | None, str]] = []  # a call, its result, and how that differs
        self.unknown: set[Node] = set()  # calls whose result neither side has
        self._compared: set[Node] = set()

    def run_node(self, node: Node) -> Any:
        if node.op != "call_function":
            return super().run_node(node)
        if _has_no_eager_twin(node) or not self.unknown.isdisjoint(node.all_input_nodes):
            return self._from_graph(node)
        result = super().run_node(node)
        if result is None and torch.is_tensor(node.meta.get("val")):
            self.unknown.add(node)
        if not self._is_guided:
            return result
        values = list(result) if isinstance(result, list | tuple) else [result]
        for index, theirs in enumerate(values):
            ours = self._inner.get(_tensor_name(node, index))
            if ours is not None and torch.is_tensor(theirs) and (theirs.numel() or len(values) == 1):
                if reason := _difference(ours, theirs, self._is_narrowed):
                    self.parted.append((self._origin(node), _result(node, index), reason))
                if ours.numel() == theirs.numel():
                    values[index] = ours.to(theirs.dtype).reshape(theirs.shape)
                elif len(values) == 1:
                    self.unknown.add(node)
                self._compared.add(node)
        return values if isinstance(result, list | tuple) else values[0]

    def _from_graph(self, node: Node) -> Any:
        examples = node.meta.get("val")
        is_many = isinstance(examples, list | tuple)
        values = [
            self._inner.get(_tensor_name(node, index)) if torch.is_tensor(example) else example
            for index, example in enumerate(examples if is_many else [examples])
        ]
        if not is_many and not torch.is_tensor(values[0]):
            self.unknown.add(node)
        return values if is_many else values[0]

    def _origin(self, node: Node) -> Node:
        """A call that needs no operator, such as a cast to the same type, takes over its input's name."""
        while node.target in (_aten.clone.default, _aten.alias.default, _aten.detach.default):
            if (source := node.args[0]) in self._compared or source.op != "call_function":
                break
            node = source
        return node


def _tensor_name(node: Node, index: int) -> str:
    return f"{node.name}-{node.target}.OUTPUT.{index}"


def _result(node: Node, index: int) -> Node | None:
    """The node that stands for one result of a call, if the graph uses it."""
    if not isinstance(node.meta.get("val"), list | tuple):
        return node
    return next((user for user in node.users if user.args[1:] == (index,)), None)


def _judged_outputs(module: GraphModule) -> list[Any]:
    """The outputs, with None for the pool indices that only a backward pass is given: it finds them again."""
    output = module.graph.output_node()
    roles = output.meta.get("desc") or [None] * len(output.args[0])
    pools = module.graph.find_nodes(op="call_function", target=_aten.max_pool2d_with_indices.default)
    indices = [_result(pool, 1) for pool in pools]
    return [
        None if type(role).__name__.startswith("SavedForBackwards") and source in indices else source
        for source, role in zip(output.args[0], roles, strict=True)
    ]


def _has_no_eager_twin(node: Node) -> bool:
    """True for a device's own calls, and for those whose values are random or undefined."""
    if not isinstance(target := node.target, torch._ops.OpOverload):
        return isinstance(target, torch._ops.HigherOrderOperator)
    is_arbitrary = torch.Tag.nondeterministic_seeded in target.tags or "empty" in target.name()
    return is_arbitrary or target.namespace in ("npu", "air") or target in _DEVICE_GRADIENTS


def _difference(ours: Any, theirs: Any, is_narrowed: bool, slack: float = 1) -> str | None:
    """How the graph's tensor differs from the eager one, if it does by more than rounding."""
    if not torch.is_tensor(theirs) or not torch.is_tensor(ours) or not (ours.numel() or theirs.numel()):
        return None
    if ours.squeeze().shape != theirs.squeeze().shape:
        return f"the graph gives the shape {list(ours.shape)}, and PyTorch {list(theirs.shape)}"
    ours, atol = ours.reshape(theirs.shape), 0.0
    if theirs.is_floating_point() or theirs.is_complex():
        tolerance = _TOLERANCES.get(theirs.dtype.to_real(), 0.25)
        tolerance = max(tolerance, _TOLERANCES[torch.float16]) if is_narrowed else tolerance
        sizes = theirs.to(torch.complex128).abs()
        atol = slack * tolerance * float(sizes.where(sizes < 1e30, 0).max())  # masks hold huge values
    ours, theirs = (x.double() if atol and not x.is_complex() else x for x in (ours, theirs))
    (result,) = compare(as_array(ours.to(theirs.dtype)), as_array(theirs), atol=atol, worst=1).tensors
    if (verdict := result.verdict).passed:
        return None
    worst = verdict.worst[0]
    where = f" at {list(worst.position)}" if worst.position else ""
    return (
        f"{verdict.mismatches:,} of {verdict.count:,} elements differ; "
        f"the graph gives {worst.actual:.7g}{where}, and PyTorch {worst.golden:.7g}"
    )


def _ancestors(nodes: list[Node]) -> Iterator[Node]:
    seen = set(nodes)
    while nodes:
        yield (node := nodes.pop())
        nodes += (new := set(node.all_input_nodes) - seen)
        seen |= new


def _described(node: Node) -> str:
    return call_with_line(str(node.target), node.stack_trace or "")
