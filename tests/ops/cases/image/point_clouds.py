import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient

FEATURES, IDX, WEIGHT = random(2, 5, 3), random(2, 4, 3, dtype=np.int32, low=0, high=5), random(2, 4, 3)
LINE = f32([[[0, 1, 2, 3, 4], [0] * 5, [0] * 5]])
RADII = {"min_radius": 1.5, "max_radius": 3.0, "sample_num": 3}
UPRIGHT = np.hstack(
    [random(2, 3, 4, low=0, high=1), random(2, 3, 4, low=1, high=3), np.zeros((2, 1, 4), f32)]
)
OCTAGON = 8 * (np.sqrt(2) - 1)  # what a square of side 2 shares with itself, turned by 45 degrees


def upright_iou(a, b):
    a, b = a[..., None], b[:, :, None]
    high = np.minimum(a[:, :3] + a[:, 3:6] / 2, b[:, :3] + b[:, 3:6] / 2)
    low = np.maximum(a[:, :3] - a[:, 3:6] / 2, b[:, :3] - b[:, 3:6] / 2)
    shared = (high - low).clip(0).prod(1)
    return shared / (a[:, 3:6].prod(1) + b[:, 3:6].prod(1) - shared)


def columns(*boxes):
    return f32(boxes).T[None]


GRADIENTS = [
    Gradient(
        "ThreeInterpolateBackward",
        Forward("ThreeInterpolate", [FEATURES, IDX, WEIGHT]),
        lambda dy, features, idx, weight, y: [dy.swapaxes(1, 2), idx, weight],
        attrs={"m": 5},
        then=lambda grad_y: [grad_y.swapaxes(1, 2)],
    )
]

CASES = [
    *(
        Case(
            "ThreeInterpolate",
            [FEATURES.astype(dtype), IDX, WEIGHT.astype(dtype)],
            lambda features, idx, weight: np.einsum("bnkm,bnk,bmc->bnc", np.eye(5)[idx], weight, features),
        )
        for dtype in (f32, f16)
    ),
    Refusal("ThreeInterpolate", [FEATURES, IDX + 5, WEIGHT], "axis 1 of features has 5 elements"),
    Case(
        "ThreeInterpolateBackward",
        [random(2, 3, 4), IDX, WEIGHT],
        lambda grad, idx, weight: np.einsum("bnkm,bnk,bcn->bcm", np.eye(6)[idx], weight, grad),
        attrs={"m": 6},
    ),
    Case(
        "BallQuery",
        [LINE, f32([[[2, 0, 0]], [[5.5, 0, 0]], [[9, 0, 0]], [[1, 0, 0]]])],
        np.int32([[[0, 2, 4]], [[3, 4, 3]], [[0, 0, 0]], [[1, 3, 1]]]),
        attrs=RADII,
    ),
    Case(
        "BallQuery", [LINE[..., :0], f32([[[2, 0, 0]]])], np.int32([[[0, 0, 0]]]), attrs=RADII, note="empty"
    ),
    Refusal("BallQuery", [LINE, f32([[[2, 0]]])], r"must be \[centres, batch, 3\]", attrs=RADII),
    Case("Iou3D", [UPRIGHT[..., :3], UPRIGHT[..., 1:]], upright_iou),
    Case(
        "Iou3D",
        [
            columns([0, 0, 0, 2, 2, 2, 0.5]),
            columns([0, 0, 0, 2, 2, 2, 0.5 + np.pi / 4], [0, 0, 1, 2, 2, 2, 0.5], [2.5, 0, 0, 2, 2, 2, 0.5]),
        ],
        f32([[[OCTAGON / (8 - OCTAGON), 1 / 3, 0]]]),
        note="turned",
    ),
    Case("Iou3D", [UPRIGHT[..., :0], UPRIGHT], np.zeros((2, 0, 4), f32), note="empty"),
]
