"""Attributes and tensor descs, as the bytes of a file."""

from collections.abc import Mapping
from typing import Any

from ....error import GeError
from ....graph import DataType, Format, TensorDesc
from ....graph.attrs import AttrKind, OpaqueAttr, kind_of
from ....graph.limits import MAX_RANK
from ....graph.shape import UNKNOWN_RANK
from ...schemas import ge_ir_pb2 as ir
from ...schemas import outline_pb2 as outline
from .representation import ATTR_FIELDS, DESC_NUMBERS, TYPE_IS_UNDECLARED, PackedFormat

_ON_DEVICE = ir.TensorDescriptor(device_type="NPU").SerializeToString()


class ValueWriter:
    """Encodes each distinct attribute and desc of one file once. Equal values give equal bytes."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, int], tuple[Any, bytes]] = {}
        self._descs: dict[tuple[object, ...], bytes] = {}

    def attrs(self, attrs: Mapping[str, Any]) -> list[bytes]:
        return [self._entry(key, attrs[key]) for key in sorted(attrs)]

    def desc(self, desc: TensorDesc, *, is_computed: bool = False, is_absent: bool = False) -> bytes:
        identity = (
            *(is_computed, is_absent, desc.data_type, desc.placement, desc.unmodelled),
            *(desc.format, desc.origin_format, desc.sub_format, desc.c0),
            *(tuple(desc.shape), tuple(desc.origin_shape), *self.attrs(desc.attrs)),
        )
        if identity not in self._descs:
            self._descs[identity] = self._encode_desc(desc, is_computed, is_absent)
        return self._descs[identity]

    def _encode_desc(self, desc: TensorDesc, is_computed: bool, is_absent: bool) -> bytes:
        dtype, shape, attrs = desc.data_type, list(desc.shape), dict(desc.attrs)
        if len(shape) > MAX_RANK:
            raise GeError(f"a tensor has rank {len(shape)}, above the limit of {MAX_RANK}")
        layout, origin = PackedFormat(desc.format, desc.sub_format, desc.c0), PackedFormat(desc.origin_format)
        is_described = True
        if dtype is DataType.DT_UNDEFINED:
            # GE wants a type on every port that is in use, and its own placeholder is a float32 scalar.
            if is_absent:
                is_described, layout = False, PackedFormat(Format.FORMAT_RESERVED)
            elif is_computed and tuple(shape) == UNKNOWN_RANK:
                is_described, dtype = False, DataType.DT_FLOAT
            else:
                attrs[TYPE_IS_UNDECLARED], dtype = True, DataType.DT_FLOAT
        attrs |= {
            "format_for_int": layout.number,
            "origin_format": origin.text,
            "origin_format_for_int": origin.number,
            "origin_shape_initialized": is_described,
        }
        if is_described:
            attrs["origin_shape"] = list(desc.origin_shape)
        if is_described or desc.placement or "placement" in attrs:
            attrs["placement"] = int(desc.placement)
        message = outline.Desc(
            dtype=DESC_NUMBERS[dtype],
            shape=ir.ShapeDef(dim=shape if is_described else []),
            layout=layout.text,
            attr=self.attrs(attrs),
        )
        return message.SerializeToString() + (desc.unmodelled or _ON_DEVICE)

    def _entry(self, key: str, value: Any) -> bytes:
        # `id` is fast and separates 0.0 from -0.0 and 1 from True. Keeping the value stops reuse of its id.
        if known := self._entries.get((key, id(value))):
            return known[1]
        try:
            entry = outline.Entry(key=key)
            self._fill(entry.value, value)
        except (TypeError, ValueError) as error:
            raise GeError(f"attribute {key!r} cannot be saved: {error}") from None
        encoded: bytes = entry.SerializeToString(deterministic=True)
        if not entry.value.HasField("t"):
            self._entries[key, id(value)] = value, encoded
        return encoded

    def _fill(self, attr: ir.AttrDef, value: Any) -> None:
        if isinstance(value, OpaqueAttr):
            attr.MergeFromString(value.encoded)
            return
        kind = kind_of(value)
        if kind is AttrKind.LIST_LIST_INT:
            attr.list_list_int.CopyFrom(ir.ListListInt(list_list_i=[{"list_i": row} for row in value]))
        elif kind is AttrKind.LIST_LIST_FLOAT:
            attr.list_list_float.CopyFrom(ir.ListListFloat(list_list_f=[{"list_f": row} for row in value]))
        elif element := kind.element:
            attr.list.val_type = ATTR_FIELDS[element].val_type
            getattr(attr.list, ATTR_FIELDS[element].listed).extend(
                self._stored(element, item) for item in value
            )
        elif kind in (AttrKind.TENSOR, AttrKind.TENSOR_DESC, AttrKind.NAMED_ATTRS):
            getattr(attr, ATTR_FIELDS[kind].alone).CopyFrom(self._stored(kind, value))
        else:
            setattr(attr, ATTR_FIELDS[kind].alone, self._stored(kind, value))

    def _stored(self, kind: AttrKind, value: Any) -> Any:
        match kind:
            case AttrKind.STRING:
                return value.encode(errors="surrogateescape")
            case AttrKind.TENSOR_DESC:
                return ir.TensorDescriptor.FromString(self.desc(value))
            case AttrKind.TENSOR:
                desc = self._stored(AttrKind.TENSOR_DESC, value.get_tensor_desc())
                return ir.TensorDef(desc=desc, data=bytes(value.to_bytes()) if value.has_data else b"")
            case AttrKind.NAMED_ATTRS:
                group = ir.NamedAttrs(name=value.name)
                for key, member in value.attrs.items():
                    self._fill(group.attr[key], member)
                return group
        return value
