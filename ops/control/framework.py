"""Where values enter and leave a graph, and the state that it keeps."""

from dataclasses import replace
from typing import NoReturn

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, Tensor, dtypes
from ge.graph.dtypes import Array
from ge.graph.pinned_shapes import check_pinned_shape
from ge.graph.shape import fits
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)


def _supplied() -> NoReturn:
    """A value that the caller, a file or the session supplies."""
    raise GeError("it has no value")


def _as_declared(*, site: Site) -> Spec:
    return Spec.from_desc(site.node.output_descs[0])


def _input(*, site: Site) -> Spec:
    check_pinned_shape(site.node)
    return _as_declared(site=site)


def _constant(*, value: Tensor | None, site: Site) -> Spec:
    if value is None:
        return _as_declared(site=site)
    spec = Spec.from_desc(value.get_tensor_desc())
    return replace(spec, value=value.numpy()) if value.has_data else spec


def constant(*, site: Site) -> Array:
    """The tensor `value`."""
    if site.output.value is None:
        raise GeError("it has no value")
    return np.broadcast_to(site.output.value, site.output.shape)  # a read-only view


def _variable(x: Spec | None, *, value: Tensor | None = None, site: Site) -> Spec:
    if x is not None:
        raise UnsupportedError("its input is a dummy and must stay unconnected: set a variable with Assign")
    declared = _as_declared(site=site)
    if value is not None and value.has_data and declared.dtype is DataType.DT_UNDEFINED:
        return Spec.from_desc(value.get_tensor_desc())
    return declared


def _file_constant(*, shape: list[int], dtype: DataType, file_path: str, file_id: str) -> Spec:
    return Spec(dtype, tuple(shape))


for _type in ("Data", "RefData"):
    reg_op(
        _type,
        Input("x"),
        Output("y"),
        Attr("index", int, 0, inert=True),
        infer=_input,
        kind="framework",
    )(_supplied)

for _type in ("Const", "Constant"):
    reg_op(_type, Output("y"), Attr("value", Tensor, None), infer=_constant, widen=False, kind="framework")(
        constant
    )

reg_op(
    "FileConstant",
    Output("y"),
    Attr("file_path", str, ""),
    Attr("file_id", str, ""),
    Attr("shape", list[int]),
    Attr("dtype", DataType, type_of="y"),
    infer=_file_constant,
    kind="framework",
)(_supplied)

reg_op(
    "Variable",
    Input("x"),
    Output("y"),
    Attr("index", int, 0, inert=True),
    Attr("value", Tensor, None),
    Attr("container", str, "", inert=True),
    Attr("shared_name", str, "", inert=True),
    infer=_variable,
    kind="framework",
)(_supplied)

reg_op("VariableV2", Input("x"), Output("y"), infer=_variable, kind="framework")(_supplied)


@reg_op("NetOutput", DynamicInput("x"), kind="framework")
def net_output(x: list[Array]) -> None:
    """Its inputs are the graph's outputs."""


@reg_op("NoOp", kind="framework")
def no_op() -> None:
    """Do nothing: a place for control edges to meet."""


def _assigned(ref: Spec, value: Spec, *, validate_shape: bool = True) -> Spec:
    if not validate_shape and not fits(ref.shape, value.shape):
        raise UnsupportedError(f"a variable keeps its declared shape: ref is {ref}, but value is {value}")
    return Spec(value.dtype, infer.same_shape(ref=ref.shape, value=value.shape), ref.format)


@reg_op(
    "Assign",
    Input("ref"),
    Input("value"),
    Output("ref"),
    Attr("validate_shape", bool, True),
    Attr("use_locking", bool, False, inert=True),
    infer=_assigned,
    same_type=("ref", "value"),
    kind="movement",
)
def assign(ref: Array, value: Array) -> Array:
    """Give `ref` a new value."""
    return value


def _accumulated(ref: Spec, value: Spec) -> Spec:
    types = (ref.dtype, value.dtype)
    is_widened = ref.dtype is DataType.DT_FLOAT and value.dtype in (DataType.DT_FLOAT16, DataType.DT_BF16)
    if ref.dtype is not value.dtype and not is_widened and DataType.DT_UNDEFINED not in types:
        found = f"input 'value' is {dtypes.name(value.dtype)}"
        raise GeError(f"{found}, but must match 'ref', a {dtypes.name(ref.dtype)}")
    assigned = _assigned(ref, value)
    return assigned if ref.dtype is DataType.DT_UNDEFINED else assigned.like(dtype=ref.dtype)


@reg_op(
    "AssignAdd",
    Input("ref", TensorType.NUMBER),
    Input("value", TensorType.NUMBER),
    Output("ref", TensorType.NUMBER),
    Attr("use_locking", bool, False, inert=True),
    infer=_accumulated,
    kind="elementwise",
)
def assign_add(ref: Array, value: Array) -> Array:
    """Add `value` to `ref`. They have one type, except that a float32 `ref` takes half types too."""
    return ref + value


@reg_op(
    "AssignSub",
    Input("var", TensorType.NUMBER),
    Input("value", TensorType.NUMBER),
    Output("var", TensorType.NUMBER),
    Attr("use_locking", bool, False, inert=True),
    infer=_assigned,
    same_type=("var", "value"),
    kind="elementwise",
)
def assign_sub(var: Array, value: Array) -> Array:
    """Subtract `value` from `var`."""
    return var - value


def _unchanged(x: Spec | list[Spec]) -> Spec | list[Spec]:
    return x


def identity(x: Array | list[Array]) -> Array | list[Array]:
    """The input, unchanged."""
    return x


for _type, _held in (("Identity", holds.VIEW), ("TensorMove", None)):
    reg_op(_type, Input("x"), Output("y", TensorType.ALL, _held), infer=_unchanged, kind="movement")(identity)

reg_op("IdentityN", DynamicInput("x"), DynamicOutput("y"), infer=_unchanged, kind="movement")(identity)


def _empty_shape(shape: Spec) -> list[int]:
    if shape.value is None and shape.size >= 0:
        return [-1] * min(shape.size, 33)
    if min(shape.values(), default=0) < 0:
        raise GeError(f"shape is {shape.values()}, but no dim may be negative")
    return shape.values()


@reg_op(
    "Empty",
    Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Output("y", holds=holds.UNDEFINED),
    Attr("dtype", int, DataType.DT_INT32, type_of="y"),
    Attr("init", bool, False, inert=True),
    infer=infer.shaped(_empty_shape, dtype="dtype"),
    kind="creation",
)
def empty(shape: Array, *, site: Site) -> Array:
    """A tensor whose values are unspecified. Here they are zeros, so that runs repeat."""
    return np.zeros(site.output.shape, dtypes.to_numpy(site.output.dtype))
