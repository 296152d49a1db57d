"""Small files that load, and then ask for endless time or memory. Every command ends soon, under a cap."""

from functools import partial

import numpy as np
import pytest

import ge
from ge import DataType, op
from ge.cli.main import main
from tests.build import apply, const, data, desc, graph

from .capping import needs_caps, outcomes

pytestmark = needs_caps

HUGE = 2**40
MEMORY, ITERATIONS = "ge.run.memoryLimit", "ge.run.maxLoopIterations"


def ints(*values):
    return const(values, "int64")


def ones(*shape):
    return const(np.ones(shape, "float32"))


def of(*outputs):
    return graph([], list(outputs))


def fed(shape, build, dtype="float32"):
    x = data("x", shape, dtype)
    return graph([x], [build(x)])


def calling(build, name):
    x = op.Data("x")
    return graph([x], [build(x)], name)


def same(x):
    return apply("Identity", x)


def forever(x, body=same):
    loop = apply("While", [x], outputs=1).set_subgraph_cond(calling(lambda x: const(True), "cond"))
    return loop.set_subgraph_body(calling(body, "body"))


def counted(x, depth):
    """Loops within loops, none of which is long."""
    counter, value = op.Data("counter"), op.Data("value")
    body = graph([counter, value], [counted(value, depth - 1) if depth else same(value)], "body")
    return apply("For", const(0), const(100), const(1), [x], outputs=1).set_subgraph_body(body)


def unsettled(values, depth):
    """Each loop carries all that is carried around it, and one more value whose shape changes."""
    count = len(values) + 1
    arguments = [op.Data(f"x{index}") for index in range(count)]
    inner = unsettled(arguments, depth - 1) if depth else arguments
    body = graph(arguments, [*inner[: count - 1], ones(2)], "body")
    cond = graph([op.Data(f"x{index}") for index in range(count)], [const(False)], "cond")
    loop = apply("While", [*values, ones(1)], outputs=count).set_subgraph_cond(cond).set_subgraph_body(body)
    return [(loop, index) for index in range(count)]


def doubled(x):
    return apply("ConcatD", [x, x], concat_dim=0, N=2)


def doubling(times):
    x = ones(1)
    for _ in range(times):
        x = doubled(x)
    return x


def pooled(type, **attrs):
    window = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 1, 1], **attrs}
    return of(apply(type, ones(1, 1, 2, 2), **window))


def cycle():
    first = op.Neg("first")
    return of(first.set_input_x(apply("Neg", first)))


def hollow():
    """No elements, but very many rows."""
    return apply("Fill", ints(HUGE, 0), const(1, "float32"))


def hidden_size():
    """Only the run can tell how large it is."""
    return fed([1], lambda x: apply("Fill", apply("Mul", x, ints(HUGE)), const(1, "float32")), "int64")


def marked(name, value):
    built = fed([2], lambda x: apply("Add", x, ones(2)))
    for node in built.nodes:
        node.set_attr(name, value)
    built.add_subgraph(graph([], [ones(1).set_attr(name, value)], "loose"))
    return built


# Each graph, with what `run` must say: the cause of its refusal, or "ok".
GRAPHS = {
    "declared input": (lambda: fed([HUGE], same), MEMORY),
    "declared beyond 64 bits": (lambda: fed([HUGE] * 4, same), MEMORY),
    "declared constant": (lambda: of(op.Const().update_output_desc_y(desc([HUGE]))), MEMORY),
    "declared variable": (lambda: of(op.Variable().update_output_desc_y(desc([HUGE]))), MEMORY),
    "fill": (lambda: of(apply("Fill", ints(HUGE), const(1, "float32"))), MEMORY),
    "size from an input": (hidden_size, MEMORY),
    "broadcast": (lambda: of(apply("BroadcastTo", ones(1), ints(HUGE))), MEMORY),
    "outer sum": (
        lambda: of(apply("Add", apply("Reshape", doubling(20), ints(-1, 1)), doubling(20))),
        MEMORY,
    ),
    "tile": (lambda: of(apply("Tile", ones(2), ints(HUGE))), MEMORY),
    "pad": (lambda: of(apply("Pad", ones(2), const([[0, HUGE]]))), MEMORY),
    "range": (lambda: of(apply("Range", const(0), const(HUGE), const(1))), MEMORY),
    "one-hot": (lambda: of(apply("OneHot", ints(1), const(HUGE), ones(), ones())), MEMORY),
    "doubling": (lambda: of(doubling(50)), MEMORY),
    "split": (lambda: of(apply("SplitD", ones(0), split_dim=0, num_split=HUGE, outputs=1)), "outputs"),
    "unpack": (lambda: of(apply("Unpack", hollow(), num=HUGE, outputs=1)), "outputs"),
    "top k": (lambda: of(apply("TopKV2", ones(3), const(2**31 - 1, "int32"))), "k is"),
    "window": (lambda: pooled("MaxPoolV3", ksize=[1, 1, HUGE, 2], padding_mode="SAME"), MEMORY),
    "window padding": (lambda: pooled("AvgPoolV2", pads=[HUGE] * 4, strides=[1, 1, HUGE, HUGE]), MEMORY),
    "rank": (lambda: of(apply("Reshape", ones(1), ints(*[1] * 33))), "limit"),
    "rank from an input": (lambda: fed([10**6], lambda x: apply("Reshape", ones(1), x), "int64"), "limit"),
    "hollow": (lambda: of(apply("Neg", hollow())), "ok"),
    "hollow sum": (lambda: of(apply("ReduceSum", hollow(), ints(1))), MEMORY),
    "cycle": (cycle, "cycle"),
    "endless loop": (lambda: of(forever(ones(1))), ITERATIONS),
    "doubling loop": (lambda: of(forever(ones(1), doubled)), MEMORY),
    "nested loops": (lambda: of(counted(ones(1), 8)), ITERATIONS),
    "loops in an endless loop": (lambda: of(forever(ones(1), partial(counted, depth=0))), ITERATIONS),
    "unsettled shapes": (lambda: of(*unsettled([ones(1)], 12)), "do not settle"),
    "precision mark": (lambda: marked("_ge_run_precision", DataType.DT_STRING), "must be a float type"),
    "chain mark": (lambda: marked("_ge_run_chain", "x"), "ok"),
    "misfit mark": (lambda: marked("_npu_misfit", 1), "ok"),
    "engine mark": (lambda: marked("_npu_engine", "AI CPU"), "ok"),
}
RUN = ["run", "--random", "0", "-O", f"{ITERATIONS}=2000"]
COMMANDS = [RUN, [*RUN, "--device", "npu"], ["inspect", "--nodes"], ["inspect", "--device", "npu", "--json"]]


def call(name, *arguments):
    """As the command does it, but with errors left as they are."""
    main.get_command(None, name).main(list(arguments), standalone_mode=False)


@pytest.mark.parametrize("name", GRAPHS)
def test_a_hostile_graph_is_refused_soon(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build, cause = GRAPHS[name]
    ge.save(build(), "hostile.air")
    ends = outcomes([partial(call, *command, "hostile.air") for command in COMMANDS])
    assert [end for end in ends if end.startswith("FAULT")] == []
    assert ends[0] == "ok" if cause == "ok" else cause in ends[0]
