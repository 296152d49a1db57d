"""The optional passes, in order. Each is a function that edits the graph of a `Rewriter`."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from ...graph import Graph, Node
from ...graph.node import CONST_TYPES
from ...registry.traits import PRODUCT_KINDS
from ..inference import Inference
from .derived import DerivedConstants
from .rewriting import Rewriter

_Condition = Callable[[Rewriter], bool]


def _has(*types: str) -> _Condition:
    return lambda rewriter: rewriter.has(types)


def _has_several_nodes(rewriter: Rewriter) -> bool:
    return any(islice((node for node in rewriter.nodes() if node.inputs), 1, None))


def _may_fold(rewriter: Rewriter) -> bool:
    reads_shapes = (rewriter.site(node).operator.kind == "shape" for node in rewriter.nodes())
    return rewriter.settings.fold_constants and (rewriter.has(CONST_TYPES) or any(reads_shapes))


def _has_products(rewriter: Rewriter) -> bool:
    kinds = (rewriter.site(node).operator.kind for node in rewriter.nodes())
    return rewriter.settings.kernels != "reference" and any(kind in PRODUCT_KINDS for kind in kinds)


def _has_late_products(rewriter: Rewriter) -> bool:
    """Whether a product's shape is unknown though the inputs' are known. Other graphs would not repay it."""
    if rewriter.settings.kernels == "reference" or rewriter.settings.memory_limit is not None:
        return False
    sites = map(rewriter.site, rewriter.graph.nodes)
    return (
        any(site.operator.kind in PRODUCT_KINDS and not site.output.is_static for site in sites)
        and all(rewriter.site(node).output.is_static for node in rewriter.graph.inputs)
        and rewriter.is_plain_dataflow()
    )


# Each is `module.function`, with the condition under which it is worth importing.
PASSES: list[tuple[str, _Condition]] = [
    ("no_ops.remove_no_ops", _has_several_nodes),
    # Before folding, which would make a transposed copy of each weight.
    ("matmul_transposes.fold_transposes_into_matmuls", _has("Transpose", "TransposeD")),
    ("constant_folding.fold_constants", _may_fold),
    ("common_subexpressions.merge_common_subexpressions", _has_several_nodes),
    # After folding, so that the regions get their weights as constants.
    ("regions.outline_regions", _has_late_products),
    ("pads.fold_pads", _has("Pad", "PadV2", "PadV3")),
    ("batch_norm.fold_batch_norms", _has("BNInfer", "BatchNorm")),
    ("norms.recognise_norms", _has("ReduceMean", "ReduceMeanD")),
    ("softmax.recognise_softmax", _has("ReduceMax", "ReduceMaxD")),
    ("gelu.recognise_gelu", _has("Erf", "Tanh")),
    ("kernel_choices.choose_kernels", _has_products),
    # These come last, since they hide the nodes that they fuse.
    ("attention.fuse_attention", _has("SoftmaxV2")),
    ("epilogues.fuse_epilogues", _has_products),
    ("elementwise_chains.fuse_elementwise_chains", _has_several_nodes),
]


@dataclass(frozen=True)
class Optimiser:
    """Runs the passes for every plan of one graph. `observed` tells which nodes must stay as written."""

    observed: Callable[[Node], bool]
    has_state: bool  # whether a subgraph may be passed a Variable or a RefData
    derived: DerivedConstants = field(default_factory=DerivedConstants)

    def optimise(self, graph: Graph, inference: Inference, *, is_subgraph: bool = False) -> None:
        """Edit `graph`, but not its subgraphs, and keep `inference` true of it."""
        arguments = set(graph.inputs) if is_subgraph and self.has_state else ()
        rewriter = Rewriter(graph, inference, self.observed, self.derived, maybe_state=arguments)
        with np.errstate(all="ignore"):
            for name, may_apply in PASSES:
                if may_apply(rewriter):
                    module, function = name.split(".")
                    getattr(importlib.import_module(f"{__package__}.{module}"), function)(rewriter)
