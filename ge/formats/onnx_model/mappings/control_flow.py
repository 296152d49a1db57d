"""Branches and loops. GE's subgraphs see nothing outside them, so outer values become their arguments."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ....error import GeError, UnsupportedError
from ....graph import DataType, dtypes
from ....registry import Spec
from ..builder import Builder, Value
from ..table import Body, Call, maps

# One iteration of a loop: from its number and the state to the new state, followed by the values to collect.
Iteration: TypeAlias = Callable[[Builder, Value, list[Value]], list[Value]]


@maps("If")
def if_(call: Call, condition: Value, *, then_branch: Body, else_branch: Body) -> list[Value]:
    builder = call.builder
    if (known := condition.constant) is not None and len(known) == 1:
        # ONNX's functions branch on ranks and sizes, and the other branch is often invalid for these.
        return (then_branch if known[0] else else_branch)(builder, [])
    arguments: list[Value] = []
    branches = [builder.subgraph(role, arguments) for role in ("then", "else")]
    results = [body(inner, []) for body, inner in zip((then_branch, else_branch), branches, strict=True)]
    graphs = [inner.finish(values) for inner, values in zip(branches, results, strict=True)]
    # GE takes any tensor but a scalar for true if it has an element, whatever its value.
    return builder.node(
        "If", condition.scalar(), tuple(arguments), output_count=len(results[0]), subgraphs=graphs
    )


@maps("Loop")
def loop(
    call: Call, limit: Value | None = None, condition: Value | None = None, *initial: Value, body: Body
) -> list[Value]:
    """Without a condition to start from, the one that the body gives is ignored."""

    def iteration(inner: Builder, number: Value, state: list[Value]) -> list[Value]:
        again, *results = body(inner, [number, *state])
        return [again.scalar() if condition else state[0], *results]

    start = condition.scalar() if condition else call.builder.const(True)
    limit = limit and limit.scalar()
    return repeat(call.builder, iteration, limit, [start, *initial], is_conditional=True)[1:]


@maps("Scan")
def scan(
    call: Call,
    *inputs: Value,
    body: Body,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
) -> list[Value]:
    if call.version < 9:
        raise UnsupportedError("it is implemented from opset 9 on")
    if not 0 < num_scan_inputs <= len(inputs):
        raise GeError(f"num_scan_inputs is {num_scan_inputs}, but it has {len(inputs)} inputs")
    builder, carried = call.builder, len(inputs) - num_scan_inputs
    scanned = [
        (x.op("ReverseV2", [axis]) if is_backward else x, axis)
        for x, axis, is_backward in _with_options(inputs[carried:], scan_input_axes, scan_input_directions)
    ]

    def iteration(inner: Builder, number: Value, state: list[Value]) -> list[Value]:
        return body(inner, [*state, *(inner.local(x).take(number, axis) for x, axis in scanned)])

    # The longest, so that inputs of different lengths fail rather than being truncated.
    length = builder.vector([x.dim(axis) for x, axis in scanned]).op("ReduceMax", [0])
    results = repeat(builder, iteration, length, inputs[:carried])
    outputs = results[:carried]
    for y, axis, is_backward in _with_options(results[carried:], scan_output_axes, scan_output_directions):
        y = y.op("ReverseV2", [0]) if is_backward else y
        if axis:
            order = list(range(1, y.rank))
            order.insert(y.axis(axis), 0)
            y = y.op("Transpose", order)
        outputs.append(y)
    return outputs


def _with_options(values: Sequence[Value], *options: Sequence[int]) -> list[tuple[Value, int, int]]:
    axes, directions = (each or [0] * len(values) for each in options)
    return list(zip(values, axes, directions, strict=True))


def repeat(
    builder: Builder,
    iteration: Iteration,
    limit: Value | None,
    initial: Sequence[Value],
    *,
    is_conditional: bool = False,
) -> list[Value]:
    """A While that gives the last state, then each collected value stacked over the iterations.

    It stops after `limit` iterations or, if `is_conditional`, once the first value of the state is false.
    The While's values are the iteration's number, the state, what the body reads outside it, and the stacks.
    """
    arguments, inner, (number, *state), results = _build_body(builder, iteration, initial)
    if limit is not None:
        arguments.append(limit)
    first_stack = len(arguments)
    for element in results[len(state) :]:
        dims = [max(dim, 0) for dim in element.shape] if element.has_rank else []
        arguments.append(builder.const(np.zeros([0, *dims], dtypes.to_numpy(element.dtype))))
    values = [number + 1, *results[: len(state)], *inner.arguments(len(state) + 1, first_stack)]
    for index, element in enumerate(results[len(state) :], first_stack):
        values.append(_stacked(inner, index, number, element))

    test = builder.subgraph("cond", arguments)
    continues = test.argument(1, state[0].spec) if is_conditional else test.const(True)
    if limit is not None:
        continues &= test.argument(0, number.spec) < test.argument(first_stack - 1, limit.spec.like())
    graphs = [test.finish([continues]), inner.finish(values)]
    final = builder.node("While", tuple(arguments), output_count=len(arguments), subgraphs=graphs)
    return final[1 : len(state) + 1] + final[first_stack:]


def _build_body(
    builder: Builder, iteration: Iteration, initial: Sequence[Value]
) -> tuple[list[Value], Builder, list[Value], list[Value]]:
    """Build the body for the initial shapes of the state, and again with unknown dims if it changes them.

    Returns the While's inputs so far, the body's builder, its number and state, and its results.
    """
    specs = [Spec(DataType.DT_INT64, ()), *(value.spec.like() for value in initial)]
    leading = [builder.integer(0), *initial]
    while True:
        arguments = list(leading)
        inner = builder.subgraph("body", arguments)
        number, *state = (inner.argument(index, spec) for index, spec in enumerate(specs))
        results = iteration(inner, number, state)
        if len(results) < len(state):
            raise GeError(f"its body gives {len(results)} values, but the loop carries {len(state)}")
        common = [
            number.spec,
            *(_common_spec(old.spec, new.spec) for old, new in zip(state, results, strict=False)),
        ]
        if [spec.shape for spec in common] == [spec.shape for spec in specs]:
            return arguments, inner, [number, *state], results
        inner.discard()
        specs = common


def _common_spec(a: Spec, b: Spec) -> Spec:
    if not (a.has_rank and b.has_rank and a.rank == b.rank):
        return Spec(a.dtype)
    return a.like(shape=(m if m == n else -1 for m, n in zip(a.shape, b.shape, strict=True)))


def _stacked(inner: Builder, index: int, number: Value, element: Value) -> Value:
    """The stack that is argument `index`, with `element` on top."""
    spec = element.spec
    stack = inner.argument(index, spec.like(shape=(-1, *spec.shape)) if spec.has_rank else spec.like())
    if not spec.is_static:
        # The empty stack that the loop starts with could not know the elements' shape.
        stack = stack.reshape(inner.concat([number.unsqueeze(0), element.dims()]))
    return inner.concat([stack, element.unsqueeze(0)])
