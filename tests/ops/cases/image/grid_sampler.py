import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient
from ...images import laid_out, results_in
from ...oracles import onnx_runtime

X, GRID = random(2, 3, 4, 5), random(2, 3, 6, 2)
VOLUME, POINTS = random(2, 2, 3, 4, 5), random(2, 2, 1, 3, 3, low=-1.4, high=1.4)
PADDINGS = (("zeros", False), ("border", True), ("reflection", False), ("reflection", True))
ONNX_MODES = {"bilinear": "linear", "nearest": "nearest", "bicubic": "cubic"}


def sampled(x, grid, mode, padding, align):
    expected = onnx_runtime(
        "GridSample", x, grid, mode=ONNX_MODES[mode], padding_mode=padding, align_corners=align, float64=False
    )
    attrs = {"interpolation_mode": mode, "padding_mode": padding, "align_corners": align}
    return Case(
        f"GridSampler{x.ndim - 2}D", [x, grid], expected, attrs=attrs, note=f"{mode}-{padding}-{align}"
    )


def keys(distance):
    """Keys' cubic kernel with a = -0.75."""
    d = np.abs(distance)
    return np.select(
        [d <= 1, d < 2], [np.polyval([1.25, -2.25, 0, 1], d), np.polyval([-0.75, 3.75, -6, 3], d)]
    )


def weighted_sums(op):
    """Each point as a sum over all cells. ONNX's reference finds the positions in float32."""
    for mode, weight in (
        ("bilinear", lambda distance: np.maximum(1 - np.abs(distance), 0)),
        ("bicubic", keys),
    ):

        def formula(x, grid, weight=weight):
            columns, rows = (
                weight(((grid[..., [axis]] + 1) * size - 1) / 2 - np.arange(size))
                for axis, size in enumerate(x.shape[:1:-1])
            )
            return np.einsum("nchw,nijh,nijw->ncij", x, rows, columns)

        yield Case(op, [X, GRID], formula, attrs={"interpolation_mode": mode}, note=mode)


def tents(x, grid):
    """For each axis of `x`: the distances of the points from its cells, and the linear weights of those."""
    distances = [
        ((grid[..., [-1 - axis]] + 1) * size - 1) / 2 - np.arange(size)
        for axis, size in enumerate(x.shape[2:])
    ]
    return distances, [np.maximum(1 - np.abs(each), 0) for each in distances]


def trilinear(x, grid):
    return np.einsum("ncdhw,nijkd,nijkh,nijkw->ncijk", x, *tents(x, grid)[1])


def linear_gradients(dy, x, grid):
    distances, weights = tents(x, grid)
    cells, dy = "dhw"[5 - x.ndim :], np.moveaxis(dy, 1, -1)
    factors = ",".join(f"n...{letter}" for letter in cells)
    flat = [each.reshape(len(x), -1, each.shape[-1]) for each in (dy, *weights)]
    dx = np.einsum(f"npc,{factors.replace('...', 'p')}->nc{cells}", *flat)
    dgrid = []
    for axis, (distance, size) in enumerate(zip(distances, x.shape[2:], strict=True)):
        slope = -np.sign(distance) * (np.abs(distance) < 1) * size / 2
        varied = [*weights[:axis], slope, *weights[axis + 1 :]]
        dgrid.insert(0, np.einsum(f"n...c,nc{cells},{factors}->n...", dy, x, *varied))
    return [dx, np.stack(dgrid, -1)]


def gradient(x, grid, mode, padding, align, format=None):
    op = f"GridSampler{x.ndim - 2}D"
    attrs = {"interpolation_mode": mode, "padding_mode": padding, "align_corners": align}
    x, formats = (laid_out(x, format), {"x": format}) if format else (x, {})
    forward = Forward(op, [x, grid], attrs=attrs, formats=formats, note=f"{mode}-{padding}-{align}-{format}")
    wrt = (0,) if mode == "nearest" else (0, 1)
    return Gradient(f"{op}Grad", forward, lambda dy, x, grid, y: [dy, x, grid], wrt=wrt, formats=formats)


def split_position(grid, size):
    positions = (grid + 1) * size / 2 - 0.5
    return [positions - np.floor(positions), np.int32(np.floor(positions))]


def warped(img, index):
    x, y = np.moveaxis(index - np.floor(index), 1, 0)
    return np.einsum("nkchw,knhw->nchw", img, [(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])


GRADIENTS = [
    *(gradient(X[:, :2], GRID[:, :2, :3], mode, *each) for mode in ONNX_MODES for each in PADDINGS),
    *(gradient(VOLUME, POINTS, "bilinear", *each) for each in PADDINGS),
    gradient(X, GRID, "bilinear", "zeros", True, "NHWC"),
    gradient(VOLUME, POINTS, "nearest", "border", False, "NDHWC"),
]

CASES = [
    Case("GridUnnormal", [GRID, np.broadcast_to(f32([5, 4]), GRID.shape)], split_position),
    Case(
        "GridUnnormal",
        [f16([[[[0.25, -1.25]]]]), f16([[[[5, 3]]]])],
        [f16([[[[0.5, 0.75]]]]), np.int32([[[[2, -1]]]])],
        attrs={"align_corners": True},
    ),
    Case("IMGWarpResize", [random(2, 4, 3, 2, 5), random(2, 2, 2, 5)], warped),
    Refusal("IMGWarpResize", [random(2, 4, 3, 2, 5), random(2, 2, 2, 4)], "with width = 5"),
    Case("GridSampler3D", [VOLUME, POINTS], trilinear),
    Case(
        "GridSampler3D",
        [laid_out(VOLUME, "NDHWC"), POINTS],
        lambda x, grid: laid_out(trilinear(np.moveaxis(x, -1, 1), grid), "NDHWC"),
        attrs={"data_format": "NDHWC"},
        note="NDHWC",
    ),
    *(sampled(VOLUME, POINTS, mode, *each) for mode in ("bilinear", "nearest") for each in PADDINGS),
    Refusal("GridSampler3D", [VOLUME, POINTS[..., :2]], "with 3 coordinates each"),
    Case("GridSampler2DGrad", [random(2, 3, 3, 6), X, GRID], linear_gradients),
    Case("GridSampler3DGrad", [random(2, 2, 2, 1, 3), VOLUME, POINTS], linear_gradients),
    Case("GridSampler2DGrad", [random(2, 3, 0, 6), X, GRID[:, :0]], [0 * X, GRID[:, :0]], note="empty"),
    Refusal("GridSampler2DGrad", [X, X, GRID], r"forward operator gives the shape \[2, 3, 3, 6\]"),
    *weighted_sums("GridSampler2D"),
    *(
        # Beyond the image, ONNX Runtime's cubic moves the point itself, and PyTorch's the cells around it.
        sampled(X, GRID / 3 if mode == "bicubic" else GRID, mode, padding, align)
        for mode in ONNX_MODES
        for padding, align in PADDINGS
    ),
    sampled(f16(X), f16(GRID), "bilinear", "zeros", True),
    Case(
        "GridSampler2D",
        [laid_out(X, "NHWC"), GRID],
        results_in("NHWC", onnx_runtime("GridSample", X, GRID, float64=False)),
        formats={"x": "NHWC"},
        note="NHWC",
    ),
    Case("GridSampler2D", [X, GRID[:, :0]], random(2, 3, 0, 6), note="empty"),
    Refusal("GridSampler2D", [X, GRID[:1]], "for each image of x"),
]
