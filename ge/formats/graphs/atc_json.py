"""The JSON that ATC prints of a model. It follows the schema, but not protobuf's rules for JSON."""

import json
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from ...error import GeError
from ..schemas import ge_ir_pb2 as ir
from ..schemas import outline_pb2 as outline

WHY_UNRUNNABLE = (
    "ATC's JSON can be inspected but not run: it has lost the weights and rounded the attributes, and a "
    "compiled model's fused nodes no longer say what they compute. Use the .air file that ATC was given, or "
    "the ge_proto_*_PreRunBegin.txt that DUMP_GE_GRAPH=1 writes"
)


def read_atc_json(text: str) -> outline.Model:
    model = ir.ModelDef()
    try:
        # ATC leaves control characters in strings unescaped.
        _fill(model, json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        raise GeError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise GeError("the JSON nests too deeply to be a model") from None
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise GeError(f"this JSON is not a model as ATC prints it: {str(error)[:200]!r}") from None
    return outline.Model.FromString(model.SerializeToString(deterministic=True))


def _fill(message: Any, fields: dict[str, Any] | None) -> None:
    message.SetInParent()
    for name, value in (fields or {}).items():
        field = message.DESCRIPTOR.fields_by_name.get(name)
        # Bytes are printed as if they were text, which tensor data does not survive.
        if field is None or name == "data":
            continue
        target = getattr(message, name)
        if name == "attr":
            for entry in value or ():
                _fill(target[entry["key"]], entry.get("value"))
        elif field.message_type and hasattr(target, "add"):
            for element in value or ():
                _fill(target.add(), element)
        elif field.message_type:
            _fill(target, value)
        elif hasattr(target, "extend"):
            target.extend([_scalar(field, element) for element in value or ()])
        elif value is not None:
            setattr(message, name, _scalar(field, value))


def _scalar(field: Any, value: Any) -> Any:
    if field.type == FieldDescriptor.TYPE_BYTES:
        return value.encode(errors="surrogateescape")
    if field.type == FieldDescriptor.TYPE_FLOAT:
        return float("nan" if value is None else value)
    if field.enum_type and isinstance(value, str):
        return field.enum_type.values_by_name[value].number
    return value
