"""Softmax and its logarithm over adjacent axes, in three passes over a row that stays in the cache."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..nn.softmax import normalised_axes
from .runtime import approximations
from .runtime.arrays import FLOAT_STORAGE, allocate, grouped, source, target
from .runtime.elements import STORAGE, decode, encode
from .runtime.jit import compiled
from .runtime.pointers import address
from .runtime.routines import Floats, Pointer, Table, Variable, Word, constant, loop, routine, vectors
from .runtime.rows import filled, sum_of_row
from .runtime.tasks import Task
from .runtime.threads import parallel_for
from .runtime.tracing import DOUBLE, FLOAT, Traced, where
from .runtime.vectors import (
    LANES,
    accumulate,
    emit_splat,
    lanewise,
    load,
    narrow_sums,
    reduce_lanes,
    splat,
    store,
    zero_sums,
)


def _larger_of(a: Traced, b: Traced) -> Traced:
    """It may skip a NaN, which reaches the whole row anyway, through the sum."""
    return where(a > b, a, b)


def _one_at_max(shifted: Traced) -> Traced:
    """The maxima are counted separately: adding their weight of 1 would round away a logarithm near zero."""
    return where(shifted.equals(0), shifted.like(1), 0)


def _weight_below_max(shifted: Traced) -> Traced:
    return where(shifted.equals(0), 0, approximations.scaled_exp(shifted))


def _log_of_total(rest: Traced, ties: Traced) -> Traced:
    return approximations.log1p(rest / approximations.EXP_SCALE + (ties - 1))


# The weights are all too large by one power of two, which cancels in the quotient.
_exp = lanewise(approximations.scaled_exp)
_larger, _is_max = lanewise(_larger_of), lanewise(_one_at_max)
_exp_below_max, _log = lanewise(_weight_below_max), lanewise(_log_of_total)


def tune(site: Site, reference: Kernel) -> Kernel | None:
    given, output = site.inputs[0], site.output
    axes = normalised_axes(site)
    are_adjacent = bool(axes) and axes[-1] - axes[0] == len(axes) - 1
    if given is None or not are_adjacent or not {given.dtype, output.dtype} <= FLOAT_STORAGE.keys():
        return None
    outer, length, inner = shape = grouped(output.shape, axes)
    is_log = site.node.type == "LogSoftmaxV2"
    if inner == 1:
        function, scratch = softmax_rows(is_log, given.dtype, output.dtype), 4 * (length + LANES)
        task = Task(function, Rows(length, length), outer, site.settings.threads, length, scratch)

        def by_rows(x: Array) -> Sequence[Array]:
            task(np.ascontiguousarray(x), y := allocate(output))
            return (y,)

        return by_rows
    by_columns, items = _by_columns(is_log), outer * -(-inner // LANES)

    def normalise(start: int, stop: int, x: Array, y: Array) -> None:
        by_columns(start, stop, x, y, np.empty((length + 1) * LANES, np.float32))

    def kernel(x: Array) -> Sequence[Array]:
        y = allocate(output)
        operands = source(x, FLOAT_STORAGE[given.dtype], shape), target(y, FLOAT_STORAGE[output.dtype], shape)
        parallel_for(normalise, items, site.settings.threads, *operands, cost=length * LANES / 4)
        return (y,)

    return kernel


class Rows(NamedTuple):
    length: Word
    pitch: Word


@routine
def softmax_rows(
    is_log: bool,
    given: DataType,
    result: DataType,
    /,
    start: Word,
    stop: Word,
    saved: Floats,
    rows: Rows,
    tensors: Table,
) -> None:
    """`saved` has room for a row of whole vectors. The result may take the place of the input."""
    for index in loop(start, stop):
        row, to = (
            Pointer(tensors[at], STORAGE[dtype]) + index * rows.pitch
            for at, dtype in enumerate((given, result))
        )
        _softmax_row(is_log, given, result, row, to, saved, rows)


def _softmax_row(
    is_log: bool, given: DataType, result: DataType, row: Pointer, to: Pointer, saved: Pointer, rows: Rows
) -> None:
    maxima = Variable(constant(-math.inf, FLOAT, 2 * LANES))
    for at, count in vectors(rows.length, 2 * LANES):
        values = filled(decode(given, (row + at).load(2 * LANES, count)), count, -math.inf)
        maxima.value = _larger_of(maxima.value, values)
    maximum, ties = emit_splat(reduce_lanes(_larger_of, maxima.value)), Variable(constant(0, DOUBLE, LANES))

    def weigh(at: Word, count: Traced | None) -> Traced:
        # This pass is compute-bound, so it prefetches for the next two.
        (row + rows.pitch + at).prefetch(locality=3)
        (to + at).prefetch(locality=3)
        shifted = filled(decode(given, (row + at).load(LANES, count)) - maximum, count, -math.inf)
        weights = _weight_below_max(shifted) if is_log else approximations.scaled_exp(shifted)
        (saved + at).store(shifted if is_log else weights)
        if is_log:
            ties.value += _one_at_max(shifted).convert("fpext", DOUBLE)
        return weights

    total = sum_of_row(rows.length, weigh)
    if is_log:
        norm = _log_of_total(
            *(each.convert("fptrunc", FLOAT) for each in (total, reduce_lanes(operator.add, ties.value)))
        )
    else:
        norm = (1 / total).convert("fptrunc", FLOAT)
    for at, count in vectors(rows.length, LANES):
        values = (saved + at).load(LANES)
        (to + at).store(
            encode(result, values - emit_splat(norm) if is_log else values * emit_splat(norm)), count
        )


@cache
def _by_columns(is_log: bool) -> Callable[..., None]:
    @compiled
    def softmax_columns(start: int, stop: int, x: Array, y: Array, scratch: Array) -> None:
        """Each lane handles one column."""
        _, length, inner = x.shape
        strips, saved, end = -(-inner // LANES), address(scratch, 0), length * LANES
        for index in range(start, stop):
            first, left = index // strips * length, index % strips * LANES
            maxima, sums, ties = splat(-math.inf), zero_sums(), zero_sums()
            for row in range(length):
                values = load(address(x, (first + row) * inner), left, inner)
                maxima = _larger(maxima, values)
                store(saved, row * LANES, end, values)
            for at in range(0, end, LANES):
                shifted = load(saved, at, end) - maxima
                weights = _exp_below_max(shifted) if is_log else _exp(shifted)
                ties = accumulate(ties, _is_max(shifted)) if is_log else ties
                sums = accumulate(sums, weights)
                store(saved, at, end, shifted if is_log else weights)
            norm = _log(narrow_sums(sums), narrow_sums(ties)) if is_log else narrow_sums(sums)
            for row in range(length):
                values = load(saved, row * LANES, end)
                to = address(y, (first + row) * inner)
                store(to, left, inner, values - norm if is_log else values / norm)

    return softmax_columns
