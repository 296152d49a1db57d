import numpy as np
import pytest

import ge
from ge import DataType, GeError, GeWarning
from ge.es import GraphBuilder
from ge.es import all as es
from ge.registry import catalog
from ge.registry.headers.literals import evaluate

from ..build import apply, const, graph, lists

pytestmark = pytest.mark.usefixtures("scratch_registry")

HEADER = """\
#ifndef MY_OPS_H_ /* a guard, with a comment
   that runs on */
#define MY_TYPES TensorType({DT_FLOAT, \\
                             DT_INT32})
#define REG_OP(x) not a declaration
namespace ge {
/** 缩放. REG_OP(InAComment) */
REG_OP(Scale) // trailing
    .INPUT(x, "T")
    .OPTIONAL_INPUT(bias, TesnorType({DT_FLOAT32, DI_UINT16}))
    .OUTPUT(y, "T")
    .OUTPUT(where, TensorType({DT_INT32}))
    .DATATYPE(T, TensorType({BasicType(), DT_BOOL}))
    .ATTR(factor, Float, 2.f)
    .ATTR(note, String, "a, // b)")
    .OP_END_FACTORY_REG(Scale)

REG_OP (Everything)
    .DYNAMIC_INPUT(xs, MY_TYPES).DYNAMIC_OUTPUT(ys, TensorType{DT_FLOAT})
    .REQUIRED_ATTR(lambda, ListListInt)
    .ATTR(pads, ListInt, {1, /* top */ 2})
    .ATTR(value, Tensor, Tensor())
    .ATTR(on, Bool, 1)
    .GRAPH(body).DYNAMIC_GRAPH(branches)
    .OP_END_FACTORY_REG(Everything)

REG_OP(Data).INPUT(other, TensorType::ALL()).OP_END_FACTORY_REG(Data)
}
#endif
"""


def load(tmp_path, text=HEADER, encoding="utf-8"):
    (path := tmp_path / "ops.h").write_bytes(text.encode(encoding))
    return ge.load_op_protos(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_header_declares_its_operators_and_leaves_built_ins(tmp_path, encoding, newline):
    assert load(tmp_path, HEADER.replace("\n", newline), encoding) == ["Scale", "Everything", "Data"]
    everything = catalog.require("Everything")
    assert [(attr.name, attr.default) for attr in everything.attrs[1:]] == [
        ("pads", [1, 2]),
        ("value", None),
        ("on", True),
    ]
    assert [role.kind for role in (*everything.inputs, *everything.subgraphs)] == [
        "dynamic",
        "required",
        "dynamic",
    ]
    assert ge.op.Scale().get_attr_note() == "a, // b)"
    assert [port.name for port in catalog.require("Data").inputs] == ["x"]


def test_it_can_be_saved_at_once_and_run_once_it_has_a_kernel(tmp_path):
    load(tmp_path)
    builder = GraphBuilder()
    x = builder.create_input(0, data_type=DataType.DT_FLOAT16)
    ge.save(builder.build_and_reset(es.Scale(x, factor=3)), tmp_path / "g.air")
    with pytest.raises(GeError, match="no kernel: Scale x1"):
        ge.run(ge.load(tmp_path / "g.air"), [np.float16([1, 2])])

    @ge.kernel("Scale")
    def scale(x, bias, *, factor):
        return x * np.float64(factor), np.argmax(x)

    ge.load_op_protos(tmp_path)
    y, where = ge.run(ge.load(tmp_path / "g.air"), [np.float16([1, 2])])
    assert (y.data, y.data_type, where.data, where.data_type) == (
        [3, 6],
        DataType.DT_FLOAT16,
        1,
        DataType.DT_INT32,
    )


def test_a_default_may_name_a_constant_of_the_file(tmp_path):
    text = """
    #define MODE "edge" // or "wrap"
    const std::vector<int64_t> kWindow = {3, 5};
    constexpr float kTiny = 0.25f;
    REG_OP(Blur).ATTR(mode, String, MODE).ATTR(window, ListInt, kWindow) \\\t
        .ATTR(tiny, Float, kTiny).OP_END_FACTORY_REG(Blur);
    """
    load(tmp_path, text)
    assert [attr.default for attr in catalog.require("Blur").attrs] == ["edge", [3, 5], 0.25]


def test_disabled_code_declares_nothing(tmp_path):
    text = """
    REG_OP(Kept)
    #if 0 // retired
        .INPUT(old, DT_FLOAT)
    #  ifdef OLDER
    #  else
        .INPUT(older, DT_FLOAT)
    #  endif
    #else
        .INPUT(new, DT_FLOAT)
    #endif
        .OP_END_FACTORY_REG(Kept)
    #if 0
    REG_OP(Gone).OP_END_FACTORY_REG(Gone)
    #endif
    REG_OP(Unfinished)
    """
    with pytest.warns(GeWarning, match=r"ops\.h:16: REG_OP\(Unfinished\)"):
        assert load(tmp_path, text) == ["Kept"]
    assert [port.name for port in catalog.require("Kept").inputs] == ["new"]


@pytest.mark.parametrize(
    "output",
    [
        '.OUTPUT(y, "Out").DATATYPE(Out, TensorType({DT_FLOAT16}))',
        ".OUTPUT(y, ge::TensorType({ge::DT_FLOAT16}))",
    ],
)
def test_an_output_with_one_possible_type_has_it(tmp_path, output):
    load(tmp_path, f'REG_OP(Halve).INPUT(x, "In"){output}.OP_END_FACTORY_REG(Halve)')
    ge.kernel("Halve")(lambda x: x / np.float64(2))
    (y,) = ge.run(graph([], [apply("Halve", const([3]))]), [])
    assert (y.data, y.data_type) == ([1.5], DataType.DT_FLOAT16)


def test_a_kernel_may_bring_a_shape_rule(tmp_path):
    load(tmp_path, "REG_OP(Twice).INPUT(x, DT_FLOAT).OUTPUT(y, DT_FLOAT).OP_END_FACTORY_REG(Twice)")
    ge.kernel("Twice", infer=ge.infer.like("x"))(lambda x: np.tile(x, 2))
    with pytest.raises(GeError, match=r"its rule says \[1\]"):
        ge.run(graph([], [apply("Twice", const([1]))]), [])
    ge.kernel("Twice")(lambda x: 2 * x)
    assert lists(ge.run(graph([], [apply("Twice", const([1]))]), [])) == [[2]]


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        (".INPUT(x, DT_FLOAT)", "neither a macro nor OP_END"),
        (".INPUT(x, TensorType({DT_FLOAT}).OP_END_FACTORY_REG(Bad)", "never closed"),
        (".ATTR(a, Quaternion, 1).OP_END_FACTORY_REG(Bad)", "not a type of attribute"),
        (".ATTR(a, Int, system(1)).OP_END_FACTORY_REG(Bad)", "not a literal"),
        ('.ATTR(a, Int, "one").OP_END_FACTORY_REG(Bad)', "'a' is a Int"),
        (".INPUTS(x, DT_FLOAT).OP_END_FACTORY_REG(Bad)", "not a form"),
        (".OP_END_FACTORY_REG(Other)", "ends with"),
        (".ATTR(a, Type, ge::DataType(-1)).OP_END_FACTORY_REG(Bad)", "not the number of a GE data type"),
        (".ATTR(a, Int, k).OP_END_FACTORY_REG(Bad) int k = 1; void f() { k = 2; }", "not a literal"),
        ("\n#ifdef A\n.GRAPH(a)\n#else\n.GRAPH(b)\n#endif\n.OP_END_FACTORY_REG(Bad)", "#else branches"),
    ],
)
def test_a_malformed_declaration_is_skipped_with_its_line(tmp_path, chain, cause):
    text = f"/* two\nlines */\nREG_OP(Bad){chain}\nREG_OP(Good).OP_END_FACTORY_REG(Good)"
    with pytest.warns(GeWarning, match=rf"ops\.h:3: REG_OP\(Bad\) is skipped: .*{cause}"):
        assert load(tmp_path, text) == ["Good"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-1", -1),
        ("0x1F", 31),
        ("10UL", 10),
        ("ge::DT_INT32", 3),
        ("1e-5f", 1e-5),
        ("1E-4", 1e-4),
        ("1.f / 4", 0.25),
        ("-7 / 2", -3),
        ("static_cast<float>(0.8)", 0.8),
        ("(float)1e-3", 1e-3),
        ("std::numeric_limits<float>::infinity()", float("inf")),
        ('{""}', [""]),
        ("{{}, {}}", [[], []]),
        ("std::vector<int64_t>{1, 2}", [1, 2]),
        ("::ge::UNKNOWN_RANK", [-2]),
        ('"1f{"', "1f{"),
    ],
)
def test_defaults_are_read_as_cpp_reads_them(text, value):
    assert evaluate(text) == value
