import math
import operator

import numpy as np

from ge.registry import catalog

from ...case import Case, Refusal, bf16, f16, f32, random

i32, inf, nan = np.int32, np.inf, np.nan
A, B, C = (
    [random(*shape, low=0.1, high=0.9, seed=seed) for shape in [(2, 3), (), (0, 2)]] for seed in range(3)
)
ONE, EACH = f32([0.5]), f32([0.25, 0.75, 2])
DECLARED = {each.type for each in catalog.all_operators()}

UNARY = {
    **{
        name: getattr(math, name.lower())
        for names in ("ACos ASin ATan Acos Asin Atan Cos Cosh Erf Erfc", "Exp Expm1 Log Log10 Log1p Log2")
        for name in names.split()
    },
    **{name: getattr(math, name.lower()) for name in ("Sin", "Sinh", "Sqrt", "Tan", "Tanh")},
    "Reciprocal": lambda x: 1 / x,
    "Sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
}
SIGNED = {"Abs": abs, "Neg": operator.neg, "Sign": lambda x: x / abs(x), "Copy": float, "Zero": lambda x: 0}
BINARY = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.truediv,
    "Pow": math.pow,
    "Maximum": max,
    "Minimum": min,
}
TERNARY = {"Addcmul": lambda a, b, c, k: a + k * b * c, "Addcdiv": lambda a, b, c, k: a + k * b / c}


def cases(name, inputs, meaning, **attrs):
    """For the operator and its Inplace form: `meaning` of the elements at each position of the lists."""

    def formula(*operands):
        columns = [each if isinstance(each, list) else np.resize(each, 3) for each in operands]
        return [np.vectorize(meaning, otypes=[float])(*row) for row in zip(*columns, strict=True)]

    forms = {f"Foreach{name}": (3,), f"Foreach{name}Inplace": ()}
    return [Case(op, inputs, formula, counts=n, attrs=attrs) for op, n in forms.items() if op in DECLARED]


def single(name, inputs, expected, **attrs):
    return Case(f"Foreach{name}", inputs, [expected], counts=(1,), attrs=attrs)


TABLE = [
    *((name, [A], meaning) for name, meaning in UNARY.items()),
    *((name, [[f32(x - 0.5) for x in A]], meaning) for name, meaning in SIGNED.items()),
    *((f"{name}Scalar", [A, ONE], meaning) for name, meaning in BINARY.items()),
    *((f"{name}ScalarList", [A, EACH], meaning) for name, meaning in BINARY.items()),
    *((f"{name}List", [A, B], BINARY[name]) for name in ("Mul", "Div", "Pow", "Maximum", "Minimum")),
    ("AddList", [A, B, ONE], lambda a, b, k: a + k * b),
    ("SubList", [A, B, ONE], lambda a, b, k: a - k * b),
    ("PowScalarAndTensor", [ONE, A], math.pow),
    ("LerpList", [A, B, C], lambda a, b, w: (1 - w) * a + w * b),
    ("LerpScalar", [A, B, f32(0.25)], lambda a, b, w: (1 - w) * a + w * b),
    *(
        (name + suffix, [A, B, C, scalars], meaning)
        for name, meaning in TERNARY.items()
        for suffix, scalars in (("Scalar", ONE), ("ScalarList", EACH), ("List", EACH))
    ),
    ("RoundOffNumber", [A, np.int8([7])], lambda x, mode: x % 1),
]
HALVES = f16([-2.5, -0.75, 0.5, 1.5])
ROUNDED = {1: [-2, -1, 0, 2], 2: [-3, -1, 0, 1], 3: [-2, 0, 1, 2], 4: [-3, -1, 1, 2], 5: [-2, 0, 0, 1]}

CASES = [
    *(case for row in TABLE for case in cases(*row)),
    *(
        case
        for code, name in enumerate(["Add", "Sub", "Mul", "Div"])
        for case in cases("BinaryOp", [A, B], BINARY[name], op_code=code)
    ),
    *(single("RoundOffNumber", [[HALVES], np.int8(mode)], f16(y)) for mode, y in ROUNDED.items()),
    single("BinaryOp", [[i32([-7, 1])], [i32([2, 0])]], i32([-3, 0]), op_code=3),
    single("AddScalarList", [[i32([2**30 + 1])], np.int64([2])], i32([2**30 + 3])),
    single("MulScalar", [[np.array([2**-20], bf16)], f32(2**20)], np.array([1], bf16)),
    single("MulScalarList", [[f16([2**-10])], f32([2**20])], f16([1024])),
    single("Norm", [[f16([300, -400])], np.int64(2)], f16([500])),
    Case("ForeachNorm", [A, np.int64(1)], lambda x, _: [np.array([t.sum()]) for t in x], counts=(3,)),
    Case("ForeachNorm", [[f32([3, -4]), f32([])], f32(inf)], [f32([4]), f32([0])], counts=(2,)),
    Case(
        "ForeachNonFiniteCheckAndUnscale",
        [A, f32([0]), ONE],
        lambda x, flag, k: [*(t * k[0] for t in x), flag],
    ),
    Case(
        "ForeachNonFiniteCheckAndUnscale",
        [[f16([2]), f16([nan, 4])], f32([0]), ONE],
        [f16([1]), f16([nan, 2]), f32([1])],
    ),
    Refusal("ForeachNorm", [A, np.int64(3)], "order 1, 2 and infinity", counts=(3,)),
    Refusal("ForeachRoundOffNumber", [A, np.int8(6)], "roundMode is 6", counts=(3,)),
    Refusal("ForeachAbs", [A], "3 tensors, but the node has 2 outputs", counts=(2,)),
    Refusal("ForeachMulList", [A, B[:2]], "x1 has 3 tensors, but x2 has 2", counts=(3,)),
    Refusal("ForeachMulListInplace", [A, B[::-1]], r"x10 \[2, 3\] and x20 \[0, 2\] must be equal"),
    Refusal("ForeachMulList", [[ONE], [f16([1])]], "must have one type", counts=(1,)),
    Refusal("ForeachMulScalar", [A, EACH], "must hold one value", counts=(3,)),
    Refusal("ForeachMulScalarList", [A, ONE], "scalars has 1", counts=(3,)),
    Refusal("ForeachMulScalar", [[i32([1])], ONE], "no whole number", counts=(1,)),
]
