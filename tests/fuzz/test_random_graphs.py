"""Every way to run a graph gives what its nodes give one at a time."""

from contextlib import suppress

import pytest

import ge

from .effort import EXAMPLES
from .random_graphs import PLAIN, is_close, random_graph

pytestmark = pytest.mark.filterwarnings("ignore::ge.GeWarning")

WAYS = {
    "reference": PLAIN,
    "default": {},
    "tuned": {"ge.run.kernels": "tuned", "ge.oo.level": "O3"},
    "npu": {
        "ge.run.device": "npu",
        "ge.exec.precision_mode": "must_keep_origin_dtype",
        "ge.exec.allow_hf32": "false",
    },
}


def contents(arrays):
    return [array.tobytes() for array in arrays]


def outputs(graph, inputs, options):
    """Run between two runs on other values, which is when memory that is shared by mistake would show."""
    others = [-array if array.dtype.kind == "f" else array for array in inputs]
    fed = contents(inputs)
    with ge.Session(options) as session:
        session.add_graph(0, graph)
        first = [tensor.numpy() for tensor in session.run_graph(0, inputs)]
        kept = contents(first)
        with suppress(ge.GeError):
            session.run_graph(0, others)
        assert contents(first) == kept, "a later run changed an earlier result"
        assert contents(tensor.numpy() for tensor in session.run_graph(0, inputs)) == kept
    assert contents(inputs) == fed, "a run changed its inputs"
    return first


@pytest.mark.parametrize("seed", range(EXAMPLES // 6))
def test_all_ways_to_run_agree(seed, tmp_path):
    graph, inputs, expected = random_graph(seed)
    results = {}
    for way, options in WAYS.items():
        results[way] = outputs(graph, inputs, options)
        found = zip(graph.outputs, results[way], expected, strict=True)
        assert [(way, port) for port, *pair in found if not is_close(*pair, drifts=2)] == []
    ge.save(graph, path := tmp_path / ("graph.air" if seed % 2 else "graph.txt"))
    assert contents(outputs(ge.load(path), inputs, PLAIN)) == contents(results["reference"])
