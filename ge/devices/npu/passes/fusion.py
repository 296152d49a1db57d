"""What the chip's compiler folds and fuses in the declared types, before it narrows anything."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from ....compiler.inference import Inference
from ....compiler.origins import NAMES_ATTR, ORIGINS_ATTR, TYPES_ATTR, origins_of, user_names, user_types
from ....compiler.passes.batch_norm import fold_batch_norms
from ....compiler.passes.biases import fold_convolution_biases, fold_convolution_scales, fold_matmul_biases
from ....compiler.passes.constant_folding import fold_constants
from ....compiler.passes.gelu import recognise_gelu
from ....compiler.passes.norms import Norm, filled_parameter, put_norm, spelled_norms, tensorflow_layer_norms
from ....compiler.passes.rewriting import Rewriter, rewriters
from ....graph import DataType, Graph, Node, Port
from ....graph.node import CONST_TYPES
from ....registry import catalog
from ....registry.settings import Settings
from .. import marks
from ..config import Config
from ..facts import CUBE
from .weights import derived

_LARGEST_EPSILON = 0.1
_FLOATS = (DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16)


def _fuse_layer_norms(rewriter: Rewriter, find: Callable[[Rewriter], Iterator[Norm]]) -> None:
    for norm in find(rewriter):
        if norm.is_centred and norm.epsilon <= _LARGEST_EPSILON:
            gamma = norm.gamma or filled_parameter(rewriter, norm, "gamma", 1)
            beta = norm.beta or filled_parameter(rewriter, norm, "beta", 0)
            attrs = {"begin_norm_axis": norm.axis, "begin_params_axis": norm.axis, "epsilon": norm.epsilon}
            rewriter.rewrite(norm.last, "LayerNorm", [norm.x, gamma, beta], attrs)


def _fuse_rms_norms(rewriter: Rewriter) -> None:
    for norm in spelled_norms(rewriter):
        if not norm.is_centred:
            put_norm(rewriter, norm)


class _Fusion(NamedTuple):
    name: str  # GE's, by which it is switched
    run: Callable[[Rewriter], None]
    applies_to: Callable[[str], bool] = lambda family: True
    is_mandatory: bool = False


_FUSIONS = (
    _Fusion(
        "AABiasaddConvFusion", fold_convolution_biases, lambda family: family != "310", is_mandatory=True
    ),
    _Fusion("ConvBatchnormFusionPass", fold_batch_norms),
    _Fusion("AConv2dMulFusion", fold_convolution_scales, lambda family: family not in ("310", "950")),
    _Fusion(
        "AConv2dMulFusion",
        partial(fold_convolution_scales, scalars_only=["NCHW"]),
        lambda family: family == "950",
    ),
    _Fusion("MatMulBiasAddFusionPass", fold_matmul_biases),
    _Fusion("LayerNormONNXFusionPass", partial(_fuse_layer_norms, find=spelled_norms)),
    _Fusion("LayerNormInferenceFusionPass", partial(_fuse_layer_norms, find=tensorflow_layer_norms)),
    _Fusion("RmsNormFusionPass", _fuse_rms_norms, lambda family: family == "950"),
    _Fusion("GeluONNXFusionPass", partial(recognise_gelu, gates=("Erf",))),
    _Fusion("GeluFusionPass", partial(recognise_gelu, gates=("Tanh",))),
)
FUSION_NAMES = ("ALL", *(fusion.name for fusion in _FUSIONS))


def fold_and_fuse(graph: Graph, config: Config, settings: Settings) -> Graph:
    fusions = [
        fusion
        for fusion in _FUSIONS
        if fusion.applies_to(config.chip.family) and (fusion.is_mandatory or config.fuses(fusion.name))
    ]
    for rewriter in rewriters(graph, Inference(settings).visit(graph)):
        rewriter.derived, rewriter.fused_types = derived, _FLOATS
        with np.errstate(all="ignore"):
            if config.folds_constants:
                fold_constants(rewriter)
            position = {node: number for number, node in enumerate(rewriter.nodes())}
            written = set(rewriter.graph.nodes)
            for fusion in fusions:
                fusion.run(rewriter)
        for node in rewriter.graph.nodes:
            if ORIGINS_ATTR in node.attrs:
                _record_parts(rewriter, node, position)
            elif node.type in CONST_TYPES and node not in written:
                node.attrs[marks.INSERTED] = True
    return graph


def _record_parts(rewriter: Rewriter, node: Node, position: Mapping[Node, int]) -> None:
    """Give a fused node the name and the attributes by which GE ties its dump to the user's graph."""
    last = next(origins_of(node))
    parts = sorted(origins_of(node), key=lambda part: position.get(part, -1))
    del node.attrs[ORIGINS_ATTR]
    node.name = next((part.name for part in parts if catalog.require(part).kind in CUBE), last.name)
    types = {
        name: type for part in parts for name, type in zip(user_names(part), user_types(part), strict=False)
    }
    node.attrs |= {NAMES_ATTR: list(types), TYPES_ATTR: list(types.values())}
    if any(part.attrs.get(marks.KEEP_DTYPE) for part in parts):
        node.attrs[marks.KEEP_DTYPE] = 1
    desc = node.output_descs[0].set_format(rewriter.spec(Port(node)).format)
    origin = {"_datadump_origin_name": last.name, "_datadump_origin_output_index": 0}
    desc.attrs = {**last.output_descs[0].attrs, **origin}
