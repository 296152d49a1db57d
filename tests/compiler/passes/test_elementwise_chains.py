import numpy as np
import pytest

import ge
from ge import DataType, Graph, TensorDesc, op
from ge.compiler.chain import CHAIN_TYPE, Chain
from ge.compiler.passes.elementwise_chains import MAX_MEMBERS
from ge.graph import dtypes
from ge.ops.tuned.elementwise import tuner
from ge.session.runner import Runner

from ...ops.case import bf16, f16, f32, random

X, ROW = random(300, 301), random(301)


def data(array):
    node = op.Data()
    node.update_output_desc_y(TensorDesc(array.shape, data_type=dtypes.from_numpy(array.dtype)))
    return node


def apply(type, name, *inputs, **attrs):
    node = getattr(op, type)(name)
    for slot, source in enumerate(inputs):
        node.node.connect(slot, ge.graph.Port(source.node))
    node.node.attrs.update(attrs)
    return node


def run(build, arrays, options=None, observed=()):
    """The outputs, and the names of the members of each node that computed something."""
    inputs = [data(array) for array in arrays]
    graph = Graph().set_inputs(inputs).set_outputs(build(*inputs))
    runner, ran = Runner(graph, options or {}, observed=lambda node: node.name in observed), []
    outputs = runner.run(list(arrays), [lambda event: ran.append(event.site)])
    groups = [[member.node.name for member in Chain.of(site).sites] for site in ran if any(site.inputs)]
    return [output.numpy() for output in outputs], groups


def gated(x, row):
    shifted = apply("Add", "shifted", x, row)
    scaled = apply("Muls", "scaled", shifted, value=0.3)
    return [apply("Mul", "product", apply("Tanh", "gate", scaled), shifted)]


@pytest.mark.parametrize("dtype", [f32, f16, bf16])
def test_fusing_changes_no_byte(dtype):
    arrays = [X.astype(dtype), ROW.astype(dtype)]
    (fused,), groups = run(gated, arrays)
    assert groups == [["shifted", "scaled", "gate", "product"]]
    for options in ({"ge.oo.level": "O1"}, {"ge.run.threads": "1"}, {"ge.run.threads": "5"}):
        assert run(gated, arrays, options)[0][0].tobytes() == fused.tobytes()
    (reference,), groups = run(gated, arrays, {"ge.run.kernels": "reference"})
    assert len(groups) == 4
    np.testing.assert_allclose(f32(fused), f32(reference), rtol=1e-6 if dtype is f32 else 2e-2)


def test_each_member_rounds_and_overflows_in_its_own_type():
    def there_and_back(x):
        up = apply("Adds", "up", apply("Cast", "half", x, dst_type=DataType.DT_FLOAT16), value=2048.0)
        return [apply("Adds", "down", up, value=-2048.0)]

    (y,), groups = run(there_and_back, [np.tile(f32([1, 3, 65000]), 30_000)])
    assert len(groups) == 1
    assert y[:3].tolist() == [0, 4, np.inf]


def test_an_observed_node_stays_as_written():
    (y,), groups = run(gated, [X, ROW], observed={"scaled"})
    assert groups == [["shifted"], ["scaled"], ["gate", "product"]]
    assert y.tobytes() == run(gated, [X, ROW])[0][0].tobytes()


def test_a_value_that_is_needed_elsewhere_or_is_smaller_ends_its_chain():
    def build(x, row):
        wide = apply("Add", "wide", x, apply("Neg", "small", row))
        kept = apply("Abs", "kept", wide)
        return [apply("Neg", "last", kept), kept]

    (last, kept), groups = run(build, [X, ROW], {"ge.run.kernels": "tuned"})
    assert groups == [["small"], ["wide", "kept"], ["last"]]
    np.testing.assert_array_equal([-last, kept], [abs(X - ROW)] * 2)


def test_one_input_may_be_read_along_two_axes():
    def build(x, row):
        return [apply("Sub", "along", apply("BiasAdd", "down", x, row, data_format="NCHW"), row)]

    x = random(1, 301, 301)
    (y,), groups = run(build, [x, ROW])
    assert len(groups) == 1
    np.testing.assert_array_equal(y, x + ROW[:, None] - ROW)


def test_long_chains_are_cut_and_share_code_that_holds_nothing_of_the_graph(monkeypatch):
    def build(x):
        for step in range(3 * MAX_MEMBERS):
            x = apply("Adds", f"secret{step}", x, value=1234.0 + step)
        return [x]

    asked, loop = [], tuner._elementwise
    monkeypatch.setattr(tuner, "_elementwise", lambda program: asked.append(program) or loop(program))
    (y,), groups = run(build, [np.zeros_like(X)])
    assert list(map(len, groups)) == [MAX_MEMBERS] * 3
    assert (y == sum(range(1234, 1234 + 3 * MAX_MEMBERS))).all()
    assert len(set(asked)) == 1
    assert not any(word in repr(asked) for word in ("secret", "1234", "301"))


def test_small_tensors_stay_on_numpy():
    assert len(run(gated, [X[:2], ROW])[1]) == 4


def test_errors_name_the_users_node():
    with pytest.raises(ge.GeError, match=r"node 'shifted' \(Add\)"):
        run(gated, [X, ROW[1:]])
    with pytest.raises(ge.GeError, match=r"node 'product' \(Mul\): the run needs"):
        run(gated, [X, ROW], {"ge.run.memoryLimit": "1000"})


def test_a_file_cannot_bring_a_chain_of_its_own():
    graph = Graph()
    node = graph.add_node(ge.registry.nodes.make_node(CHAIN_TYPE, "forged", attrs={"_ge_run_chain": "x"}))
    with pytest.raises(ge.GeError, match="the compiler's own"):
        ge.run(graph.set_outputs([node]), [])
