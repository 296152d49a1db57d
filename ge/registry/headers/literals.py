"""The values of the C++ expressions that headers give as attribute defaults. Nothing is executed."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from ...error import GeError
from ...graph import DataType, Format

_FLOAT32_MAX = (2 - 2**-23) * 2.0**127
_NAMES: dict[str, Any] = {
    **DataType.__members__,
    **Format.__members__,
    "true": True,
    "false": False,
    "UNKNOWN_SHAPE": [-1],
    "UNKNOWN_RANK": [-2],
    "UNKNOWN_DIM": -1,
    "UNKNOWN_DIM_NUM": -2,
    "INT_MAX": 2**31 - 1,
    "INT_MIN": -(2**31),
    "INT32_MAX": 2**31 - 1,
    "INT32_MIN": -(2**31),
    "INT64_MAX": 2**63 - 1,
    "INT64_MIN": -(2**63),
    "FLT_MAX": _FLOAT32_MAX,
    "FLT_MIN": 2.0**-126,
    "FLT_EPSILON": 2.0**-23,
    "INFINITY": math.inf,
    "NAN": math.nan,
}
_LIMITS = {
    "float": {
        "max": "FLT_MAX",
        "lowest": "-FLT_MAX",
        "min": "FLT_MIN",
        "epsilon": "FLT_EPSILON",
        "infinity": "INFINITY",
    },
    **{name: {"max": "INT32_MAX", "min": "INT32_MIN"} for name in ("int", "int32_t")},
    "int64_t": {"max": "INT64_MAX", "min": "INT64_MIN"},
}
_INTEGER_TYPES = r"u?int(?:\d+_t)?|long"
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if float in (type(a), type(b)) else math.trunc(a / b),
}
_LONGEST = 4096


def evaluate(text: str) -> Any:
    """A number, string, `DataType` or nested list; None for an object made with no arguments."""
    try:
        if len(text) <= _LONGEST:
            # Odd pieces are string literals, which Python reads as they are.
            pieces = re.split(r'("(?:\\.|[^"\\])*")', text)
            pieces[::2] = map(_as_python, pieces[::2])
            return _value(ast.parse(f"({''.join(pieces)})", mode="eval").body)
    except (SyntaxError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError, MemoryError):
        pass
    raise GeError(f"the default {text.strip():.80} is not a literal")


def _as_python(code: str) -> str:
    code = re.sub(r"(\b\w+\s*)?::\s*(?!\w+\s*\(\s*\))|\b(ge|std)::", "", code)
    code = re.sub(r"numeric_limits<\s*(\w+)\s*>::(\w+)\s*\(\s*\)", lambda m: _LIMITS[m[1]][m[2]], code)
    code = re.sub(r"static_cast\s*<\s*(\w+)\s*>", r"\1", code)
    code = re.sub(r"\bvector\s*<[\w\s<>]*>", "", code)
    code = re.sub(
        rf"\(\s*(float|double|{_INTEGER_TYPES})\s*\)\s*([-+]?[\w.]+(?:(?<=[eE])[-+]\d+)?)", r"\1(\2)", code
    )
    code = re.sub(r"(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fF]\b", r"float(\1)", code)
    code = re.sub(r"(?<![\w.])(0[xX][\da-fA-F]+|\d+)[uUlL]+\b", r"\1", code)
    return code.replace("{", "[").replace("}", "]")


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int() | float() | str() as value):
            return value
        case ast.Name(id=name):
            return _NAMES[name]
        case ast.List(elts=elements) | ast.Tuple(elts=[] as elements):
            return [_value(element) for element in elements]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -_value(operand) if isinstance(sign, ast.USub) else +_value(operand)
        case ast.BinOp(left=left, op=op, right=right):
            return _ARITHMETIC[type(op)](+_value(left), +_value(right))
        case ast.Call(func=ast.Name(), args=[]):
            return None
        case ast.Call(func=ast.Name(id="float" | "double"), args=[argument]):
            return float(+_value(argument))
        case ast.Call(func=ast.Name(id=name), args=[argument]) if re.fullmatch(_INTEGER_TYPES, name):
            return int(+_value(argument))
        case ast.Call(func=ast.Name(id="string" | "AscendString" | "DataType" | "bool"), args=[argument]):
            return _value(argument)
    raise ValueError
