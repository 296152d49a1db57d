import numpy as np

from ge import Graph, op

from ...case import Case, Refusal, f16, f32


def subgraph(count, results):
    data = [op.Data(f"arg{index}") for index in range(count)]
    return Graph("sub").set_inputs(data).set_outputs(results(*data))


def plus(a, b):
    return op.AssignAdd().set_input_ref(a).set_input_value(b)


def constant(value):
    return op.Const().set_attr_value(np.asarray(value))


SAME = subgraph(1, lambda x: [x])
TWICE = subgraph(1, lambda x: [plus(x, x)])
THRICE = subgraph(1, lambda x: [plus(plus(x, x), x)])
INTEGER = subgraph(1, lambda x: [constant(np.int32(1))])
COUNT_DOWN = (
    subgraph(2, lambda n, x: [n]),
    subgraph(2, lambda n, x: [plus(n, constant(np.int32(-1))), plus(x, x)]),
)
SUM = subgraph(2, lambda counter, total: [plus(total, counter)])
X = f32([1, 2])
ONE = {"counts": (1,)}


def loop(start, limit, delta):
    return [np.int32(start), np.int32(limit), np.int32(delta), [np.int32(100)]]


CASES = [
    Case("If", [np.bool_(True), [X]], f32([2, 4]), subgraphs=(TWICE, THRICE), **ONE),
    Case("If", [f16(0), [f16([1, 2])]], f16([3, 6]), subgraphs=(TWICE, THRICE), **ONE),
    Case("If", [np.array([False]), [X]], f32([2, 4]), subgraphs=(TWICE, THRICE), note="non-empty", **ONE),
    Case("If", [np.zeros(0, bool), [X]], f32([3, 6]), subgraphs=(TWICE, THRICE), note="empty", **ONE),
    Refusal("If", [np.bool_(True), [X]], "float32 on one path and int32", subgraphs=(SAME, INTEGER), **ONE),
    Refusal("If", [np.bool_(True), [X]], "'else_branch' is not set", subgraphs=(SAME,), **ONE),
    *(
        Case("Case", [np.int32(index), [X]], X * factor, subgraphs=(SAME, TWICE, THRICE), **ONE)
        for index, factor in [(0, 1), (1, 2), (2, 3), (7, 3), (-2, 3)]
    ),
    Case("While", [[np.int32(3), X]], [np.int32(0), f32([8, 16])], subgraphs=COUNT_DOWN, counts=(2,)),
    Case("While", [[np.int32(0), X]], [np.int32(0), X], subgraphs=COUNT_DOWN, counts=(2,), note="never"),
    Case("For", loop(1, 6, 2), np.int32(109), subgraphs=(SUM,), **ONE),
    Case("For", loop(3, 0, -1), np.int32(106), subgraphs=(SUM,), note="down", **ONE),
    Case("For", loop(3, 0, 1), np.int32(100), subgraphs=(SUM,), note="never", **ONE),
    Refusal("For", loop(0, 3, 0), "delta is 0", subgraphs=(SUM,), **ONE),
    Refusal("For", loop(0, 2**31 - 1, 1), "maxLoopIterations", subgraphs=(SUM,), **ONE),
    Case("PartitionedCall", [[X]], f32([3, 6]), subgraphs=(THRICE,), **ONE),
    Case("Merge", [[X, X + 1]], [X, np.int32(0)]),
    Case("If", [np.bool_(False), [X]], lambda _, x: 3 * x[0], subgraphs=(TWICE, THRICE), **ONE),
]
