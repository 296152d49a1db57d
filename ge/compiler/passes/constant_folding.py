"""Computing once, at compile time, what does not depend on the inputs' values."""

from contextlib import suppress
from functools import cache

import numpy as np

from ...graph import Node, Tensor
from ...graph.dtypes import Array
from ...graph.node import CONST_TYPES
from ...registry import Site
from ..binding import reference_kernel
from ..checking import check_memory
from .rewriting import Rewriter

# In bytes. Folding adds at most this to a copy of the weights, so a small file cannot fold a huge tensor.
_ALLOWANCE = 16 << 20


def fold_constants(rewriter: Rewriter) -> None:
    _fold_known_values(rewriter)
    weights = sum(rewriter.site(node).output.nbytes for node in rewriter.nodes(*CONST_TYPES))
    budget = weights + _ALLOWANCE
    folded: dict[Node, int] = {}
    for node in rewriter.nodes():
        site = rewriter.site(node)
        if node.type in CONST_TYPES or any(spec and spec.value is None for spec in site.inputs):
            continue
        sources, size = set(node.producers), sum(spec.nbytes for spec in site.outputs)
        if size <= budget and (values := _computed(rewriter, site, size)) is not None:
            folded.update(_put_constants(rewriter, node, values))
            budget += sum(folded.pop(each, 0) for each in sources if not rewriter.is_rewritable(each)) - size


def _fold_known_values(rewriter: Rewriter) -> None:
    """Inference has computed the small tensors. Last first, so that only those still needed are made."""
    for node in reversed(list(rewriter.nodes())):
        if rewriter.is_rewritable(node) and node.type not in CONST_TYPES:
            values = [spec.value for spec in rewriter.site(node).outputs if spec.value is not None]
            if len(values) == len(node.output_names):
                _put_constants(rewriter, node, values)


def _computed(rewriter: Rewriter, site: Site, size: int) -> list[Array] | None:
    sources = [None if spec is None else spec.value for spec in site.inputs]
    compute = cache(lambda: [np.asarray(y, order="C") for y in reference_kernel(site)(*sources)])
    tensors = [spec and (spec.dtype, spec.shape, spec.format) for spec in (*site.inputs, *site.outputs)]
    recipe = repr((rewriter.graph.name, site.node, site.node.attrs, tensors))
    read = sources + [value.numpy() for value in site.attrs.values() if isinstance(value, Tensor)]
    # A node that fails stays in the graph, and the run reports it.
    with suppress(Exception):
        check_memory(size, rewriter.settings)
        return [
            rewriter.derived.get(f"{recipe}:{slot}", read, lambda slot=slot: compute()[slot])  # type: ignore[misc]
            for slot in range(len(site.outputs))
        ]
    return None


def _put_constants(rewriter: Rewriter, node: Node, values: list[Array]) -> dict[Node, int]:
    """Replace the outputs that are read, and return the new nodes with their bytes."""
    made = {}
    read = [port for port in node.outputs if rewriter.is_read(port)]
    for port in read:
        name = f"{node.name}:{port.slot}" if port.slot else node.name
        constant = rewriter.constant(name, values[port.slot], rewriter.spec(port))
        rewriter.replace(port, constant)
        made[constant.node] = values[port.slot].nbytes
    return made
