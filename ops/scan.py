"""Running totals along an axis."""

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, reg_op

from .axes import chosen_axis, require_single
from .summation import accumulator


def _cumsum_rule(x: Spec, axis: Spec) -> Spec:
    require_single(axis, "axis")
    if x.has_rank and axis.value is not None:
        chosen_axis(x, axis.item())
    return x.like()


@reg_op(
    "Cumsum",
    Input("x", TensorType.NUMBER),
    Input("axis", TensorType.INDEX),
    Output("y", TensorType.NUMBER),
    Attr("exclusive", bool, False),
    Attr("reverse", bool, False),
    infer=_cumsum_rule,
)
def cumsum(x: Array, axis: Array, *, exclusive: bool, reverse: bool, site: Site) -> Array:
    """The running sum along `axis`: from the end if `reverse`, and short of each element if `exclusive`."""
    along = chosen_axis(site.input("x"), axis.item())
    y = np.zeros(x.shape or 1, accumulator(x))
    terms, sums = (np.moveaxis(each, along, 0)[:: -1 if reverse else 1] for each in (np.atleast_1d(x), y))
    if exclusive:
        terms, sums = terms[:-1], sums[1:]
    np.cumsum(terms, 0, y.dtype, out=sums)
    return y.reshape(x.shape)
