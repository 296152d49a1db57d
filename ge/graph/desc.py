"""The description of a tensor: its shape, format and type, as stored and as the user sees it."""

from collections.abc import Iterable
from typing import Any, TypeVar

from .shape import Shape, describe
from .types import DataType, Format, Placement

_T = TypeVar("_T")


def require_type(kind: type[_T], value: object) -> _T:
    """Return `value`, which must be an instance of `kind`."""
    if not isinstance(value, kind):
        raise TypeError(f"expected a {kind.__name__}, not {value!r}")
    return value


def require_str(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what} is a str, not {value!r}")
    return value


class TensorDesc:
    """A tensor's stored shape, format and type.

    The origin shape and format are the logical ones, before a device chose a blocked layout. Until they are
    set they equal the stored ones.
    """

    __slots__ = (
        "_data_type",
        "_format",
        "_placement",
        "_shape",
        "attrs",
        "c0",
        "given_origin_format",
        "given_origin_shape",
        "sub_format",
        "unmodelled",
    )

    def __init__(
        self,
        shape: Iterable[int] | None = None,
        format: Format = Format.FORMAT_ND,
        data_type: DataType = DataType.DT_FLOAT,
    ) -> None:
        self._shape = Shape(shape)
        self._format = require_type(Format, format)
        self._data_type = require_type(DataType, data_type)
        self.given_origin_shape: Shape | None = None  # None until `set_origin_shape`
        self.given_origin_format: Format | None = None  # None until `set_origin_format`
        self._placement = Placement.PLACEMENT_HOST
        self.unmodelled = b""  # file fields that ge-run does not use, kept for saving
        self.sub_format = 0  # the group count of a blocked filter
        self.c0 = 0  # the block width of a blocked layout; 0 is the type's default
        self.attrs: dict[str, Any] = {}

    def get_shape(self) -> Shape:
        return self._shape

    def set_shape(self, shape: Iterable[int]) -> "TensorDesc":
        self._shape = Shape(shape)
        return self

    def get_origin_shape(self) -> Shape:
        return self._shape if self.given_origin_shape is None else self.given_origin_shape

    def set_origin_shape(self, shape: Iterable[int]) -> "TensorDesc":
        self.given_origin_shape = Shape(shape)
        return self

    def get_format(self) -> Format:
        return self._format

    def set_format(self, format: Format) -> "TensorDesc":
        self._format = require_type(Format, format)
        return self

    def get_origin_format(self) -> Format:
        return self._format if self.given_origin_format is None else self.given_origin_format

    def set_origin_format(self, format: Format) -> "TensorDesc":
        self.given_origin_format = require_type(Format, format)
        return self

    def get_data_type(self) -> DataType:
        return self._data_type

    def set_data_type(self, data_type: DataType) -> "TensorDesc":
        self._data_type = require_type(DataType, data_type)
        return self

    def get_placement(self) -> Placement:
        return self._placement

    def set_placement(self, placement: Placement) -> "TensorDesc":
        self._placement = require_type(Placement, placement)
        return self

    @property
    def shape(self) -> Shape:
        return self.get_shape()

    @shape.setter
    def shape(self, value: Iterable[int]) -> None:
        self.set_shape(value)

    @property
    def origin_shape(self) -> Shape:
        return self.get_origin_shape()

    @origin_shape.setter
    def origin_shape(self, value: Iterable[int]) -> None:
        self.set_origin_shape(value)

    @property
    def format(self) -> Format:
        return self.get_format()

    @format.setter
    def format(self, value: Format) -> None:
        self.set_format(value)

    @property
    def origin_format(self) -> Format:
        return self.get_origin_format()

    @origin_format.setter
    def origin_format(self, value: Format) -> None:
        self.set_origin_format(value)

    @property
    def data_type(self) -> DataType:
        return self.get_data_type()

    @data_type.setter
    def data_type(self, value: DataType) -> None:
        self.set_data_type(value)

    @property
    def placement(self) -> Placement:
        return self.get_placement()

    @placement.setter
    def placement(self, value: Placement) -> None:
        self.set_placement(value)

    def copy(self) -> "TensorDesc":
        copy = TensorDesc.__new__(TensorDesc)  # a large graph copies millions, all checked already
        copy._shape = Shape.__new__(Shape)
        copy._shape.extend(self._shape)
        copy._format, copy._data_type = self._format, self._data_type
        copy.given_origin_shape = None if self.given_origin_shape is None else Shape(self.given_origin_shape)
        copy.given_origin_format, copy._placement = self.given_origin_format, self._placement
        copy.sub_format, copy.c0 = self.sub_format, self.c0
        copy.attrs, copy.unmodelled = dict(self.attrs), self.unmodelled
        return copy

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorDesc) and self._compared_fields() == other._compared_fields()

    def __repr__(self) -> str:
        return f"TensorDesc({describe(self._data_type, self._shape)}, {self._format.name})"

    def _compared_fields(self) -> tuple[object, ...]:
        layout = (self._format, self.sub_format, self.c0, self.origin_format)
        return (self._data_type, self._shape, self.origin_shape, layout)


def undeclared() -> TensorDesc:
    """A desc with no type and an unknown rank."""
    return TensorDesc((-2,), data_type=DataType.DT_UNDEFINED)
