"""One step of a plan."""

from typing import NamedTuple

from ..registry import Site
from ..registry.site import Kernel


class Step(NamedTuple):
    kernel: Kernel | None  # None for a Variable and for a node that calls subgraphs
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    frees: tuple[int, ...]  # the slots whose last use this is
    site: Site
