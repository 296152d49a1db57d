"""The pass that gives each node its engine and its precision, and inserts the Casts between them."""

from ....compiler.inference import PRECISION_ATTR, Inference
from ....compiler.passes.rewriting import Rewriter
from ....compiler.shape_arithmetic import casts_to_integer, gives_integers, host_arithmetic
from ....graph import DataType, Graph, Node, dtypes
from ....graph.node import INPUT_TYPES
from ....registry import Site
from .. import marks
from ..config import Config
from ..facts import CUBE
from ..lists import TYPE_PREFIX
from . import placement
from .conversions import conversion_walk
from .selection import Choice, Selection, color_of

_FP32, _FP16, _BF16 = DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16
_FLOATS = (_FP32, _FP16, _BF16)
_MIXED_TYPES = {"allow_mix_precision_fp16": _FP16, "allow_mix_precision_bf16": _BF16}
# MatMulV3's opImplMode can ask for either kind of float32.
_HF32_BY_IMPL_MODE = {0x20: False, 0x40: True}


def choose_precision(graph: Graph, config: Config) -> Graph:
    """Variables, and the inputs and outputs of the graph and its subgraphs, keep their declared types."""
    _PrecisionPass(graph, config).run()
    return graph


class _PrecisionPass:
    _rewriter: Rewriter  # of the graph that the walk is in

    def __init__(self, graph: Graph, config: Config) -> None:
        self._graph, self._config = graph, config
        self._declared = Inference().visit(graph)
        self._actual = Inference()
        self._exact = host_arithmetic(self._declared)

    def run(self) -> None:
        for rewriter, node in conversion_walk(self._graph, self._declared):
            self._rewriter = rewriter
            site = self._declared.sites[node]
            is_inserted = node.attrs.get(marks.INSERTED)
            node.attrs = {key: value for key, value in node.attrs.items() if not key.startswith(marks.PREFIX)}
            if is_inserted:
                node.attrs[marks.INSERTED] = True
            if placement.needs_engine(site):
                self._place(site)
            elif site.operator.kind != "shape":
                self._convert(site, _float_inputs(site))
            if node.subgraphs or node.type in INPUT_TYPES:
                self._actual.outputs[node] = self._declared.outputs[node]
            else:
                self._actual.visit_node(node)

    def _place(self, site: Site) -> None:
        node, chip = site.node, self._config.chip
        declared = _float_inputs(site)
        choice, reason = self._select(site)
        types = {slot: choice.inputs.get(slot, dtype) for slot, dtype in declared.items()}
        placement.check_exists(site, types.values() if self._is_exempt(site) else (), chip)
        node.attrs[marks.ENGINE] = marks.AI_CPU if reason else marks.AI_CORE
        if reason:
            node.attrs[marks.WHY_AI_CPU] = reason
        if node.type == "Cast":
            # A Cast converts whatever reaches it, so it needs none in front.
            types = {slot: self._incoming_type(node, slot) for slot in types}
            if casts_to_integer(site) and types != declared:
                node.attrs[marks.HOLDS_INTEGERS] = True
        self._convert(site, types)
        self._set_output_type(node, choice.outputs)
        if types:
            node.attrs[marks.PRECISION] = dtypes.name(min(types.values(), key=dtypes.bits))
        if site.operator.kind in CUBE and types and not reason:
            self._set_hf32(site, set(types.values()))

    def _select(self, site: Site) -> tuple[Choice, str | None]:
        """The node's types, and why it runs on AI CPU if it does. Slots left out stay as declared."""
        node, config, as_declared = site.node, self._config, Choice({}, {})
        reason = placement.why_ai_cpu(site)
        if node.type == "Cast" or node.attrs.get(marks.INSERTED) or self._is_exempt(site):
            return as_declared, reason
        selection = Selection(site, config, is_kept=bool(node.attrs.get(marks.KEEP_DTYPE)))
        if selection.is_guessed:
            node.attrs[marks.GUESSED] = True
            if reason:
                return as_declared, reason
        # Not by the names of its parts: the entry of a node that was fused away does nothing.
        for entry in (node.name, TYPE_PREFIX + node.type):
            if entry in config.custom_types:
                return selection.demand(config.custom_types[entry]), None
        if not selection.has_kernel():
            return as_declared, reason or placement.why_no_kernel(site, config.chip)
        return selection.choose({slot: self._followed_type(node, slot) for slot in _float_inputs(site)}), None

    def _is_exempt(self, site: Site) -> bool:
        """Whether other types than the declared ones would make the node wrong, and not just inexact."""
        updated = (site.node.inputs[slot] for slot in site.connected_slots(*site.operator.updates))
        gives_state = any(port in self._rewriter.state for port in (*site.node.outputs, *updated))
        return gives_state or site.node in self._exact or site.node.type == "Bitcast"

    def _followed_type(self, node: Node, slot: int) -> DataType:
        """The type that a gray operator sees at an input. It looks through a Cast from the half type."""
        source, half = node.inputs[slot], _MIXED_TYPES.get(self._config.mode)
        is_cast = source and source.node.type == "Cast" and color_of("Cast", self._config) != "black"
        if source and half and is_cast and self._incoming_type(source.node, 0) is half:
            return half
        return self._incoming_type(node, slot)

    def _set_output_type(self, node: Node, chosen: dict[int, DataType]) -> None:
        """Where the chosen outputs differ among themselves, as statistics do, the shape rule has them so."""
        if len(wanted := set(chosen.values())) == 1:
            given = [spec.dtype for spec in self._actual.visit_node(node) if dtypes.is_inexact(spec.dtype)]
            if len(given) == len(chosen) and set(given) != wanted:
                node.attrs[PRECISION_ATTR] = wanted.pop()

    def _set_hf32(self, site: Site, types: set[DataType]) -> None:
        node, config = site.node, self._config
        is_convolution = site.operator.kind == "convolution"
        wanted = config.hf32_convolutions if is_convolution else config.hf32_matmuls
        wanted = _HF32_BY_IMPL_MODE.get(
            site.attrs.get("opImplMode", 0), wanted or site.attrs.get("enable_hf32", False)
        )
        # A quantised product has float32 scales, but no float32 factors.
        has_floats = all(slot in _float_inputs(site) for slot in site.factors())
        if wanted and has_floats and types == {_FP32} and config.chip.hf32_bits:
            node.attrs[marks.PRECISION] = "hf32"
            node.attrs[marks.HF32_BITS] = config.chip.hf32_bits[0 if is_convolution else 1]

    def _convert(self, site: Site, types: dict[int, DataType]) -> None:
        for slot, dtype in types.items():
            source = site.node.inputs[slot]
            if source is not None and self._incoming_type(site.node, slot) is not dtype:
                cast = self._rewriter.convert(site.node, slot, "Cast", {"dst_type": dtype}, dtype)
                if dtype is not _FP32 and gives_integers(self._declared.sites[source.node]):
                    cast.attrs[marks.HOLDS_INTEGERS] = True
                self._actual.visit_node(cast)

    def _incoming_type(self, node: Node, slot: int) -> DataType:
        source = node.inputs[slot]
        assert source is not None
        return self._actual[source].dtype


def _float_inputs(site: Site) -> dict[int, DataType]:
    """The declared type of each input slot that a precision mode may change."""
    return {slot: spec.dtype for slot, spec in enumerate(site.inputs) if spec and spec.dtype in _FLOATS}
