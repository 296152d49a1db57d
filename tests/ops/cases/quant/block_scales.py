import numpy as np

from ...case import Case, Refusal, f32, random
from ...quantised import e4m3, e5m2, nearest

X = random(2, 5, 7)
SIZES = {"row_block_size": 2, "col_block_size": 4, "dst_type": 36}


def blockwise(x, rows, count, largest=np.inf):
    """`rows` gives the rows of x for each row of scales that is used."""
    y, scales = np.empty_like(x), np.ones((2, count, 2))
    for batch, column in np.ndindex(2, 2):
        for place, (start, stop) in rows.items():
            block = np.s_[batch, start:stop, 4 * column : 4 * column + 4]
            scale = scales[batch, place, column] = min(np.abs(x[block]).max() / 448, largest)
            y[block] = nearest(x[block] / scale, e4m3)
    return [y, scales]


CASES = [
    Case(
        "DynamicBlockQuant",
        [X],
        lambda x: blockwise(x, {0: (0, 2), 1: (2, 4), 2: (4, 5)}, 3, 1 / 256),
        attrs=SIZES | {"min_scale": 256.0},
        types=(e4m3, f32),
    ),
    Case(
        "DynamicBlockQuant",
        [f32([[0, 0, 0], [np.inf, np.nan, -7]])],
        [f32([[0, 0, 0], [57344, 0, -57344]]).astype(e5m2), f32([[0], [2**-13]])],
        note="special values",
    ),
    Refusal("DynamicBlockQuant", [X], "must be positive", attrs={"row_block_size": 0}),
    Case(
        "GroupedDynamicBlockQuant",
        [X, np.int32([3, 3, 5])],
        lambda x, ends: blockwise(x, {0: (0, 2), 1: (2, 3), 3: (3, 5)}, 5),
        attrs=SIZES,
        types=(e4m3, f32),
    ),
    Refusal("GroupedDynamicBlockQuant", [X, np.int32([2, 4])], "must end with the 5 rows"),
]
