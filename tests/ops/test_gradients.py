"""Every gradient operator against finite differences of its forward operator, in float64."""

import re
from dataclasses import replace

import numpy as np
import pytest

import ge
from ge.registry import catalog

from .case import Application, random
from .cases import GRADIENTS
from .gradient import Forward, Gradient, NoForward
from .oracles import as_list, mapped, widened

OPTIONS = {"ge.run.float64": "1", "ge.run.kernels": "reference"}
STEP = 1e-6
DIRECTIONS = 2
CHECKED = [entry for entry in GRADIENTS if isinstance(entry, Gradient)]


def run(application):
    return [result.numpy() for result in ge.run(application.graph(), application.arrays, OPTIONS)]


def forward_outputs(entry, inputs):
    return as_list(entry.formula(*inputs)) if entry.formula else run(replace(entry.forward, inputs=inputs))


def one_by_one(inputs):
    return [x for entry in inputs for x in (entry if isinstance(entry, list) else [entry])]


def moved(inputs, position, step):
    """`inputs` with `step` added to the array at `position`."""
    target = one_by_one(inputs)[position]
    return mapped(lambda x: np.asarray(x + step) if x is target else x, inputs)


def computed_gradients(entry, operands):
    declared = {attr.name for attr in catalog.require(entry.op).attrs}
    attrs = {name: value for name, value in entry.forward.attrs.items() if name in declared} | entry.attrs
    results = run(Application(entry.op, operands, attrs=attrs, formats=entry.formats, counts=entry.counts))
    return as_list(entry.then(*results)) if entry.then else results


def check(entry):
    """Along a random direction, the gradient must give the slope of the sum of dy * y."""
    inputs = mapped(lambda x: widened(x).copy(), entry.forward.inputs)
    outputs = forward_outputs(entry, inputs)
    dys = {slot: random(*outputs[slot].shape, dtype=float, seed=f"dy{slot}") for slot in entry.of}
    gradients = computed_gradients(entry, list(entry.operands(*dys.values(), *inputs, *outputs)))
    wanted = {slot: position for slot, position in enumerate(entry.wrt) if position is not None}
    assert wanted, "`wrt` names no input"

    def loss(position, step):
        ys = forward_outputs(entry, moved(inputs, position, step))
        return sum(np.sum(dy * ys[slot]) for slot, dy in dys.items())

    for slot, position in wanted.items():
        x, gradient = one_by_one(inputs)[position], gradients[slot]
        assert np.squeeze(gradient).shape == np.squeeze(x).shape, f"the shape of output {slot}"
        assert gradient.any(), f"output {slot} is all zero, which shows nothing"
        for number in range(DIRECTIONS):
            direction = random(*x.shape, dtype=float, low=-1, high=1, seed=f"direction{number}")
            slope = (loss(position, STEP * direction) - loss(position, -STEP * direction)) / (2 * STEP)
            terms = gradient.reshape(x.shape) * direction
            allowed = entry.rtol * np.abs(terms).sum()
            assert terms.sum() == pytest.approx(slope, abs=allowed), f"the slope from output {slot}"


@pytest.mark.parametrize("entry", CHECKED, ids=[entry.id for entry in CHECKED])
def test_the_gradient_is_the_slope_of_the_forward_operator(entry):
    check(entry)


def test_a_slightly_wrong_gradient_is_noticed():
    exp = Forward("Exp", [random(3, 4)])
    check(Gradient("Mul", exp, lambda dy, x, y: [dy, y]))
    with pytest.raises(AssertionError, match="the slope from output 0"):
        check(Gradient("Mul", exp, lambda dy, x, y: [dy, 1.001 * y]))


def test_every_gradient_operator_is_checked():
    """To mend a failure, add a `Gradient` or a `NoForward` to the list `GRADIENTS` of the family's table."""
    built_in = {operator.type for operator in catalog.all_operators() if operator.is_builtin}
    # The gradient descents are optimisers, which use a gradient and compute none.
    named = {type for type in built_in if re.search("Grad(?!ientDescent)|Backprop|Backward", type)}
    excused = {entry.op for entry in GRADIENTS if isinstance(entry, NoForward) and entry.reason}
    assert named - excused - {entry.op for entry in CHECKED} == set()
    assert excused <= built_in
