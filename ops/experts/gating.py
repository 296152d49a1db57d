"""Choosing each token's experts from the router's logits. Of equal scores, the lower index wins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.casting import widen
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, infer, reg_op
from ge.registry.traits import IsTied, unless

from .._shared.ties import clipped, nearest_positions
from ..nn.activation import sigmoid
from .operands import as_shape

FAMILY = "experts"
_INT32 = DataType.DT_INT32
_SCORE_ERROR = 2.0**-21  # relative: a few roundings of the float32 in which a device computes its scores


def _softmax(x: Array) -> Array:
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def _largest(scores: Array, count: int) -> Array:
    return np.argsort(-scores, kind="stable")[..., :count]


class _Gate:
    """The steps that all three types share. An attribute that a type lacks switches its step off."""

    def __init__(self, x: Array, bias: Array | None, attrs: Mapping[str, Any]) -> None:
        self._x, self._attrs = x, attrs
        self.probabilities = sigmoid(x) if attrs.get("norm_type") else _softmax(x)
        scores = x if attrs.get("renorm") else self.probabilities
        scores = scores if bias is None else scores + as_shape(bias, x.shape[-1:], "bias")
        count = attrs.get("group_count", 1)
        self.groups = scores.reshape(*x.shape[:-1], count, x.shape[-1] // count)
        summed = 1 + attrs.get("group_select_mode", 0)
        self.group_scores = np.sort(self.groups)[..., -summed:].sum(-1)
        self.best_groups = _largest(self.group_scores, attrs.get("k_group", 1))

    def scores(self, groups: Array) -> Array:
        """Each expert's score, or -inf outside these groups."""
        is_kept = np.zeros(self.group_scores.shape, bool)
        np.put_along_axis(is_kept, groups, True, -1)
        return np.where(is_kept[..., None], self.groups, -np.inf).reshape(self._x.shape)

    def weights(self, experts: Array) -> Array:
        if self._attrs.get("renorm"):
            return _softmax(np.take_along_axis(self._x, experts, -1))
        y = np.take_along_axis(self.probabilities, experts, -1)
        if self._attrs.get("norm_type"):
            y = y / (y.sum(-1, keepdims=True) + self._attrs["eps"])
        return y * float(self._attrs.get("routed_scaling_factor", 1))

    def choice(self, finished: Array | None = None) -> tuple[Array, Array]:
        """The weights and the experts."""
        experts = _largest(self.scores(self.best_groups), self._attrs["k"])
        if finished is None:
            return self.weights(experts), experts
        finished = as_shape(finished, self._x.shape[:-1], "finished")[..., None]
        return self.weights(experts), np.where(finished, self._x.shape[-1], experts)


def _ties(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], is_tied: IsTied
) -> dict[int, Array]:
    """A device may take any of the groups, and then any of the experts, whose scores it cannot tell apart."""
    if 1 not in actual:
        return dict(golden)

    def is_near(a: Array, b: Array) -> Array:
        return np.asarray(is_tied(a, b) | np.isclose(a, b, _SCORE_ERROR, 0))

    x = widen(site.input("x").value)
    bias = site.input("bias") if "bias" in site.operator.input_index else None
    gate = _Gate(x, bias and widen(bias.value), site.attrs)
    is_used = np.zeros(gate.group_scores.shape, bool)
    np.put_along_axis(is_used, clipped(actual[1], x.shape[-1]) // gate.groups.shape[-1], True, -1)
    last = np.take_along_axis(gate.group_scores, gate.best_groups[..., -1:], -1)
    levelled = np.where(is_near(gate.group_scores, last), last, gate.group_scores)
    # Of tied groups, first those that the device used, then those that would have offered it least.
    order = np.lexsort((np.where(is_used, -np.inf, gate.groups.max(-1)), -levelled))
    scores = gate.scores(order[..., : gate.best_groups.shape[-1]])
    experts = nearest_positions(scores, -1, _largest(scores, site.attrs["k"]), actual[1], is_near)
    is_right = (experts == actual[1]).all(-1, keepdims=True) & (golden[1] < x.shape[-1])
    chosen = enumerate((gate.weights(experts), experts))
    return {**golden, **{at: np.where(is_right, y.astype(golden[at].dtype), golden[at]) for at, y in chosen}}


def _chosen_shape(x: Spec, k: int, k_group: int = 1, group_count: int = 1) -> tuple[int, ...]:
    if x.rank < 2:
        raise GeError(f"x is {x}, but must have an axis of tokens and then one of experts")
    if not 1 <= k_group <= group_count or max(x.dims[-1], 0) % group_count:
        raise GeError(f"x is {x}, whose experts do not form {group_count} groups, with {k_group} to keep")
    offered = x.dims[-1] // group_count * k_group
    if k < 1 or (x.dims[-1] != UNKNOWN_DIM and k > offered):
        raise GeError(f"k is {k}, but must be from 1 to the {offered} experts that a token can choose from")
    return (*x.dims[:-1], k)


_X = Input("x", TensorType.FLOAT)
_FINISHED = OptionalInput("finished", TensorType.BOOL)
_CHOICE = Output("y", TensorType.FLOAT), Output("expert_idx", _INT32)


@reg_op(
    "MoeGatingTopKSoftmax",
    *(_X, _FINISHED, *_CHOICE, Output("row_idx", _INT32), Attr("k", int)),
    infer=infer.shaped(lambda x, *, k: _chosen_shape(x, k), dtype=("x", _INT32, _INT32)),
    kind="sort",
    ties=_ties,
)
def gating_top_k_softmax(x: Array, finished: Array | None, **attrs: Any) -> tuple[Array, Array, Array]:
    """The `k` largest values of a softmax over the experts, in descending order and not renormalised.

    A finished token gets the number of experts as its index. `row_idx` numbers the choices column by column.
    """
    y, experts = _Gate(x, None, attrs).choice(finished)
    return y, experts, np.arange(y.size).reshape(y.shape[-1], y.size // y.shape[-1]).T.reshape(y.shape)


def _gives_softmax(attrs: Mapping[str, Any]) -> bool:
    return attrs["output_softmax_result_flag"] and not attrs["renorm"]


def _v2_shapes(x: Spec, *, k: int, **attrs: Any) -> list[tuple[int, ...]]:
    return [*[_chosen_shape(x, k)] * 2, x.dims if _gives_softmax(attrs) else (0,)]


@reg_op(
    "MoeGatingTopKSoftmaxV2",
    *(
        _X,
        _FINISHED,
        *_CHOICE,
        Output("softmax_result", TensorType.FLOAT),
    ),
    Attr("k", int),
    Attr("renorm", int, 0, choices=(0, 1)),
    Attr("output_softmax_result_flag", bool, False),
    infer=infer.shaped(_v2_shapes, dtype=("x", _INT32, DataType.DT_FLOAT)),
    kind="sort",
    ties=_ties,
    switched_off=lambda site: [] if _gives_softmax(site.attrs) else ["softmax_result"],
)
def gating_top_k_softmax_v2(x: Array, finished: Array | None, **attrs: Any) -> tuple[Array, Array, Array]:
    """As MoeGatingTopKSoftmax. With `renorm`, the softmax is over the `k` largest logits alone."""
    gate = _Gate(x, None, attrs)
    return *gate.choice(finished), gate.probabilities if _gives_softmax(attrs) else np.zeros(0, x.dtype)


def _grouped_shapes(x: Spec, *, k: int, k_group: int, group_count: int) -> list[tuple[int, ...]]:
    return [*[_chosen_shape(x, k, k_group, group_count)] * 2, x.dims]


@reg_op(
    "MoeGatingTopK",
    *(_X, OptionalInput("bias", TensorType.FLOAT), *_CHOICE),
    Output("out", TensorType.FLOAT),
    *(Attr("k", int), Attr("k_group", int, 1), Attr("group_count", int, 1)),
    Attr("group_select_mode", int, 0, choices=(0, 1)),
    Attr("renorm", int, 0, choices=(0,)),
    Attr("norm_type", int, 0, choices=(0, 1)),
    Attr("out_flag", bool, False, inert=True),
    Attr("routed_scaling_factor", float, 1.0),
    Attr("eps", float, 1e-20),
    infer=infer.shaped(_grouped_shapes, dtype=("x", _INT32, DataType.DT_FLOAT)),
    kind="sort",
    ties=_ties,
    switched_off=unless(out="out_flag"),
)
def gating_top_k(x: Array, bias: Array | None, **attrs: Any) -> tuple[Array, Array, Array]:
    """The `k` best experts within the `k_group` best groups, by softmax or sigmoid (`norm_type` 1) plus bias.

    A group scores its best expert, or with `group_select_mode` 1 the sum of its best two. The weights lack
    the bias. Those of a sigmoid are divided by their sum plus `eps`, and all are then multiplied by
    `routed_scaling_factor`. `out` is the softmax or sigmoid, which a device gives only with `out_flag`.
    """
    gate = _Gate(x, bias, attrs)
    return *gate.choice(), gate.probabilities
