import ge
from ge import op

from ..build import apply, const, data, graph


def test_the_summary_counts_subgraphs_weights_and_unsupported_types(ge_run):
    inner, x = op.Data(), data("x", [-1, 3], "float16")
    call = apply("PartitionedCall", [apply("Add", x, const([1, 2, 3], "float16"))], outputs=1, name="call")
    call.set_subgraph_f(graph([inner], [apply("Relu", inner, name="relu")], "f"))
    strange = apply("Identity", call, name="strange")
    strange.node.type = "Strange"
    ge.save(graph([x], [call, strange]), "g.air")
    summary = ge_run("inspect", "g.air", "--nodes", "--shape", "x=5,3", "--json")
    assert (summary["node_count"], summary["weight_bytes"], summary["unsupported"]) == (9, 6, ["Strange"])
    assert summary["outputs"][0] == {"name": "call:0", "dtype": "float16", "shape": [5, 3], "format": "ND"}
    assert "f/relu Relu float16 [-1, 3]" in " ".join(ge_run("inspect", "g.air", "--nodes").split())


def test_a_shape_error_is_reported_and_stops_nothing(ge_run):
    ge.save(graph([], [apply("Add", const([1, 2]), const([1, 2, 3]), name="bad")]), "g.air")
    assert "node 'bad' (Add): shapes [2] and [3] do not broadcast" in ge_run("inspect", "g.air")


def test_ops_lists_the_operators_or_one_signature(ge_run):
    assert "ConcatV2(x..., concat_dim) -> y" in ge_run("ops")
    assert "GetRows" in {operator["type"] for operator in ge_run("ops", "--json")["operators"]}
    assert "reduction = 'none'" in " ".join(ge_run("ops", "ScatterElements").split())
