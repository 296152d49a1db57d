"""Printing tensors while a graph runs."""

import sys

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, DynamicInput, Input, Output, Spec, reg_op
from ge.wording import one_line

FAMILY = "framework"


def _summary(x: Array, edge: int) -> str:
    """`x` in brackets, with at most `edge` entries at each end of an axis. A negative `edge` shows all."""
    if x.ndim == 0:
        value = x.item()
        return value.decode(errors="replace") if isinstance(value, bytes) else _number(value)
    is_whole = edge < 0 or len(x) <= 2 * edge
    shown = range(len(x)) if is_whole else [*range(edge), None, *range(len(x) - edge, len(x))]
    entries = ["..." if index is None else _summary(x[index, ...], edge) for index in shown]
    return "[" + (" " if x.ndim == 1 else "\n ").join(entries) + "]"


def _number(value: object) -> str:
    return (
        f"{value:.9g}" if isinstance(value, float) else str(int(value) if isinstance(value, bool) else value)
    )


@reg_op(
    "StringFormat",
    DynamicInput("x"),
    Output("y", DataType.DT_STRING),
    Attr("template", str, "%s"),
    Attr("placeholder", str, "%s"),
    Attr("summarize", int, 3),
    infer=lambda x: Spec(DataType.DT_STRING, ()),
    widen=False,
    kind="other",
)
def string_format(x: list[Array], *, template: str, placeholder: str, summarize: int) -> Array:
    """Put a summary of each tensor in the place of a `placeholder` in `template`."""
    first, *rest = template.split(placeholder) if placeholder else [template]
    if len(rest) != len(x):
        raise GeError(f"the template has {len(rest)} of {placeholder!r}, but there are {len(x)} tensors")
    text = first + "".join(_summary(each, summarize) + after for each, after in zip(x, rest, strict=True))
    return np.array(text.encode(), object)


@reg_op(
    "PrintV2",
    Input("x", DataType.DT_STRING),
    Attr("output_stream", str, "stderr", choices=("stdout", "stderr")),
    infer=lambda x: [],
    kind="other",
)
def print_v2(x: Array, *, output_stream: str) -> None:
    """Print a string as a line, with control characters escaped."""
    lines = _summary(x, -1).split("\n")
    print(*map(one_line, lines), sep="\n", file=getattr(sys, output_stream), flush=True)
