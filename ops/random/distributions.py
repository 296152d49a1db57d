"""Tensors of values drawn from a distribution."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_RANK
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.shape_inputs import sizes
from .philox import COUNTERS_PER_VALUE, Stream, centred, from_attributes, from_inputs, integer, integers

SHAPE = Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE)
SEED_ATTRS = Attr("seed", int, 0), Attr("seed2", int, 0)
SEED_INPUTS = Input("seed", TensorType.INDEX), Input("offset", TensorType.INDEX)
_FLOATS = DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_FLOAT, DataType.DT_DOUBLE
_Y = Output("y", TensorType.FLOAT)
_DTYPE = Attr("dtype", DataType, DataType.DT_FLOAT, choices=_FLOATS, type_of="y")
_REQUIRED_DTYPE = Attr("dtype", DataType, choices=_FLOATS, type_of="y")
_OF_SHAPE = infer.shaped(lambda shape: sizes(shape, "shape"), dtype="dtype")
_PHILOX_ALGORITHMS = (1, 3)  # Philox by name, and the automatic choice
_OFFSET, _NEXT_OFFSET = (
    Input("offset", DataType.DT_INT64, holds.NON_NEGATIVE),
    Output("offset", DataType.DT_INT64),
)
_TRUNCATED = "Standard normal values within (-2, 2)"
# Up to where each type holds every whole number.
_LARGEST = {
    **{dtypes.parse(name): 2**bits for name, bits in {"bfloat16": 8, "float16": 11, "float32": 24}.items()},
    **{dtypes.parse(name): int(np.iinfo(name).max) for name in ("uint8", "int8", "int16", "int32", "int64")},
    DataType.DT_BOOL: 1,
}
_LEAST_PAIRED_RANGE = 2**28  # from which PyTorch draws 64 bits for a number

_Draw = Callable[[Stream, int, DataType], Array]


def _filled(draw: _Draw, stream: Stream, shape: Array, dtype: DataType) -> Array:
    dims = shape.ravel().tolist()
    return draw(stream, math.prod(dims), dtype).reshape(dims)


def _stateless(type: str, draw: _Draw, summary: str) -> None:
    def kernel(shape: Array, key: Array, counter: Array, alg: Array, *, dtype: DataType) -> Array:
        if (algorithm := integer(alg, "alg")) not in _PHILOX_ALGORITHMS:
            raise UnsupportedError(f"alg is {algorithm}, but only Philox (1 or 3) is implemented")
        return _filled(draw, Stream(integer(key, "key"), *integers(counter, "counter", 2)), shape, dtype)

    kernel.__doc__ = summary
    state = Input("key", DataType.DT_UINT64), Input("counter", DataType.DT_UINT64)
    alg = Input("alg", DataType.DT_INT32, holds.Size(lambda clues: [[1]], is_implied=True))
    reg_op(type, SHAPE, *state, alg, _Y, _DTYPE, infer=_OF_SHAPE, kind="random")(kernel)


def _seeded(type: str, draw: _Draw, values: str, *attrs: Attr) -> None:
    def kernel(shape: Array, *, site: Site, dtype: DataType, **seeds: int) -> Array:
        return _filled(draw, from_attributes(site), shape, dtype)

    kernel.__doc__ = f"{values}, the same in every run. The stream is not the device's."
    reg_op(type, SHAPE, _Y, *attrs, infer=_OF_SHAPE, kind="random")(kernel)


_stateless("StatelessRandomUniformV2", Stream.uniform, "Uniform values in [0, 1), from Philox.")
_stateless("StatelessRandomNormalV2", Stream.normal, "Standard normal values, from Philox.")
_stateless("StatelessTruncatedNormalV2", Stream.truncated_normal, f"{_TRUNCATED}, from Philox.")
_seeded("RandomUniform", Stream.uniform, "Uniform values in [0, 1)", _REQUIRED_DTYPE, *SEED_ATTRS)
_seeded("RandomStandardNormal", Stream.normal, "Standard normal values", _REQUIRED_DTYPE, *SEED_ATTRS)
_seeded("TruncatedNormal", Stream.truncated_normal, _TRUNCATED, *SEED_ATTRS, _DTYPE)


def _resumed(site: Site, shape: Array, offset: Array) -> tuple[Stream, Array]:
    """The stream from the counter `offset`, where a negative one means 0, and the offset of the next run."""
    start = max(integer(offset, "offset"), 0)
    after = np.full_like(offset, start + COUNTERS_PER_VALUE * math.prod(shape.ravel().tolist()))
    return from_attributes(site)._replace(low=start), after


def _resumed_shapes(shape: Spec, *others: Spec) -> list[tuple[int, ...]]:
    return [tuple(sizes(shape, "shape")) if shape.is_static else UNKNOWN_RANK, others[-1].shape]


def _advancing(type: str, draw: _Draw, values: str, *attrs: Attr) -> None:
    def kernel(shape: Array, offset: Array, *, site: Site, dtype: int, **seeds: int) -> tuple[Array, Array]:
        stream, after = _resumed(site, shape, offset)
        return _filled(draw, stream, shape, dtypes.from_number(dtype)), after

    kernel.__doc__ = f"{values} from Philox, starting at the counter `offset`, which moves on."
    rule = infer.shaped(_resumed_shapes, dtype=("dtype", DataType.DT_INT64))
    reg_op(type, SHAPE, _OFFSET, _Y, _NEXT_OFFSET, *attrs, infer=rule, kind="random")(kernel)


_NUMBERED = Attr("dtype", int, choices=tuple(map(int, _FLOATS)), type_of="y")
_advancing("RandomUniformV2", Stream.uniform, "Uniform values in [0, 1)", _NUMBERED, *SEED_ATTRS)
_advancing("RandomStandardNormalV2", Stream.normal, "Standard normal values", _NUMBERED, *SEED_ATTRS)
_advancing(
    "TruncatedNormalV2", Stream.truncated_normal, _TRUNCATED, *SEED_ATTRS, replace(_NUMBERED, default=0)
)


def _wrapped(words: Array, low: int, high: int) -> Array:
    """The words modulo the length of [low, high), and moved into it."""
    if low >= high:
        raise GeError(f"the range from {low} up to {high} is empty")
    within = words % np.uint64(high - low) if high - low < 2**64 else words
    return (within + np.uint64(low % 2**64)).view(np.int64)


@reg_op(
    "RandomUniformIntV2",
    SHAPE,
    Input("min", TensorType.INDEX, holds.OFFSETS),
    Input("max", TensorType.INDEX, holds.STRIDES),
    _OFFSET,
    Output("y", TensorType.INDEX),
    _NEXT_OFFSET,
    *SEED_ATTRS,
    infer=infer.shaped(_resumed_shapes, dtype=("min", DataType.DT_INT64)),
    same_type=("min", "max"),
    kind="random",
)
def random_uniform_int(
    shape: Array, low: Array, high: Array, offset: Array, *, site: Site, **seeds: int
) -> tuple[Array, Array]:
    """Integers in [min, max) from Philox, starting at the counter `offset`, which moves on."""
    (stream, after), dims = _resumed(site, shape, offset), shape.ravel().tolist()
    words = stream.words(math.prod(dims) * low.itemsize // 4)
    words = words[0::2] | words[1::2] << 32 if low.itemsize == 8 else words
    return _wrapped(words, integer(low, "min"), integer(high, "max")).reshape(dims), after


@reg_op(
    "StatelessRandom",
    SHAPE,
    *SEED_INPUTS,
    OptionalInput("from", TensorType.INDEX, holds.OFFSETS),
    OptionalInput("to", TensorType.INDEX, holds.STRIDES),
    Output("y", TensorType.REAL | TensorType.BOOL),
    Attr("dtype", DataType, DataType.DT_INT32, choices=tuple(_LARGEST), type_of="y"),
    infer=_OF_SHAPE,
    kind="random",
)
def stateless_random(
    shape: Array, seed: Array, offset: Array, start: Array | None, stop: Array | None, *, dtype: DataType
) -> Array:
    """Whole numbers in [from, to), as PyTorch's `random_` draws them: by default all from 0 upwards."""
    low = 0 if start is None else integer(start, "from")
    high = _LARGEST[dtype] + 1 if stop is None else integer(stop, "to")
    if high > _LARGEST[dtype] + 1 and not dtypes.is_float(dtype):
        raise GeError(f"to is {high}, but {dtypes.name(dtype)} ends at {_LARGEST[dtype]}")
    is_whole_type = start is None and stop is None
    paired = dtype is DataType.DT_INT64 if is_whole_type else high - low >= _LEAST_PAIRED_RANGE
    dims = shape.ravel().tolist()
    words = from_inputs(seed, offset).strided_words(math.prod(dims), paired=paired)
    return cast(_wrapped(words, low, high), dtype).reshape(dims)


@reg_op(
    "StatelessUniform",
    SHAPE,
    *SEED_INPUTS,
    Input("from", TensorType.FLOAT),
    Input("to", TensorType.FLOAT),
    _Y,
    replace(_DTYPE, choices=_FLOATS[:3]),
    infer=_OF_SHAPE,
    kind="random",
)
def stateless_uniform(
    shape: Array, seed: Array, offset: Array, start: Array, stop: Array, *, dtype: DataType
) -> Array:
    """Uniform values in [from, to), as PyTorch's `uniform_` draws them. The bounds are rounded first."""
    if start.size != 1 or stop.size != 1 or not start.item() <= stop.item():
        raise GeError(f"from and to are {start} and {stop}, but must be two numbers in order")
    low, high, dims = cast(start.reshape(()), dtype), cast(stop.reshape(()), dtype), shape.ravel().tolist()
    fractions = centred(from_inputs(seed, offset).strided_words(math.prod(dims))).astype(np.float64)
    values = cast(fractions * float(high - low) + float(low), dtype)
    return np.where(values == high, low, values).reshape(dims)


@reg_op(
    "StatelessBernoulli",
    SHAPE,
    Input("prob", TensorType.FLOAT, holds.PROBABILITY),
    *SEED_INPUTS,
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
