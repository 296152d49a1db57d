"""What features need to know of an operator beyond its signature. `holds` has what they know of its ports."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from ..graph.dtypes import Array
from .holds import TYPE_LIMIT

if TYPE_CHECKING:
    from .site import Site

Kind: TypeAlias = Literal[
    "framework",  # holds a tensor or marks the graph, and runs no kernel
    "control",  # calls subgraphs
    "shape",  # reads the shape of its input, and no value
    "movement",  # copies values without computing on them
    "creation",  # makes a tensor from a few numbers
    "elementwise",  # each element depends only on those at its position, after broadcasting
    "per_channel",  # has parameters for each channel, and keeps the shape of its first input
    "matmul",
    "convolution",
    "pool",
    "resampling",
    "reduction",
    "scan",
    "sort",  # orders or selects by value
    "scatter",
    "normalisation",
    "loss",
    "recurrent",
    "random",  # draws values, and a device may draw others
    "collective",  # exchanges tensors with other ranks
    "other",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
IMPURE_KINDS = ("random", "collective")  # their results do not follow from their inputs alone
PRODUCT_KINDS = ("matmul", "convolution")

# Tells where two arrays are so close that a device may take them as equal.
IsTied: TypeAlias = Callable[[Array, Array], Array]
# For an operator with several right results. Given a site whose inputs have their values, the reference
# outputs and a device's, both by slot, it returns the right outputs that are nearest to the device's.
Ties: TypeAlias = Callable[["Site", Mapping[int, Array], Mapping[int, Array], IsTied], dict[int, Array]]
# Names the outputs that a node does not ask for, going by its attributes and by which inputs are connected.
# A device may leave anything in them, in any shape.
SwitchedOff: TypeAlias = Callable[["Site"], Collection[str]]


def unless(**flags: str) -> SwitchedOff:
    """Each of these outputs is off unless the attribute that it names is true, or that input is connected."""
    return lambda site: [
        output
        for output, name in flags.items()
        if not (site.attrs[name] if name in site.attrs else site.input(name))
    ]


def masked(site: "Site") -> list[str]:
    """The outputs whose entry in the attribute `output_mask` is false."""
    return [
        port.name
        for port, is_on in zip(site.operator.outputs, site.attrs["output_mask"], strict=False)
        if not is_on
    ]


class Writes(NamedTuple):
    """One run of a scatter, as writes of whole slices."""

    data: Array  # with the axes that the indices address first
    addressed: int  # how many those are
    targets: Array  # for each write, the row-major number of its slice
    updates: Array
    axes: tuple[int, ...] | None = None  # where each of the output's axes lies in `data`

    def by_element(self) -> tuple[Array, Array]:
        """For each element that is written: its row-major number in the output, and the update."""
        axes = self.axes or range(self.data.ndim)
        numbers = np.arange(self.data.size).reshape([self.data.shape[axis] for axis in axes])
        slices = numbers.transpose(np.argsort(axes)).reshape(math.prod(self.data.shape[: self.addressed]), -1)
        positions = slices[self.targets.ravel()]
        return positions, self.updates.reshape(positions.shape)


@dataclass(frozen=True)
class Scatter:
    """Where a scatter writes, and how it combines an update with what is there."""

    writes: Callable[..., Writes]  # called like the kernel, with indices that are valid
    reduction: str = "none"  # `none` replaces
    reduction_attr: str | None = None  # the attribute that names the reduction instead, or a flag for `add`


def writes_of(site: "Site", operands: Sequence[Any]) -> Writes:
    assert site.operator.scatter is not None
    writes: Writes = site.call(site.operator.scatter.writes, operands)
    return writes


def reduction_of(site: "Site") -> str | None:
    """How a scatter combines its updates, such as `add` or `none`. None for other operators."""
    if (scatter := site.operator.scatter) is None:
        return None
    chosen = site.attrs[scatter.reduction_attr] if scatter.reduction_attr else scatter.reduction
    return ("add" if chosen else "none") if isinstance(chosen, bool) else str(chosen)


def only_copies(site: "Site") -> bool:
    """Whether every value in the outputs is one from the inputs, so that nothing rounds or overflows."""
    return site.operator.kind == "movement" or reduction_of(site) == "none"


def gives_type_limit(site: "Site") -> bool:
    return any(port.holds is TYPE_LIMIT for port in site.operator.outputs)
