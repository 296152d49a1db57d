"""Changing the element type: by value, or by reading the same bits anew."""

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, casting, dtypes, encoding
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, reg_op

# GE casts uint1 as a mask that is packed eight to an element, which changes the shape.
_NUMERIC = TensorType(
    TensorType.BOOL,
    (dtype for dtype in DataType if dtypes.is_inexact(dtype)),
    (dtype for dtype in DataType if dtypes.is_integer(dtype) and dtype is not DataType.DT_UINT1),
)
_PACKABLE = TensorType(dtype for dtype in _NUMERIC if dtypes.bits(dtype) % 4 == 0)


def _target(name: str, dtype: DataType, supported: TensorType) -> DataType:
    if dtype not in supported:
        raise UnsupportedError(f"attribute {name!r} asks for {dtypes.name(dtype)}, which is not implemented")
    return dtype


def _cast_rule(x: Spec, *, dst_type: int) -> Spec:
    return x.like(dtype=_target("dst_type", dtypes.from_number(dst_type), _NUMERIC))


@reg_op(
    "Cast",
    Input("x", _NUMERIC),
    Output("y", _NUMERIC),
    Attr("dst_type", int, type_of="y"),
    infer=_cast_rule,
    widen=False,
    kind="elementwise",
    rounds_once=True,
)
def cast(x: Array, *, site: Site) -> Array:
    """Convert `x` to the type `dst_type`. A float that is out of an integer type's range saturates. Chips
    differ there: for int8 and uint8, the Ascend 950 and Huawei's golden script wrap.

    Floats round to nearest even. A float becomes an integer by truncation, and NaN gives 0.
    An integer wraps into a narrower one.
    """
    return casting.cast(x, site.output.dtype)


def _bitcast_rule(x: Spec, *, type: DataType, keep_dim: bool) -> Spec:
    old, new = dtypes.bits(x.dtype), dtypes.bits(_target("type", type, _PACKABLE))
    if x.dtype is DataType.DT_UNDEFINED or not x.has_rank:
        return Spec(type)
    if old == new:
        return x.like(dtype=type)
    if old > new and not keep_dim:
        return Spec(type, (*x.shape, old // new))
    if not x.shape:
        raise GeError(f"x is {x}, which has no last axis to resize for {dtypes.name(type)}")
    *leading, last = x.shape
    if last == UNKNOWN_DIM:
        return Spec(type, x.shape if keep_dim else tuple(leading))
    if keep_dim and last * old % new == 0:
        return Spec(type, (*leading, last * old // new))
    if last * old == new:
        return Spec(type, tuple(leading))
    needed = f"a multiple of {new // old}" if keep_dim else new // old
    raise GeError(f"x is {x}, but its last dim must be {needed} to make {dtypes.name(type)}")


@reg_op(
    "Bitcast",
    Input("x", _PACKABLE, holds.BITS),
    Output("y", _PACKABLE),
    Attr("type", DataType, type_of="y"),
    Attr("keep_dim", bool, False),
    infer=_bitcast_rule,
    kind="movement",
)
def bitcast(x: Array, *, site: Site) -> Array:
    """Read the bits of `x` as `type`.

    A narrower type adds a last axis and a wider one consumes it; `keep_dim` resizes that axis instead.
    """
    return encoding.decode(encoding.encode(x), site.output.dtype, site.output.shape)
