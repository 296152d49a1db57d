"""The passes that transpose, cast and lay out constants once, at compile time, and not on every run."""

import math
from dataclasses import asdict
from functools import partial

import numpy as np

from ....compiler.inference import Inference
from ....compiler.passes.derived import DerivedConstants
from ....compiler.passes.matching import TRANSPOSES, permutation
from ....compiler.passes.rewriting import Rewriter, rewriters
from ....graph import DataType, Graph, NamedAttrs, Node, Port, Tensor, dtypes
from ....graph.casting import widen
from ....graph.dtypes import Array
from ....graph.node import CONST_TYPES
from ....registry import Spec
from ....registry.nodes import make_node
from ....registry.settings import Settings
from ....registry.tuning import LARGE, tuned_cast
from .. import marks
from ..config import Config
from ..findings import Finding, count_and_first, listing, merged, names_of, readers_of
from ..runtime.overflow import has_specials, largest, saturated

# Trained weights always hold a few values too small for float16, to no harm.
_TOLERATED_UNDERFLOW = 0.1
_VANISH = "become 0"
_SAMPLED = 1 << 14  # elements of a large constant, which tell whether its underflow is worth counting

derived = DerivedConstants()


def fold_transposed_weights(graph: Graph) -> Graph:
    """Each Transpose of a large constant becomes a Const of its name. Exporters write many."""
    sources = (node.producers[0] for node in graph.get_all_nodes() if node.type in TRANSPOSES)
    values = (node.attrs.get("value") for node in sources if node.type in CONST_TYPES)
    if any(value is not None and math.prod(value.shape) >= LARGE for value in values):
        for rewriter in rewriters(graph, Inference().visit(graph)):
            for node in rewriter.nodes(*TRANSPOSES):
                _fold_transpose(rewriter, node)
    return graph


def convert_weights(graph: Graph, config: Config, settings: Settings) -> Graph:
    inference = Inference().visit(graph)
    for each in graph.walk():
        constants = [node for node in each.nodes if node.type in CONST_TYPES and node in inference.outputs]
        for constant in constants:
            _fold_conversions(each, constant, inference, config, settings)
    return graph


def constant_findings(graph: Graph) -> list[Finding]:
    """The findings that `convert_weights` left on the constants of a compiled graph: too large, too small."""
    noted = (
        node.attrs[marks.OUT_OF_RANGE].attrs
        for node in graph.get_all_nodes()
        if marks.OUT_OF_RANGE in node.attrs
    )
    tupled = (
        {**fields, "index": tuple(fields["index"]), "nodes": tuple(fields["nodes"])} for fields in noted
    )
    by_outcome: dict[bool, list[Finding]] = {False: [], True: []}
    for finding in dict.fromkeys(Finding(**fields) for fields in tupled):
        by_outcome[f" elements {_VANISH}, " in finding.message].append(finding)
    return [merged(alike) for alike in by_outcome.values() if alike]


def _fold_transpose(rewriter: Rewriter, node: Node) -> None:
    site = rewriter.site(node)
    weights, order = site.input("x").value, permutation(rewriter, node)
    are_constants = all(rewriter.producer(port, *CONST_TYPES) for port in node.inputs)
    if are_constants and weights is not None and weights.size >= LARGE:
        view = derived.get(("transpose", order), [weights], lambda: weights.transpose(order))
        rewriter.replace(Port(node), rewriter.constant(node.name, view, site.output))


def _fold_conversions(
    graph: Graph, constant: Node, inference: Inference, config: Config, settings: Settings
) -> None:
    source = inference[Port(constant)]
    chain = [constant]
    for node in chain:
        chain += [user for user in node.users if _converts(user, node)]
    if len(chain) == 1 or source.layout is not None:
        return
    needed = [node for node in chain if not all(_converts(user, node) for user in node.users)]
    casts = {inference[Port(node)].dtype: node for node in chain if node.type == "Cast"}
    losses = {
        dtype: _range_loss(constant, node, source.value, dtype, config) for dtype, node in casts.items()
    }
    for node in needed:
        if node is constant:
            continue
        spec = inference[Port(node)]
        # The first new form takes the constant's name, unless the constant is still read as it was.
        attrs = {**constant.attrs} if node is needed[0] else {marks.INSERTED: True}
        folded = make_node(constant.type, (constant if node is needed[0] else node).name)
        folded.attrs = {**attrs, "value": _converted(source, spec, config, settings)}
        folded.output_descs = [spec.to_desc()]
        folded.set_control_inputs(constant.control_inputs)
        if loss := losses.get(spec.dtype):
            fields = {**asdict(loss), "index": list(loss.index or ()), "nodes": list(loss.nodes)}
            folded.attrs[marks.OUT_OF_RANGE] = NamedAttrs("finding", fields)
        _take_over(graph.add_node(folded), node)
    for node in chain[1:] if constant in needed else chain:
        graph.remove_node(node)


def _converts(user: Node, node: Node) -> bool:
    return bool(user.attrs.get(marks.INSERTED)) and user.inputs == [Port(node)]


def _take_over(new: Node, old: Node) -> None:
    for user, slot in old.get_out_data_nodes_and_port_indexes(0):
        if not _converts(user, old):
            user.connect(slot, Port(new))


def _converted(source: Spec, target: Spec, config: Config, settings: Settings) -> Tensor:
    if source.value is None:
        return Tensor.wrap_bytes(None, target.to_desc())

    clips = _clips(config, target.dtype)

    def convert(value: Array) -> Array:
        array = tuned_cast(value, target.dtype, settings)
        if (config.saturates or clips) and array is not value and has_specials(array):
            array = (
                saturated(array) if config.saturates else np.where(np.isnan(array), array, saturated(array))
            )
        return array if target.layout is None else target.layout.pack(array)

    array = derived.get(
        (target.dtype, target.layout, config.saturates, clips), [source.value], partial(convert, source.value)
    )
    return Tensor.wrap(array, target.dtype, target.to_desc())


def _clips(config: Config, dtype: DataType) -> bool:
    return config.clips_weights and dtype is DataType.DT_FLOAT16


def _range_loss(
    constant: Node, conversion: Node, value: "Array | None", dtype: DataType, config: Config
) -> Finding | None:
    """What is lost by holding `value` in `dtype`, if that is more than rounding."""
    if dtype is DataType.DT_FLOAT or value is None:
        return None
    wide, name = widen(value), dtypes.name(dtype)
    # Half a unit in the last place past either end of the range still rounds into it.
    ceiling, floor = (65520.0, 2.0**-25) if dtype is DataType.DT_FLOAT16 else (2.0**128 - 2.0**119, 2.0**-134)
    sample = np.abs(wide.flat[:: wide.size // _SAMPLED | 1])
    if -ceiling < wide.min(initial=0) <= wide.max(initial=0) < ceiling and not _vanishes(sample, floor, 0.5):
        return None
    magnitude = np.abs(wide)
    if config.saturates:
        affected, outcome = ~(magnitude < ceiling), f"saturate at {largest(dtype):g}"
    elif _clips(config, dtype):
        affected, outcome = magnitude >= ceiling, f"are clamped to {largest(dtype):g} (ge.is_weight_clip)"
    else:
        affected, outcome = (magnitude >= ceiling) & (magnitude < np.inf), "become inf"
    if not affected.any():
        if not _vanishes(magnitude, floor):
            return None
        affected, outcome = (magnitude <= floor) & (magnitude > 0), _VANISH
    count, index = count_and_first(affected)
    readers = names_of(readers_of(conversion))
    message = (
        f"constant {constant.name!r} does not fit {name}: {count:,} of its {value.size:,} elements "
        f"{outcome}, the first at {list(index)}, which is {wide[index]:g}. It is read by {listing(readers)}"
    )
    return Finding("constant", constant.name, message, count, index, readers)


def _vanishes(magnitude: Array, floor: float, margin: float = 1) -> bool:
    """Whether more of the non-zero values than is tolerated, times `margin`, would round to zero."""
    kept, nonzero = np.count_nonzero(magnitude > floor), np.count_nonzero(magnitude > 0)
    return bool(nonzero - kept > margin * _TOLERATED_UNDERFLOW * nonzero)
