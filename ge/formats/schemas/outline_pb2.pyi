from ge.formats.schemas import ge_ir_pb2 as _ge_ir_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Model(_message.Message):
    __slots__ = ("graph", "attr")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    graph: _containers.RepeatedCompositeFieldContainer[Graph]
    attr: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, graph: _Optional[_Iterable[_Union[Graph, _Mapping]]] = ..., attr: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Graph(_message.Message):
    __slots__ = ("name", "input", "output", "op", "attr")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    name: str
    input: _containers.RepeatedScalarFieldContainer[str]
    output: _containers.RepeatedScalarFieldContainer[str]
    op: _containers.RepeatedCompositeFieldContainer[Op]
    attr: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, name: _Optional[str] = ..., input: _Optional[_Iterable[str]] = ..., output: _Optional[_Iterable[str]] = ..., op: _Optional[_Iterable[_Union[Op, _Mapping]]] = ..., attr: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Op(_message.Message):
    __slots__ = ("name", "type", "input", "attr", "input_desc", "output_desc", "subgraph_name")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    INPUT_DESC_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_DESC_FIELD_NUMBER: _ClassVar[int]
    SUBGRAPH_NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    input: _containers.RepeatedScalarFieldContainer[str]
    attr: _containers.RepeatedScalarFieldContainer[bytes]
    input_desc: _containers.RepeatedScalarFieldContainer[bytes]
    output_desc: _containers.RepeatedScalarFieldContainer[bytes]
    subgraph_name: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., input: _Optional[_Iterable[str]] = ..., attr: _Optional[_Iterable[bytes]] = ..., input_desc: _Optional[_Iterable[bytes]] = ..., output_desc: _Optional[_Iterable[bytes]] = ..., subgraph_name: _Optional[_Iterable[str]] = ...) -> None: ...

class Desc(_message.Message):
    __slots__ = ("name", "dtype", "shape", "layout", "attr")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    ATTR_FIELD_NUMBER: _ClassVar[int]
    name: str
    dtype: _ge_ir_pb2.DataType
    shape: _ge_ir_pb2.ShapeDef
    layout: str
    attr: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, name: _Optional[str] = ..., dtype: _Optional[_Union[_ge_ir_pb2.DataType, str]] = ..., shape: _Optional[_Union[_ge_ir_pb2.ShapeDef, _Mapping]] = ..., layout: _Optional[str] = ..., attr: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Entry(_message.Message):
    __slots__ = ("key", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: _ge_ir_pb2.AttrDef
    def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_ge_ir_pb2.AttrDef, _Mapping]] = ...) -> None: ...
