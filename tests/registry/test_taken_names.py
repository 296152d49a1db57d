"""A plug-in keeps working when its operator's name becomes built in."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ge
from ge import Attr, Input, Output, TensorType, infer, reg_op
from ge.registry.reserved import RESERVED
from tests.atc.models import write_model
from tests.build import apply, data, graph
from tests.public_surface.test_surface import listed

pytestmark = pytest.mark.usefixtures("scratch_registry")
X = np.float32([-1, 2])


def declare(type):
    ports = Input("a", TensorType.FLOAT), Output("b", TensorType.FLOAT)
    reg_op(type, *ports, Attr("by", float, 3.0), infer=infer.like("a"))(lambda a, *, by: a * by)


def run(type, options=None):
    x = data("x", [2])
    return ge.run(graph([x], [apply("Neg", apply(type, x))]), [X], options)[0].data


@pytest.mark.parametrize("options", [{"ge.run.kernels": "tuned"}, {"ge.run.device": "npu"}])
@pytest.mark.parametrize("type", ["Celu", "Roll", "Erfinv", "QuantBatchMatmulV3", "FusedInferAttentionScore"])
@pytest.mark.filterwarnings("ignore:.*AI CPU")
def test_the_plug_ins_kernel_runs(type, options):
    declare(type)
    assert run(type, options) == [3, -6]
    assert hasattr(getattr(ge.op, type), "set_attr_by")


def test_a_header_takes_the_name_once_it_has_a_kernel(tmp_path):
    header = tmp_path / "celu.h"
    header.write_text(
        "REG_OP(Celu).INPUT(a, TensorType({DT_FLOAT})).OUTPUT(b, TensorType({DT_FLOAT}))"
        ".ATTR(by, Float, 5).OP_END_FACTORY_REG(Celu)"
    )
    with pytest.raises(ge.GeError, match="built in"):
        ge.kernel("Celu")
    ge.load_op_protos(header)
    assert run("Celu") == pytest.approx([1 - np.exp(-1), -2])
    ge.kernel("Celu")(lambda a, *, by: a * by)
    assert run("Celu") == [5, -10]


@pytest.mark.parametrize("name", ["m.onnx", "m.air"])
@pytest.mark.parametrize("device", ["numpy", "npu"])
@pytest.mark.filterwarnings("ignore:.*AI CPU")
def test_an_onnx_operator_keeps_its_meaning(tmp_path, name, device):
    write_model("(float[2, 2] x) => (float y) {y = Det(x)}", tmp_path / "m.onnx")
    ge.load(tmp_path / "m.onnx").save_to_air(str(tmp_path / "m.air"))
    declare("MatrixDeterminant")
    loaded = ge.load(tmp_path / name)
    assert "MatrixDeterminant" in [node.type for node in loaded.nodes]
    assert ge.run(loaded, [np.float32([[1, 2], [3, 4]])], {"ge.run.device": device})[0].numpy() == -2


def test_an_installed_plug_in_is_found_before_the_built_in(tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text("[ge.ops]\nmine = mine\n")
    (tmp_path / "mine.py").write_text("import ge\nge.reg_op('Celu', ge.Input('a'), ge.Output('b'))")
    program = "import ge; ge.op.Celu().set_input_a(ge.op.Data())"
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True
    )


def test_only_the_first_releases_names_are_reserved():
    lines = (line.split() for line in listed("released/587ace2.txt"))
    assert {words[1] for words in lines if words[0] == "operator"} == RESERVED
