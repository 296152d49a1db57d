"""What the onnx package knows of an operator: its signature in each opset, and its defining function."""

import inspect
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import NoneType, UnionType
from typing import get_args

from onnx import AttributeProto, FunctionProto, NodeProto, OperatorSetIdProto, TypeProto, defs

from ...error import GeError, UnsupportedError
from ...graph import DataType, dtypes
from ...registry import Spec
from .table import MAPPINGS, NEWEST_OPSET, VENDOR_MAPPINGS, OpMapping
from .types import type_proto

# Before this, operators broadcast by other rules.
_OLDEST_OPSET = 7

# For a negative one, ONNX's function gives NaN or a result that ONNX Runtime does not.
_NOT_NEGATIVE = {("Attention", "scale"), ("Attention", "softcap")}

_MAY_HAVE_GAPS = "may be left out"  # ONNX has no option that is both variadic and optional

_Option = defs.OpSchema.FormalParameterOption
_Type = defs.OpSchema.AttrType
_ATTRIBUTE_TYPES = {
    int: _Type.INT,
    float: _Type.FLOAT,
    str: _Type.STRING,
    list[int]: _Type.INTS,
    list[float]: _Type.FLOATS,
}


def domain_of(node: NodeProto | FunctionProto | OperatorSetIdProto) -> str:
    return "" if node.domain == "ai.onnx" else node.domain


def opsets_of(imports: Sequence[OperatorSetIdProto]) -> dict[str, int]:
    opsets = {domain_of(entry): entry.version for entry in imports}
    if opsets.get("", 0) > (newest := defs.onnx_opset_version()):
        known = f"the installed onnx package knows them up to {newest}"
        raise UnsupportedError(f"the model uses opset {opsets['']}, but {known}: upgrade onnx")
    return opsets


@lru_cache(maxsize=1024)
def find_schema(domain: str, type: str, opset: int) -> defs.OpSchema | None:
    """The operator as that opset defines it, if it can be mapped or expanded."""
    if (domain, type) in VENDOR_MAPPINGS:
        return _vendor_schema(domain, type)
    if type == "LayerNormalization":
        opset = max(opset, 17)  # ONNX Runtime's optimiser writes it into older models too
    try:
        schema = defs.get_schema(type, opset, domain)
    except (defs.SchemaError, TypeError):
        return None
    is_old = not domain and opset < _OLDEST_OPSET
    if is_old and defs.get_schema(type, _OLDEST_OPSET).since_version != schema.since_version:
        return None
    has_function = schema.has_function or schema.has_context_dependent_function  # type: ignore[attr-defined]
    return schema if mapping_of(schema) or has_function else None


def _vendor_schema(domain: str, type: str) -> defs.OpSchema:
    mapping, inputs, attributes = VENDOR_MAPPINGS[domain, type], [], []
    for each in [*inspect.signature(mapping.function).parameters.values()][1:]:
        kinds = get_args(each.annotation) if isinstance(each.annotation, UnionType) else [each.annotation]
        if each.kind is each.KEYWORD_ONLY:
            kind = _ATTRIBUTE_TYPES[kinds[0]]
            attributes.append(defs.OpSchema.Attribute(each.name, kind, required=each.default is each.empty))
        elif each.kind is each.VAR_KEYWORD:
            shared = defs.get_schema(mapping.like).attributes
            attributes += (shared[name] for name in shared.keys() & mapping.attributes)
        else:
            option, note = (_Option.Optional, _MAY_HAVE_GAPS) if NoneType in kinds else (_Option.Single, "")
            option = _Option.Variadic if each.kind is each.VAR_POSITIONAL else option
            inputs.append(
                defs.OpSchema.FormalParameter(each.name, "T", note, param_option=option, is_homogeneous=False)
            )
    return defs.OpSchema(
        type, domain, 1, inputs=inputs, type_constraints=[("T", [], "")], attributes=attributes
    )


def mapping_of(schema: defs.OpSchema) -> OpMapping | None:
    is_known = not schema.domain and schema.since_version <= NEWEST_OPSET
    return VENDOR_MAPPINGS.get((schema.domain, schema.name), MAPPINGS.get(schema.name) if is_known else None)


def defaults_of(schema: defs.OpSchema) -> dict[str, AttributeProto]:
    declared = schema.attributes.items()
    return {name: entry.default_value for name, entry in declared if entry.default_value.type}


def check_attributes(schema: defs.OpSchema, given: Mapping[str, AttributeProto]) -> None:
    declared = schema.attributes
    for name, attribute in given.items():
        if name not in declared:
            is_vendors = (schema.domain, schema.name) in VENDOR_MAPPINGS
            reason = "is not implemented" if is_vendors else "is unknown in this opset"
            raise UnsupportedError(f"attribute {name!r} {reason}")
        found = AttributeProto.AttributeType.Name(attribute.type)
        if found != (needed := declared[name].type.name):  # type: ignore[attr-defined]
            raise GeError(f"attribute {name!r} is of type {found}, but must be {needed}")
        if (schema.name, name) in _NOT_NEGATIVE and attribute.f < 0:
            raise UnsupportedError(f"attribute {name!r} is {attribute.f:g}, and must not be negative")
    for name, entry in declared.items():
        if entry.required and name not in given:
            raise GeError(f"the required attribute {name!r} is not set")


def check_inputs(schema: defs.OpSchema, inputs: Sequence[Spec | None]) -> None:
    """Refuse missing inputs, and mixed types that GE would silently promote."""
    if not schema.min_input <= len(inputs) <= schema.max_input:
        raise GeError(f"it has {len(inputs)} inputs, but the operator takes {_count_of_inputs(schema)}")
    formals = schema.inputs
    first: dict[str, Spec] = {}
    for index, spec in enumerate(inputs):
        formal = formals[min(index, len(formals) - 1)]
        if spec is None:
            # Exporters leave out the inputs of Resize that its first versions require but do not read.
            is_optional = formal.option == _Option.Optional or formal.description == _MAY_HAVE_GAPS
            if not is_optional and (schema.name != "Resize" or index == 0):
                raise GeError(f"input {formal.name!r} is missing")
        elif (schema.name, index, spec.dtype) == ("Conv", 2, DataType.DT_INT32):
            continue  # the bias of a quantised layer, which GE's operator checks
        elif formal.is_homogeneous and (other := first.setdefault(formal.type_str, spec)).dtype != spec.dtype:
            found = f"input {index} is {dtypes.name(spec.dtype)}"
            raise GeError(f"{found}, but must match an earlier one, a {dtypes.name(other.dtype)}")


def _count_of_inputs(schema: defs.OpSchema) -> str:
    least, most = schema.min_input, schema.max_input
    return str(least) if least == most else f"{least} to {most}" if most < 100 else f"at least {least}"


def defining_function(
    schema: defs.OpSchema, opset: int, node: NodeProto, inputs: Sequence[Spec | None]
) -> FunctionProto:
    """The function that ONNX defines this node by. Some depend on its attributes and input types."""
    fixed: list[int] = schema.function_opset_versions  # type: ignore[attr-defined]
    dependent: list[int] = schema.context_dependent_function_opset_versions  # type: ignore[attr-defined]
    versions = fixed + dependent
    encoded = b""
    if versions:
        version = max((each for each in versions if each <= opset), default=min(versions))
        if version in fixed:
            encoded = schema.get_function_with_opset_version(version)  # type: ignore[attr-defined]
        else:
            types = [(type_proto(spec) if spec else TypeProto()).SerializeToString() for spec in inputs]
            build = schema.get_context_dependent_function_with_opset_version  # type: ignore[attr-defined]
            encoded = build(version, node.SerializeToString(), types)
    function = FunctionProto.FromString(encoded)
    if not function.node:
        raise UnsupportedError("ONNX defines no function for these attributes and inputs")
    return function
