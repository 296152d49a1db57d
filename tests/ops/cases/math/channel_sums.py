import numpy as np

from ...case import Case, Refusal, random
from ...gradient import Forward, Gradient

i32, i64 = np.int32, np.int64
X, ROWS = random(2, 3, 4), random(4, 2)
BLOCKS, OFFSETS = random(1, 3, 1, 2, 16), {"x1_c1_offset": 2, "x2_c1_offset": 0}


def by_group(x, _):
    return np.array([x[0], [0, 0], x[1] + x[2] + x[3]])


CASES = [
    Case("BiasAddGrad", [X], lambda x: np.einsum("nwc->c", x)),
    Case("GroupedBiasAddGrad", [X, None], lambda x, _: np.einsum("grc->gc", x)),
    Case("GroupedBiasAddGrad", [ROWS, i32([1, 1, 4])], by_group),
    Case("GroupedBiasAddGrad", [ROWS, i64([1, 0, 3])], by_group, attrs={"group_idx_type": 1}),
    Refusal("GroupedBiasAddGrad", [ROWS, i32([3, 1])], "must follow each other"),
    Case(
        "StrideAdd", [BLOCKS, BLOCKS[:, :2]], lambda x, y: x[:, 2:] + y[:, :1], attrs={**OFFSETS, "c1_len": 1}
    ),
    Refusal("StrideAdd", [BLOCKS, BLOCKS], "outside x1", attrs={**OFFSETS, "c1_len": 2}),
]

GRADIENTS = [
    Gradient(
        "BiasAddGrad",
        Forward("BiasAdd", [X, random(3)], attrs={"data_format": "NCHW"}),
        lambda dy, x, bias, y: [dy],
        wrt=(1,),
    ),
    Gradient(
        "GroupedBiasAddGrad",
        Forward("GroupedBiasAdd", [ROWS, random(2, 2)]),
        lambda dy, x, bias, y: [dy, i32([1, 4])],
        wrt=(1,),
        formula=lambda x, bias: x + bias[[0, 1, 1, 1]],
    ),
]
