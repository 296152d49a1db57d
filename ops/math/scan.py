"""Running sums, products and log-sum-exps along an axis."""

from functools import partial

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.axes import chosen_axis, require_single
from .._shared.summation import accumulator


def _rule(x: Spec, axis: Spec) -> Spec:
    require_single(axis, "axis")
    if x.has_rank and axis.value is not None:
        chosen_axis(x, axis.item())
    return x.like()


def _accumulate(
    step: np.ufunc, x: Array, axis: Array, *, exclusive: bool, reverse: bool, site: Site
) -> Array:
    """The running result along `axis`: from the end if `reverse`, short of each element if `exclusive`."""
    along = chosen_axis(site.input("x"), axis.item())
    y = np.full(x.shape or 1, step.identity, accumulator(x))
    terms, results = (np.moveaxis(each, along, 0)[:: -1 if reverse else 1] for each in (np.atleast_1d(x), y))
    if exclusive:
        terms, results = terms[:-1], results[1:]
    step.accumulate(terms, 0, y.dtype, out=results)
    return y.reshape(x.shape)


for _type, _step, _types, _axis_types in (
    ("Cumsum", np.add, TensorType.NUMBER, TensorType.INDEX),
    ("Cumprod", np.multiply, TensorType.NUMBER, TensorType.INDEX),
    ("CumulativeLogsumexp", np.logaddexp, TensorType.FLOAT, TensorType.SIGNED),
):
    reg_op(
        _type,
        Input("x", _types),
        Input("axis", _axis_types, holds.AXES),
        Output("y", _types),
        Attr("exclusive", bool, False),
        Attr("reverse", bool, False),
        infer=_rule,
        kind="scan",
    )(partial(_accumulate, _step))
