"""The trait `ties` of the operators that give positions: one is as right as another with the same value."""

from collections.abc import Mapping

import numpy as np

from ge.graph.casting import widen
from ge.graph.dtypes import Array
from ge.registry import Site
from ge.registry.traits import IsTied, Ties


def ranked(positions: int, axis: str) -> Ties:
    """For an operator whose output slot `positions` picks along the axis in the attribute or input `axis`."""

    def ties(
        site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], is_tied: IsTied
    ) -> dict[int, Array]:
        x, along, chosen = site.input("x").value, site.parameter(axis), dict(golden)
        if not x.ndim or site.attrs.get("stable"):
            return chosen
        if site.attrs.get("sorted") is False:
            chosen = _in_any_order(x, along, chosen, actual)
        if positions in actual:
            chosen[positions] = nearest_positions(x, along, chosen[positions], actual[positions], is_tied)
        return chosen

    return ties


def clipped(positions: Array, length: int) -> Array:
    """Whatever a device gave as positions, moved into range."""
    return np.asarray(np.clip(np.nan_to_num(widen(positions)), 0, length - 1), np.intp)


def nearest_positions(x: Array, axis: int, golden: Array, actual: Array, is_tied: IsTied) -> Array:
    """The device's positions where they pick values tied with the golden ones. None may come twice."""
    right, given = (at if at.ndim == x.ndim else np.expand_dims(at, axis) for at in (golden, actual))
    within = clipped(given, x.shape[axis])
    is_legal = is_tied(np.take_along_axis(x, within, axis), np.take_along_axis(x, right, axis))
    is_legal &= (within == given) & np.diff(np.sort(given, axis), axis=axis).all(axis, keepdims=True)
    return np.where(is_legal, within, right).astype(golden.dtype).reshape(golden.shape)


def _in_any_order(
    x: Array, axis: int, golden: Mapping[int, Array], actual: Mapping[int, Array]
) -> dict[int, Array]:
    """An unsorted TopK's values and positions, in the order that the device gave them."""
    given = np.take_along_axis(x, clipped(actual[1], x.shape[axis]), axis) if 1 in actual else actual[0]
    right = np.take_along_axis(x, golden[1], axis)
    ranks = np.argsort(np.argsort(widen(given), axis, kind="stable"), axis)
    order = np.take_along_axis(np.argsort(right, axis, kind="stable"), ranks, axis)
    return {slot: np.take_along_axis(array, order, axis) for slot, array in golden.items()}
