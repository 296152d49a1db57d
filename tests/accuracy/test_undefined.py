from pathlib import Path

import numpy as np
import pytest

import ge
from ge import Input, Output, TensorType, infer, reg_op
from ge.registry.holds import DefinedRows

from ..build import apply, data, graph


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
