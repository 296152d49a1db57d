"""Element-by-element nodes that run as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..error import GeError
from ..graph.dtypes import Array
from ..registry import Site
from ..registry.site import Kernel

CHAIN_TYPE = "_Chain"
CHAIN_ATTR = "_ge_run_chain"  # holds a `Chain`: such a node lives only in a plan, and is never saved


@dataclass(frozen=True, eq=False)
class Chain:
    """The members in run order. All give tensors of one shape, and only the last one's leaves the chain."""

    sites: tuple[Site, ...]
    reads: tuple[tuple[int, ...], ...]  # for each member: the chain's inputs are numbered first, then members
    input_count: int

    @classmethod
    def of(cls, site: Site) -> "Chain":
        """The chain that a node stands for. Any ordinary node is a chain of one."""
        if site.node.type != CHAIN_TYPE:
            return cls((site,), (tuple(range(len(site.inputs))),), len(site.inputs))
        chain = site.node.attrs.get(CHAIN_ATTR)
        if not isinstance(chain, Chain):
            raise GeError("this operator is the compiler's own, and has no place in a graph")
        return chain

    def one_by_one(self, bind: Callable[[Site], Kernel]) -> Kernel:
        """The kernel that runs each member by the kernel that `bind` gives it."""
        kernels = [bind(site) for site in self.sites]

        def run(*arrays: Array) -> Sequence[Array]:
            values = list(arrays)
            for kernel, reads in zip(kernels, self.reads, strict=True):
                values += kernel(*(values[index] for index in reads))
            return values[-1:]

        return run
