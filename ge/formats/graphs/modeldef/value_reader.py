"""Attributes and tensor descs, from their bytes in a file."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ....error import GeError, UnsupportedError, located
from ....graph import DataType, Format, NamedAttrs, Placement, Tensor, TensorDesc
from ....graph.attrs import AttrKind, EmptyList, OpaqueAttr
from ....graph.encoding import Bytes
from ....graph.limits import MAX_RANK
from ....graph.shape import UNKNOWN_RANK
from ...schemas import ge_ir_pb2 as ir
from ...schemas import outline_pb2 as outline
from .representation import ATTR_FIELDS, DESC_TYPES, TYPE_IS_UNDECLARED, PackedFormat

_KINDS = {fields.alone: kind for kind, fields in ATTR_FIELDS.items()}
_TYPES = {dtype.value: dtype for dtype in DataType}
_MAX_CACHED_SIZE = 1024


class PortDesc(NamedTuple):
    name: str
    desc: TensorDesc


class ValueReader:
    """Converts each distinct attribute and desc of one file once."""

    def __init__(self) -> None:
        self._entries: dict[bytes, tuple[str, Any]] = {}
        self._descs: dict[tuple[bytes, bool], PortDesc] = {}

    def attrs(self, entries: Iterable[bytes]) -> dict[str, Any]:
        attrs = {}
        for encoded in entries:
            is_small = len(encoded) <= _MAX_CACHED_SIZE
            key, value = (is_small and self._entries.get(encoded)) or self._entry(encoded, is_small)
            if value is not None:
                attrs[key] = value
        return attrs

    def port(self, encoded: bytes, *, is_computed: bool) -> PortDesc:
        """A port's name, which few files store in the desc, and a new copy of its desc."""
        known = self._descs.get((encoded, is_computed))
        if known is None:
            known = self._descs[encoded, is_computed] = self._port(encoded, is_computed)
        return PortDesc(known.name, known.desc.copy())

    def _entry(self, encoded: bytes, may_cache: bool) -> tuple[str, Any]:
        entry = outline.Entry.FromString(encoded)
        try:
            key, value = self.expand_attr(entry.key, self._value(entry.value))
        except GeError as error:
            raise located(f"attribute {entry.key!r}", error) from None
        # Tensors and descs have setters, so no two nodes may share one.
        first = value[0] if isinstance(value, list) and value else value
        if may_cache and not isinstance(first, Tensor | TensorDesc):
            self._entries[encoded] = key, value
        return key, value

    def expand_attr(self, key: str, value: Any) -> tuple[str, Any]:
        """A hook for files that compress the names and values of attributes."""
        return key, value

    def tensor_data(self, tensor: ir.TensorDef) -> Bytes:
        """A hook for files that keep a tensor's bytes outside the message."""
        return tensor.data

    def _value(self, attr: ir.AttrDef) -> Any:
        """None for an attribute with no value, which GE drops too."""
        field = attr.WhichOneof("value")
        value: Any = None
        if field in _KINDS:
            value = self._scalar(_KINDS[field], getattr(attr, field))
        elif field == "list":
            value = self._list(attr.list)
        elif field == "list_list_int":
            value = [list(row.list_i) for row in attr.list_list_int.list_list_i]
            value = value or EmptyList(AttrKind.LIST_LIST_INT)
        elif field == "list_list_float":
            rows = attr.list_list_float.list_list_f
            value = [list(row.list_f) or EmptyList(AttrKind.LIST_FLOAT) for row in rows]
            value = value or EmptyList(AttrKind.LIST_LIST_FLOAT)
        if value is None and (encoded := attr.SerializeToString(deterministic=True)):
            return OpaqueAttr(encoded)
        return value

    def _list(self, listed: ir.ListValue) -> list[Any] | None:
        for kind, fields in ATTR_FIELDS.items():
            if elements := getattr(listed, fields.listed):
                values = [self._scalar(kind, element) for element in elements]
                return None if None in values else values
        for kind, fields in ATTR_FIELDS.items():
            if listed.val_type == fields.val_type:
                return EmptyList(AttrKind(f"List{kind.value}"))
        return None if listed.ByteSize() else EmptyList(AttrKind.LIST_INT)

    def _scalar(self, kind: AttrKind, stored: Any) -> Any:
        match kind:
            case AttrKind.STRING:
                return stored.decode(errors="surrogateescape")
            case AttrKind.TYPE:
                return _TYPES.get(stored)
            case AttrKind.TENSOR_DESC:
                return self._desc(stored)
            case AttrKind.TENSOR:
                desc, data = self._desc(stored.desc), self.tensor_data(stored)
                return Tensor.wrap_bytes(data if len(data) or 0 in desc.shape else None, desc)
            case AttrKind.NAMED_ATTRS:
                values = {key: self._value(stored.attr[key]) for key in sorted(stored.attr)}
                return NamedAttrs(stored.name, {k: value for k, value in values.items() if value is not None})
        return stored

    def _desc(self, message: ir.TensorDescriptor) -> TensorDesc:
        return self.port(message.SerializeToString(deterministic=True), is_computed=False).desc

    def _port(self, encoded: bytes, is_computed: bool) -> PortDesc:
        message = outline.Desc.FromString(encoded)
        attrs = self.attrs(message.attr)
        dtype, shape = _data_type(message.dtype, attrs), _checked(message.shape.dim)
        has_origin_shape = attrs.pop("origin_shape_initialized", None)

        # Before inference, GE calls every tensor a float32 scalar and torchair often leaves the desc empty.
        is_placeholder = is_computed and dtype is DataType.DT_FLOAT and has_origin_shape is False
        if not shape and (is_placeholder or dtype is DataType.DT_UNDEFINED):
            dtype, shape = DataType.DT_UNDEFINED, list(UNKNOWN_RANK)
        if attrs.pop(TYPE_IS_UNDECLARED, None) and dtype is DataType.DT_FLOAT:
            dtype = DataType.DT_UNDEFINED

        desc = TensorDesc(shape, data_type=dtype)
        origin_shape = _take(attrs, "origin_shape", list)
        if origin_shape is not None and (origin_shape or has_origin_shape) and origin_shape != shape:
            desc.set_origin_shape(_checked(origin_shape))
        _set_formats(desc, message.layout, attrs)
        if attrs.get("placement") == Placement.PLACEMENT_DEVICE:
            desc.set_placement(Placement.PLACEMENT_DEVICE)
        desc.attrs = attrs
        name = message.name
        desc.unmodelled = unmodelled(message)
        return PortDesc(name, desc)


def unmodelled(message: outline.Model | outline.Graph | outline.Op | outline.Desc) -> bytes:
    """Clear the fields of `message` that the outline declares, and return the others as bytes."""
    for field in message.DESCRIPTOR.fields_by_name:
        message.ClearField(field)
    return message.SerializeToString()


def _take(attrs: dict[str, Any], key: str, kind: type) -> Any:
    value = attrs.pop(key, None)
    return value if isinstance(value, kind) else None


def _data_type(number: ir.DataType, attrs: dict[str, Any]) -> DataType:
    # Early releases had no numbers for some types, and named them in an attribute.
    override = _take(attrs, "__tensor_desc_data_type__", int)
    if override in _TYPES:
        return DataType.DT_DUAL if override == 13 else _TYPES[override]
    if number not in DESC_TYPES:
        raise UnsupportedError(f"a tensor has type number {number}, which ge-run does not know")
    return DESC_TYPES[number]


def _checked(dims: Iterable[Any]) -> list[int]:
    shape = list(dims)
    if len(shape) > MAX_RANK:
        raise GeError(f"a tensor has rank {len(shape)}, above the limit of {MAX_RANK}")
    if not all(type(dim) is int for dim in shape):
        raise GeError("a tensor's origin_shape is not a list of integers")
    if min(shape, default=0) < -1 and tuple(shape) != UNKNOWN_RANK:
        raise GeError(f"{shape} is not a shape: an unknown dim is -1, and an unknown rank is [-2]")
    return shape


def _set_formats(desc: TensorDesc, text: str, attrs: dict[str, Any]) -> None:
    layout = _layout(_take(attrs, "format_for_int", int), text) or PackedFormat(Format.FORMAT_ND)
    origin = _layout(_take(attrs, "origin_format_for_int", int), _take(attrs, "origin_format", str))
    if layout.format is Format.FORMAT_RESERVED and desc.data_type is DataType.DT_UNDEFINED:
        return  # the mark of an absent optional input
    desc.format, desc.sub_format, desc.c0 = layout
    if origin and origin.format is not layout.format:
        desc.set_origin_format(origin.format)


def _layout(number: int | None, text: str | None) -> PackedFormat | None:
    if number is not None:
        return PackedFormat.from_number(number)
    return PackedFormat.from_text(text) if text else None
