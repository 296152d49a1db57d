import numpy as np
import pytest

import ge
from ge.compiler.plan import Planner

from ..build import apply, const, data, graph


@pytest.fixture
def bound(monkeypatch):
    """The types of the nodes that are bound, in order."""
    types, bind = [], Planner.default_kernel
    monkeypatch.setattr(
        Planner, "default_kernel", lambda *given: types.append(given[1].node.type) or bind(*given)
    )
    return types


def session_of(built):
    session = ge.Session()
    session.add_graph(0, built)
    return lambda *inputs: session.run_graph(0, list(inputs))[0].data


def test_a_node_is_bound_once_for_each_shape_and_keeps_no_values(bound):
    x = data("x", [4])
    run = session_of(graph([x], [apply("Neg", apply("NonZero", x))]))
    assert run(np.float32([0, 5, 0, 7])) == [[-1], [-3]]
    assert run(np.float32([5, 0, 7, 0])) == [[0], [-2]]
    assert run(np.float32([0, 0, 7, 0])) == [[-2]]
    assert run(np.float32([5, 7, 0, 0])) == [[0], [-1]]
    assert bound.count("Neg") == 2


def test_a_fed_size_is_part_of_what_a_node_is_bound_to(bound):
    x, shape = data("x", [6], "int32"), data("shape", [2], "int64")
    run, dims = session_of(graph([x, shape], [apply("Reshape", x, shape)])), np.int64([2, 3])
    assert run(np.arange(6, dtype=np.int32), dims) == [[0, 1, 2], [3, 4, 5]]
    dims[:] = 3, 2
    assert run(np.arange(6, dtype=np.int32), dims) == [[0, 1], [2, 3], [4, 5]]
    assert run(np.ones(6, np.int32), np.int64([2, 3])) == [[1, 1, 1], [1, 1, 1]]
    assert bound.count("Reshape") == 2


def test_constants_are_merged_only_if_their_types_shapes_and_bits_agree():
    x = data("x", [1])
    values = [np.float32([0]), np.float32([0]), np.float32([-0.0]), np.float32([[0]]), np.int32([0])]
    products = [apply("Mul", x, apply("Cast", const(each), dst_type=ge.DataType.DT_FLOAT)) for each in values]
    results = [y.numpy() for y in ge.run(graph([x], products), [np.float32([3])])]
    assert [np.signbit(y).tolist() for y in results] == [[False], [False], [True], [[False]], [False]]
