"""Familiar functions under other names, from the `experimental` folders of Huawei's repositories."""

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import Attr, TensorType

from .._shared.elementwise import PAIR, described, elementwise_op

_FLOAT, _REAL, _INTEGER = TensorType.FLOAT, TensorType.REAL, TensorType.INTEGER
_ROUNDINGS = (np.positive, np.trunc, np.floor)

for _type, _inputs, _output, _function, _types, _summary in (
    ("BitwiseNot", ["x"], "y", np.invert, _INTEGER | TensorType.BOOL, "x with every bit flipped."),
    ("InvertV2", ["x1"], "y", np.invert, _INTEGER, "x1 with every bit flipped."),
    ("CeilV2", ["x"], "z", np.ceil, _FLOAT, "x rounded up."),
    ("TruncV2", ["x"], "y", np.trunc, _FLOAT, "x rounded towards 0."),
    ("SquareV2", ["x"], "z", np.square, _FLOAT, "x * x."),
    ("Log1pV2", ["x1"], "y", np.log1p, _FLOAT, "log(1 + x1)."),
    ("HardSwishV2", ["x"], "y", lambda x: x * (np.clip(x + 3, 0, 6) / 6), _FLOAT, "x * relu6(x + 3) / 6."),
    ("SubV2", PAIR, "y", np.subtract, _REAL, "x1 - x2."),
    ("MulV2", PAIR, "y", np.multiply, _REAL, "x1 * x2."),
    ("MaximumV2", PAIR, "y", np.maximum, _REAL, "The greater of x1 and x2, or NaN if either is."),
    ("DivV2", PAIR, "y", np.divide, _FLOAT, "x1 / x2 of floats. How it rounds integers is not stated."),
):
    elementwise_op(_type, _inputs, _output, types=_types)(described(_function, _summary))


@elementwise_op("DivV3", PAIR, "y", Attr("mode", int, 0, choices=(0, 1, 2)), discontinuous=True)
def div_v3(x1: Array, x2: Array, *, mode: int) -> Array:
    """x1 / x2 of floats: as it is in mode 0, rounded towards 0 in mode 1, and rounded down in mode 2."""
    return _ROUNDINGS[mode](x1 / x2)
