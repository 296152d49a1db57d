"""The values in a table's cells: Python's literals, with `inf` and `nan`. Nothing is evaluated."""

import ast
import math
import sys
import warnings
from typing import Any

from ..error import GeError

_WORDS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "none": None, "null": None}
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u00a0", "''\"\" ")


def parse_cell(text: str) -> Any:
    """The value that `text` spells, with lists as tuples and a bare word as a string. None if it is blank."""
    if not (source := text.translate(_STRAIGHT_QUOTES).strip()):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd escapes in strings
            return _value(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        raise GeError(f"{text!r:.80} is not a literal, such as (2, 3), 'ND' or {{'axis': 1}}") from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=int() as value) if value > sys.float_info.max:
            raise OverflowError
        case ast.Constant(value=bool() | int() | float() | complex() | str() | None as value):
            return value
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            return tuple(map(_value, elements))
        case ast.Dict(keys=keys, values=values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return +_value(operand)
        case ast.BinOp(left=real, op=ast.Add() | ast.Sub() as sign, right=ast.Constant(complex() as part)):
            return _value(real) + (part if isinstance(sign, ast.Add) else -part)
        case ast.Call(func=ast.Name(id="float"), args=[argument], keywords=[]):
            return float(_value(argument))
    raise ValueError
