import numpy as np
import pytest

import ge
from ge.error import GeError

from ..build import apply, const, data, graph

GROUP = {"group": "world"}
DEVICES = [{}, {"ge.run.device": "npu", "ge.graphRunMode": "1"}, {"ge.run.float64": "1"}]
pytestmark = pytest.mark.filterwarnings("ignore::ge.devices.npu.FindingWarning")


def one(type, *constants, dtype="float32", **attrs):
    x = data("x", [-2], dtype)
    constants = [each if each is None else const(each, "int64") for each in constants]
    return graph([x], [apply(type, x, *constants, name="node", **GROUP | attrs)])


def run(graphs, *xs, options=None):
    graphs = graphs if isinstance(graphs, list) else [graphs] * len(xs)
    return [y.numpy().tolist() for (y,) in ge.run_ranks(graphs, [[np.float32(x)] for x in xs], options)]


@pytest.mark.parametrize("options", DEVICES)
@pytest.mark.parametrize(
    ("type", "attrs", "expected"),
    [
        ("HcomAllReduce", {"reduction": "sum"}, [[[4], [10]]] * 2),
        ("HcomAllReduce", {"reduction": "prod"}, [[[3], [16]]] * 2),
        ("HcomAllReduce", {"reduction": "min"}, [[[1], [2]]] * 2),
        ("HcomAllGather", {"rank_size": 2}, [[[1], [8], [3], [2]]] * 2),
        ("HcomReduceScatter", {"rank_size": 2, "reduction": "max"}, [[[3]], [[8]]]),
        ("HcomAllToAll", {}, [[[1], [3]], [[8], [2]]]),
    ],
)
def test_collectives_of_equal_parts(type, attrs, expected, options):
    assert run(one(type, **attrs), [[1], [8]], [[3], [2]], options=options) == expected


@pytest.mark.parametrize("options", DEVICES)
def test_unequal_parts_are_counted_in_elements(options):
    xs = [[1, 2], [3, 4], [5, 6]], [[7, 8]]
    exchanging = [
        one("HcomAllToAllV", [2, 4], [0, 2], [2, 2], [0, 2]),
        one("HcomAllToAllV", [2, 0], [0, 2], [4, 0], [0, 4]),
    ]
    assert run(exchanging, *xs, options=options) == [[[1, 2], [7, 8]], [[3, 4], [5, 6]]]
    gathering = [one("HcomAllGatherV", count, [6, 2], None) for count in (6, 2)]
    assert run(gathering, *xs, options=options) == [[*xs[0], *xs[1]]] * 2
    reducing = [one("HcomReduceScatterV", count, [2, 4], None, reduction="sum") for count in (2, 4)]
    assert run(reducing, xs[0], xs[0], options=options) == [[[2, 4]], [[6, 8], [10, 12]]]


def test_broadcast_and_a_message_between_two_of_three():
    x = data("x", [1])
    shared = apply("HcomBroadcast", [x], outputs=1, root_rank=2, **GROUP)
    sent = apply("HcomSend", x, sr_tag=7, dest_rank=2, **GROUP)
    sender = graph([x], [shared]).set_targets([sent.add_control_input(shared)]).copy()
    x = data("x", [1])
    shared = apply("HcomBroadcast", [x], outputs=1, root_rank=2, **GROUP)
    idle = graph([x], [shared]).copy()
    received = apply("HcomReceive", sr_tag=7, src_rank=0, shape=[1], dtype=ge.DataType.DT_FLOAT, **GROUP)
    receiver = graph([x], [apply("Sub", shared, received.add_control_input(shared))])
    assert run([sender, idle, receiver], [1], [10], [100]) == [[100], [100], [99]]


def test_sums_go_in_rank_order():
    assert run(one("HcomAllReduce", reduction="sum"), [1e8], [1], [-1e8], [1]) == [[1]] * 4


def test_groups_are_the_graphs_that_name_them():
    graphs = [one("HcomAllReduce", reduction="sum", group=name) for name in "abab"]
    assert run(graphs, [1], [10], [2], [20]) == [[3], [30], [3], [30]]


def test_constants_and_equal_nodes_are_exchanged_all_the_same():
    def twice(value):
        sums = [apply("HcomAllReduce", const([value], "f"), reduction="sum", **GROUP) for _ in range(2)]
        return graph([], [apply("Add", *sums)])

    assert [y.data for (y,) in ge.run_ranks([twice(1), twice(2)], [[], []])] == [[6], [6]]


def in_order(*groups):
    y = x = data("x", [1])
    for group in groups:
        y = apply("HcomAllReduce", y, name=f"{group}{y.name}", reduction="sum", group=group)
    return graph([x], [y])


SUM = one("HcomAllReduce", reduction="sum")


@pytest.mark.parametrize(
    ("graphs", "xs", "message"),
    [
        (
            [SUM, one("HcomAllReduce", reduction="max")],
            [[1], [1]],
            "rank 0: node 'node'.*reduction is sum, but that of rank 1",
        ),
        ([SUM, one("HcomAllToAll")], [[1], [1]], "operator is HcomAllReduce, but"),
        ([SUM, SUM], [[1], [1, 2]], r"input is float32 \[1\], but that of rank 1.*\[2\]"),
        ([one("HcomAllGather", rank_size=4)] * 2, [[1], [1]], "has 4 ranks, but 2"),
        ([one("HcomAllToAll", group="tag=0;rank_list=0,1,2")] * 2, [[1], [1]], "has 3 ranks, but 2"),
        ([in_order("a", "a"), in_order("a")], [[1], [1]], "rank 0: node 'aax'.*rank 1, which has finished"),
        ([in_order("a", "b"), in_order("b", "a")], [[1], [1]], r"rank \d: node.*which waits at node"),
        ([in_order("a"), in_order("b")], [[1], [1]], "rank 0: node 'ax'.*no other graph names its group 'a'"),
        ([SUM, in_order("world")], [[1], [1, 2]], "rank 1: input 0"),
    ],
)
def test_ranks_that_disagree_or_fail_give_an_error(graphs, xs, message):
    with pytest.raises(GeError, match=message):
        run(graphs, *xs)


def test_one_rank_alone_is_refused():
    with pytest.raises(GeError, match="ge-run ranks"):
        ge.run(SUM, [np.float32([1])])


def test_the_command_dumps_and_compares_each_rank(ge_run):
    x = data("x", [2])
    total = apply("HcomAllReduce", apply("Neg", x, name="neg"), name="sum", reduction="sum", **GROUP)
    ge.save(graph([x], [apply("Abs", total, name="abs")]), "g.air")
    for rank in range(2):
        np.savez(f"{rank}.npz", input_0=np.float32([1, rank]), output_0=np.float32([2, 1]))
    flags = [
        "ranks",
        "g.air",
        "g.air",
        "-i",
        "0.npz",
        "-i",
        "1.npz",
        "--dump",
        "all",
        "--golden",
        "0.npz",
        "--golden",
    ]
    assert "PASSED: 2 of 2 ranks" in ge_run(*flags, "1.npz")
    location = ge.locate("g.air", "ge_dump/rank1")
    assert (location.passed, [each.node for each in location.unchecked]) == (True, ["sum"])
    np.savez("bad.npz", output_0=np.float32([2, 2]))
    assert ge_run(*flags, "bad.npz", "--json", status=1)["passed"] is False
