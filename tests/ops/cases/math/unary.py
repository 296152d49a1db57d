import cmath
import math

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, f64, random, samples
from ...oracles import by_element

i32 = np.int32
# For each operator, its meaning and the range that it is tried on.
MEANINGS = {
    "Abs": (abs, -2, 2),
    "Neg": (lambda x: -x, -2, 2),
    "Sign": (lambda x: (x > 0) - (x < 0), -2, 2),
    "Ceil": (math.ceil, -5, 5),
    "Floor": (math.floor, -5, 5),
    "Round": (round, -5, 5),
    "Rint": (round, -5, 5),
    "Trunc": (math.trunc, -5, 5),
    "Sqrt": (math.sqrt, 0, 9),
    "Rsqrt": (lambda x: x**-0.5, 0.1, 9),
    "Square": (lambda x: x * x, -2, 2),
    "Reciprocal": (lambda x: 1 / x, 0.1, 9),
    "Exp": (math.exp, -5, 5),
    "Expm1": (math.expm1, -1e-3, 1e-3),
    "Log": (math.log, 0.1, 9),
    "Log1p": (math.log1p, -1e-3, 1e-3),
    "Power": (lambda x: x, -2, 2),
    "Erf": (math.erf, -4, 4),
    "Sin": (math.sin, -9, 9),
    "Cos": (math.cos, -9, 9),
    "Tan": (math.tan, -1.5, 1.5),
    "Asin": (math.asin, -1, 1),
    "Acos": (math.acos, -1, 1),
    "Atan": (math.atan, -9, 9),
    "Sinh": (math.sinh, -5, 5),
    "Cosh": (math.cosh, -5, 5),
    "Asinh": (math.asinh, -9, 9),
    "Acosh": (math.acosh, 1, 9),
    "Atanh": (math.atanh, -0.9, 0.9),
}
X, C = random(5, low=0.1), random(3, dtype=np.complex64)
AFFINE = {"scale": 0.5, "shift": 2.0}

CASES = [
    *(
        Case(op, [x], by_element(meaning, x))
        for op, (meaning, *span) in MEANINGS.items()
        for x in samples(*span)
    ),
    *(Case(op, [i32([-3, 2**31 - 1])], i32([-3, 2**31 - 1])) for op in ("Ceil", "Floor", "Round", "Trunc")),
    *(
        Case(op, [C], by_element(getattr(cmath, op.lower()), C))
        for op in ("Sqrt", "Exp", "Log", "Sin", "Acos")
    ),
    Case("Abs", [np.complex64([3 - 4j])], f32([5])),
    Case("Abs", [np.int8([-127, 3])], np.int8([127, 3])),
    Case("Sign", [np.int64([-9, 0, 9])], np.int64([-1, 0, 1])),
    Case("Sign", [f32([np.nan, -np.inf])], f32([0, -1]), note="edges"),
    Case("Sqrt", [f32([-1, 0, np.inf])], f32([np.nan, 0, np.inf]), note="edges"),
    Case("Sqrt", [np.uint8([2])], f32([math.sqrt(2)])),
    Case("Tan", [i32([1, 2])], i32([1, -2])),
    Case("Erf", [f64([np.nan, np.inf, -1e300, 1e-300])], f64([np.nan, 1, -1, 2e-300 / math.sqrt(math.pi)])),
    Case("Round", [np.array([0.5, 1.5, 2.5, -0.5], bf16)], np.array([0, 2, 2, 0], bf16), note="ties", rtol=0),
    Case("Round", [f32([1.256, 3e38, np.nan])], f32([1.26, 3e38, np.nan]), attrs={"decimals": 2}, rtol=0),
    Case("Round", [f16([150, 250, np.inf])], f16([200, 200, np.inf]), attrs={"decimals": -2}, rtol=0),
    Case("Round", [f32([1.5, 0])], f32([1.5, 0]), attrs={"decimals": 400}, rtol=0),
    Case("Round", [f32([1.5, np.inf])], f32([0, np.inf]), attrs={"decimals": -400}, rtol=0),
    Refusal("Round", [i32([15])], "'decimals' is -1", attrs={"decimals": -1}),
    Case("Exp", [X], by_element(lambda x: 3 ** (x / 2 + 2), X), attrs={"base": 3.0, **AFFINE}),
    Case("Log", [X], by_element(lambda x: math.log(x / 2 + 2, 3), X), attrs={"base": 3.0, **AFFINE}),
    Case(
        "Exp",
        [f32([47.3])],
        f32([math.exp(float(f32(47.3)) * 1.75)]),
        attrs={"scale": 1.75},
        rtol=2e-7,
        note="large argument",
    ),
    Case("Log", [f64([1000, 0, -1])], f64([3, -np.inf, np.nan]), attrs={"base": 10.0}, rtol=0),
    Case("Log", [i32([8])], f32([3]), attrs={"base": 2.0}, rtol=0),
    Refusal("Log", [X], "'base' is -2.0", attrs={"base": -2.0}),
    Case("Power", [X], by_element(lambda x: (x / 2 + 2) ** -1.5, X), attrs={"power": -1.5, **AFFINE}),
    Case("Power", [f16([-2, 0])], f16([-8, 0]), attrs={"power": 3.0}),
    *(
        Case(
            "NanToNum",
            [np.array([np.nan, np.inf, -np.inf, 0.5], dtype)],
            np.array([1, np.inf, -3, 0.5], dtype),
            attrs={"nan": 1.0, "posinf": np.inf, "neginf": -3.0},
        )
        for dtype in (f32, f16, bf16)
    ),
    Case("NanToNum", [X], lambda x: x, attrs={"nan": 1.0, "posinf": 2.0, "neginf": -3.0}, note="finite"),
    Case("Fills", [X], lambda x: 0 * x + 1.5, attrs={"value": 1.5}),
    Case("Fills", [i32([1, 2])], i32([-2, -2]), attrs={"value": -2.75}),
    Case("Fills", [np.array([False])], np.array([True]), attrs={"value": 0.5}),
    Case("AdaCast", [np.uint16([0, 51, 255])], lambda x: f64([0, 0.2, 1]), types=[f16], attrs={"pixel": 255}),
    Case("AdaCast", [np.uint16([65535])], f16([65504]), attrs={"pixel": 1}, note="limited"),
    Refusal("AdaCast", [np.uint16([1])], "'pixel' is 0", attrs={"pixel": 0}),
]
