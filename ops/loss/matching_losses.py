"""Losses that match one vector, set of points or sequence with another."""

from collections.abc import Mapping

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, UNKNOWN_RANK
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.traits import IsTied

from .._shared.elementwise import as_float
from .._shared.indexing import checked
from .._shared.ties import clipped
from .pointwise_losses import REDUCTION, reduced

_FLOAT, _INT32 = TensorType.FLOAT, DataType.DT_INT32
_LEAST_SQUARE = 1e-12  # added to each squared length
_PAIRS_AT_ONCE = 2**22


def _cosine_shape(x1: Spec, x2: Spec, target: Spec, *, reduction: str) -> tuple[int, ...]:
    if (shape := infer.broadcast_shapes(x1.shape, x2.shape)) != UNKNOWN_RANK:
        if len(shape) < 2:
            raise GeError(f"x1 and x2 broadcast to {list(shape)}, but need at least 2 axes")
        shape = infer.broadcast_shapes((shape[0], *shape[2:]), target.shape)
    return shape if reduction == "none" else (1,)


@reg_op(
    "CosineEmbeddingLoss",
    *(Input(name, TensorType.REAL) for name in ("x1", "x2", "target")),
    Output("y", DataType.DT_FLOAT),
    Attr("margin", float, 0.0),
    REDUCTION,
    infer=infer.shaped(_cosine_shape, dtype=DataType.DT_FLOAT),
    kind="loss",
)
def cosine_embedding_loss(x1: Array, x2: Array, target: Array, *, margin: float, reduction: str) -> Array:
    """Of the cosine along axis 1: 1 - cos where target is 1, max(0, cos - margin) where it is -1, else 0."""
    a, b = np.broadcast_arrays(as_float(x1), as_float(x2))
    dot, *squares = (product.sum(1, dtype=np.float64) for product in (a * b, a * a, b * b))
    cosine = dot / np.sqrt((squares[0] + _LEAST_SQUARE) * (squares[1] + _LEAST_SQUARE))
    losses = np.where(target == 1, 1 - cosine, np.where(target == -1, np.maximum(cosine - margin, 0), 0))
    return np.atleast_1d(reduced(losses, reduction))


def _chamfer_shape(xyz1: Spec, xyz2: Spec) -> tuple[int, ...]:
    return infer.same_shape(xyz1=xyz1.shape, xyz2=xyz2.shape, **{"[2, B, N]": (2, UNKNOWN_DIM, UNKNOWN_DIM)})[
        1:
    ]


def _distances(points: Array, others: Array, chosen: Array) -> Array:
    return np.asarray(np.square(points - np.take_along_axis(others, chosen[None], 2)).sum(0))


def _nearest(points: Array, others: Array) -> Array:
    nearest, step = np.zeros(points.shape[1:], np.intp), max(_PAIRS_AT_ONCE // max(others.size, 1), 1)
    for start in range(0, points.shape[2], step):
        gaps = points[:, :, start : start + step, None] - others[:, :, None]
        nearest[:, start : start + step] = np.square(gaps).sum(0).argmin(-1)
    return nearest


def _equally_near(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], is_tied: IsTied
) -> dict[int, Array]:
    chosen, sets = dict(golden), [site.input(name).value for name in ("xyz1", "xyz2")]
    for slot in {2, 3} & golden.keys() & actual.keys():
        points, others = sets[slot - 2], sets[3 - slot]
        given = clipped(actual[slot], others.shape[2])
        is_right = is_tied(_distances(points, others, given), _distances(points, others, golden[slot]))
        chosen[slot] = np.where(is_right, given, golden[slot]).astype(golden[slot].dtype)
    return chosen


@reg_op(
    "ChamferDistance",
    *(Input(name, _FLOAT) for name in ("xyz1", "xyz2")),
    *(Output(name, _FLOAT) for name in ("dist1", "dist2")),
    *(Output(name, _INT32) for name in ("idx1", "idx2")),
    infer=infer.shaped(_chamfer_shape, dtype=("xyz1", "xyz1", _INT32, _INT32)),
    kind="loss",
    ties=_equally_near,
)
def chamfer_distance(xyz1: Array, xyz2: Array) -> tuple[Array, ...]:
    """For each point in a plane, the squared distance to the nearest of the other set, and its index."""
    idx1, idx2 = _nearest(xyz1, xyz2), _nearest(xyz2, xyz1)
    return _distances(xyz1, xyz2, idx1), _distances(xyz2, xyz1, idx2), idx1, idx2


def _ctc_shapes(log_probs: Spec, targets: Spec, input_lengths: Spec, target_lengths: Spec) -> list[list[int]]:
    if log_probs.rank != 3:
        raise GeError(f"log_probs is {log_probs}, but needs the axes time, sample and class")
    steps, samples, _ = log_probs.dims
    if targets.has_rank and targets.rank not in (1, 2):
        raise GeError(f"targets is {targets}, but needs 1 or 2 axes")
    infer.same_shape(
        **{"the samples": (samples,), "the rows of targets": targets.shape[:-1] or UNKNOWN_RANK},
        input_lengths=input_lengths.shape,
        target_lengths=target_lengths.shape,
    )
    states = UNKNOWN_DIM if target_lengths.value is None else 2 * max([0, *target_lengths.values()]) + 1
    return [[samples], [samples, steps, states]]


def _check_lengths(lengths: Array, name: str, most: int) -> None:
    if (bad := np.flatnonzero((lengths < 0) | (lengths > most))).size:
        raise GeError(f"{name}[{bad[0]}] is {lengths[bad[0]]}, but must be from 0 to {most}")


def _ctc_states(targets: Array, lengths: Array, classes: int, blank: int) -> Array:
    """Each sample's labels with blanks between and around them, and blanks for padding."""
    if not 0 <= blank < classes:
        raise GeError(f"attribute 'blank' is {blank}, but log_probs has {classes} classes")
    _check_lengths(lengths, "target_lengths", targets.shape[-1])
    if targets.ndim == 1 and lengths.sum() != targets.size:
        raise GeError(f"target_lengths add up to {lengths.sum()}, but targets has {targets.size} elements")
    is_label = np.arange(targets.shape[1] if targets.ndim == 2 else lengths.max(initial=0)) < lengths[:, None]
    used = np.where(is_label, targets, blank) if targets.ndim == 2 else targets
    labels = checked(used, classes, axis=2, name="targets", of="log_probs", wrap=False)
    states = np.full((len(lengths), 2 * is_label.shape[1] + 1), blank)
    states[:, 1::2][is_label] = labels[is_label] if targets.ndim == 2 else labels
    return states[:, : 2 * lengths.max(initial=0) + 1]


@reg_op(
    "CTCLossV2",
    Input("log_probs", _FLOAT),
    Input("targets", TensorType.INDEX, holds.index("log_probs", 2)),
    Input("input_lengths", TensorType.INDEX, holds.Index(lambda site: site.input("log_probs").dims[0] + 1)),
    Input(
        "target_lengths",
        TensorType.INDEX,
        holds.Size(lambda clues: [[clues.outputs[-1][-1] // 2] * clues.length]),
    ),
    Output("neg_log_likelihood", _FLOAT),
    Output("log_alpha", _FLOAT, holds.UNDEFINED),
    Attr("blank", int, 0),
    Attr("reduction", str, "mean", choices=REDUCTION.choices, inert=True),
    Attr("zero_infinity", bool, False, inert=True),
    infer=infer.shaped(_ctc_shapes),
    kind="loss",
)
def ctc_loss(
    log_probs: Array, targets: Array, input_lengths: Array, target_lengths: Array, *, blank: int
) -> tuple[Array, Array]:
    """Each sample's connectionist temporal classification loss, as PyTorch's `_ctc_loss` gives it.

    As on the device, `reduction` and `zero_infinity` are left to the nodes that follow. Beyond a sample's
    lengths `log_alpha` is unspecified, and here -inf.
    """
    steps, samples, classes = log_probs.shape
    _check_lengths(input_lengths, "input_lengths", steps)
    states = _ctc_states(targets, target_lengths, classes, blank)
    positions, last = np.arange(states.shape[1]), 2 * target_lengths[:, None]
    may_skip = (positions >= 2) & (states != np.roll(states, 2, axis=1))
    log_alpha = np.full((samples, steps, len(positions)), -np.inf)
    # Before the first step, all probability is where the first blank and the first label can be reached from.
    alpha = np.where(positions == 0, 0.0, np.full(states.shape, -np.inf))
    for step in range(input_lengths.max(initial=0)):
        padded = np.pad(alpha, ((0, 0), (2, 0)), constant_values=-np.inf)
        arriving = np.logaddexp(
            np.logaddexp(alpha, padded[:, 1:-1]), np.where(may_skip, padded[:, :-2], -np.inf)
        )
        is_live = (step < input_lengths[:, None]) & (positions <= last)
        log_alpha[:, step] = np.where(
            is_live, arriving + np.take_along_axis(log_probs[step], states, 1), -np.inf
        )
        alpha = np.where(is_live, log_alpha[:, step], alpha)
    is_final = (positions == last) | (positions == last - 1)
    return -np.logaddexp.reduce(np.where(is_final, alpha, -np.inf), axis=1), log_alpha
