import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient
from ...oracles import onnx_runtime

X = random(2, 3, 7, 9)
# One inside, one that reaches past the edges, and one smaller than a cell.
ROIS = f32([[1, 1.25, 2.5, 13, 9.5], [0, -5.5, -4.5, 23.25, 17.5], [1, 6.25, 3.25, 7, 4.5]])
BINS = {"spatial_scale": 0.5, "pooled_height": 2, "pooled_width": 3}


def aligned(x, end_mode, samples, pool_mode="avg"):
    """ONNX has modes 0 and 2. Mode 1 is mode 0 of a box that is one larger, and 3 of one that is shifted.

    Its own "max" is another, so that is taken from bins of one sample each.
    """
    parts = samples if pool_mode == "max" else 1
    moved = {1: [0, 0, 1, 1], 3: [-1] * 4}.get(end_mode, [0] * 4)
    expected = onnx_runtime(
        "RoiAlign",
        x,
        (ROIS[:, 1:] + moved).astype(x.dtype),
        np.int64(ROIS[:, 0]),
        float64=False,
        opset=16,
        coordinate_transformation_mode="half_pixel" if end_mode == 2 else "output_half_pixel",
        output_height=2 * parts,
        output_width=3 * parts,
        sampling_ratio=samples // parts,
        spatial_scale=0.5,
    ).then(lambda found: found[0].reshape(3, 3, 2, parts, 3, parts).max((3, 5)))
    attrs = {**BINS, "roi_end_mode": end_mode, "sample_num": samples, "pool_mode": pool_mode}
    return Case("ROIAlign", [x, ROIS, None], expected, attrs=attrs, note=f"{end_mode}-{samples}-{pool_mode}")


def bin_weights(rois):
    """With `CENTRED`, each region's image, and how much of each row and each column its bins take."""
    factors = [np.eye(len(X))[rois[:, 0].astype(int)]]
    for ends, bins, size in ((rois[:, 2::2], 2, X.shape[2]), (rois[:, 1::2], 3, X.shape[3])):
        points = np.linspace(*(ends.T / 2 - 0.5), 2 * bins + 1, axis=1)[:, 1::2, None]
        tents = (1 - np.abs(points.clip(0, size - 1) - np.arange(size))).clip(0)
        factors.append(tents * (points >= -1) * (points <= size))
    return factors


CENTRED = {**BINS, "roi_end_mode": 2, "sample_num": 1}

CASES = [
    Case(
        "ROIAlign",
        [X, ROIS, None],
        lambda x, rois, _: np.einsum("nchw,rn,rih,rjw->rcij", x, *bin_weights(rois)),
        attrs=CENTRED,
    ),
    Case(
        "ROIAlignGrad",
        [random(3, 3, 2, 3), ROIS, None],
        lambda dy, rois, _: np.einsum("rcij,rn,rih,rjw->nchw", dy, *bin_weights(rois)),
        attrs={**CENTRED, "xdiff_shape": X.shape},
    ),
    *(aligned(X, mode, samples) for mode, samples in [(0, 0), (1, 2), (2, 0), (2, 3), (3, 1)]),
    aligned(f16(X), 0, 2),
    aligned(X, 2, 2, "max"),
    Case(
        "ROIAlignGrad",
        [f32([[[[8]]], [[[5]]]]), f32([[0, 0, 0, 1, 0.5], [7, 0, 0, 1, 1]]), None],
        f32([[[[2, 2], [2, 2]]]]),
        attrs={"xdiff_shape": [1, 1, 2, 2], "spatial_scale": 1.0, "roi_end_mode": 0}
        | {"pooled_height": 1, "pooled_width": 1, "sample_num": 1},
    ),
    Refusal("ROIAlign", [X, ROIS[:, 1:], None], "must have rows of 5", attrs=BINS),
    Refusal("ROIAlign", [X[:1], ROIS, None], r"rois\[0\] is in image 1", attrs=BINS),
]

GRADIENTS = [
    Gradient(
        "ROIAlignGrad",
        Forward("ROIAlign", [X, ROIS, None], attrs={**BINS, "roi_end_mode": mode, "sample_num": samples}),
        lambda dy, x, rois, *others: [dy, rois, None],
        attrs={"xdiff_shape": X.shape},
        note=f"mode {mode}",
    )
    for mode, samples in [(1, 2), (2, 0)]
]
