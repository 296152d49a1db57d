"""The description of a tensor: its shape, format and type, as stored and as the user sees it."""

from collections.abc import Iterable
from typing import Any, TypeVar

from .shape import Shape, describe
from .types import DataType, Format, Placement

_Member = TypeVar("_Member", DataType, Format, Placement)


def member(kind: type[_Member], value: object) -> _Member:
    """Return `value`, which must be a member of the enumeration `kind`."""
    if not isinstance(value, kind):
        raise TypeError(f"expected a {kind.__name__}, not {value!r}")
    return value


class TensorDesc:
    """A tensor's stored shape, format and type.

    The origin shape and format are the logical ones, before a device chose a blocked layout. Until they are
    set they follow the stored ones.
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
        self._format = member(Format, format)
        self._data_type = member(DataType, data_type)
        self.given_origin_shape: Shape | None = None
        self.given_origin_format: Format | None = None
        self._placement = Placement.PLACEMENT_HOST
        self.unmodelled = b""  # what a file held beyond this model, kept for the next save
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
        self._format = member(Format, format)
        return self

    def get_origin_format(self) -> Format:
        return self._format if self.given_origin_format is None else self.given_origin_format

    def set_origin_format(self, format: Format) -> "TensorDesc":
        self.given_origin_format = member(Format, format)
        return self

    def get_data_type(self) -> DataType:
        return self._data_type

    def set_data_type(self, data_type: DataType) -> "TensorDesc":
        self._data_type = member(DataType, data_type)
        return self

    def get_placement(self) -> Placement:
        return self._placement

    def set_placement(self, placement: Placement) -> "TensorDesc":
        self._placement = member(Placement, placement)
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
        twin = TensorDesc.__new__(TensorDesc)  # a large graph copies millions, all checked already
        twin._shape = Shape.__new__(Shape)
        twin._shape.extend(self._shape)
        twin._format, twin._data_type = self._format, self._data_type
        twin.given_origin_shape = None if self.given_origin_shape is None else Shape(self.given_origin_shape)
        twin.given_origin_format, twin._placement = self.given_origin_format, self._placement
        twin.sub_format, twin.c0 = self.sub_format, self.c0
        twin.attrs, twin.unmodelled = dict(self.attrs), self.unmodelled
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorDesc) and self._meaning() == other._meaning()

    def __repr__(self) -> str:
        return f"TensorDesc({describe(self._data_type, self._shape)}, {self._format.name})"

    def _meaning(self) -> tuple[object, ...]:
        layout = (self._format, self.sub_format, self.c0, self.origin_format)
        return (self._data_type, self._shape, self.origin_shape, layout)


def undeclared() -> TensorDesc:
    """The desc of a port about which nothing has been said."""
    return TensorDesc((-2,), data_type=DataType.DT_UNDEFINED)
