import numpy as np

from ...case import Case, Refusal, f16, random
from ...images import laid_out, results_in
from ...oracles import onnx_runtime

X, GRID = random(2, 3, 4, 5), random(2, 3, 6, 2)
ONNX_MODES = {"bilinear": "linear", "nearest": "nearest", "bicubic": "cubic"}


def sampled(x, grid, mode, padding, align):
    expected = onnx_runtime(
        "GridSample", x, grid, mode=ONNX_MODES[mode], padding_mode=padding, align_corners=align, float64=False
    )
    attrs = {"interpolation_mode": mode, "padding_mode": padding, "align_corners": align}
    return Case("GridSampler2D", [x, grid], expected, attrs=attrs, note=f"{mode}-{padding}-{align}")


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


CASES = [
    *weighted_sums("GridSampler2D"),
    *(
        # Beyond the image, ONNX Runtime's cubic moves the point itself, and PyTorch's the cells around it.
        sampled(X, GRID / 3 if mode == "bicubic" else GRID, mode, padding, align)
        for mode in ONNX_MODES
        for padding, align in (
            ("zeros", False),
            ("border", True),
            ("reflection", False),
            ("reflection", True),
        )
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
