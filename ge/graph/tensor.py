"""A tensor: values with a description."""

import math
import os
from collections.abc import Iterable
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from ..error import GeError
from . import dtypes, encoding
from .casting import cast, widen
from .desc import TensorDesc, require_type
from .dtypes import Array
from .shape import Shape, describe
from .types import DataType, Format, Placement


class Tensor:
    """Values from a list, a numpy array or a raw `.bin` file.

    An array keeps its own type and shape unless others are given, and is not copied. A list or a file is
    float32 unless `data_type` says otherwise.
    """

    __slots__ = ("_data_type", "_desc", "held_array", "held_bytes")

    held_array: "Array | None"  # in host or device memory; None until `held_bytes` is decoded
    held_bytes: "encoding.Bytes | None"  # the encoded values, if they came from a graph file
    _data_type: DataType
    _desc: TensorDesc | None  # made on first need: most results are only asked for their array

    def __init__(
        self,
        data: Any = None,
        file_path: str | os.PathLike[str] | None = None,
        data_type: DataType | None = None,
        format: Format = Format.FORMAT_ND,
        shape: Iterable[int] | None = None,
        placement: Placement = Placement.PLACEMENT_HOST,
    ) -> None:
        if data is not None and file_path is not None:
            raise GeError("a Tensor takes data or file_path, not both")
        if isinstance(data, Tensor):
            data = data.numpy()
        if data_type is None:
            is_array = isinstance(data, np.ndarray | np.generic)
            data_type = dtypes.from_numpy(data.dtype) if is_array else DataType.DT_FLOAT
        self._data_type = require_type(DataType, data_type)
        self.held_array = self.held_bytes = None
        dims = None if shape is None else Shape(shape)
        if data is not None:
            self.held_array = _reshaped(_converted(data, data_type), dims)
        elif file_path is not None:
            self.held_array = _read(file_path, data_type, dims)
        self._desc = TensorDesc(dims if self.held_array is None else self.held_array.shape, format, data_type)
        if require_type(Placement, placement) is Placement.PLACEMENT_DEVICE:
            self.to_device()

    @classmethod
    def wrap(cls, array: Array, data_type: DataType, desc: TensorDesc | None = None) -> "Tensor":
        """A tensor that uses `array` and `desc` without copying or checking them."""
        tensor = cls.__new__(cls)
        tensor.held_array, tensor.held_bytes, tensor._data_type, tensor._desc = array, None, data_type, desc
        return tensor

    @classmethod
    def wrap_bytes(cls, encoded: "encoding.Bytes | None", desc: TensorDesc) -> "Tensor":
        """A tensor of a file's bytes. They are decoded on first use, so any type can be loaded and saved."""
        tensor = cls.__new__(cls)
        tensor.held_array, tensor.held_bytes = None, encoded
        tensor._data_type, tensor._desc = desc.data_type, desc
        return tensor

    @property
    def has_data(self) -> bool:
        """False if there is only a desc, such as a weight that was stripped from a dump."""
        return self.held_array is not None or self.held_bytes is not None

    def numpy(self) -> Array:
        """The values, as an array that shares a host tensor's memory. A device tensor's are copied."""
        return self._downloaded() if self.is_on_device else self.memory()

    def to_device(self) -> "Tensor":
        """Move the values to the npu device's memory, where a run reads them with no further copy."""
        if self.has_data and not self.is_on_device:
            from ..devices.npu.runtime.transfers import upload

            self.held_array, self.held_bytes = upload(self.memory()), None
        self.own_desc().set_placement(Placement.PLACEMENT_DEVICE)
        return self

    def to_host(self) -> "Tensor":
        """Move the values to host memory."""
        if self.has_data and self.is_on_device:
            self.held_array, self.held_bytes = self.numpy(), None
        self.own_desc().set_placement(Placement.PLACEMENT_HOST)
        return self

    @property
    def is_on_device(self) -> bool:
        # A file's bytes are on the host, wherever its desc says that they will be.
        is_placed = self._desc is not None and self._desc.placement is Placement.PLACEMENT_DEVICE
        return is_placed and self.held_bytes is None

    def _downloaded(self, numbers: "Array | None" = None) -> Array:
        from ..devices.npu.runtime.transfers import download

        return download(self.memory(), numbers)

    def memory(self) -> Array:
        """The array that holds the values, on the host or on the device."""
        if self.held_array is None:
            if self.held_bytes is None:
                raise GeError(f"this {describe(self._data_type, self.shape)} tensor holds no data")
            self.held_array = encoding.decode(self.held_bytes, self._data_type, self.shape)
        return self.held_array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.numpy(), dtype=dtype, copy=copy)

    def to_bytes(self) -> "encoding.Bytes":
        """The values as a file stores them."""
        return encoding.encode(self.numpy()) if self.held_bytes is None else self.held_bytes

    def take(self, numbers: Array) -> Array:
        """The elements with these numbers in storage. No other is read."""
        if self.held_array is None and self.held_bytes is not None:
            return encoding.decode_some(self.held_bytes, self._data_type, self.shape, numbers)
        if self.is_on_device:
            return self._downloaded(numbers)
        return np.asarray(self.memory().flat[numbers])

    def get_data(self) -> Any:
        """The values as nested lists of Python numbers."""
        return widen(self.numpy()).tolist()

    def get_tensor_desc(self) -> TensorDesc:
        return self.own_desc().copy()

    def get_shape(self) -> Shape:
        return Shape(self.own_desc().shape)

    def get_format(self) -> Format:
        return Format.FORMAT_ND if self._desc is None else self._desc.format

    def set_format(self, format: Format) -> "Tensor":
        """Relabel the axes. No value moves."""
        self.own_desc().set_format(format)
        return self

    def get_data_type(self) -> DataType:
        return self._data_type

    def set_data_type(self, data_type: DataType) -> "Tensor":
        """Read the same bytes as another type, as GE does. No value is converted."""
        self.own_desc().set_data_type(data_type)
        if self.has_data and data_type is not self._data_type:
            self.held_array, self.held_bytes = None, self.to_bytes()
        self._data_type = data_type
        return self

    def get_placement(self) -> Placement:
        return Placement.PLACEMENT_HOST if self._desc is None else self._desc.placement

    @property
    def data(self) -> Any:
        return self.get_data()

    @property
    def shape(self) -> Shape:
        return self.get_shape()

    @property
    def format(self) -> Format:
        return self.get_format()

    @property
    def data_type(self) -> DataType:
        return self._data_type

    @property
    def placement(self) -> Placement:
        return self.get_placement()

    def __repr__(self) -> str:
        return f"Tensor({describe(self._data_type, self.shape)}, {self.format.name})"

    def __str__(self) -> str:
        """The description, and the values as numpy abridges them."""
        return f"{self!r}\n{widen(self.numpy())}" if self.has_data else repr(self)

    def own_desc(self) -> TensorDesc:
        """The desc itself, not a copy: changing it changes the tensor."""
        if self._desc is None:
            self._desc = TensorDesc(self.numpy().shape, data_type=self._data_type)
        return self._desc


def _converted(data: Any, dtype: DataType) -> Array:
    """`data` as an array of `dtype`. Floats may round; any other change of value is refused."""
    if isinstance(data, str | bytes | dict | set):
        raise TypeError(f"a Tensor's data is a list or an array, not {type(data).__name__}")
    try:
        given = encoding.native(np.asarray(data))
        if dtypes.is_integer(dtype) and given.dtype == np.float64 and isinstance(data, list):
            # numpy makes floats of a list that mixes small integers with ones above int64's range.
            exact = np.array(data, object)
            given = exact.astype(np.uint64) if all(type(v) is int for v in exact.flat) else given
        if given.dtype == dtypes.to_numpy(dtype):
            return given
        if given.dtype.kind in "OSU" and dtype is not DataType.DT_STRING:
            _require_numbers(given)
        if dtype is DataType.DT_BF16 and given.dtype == np.uint16:
            raise GeError("uint16 data for a bfloat16 Tensor may be numbers or bits: use astype or view")
        array = cast(given, dtype)
    except (ValueError, OverflowError) as error:
        raise GeError(f"the data cannot be held as {dtypes.name(dtype)}: {error}") from None
    rounds = dtypes.is_complex(dtype) or (dtypes.is_float(dtype) and given.dtype.kind != "c")
    if not rounds and (changed := np.flatnonzero(widen(array) != widen(given))).size:
        raise GeError(f"element {changed[0]} is {given.flat[changed[0]]}, which is no {dtypes.name(dtype)}")
    return array


def _require_numbers(given: Array) -> None:
    """numpy would read None as NaN, and text as a number."""
    for element in given.ravel().tolist():
        if not isinstance(element, Number | np.bool_):
            raise TypeError(f"a Tensor's data are numbers, not {element!r:.60}")


def _reshaped(array: Array, shape: Shape | None) -> Array:
    if shape is None:
        return array
    if shape.is_unknown_shape() or math.prod(shape) != array.size:
        raise GeError(f"the data has {array.size} elements, which do not fill shape {shape}")
    return array.reshape(shape)


def _read(path: str | os.PathLike[str], dtype: DataType, shape: Shape | None) -> Array:
    from ..formats.tensors.tensor_file import open_tensor

    stored = open_tensor(Path(path)).as_type(dtype)
    if stored.held_as is None:
        return stored.described(TensorDesc([-1] if shape is None else shape, data_type=dtype)).array()
    if stored.dtype is not dtype:
        found = f"{stored.name} is an .npy file of {stored.held_as}"
        raise GeError(f"{found}, but the Tensor is {dtypes.name(dtype)}: give its data_type")
    return _reshaped(stored.array(), shape)
