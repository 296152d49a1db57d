"""Random operators. ONNX defines their distributions, but not their streams."""

from typing import Any

import numpy as np

from ....error import UnsupportedError
from ....graph import DataType, dtypes
from ..builder import Value
from ..table import Call, maps
from ..types import data_type


def _draw(type: str, x: Value, *others: Any, seed: float | None, dtype: DataType) -> Value:
    """Without a seed, the node's name chooses the stream, so no two nodes share one."""
    if x.builder.is_in_loop:
        raise UnsupportedError("it is in a loop, and would draw the same values in every iteration")
    # ONNX's seed is a float. GE takes two zeros for no seed at all.
    seeds = {} if seed is None else {"seed": int(np.float32(seed).view(np.int32)), "seed2": 1}
    return x.op(type, *others, dtype=dtype, **seeds)


def _shape_and_type(
    call: Call, like: Value | None, shape: list[int] | None, dtype: int | None
) -> tuple[Value, DataType]:
    if like is None:
        return call.builder.vector(shape or []), data_type(dtype or 1)
    return like.dims(), data_type(dtype) if dtype else like.dtype


@maps("RandomNormal", "RandomNormalLike")
def random_normal(
    call: Call,
    like: Value | None = None,
    *,
    mean: float,
    scale: float,
    dtype: int | None = None,
    seed: float | None = None,
    shape: list[int] | None = None,
) -> Value:
    dims, type = _shape_and_type(call, like, shape, dtype)
    y = _draw("RandomStandardNormal", dims, seed=seed, dtype=type)
    return y if (mean, scale) == (0, 1) else (y.widened() * scale + mean).cast(type)


@maps("RandomUniform", "RandomUniformLike")
def random_uniform(
    call: Call,
    like: Value | None = None,
    *,
    low: float,
    high: float,
    dtype: int | None = None,
    seed: float | None = None,
    shape: list[int] | None = None,
) -> Value:
    """The bounds are weighted, since their difference may overflow."""
    dims, type = _shape_and_type(call, like, shape, dtype)
    if (low, high) == (0, 1):
        return _draw("RandomUniform", dims, seed=seed, dtype=type)
    share = _draw("RandomUniform", dims, seed=seed, dtype=dtypes.widened(type))
    return ((1 - share) * low + share * high).cast(type)


def _is_below(probability: Value, dims: Value, seed: float | None) -> Value:
    wide = probability.widened()
    return _draw("RandomUniform", dims, seed=seed, dtype=wide.dtype) < wide


@maps("Bernoulli")
def bernoulli(call: Call, x: Value, *, dtype: int | None = None, seed: float | None = None) -> Value:
    return _is_below(x, x.dims(), seed).cast(data_type(dtype) if dtype else x.dtype)


@maps("Multinomial")
def multinomial(call: Call, x: Value, *, dtype: int, sample_size: int, seed: float | None = None) -> Value:
    return _draw("Multinomial", x, sample_size, seed=seed, dtype=data_type(dtype))


@maps("Dropout")
def dropout(
    call: Call,
    x: Value,
    rate: Value | None = None,
    training_mode: Value | None = None,
    *,
    ratio: float = 0.5,
    seed: int | None = None,
) -> list[Value]:
    """Outside training nothing is dropped, whatever the ratio and the seed."""
    if training_mode and training_mode.constant != [False] and not (rate and rate.constant == [0]):
        wide = x.widened()
        rate = training_mode.scalar().where(rate.scalar().cast(wide.dtype) if rate else wide.like(ratio), 0)
        kept = _is_below(1 - rate, x.dims(), seed)
        return [kept.where(wide / (1 - rate), 0).cast(x.dtype), kept]
    if call.output_count == 1:
        return [x]
    mask_type = DataType.DT_BOOL if call.version >= 10 else x.dtype
    return [x, x.dims().op("Fill", call.builder.const(1, mask_type))]
