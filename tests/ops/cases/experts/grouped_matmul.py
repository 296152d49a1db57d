import ml_dtypes
import numpy as np
from scipy.special import expit

from ...case import Case, Refusal, bf16, f16, f32, f64, random

i4, i8, i32, i64 = ml_dtypes.int4, np.int8, np.int32, np.int64
COUNTS, OWNERS = i64([2, 0, 3]), [0, 0, 2, 2, 2]  # the sixth row is in no group
X, W, BIAS = random(6, 8), random(3, 8, 4), random(3, 4)
X8, W8 = random(6, 8, dtype=i8, low=-128, high=128), random(3, 8, 4, dtype=i8, low=-128, high=128)
W4 = random(3, 8, 4, dtype=i8, low=-8, high=8).astype(i4)
SCALE, ROW_SCALE = random(3, 4, low=0.001, high=0.01), random(6, low=0.1, high=1)
GROUP_SCALE, SUMS = random(3, 2, 4, low=0.1, high=1), random(3, 4, dtype=i32, low=-999, high=999)
WORDS = GROUP_SCALE.view(np.uint32).astype(np.uint64)
ABSENT = [np.zeros(0, f32)]
BY_COUNTS = {"split_item": 3, "group_type": 0, "group_list_type": 1}
PORTS = "bias", "scale", "offset", "antiquant_scale", "antiquant_offset"


def inputs(x, weight, groups=COUNTS, rows=None, **lists):
    given = [x, weight, *(lists.get(name, ABSENT) for name in PORTS)]
    return [*(each if isinstance(each, list) else [each] for each in given), groups, rows]


def by_rows(row):
    """`row` gets a row, and its expert's entry of each list that is given."""

    def formula(x, *others):
        *lists, _, scales = others
        tables = [each if len(each) > 1 else each[0] for each in lists if each[0].size]
        given = [[f64(x[0][r]), *(f64(table[e]) for table in tables)] for r, e in enumerate(OWNERS)]
        ys = [row(*each) * (1 if scales is None else scales[r]) for r, each in enumerate(given)]
        return np.array([*ys, np.zeros(4)])

    return formula


def case(note, given, expected, types=(), outputs=1, rtol=None, **attrs):
    extras = {"types": types, "counts": (outputs,), "note": note, "rtol": rtol}
    return Case("GroupedMatmul", given, expected, attrs=BY_COUNTS | attrs, **extras)


def refusal(message, given, **attrs):
    return Refusal("GroupedMatmul", given, message, attrs=BY_COUNTS | attrs, counts=(1,))


def floats_of(words):
    return np.uint32(words).view(f32).astype(f64)


def int4_row(x, w, bias, words, offset=None):
    y = (x - 8) @ (w * floats_of(words).repeat(8 // len(words), 0)) + bias
    return y if offset is None else y + x.sum() * offset[0]


def finalised(row):
    def formula(x, w, scale, bias, rows, groups, shared, logit, targets, offset=None):
        lists = [[each] for each in (w, bias, scale, offset) if each is not None]
        y = np.zeros((4, 4))
        for r, values in enumerate(by_rows(row)([x], *lists, groups, rows)[:5]):
            y[targets[r]] += values * logit[r]
        y[1:3] += shared / 2
        return y

    return formula


AFFINE = by_rows(lambda x, w, bias: x @ w + bias)
LINEAR = by_rows(np.matmul)
ROUTES = [COUNTS, random(2, 4, dtype=bf16), random(6), i64([3, 3, 0, 1, 3, 99])]
SHARED = {"output_bs": 4, "shared_input_weight": 0.5, "shared_input_offset": 1}
MX = [
    f32(2.0 ** random(*shape, dtype=i8)).astype(ml_dtypes.float8_e8m0fnu)
    for shape in ((3, 1, 4, 2), (6, 1, 2))
]
FLOAT8 = [random(*shape).astype(ml_dtypes.float8_e4m3fn) for shape in ((6, 64), (3, 64, 4))]

CASES = [
    case("counts", inputs(X, W, bias=BIAS), AFFINE),
    case(
        "totals", inputs(X.astype(bf16), W.astype(bf16), i64([2, 2, 5]), bias=BIAS), AFFINE, group_list_type=0
    ),
    case("pairs", inputs(X, W, i64([[0, 2], [2, 3], [0, 0], [77, -1]])), LINEAR, group_list_type=2),
    case("weights", inputs(f16(X), list(f16(W)), bias=list(f16(BIAS))), AFFINE, group_type=-1),
    case("no-rows", inputs(X[:0], W, i64([0, 0, 0])), np.zeros((0, 4), f32)),
    case(
        "transposed",
        inputs(X.T, W.mT),
        lambda x, w, *rest: LINEAR([x[0].T], [w[0].mT], *rest),
        transpose_x=True,
        transpose_weight=True,
    ),
    case(
        "split",
        inputs(X, [W[0], W[1], W[2, :, :3]]),
        lambda x, w, *_: [x[0][:2] @ w[0], x[0][:0] @ w[1], x[0][2:5] @ w[2]],
        outputs=3,
        split_item=1,
    ),
    case(
        "independent",
        inputs([X.reshape(2, 3, 8), X[None, :, :5]], [W[0], W[1, :5, :2]], None, bias=[BIAS[0], BIAS[1, :2]]),
        lambda x, w, bias, *_: [a @ b + c for a, b, c in zip(x, w, bias, strict=True)],
        outputs=2,
        split_item=0,
        group_type=-1,
    ),
    case(
        "joined",
        inputs([X[:2], X[2:, :5]], [W[0], W[1, :5]], i64([2, 4])),
        lambda x, w, *_: np.vstack([x[0] @ w[0], x[1] @ w[1]]),
        split_item=2,
    ),
    case(
        "along-k",
        inputs(X, W[0]),
        lambda x, w, *_: np.stack([x[0][:, a:b] @ w[0][a:b] for a, b in ((0, 2), (2, 2), (2, 5))]),
        group_type=2,
    ),
    case(
        "along-k-split",
        inputs(X, [W[0, :3], W[1, :5, :2]], None),
        lambda x, w, *_: [x[0][:, :3] @ w[0], x[0][:, 3:] @ w[1]],
        outputs=2,
        split_item=0,
        group_type=2,
    ),
    case("int32", inputs(X8, W8, bias=SUMS), i32(AFFINE(*inputs(X8, W8, bias=SUMS))), dtype=2),
    case(
        "per-token",
        inputs(X8, W8, rows=ROW_SCALE, bias=SUMS, scale=SCALE),
        by_rows(lambda x, w, bias, scale: (x @ w + bias) * scale),
        [f16],
        dtype=0,
    ),
    case(
        "int8",
        inputs(X8, W8, scale=np.full((3, 4), 0x3C000000 | 1 << 46, np.uint64)),
        i8(np.rint(LINEAR(*inputs(X8, W8)) / 128).clip(-128, 127)),
        dtype=-1,
    ),
    *(
        case(
            f"act{number}",
            inputs(X8, W8, scale=SCALE / 50),
            by_rows(lambda x, w, scale, function=function: function(x @ w * scale)),
            [f32],
            dtype=3,
            act_type=number,
        )
        for number, function in (
            (1, lambda y: y * (y > 0)),
            (2, lambda y: y / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3)))),
            (4, lambda y: y * expit(1.702 * y)),
            (5, lambda y: y * expit(y)),
        )
    ),
    case(
        "w8a16",
        inputs(f16(X), W8, bias=f16(BIAS), antiquant_scale=f16(SCALE), antiquant_offset=f16(BIAS)),
        by_rows(lambda x, w, bias, scale, offset: x @ ((w + offset) * scale) + bias),
        rtol=5e-3,
    ),
    case(
        "w4a16",
        inputs(X, W4, antiquant_scale=GROUP_SCALE),
        by_rows(lambda x, w, scale: x @ (w * scale.repeat(4, 0))),
    ),
    case("w4a8", inputs(X8, W4, rows=ROW_SCALE, bias=BIAS, scale=WORDS), by_rows(int4_row), [bf16], dtype=1),
    case(
        "w4a4",
        inputs(W4[0].T, W4, i64([4, 0, 0]), scale=WORDS[:, 0]),
        lambda *_: f64(W4[0].T) @ f64(W4[0]) * GROUP_SCALE[0, 0],
        [f16],
        dtype=0,
    ),
    case(
        "mx",
        inputs(*FLOAT8, rows=MX[1], scale=MX[0]),
        f32(
            LINEAR(
                *inputs(
                    f64(FLOAT8[0]) * f64(MX[1])[:, 0].repeat(32, 1),
                    f64(FLOAT8[1]) * f64(MX[0])[:, 0].mT.repeat(32, 1),
                )
            )
        ),
        dtype=3,
    ),
    refusal("counts of at most 6 rows", inputs(X, W, i64([2, 2, 5]))),
    refusal("has 2 entries, but there are weights for 3", inputs(X, W, i64([2, 2]))),
    refusal("'group_list' is not connected", inputs(X, W, None)),
    refusal("x has 7 columns", inputs(X[:, :7], W)),
    refusal("'scale' is absent", inputs(X8, W8)),
    refusal("'offset' is connected", inputs(X8, W8, scale=SCALE, offset=SCALE)),
    refusal("'antiquant_scale' must be given", inputs(X, W8)),
    refusal("'bias' is not connected", inputs(X8, W4, scale=WORDS)),
    refusal("bias is .*each of 3 experts", inputs(X, W, bias=BIAS[:2])),
    refusal("'act_type' is 3", inputs(X, W), act_type=3),
    refusal("'group_type' is 1", inputs(X, W), group_type=1),
    Case(
        "GroupedMatmulFinalizeRouting",
        [X8, W8, SCALE, None, ROW_SCALE, *ROUTES],
        finalised(lambda x, w, scale: x @ w * scale),
        attrs=SHARED,
    ),
    Case(
        "GroupedMatmulFinalizeRouting",
        [X8, W4, WORDS[:, :1], BIAS, ROW_SCALE, *ROUTES, GROUP_SCALE[:, 1:]],
        finalised(int4_row),
        attrs=SHARED,
        note="w4a8",
    ),
    Refusal(
        "GroupedMatmulFinalizeRouting",
        [X8, W8, SCALE, None, ROW_SCALE, *ROUTES],
        "does not fit .* from row 3",
        attrs=SHARED | {"shared_input_offset": 3},
    ),
]
