"""Branches, loops and functions, against ONNX Runtime."""

import numpy as np
import pytest

import ge

from ...ops.case import random
from .models import check, load, parse

X = random(100)


def count(value):
    return np.array(value, np.int64)


def test_branches_read_outer_values_through_two_levels(tmp_path):
    model = parse("""g (bool[1] p, bool q, float[N] x) => (float[N] y, float[?] z) <float[1] k = {3}> {
        twice = Add (x, x)
        y, z = If (p) <
            then_branch = t () => (float[N] y1, float[?] z1) { y1 = Mul (twice, k)  z1 = Identity (k) },
            else_branch = e () => (float[N] y2, float[?] z2) {
                y2 = If (q) <
                    then_branch = tt () => (float[N] y3) { y3 = Neg (x) },
                    else_branch = ee () => (float[N] y4) { y4 = Sub (x, twice) }>
                z2 = Concat <axis = 0> (x, k)
            }>
    }""")
    check(model, tmp_path, *([np.array([p]), np.array(q), X] for p in (False, True) for q in (False, True)))


def test_a_branch_that_the_shapes_rule_out_need_not_fit_them(tmp_path):
    model = parse("""g (float[2, 3] x) => (float[?, ?] y) <int64 one = {1}, int64[1] axes = {0}> {
        dims = Shape (x)  rank = Size (dims)  flat = Equal (rank, one)
        [choice] y = If (flat) <
            then_branch = t () => (float[?, ?] y1) { y1 = Squeeze (x, axes) },
            else_branch = e () => (float[?, ?] y2) { y2 = Neg (x) }>
    }""")
    graph = load(model, tmp_path)
    assert ge.run(graph, [X[:6].reshape(2, 3)])[0].numpy().tolist() == (-X[:6]).reshape(2, 3).tolist()
    assert graph.outputs[0].node.name == "choice"


def test_a_loop_carries_collects_and_reads_its_own_initial_value(tmp_path):
    model = parse("""g (int64 n, bool go, float[N] x) => (float[N] y, float[?, N] all, int64[?] turns)
        <float bound = {9}> {
        y, all, turns = Loop (n, go, x) <body = b (int64 i, bool c, float[N] v) =>
            (bool more, float[N] next, float[N] seen, int64 turn) {
            next = Add (v, x)  seen = Mul (v, x)  turn = Identity (i)
            peak = ReduceMax <keepdims = 0> (next)  more = Less (peak, bound)
        }>
    }""")
    graph = check(
        model, tmp_path, *([count(n), np.array(True), X[:size]] for n, size in [(1, 3), (3, 100), (50, 70)])
    )
    for n, go in [(0, True), (5, False)]:
        y, everything, turns = ge.run(graph, [count(n), np.array(go), X])
        assert (y.numpy().tolist(), everything.shape[0], turns.shape[0]) == (X.tolist(), 0, 0)


def test_what_a_loop_carries_may_change_its_shape(tmp_path):
    model = parse("""g (int64 n, float[2] x) => (float[?] y, int64[?, 1] sizes) {
        y, sizes = Loop (n, "", x) <body = b (int64 i, bool c, float[?] v) =>
            (bool more, float[?] next, int64[1] size) {
            more = Identity (c)  size = Shape (v)
            [grow] next = Concat <axis = 0> (v, x)
        }>
    }""")
    graph = check(model, tmp_path, [count(4), X[:2]])
    assert graph.find_node_by_name("grow").type == "ConcatD"


def test_loops_nest_and_stop_on_their_condition_alone(tmp_path):
    model = parse("""g (float[3] x) => (float[3] y) <bool go = {1}, int64 two = {2}> {
        y = Loop ("", go, x) <body = outer (int64 i, bool c, float[3] v) => (bool more, float[3] next) {
            more = Less (i, two)
            next = Loop (i, go, v) <body = inner (int64 j, bool d, float[3] u) => (bool again, float[3] sum) {
                again = Identity (d)  sum = Sum (u, v, x)
            }>
        }>
    }""")
    check(model, tmp_path, [X[:3]])


def test_an_endless_loop_meets_the_limit(tmp_path):
    model = parse("""g (float x) => (float y) {
        y = Loop ("", "", x) <body = b (int64 i, bool c, float v) => (bool more, float next) {
            more = Identity (c)  next = Neg (v)
        }>
    }""")
    with pytest.raises(ge.GeError, match="maxLoopIterations"):
        ge.run(load(model, tmp_path), [np.float32(1)], {"ge.run.maxLoopIterations": "20"})


def test_a_scan_follows_its_axes_and_directions(tmp_path):
    model = parse("""g (float[N] s, float[N, T] a, float[U, N] b) => (float[N] y, float[N, T] z) {
        y, z = Scan (s, a, b) <num_scan_inputs = 2, scan_input_axes = [1, 0], scan_input_directions = [1, 0],
            scan_output_axes = [-1], scan_output_directions = [1],
            body = f (float[N] v, float[N] p, float[N] q) => (float[N] next, float[N] out) {
                t = Mul (v, p)  next = Add (t, q)  out = Sub (next, s)
            }>
    }""")
    graph = check(model, tmp_path, [random(2), random(2, 4), random(4, 2)])
    with pytest.raises(ge.GeError, match="valid: -4 to 3"):
        ge.run(graph, [random(2), random(2, 4), random(5, 2)])


def test_functions_nest_and_take_their_callers_attributes(tmp_path):
    model = parse(
        """g (float[N] x) => (float[N] y, float[N] z) {
            [first] y = local.Outer <slope = 0.5> (x)
            [second] z = local.Inner (y)
        }
        <domain: "local", opset_import: ["": 17, "local": 1]>
        Outer <slope> (v) => (w) { t = local.Inner <leak: float = @slope> (v)  w = Add (t, v) }
        <domain: "local", opset_import: ["": 17]>
        Inner <leak: float = 0.25> (v, top) => (w) {
            t = LeakyRelu <alpha: float = @leak> (v)  w = Clip (t, "", top)
        }
    """
    )
    graph = check(model, tmp_path, [X])
    assert [port.node.name for port in graph.outputs] == ["first", "second"]
