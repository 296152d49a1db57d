"""A tensor that a graph under construction will compute."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..error import GeError
from ..graph import DataType, Format, Port, Tensor, TensorDesc
from ..graph.node import CONST_TYPES

if TYPE_CHECKING:
    from .graph_builder import GraphBuilder

__all__ = ["TensorHolder", "TensorLike"]

TensorLike: TypeAlias = "TensorHolder | Tensor | np.ndarray[Any, Any] | np.generic | float | Sequence[Any]"


class TensorHolder:
    """One output of one node. Arithmetic on it adds nodes to its builder."""

    __array_ufunc__ = None  # so that `array + holder` comes to __radd__

    def __init__(self, builder: "GraphBuilder", port: Port) -> None:
        self._builder, self._port = builder, port

    @property
    def name(self) -> str:
        return self._port.node.name

    def __repr__(self) -> str:
        return f"TensorHolder({self._port})"

    def get_owner_builder(self) -> "GraphBuilder":
        return self._builder

    def set_data_type(self, data_type: DataType) -> "TensorHolder":
        return self._declare(self._desc().set_data_type(data_type))

    def set_format(self, format: Format) -> "TensorHolder":
        return self._declare(self._desc().set_format(format))

    def set_shape(self, shape: Iterable[int]) -> "TensorHolder":
        return self._declare(self._desc().set_shape(shape))

    def add(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Add", self, other)

    def sub(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Sub", self, other)

    def mul(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Mul", self, other)

    def div(self, other: TensorLike) -> "TensorHolder":
        """GE's Div, which floors integers."""
        return self._combine("Div", self, other)

    __add__, __sub__, __mul__, __truediv__ = add, sub, mul, div

    def __radd__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Add", other, self)

    def __rsub__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Sub", other, self)

    def __rmul__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Mul", other, self)

    def __rtruediv__(self, other: TensorLike) -> "TensorHolder":
        return self._combine("Div", other, self)

    def _combine(self, type: str, *operands: TensorLike) -> "TensorHolder":
        builder = self._builder
        return TensorHolder(builder, Port(builder._add(type, [builder._port(each) for each in operands])))

    def _desc(self) -> TensorDesc:
        return self._port.node.get_output_desc(self._port.slot)

    def _declare(self, desc: TensorDesc) -> "TensorHolder":
        node, slot = self._builder._port(self)
        if node.type in CONST_TYPES and (desc.data_type, desc.shape) != (
            self._desc().data_type,
            self._desc().shape,
        ):
            raise GeError(f"{node} has the type and shape of its value: use Cast or Reshape")
        node.update_output_desc(slot, desc)
        return self
