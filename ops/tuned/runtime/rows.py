"""Long sums in routines, which the norms and softmax share."""

import operator
from collections.abc import Callable

from .routines import Variable, Word, constant, lane_numbers, lanes_of, least, loop, vectors
from .tracing import DOUBLE, FLOAT, Traced, where
from .vectors import LANES, SUM_BLOCK, reduce_lanes


def filled(vector: Traced, count: Traced | None, fill: float) -> Traced:
    """`fill` in the lanes from `count` on."""
    lanes = vector.value.type.count
    return vector if count is None else where(lane_numbers(lanes) < lanes_of(count, lanes), vector, fill)


def sum_of_row(
    length: Word, terms: Callable[[Traced, Traced | None], Traced], block: int = SUM_BLOCK
) -> Traced:
    """The float64 sum of `terms(at, count)` over a row's vectors. Each `block` is summed in float32 first."""
    sums = Variable(constant(0, DOUBLE, LANES))
    if block == LANES:
        for at, count in vectors(length, LANES):
            sums.value += terms(at, count).convert("fpext", DOUBLE)
    else:
        for first in loop(0, length, block):
            partial = Variable(constant(0, FLOAT, LANES))
            for at, count in vectors(least(block, length - first), LANES):
                partial.value += terms(first + at, count)
            sums.value += partial.value.convert("fpext", DOUBLE)
    return reduce_lanes(operator.add, sums.value)
