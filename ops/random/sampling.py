"""Drawing positions: permutations, and classes by their weights."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.shape_inputs import sizes
from .distributions import SEED_ATTRS, SEED_INPUTS
from .philox import Stream, from_attributes, from_inputs


def _permutation_shape(n: Spec) -> list[int]:
    require_single(n, "n")
    return [UNKNOWN_DIM] if n.value is None else sizes(n, "n")


@reg_op(
    "StatelessRandperm",
    Input("n", TensorType.INDEX, holds.OUTPUT_DIM),
    *SEED_INPUTS,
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
    *SEED_INPUTS,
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
