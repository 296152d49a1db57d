"""Branches, loops and calls.

A subgraph reaches a kernel as a function from arrays to arrays, and a shape rule as one from specs to specs.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ge.compiler.executor import check_iterations
from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.casting import widen
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, UNKNOWN_RANK
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    Output,
    Site,
    Spec,
    Subgraph,
    TensorType,
    reg_op,
)

_Body: TypeAlias = Callable[[Sequence[Array]], list[Array]]
_BodyRule: TypeAlias = Callable[[Sequence[Spec]], list[Spec]]


def _is_true(condition: Array) -> bool:
    """GE's test: a scalar must be non-zero, and anything else non-empty, so `[false]` is true."""
    tested = np.asarray(condition)
    return bool(widen(tested)) if tested.ndim == 0 else tested.size > 0


def _either(a: Spec, b: Spec) -> Spec:
    """What is known of a tensor that may be `a` or `b`."""
    if DataType.DT_UNDEFINED in (a.dtype, b.dtype):
        return Spec(DataType.DT_UNDEFINED)
    if a.dtype is not b.dtype:
        raise GeError(f"a value is {dtypes.name(a.dtype)} on one path and {dtypes.name(b.dtype)} on another")
    if not (a.has_rank and b.has_rank) or a.rank != b.rank:
        return Spec(a.dtype, UNKNOWN_RANK)
    return a.like(shape=(m if m == n else UNKNOWN_DIM for m, n in zip(a.shape, b.shape, strict=True)))


def _joined(first: Sequence[Spec], second: Sequence[Spec]) -> list[Spec]:
    if len(first) != len(second):
        raise GeError(f"one path gives {len(first)} values and another gives {len(second)}")
    return list(map(_either, first, second))


def _any_branch(branches: Sequence[_BodyRule], arguments: list[Spec]) -> list[Spec]:
    """A branch that cannot take these shapes fails only if it is taken: that is often what is tested."""
    results: list[Spec] | None = None
    failure = GeError("it has no branches")
    for branch in branches:
        try:
            found = branch(arguments)
        except GeError as error:
            failure = error
        else:
            results = found if results is None else _joined(results, found)
    if results is None:
        raise failure
    return results


def _carried(body: _BodyRule, initial: list[Spec]) -> list[Spec]:
    """What holds for a loop's values on every iteration."""
    current = [spec.like() for spec in initial]
    while True:
        widened = _joined(current, body(current))
        if all((a.dtype, a.shape) == (b.dtype, b.shape) for a, b in zip(current, widened, strict=True)):
            return current
        current = widened


def _if_rule(cond: Spec, input: list[Spec], *, then_branch: _BodyRule, else_branch: _BodyRule) -> list[Spec]:
    return _any_branch([then_branch, else_branch], input)


@reg_op(
    "If",
    Input("cond"),
    DynamicInput("input"),
    DynamicOutput("output"),
    Subgraph("then_branch"),
    Subgraph("else_branch"),
    infer=_if_rule,
    kind="control",
)
def if_(cond: Array, input: list[Array], *, then_branch: _Body, else_branch: _Body) -> list[Array]:
    """Call one of two subgraphs. A scalar `cond` is true if non-zero, any other if non-empty."""
    return then_branch(input) if _is_true(cond) else else_branch(input)


def _case_rule(branch_index: Spec, input: list[Spec], *, branches: list[_BodyRule]) -> list[Spec]:
    return _any_branch(branches, input)


@reg_op(
    "Case",
    Input("branch_index", TensorType.INDEX),
    DynamicInput("input"),
    DynamicOutput("output"),
    Subgraph("branches", dynamic=True),
    infer=_case_rule,
    kind="control",
)
def case(branch_index: Array, input: list[Array], *, branches: list[_Body]) -> list[Array]:
    """Call the subgraph that `branch_index` selects. Any index out of range selects the last."""
    index = _single(branch_index, "branch_index")
    return branches[index if 0 <= index < len(branches) else -1](input)


def _while_rule(input: list[Spec], *, cond: _BodyRule, body: _BodyRule) -> list[Spec]:
    carried = _carried(body, input)
    if (count := len(cond(carried))) != 1:
        raise GeError(f"the cond subgraph gives {count} values, but must give one")
    return carried


@reg_op(
    "While",
    DynamicInput("input"),
    DynamicOutput("output"),
    Attr("parallel_iterations", int, 10, inert=True),
    Subgraph("cond"),
    Subgraph("body"),
    infer=_while_rule,
    kind="control",
)
def while_(input: list[Array], *, cond: _Body, body: _Body) -> list[Array]:
    """Replace the values by what `body` makes of them, for as long as `cond` holds for them."""
    values = input
    while _is_true(cond(values)[0]):
        values = body(values)
    return values


def _for_rule(start: Spec, limit: Spec, delta: Spec, input: list[Spec], *, body: _BodyRule) -> list[Spec]:
    return _carried(lambda values: body([Spec(start.dtype, ()), *values]), input)


@reg_op(
    "For",
    Input("start", TensorType.INDEX),
    Input("limit", TensorType.INDEX),
    Input("delta", TensorType.INDEX),
    DynamicInput("input"),
    DynamicOutput("output"),
    Subgraph("body"),
    infer=_for_rule,
    kind="control",
)
def for_(
    start: Array, limit: Array, delta: Array, input: list[Array], *, body: _Body, site: Site
) -> list[Array]:
    """Call `body` on a counter and the values, for each counter of `range(start, limit, delta)`."""
    first, stop, step = _single(start, "start"), _single(limit, "limit"), _single(delta, "delta")
    if step == 0:
        raise GeError("delta is 0, so the loop would never end")
    check_iterations(-((first - stop) // step), site)
    values = input
    for counter in range(first, stop, step):
        values = body([np.array(counter, np.asarray(start).dtype), *values])
    return values


def _call_rule(args: list[Spec], *, f: _BodyRule) -> list[Spec]:
    return f(args)


@reg_op(
    "PartitionedCall",
    DynamicInput("args"),
    DynamicOutput("output"),
    Attr("config", str, "", inert=True),
    Attr("config_proto", str, "", inert=True),
    Attr("executor_type", str, "", inert=True),
    Subgraph("f"),
    infer=_call_rule,
    kind="control",
)
def partitioned_call(args: list[Array], *, f: _Body) -> list[Array]:
    """Call a subgraph."""
    return f(args)


def _switch_rule(data: Spec) -> list[Spec]:
    return [data.like(), data.like()]


@reg_op(
    "Switch",
    Input("data"),
    Input("pred", TensorType.BOOL),
    Output("output_false"),
    Output("output_true"),
    infer=_switch_rule,
    kind="movement",
)
def switch(data: Array, pred: Array) -> tuple[Array | None, Array | None]:
    """Pass `data` to one of two outputs. The nodes that depend on the other do not run."""
    return (None, data) if _single(pred, "pred") else (data, None)


def _merge_rule(x: list[Spec]) -> list[Spec]:
    if not x:
        raise GeError("it has no inputs")
    merged = x[0].like()
    for spec in x[1:]:
        merged = _either(merged, spec)
    return [merged, Spec(DataType.DT_INT32, ())]


@reg_op(
    "Merge",
    DynamicInput("x"),
    Output("y"),
    Output("value_index", DataType.DT_INT32),
    infer=_merge_rule,
    kind="movement",
)
def merge(x: list[Array | None]) -> tuple[Array, int]:
    """The first input whose branch ran, and its index."""
    return next((value, index) for index, value in enumerate(x) if value is not None)


def _single(value: Array, name: str) -> int:
    array = np.asarray(value)
    if array.size != 1:
        raise GeError(f"{name} has shape {list(array.shape)}, but must be a single value")
    return int(array.item())
