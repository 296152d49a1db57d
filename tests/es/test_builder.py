import numpy as np
import pytest

import ge
from ge import DataType, Format, GeError, Graph
from ge.es import GraphBuilder, math, nn, tensor_like
from ge.es import all as es
from ge.es.graph_builder import InputType, attr_scope, control_dependency_scope
from ge.utils import GeUtils

from ..build import apply, const, data, graph, lists


@pytest.fixture
def builder():
    return GraphBuilder("g")


def test_arithmetic_works_from_either_side_and_mixes_types(builder):
    x, n = builder.create_input(0), builder.create_input(1, data_type=DataType.DT_INT64, shape=[2])
    built = builder.build_and_reset([x + n, 10 - x, [2.0, 3] * x, 12 / x, n / 2, np.float32([1, 1]) - x])
    results = ge.run(built, [np.float32([2, 4]), np.int64([-7, 7])])
    assert lists(results) == [[-5, 11], [8, 6], [4, 12], [6, 3], [-4, 3], [-1, -3]]
    assert [result.data_type for result in results[:2]] == [DataType.DT_FLOAT] * 2


def test_dynamic_ports_take_a_list_and_a_count(builder):
    a, b = builder.create_inputs(2)
    parts = es.Split(0, es.ConcatV2([a, b, [9.0]], 0, N=3), 2, num_split=2)
    results = ge.run(builder.build_and_reset(parts), [np.float32([1, 2]), np.float32([3])])
    assert lists(results) == [[1, 2], [3, 9]]


def test_several_outputs_have_a_field_each_and_optionals_may_be_left_out(builder):
    x = builder.create_input(0, shape=[2, 2])
    top = es.TopKV2(es.MatMul(x, x, None, transpose_x1=True), 1)
    builder.set_graph_output(es.Cast(top.indices, dst_type=DataType.DT_INT64), 1)
    builder.set_graph_output(top.values, 0)
    assert lists(ge.run(builder.build_and_reset(), [np.float32([[3, 0], [1, 4]])])) == [
        [[10], [16]],
        [[0], [1]],
    ]


@pytest.mark.parametrize(("cond", "expected"), [(1, [6, 7]), (0, [3, 4])])
def test_if_takes_built_graphs_and_unread_outputs_are_the_graphs(builder, cond, expected):
    def adding(number):
        branch = GraphBuilder(f"add{number}")
        return branch.build_and_reset([branch.create_const_int64(number) + branch.create_input(0, shape=[2])])

    x, flag = builder.create_input(0), builder.create_input(1, data_type=DataType.DT_INT32, shape=[])
    es.If(flag, [x], 1, adding(5), adding(2))
    assert lists(ge.run(builder.build_and_reset(), [np.float32([1, 2]), np.int32(cond)])) == [expected]


def test_scopes_mark_the_nodes_made_inside(builder):
    x = builder.create_input(0)
    with attr_scope({"_label": "outer", "rank": 1}):
        with attr_scope({"_label": "inner"}), control_dependency_scope([x]):
            late = builder.create_input(1, type_str=InputType.REF_DATA)
        outer = es.Relu(late)
    plain = es.Relu(outer)
    builder.set_tensor_attr_bool(plain, "last", True)
    nodes = {node.name: node for node in builder.build_and_reset([plain]).get_direct_nodes()}
    assert nodes["input_1"].attrs == {"_label": "inner", "rank": 1, "index": 1}
    assert nodes["input_1"].get_in_control_nodes() == [nodes["input_0"]]
    assert (nodes["Relu_0"].get_attr("_label"), nodes["Relu_0"].get_in_control_nodes()) == ("outer", [])
    assert (nodes["Relu_1"].attrs, nodes["Relu_1"].get_output_attr("last", 0)) == ({}, True)


def test_a_variable_keeps_its_value_between_graphs():
    with ge.Session() as session:
        for number, operator in enumerate((es.Assign, es.AssignAdd)):
            builder = GraphBuilder()
            session.add_graph(
                number, builder.build_and_reset([operator(builder.create_variable(0, "v"), [1.0])])
            )
        assert [session.run_graph(number, [])[0].data for number in (0, 1, 1)] == [[1], [2], [3]]


def test_both_builders_write_the_same_file(builder, tmp_path):
    x = builder.create_input(0, name="x", shape=[2])
    ge.save(builder.build_and_reset([es.LeakyRelu(x, negative_slope=0.5)]), tmp_path / "eager.air")
    x = data("x", [2])
    ge.save(
        graph([x], [apply("LeakyRelu", x, name="LeakyRelu_0", negative_slope=0.5)], "g"), tmp_path / "op.air"
    )
    assert (tmp_path / "eager.air").read_bytes() == (tmp_path / "op.air").read_bytes()


def test_misuse_is_named(builder):
    x = builder.create_input(1)
    with pytest.raises(GeError, match="belongs to graph 'g'"):
        GraphBuilder("other").create_input(0) + x
    with pytest.raises(GeError, match="has an input 1 already"):
        builder.create_input(1)
    with pytest.raises(GeError, match=r"inputs of graph 'g' are numbered \[1\]"):
        builder.build_and_reset()
    with pytest.raises(GeError, match=r"1\.5, which is no int32"):
        builder.create_scalar_float(1.5).set_data_type(DataType.DT_INT32)
    for call in (lambda: es.Relu(x, slope=1), lambda: es.Relu(1.0), lambda: x + "a", lambda: es.AddN(x, N=1)):
        with pytest.raises(TypeError):
            call()


def test_a_star_import_gives_the_operators_and_nothing_else():
    names = {}
    exec("from ge.es.all import *", names)
    assert {"Reshape", "Shape", "If"} <= set(names)
    assert not {"Tensor", "Any", "catalog"} & set(names)


def test_a_graph_can_be_rewired(builder):
    x = builder.create_input(0)
    built = builder.build_and_reset([es.Neg(es.Relu(x))])
    source, relu, neg = (built.find_node_by_name(name) for name in ("input_0", "Relu_0", "Neg_1"))
    with pytest.raises(GeError, match="reads Relu_0:0 already"):
        built.add_data_edge(source, 0, neg, 0)
    built.remove_edge(relu, 0, neg, 0)
    built.add_data_edge(source, 0, neg, 0)
    built.add_control_edge(relu, neg)
    assert source.get_out_data_nodes_and_port_indexes(0) == [(relu, 0), (neg, 0)]
    assert relu.get_out_control_nodes() == [neg]
    built.remove_node(relu)
    assert neg.get_in_control_nodes() == []
    assert lists(ge.run(built, [np.float32([-1])])) == [[1]]


def test_subgraphs_can_be_added_saved_and_removed(tmp_path):
    built = graph([], [const(1)])
    built.add_subgraph(graph([], [const(2)], "extra"))
    built.save_to_air(tmp_path / "g.air")
    loaded = Graph()
    loaded.load_from_air(tmp_path / "g.air")
    assert [subgraph.name for subgraph in loaded.get_all_subgraphs()] == ["extra"]
    loaded.remove_subgraph("extra")
    assert loaded.get_subgraph("extra") is None


def test_infer_shape_records_its_findings_in_the_descs(builder):
    x = builder.create_input(0, format=Format.FORMAT_NCHW)
    built = builder.build_and_reset([es.Cast(es.Reshape(x, [-1, 6]), dst_type=DataType.DT_INT8)])
    GeUtils.infer_shape(built, [[2, 3, 2, 2]])
    desc = built.find_node_by_name("Cast_2").get_output_desc(0)
    assert (desc.shape, desc.data_type) == ([4, 6], DataType.DT_INT8)


def test_ai_core_support_comes_with_its_reason(builder):
    x, wide = builder.create_input(0), builder.create_input(1, data_type=DataType.DT_DOUBLE)
    built = builder.build_and_reset(
        [es.Relu(x), es.Relu(wide), es.ScatterElements(x, [0], x, reduction="max")]
    )
    relu, wide_relu, scatter = (GeUtils.check_node_support_on_aicore(port.node) for port in built.outputs)
    assert relu == (True, "")
    assert (wide_relu[0], "float64" in wide_relu[1]) == (False, True)
    assert (scatter[0], "'max'" in scatter[1]) == (False, True)


def test_a_plain_matrix_labelled_fractal_nz_is_read_row_by_row(builder):
    x = builder.create_input(0).set_format(Format.FORMAT_FRACTAL_NZ)
    given = ge.Tensor([1, 3, 4, 2], format=Format.FORMAT_FRACTAL_NZ, shape=[2, 2])
    with pytest.warns(ge.GeWarning, match="too few dims for FRACTAL_NZ"):
        (best,) = ge.run(builder.build_and_reset([es.TopKV2(x, 1).values]), [given])
    assert str(best) == "Tensor(float32 [2, 1], FORMAT_ND)\n[[3.]\n [4.]]"


def test_an_operator_with_no_input_takes_the_builder_first():
    builder = GraphBuilder()
    value = ge.Tensor([1, 2, 3, 4])
    plain, changed = math.Const(builder, value=value), math.Const(owner_builder=builder, value=value)
    changed.set_shape([2, 2]).set_data_type(DataType.DT_INT32)
    first, second = ge.run(builder.build_and_reset([nn.Relu(plain), changed]), [])
    assert (first.data, second.data, second.data_type) == ([1, 2, 3, 4], [[1, 2], [3, 4]], DataType.DT_INT32)
    with pytest.raises(TypeError, match="first argument is the builder"):
        math.Const(value=value)


def test_python_floats_keep_their_digits_beside_a_float64_tensor():
    builder = GraphBuilder()
    narrow, wide = builder.create_input(0), builder.create_input(1, data_type=DataType.DT_DOUBLE)
    derived = math.Cast(narrow, dst_type=DataType.DT_DOUBLE)
    outputs = [wide * 0.1, 1e50 * wide, math.Maximum(derived * 0, [0.3]), narrow * 0.1]
    results = ge.run(builder.build_and_reset(outputs), [np.float32([1]), np.float64([1])])
    assert lists(results) == [[0.1], [1e50], [0.3], [float(np.float32(0.1))]]


@pytest.mark.parametrize(("number", "held"), [(1e50, "inf"), (1e-50, "0.0")])
def test_a_python_float_that_float32_cannot_hold_is_warned_of(number, held):
    builder = GraphBuilder()
    product = builder.create_input(0) * number
    with pytest.warns(ge.GeWarning, match=f"is {held} as a float32 constant"):
        builder.build_and_reset([product])


def test_hand_written_operator_functions_find_the_builder_and_make_constants():
    builder = GraphBuilder()
    x = builder.create_input(0)
    assert tensor_like.resolve_builder(2, None, x) is tensor_like.resolve_builder(builder) is builder
    assert tensor_like.convert_to_tensor_holder(None, builder) is None
    total = x + tensor_like.convert_to_tensor_holder([[1], [2]], builder)
    assert lists(ge.run(builder.build_and_reset([total]), [np.float32([10])])) == [[[11], [12]]]
    with pytest.raises(ValueError, match="no argument is a TensorHolder"):
        tensor_like.resolve_builder(1.5)
