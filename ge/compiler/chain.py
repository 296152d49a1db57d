"""Nodes that run as one: element-by-element ones, and the products that they surround."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..error import GeError
from ..graph.dtypes import Array
from ..registry import Site
from ..registry.site import Kernel

CHAIN_TYPE = "_Chain"
CHAIN_ATTR = "_ge_run_chain"  # holds a `Chain`: such a node lives only in a plan, and is never saved


@dataclass(frozen=True, eq=False)
class Chain:
    """The members in run order. Each gives one tensor, and only the last one's leaves the chain."""

    sites: tuple[Site, ...]
    # For each input of each member. The chain's inputs are numbered first, then the members.
    reads: tuple[tuple[int | None, ...], ...]
    input_count: int

    @classmethod
    def of(cls, site: Site) -> "Chain":
        """The chain that a node stands for. Any ordinary node is a chain of one."""
        if site.node.type != CHAIN_TYPE:
            reads = tuple(None if spec is None else slot for slot, spec in enumerate(site.inputs))
            return cls((site,), (reads,), len(site.inputs))
        chain = site.node.attrs.get(CHAIN_ATTR)
        if not isinstance(chain, Chain):
            raise GeError("this operator is the compiler's own, and has no place in a graph")
        return chain

    def one_by_one(self, bind: Callable[[Site], Kernel]) -> Kernel:
        """The kernel that runs each member by the kernel that `bind` gives it."""
        kernels = [bind(site) for site in self.sites]

        def run(*arrays: Array) -> Sequence[Array]:
            values: list[Any] = list(arrays)
            for kernel, reads in zip(kernels, self.reads, strict=True):
                values += kernel(*(None if index is None else values[index] for index in reads))
            return values[-1:]

        return run
