import numpy as np

from ...case import Case, f16, f32, random
from ...gradient import Forward, Gradient

DY, FRACTIONS, LARGE = random(3, 4), random(3, 4, low=0.1, high=0.9), random(3, 4, low=1.1, high=4)
# For each operator: a valid input, whether the gradient takes it and not the output, and the slope from that.
SLOPES = {
    "Asin": (FRACTIONS, True, lambda x: 1 / np.cos(np.arcsin(x))),
    "Acos": (FRACTIONS, True, lambda x: -1 / np.sin(np.arccos(x))),
    "Atan": (LARGE, True, lambda x: np.cos(np.arctan(x)) ** 2),
    "Acosh": (LARGE, True, lambda x: 1 / np.sinh(np.arccosh(x))),
    "Asinh": (LARGE, False, lambda y: 1 / np.hypot(1, np.sinh(y))),
    "Sqrt": (LARGE, False, lambda y: 0.5 / y),
    "Rsqrt": (LARGE, False, lambda y: -0.5 * y**3),
    "Inv": (LARGE, False, lambda y: -(y**2)),
}

CASES = [
    *(
        Case(f"{op}Grad", [x.astype(dtype), DY.astype(dtype)], lambda x, dy, slope=slope: dy * slope(x))
        for op, (x, _, slope) in SLOPES.items()
        for dtype in (f32, f16)
    ),
    Case("RsqrtGrad", [np.int32([3]), np.int32([1])], np.int32([-9])),
    Case("RsqrtGrad", [np.int8([3]), np.int8([1])], np.int8([-13])),
    Case("InvGrad", [np.int32([3]), np.int32([2])], np.int32([-18])),
]

GRADIENTS = [
    Gradient(f"{op}Grad", Forward(op, [x]), lambda dy, x, y, takes_x=takes_x: [x if takes_x else y, dy])
    for op, (x, takes_x, _) in SLOPES.items()
]
