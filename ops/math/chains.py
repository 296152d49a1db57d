"""The operator that the compiler puts in the place of a chain of element-by-element nodes."""

from collections.abc import Sequence

from ge.compiler.binding import reference_kernel
from ge.compiler.chain import CHAIN_TYPE, Chain
from ge.graph.dtypes import Array
from ge.registry import DynamicInput, Output, Site, Spec, reg_op


def _rule(*, site: Site) -> Spec:
    return Chain.of(site).sites[-1].output


@reg_op(CHAIN_TYPE, DynamicInput("x"), Output("y"), infer=_rule, widen=False, kind="elementwise")
def chain(x: list[Array], *, site: Site) -> Sequence[Array]:
    """Each member in turn, rounding to its own type."""
    return tuple(Chain.of(site).one_by_one(reference_kernel)(*x))
