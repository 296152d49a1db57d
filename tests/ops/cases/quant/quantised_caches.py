import numpy as np

from ...case import Case, Refusal, f32, random
from ...quantised import dynamic, i4, q8

CACHE, SCALES = random(2, 5, 4, dtype=np.int8), random(2, 5, 1)
NEW, SMOOTH, STARTS = random(2, 2, 4), random(4, low=0.5), np.int32([3, 0])
UPDATE = {"reduce": "update", "axis": 1}


def written(cache, rows):
    cache = cache.copy()
    cache[0, 3:], cache[1, :2] = rows.reshape(2, 2, -1)
    return cache


def one_token(x, indices, var, scales, offsets):
    var, scales, offsets = var.copy(), scales.copy(), offsets.copy()
    step = scales[0, 3] = np.ptp(x[0]) / 15
    offsets[0, 3] = x[0].min() / step + 8
    var[0, 3] = np.round((x[0] - x[0].min()) / step - 8).astype(np.int8)
    return [var[:, :, 0], scales[None], offsets[None]]


CASES = [
    Case(
        "QuantUpdateScatter",
        [CACHE, STARTS, NEW, SMOOTH / 70, np.int32([1, 2, 3, 4])],
        lambda var, _, x, s, z: written(var, q8(x / s + z)),
        attrs=UPDATE,
    ),
    Case(
        "QuantUpdateScatter",
        [CACHE, np.int64([[1, 0], [0, 3]]), NEW, SMOOTH * 9],
        lambda var, _, x, s: written(var, q8(x[::-1] * s)),
        attrs=UPDATE | {"reciprocal_scale": True},
        note="pairs",
    ),
    Refusal("QuantUpdateScatter", [CACHE, np.int32([4, 0]), NEW, SMOOTH], "valid: 0 to 3", attrs=UPDATE),
    Case(
        "DynamicQuantUpdateScatter",
        [CACHE, SCALES, STARTS, NEW, SMOOTH],
        lambda var, scales, _, x, s: list(map(written, (var, scales), dynamic(x * s))),
        attrs=UPDATE,
    ),
    Refusal(
        "DynamicQuantUpdateScatter", [CACHE, SCALES[:1], STARTS, NEW], "one value for each row", attrs=UPDATE
    ),
    Case(
        "DynamicQuantUpdateScatterV2",
        [NEW[:, :1], np.int32([3, -1]), CACHE[:, :, None].astype(i4), SCALES[..., 0], -SCALES[..., 0]],
        one_token,
        types=(i4, f32, f32),
    ),
]
