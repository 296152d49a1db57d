import shutil
from pathlib import Path

import numpy as np
import pytest

import ge
from ge import Input, Output, TensorType, infer, reg_op
from ge.registry.holds import DefinedRows

from ..build import apply, data, graph
from ..ops.case import Application


@pytest.fixture
def dumps(scratch_registry, ge_run):
    """Golden data, and a device's dump with other values in the rows that are not specified."""
    rest = [0.0]
    rows = DefinedRows(lambda site: site.input("count").item())
    ports = Input("x"), Input("count"), Output("y", TensorType.ALL, rows)

    @reg_op("FirstRows", *ports, infer=infer.like("x"))
    def first_rows(x, count):
        return np.where(np.arange(len(x))[:, None] < count, x, np.float32(rest[0]))

    x, count = data("x", [4, 8]), data("count", [], "int32")
    first = apply("FirstRows", x, apply("Abs", count), name="first")
    ge.save(graph([x, count], [apply("Exp", first, name="exp")]), "g.air")
    np.savez("in.npz", x=np.ones((4, 8), "f"), count=np.int32(2))

    def make(dump):
        for folder, rest[0] in (("device", 9), ("golden", 0)):
            ge_run("g.air", "-i", "in.npz", "--dump", dump, "-o", folder)

    return make


def damage(pattern, element):
    for file in Path("device").glob(pattern):
        values = np.fromfile(file, "f")
        values[element] += 1
        values.tofile(file)


@pytest.mark.parametrize("dump", ["io", "all"])
def test_compare_leaves_out_undefined_rows_and_what_follows_from_them(dumps, dump):
    dumps(dump)
    assert not ge.compare("device", "golden")
    comparison = ge.compare("device", "golden", graph="g.air")
    assert comparison.passed
    assert "output_0 were not compared" in comparison.notes[-1]
    damage("*output_0.bin", 15)
    assert not ge.compare("device", "golden", graph="g.air")


def test_locate_checks_just_the_defined_rows(dumps):
    dumps("all")
    assert ge.locate("g.air", "device").passed
    damage("*_first_0.bin", 15)
    assert [list(fault.nodes) for fault in ge.locate("g.air", "device").faults] == [["first"]]


def test_locate_leaves_out_what_follows_from_undefined_rows(dumps):
    dumps("all")
    damage("*_exp_0.bin", 16)
    assert ge.locate("g.air", "device").passed
    damage("*_exp_0.bin", 15)
    assert [list(fault.nodes) for fault in ge.locate("g.air", "device").faults] == [["exp"]]


X, ROW, STATISTIC, GROUP = (np.ones(shape, "f") for shape in ((2, 4), 4, (2, 1), (2, 2)))
MASK = "output_mask"


@pytest.mark.parametrize("is_on", [False, True])
@pytest.mark.parametrize(
    ("type", "inputs", "slot", "attrs"),
    [
        ("AddLayerNorm", [X, X, ROW, ROW], 3, lambda on: {"additional_output": on}),
        ("LayerNormGradV3", [X, X, STATISTIC, STATISTIC, ROW], 2, lambda on: {MASK: [True, True, on]}),
        ("GroupNormGrad", [X, GROUP, GROUP, X, ROW], 2, lambda on: {"num_groups": 2, "dbeta_is_require": on}),
        (
            "BatchNormGrad",
            [X, X, ROW, ROW, ROW],
            2,
            lambda on: {MASK: [True, True, False], "is_training": on},
        ),
        ("ReduceVar", [X], 1, lambda on: {"is_mean_out": on}),
        ("MoeGatingTopK", [X], 2, lambda on: {"k": 1, "out_flag": on}),
        ("DequantSwigluQuant", [X], 1, lambda on: {"quant_mode": "dynamic" if on else "static"}),
    ],
)
def test_an_output_is_judged_only_if_the_node_asks_for_it(ge_run, type, inputs, slot, attrs, is_on):
    ge.save(Application(type, inputs, attrs=attrs(is_on)).graph(), "g.air")
    np.savez("in.npz", **{f"input_{index}": x for index, x in enumerate(inputs)})
    ge_run("g.air", "-i", "in.npz", "--dump", "all", "-o", "golden")
    shutil.copytree("golden", "device")
    damage(f"*_node_{slot}.bin", 0)
    assert not ge.compare("device", "golden")
    assert ge.compare("device", "golden", graph="g.air").passed is not is_on
    assert ge.locate("g.air", "device").passed is not is_on


def test_a_placeholder_may_have_any_shape():
    graph = Application("MoeGatingTopKSoftmaxV2", [X], attrs={"k": 1}).graph()
    golden = {f"output_{slot}": y.numpy() for slot, y in enumerate(ge.run(graph, [X]))}
    assert ge.compare(golden | {"output_2": ROW}, golden, graph=graph)
