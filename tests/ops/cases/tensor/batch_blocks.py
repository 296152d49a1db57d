import numpy as np

from ...case import Case, Refusal, f16

i32, i64 = np.int32, np.int64
IMAGE, MARGINS, TWO = (
    f16([[1, 2, 3], [4, 5, 6]]).reshape(1, 2, 3, 1),
    i32([[0, 0], [1, 0]]),
    {"block_size": 2},
)
BLOCKS = f16([[0, 2], [1, 3], [0, 5], [4, 6]]).reshape(4, 1, 2, 1)
ROWS, PHASES = f16([[1, 2, 3], [4, 5, 6]]), f16([[1, 3], [4, 6], [2, 0], [5, 0]])

CASES = [
    Case("SpaceToBatch", [IMAGE, MARGINS], BLOCKS, attrs=TWO),
    Case("BatchToSpace", [BLOCKS, MARGINS], IMAGE, attrs=TWO),
    Case("SpaceToBatchND", [ROWS, i64([2]), i64([[0, 1]])], PHASES),
    Case("BatchToSpaceND", [PHASES, i64([2]), i64([[0, 1]])], ROWS),
    Refusal("SpaceToBatch", [IMAGE, 0 * MARGINS], "a padded dim is 3", attrs=TWO),
    Refusal("SpaceToBatch", [IMAGE, MARGINS], "channels first", attrs=TWO, formats={"x": "NCHW"}),
    Refusal("BatchToSpaceND", [PHASES, i64([2]), i64([[3, 2]])], "crops take 5"),
]
