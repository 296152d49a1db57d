"""Max and average pooling."""

from collections.abc import Callable, Sequence

import numpy as np

from ge.compiler.chain import Chain
from ge.graph import DataType
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.site import Kernel

from ...nn.pooling import Pooling
from ..gemm.epilogue import SUMS, Epilogue, begin
from ..runtime.arrays import FLOAT_STORAGE, as_float32
from .planes import has_small_padding
from .stencils import Kind, stencil

_NO_WEIGHTS = np.zeros(0, np.float32)
_MAX_AVERAGED = 256  # elements: a longer sum in float32 would be less accurate than the reference


def tune_max_pool(site: Site, reference: Kernel) -> Kernel | None:
    pooling, x = Pooling.at(site), site.input("x")
    if x.dtype not in FLOAT_STORAGE or not has_small_padding(pooling.windows):
        return None
    maxima = _pool(site, "max", site.output.dtype)
    if len(site.outputs) == 1:
        return lambda x: (maxima(x),)
    down, across = pooling.windows
    if down.reach * across.reach > 2**24:
        return None  # indices are tracked in float32
    tap_offsets = np.add.outer(
        np.arange(down.kernel) * down.dilation * across.size, np.arange(across.kernel) * across.dilation
    ).astype(np.float32)
    corners = np.add.outer(down.starts * across.size, across.starts)
    positions = _pool(site, "argmax", DataType.DT_INT32, ("Add", corners), tap_offsets)

    def kernel(x: Array) -> Sequence[Array]:
        if ((y := maxima(x)) == -np.inf).any():
            return reference(x)  # the argmax may point into the padding
        return y, cast(positions(x), site.outputs[1].dtype)

    return kernel


def tune_avg_pool(site: Site, reference: Kernel) -> Kernel | None:
    pooling, x = Pooling.at(site), site.input("x")
    if x.dtype not in FLOAT_STORAGE or not has_small_padding(pooling.windows):
        return None
    if pooling.windows[0].kernel * pooling.windows[1].kernel > _MAX_AVERAGED:
        return None
    averages = _pool(site, "sum", site.output.dtype, ("Div", pooling.divisors(site)))
    may_overflow = x.dtype is not DataType.DT_FLOAT16

    def kernel(x: Array) -> Sequence[Array]:
        y = averages(x)
        # The float32 sum of a window may overflow where its mean does not. The reference sums in float64.
        return reference(x) if may_overflow and not np.isfinite(y).all() else (y,)

    return kernel


def _pool(
    site: Site,
    kind: Kind,
    dtype: DataType,
    then: tuple[str, Array] | None = None,
    weights: Array = _NO_WEIGHTS,
) -> Callable[[Array], Array]:
    """`then` is a formula to apply to each result, and its other operand for each place of the window."""
    pooling, shape = Pooling.at(site), site.output.shape
    image, builder = pooling.image, begin(shape)
    dims = _, channels, height, width = image.dims(site.output)
    if then is None:
        builder.apply("Cast", [SUMS], dtype)
    else:
        table = image.restore(np.broadcast_to(then[1], (1, 1, height, width)).astype(np.float32, order="C"))
        builder.apply(
            then[0], [SUMS, builder.operand(table, Spec(DataType.DT_FLOAT, table.shape), shape)], dtype
        )
    epilogue = Epilogue.of(Chain.of(site), builder, channels, height * width, image.order)
    assert epilogue is not None
    compute = stencil(kind, pooling.windows, 1, epilogue, dims, site.settings)
    return lambda x: compute(as_float32(image.channels_first(x), site.settings), weights, ())
