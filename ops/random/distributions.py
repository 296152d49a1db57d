"""Tensors of values drawn from a distribution."""

import math
from collections.abc import Callable

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, UNKNOWN_RANK
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.shape_inputs import sizes
from .philox import Stream, centred, from_attributes, from_inputs, integers

SHAPE = Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE)
SEED_ATTRS = Attr("seed", int, 0), Attr("seed2", int, 0)
_SEED_INPUTS = Input("seed", TensorType.INDEX), Input("offset", TensorType.INDEX)
_FLOATS = DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_FLOAT, DataType.DT_DOUBLE
_Y = Output("y", TensorType.FLOAT)
_DTYPE = Attr("dtype", DataType, DataType.DT_FLOAT, choices=_FLOATS, type_of="y")
_REQUIRED_DTYPE = Attr("dtype", DataType, choices=_FLOATS, type_of="y")
_OF_SHAPE = infer.shaped(lambda shape: sizes(shape, "shape"), dtype="dtype")
_PHILOX_ALGORITHMS = (1, 3)  # Philox by name, and the automatic choice
_COUNTERS_PER_VALUE = 256  # what a stateful operator reserves

_Draw = Callable[[Stream, int, DataType], Array]


def _filled(draw: _Draw, stream: Stream, shape: Array, dtype: DataType) -> Array:
    dims = shape.ravel().tolist()
    return draw(stream, math.prod(dims), dtype).reshape(dims)


def _stateless(type: str, draw: _Draw, summary: str) -> None:
    def kernel(shape: Array, key: Array, counter: Array, alg: Array, *, dtype: DataType) -> Array:
        if (algorithm := integers(alg, "alg")[0]) not in _PHILOX_ALGORITHMS:
            raise UnsupportedError(f"alg is {algorithm}, but only Philox (1 or 3) is implemented")
        return _filled(draw, Stream(*integers(key, "key"), *integers(counter, "counter", 2)), shape, dtype)

    kernel.__doc__ = summary
    state = Input("key", DataType.DT_UINT64), Input("counter", DataType.DT_UINT64)
    alg = Input("alg", DataType.DT_INT32, holds.Size(lambda clues: [[1]], is_implied=True))
    reg_op(type, SHAPE, *state, alg, _Y, _DTYPE, infer=_OF_SHAPE, kind="random")(kernel)


def _seeded(type: str, draw: _Draw, values: str, *attrs: Attr) -> None:
    def kernel(shape: Array, *, site: Site, dtype: DataType, **seeds: int) -> Array:
        return _filled(draw, from_attributes(site), shape, dtype)

    kernel.__doc__ = f"{values}, the same in every run. The stream is not the device's."
    reg_op(type, SHAPE, _Y, *attrs, infer=_OF_SHAPE, kind="random")(kernel)


def _truncated_normal(stream: Stream, count: int, dtype: DataType) -> Array:
    kept, drawn = np.empty(0, dtypes.to_numpy(dtype)), count
    while kept.size < count:
        drawn += drawn // 8 + 8
        values = stream.normal(drawn, dtype)
        kept = values[np.abs(values) < 2]
    return kept[:count]


_stateless("StatelessRandomUniformV2", Stream.uniform, "Uniform values in [0, 1), from Philox.")
_stateless("StatelessRandomNormalV2", Stream.normal, "Standard normal values, from Philox.")
_seeded("RandomUniform", Stream.uniform, "Uniform values in [0, 1)", _REQUIRED_DTYPE, *SEED_ATTRS)
_seeded("RandomStandardNormal", Stream.normal, "Standard normal values", _REQUIRED_DTYPE, *SEED_ATTRS)
_seeded("TruncatedNormal", _truncated_normal, "Standard normal values within (-2, 2)", *SEED_ATTRS, _DTYPE)


def _advancing(type: str, draw: _Draw, values: str) -> None:
    def shapes(shape: Spec, offset: Spec) -> list[tuple[int, ...]]:
        return [tuple(sizes(shape, "shape")) if shape.is_static else UNKNOWN_RANK, offset.shape]

    def kernel(shape: Array, offset: Array, *, site: Site, dtype: int, **seeds: int) -> tuple[Array, Array]:
        stream = from_attributes(site)._replace(low=integers(offset, "offset")[0])
        y = _filled(draw, stream, shape, dtypes.from_number(dtype))
        return y, offset + _COUNTERS_PER_VALUE * y.size

    kernel.__doc__ = f"{values} from Philox, starting at the counter `offset`, which moves on."
    reg_op(
        type,
        SHAPE,
        Input("offset", DataType.DT_INT64, holds.NON_NEGATIVE),
        _Y,
        Output("offset", DataType.DT_INT64),
        Attr("dtype", int, choices=tuple(map(int, _FLOATS)), type_of="y"),
        *SEED_ATTRS,
        infer=infer.shaped(shapes, dtype=("dtype", DataType.DT_INT64)),
        kind="random",
    )(kernel)


_advancing("RandomUniformV2", Stream.uniform, "Uniform values in [0, 1)")
_advancing("RandomStandardNormalV2", Stream.normal, "Standard normal values")


@reg_op(
    "StatelessBernoulli",
    SHAPE,
    Input("prob", TensorType.FLOAT, holds.PROBABILITY),
    *_SEED_INPUTS,
    Output("y", TensorType.REAL | TensorType.BOOL),
    Attr("dtype", DataType, DataType.DT_FLOAT, type_of="y"),
    infer=_OF_SHAPE,
    kind="random",
)
def stateless_bernoulli(shape: Array, prob: Array, seed: Array, offset: Array) -> Array:
    """1 with the probability `prob`, which is one number or one for each element, and otherwise 0."""
    dims = shape.ravel().tolist()
    if prob.size not in (1, count := math.prod(dims)):
        raise GeError(f"prob has {prob.size} elements, but needs 1 or the output's {count}")
    lanes = np.arange(-(-count // 4))
    words = from_inputs(seed, offset).blocks(np.zeros_like(lanes), lanes).ravel()[:count]
    return (centred(words) <= prob.ravel()).reshape(dims)


def _permutation_shape(n: Spec) -> list[int]:
    require_single(n, "n")
    return [UNKNOWN_DIM] if n.value is None else sizes(n, "n")


@reg_op(
    "StatelessRandperm",
    Input("n", TensorType.INDEX, holds.OUTPUT_DIM),
    *_SEED_INPUTS,
    Output("y", TensorType.REAL),
    Attr("layout", int, 0, inert=True),
    Attr("dtype", DataType, DataType.DT_INT64, type_of="y"),
    infer=infer.shaped(_permutation_shape, dtype="dtype"),
    kind="random",
)
def stateless_randperm(n: Array, seed: Array, offset: Array) -> Array:
    """The numbers from 0 to n - 1 in a random order. The stream is not the device's."""
    return np.argsort(from_inputs(seed, offset).uniform(n.item()), kind="stable")


def _samples_shape(x: Spec, count: int | None) -> list[int]:
    if x.rank not in (1, 2):
        raise GeError(f"the first input is {x}, but needs 1 or 2 axes")
    if count is not None and count < 0:
        raise GeError(f"the number of samples is {count}, but must not be negative")
    return [*x.dims[:-1], UNKNOWN_DIM if count is None else count]


def _sample(weights: Array, count: int, stream: Stream, *, replacement: bool) -> Array:
    """`count` positions in each row, each as likely as its share of the row's weight."""
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any(axis=-1).all():
        raise GeError("each row needs weights that are finite, not negative and not all zero")
    rows = np.atleast_2d(weights).astype(np.float64)
    if replacement:
        totals = np.cumsum(rows, axis=-1)
        points = stream.uniform(len(rows) * count).reshape(len(rows), count) * totals[:, -1:]
        chosen = np.array([np.searchsorted(*pair, side="right") for pair in zip(totals, points, strict=True)])
    elif count > rows.shape[-1]:
        raise GeError(f"{count} samples without replacement need as many classes, not {rows.shape[-1]}")
    else:
        # Each class waits for an exponential time at the rate of its weight, and the first to arrive win.
        waits = -np.log1p(-stream.uniform(rows.size)).reshape(rows.shape) / rows
        chosen = np.argsort(waits, axis=-1, kind="stable")[:, :count]
    return chosen.astype(np.int64).reshape(*weights.shape[:-1], count)


@reg_op(
    "MultinomialWithReplacement",
    Input("x", TensorType.FLOAT, holds.PROBABILITY),
    *_SEED_INPUTS,
    Output("y", DataType.DT_INT64),
    Attr("numsamples", int),
    Attr("replacement", bool, False),
    infer=infer.shaped(lambda x, *, numsamples: _samples_shape(x, numsamples), dtype=DataType.DT_INT64),
    kind="random",
)
def multinomial_with_replacement(
    x: Array, seed: Array, offset: Array, *, numsamples: int, replacement: bool
) -> Array:
    """Draw classes by the weights in each row of `x`. The stream is not the device's."""
    return _sample(x, numsamples, from_inputs(seed, offset), replacement=replacement)


def _multinomial_shape(logits: Spec, num_samples: Spec) -> list[int]:
    require_single(num_samples, "num_samples")
    return _samples_shape(logits, None if num_samples.value is None else num_samples.item())


@reg_op(
    "Multinomial",
    Input("logits", TensorType.REAL),
    Input("num_samples", TensorType.INDEX, holds.OUTPUT_DIM),
    Output("y", TensorType.INDEX),
    Attr("dtype", DataType, DataType.DT_INT64, choices=(DataType.DT_INT32, DataType.DT_INT64), type_of="y"),
    *SEED_ATTRS,
    infer=infer.shaped(_multinomial_shape, dtype="dtype"),
    kind="random",
)
def multinomial(logits: Array, num_samples: Array, *, site: Site, **seeds: int) -> Array:
    """Draw classes by the softmax of each row, the same in every run. The stream is not the device's."""
    wide = logits.astype(np.float64)
    weights = np.exp(wide - wide.max(axis=-1, keepdims=True, initial=-np.inf))
    return _sample(weights, num_samples.item(), from_attributes(site), replacement=True)
