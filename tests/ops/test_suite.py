"""Every operator against its table of cases."""

import json
from functools import wraps

import numpy as np
import pytest

import ge
from ge.compiler.inference import Inference
from ge.graph import dtypes
from ge.graph.attrs import AttrKind
from ge.graph.shape import fits
from ge.registry import catalog

from .case import Case, Refusal
from .cases import ALL
from .oracles import is_inexact, widened

FLOAT64 = {"ge.run.float64": "1"}
CASES = [case for case in ALL if isinstance(case, Case)]
REFUSALS = [case for case in ALL if isinstance(case, Refusal)]
BUILT_IN = [operator for operator in catalog.all_operators() if operator.is_builtin and operator.is_public]
# These mean something only in a larger graph, and are tested with the session.
STRUCTURAL = {"Data", "RefData", "FileConstant", "NetOutput", "NoOp", "Switch", "Variable", "VariableV2"}
STRUCTURAL |= {operator.type for operator in BUILT_IN if operator.kind == "collective"}


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case.id for case in cases])


def predicted(graph):
    inference = Inference(check_types=True).visit(graph)
    return [inference[port] for port in graph.outputs]


@each(CASES)
def test_kernels_give_the_expected_values(case):
    before = [array.copy() for array in case.arrays]
    for kernels in ("reference", "tuned"):
        case.check(ge.run(case.graph(), case.arrays, {"ge.run.kernels": kernels}))
    case.check(ge.run(case.graph(lambda array: None), []))
    assert [array.tobytes() for array in case.arrays] == [array.tobytes() for array in before]


@each(CASES)
def test_the_rule_predicts_the_outputs(case):
    truth = [(dtypes.from_numpy(array.dtype), array.shape) for array in case.outputs]
    if not case.data_dependent:
        assert [(spec.dtype, spec.shape) for spec in predicted(case.graph(lambda array: None))] == truth
    for declare in (
        lambda array: array.shape,
        lambda array: [-1] * array.ndim,
        lambda array: [-2],
        lambda array: None if array.dtype.kind == "i" and array.ndim < 2 else [-1] * array.ndim,
        lambda array: None if array.dtype.kind == "i" else [-1, *array.shape[1:]][: array.ndim],
    ):
        for spec, (dtype, shape) in zip(predicted(case.graph(declare)), truth, strict=True):
            assert spec.dtype is dtype
            assert fits(shape, spec.shape)


def check_in_float64(case):
    if finer := case.in_float64():
        for kernels in ("reference", "tuned"):
            finer.check(ge.run(finer.graph(), finer.arrays, FLOAT64 | {"ge.run.kernels": kernels}))
    results = ge.run(case.graph(), case.arrays, FLOAT64)
    for result, expected in zip(results, case.outputs, strict=True):
        if is_inexact(expected):
            assert result.numpy().dtype == widened(expected).dtype
        assert result.numpy().ndim == expected.ndim


def gives_floats(case):
    return any(map(is_inexact, case.outputs))


@each([case for case in CASES if gives_floats(case)])
def test_floats_are_computed_in_float64_when_asked(case):
    check_in_float64(case)


def test_every_operator_that_gives_floats_is_checked_in_float64():
    """To mend a failure, give one of the operator's cases a formula as its expected value."""
    computing = {operator.type for operator in BUILT_IN if operator.kind not in ("framework", "control")}
    unchecked = computing & {case.op for case in CASES if gives_floats(case)}
    for case in CASES:
        if case.op in unchecked and gives_floats(case) and case.outputs[0].size and case.in_float64():
            unchecked.remove(case.op)
    assert unchecked == set()


def test_a_pass_through_float16_is_noticed(monkeypatch):
    operator = catalog.require("RmsNorm")
    kernel = operator.kernel

    @wraps(kernel)
    def narrowing(x, *others, **attrs):
        return kernel(x.astype(np.float16).astype(x.dtype), *others, **attrs)

    monkeypatch.setitem(vars(operator), "kernel", narrowing)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        check_in_float64(next(case for case in CASES if case.op == "RmsNorm"))


@each(REFUSALS)
def test_bad_input_is_refused_with_the_node_and_the_cause(case):
    for kernels in ("reference", "tuned"):
        with pytest.raises(ge.GeError, match=case.message) as refusal:
            ge.run(case.graph(), case.arrays, {"ge.run.kernels": kernels})
        assert f"node 'node' ({case.op})" in str(refusal.value)


def test_every_operator_has_a_case():
    assert {operator.type for operator in BUILT_IN} - STRUCTURAL - {case.op for case in CASES} == set()


def test_every_attribute_is_read_or_declared_inert():
    unread = {operator.type: [attr.name for attr in operator.unread_attrs] for operator in BUILT_IN}
    assert {type: names for type, names in unread.items() if names} == {}


@pytest.mark.corpus
def test_signatures_are_those_of_ge(corpus):
    lines = (corpus.parent / "reference" / "op-signatures.jsonl").read_text().splitlines()
    published = {entry["type"]: entry for entry in map(json.loads, lines)}
    for operator in BUILT_IN:
        if (entry := published.get(operator.type)) is None:
            continue
        for side in ("inputs", "outputs", "subgraphs"):
            ours = [(port.name, port.kind) for port in getattr(operator, side)]
            assert ours == [(port["name"], port["kind"]) for port in entry[side]], operator.type
        ours = [(attr.name, attr.type.value, attr.required) for attr in operator.attrs]
        assert ours == [(a["name"], a["type"], a["required"]) for a in entry["attrs"]], operator.type
        for attr, theirs in zip(operator.attrs, (a["default"] for a in entry["attrs"]), strict=True):
            if attr.type is AttrKind.TYPE and not attr.required:
                theirs = dtypes.parse(theirs)
            if not attr.required:
                assert attr.default == (None if theirs is None else attr.coerce(theirs)), operator.type
