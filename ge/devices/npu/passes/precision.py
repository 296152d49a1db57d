"""The pass that gives each node its engine and its precision, and inserts the Casts between them."""

from ....compiler.inference import PRECISION_ATTR, Inference
from ....compiler.passes.rewriting import Rewriter
from ....graph import DataType, Graph, Node, dtypes
from ....graph.node import CONST_TYPES, INPUT_TYPES
from ....registry import Site
from .. import marks
from ..config import Config
from ..facts import CUBE
from . import placement
from .conversions import conversion_walk
from .shape_arithmetic import casts_to_integer, gives_integers, shape_arithmetic

_FP32, _FP16, _BF16 = DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16
_FLOATS = (_FP32, _FP16, _BF16)
_MIXED_TYPES = {"allow_mix_precision_fp16": _FP16, "allow_mix_precision_bf16": _BF16}
# MatMulV3's opImplMode can ask for either kind of float32.
_HF32_BY_IMPL_MODE = {0x20: False, 0x40: True}


def choose_precision(graph: Graph, config: Config) -> Graph:
    """Variables, and the inputs and outputs of the graph and its subgraphs, keep their declared types."""
    _PrecisionPass(graph, config).run()
    return graph


def kernel_type(config: Config, site: Site, declared: DataType, leading: DataType | None) -> DataType:
    """The type that the precision mode gives an operand. `leading` is what a gray operator follows."""
    chip, mode, type, is_cube = config.chip, config.mode, site.node.type, site.operator.kind in CUBE
    if mode == "force_fp16" or (mode == "force_fp32" and is_cube):
        return _FP16
    if mode == "force_fp32":
        return _FP32
    if mode == "must_keep_origin_dtype" or declared is _FP16:
        return declared
    if half := _MIXED_TYPES.get(mode):
        is_narrowed = type in config.white_list or (type not in config.black_list and leading is half)
        if is_narrowed or declared is _FP32:
            return half if is_narrowed else declared
    if declared is _BF16 and not chip.has_bfloat16:
        return _FP16 if is_cube and not chip.has_float32_cube and mode != "allow_fp32_to_bf16" else _FP32
    return _FP16 if mode == "allow_fp32_to_fp16" and is_cube and declared is _FP32 else declared


class _PrecisionPass:
    _rewriter: Rewriter  # of the graph that the walk is in

    def __init__(self, graph: Graph, config: Config) -> None:
        self._graph, self._config = graph, config
        self._declared = Inference().visit(graph)
        self._actual = Inference()
        self._exact = shape_arithmetic(self._declared)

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
        reason = placement.why_ai_cpu(site)
        follows_mode = reason is None and not self._is_kept(site)
        types = self._kernel_types(site) if follows_mode else _float_inputs(site)
        used = set(types.values())
        if not follows_mode or self._config.mode == "must_keep_origin_dtype":
            used.update(spec.dtype for spec in site.outputs)
        placement.check_exists(site, () if node.attrs.get(marks.INSERTED) else used, chip)
        reason = reason or placement.why_not_cube(site, used, chip)
        node.attrs[marks.ENGINE] = marks.AI_CPU if reason else marks.AI_CORE
        if reason:
            node.attrs[marks.WHY_AI_CPU] = reason
        if node.type == "Cast":
            # A Cast converts whatever reaches it, so it needs none in front.
            types = {slot: self._incoming_type(node, slot) for slot in types}
            if casts_to_integer(site) and types != _float_inputs(site):
                node.attrs[marks.HOLDS_INTEGERS] = True
        self._convert(site, types)
        if types:
            node.attrs[marks.PRECISION] = dtypes.name(min(types.values(), key=dtypes.bits))
        if site.operator.kind in CUBE and types and not reason:
            self._set_cube_precision(site, set(types.values()), follows_mode)

    def _is_kept(self, site: Site) -> bool:
        node = site.node
        is_listed = node.name in self._config.kept_names or node.type in self._config.kept_types
        gives_state = any(port in self._rewriter.state for port in node.outputs)
        return is_listed or gives_state or node in self._exact or node.type == "Bitcast"

    def _kernel_types(self, site: Site) -> dict[int, DataType]:
        """The type of each float input. An operator that is not declared for a type has no kernel in it."""
        node, declared = site.node, _float_inputs(site)
        computed = (
            slot for slot in declared if (at := node.inputs[slot]) and at.node.type not in CONST_TYPES
        )
        leading = next((self._incoming_type(node, slot) for slot in computed), None)
        types = {slot: kernel_type(self._config, site, declared[slot], leading) for slot in declared}
        if types != declared:
            for port in site.operator.inputs:
                if any(
                    types[slot] not in port.types for slot in site.connected_slots(port.name) if slot in types
                ):
                    return declared
        return types

    def _set_cube_precision(self, site: Site, types: set[DataType], follows_mode: bool) -> None:
        node, config = site.node, self._config
        if follows_mode and config.mode == "force_fp32":
            node.attrs[PRECISION_ATTR] = _FP32
        is_convolution = site.operator.kind == "convolution"
        wanted = is_convolution if config.allow_hf32 is None else config.allow_hf32
        wanted = _HF32_BY_IMPL_MODE.get(
            site.attrs.get("opImplMode", 0), wanted or site.attrs.get("enable_hf32", False)
        )
        if wanted and types == {_FP32} and config.chip.hf32_bits:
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
