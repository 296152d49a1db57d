"""LayerNorm, RmsNorm, InstanceNorm and GroupNorm, where the statistics are taken over contiguous elements.

As in the reference kernels, sums are kept in float64, and the variance is that of the centred values.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site
from ge.registry.tuning import tuned_cast

from ..nn.channel_normalisation import channel_axis
from .runtime.arrays import FLOAT_STORAGE, allocate
from .runtime.elements import STORAGE, decode, encode
from .runtime.routines import Floats, Pointer, Table, Variable, Word, constant, loop, routine, vectors, when
from .runtime.rows import filled, sum_of_row
from .runtime.tasks import Task
from .runtime.tracing import DOUBLE, FLOAT, Traced, multiply_add
from .runtime.vectors import LANES, emit_splat

_STATISTICS = ("mean", "variance", "rstd")


class _Rows(NamedTuple):
    """A tensor as rows that are each normalised alone."""

    length: int
    parameters: tuple[int, ...]  # the shape that gamma and beta are given
    per_channel: bool = False  # if so, that shape is [groups, channels in a row]


def tune(site: Site, reference: Kernel) -> Kernel | None:
    output, rows = site.output, _rows(site)
    types = {spec.dtype for spec in (*site.inputs, *site.outputs) if spec and dtypes.is_float(spec.dtype)}
    if rows is None or not types <= FLOAT_STORAGE.keys():
        return None
    epsilon = site.attrs["epsilon" if "epsilon" in site.attrs else "eps"]
    count, settings = output.size // rows.length, site.settings
    ports = site.operator.input_index
    given = DataType.DT_FLOAT if "x2" in ports else next(filter(None, site.inputs)).dtype
    groups, channels = rows.parameters if rows.per_channel else (1, 1)
    function = _normalise("RmsNorm" not in site.node.type, rows.per_channel, given, output.dtype)
    spec = _Norm(count, rows.length, groups, channels, np.array([epsilon], np.float32))
    task = Task(function, spec, count, settings.threads, rows.length / 2)

    def parameter(array: Array | None, neutral: float) -> Array:
        wide = np.full((), neutral, np.float32) if array is None else cast(array, DataType.DT_FLOAT)
        if wide.size != math.prod(rows.parameters):
            wide = np.broadcast_to(wide.reshape(wide.shape[-len(rows.parameters) :]), rows.parameters)
        return np.ascontiguousarray(wide)

    def reader(name: str, neutral: float) -> Callable[[Sequence[Array]], Array]:
        """A parameter that is constant or absent is prepared only once."""
        spec = site.input(name) if name in ports else None
        if spec is not None and spec.value is None:
            return lambda arrays: parameter(arrays[ports[name]], neutral)
        ready = parameter(spec and spec.value, neutral)
        return lambda arrays: ready

    # Adding -0.0 changes nothing, not even the sign of a zero.
    gamma, beta = reader("gamma", 1), reader("beta", -0.0)
    others = [(port.name, spec) for port, spec in zip(site.operator.outputs, site.outputs, strict=False)][1:]

    def kernel(*arrays: Array) -> Sequence[Array]:
        x = arrays[0]
        if "x2" in ports:
            x = np.add(*(tuned_cast(term, DataType.DT_FLOAT, settings) for term in arrays[:2]))
        y, statistics = allocate(output), np.empty((len(_STATISTICS), count), np.float32)
        task(np.ascontiguousarray(x), gamma(arrays), beta(arrays), y, statistics)
        by_name = dict(zip(_STATISTICS, statistics, strict=True), x=x)
        return [y, *(tuned_cast(by_name[name].reshape(to.shape), to.dtype, settings) for name, to in others)]

    return kernel


def _rows(site: Site) -> _Rows | None:
    shape = site.output.shape
    match site.node.type:
        case "InstanceNorm" | "GroupNorm" | "GroupNormV2":
            groups = site.attrs.get("num_groups", shape[1])
            rows = _Rows(math.prod(shape[1:]) // groups, (groups, shape[1] // groups), per_channel=True)
            return rows if channel_axis(site) == 1 else None
        case "LayerNorm" | "LayerNormV3":
            trailing = shape[site.attrs["begin_norm_axis"] :]
        case "LayerNormV4":
            trailing = shape[len(shape) - site.input("normalized_shape").size :]
        case _:
            trailing = site.input("gamma").shape
    parameters = (site.input(name) for name in ("gamma", "beta") if name in site.operator.input_index)
    if not trailing or any(spec and math.prod(spec.shape[: -len(trailing)]) > 1 for spec in parameters):
        return None
    return _Rows(math.prod(trailing), trailing)


class _Norm(NamedTuple):
    """Its tensors are the input, gamma, beta, the result and the statistics."""

    count: Word  # of rows
    length: Word
    groups: Word  # of rows with parameters of their own
    channels: Word  # in a row
    epsilon: Floats


@routine
def _normalise(
    is_centred: bool,
    per_channel: bool,
    given: DataType,
    result: DataType,
    /,
    start: Word,
    stop: Word,
    scratch: Word,
    norm: _Norm,
    tensors: Table,
) -> None:
    gamma, beta, statistics, span = (
        Pointer(tensors[1]),
        Pointer(tensors[2]),
        Pointer(tensors[4]),
        norm.length // norm.channels,
    )
    for index in loop(start, stop):
        row, to = (
            Pointer(tensors[at], STORAGE[dtype]) + index * norm.length
            for at, dtype in ((0, given), (3, result))
        )
        mean, variance = _moments(is_centred, given, row, to, norm.length)
        factor = 1 / (variance + norm.epsilon[0]).call("sqrt")
        for part, value in enumerate((mean, variance, factor)):
            statistics[part * norm.count + index] = value
        for channel in loop(0, norm.channels):
            own = index % norm.groups * norm.channels + channel
            for at, count in vectors(span, LANES):
                scale, shift = (
                    (each + own).broadcast(LANES) if per_channel else (each + at).load(LANES, count)
                    for each in (gamma, beta)
                )
                values = decode(given, (row + channel * span + at).load(LANES, count))
                values = (values - emit_splat(mean)) * emit_splat(factor)
                (to + channel * span + at).store(encode(result, multiply_add(values, scale, shift)), count)


def _moments(
    is_centred: bool, given: DataType, row: Pointer, to: Pointer, length: Word
) -> tuple[Traced, Traced]:
    def values(at: Word, count: Traced | None) -> Traced:
        return decode(given, (row + at).load(LANES, count))

    def squares(at: Word, count: Traced | None) -> Traced:
        # This pass is compute-bound, so it prefetches for the next two.
        (row + length + at).prefetch(locality=3)
        (to + at).prefetch(locality=3)
        centred = filled(values(at, count) - emit_splat(mean), count, 0)
        return centred * centred

    def average(total: Traced) -> Traced:
        return (total / length.convert("sitofp", DOUBLE)).convert("fptrunc", FLOAT)

    mean = average(sum_of_row(length, values, LANES)) if is_centred else constant(0)
    total = Variable(sum_of_row(length, squares))
    with when(total.value.equals(math.inf)):  # perhaps only a block's float32 sum overflowed, and no square
        total.value = sum_of_row(length, squares, LANES)
    return mean, average(total.value)
