"""Sampling an image or a volume at the points of a grid: whole, in separate steps, and its gradients."""

from functools import partial

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.axes import named_dims
from .._shared.windows import Axes
from .taps import GridSampling, unnormalised

_SAMPLED = (Input("x", TensorType.FLOAT), Input("grid", TensorType.FLOAT))
_MODES = {
    2: Attr("interpolation_mode", str, "bilinear", choices=("bilinear", "nearest", "bicubic")),
    3: Attr("interpolation_mode", str, "bilinear", choices=("bilinear", "nearest")),
}
_PADDING = Attr("padding_mode", str, "zeros", choices=("zeros", "border", "reflection"))
_ALIGNMENT = Attr("align_corners", bool, False)


def _image(site: Site, data_format: str | None = None) -> Axes:
    """The axes of `x`. By default an ND tensor has its channels first, as torchair gives it."""
    usual = "NCDHW" if "3D" in site.operator.type else "NCHW"
    return Axes.of("x", site.input("x"), len(usual) - 2, data_format or usual)


def _rule(x: Spec, grid: Spec, *, site: Site, data_format: str | None = None) -> Spec:
    image = _image(site, data_format)
    batch, channels, *sizes = image.dims(x)
    if 0 in sizes:
        raise GeError(f"x is {x}, which has no cells to sample")
    if not fits(grid.shape, wanted := (batch, *[UNKNOWN_DIM] * len(sizes), len(sizes))):
        raise GeError(
            f"grid is {grid}, but must have {len(sizes)} axes of points, with {len(sizes)} coordinates each,"
            f" for each image of x, {x}"
        )
    batch, *points, _ = infer.same_shape(grid=grid.shape, x=wanted)
    return image.spec(x.dtype, [batch, channels, *points], x)


def grid_sampler(
    x: Array,
    grid: Array,
    *,
    interpolation_mode: str,
    padding_mode: str,
    align_corners: bool,
    site: Site,
    data_format: str | None = None,
) -> Array:
    """Interpolate `x` at each point of `grid`, whose coordinates run from -1 to 1, the width's first.

    Those limits are the image's outer edges or, with `align_corners`, the centres of its corner cells.
    """
    image, sampling = _image(site, data_format), GridSampling(interpolation_mode, padding_mode, align_corners)
    return image.restore(sampling.sample(image.channels_first(x), grid))


def _gradient_rule(grad: Spec, x: Spec, grid: Spec, *, site: Site) -> tuple[Spec, Spec]:
    image = _image(site)
    image.require("grad", grad, image.dims(_rule(x, grid, site=site)))
    return x.like(), grid.like()


def grid_sampler_grad(
    grad: Array,
    x: Array,
    grid: Array,
    *,
    interpolation_mode: str,
    padding_mode: str,
    align_corners: bool,
    site: Site,
) -> tuple[Array, Array]:
    """The gradients for `x` and for `grid`. A coordinate that the padding holds at an edge gets none."""
    image, sampling = _image(site), GridSampling(interpolation_mode, padding_mode, align_corners)
    dx, dgrid = sampling.gradients(image.channels_first(grad), image.channels_first(x), grid)
    return image.restore(dx), dgrid


_declare = partial(reg_op, kind="resampling")
_Y = Output("y", TensorType.FLOAT)
_FORMAT = Attr("data_format", str, "NCDHW", choices=("NCDHW", "NDHWC"))

_declare("GridSampler2D", *_SAMPLED, _Y, _MODES[2], _PADDING, _ALIGNMENT, infer=_rule)(grid_sampler)
_declare("GridSampler3D", *_SAMPLED, _Y, _MODES[3], _PADDING, _FORMAT, _ALIGNMENT, infer=_rule)(grid_sampler)
for _spatial, _mode in _MODES.items():
    _declare(
        f"GridSampler{_spatial}DGrad",
        Input("grad", TensorType.FLOAT),
        *_SAMPLED,
        Output("dx", TensorType.FLOAT),
        Output("dgrid", TensorType.FLOAT),
        _mode,
        _PADDING,
        _ALIGNMENT,
        infer=_gradient_rule,
    )(grid_sampler_grad)


def _unnormal_shape(grid: Spec, assist: Spec) -> list[tuple[int, ...]]:
    return [infer.same_shape(grid=grid.shape, assist=assist.shape)] * 2


@reg_op(
    "GridUnnormal",
    Input("grid", TensorType.FLOAT),
    Input("assist", TensorType.FLOAT),
    Output("diff", TensorType.FLOAT),
    Output("position", DataType.DT_INT32),
    _ALIGNMENT,
    infer=infer.shaped(_unnormal_shape, ("grid", DataType.DT_INT32)),
    same_type=("grid", "assist"),
    kind="other",
)
def grid_unnormal(grid: Array, assist: Array, *, align_corners: bool) -> tuple[Array, Array]:
    """The fraction and the whole part of each coordinate's position, on an axis of `assist` cells."""
    positions = unnormalised(grid, assist, align_corners)
    return positions % 1, np.floor(positions).astype(np.int32)


def _warp_rule(img: Spec, *, site: Site) -> Spec:
    dims = named_dims(site, img="batch, 4, channels, height, width", warp_index="batch, 2, height, width")
    return Spec(img.dtype, tuple(dims[word] for word in ("batch", "channels", "height", "width")))


@reg_op(
    "IMGWarpResize",
    Input("img", TensorType.FLOAT),
    Input("warp_index", TensorType.FLOAT),
    Output("warp_img", TensorType.FLOAT),
    infer=_warp_rule,
    kind="resampling",
)
def img_warp_resize(img: Array, warp_index: Array) -> Array:
    """Interpolate at each (x, y) of `warp_index`. `img` has the four cells around it, row by row."""
    across, down = np.split(warp_index % 1, 2, 1)
    top, bottom = (img[:, left] + (img[:, left + 1] - img[:, left]) * across for left in (0, 2))
    return top + (bottom - top) * down
