"""The MatMul and BatchMatMul operators, on the blocked product."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.settings import Settings
from ge.registry.site import Kernel

from ..matrix import transposes
from .blocks import BIAS_BY_COLUMN, BIAS_BY_ROW, NO_BIAS, Form
from .products import Product, is_plain, with_epilogue
from .tiles import NARROW_WIDTH


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x1, x2, y = site.input("x1"), site.input("x2"), site.output
    bias = site.input("bias") if "bias" in site._operator.input_index else None
    if not is_plain(site) or min(x1.rank, x2.rank) < 2:
        return None
    *batch, rows, columns = y.shape
    if bias is not None and (bias.size, *bias.shape[-1:]) != (columns, columns):
        return None
    flip1, flip2 = transposes(site)
    depth = x1.shape[-2 if flip1 else -1]
    if x2.size == depth * columns:
        rows, starts = rows * math.prod(batch), np.zeros((1, 3))  # one tall product packs x2 less often
    else:
        starts = np.stack([_starts(x1.shape, batch), _starts(x2.shape, batch), np.zeros(math.prod(batch))], 1)
    form = with_epilogue(
        Form(rows, depth, columns, flip2, bias=NO_BIAS if bias is None else BIAS_BY_COLUMN), site
    )
    is_swapped = flip2 and len(starts) == 1 and rows <= NARROW_WIDTH < columns
    product = (_swapped if is_swapped else Product)(form, starts, y, site._settings)

    def kernel(x1: Array, x2: Array, *others: Array | None) -> Sequence[Array]:
        terms = (None if bias is None else others[0], others[-1] if form.has_addend else None)
        return (product(x1.mT if flip1 else x1, x2, *terms),)

    return kernel


def _swapped(form: Form, starts: Array, result: Spec, settings: Settings) -> Callable[..., Array]:
    """A few rows times transposed weights, as the transpose of the reverse: the weights need no packing."""
    rows, columns = form.rows, form.columns
    reverse = form._replace(rows=columns, columns=rows, bias=NO_BIAS if form.bias == NO_BIAS else BIAS_BY_ROW)
    product = Product(reverse, starts, result.like(shape=(columns, rows)), settings)

    def multiply(left: Array, right: Array, bias: Array | None, addend: Array | None) -> Array:
        y = product(right, left, bias, None if addend is None else addend.reshape(rows, columns).T)
        return np.ascontiguousarray(y.T).reshape(result.shape)

    return multiply


def _starts(shape: Sequence[int], batch: Sequence[int]) -> Array:
    """Where a factor's matrix begins for each product of the batch."""
    own = np.arange(math.prod(shape[:-2])).reshape(shape[:-2]) * math.prod(shape[-2:])
    return np.broadcast_to(own, batch).ravel()
