"""HCCL's collectives. Sums and products go in rank order, and half types round once."""

import functools
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ge.compiler.communicator import Exchanged, exchange
from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, describe
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    OptionalInput,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

_COMBINE = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
_REDUCTION = Attr("reduction", str, choices=tuple(_COMBINE))
_GROUP = Attr("group", str, inert=True)  # the communicator reads it
_FUSION = Attr("fusion", int, 0, inert=True), Attr("fusion_id", int, -1, inert=True)
_X, _Y = Input("x", TensorType.ORDINARY), Output("y", TensorType.ORDINARY)


def _counts(name: str) -> Input:
    return Input(name, TensorType.INDEX, holds.NON_NEGATIVE)


def _shared(site: Site, x: Array, size: int | None = None, **agreed: Any) -> Exchanged:
    """Every rank's `x`, all of one type and shape."""
    return exchange(site.node, np.array(x), {"input": describe(site.output.dtype, x.shape), **agreed}, size)


def reduced(site: Site, x: Array, reduction: str, size: int | None = None) -> tuple[int, Array]:
    """This rank's number, and the reduction of all ranks' `x`."""
    rank, values = _shared(site, x, size, reduction=reduction)
    return rank, np.array(functools.reduce(_COMBINE[reduction], values))


@reg_op(
    "HcomAllReduce",
    *(_X, _Y, _REDUCTION, _GROUP, Attr("fusion", int, 1, inert=True), _FUSION[1]),
    infer=infer.like("x"),
    kind="collective",
)
def all_reduce(x: Array, *, reduction: str, site: Site) -> Array:
    """The reduction of every rank's `x`."""
    return reduced(site, x, reduction)[1]


def _gathered(x: Spec, *, rank_size: int) -> list[int]:
    rows, *rest = x.dims or (1,)
    return [rows * rank_size if rows >= 0 else UNKNOWN_DIM, *rest]


@reg_op(
    "HcomAllGather",
    *(_X, _Y, Attr("rank_size", int), _GROUP, *_FUSION),
    infer=infer.shaped(_gathered),
    kind="collective",
    widen=False,
)
def all_gather(x: Array, *, rank_size: int, site: Site) -> Array:
    """Every rank's `x`, joined along axis 0."""
    return np.concatenate(_shared(site, np.atleast_1d(x), rank_size).values)


def _share(x: Spec, *, rank_size: int) -> list[int]:
    if rank_size < 1 or not x.dims or max(x.dims[0], 0) % rank_size:
        raise GeError(f"x is {x}, whose axis 0 does not split among {rank_size} ranks")
    return [x.dims[0] // rank_size if x.dims[0] >= 0 else UNKNOWN_DIM, *x.dims[1:]]


@reg_op(
    "HcomReduceScatter",
    *(_X, _Y, _REDUCTION, *_FUSION, _GROUP, Attr("rank_size", int)),
    infer=infer.shaped(_share),
    kind="collective",
)
def reduce_scatter(x: Array, *, reduction: str, rank_size: int, site: Site) -> Array:
    """This rank's equal share, along axis 0, of the reduction of every rank's `x`."""
    rank, total = reduced(site, x, reduction, rank_size)
    return np.split(total, rank_size)[rank]


@reg_op("HcomAllToAll", _X, _Y, _GROUP, infer=infer.like("x"), kind="collective", widen=False)
def all_to_all(x: Array, *, site: Site) -> Array:
    """On rank r, part r of every rank's `x`, which is cut into equal parts."""
    rank, values = _shared(site, x)
    if x.size % len(values):
        raise GeError(f"x has {x.size} elements, which do not split among {len(values)} ranks")
    return np.concatenate([np.split(each.ravel(), len(values))[rank] for each in values]).reshape(x.shape)


@reg_op(
    "HcomBroadcast",
    *(DynamicInput("x", TensorType.ORDINARY), DynamicOutput("y", TensorType.ORDINARY)),
    *(Attr("root_rank", int), _GROUP, *_FUSION),
    infer=lambda x: [each.like() for each in x],
    kind="collective",
    widen=False,
)
def broadcast(x: list[Array], *, root_rank: int, site: Site) -> list[Array]:
    """The inputs of the rank `root_rank`."""
    agreed = {"root_rank": root_rank, "input": ", ".join(map(str, site.outputs))}
    values = exchange(site.node, [np.array(each) for each in x], agreed).values
    if not 0 <= root_rank < len(values):
        raise GeError(f"root_rank is {root_rank}, but the group has {len(values)} ranks")
    return [np.array(each) for each in values[root_rank]]


# Unequal parts. Counts and displacements are in elements, and a result keeps the trailing axes of its input.


def _spans(counts: Array, displacements: Array | None) -> list[slice]:
    counts = counts.ravel()
    starts = np.cumsum(counts) - counts if displacements is None else displacements.ravel()
    if starts.size != counts.size or min(counts.min(initial=0), starts.min(initial=0)) < 0:
        raise GeError(f"counts {counts.tolist()} and displacements {starts.tolist()} describe no parts")
    return [
        slice(start, start + count) for start, count in zip(starts.tolist(), counts.tolist(), strict=True)
    ]


def _holding(x: Spec, counts: Spec, displacements: Spec | None) -> list[int]:
    """The shape of a result that holds these parts."""
    row = math.prod(x.dims[1:]) if min(x.dims[1:], default=0) >= 0 else 0
    with suppress(infer.NotKnown):
        starts = None if displacements is None else np.array(displacements.values())
        spans = _spans(np.array(counts.values()), starts)
        size = max((span.stop for span in spans if span.stop > span.start), default=0)
        if row and size % row:
            raise GeError(f"it receives {size} elements, which are no whole rows of {x}")
        if row or x.is_static:
            return [size // max(row, 1), *x.dims[1:]]
    return [UNKNOWN_DIM, *x.dims[1:]]


def _parts(x: Array, spans: Sequence[slice]) -> list[Array]:
    if (end := max((span.stop for span in spans if span.stop > span.start), default=0)) > x.size:
        raise GeError(f"it sends elements up to {end}, but its input has {x.size}")
    return [np.array(x.ravel()[span]) for span in spans]


def _sent_here(site: Site, parts: list[Array], **agreed: Any) -> list[Array]:
    """What each rank sends to this one. `parts` has what this one sends to each."""
    rank, values = exchange(site.node, parts, {"type": dtypes.name(site.output.dtype), **agreed}, len(parts))
    return [each[rank] for each in values]


def _placed(site: Site, parts: Sequence[Array], spans: Sequence[slice]) -> Array:
    if (sizes := [part.size for part in parts]) != (counts := [span.stop - span.start for span in spans]):
        raise GeError(f"it expects {counts} elements from the ranks, but they send {sizes}")
    y = np.zeros(site.output.shape, parts[0].dtype)
    for part, span in zip(parts, spans, strict=True):
        y.reshape(-1)[span] = part
    return y


@reg_op(
    "HcomAllToAllV",
    Input("send_data", TensorType.ORDINARY),
    *map(_counts, ("send_counts", "send_displacements", "recv_counts", "recv_displacements")),
    Output("recv_data", TensorType.ORDINARY),
    _GROUP,
    infer=infer.shaped(lambda x, sent, starts, counts, displacements: _holding(x, counts, displacements)),
    kind="collective",
    widen=False,
)
def all_to_all_v(
    x: Array, sent: Array, starts: Array, counts: Array, displacements: Array, *, site: Site
) -> Array:
    """On rank r, part r of every rank's input, for unequal parts that are counted in elements.

    The result keeps the input's trailing axes, as torchair's graphs need. GE's own rule is not published.
    """
    return _placed(site, _sent_here(site, _parts(x, _spans(sent, starts))), _spans(counts, displacements))


@reg_op(
    "HcomAllGatherV",
    *(
        _X,
        _counts("send_count"),
        _counts("recv_counts"),
        OptionalInput("recv_displacements", TensorType.INDEX),
    ),
    *(_Y, _GROUP),
    infer=infer.shaped(lambda x, sent, counts, displacements: _holding(x, counts, displacements)),
    kind="collective",
    widen=False,
)
def all_gather_v(x: Array, sent: Array, counts: Array, displacements: Array | None, *, site: Site) -> Array:
    """The first `send_count` elements of every rank's `x`, joined."""
    parts = _sent_here(site, _parts(x, _spans(sent, None)[:1]) * counts.size)
    return _placed(site, parts, _spans(counts, displacements))


@reg_op(
    "HcomReduceScatterV",
    *(
        _X,
        _counts("recv_count"),
        _counts("send_counts"),
        OptionalInput("send_displacements", TensorType.INDEX),
    ),
    *(_Y, _REDUCTION, _GROUP),
    infer=infer.shaped(lambda x, count, sent, starts: _holding(x, count, None)),
    kind="collective",
)
def reduce_scatter_v(
    x: Array, count: Array, sent: Array, starts: Array | None, *, reduction: str, site: Site
) -> Array:
    """On rank r, the reduction of part r of every rank's `x`, for unequal parts."""
    agreed = {"reduction": reduction, "send_counts": sent.tolist()}
    parts = _sent_here(site, _parts(x, _spans(sent, starts)), **agreed)
    return _placed(site, [functools.reduce(_COMBINE[reduction], parts)], _spans(count, None))


@reg_op("HcomSend", _X, _GROUP, Attr("sr_tag", int), Attr("dest_rank", int), kind="collective", widen=False)
def send(x: Array, *, sr_tag: int, dest_rank: int, site: Site) -> None:
    """Give `x` to the HcomReceive with this tag on another rank, and wait until it has it."""
    own = site.input("x")
    _transfer(site, np.array(x), describe(own.dtype, own.shape), sr_tag, dest_rank)


@reg_op(
    "HcomReceive",
    *(_Y, _GROUP, Attr("sr_tag", int), Attr("src_rank", int)),
    *(Attr("shape", list[int]), Attr("dtype", DataType, type_of="y")),
    infer=lambda *, shape, dtype: Spec(dtype, tuple(shape)),
    kind="collective",
    widen=False,
)
def receive(*, sr_tag: int, src_rank: int, site: Site) -> Array:
    """What the HcomSend with this tag gives, on the rank `src_rank`."""
    return _transfer(site, None, describe(site.output.dtype, site.output.shape), sr_tag, src_rank)


def _transfer(site: Site, x: Array | None, tensor: str, tag: int, peer: int) -> Array:
    values = exchange(site.node, x, {"tensor": tensor, "sr_tag": tag}, among=lambda own: (own, peer)).values
    if len(sent := [each for each in values if each is not None]) != 1:
        raise GeError(f"rank {peer} {'sends' if sent else 'waits to receive'} too")
    return sent[0]
