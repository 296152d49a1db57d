"""LSTM and GRU as PyTorch exports them.

A thread runs all the steps of a few sequences in one direction. The recurrent weights are packed so that
one pass gives every gate of a register's worth of hidden units.
"""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.plan import fastest_kernel
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Spec, catalog
from ge.registry.nodes import make_node
from ge.registry.site import Kernel, Site

from ..nn.recurrent import backward_ways, biases
from .gemm.driver import aligned, weights
from .runtime.approximations import sigmoid, tanh
from .runtime.arrays import allocate
from .runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Variable,
    Word,
    ceil_div,
    constant,
    least,
    loop,
    routine,
)
from .runtime.tasks import Task
from .runtime.tracing import FLOAT, Traced, multiply_add, where

_LSTM_GATES, _GRU_GATES = 4, 3
_ROWS = REGISTER // 4  # sequences at a time: their sums fill half of the registers


class _Layer(NamedTuple):
    steps: Word
    ways: Word
    batch: Word
    hidden: Word
    is_backward: Table


def tune(site: Site, reference: Kernel) -> Kernel | None:
    if not _is_usual(site):
        return None
    steps, ways, batch, hidden = site.output.shape
    gates, rows = _LSTM_GATES if site.node.type == "CommonLSTM" else _GRU_GATES, 1 if batch == 1 else _ROWS
    layer = _Layer(steps, ways, batch, hidden, np.array(backward_ways(site), np.int64))
    threads, constant_r = site.settings.threads, site.input("r").value
    task = Task(_unroll(gates, rows), layer, ways * ceil_div(batch, rows), threads, steps * hidden * hidden)
    packed = None if constant_r is None else weights.get("gates", [constant_r], lambda: _packed(constant_r))
    project = _projection(site)

    def kernel(*arrays: Any) -> Sequence[Array]:
        x, w, r = arrays[:3]
        b, lengths, *initial = (*arrays[3:], *[None] * gates)[:gates]
        if lengths is not None and (lengths != steps).any():
            return reference(*arrays)
        h, *c = (
            np.zeros((ways, batch, hidden), x.dtype) if each is None else each.copy() for each in initial
        )
        (shares,), y = project(x.reshape(steps * batch, -1), w), allocate(site.output)
        task(shares, _packed(r) if packed is None else packed, np.stack(biases(b, w), 1), y, h, *c)
        last = [y[0 if is_backward else -1, way] for way, is_backward in enumerate(layer.is_backward)]
        return [y, np.stack(last), *c][: len(site.outputs)]

    return kernel


def _is_usual(site: Site) -> bool:
    attrs, lengths = site.attrs, site.input("sequence_lens")
    is_float32 = all(spec.dtype is DataType.DT_FLOAT for spec in site.inputs if spec and spec is not lengths)
    if not is_float32 or attrs["activations"] or attrs["clip"] > 0:
        return False
    if site.node.type == "CommonLSTM":
        return site.input("p") is None and not attrs["input_forget"]
    return bool(attrs["linear_before_reset"])


def _projection(site: Site) -> Kernel:
    """From x as a matrix and w to x's share of the gates, as [direction, step and sequence, gate]."""
    x, w = site.input("x"), site.input("w")
    rows, node = x.shape[0] * x.shape[1], make_node("BatchMatMul", site.node.name, attrs={"adj_x2": True})
    factors = [Spec(x.dtype, (rows, x.shape[2])), w]
    product = Site(node, catalog.require(node.type), factors, replace(site.settings, kernels="tuned"))
    product.outputs = [Spec(x.dtype, (w.shape[0], rows, w.shape[1]))]
    return fastest_kernel(product)


def _packed(r: Array) -> Array:
    """[direction, block of units, term, gate, unit]."""
    ways, _, hidden = r.shape
    padded = np.pad(r.reshape(ways, -1, hidden, hidden), [(0, 0), (0, 0), (0, -hidden % REGISTER), (0, 0)])
    blocks = padded.reshape(*padded.shape[:2], -1, REGISTER, hidden).transpose(0, 2, 4, 1, 3)
    np.copyto(packed := aligned(blocks.size).reshape(blocks.shape), blocks)
    return packed


@routine
def _unroll(
    gates: int, rows: int, /, start: Word, stop: Word, scratch: Word, layer: _Layer, tensors: Table
) -> None:
    """The tensors are x's shares of the gates, the packed weights, both biases, y, and the states."""
    steps, ways, batch, hidden, is_backward = layer
    shares, packed, bias, y, initial = (Pointer(tensors[at]) for at in range(5))
    blocks = ceil_div(hidden, REGISTER)
    for item in loop(start, stop):
        way = item % ways
        # Past the batch's end, its last sequence is computed again.
        sequences = [least(item // ways * rows + row, batch - 1) for row in range(rows)]
        states = [(way * batch + each) * hidden for each in sequences]
        source = Variable(initial.address)
        for number in loop(0, steps):
            step = where(is_backward[way] > 0, steps - 1 - number, number)
            before, after = Pointer(source.value), y + step * ways * batch * hidden
            for index in loop(0, blocks):
                # To and fro, so that the weights that were read last are still in the cache.
                unit = where((number % 2).equals(0), index, blocks - 1 - index) * REGISTER
                count = least(hidden - unit, REGISTER)
                block = packed + (way * blocks * REGISTER + unit) * hidden * gates
                products = _products(gates, block, [before + state for state in states], hidden)
                read = partial(_each_gate, gates, hidden, unit, count)
                x_bias, h_bias = (read(bias + (2 * way + half) * gates * hidden) for half in range(2))
                kept = Pointer(tensors[5]) if gates == _LSTM_GATES else before
                olds = [(kept + state + unit).load(REGISTER, count) for state in states]
                for sequence, state, old, product in zip(sequences, states, olds, products, strict=True):
                    share = read(shares + ((way * steps + step) * batch + sequence) * gates * hidden)
                    of_x, of_h = (
                        list(map(operator.add, share, x_bias)),
                        list(map(operator.add, product, h_bias)),
                    )
                    if gates == _LSTM_GATES:
                        h, c = _lstm(of_x, of_h, old)
                        (kept + state + unit).store(c, count)
                    else:
                        h = _gru(of_x, of_h, old)
                    (after + state + unit).store(h, count)
            source.value = after.address


def _each_gate(gates: int, hidden: Word, unit: Word, count: Word, row: Pointer) -> list[Traced]:
    return [(row + gate * hidden + unit).load(REGISTER, count) for gate in range(gates)]


def _products(gates: int, block: Pointer, states: Sequence[Pointer], hidden: Word) -> list[list[Traced]]:
    """For each state, its share of each gate."""
    sums = [[Variable(constant(0, FLOAT, REGISTER)) for _ in range(gates)] for _ in states]
    for term in loop(0, hidden):
        factors = [(block + (term * gates + gate) * REGISTER).load(REGISTER) for gate in range(gates)]
        for state, own in zip(states, sums, strict=True):
            value = (state + term).broadcast(REGISTER)
            for factor, total in zip(factors, own, strict=True):
                total.value = multiply_add(value, factor, total.value)
    return [[total.value for total in own] for own in sums]


def _lstm(of_x: Sequence[Traced], of_h: Sequence[Traced], c: Traced) -> tuple[Traced, Traced]:
    i, o, f, new = map(operator.add, of_x, of_h)
    c = sigmoid(f) * c + sigmoid(i) * tanh(new)
    return sigmoid(o) * tanh(c), c


def _gru(of_x: Sequence[Traced], of_h: Sequence[Traced], h: Traced) -> Traced:
    update, reset = (sigmoid(of_x[gate] + of_h[gate]) for gate in range(2))
    return (1 - update) * tanh(of_x[2] + reset * of_h[2]) + update * h
