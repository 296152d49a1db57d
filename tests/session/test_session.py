from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ge
from ge import GeApi, GeError, GeWarning, Session, Tensor, op

from ..build import apply, const, data, graph, lists


def doubling(shape=(-1,)):
    x = data("x", shape)
    return graph([x], [apply("AssignAdd", x, x)])


@pytest.fixture
def session():
    with Session() as session:
        assert session.add_graph(0, doubling()) == 0
        yield session


def test_a_session_keeps_its_graphs_apart(session):
    session.add_graph(1, graph([], [const([7])]))
    assert lists(session.run_graph(0, [Tensor([1, 2])])) == [[2, 4]]
    assert lists(session.run_graph(1, [])) == [[7]]
    with pytest.raises(GeError, match="has a graph 1 already"):
        session.add_graph(1, doubling())
    session.remove_graph(1)
    with pytest.raises(GeError, match=r"no graph 1: it has \[0\]"):
        session.run_graph(1, [])


def test_inputs_may_be_named(session):
    assert lists(session.run_graph(0, {"x": np.float32([3])})) == [[6]]


def test_async_runs_give_results_and_errors_through_futures(session):
    good, bad = session.run_graph_async(0, [np.float32([1])]), session.run_graph_async(0, [])
    assert lists(good.result()) == [[2]]
    assert "takes 1 inputs ('x'), but was given 0" in str(bad.exception())


def test_eight_threads_share_a_session(session):
    def work(size):
        x = np.arange(size % 40, dtype=np.float32)
        return session.run_graph(0, [x])[0].data == [2 * i for i in range(size % 40)]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(400)))


def test_a_closed_session_says_so(session):
    session.close()
    with pytest.raises(GeError, match="closed"):
        session.run_graph(0, [])


@pytest.mark.parametrize(
    "x",
    [
        np.array([1, 2, 3], ">f4"),
        np.float32([3, 0, 2, 0, 1])[::-2],
        np.frombuffer(np.float32([1, 2, 3]).tobytes(), "f4"),
    ],
    ids=["big-endian", "strided", "read-only"],
)
def test_any_memory_layout_is_accepted(session, x):
    assert lists(session.run_graph(0, [x])) == [[2, 4, 6]]


def test_nothing_is_cast_or_reshaped_silently(session):
    with pytest.raises(
        GeError, match=r"input 0 \('x'\) is float64 \[1\], but the graph declares float32 \[-1\]"
    ):
        session.run_graph(0, [np.float64([1])])
    with pytest.raises(GeError, match=r"is float32 \[1, 1\], but"):
        session.run_graph(0, [np.float32([[1]])])
    with pytest.raises(TypeError, match="Tensor or a numpy array"):
        session.run_graph(0, [[1.0]])
    assert lists(session.run_graph(0, [np.float32([1])])) == [[2]]


@pytest.mark.parametrize("device", ["numpy", "npu"])
def test_a_size_may_come_as_a_vector_of_one_as_torchair_feeds_it(device):
    size = data("size", [], "int64")
    sizes = graph([size], [apply("Pack", [size, size], N=2)])
    for given in (np.int64(3), np.int64([3])):
        assert lists(ge.run(sizes, [given], {"ge.run.device": device})) == [[3, 3]]
    with pytest.raises(GeError, match=r"is int64 \[2\], but"):
        ge.run(sizes, [np.int64([3, 3])])


def test_results_share_memory_with_nothing():
    x, fixed = data("x", [1]), const([5], "float32")
    total = apply("AssignAdd", x, fixed)
    given = np.float32([1])
    with Session() as session:
        session.add_graph(0, graph([x], [x, fixed, total, apply("Identity", total)]))
        first = session.run_graph(0, [given])
        for number, result in enumerate(first):
            result.numpy()[0] = 100 + number
        assert lists(first) == [[100], [101], [102], [103]]
        assert lists(session.run_graph(0, [given])) == [[1], [5], [6], [6]]


def test_later_edits_do_not_reach_the_session():
    fixed = const([1])
    with Session() as session:
        session.add_graph(0, graph([], [fixed]))
        fixed.set_attr_value(np.array([2]))
        assert lists(session.run_graph(0, [])) == [[1]]


def test_graph_options_override_the_sessions_and_those_the_global_ones():
    def dtype(session_options, graph_options):
        session = Session(session_options)
        session.add_graph(0, doubling(), graph_options)
        return session.run_graph(0, [np.float32([1])])[0].numpy().dtype

    assert GeApi().ge_initialize({"ge.run.float64": "1", "ge.exec.deviceId": "0"}) == 0
    try:
        assert dtype({}, {}) == np.float64
        assert dtype({"ge.run.float64": "0"}, {}) == np.float32
        assert dtype({"ge.run.float64": "0"}, {"ge.run.float64": "1"}) == np.float64
    finally:
        GeApi.ge_finalize()
    assert dtype({}, {}) == np.float32


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ge.run.kernels": "fast"}, "one of auto, reference, tuned"),
        ({"ge.run.threads": "0"}, "whole number"),
        ({"ge.run.devcie": "npu"}, "Did you mean 'ge.run.device'"),
        ({"ge.run.device": "gpu"}, "one of numpy"),
        ({"ge.compressionOptimizeConf": "a.cfg"}, "not implemented"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(GeError, match=message):
        Session(options)


def test_options_without_effect_get_a_warning():
    with pytest.warns(GeWarning, match="Did you mean 'ge.graphRunMode'"):
        Session({"ge.graphRunMod": "1"})
    with pytest.warns(GeWarning, match="ge.socVersion: no effect on the numpy device"):
        ge.run(doubling(), [np.float32([1])], {"ge.socVersion": "Ascend310P3"})


def test_a_cycle_is_spelled_out():
    a, b = op.Identity("a"), op.Identity("b")
    with pytest.raises(GeError, match="cycle: 'a' -> 'b' -> 'a'"):
        ge.run(graph([], [a.set_input_x(b.set_input_x(a))]), [])


def test_two_nodes_may_not_share_a_name():
    with pytest.raises(GeError, match="2 nodes named 'twin'"):
        ge.run(graph([], [const(1, name="twin"), const(2, name="twin")]), [])


@pytest.mark.parametrize("is_constant", [True, False])
def test_memory_is_checked_before_it_is_allocated(is_constant):
    huge = np.int64([1 << 30, 1 << 20])
    shape = const(huge) if is_constant else data("shape", [2], "int64")
    with pytest.raises(GeError, match=r"node 'big' .*ge\.run\.memoryLimit"):
        ge.run(graph([shape], [apply("Empty", shape, name="big")]), [] if is_constant else [huge])


def test_intermediates_are_freed_after_their_last_use():
    x = y = data("x", [1000])
    for _ in range(20):
        y = apply("AssignAdd", y, x)
    ones = [np.ones(1000, np.float32)]
    assert ge.run(graph([x], [y]), ones, {"ge.run.memoryLimit": "8000"})[0].data[0] == 21
    with pytest.raises(GeError, match="memoryLimit is 3,999"):
        ge.run(graph([x], [y]), ones, {"ge.run.memoryLimit": "3999"})


@pytest.mark.parametrize("take", [Session, GeApi.ge_initialize])
@pytest.mark.parametrize(
    ("key", "good"),
    [
        ("ge.socVersion", "Ascend310P3"),
        ("ge.exec.precision_mode", "force_fp16"),
        ("ge.exec.precision_mode_v2", "origin"),
    ],
)
def test_a_bad_chip_or_mode_is_refused_where_it_is_given_on_any_device(take, key, good):
    with pytest.raises(GeError, match=f"'nope', but must be one of .*{good}"):
        take({key: "nope"})


@pytest.mark.filterwarnings("error")
def test_options_that_only_steer_the_hardware_are_accepted_quietly():
    options = {"ge.graphMemoryMaxSize": "1024", "ge.exec.reuseZeroCopyMemory": "1"}
    assert lists(ge.run(doubling(), [np.float32([1])], options)) == [[2]]


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_data_whose_output_desc_is_the_default_is_as_its_input_desc_says(tmp_path, is_saved):
    x = data("x", [2], "int32")
    x.node.output_descs[0] = ge.TensorDesc()
    built = graph([x], [apply("Neg", x)])
    if is_saved:
        built.save_to_air(str(tmp_path / "g.air"))
        built = ge.Graph()
        built.load_from_air(str(tmp_path / "g.air"))
        assert built.inputs[0].get_output_desc(0).shape == [2]
    assert ge.run(built, [np.int32([1, 2])])[0].data == [-1, -2]


def test_the_environment_gives_defaults_below_all_other_options(monkeypatch):
    monkeypatch.setenv("GE_RUN_OPTIONS", "ge.run.float64=1; ge.inputShape=x:2;x:1;")
    fed = [np.float32([1])]
    assert ge.run(doubling(), fed)[0].numpy().dtype == np.float64
    assert ge.run(doubling(), fed, {"ge.run.float64": "0"})[0].numpy().dtype == np.float32
    monkeypatch.setenv("GE_RUN_OPTIONS", "float64")
    with pytest.raises(ge.GeError, match="GE_RUN_OPTIONS"):
        Session()


def test_a_graph_loads_from_bytes(tmp_path):
    ge.save(doubling(), tmp_path / "g.air")
    assert lists(ge.run(ge.load((tmp_path / "g.air").read_bytes()), [np.float32([1])])) == [[2]]
