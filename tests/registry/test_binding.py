"""Which of a node's slots each declared input reads."""

import numpy as np
import pytest

import ge
from ge import GeError
from ge.registry import DynamicInput, Input, OptionalInput
from ge.registry.operator import locate_ports
from tests.build import apply, const, data, graph

KINDS = {"?": OptionalInput, "*": DynamicInput}


def located(ports, names):
    declared = [KINDS.get(port[-1], Input)(port.rstrip("?*")) for port in ports.split()]
    return locate_ports(declared, names.split(), "input")


@pytest.mark.parametrize(
    ("ports", "names", "slots"),
    [
        ("x a? b? c?", "x a c", [0, 1, None, 2]),
        ("x a? b? c?", "x c", [0, None, None, 1]),
        ("x a? b?", "x b a", [0, 2, 1]),
        ("x a? b?", "__input0 __input1", [0, 1, None]),
        ("x a? b?", "input old b", [0, 1, 2]),
        ("x a? y", "x y", [0, None, 1]),
        ("x a? y", "x other", [0, None, 1]),
        ("x a? y b?", "x y b", [0, None, 1, 2]),
        ("x a? k* b? c?", "x k0 k1 c", [0, None, slice(1, 3), None, 3]),
        ("k* a? b?", "key0 key1 b", [slice(0, 2), None, 2]),
        ("x k* a? b?", "x b", [0, slice(1, 1), None, 1]),
        ("k* v* a? b?", "k0 a", [slice(0, 1), slice(1, 1), 1, None]),
    ],
)
def test_optional_inputs_bind_by_name_and_the_rest_by_position(ports, names, slots):
    assert located(ports, names) == slots


def test_an_input_that_fits_no_port_is_named():
    with pytest.raises(GeError, match="declares no input 'z'"):
        located("x a? b?", "x b z")


@pytest.mark.parametrize("kernels", ["reference", "tuned"])
def test_a_node_runs_without_a_slot_for_its_absent_input(kernels):
    x = data("x", [1, 2])
    norm = apply("LayerNormV4", x, const([2], "int64"), None, const([10, 20], "float32"), epsilon=0.0)
    for side in (norm.node.inputs, norm.node.input_names, norm.node.input_descs):
        del side[2]
    (y,) = ge.run(graph([x], [(norm, 0)]), [np.float32([[0, 2]])], {"ge.run.kernels": kernels})
    assert y.numpy().tolist() == [[9, 21]]
