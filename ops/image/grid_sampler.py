"""Sampling an image at the points of a grid."""

import itertools

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.windows import Axes

_CUBIC = -0.75  # the free parameter of cubic convolution, as PyTorch sets it


def _image(x: Spec) -> Axes:
    return Axes.of("x", x, 2, "NCHW")


def _rule(x: Spec, grid: Spec) -> Spec:
    image = _image(x)
    batch, channels, *sizes = image.dims(x)
    if 0 in sizes:
        raise GeError(f"x is {x}, which has no cells to sample")
    if not fits(grid.shape, (batch, UNKNOWN_DIM, UNKNOWN_DIM, 2)):
        raise GeError(f"grid is {grid}, but must have rows and columns of pairs for each image of x, {x}")
    batch, *points, _ = infer.same_shape(grid=grid.shape, x=(batch, UNKNOWN_DIM, UNKNOWN_DIM, 2))
    return image.spec(x.dtype, [batch, channels, *points], x)


def _folded(positions: Array, size: int, padding_mode: str, align_corners: bool) -> Array:
    """Positions brought within an axis of `size` cells, unless zeros lie beyond it."""
    if padding_mode == "zeros":
        return positions
    edge, span = (0, size - 1) if align_corners else (-0.5, size)
    if padding_mode == "reflection" and span:
        positions = edge + span - np.abs((positions - edge) % (2 * span) - span)
    return np.clip(positions, 0, size - 1)


def _cubic(distance: Array) -> Array:
    near = ((_CUBIC + 2) * distance - (_CUBIC + 3)) * distance**2 + 1
    return np.where(distance <= 1, near, _CUBIC * (((distance - 5) * distance + 8) * distance - 4))


def _taps(
    coordinates: Array, size: int, interpolation_mode: str, padding_mode: str, align_corners: bool
) -> list[tuple[Array, Array]]:
    """Along one axis, the cells that each point draws on, with their weights."""
    positions = (coordinates + 1) / 2 * (size - 1) if align_corners else ((coordinates + 1) * size - 1) / 2
    if interpolation_mode == "bicubic":
        cells = [np.floor(positions) + step for step in (-1, 0, 1, 2)]
        return [
            (_folded(at, size, padding_mode, align_corners), _cubic(np.abs(positions - at))) for at in cells
        ]
    positions = _folded(positions, size, padding_mode, align_corners)
    if interpolation_mode == "nearest":
        return [(np.rint(positions), np.ones_like(positions))]
    low = np.floor(positions)
    return [(low, low + 1 - positions), (low + 1, positions - low)]


@reg_op(
    "GridSampler2D",
    Input("x", TensorType.FLOAT),
    Input("grid", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("interpolation_mode", str, "bilinear", choices=("bilinear", "nearest", "bicubic")),
    Attr("padding_mode", str, "zeros", choices=("zeros", "border", "reflection")),
    Attr("align_corners", bool, False),
    infer=_rule,
    kind="resampling",
)
def grid_sampler_2d(
    x: Array, grid: Array, *, interpolation_mode: str, padding_mode: str, align_corners: bool, site: Site
) -> Array:
    """Interpolate `x` at each pair of `grid`: a horizontal and a vertical coordinate, from -1 to 1.

    Those limits are the image's outer edges or, with `align_corners`, the centres of its corner cells.
    """
    image = _image(site.input("x"))
    x = image.channels_first(x)
    height, width = x.shape[2:]
    modes = interpolation_mode, padding_mode, align_corners
    vertical, horizontal = _taps(grid[..., 1], height, *modes), _taps(grid[..., 0], width, *modes)
    batch, y = np.arange(len(x))[:, None, None], np.zeros((*grid.shape[:3], x.shape[1]))
    for (row, row_weight), (column, column_weight) in itertools.product(vertical, horizontal):
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        rows, columns = (np.where(inside, at, 0).astype(np.intp) for at in (row, column))
        y += (
            np.where(inside[..., None], x[batch, :, rows, columns], 0)
            * (row_weight * column_weight)[..., None]
        )
    return image.restore(np.moveaxis(y, -1, 1))
