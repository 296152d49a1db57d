"""Which rank holds which experts: what a dispatch and its combine agree on.

The first `shared_expert_rank_num` ranks each hold a copy of a shared expert, which every token visits. The
others hold equal runs of the routed experts. A rank keeps its rows by expert, then source rank, then token.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.communicator import exchange
from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Site, TensorType, holds

from ..experts.operands import as_shape, earlier_equals

SPECIAL_EXPERTS = ("zero_expert_num", "copy_expert_num", "const_expert_num")  # in the order of their ids


class Trips(NamedTuple):
    """Where each token goes. There is a column for each of its choices, then one for each shared expert."""

    ranks: Array  # -1 where it goes nowhere
    experts: Array  # among those of that rank
    places: Array  # among the tokens that this rank sends to that expert


@dataclass(frozen=True)
class Placement:
    """Which rank holds which experts."""

    rank: int
    ranks: int
    routed: int
    shared: int
    shared_ranks: int
    is_v2: bool

    @classmethod
    def of(cls, site: Site) -> "Placement":
        names = "ep_rank_id", "ep_world_size", "moe_expert_num", "shared_expert_num", "shared_expert_rank_num"
        rank, ranks, routed, shared, shared_ranks = (site.attrs[name] for name in names)
        if not (0 <= rank < ranks and 0 <= shared_ranks < ranks):
            raise GeError(
                f"ep_rank_id and shared_expert_rank_num must be below ep_world_size, which is {ranks}"
            )
        if routed < 1 or routed % (ranks - shared_ranks):
            raise GeError(
                f"moe_expert_num is {routed}, which does not split among {ranks - shared_ranks} ranks"
            )
        is_v2 = "comm_alg" in site.attrs
        if shared_ranks and (shared < 1 or shared_ranks % shared or (shared > 1 and not is_v2)):
            raise GeError(f"shared_expert_num is {shared}, which does not fit {shared_ranks} ranks")
        return cls(rank, ranks, routed, shared if shared_ranks else 0, shared_ranks, is_v2)

    def experts_on(self, rank: int) -> int:
        return 1 if rank < self.shared_ranks else self.routed // (self.ranks - self.shared_ranks)

    def capacity(self, all_tokens: int, choices: int) -> int:
        """How many rows this rank has room for."""
        if UNKNOWN_DIM in (all_tokens, choices):
            return UNKNOWN_DIM
        if self.rank >= self.shared_ranks:
            return all_tokens * min(self.experts_on(self.rank), choices)
        if not self.is_v2:
            return all_tokens // self.shared_ranks
        return all_tokens // self.ranks * -(-self.ranks // (self.shared_ranks // self.shared))

    def trips(self, ids: Array, is_active: Array) -> Trips:
        ranks, experts = np.divmod(ids, self.experts_on(self.ranks - 1))
        ranks = np.where(is_active & (ids < self.routed), ranks + self.shared_ranks, -1)
        if self.shared:
            visits = np.where(is_active.any(1, keepdims=True), self._shared_ranks_for(len(ids)), -1)
            ranks, experts = np.hstack([ranks, visits]), np.hstack([experts, np.zeros_like(visits)])
        return Trips(
            ranks, experts, earlier_equals((ranks * self.routed + experts).ravel()).reshape(ranks.shape)
        )

    def _shared_ranks_for(self, tokens: int) -> Array:
        """V2 sends all of a rank's tokens to one copy of a shared expert. V1 deals them out in runs."""
        if self.is_v2:
            copies = self.shared_ranks // self.shared
            return self.rank % copies + copies * np.arange(self.shared)
        numbers = np.arange(tokens)[:, None] + 1 + self.rank * tokens // self.shared_ranks
        return np.maximum(-(-numbers * self.shared_ranks // max(tokens, 1)) - 1 - self.rank, 0)

    def exchange(self, site: Site, value: Any, **agreed: Any) -> list[Any]:
        agreed |= {"moe_expert_num": self.routed, "shared_expert_rank_num": self.shared_ranks}
        rank, values = exchange(site.node, value, {**agreed, "shared_expert_num": self.shared}, self.ranks)
        if rank != self.rank:
            found = f"ep_rank_id is {self.rank}, but this graph is rank {rank} of its group"
            raise GeError(f"{found}: give the graphs in rank order")
        return values


def _expert_limit(site: Site) -> int:
    return int(site.attrs["moe_expert_num"] + sum(site.attrs.get(name, 0) for name in SPECIAL_EXPERTS))


def active_choices(ids: Array, mask: Array | None, site: Site) -> Array:
    is_active = np.ones(ids.shape, bool)
    if mask is not None:
        is_active &= as_shape(mask, ids.shape if mask.ndim == 2 else (len(ids), 1), "x_active_mask")
    if (is_bad := is_active & ((ids < 0) | (ids >= _expert_limit(site)))).any():
        at = np.argwhere(is_bad)[0].tolist()
        raise GeError(f"expert_ids{at} is {ids[tuple(at)]}, but there are {_expert_limit(site)} experts")
    return is_active


IDS = Input("expert_ids", DataType.DT_INT32, holds.Index(_expert_limit, distinct=True, lane_axis=-1))
MASK = OptionalInput("x_active_mask", TensorType.BOOL)
ELASTIC, TIMINGS = OptionalInput("elastic_info"), OptionalInput("performance_info")
PLACEMENT_ATTRS = (
    Attr("group_ep", str, inert=True),  # the communicator reads it
    *(Attr(name, int) for name in ("ep_world_size", "ep_rank_id", "moe_expert_num")),
    Attr("group_tp", str, "", inert=True),
    Attr("tp_world_size", int, 0, choices=(0, 1)),
    Attr("tp_rank_id", int, 0, inert=True),
    Attr("expert_shard_type", int, 0, choices=(0,), inert=True),
    *(Attr("shared_expert_num", int, 1), Attr("shared_expert_rank_num", int, 0)),
)
V2_ATTRS = Attr("comm_alg", str, "", inert=True), *(Attr(name, int, 0) for name in SPECIAL_EXPERTS)
