import json
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.error import GeError


def tensor(shape, type="float16", **fields):
    return {"format": "ND", "shape": shape, "type": type, **fields}


def entry(op, inputs, outputs, name="one", **attrs):
    listed = [{"name": key, "type": kind, "value": value} for key, (kind, value) in attrs.items()]
    return {"op": op, "name": name, "input_desc": inputs, "output_desc": outputs, "attr": listed}


@pytest.fixture
def convert(ge_run):
    def call(*entries, status=0, encoding="utf-8"):
        Path("op.json").write_bytes(json.dumps(entries, indent=1).replace("\n", "\r\n").encode(encoding))
        return ge_run("atc", "--singleop=op.json", "--output=ops", "--soc_version=Ascend310", status=status)

    return call


def run(*inputs, name="one"):
    return [y.numpy() for y in ge.run(ge.load(f"ops/{name}.air"), list(inputs))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_graph_has_the_name_of_atcs_model(convert, encoding):
    convert(
        entry("LeakyRelu", [tensor([2, 5])], [tensor([2, 5])], "", negative_slope=("float", 0.25)),
        encoding=encoding,
    )
    (y,) = run(np.full((2, 5), -8, "f2"), name="0_LeakyRelu_1_2_2_5_1_2_2_5")
    assert (y == -2).all()


def test_a_constant_and_the_type_of_an_output(convert):
    axis = tensor([1], "int32", is_const=True, const_value=[0])
    convert(entry("ArgMaxV2", [tensor([3]), axis], [tensor([1], "int32")]))
    (y,) = run(np.float16([1, 5, 2]))
    assert (y.item(), y.dtype) == (1, np.int32)


def test_dynamic_ports_and_ranges(convert):
    parts = [tensor([-1], dynamic_input="x", shape_range=[[1, 2]]), tensor([1], name="x1")]
    convert(entry("ConcatD", parts, [tensor([-1])], concat_dim=("int", 0), N=("int", 2)))
    assert run(np.float16([1, 2]), np.float16([3]))[0].tolist() == [1, 2, 3]
    with pytest.raises(GeError, match="range for axis 0 is 1 to 2"):
        run(np.float16([1, 2, 3]), np.float16([3]))


def test_an_optional_input_is_left_out(convert):
    absent = {"format": "RESERVED", "shape": [], "type": "UNDEFINED"}
    convert(
        entry(
            "MatMulV2",
            [tensor([1, 2]), tensor([1, 2]), absent],
            [tensor([1, 1])],
            transpose_x2=("bool", True),
        )
    )
    assert run(np.float16([[1, 2]]), np.float16([[3, 4]]))[0].item() == 11


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (entry("NoSuchThing", [], []), "NoSuchThing"),
        (entry("Abs", [tensor([2])], [tensor([3])]), "but the entry says float16 [3]"),
        (entry("Abs", [tensor([2])] * 2, [tensor([2])]), "lists 2 tensors"),
        (entry("Abs", [{"shape": [2], "type": "float"}], []), "'format' is missing"),
        (entry("Abs", [tensor([2], shap=1)], []), "Did you mean 'shape'"),
        (
            entry("Abs", [tensor("2")], []),
            """input_desc[0]: 'shape' is "2", but must be a list of integers""",
        ),
        (entry("Abs", [tensor([2])], [tensor([2.5])]), "output_desc[0]: 'shape' is [2.5]"),
        (entry("Abs", [tensor([2], 1)], []), "'type' is 1, but must be a string"),
        (entry("Abs", tensor([2]), []), "must be a list of objects"),
        (entry("LeakyRelu", [tensor([2])], [], negative_slope=("float", "a")), "'negative_slope' is a Float"),
        (entry("Abs", [tensor([1], is_const="false", const_value=[1])], []), "must be true or false"),
        (entry("Abs", [tensor([-1], shape_range=[1, 4])], []), "must be a list of [low, high]"),
    ],
)
def test_a_bad_entry_fails_alone(convert, bad, message):
    printed = convert(bad, entry("Abs", [tensor([1])], [tensor([1])], "../good"), status=2)
    assert "op.json: entry 0: " in printed
    assert message in printed
    assert [path.name for path in Path().rglob("*.air")] == ["1_Abs_1_2_1_1_2_1.air"]


def test_the_file_is_named_when_it_is_run_as_a_graph(convert, ge_run):
    convert(entry("Abs", [tensor([1])], [tensor([1])]))
    assert "ge-run atc --singleop" in ge_run("op.json", status=2)
