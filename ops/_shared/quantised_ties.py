"""The trait `ties` of quantising operators: what a device may give otherwise than the reference."""

import math
from collections.abc import Mapping

import numpy as np

from ge.graph import DataType, dtypes
from ge.graph.casting import widen
from ge.graph.dtypes import Array
from ge.registry import Site, TensorType
from ge.registry.traits import IsTied

from .quantisation import FLOAT8

_QUANTISED = TensorType(
    DataType.DT_INT4, DataType.DT_INT8, DataType.DT_UINT8, FLOAT8, DataType.DT_FLOAT4_E2M1
)
# Kernels divide by a scale or multiply by its inverse, which moves the few values that lie near a tie.
_SHARE_NEAR_TIES = 0.01


def one_step_off(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], _: IsTied
) -> dict[int, Array]:
    """A few quantised values may be one step off."""
    chosen = dict(golden)
    for slot, given in actual.items():
        chosen[slot] = np.where(
            _near_ties(golden[slot], given), given.astype(golden[slot].dtype), golden[slot]
        )
    return chosen


def _near_ties(golden: Array, actual: Array) -> Array:
    dtype = dtypes.from_numpy(actual.dtype)
    if dtype not in _QUANTISED or golden.dtype != actual.dtype:
        return np.zeros((), bool)
    first, second = (widen(x) if dtypes.is_integer(dtype) else x.view(np.uint8) for x in (golden, actual))
    is_next = (np.abs(first.astype(np.int16) - second) == 1) & np.isfinite(widen(actual))
    return np.asarray(is_next & (is_next.sum() <= math.ceil(_SHARE_NEAR_TIES * is_next.size)))
