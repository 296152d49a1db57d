"""The standards by which a tensor passes or fails, and what each allows at a given precision."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..error import GeError
from ..graph import DataType, dtypes

STANDARDS = ("mixed", "mere", "close", "exact", "model")
MODEL_COSINE, MODEL_DISTANCE = 0.99, 0.05  # what Huawei advises for the outputs of a whole model


class _Precision(NamedTuple):
    dtype: DataType  # ULPs are measured in this type
    rtol: float
    atol: float
    cap: float
    threshold: float  # of the mere standard
    cap_ulps: int = 32


# Huawei's figures, from the finest precision to the coarsest. It publishes none for float64, where the cap is
# set so that it never rejects an element within tolerance.
_PRECISIONS = {
    "float64": _Precision(DataType.DT_DOUBLE, 1e-9, 1e-12, 1e-6, 1e-9, cap_ulps=2**24),
    "float32": _Precision(DataType.DT_FLOAT, 2**-10, 2**-16, 0.01, 2**-13),
    "hf32": _Precision(DataType.DT_FLOAT, 2**-9, 2**-10, 0.1, 2**-11),
    "float16": _Precision(DataType.DT_FLOAT16, 2**-9, 2**-9, 0.1, 2**-10),
    "bfloat16": _Precision(DataType.DT_BF16, 2**-6, 2**-6, 1.0, 2**-7),
    "float8_e4m3fn": _Precision(DataType.DT_FLOAT8_E4M3FN, 2**-2, 2**-4, 1.0, 2**-3),
    "float8_e5m2": _Precision(DataType.DT_FLOAT8_E5M2, 2**-1, 2**-3, 0.1, 2**-2),
}
_COMPONENTS = {"complex128": "float64", "complex64": "float32", "complex32": "float16"}
_MERE_FLOOR = 1e-7


@dataclass(frozen=True)
class Tolerance:
    """An element is within tolerance if `|actual - golden| <= atol + rtol * |golden|`."""

    standard: str
    precision: str | None = None  # None for integers, bools and strings
    rtol: float = 0.0
    atol: float = 0.0
    ulps: int = 0  # an error of up to this many ULP is within tolerance too
    exempt: float = 0.0  # the share of elements that may be out of tolerance
    cap: float = math.inf  # no error may exceed both this and `cap_ulps` ULP
    cap_ulps: int = 0
    mean: float | None = None  # the bound on the mean relative error

    @property
    def is_exact(self) -> bool:
        return not (self.rtol or self.atol or self.ulps)

    @property
    def dtype(self) -> DataType | None:
        """The type in which ULPs are measured."""
        if self.precision is None:
            return None
        known = _PRECISIONS.get(self.precision)
        return known.dtype if known else dtypes.parse(self.precision)

    def __str__(self) -> str:
        if self.standard == "model":
            return f"model: cosine above {MODEL_COSINE}, distance under {MODEL_DISTANCE}"
        if self.is_exact:
            return "exact"
        bounds = f"{self.ulps} ULP" if self.ulps else f"rtol {self.rtol:.3g}, atol {self.atol:.3g}"
        return bounds if self.standard == "custom" else f"{self.standard} at {self.precision}: {bounds}"


@dataclass(frozen=True)
class Criterion:
    """What the user asked for. With no standard, `rtol` and `atol` apply to all elements and default to 0."""

    standard: str | None = None
    rtol: float | None = None
    atol: float | None = None
    precision: str | None = None  # in place of the coarser of the two tensors' types

    def __post_init__(self) -> None:
        if self.standard not in (None, *STANDARDS):
            raise GeError(f"there is no standard {self.standard!r}: it must be one of {', '.join(STANDARDS)}")
        for name, bound in (("rtol", self.rtol), ("atol", self.atol)):
            if bound is not None and not 0 <= bound < math.inf:
                raise GeError(f"{name} is {bound}, but must be a finite number, 0 or more")
            if bound is not None and self.standard in ("mere", "exact", "model"):
                raise GeError(f"the standard {self.standard} has no {name}: give one or the other")
        if self.precision is not None:
            name = "hf32" if self.precision.lower() == "hf32" else _name(dtypes.parse(self.precision))
            if name not in _PRECISIONS:
                raise GeError(f"the precision is {name}, but must be one of {', '.join(_PRECISIONS)}")
            object.__setattr__(self, "precision", name)

    def tolerance(self, types: Iterable[DataType]) -> Tolerance:
        """The tolerance for two tensors that have, or were declared with, these types."""
        types = list(types)
        if not all(map(dtypes.is_inexact, types)):
            return Tolerance("exact")
        precision = self.precision or max(map(_name, types), key=_coarseness)
        if self.standard is None and (self.rtol, self.atol) != (None, None):
            return Tolerance("custom", precision, self.rtol or 0.0, self.atol or 0.0)
        tolerance = _of_standard(self.standard or "mixed", precision)
        return replace(
            tolerance,
            rtol=tolerance.rtol if self.rtol is None else self.rtol,
            atol=tolerance.atol if self.atol is None else self.atol,
        )


def _name(dtype: DataType) -> str:
    return _COMPONENTS.get(dtypes.name(dtype), dtypes.name(dtype))


def _coarseness(precision: str) -> int:
    return list(_PRECISIONS).index(precision) if precision in _PRECISIONS else len(_PRECISIONS)


def _of_standard(standard: str, precision: str) -> Tolerance:
    if standard == "model":
        # It judges the tensor as a whole. These bounds only choose the elements to count and show.
        row = _PRECISIONS.get(precision, _PRECISIONS["float8_e5m2"])
        return Tolerance(standard, precision, row.rtol, row.atol, exempt=1.0)
    if standard == "exact" or precision not in _PRECISIONS:
        # No standard covers the narrowest floats, where one step is a factor of up to two.
        return Tolerance("exact", precision)
    row = _PRECISIONS[precision]
    if standard == "mixed":
        return Tolerance(standard, precision, row.rtol, row.atol, 0, 0.01, row.cap, row.cap_ulps)
    if standard == "mere":
        greatest = 10 * row.threshold
        return Tolerance(standard, precision, greatest, greatest * _MERE_FLOOR, mean=row.threshold)
    if precision.startswith("float8"):
        return Tolerance(standard, precision, ulps=1, exempt=1e-3)
    loose = precision in ("float16", "bfloat16")
    return Tolerance(standard, precision, 1e-3 if loose else 1e-4, 1e-8, exempt=1e-3 if loose else 1e-4)
