from ..case import Case, Refusal, f16, onnx_runtime, random
from ..images import laid_out, results_in

X, GRID = random(2, 3, 4, 5), random(2, 3, 6, 2)
ONNX_MODES = {"bilinear": "linear", "nearest": "nearest", "bicubic": "cubic"}


def sampled(x, grid, mode, padding, align):
    expected = onnx_runtime(
        "GridSample", x, grid, mode=ONNX_MODES[mode], padding_mode=padding, align_corners=align
    )
    attrs = {"interpolation_mode": mode, "padding_mode": padding, "align_corners": align}
    return Case("GridSampler2D", [x, grid], expected, attrs=attrs, note=f"{mode}-{padding}-{align}")


CASES = [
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
        results_in("NHWC", onnx_runtime("GridSample", X, GRID)),
        formats={"x": "NHWC"},
        note="NHWC",
    ),
    Case("GridSampler2D", [X, GRID[:, :0]], random(2, 3, 0, 6), note="empty"),
    Refusal("GridSampler2D", [X, GRID[:1]], "for each image of x"),
]
