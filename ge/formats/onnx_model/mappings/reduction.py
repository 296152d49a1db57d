"""Reductions, scans and sorting."""

from collections.abc import Callable
from functools import partial

from ....graph import DataType, dtypes
from ..builder import Value
from ..table import Call, maps
from .scaling import Reduce, lp_norm, magnitude


def _l2_norm(reduce: Reduce, x: Value) -> Value:
    if dtypes.is_float(x.dtype):
        return lp_norm(x, 2, reduce)
    return reduce("ReduceSum", _as_float(x).op("Square")).op("Sqrt")  # unscaled, so a whole norm stays whole


def _log_sum(reduce: Reduce, x: Value) -> Value:
    unit = magnitude(x := _as_float(x), reduce, least=1)
    return reduce("ReduceSum", x / unit).op("Log") + unit.op("Log")


def _as_float(x: Value) -> Value:
    return x if dtypes.is_float(x.dtype) else x.cast(DataType.DT_DOUBLE)


# Those that are a sum with something before or after it.
_COMPOSED: dict[str, Callable[[Reduce, Value], Value]] = {
    "ReduceL1": lambda reduce, x: reduce("ReduceSum", x.op("Abs")),
    "ReduceL2": _l2_norm,
    "ReduceLogSum": _log_sum,
    "ReduceSumSquare": lambda reduce, x: reduce("ReduceSum", x.op("Square")),
}


@maps("ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum", *_COMPOSED)
def reduction(
    call: Call,
    x: Value,
    listed: Value | None = None,
    *,
    keepdims: int,
    axes: list[int] | None = None,
    noop_with_empty_axes: int = 0,
) -> Value:
    def reduce(type: str, x: Value, keep_dims: bool = bool(keepdims)) -> Value:
        over = listed or axes or []
        return x.op(type, over, keep_dims=keep_dims, noop_with_empty_axes=bool(noop_with_empty_axes))

    if call.type in ("ReduceL2", "ReduceLogSum") and not keepdims:
        # They scale by a first reduction, which must broadcast. A maximum of one element then drops its dims.
        kept = _COMPOSED[call.type](partial(reduce, keep_dims=True), x.widened())
        return reduce("ReduceMax", kept).cast(x.dtype)
    if call.type in _COMPOSED:
        return _COMPOSED[call.type](reduce, x.widened()).cast(x.dtype)
    if call.type == "ReduceLogSumExp":
        return reduce(call.type, _as_float(x)).cast(x.dtype)
    return reduce(call.type, x.cast(DataType.DT_UINT8) if x.dtype is DataType.DT_BOOL else x).cast(x.dtype)


@maps("Log")
def log(call: Call, x: Value) -> Value:
    """Log, except in a LogSoftmax that is written as `log(sum(exp(z - max(z))))`.

    That sum is 1 plus the other terms, and rounding it would lose the small logarithm of a confident
    prediction. ReduceLogSumExp keeps it.
    """
    match x.producer_inputs("ReduceSum"):
        case [terms, axes] if (exponents := terms.producer_inputs("Exp")) and _is_minus_its_max(exponents[0]):
            return exponents[0].op("ReduceLogSumExp", axes, **x.port.node.attrs)
    return x.op("Log")


def _is_minus_its_max(x: Value) -> bool:
    terms = x.producer_inputs("Sub")
    return bool(terms) and terms[0].port in [each.port for each in terms[1].producer_inputs("ReduceMax")]


@maps("ArgMax", "ArgMin")
def arg_extreme(call: Call, x: Value, *, axis: int, keepdims: int, select_last_index: int = 0) -> Value:
    type = "ArgMaxV2" if call.type == "ArgMax" else "ArgMin"
    found = (
        x.dim(axis) - 1 - x.op("ReverseV2", [axis]).op(type, axis) if select_last_index else x.op(type, axis)
    )
    return found.op("ExpandDims", axis) if keepdims else found


@maps("CumProd", "CumSum")
def cumulative(call: Call, x: Value, axis: Value, *, exclusive: int, reverse: int) -> Value:
    return x.op(call.type.capitalize(), axis.scalar(), exclusive=bool(exclusive), reverse=bool(reverse))


@maps("TopK")
def top_k(
    call: Call,
    x: Value,
    count: Value | None = None,
    *,
    axis: int,
    k: int = 0,
    largest: int = 1,
    sorted: int = 1,
) -> list[Value]:
    """The result is always sorted, which is also valid for `sorted=0`."""
    wanted = count.scalar() if count else k
    return call.builder.node(
        "TopKV2", x, wanted, dim=axis, largest=bool(largest), indices_dtype=DataType.DT_INT64
    )
