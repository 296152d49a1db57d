"""What a device may give otherwise than the replay when it quantises."""

import numpy as np
import pytest

import ge
from tests.ops.case import Application, f16, random

from .planting import corrupting, dump

X = random(4, 128, dtype=f16)


def passes(folder, node, fault, slot=0):
    with corrupting({"node": (fault, 0, slot)}):
        dump(node.graph(), node.arrays, folder)
    return ge.locate(node.graph(), folder).passed


def moved(count, steps):
    """Moves the first values toward zero."""
    return lambda y, rng: (
        y - (np.sign(y) * steps * (np.arange(y.size) < count).reshape(y.shape)).astype(y.dtype)
    )


@pytest.mark.parametrize(("count", "steps", "is_right"), [(3, 1, True), (1, 2, False), (100, 1, False)])
def test_only_a_few_values_may_be_one_step_off(tmp_path, count, steps, is_right):
    assert passes(tmp_path, Application("DynamicQuant", [X]), moved(count, steps)) == is_right


@pytest.mark.parametrize(("slot", "first", "is_right"), [(0, 3, True), (1, 3, True), (0, 2, False)])
def test_rows_in_no_group_may_hold_anything(tmp_path, slot, first, is_right):
    node = Application(
        "DequantSwigluQuant", [X, *[None] * 5, np.int64([1, 2])], attrs={"quant_mode": "dynamic"}
    )

    def garbage(y, rng):
        return np.concatenate([y[:first], np.full_like(y[first:], 99)])

    assert passes(tmp_path, node, garbage, slot) == is_right


@pytest.mark.parametrize(("slot", "is_right"), [(1, True), (4, True), (3, False)])
def test_outputs_that_are_turned_off_may_hold_anything(tmp_path, slot, is_right):
    node = Application("AddRmsNormDynamicQuant", [X, X, X[0]])
    assert passes(tmp_path, node, lambda y, rng: np.full_like(y, 99), slot) == is_right
