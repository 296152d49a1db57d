"""The suite's cases with absurd attributes, operands and shapes: each gives a result or a quick refusal."""

import math
import random
from dataclasses import replace
from functools import partial

import numpy as np

import ge
from ge.compiler.summary import summarise
from ge.registry import catalog
from ge.session.runner import Runner
from tests.ops.case import Case
from tests.ops.cases import ALL

from .capping import in_turn, needs_caps, outcomes
from .effort import EXAMPLES

LIMITS = {"ge.run.memoryLimit": str(64 << 20), "ge.run.maxLoopIterations": "100"}
NUMBERS = [0, 1, 2, -1, -3, 33, 1000, 40_000, 3_000_000, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, -(2**63)]
ODD_VALUES = [*NUMBERS, float("nan"), 1e30, True, "", "NCHW", b"\xff", [0.5], ["a"], [[1]], [2**62] * 4]
PRIVATE_ATTRS = ["_ge_run_precision", "_parent_node_index", "index"]
FORMATS = ["ND", "NCHW", "NHWC", "HWCN", "NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ", "NDHWC"]
DTYPES = ["bool", "int8", "uint64", "int64", "float16", "float64", "complex64"]


def changed_numbers(rng, numbers):
    """The same numbers but for one, or but for all that equal one, or more or fewer of them."""
    number, at = rng.choice(NUMBERS), rng.randrange(len(numbers) or 1)
    return rng.choice(
        [
            [number if index == at else old for index, old in enumerate(numbers)],
            [number if old == numbers[at] else old for old in numbers],
            [number if index >= at else old for index, old in enumerate(numbers)],
            [number if 0 < index < len(numbers) - 1 else old for index, old in enumerate(numbers)],
            numbers[:at] + numbers[at + 1 :] if rng.random() < 0.5 else [*numbers, 1],
        ]
    )


def with_attr(rng, case):
    if not (attrs := catalog.require(case.op).attrs):
        return with_operand(rng, case)
    attr = rng.choice(attrs)
    value = case.attrs.get(attr.name, attr.default)
    match attr.type.value:
        case "Int":
            value = rng.choice(NUMBERS)
        case "Float":
            value = rng.choice([0.0, -1.0, 1e-30, 1e30, float("inf"), float("nan")])
        case "Bool":
            value = not value
        case "ListInt":
            value = changed_numbers(rng, list(value) if isinstance(value, list | tuple) else [])
        case "String":
            value = rng.choice([*(attr.choices or ()), "", "SAME", "VALID", "CALCULATED", "NCHW", "NHWC"])
        case _:
            return case
    return replace(case, attrs={**case.attrs, attr.name: value})


def with_operand(rng, case):
    def changed(array):
        array = np.asarray(array)
        if array.dtype.kind in "OSU" or array.dtype.names or array.size > 10_000:
            return array
        if array.dtype.kind in "iu" and rng.random() < 0.8:
            numbers = changed_numbers(rng, array.ravel().tolist())
            values = np.array(numbers, object).clip(np.iinfo(array.dtype).min, np.iinfo(array.dtype).max)
            return values.astype(array.dtype).reshape(array.shape if len(numbers) == array.size else -1)
        if rng.random() < 0.3:
            return np.full_like(array, rng.choice([0, 1e-30, 1e30, np.nan, -np.inf]))
        if rng.random() < 0.2:
            return array.astype(rng.choice(DTYPES))
        shape = changed_numbers(rng, list(array.shape))
        shape = [min(abs(dim), 2**31 if 0 in shape else 300) for dim in shape]
        return (
            np.resize(array, shape)
            if math.prod(shape) < 1e6 and math.prod(filter(None, shape)) < 2**50
            else array
        )

    inputs = list(case.inputs)
    if inputs and (entry := inputs[at := rng.randrange(len(inputs))]) is not None:
        inputs[at] = [*map(changed, entry[:1]), *entry[1:]] if isinstance(entry, list) else changed(entry)
    return replace(case, inputs=inputs)


def damage(rng, node):
    """What only a file can hold, since the builders refuse it. Returns what was done."""
    descs = [*node.input_descs, *node.output_descs]
    match rng.randrange(4):
        case 0:
            name = rng.choice([*(attr.name for attr in catalog.require(node.type).attrs), *PRIVATE_ATTRS])
            node.set_attr(name, value := rng.choice(ODD_VALUES))
            return f"{name}={value!r}"
        case 1 if node.inputs:
            node.connect(slot := rng.randrange(len(node.inputs)), None)
            return f"no input {slot}"
        case 2 if descs:
            desc = rng.choice(descs)
            desc.set_format(ge.Format[f"FORMAT_{rng.choice(FORMATS)}"])
            desc.set_origin_format(ge.Format[f"FORMAT_{rng.choice(FORMATS)}"])
            desc.set_origin_shape([abs(rng.choice(NUMBERS[:-1])) for _ in range(rng.randrange(5))])
            return f"{desc} at {descs.index(desc)}"
    if rng.random() < 0.5:
        node.add_output("extra")
        return "an extra output"
    node.add_input("extra", node.inputs[0] if node.inputs else None)
    return "an extra input"


def attempt(case, seed, tell=lambda *facts: None):
    rng = random.Random(seed)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3])):
        with np.errstate(all="ignore"):
            case = rng.choice([with_attr, with_operand])(rng, case)
    options = {**LIMITS, "ge.run.device": rng.choice(["numpy", "numpy", "npu"])}
    is_declared_only = rng.random() < 0.25

    def declare(array):
        if is_declared_only and (array.dtype.kind != "i" or rng.random() < 0.3):
            return [abs(dim) % 2**63 for dim in changed_numbers(rng, list(array.shape))]
        return None

    graph = case.graph(declare) if is_declared_only or rng.random() < 0.3 else case.graph()
    node = next(node for node in graph.nodes if node.name == "node")
    done = damage(rng, node) if rng.random() < 0.25 else ""
    tell(case, graph, done, options)

    def run():
        runner = Runner(graph, options)
        if is_declared_only:
            runner.compile()
        else:
            runner.run(case.arrays if graph.inputs else [])

    in_turn(partial(summarise, graph), run)


@needs_caps
def test_absurd_nodes():
    by_type = {}
    for case in ALL:
        if isinstance(case, Case):
            by_type.setdefault(case.op, []).append(case)
    trials = [
        (random.Random(seed).choice(cases), f"{type}{seed}")
        for type, cases in by_type.items()
        for seed in range(EXAMPLES // 12)
    ]
    found = outcomes([partial(attempt, *trial) for trial in trials])
    assert [
        (seed, end) for (_, seed), end in zip(trials, found, strict=True) if end.startswith("FAULT")
    ] == []
    assert len(trials) / 10 < found.count("ok") < len(trials) * 0.9
