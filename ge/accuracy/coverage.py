"""Whether a comparison covered the run's results: which golden tensors may not go without a partner."""

from collections.abc import Collection

from ..formats.dumps.dumped import Dump, DumpedTensor, Place
from ..formats.dumps.names import flattened
from ..graph.node import CONST_TYPES, INPUT_TYPES
from .pairing import Pairing

_SOURCE_TYPES = INPUT_TYPES | CONST_TYPES | {"FileConstant"}


def is_source(place: Place) -> bool:
    """Whether a tensor was given to the run, as an input or a constant, and not computed by it."""
    return place.role == "input" or (place.role == "node_output" and place.op_type in _SOURCE_TYPES)


def missing_results(
    actual: Dump, golden: Dump, pairing: Pairing, outputs: Collection[tuple[str, int]] | None
) -> list[DumpedTensor]:
    """The unpaired golden tensors that are results, or may be. `outputs` are the graph's, if it is known."""
    missing = [each for each in pairing.only_golden if each.place.role == "output"]
    if actual.single:
        return missing
    if golden.is_keyed or actual.graph is not None:  # other tools do not dump updated inputs
        missing += [each for each in pairing.only_golden if each.place.role == "after"]
    fed = {each.place.node for each in actual.tensors if is_source(each.place)}
    computed = [each for each in golden.tensors if _is_computed(each) and each.place.node not in fed]
    unpaired = set(pairing.only_golden).intersection(computed)
    if any(each.place.role == "output" for each in golden.tensors):
        required = unpaired if actual.is_keyed and golden.is_keyed else set()
    else:
        # Whoever names an array or a file means it to be compared.
        required = {each for each in unpaired if each.is_named_by_user}
        if outputs is not None:
            required |= {each for each in unpaired if each.place.source in outputs}
        elif not any(each.place.role == "output" for each in actual.tensors):
            # Any node may give a result. If the device rewrote the graph, only the last is sure to remain.
            last = computed[-1].place.node if computed else None
            is_rewritten = _is_rewritten(actual, pairing)
            required |= {each for each in unpaired if each.place.node == last or not is_rewritten}
    return [each for each in golden.tensors if each in required] + missing


def _is_computed(tensor: DumpedTensor) -> bool:
    return tensor.place.role == "node_output" and not is_source(tensor.place)


def _is_rewritten(actual: Dump, pairing: Pairing) -> bool:
    """Whether the device fused nodes, or added some."""
    places = (each.place for each in actual.tensors if each.place.original)
    is_fused = any(flattened(place.source[0]) != flattened(place.node or "") for place in places)
    return is_fused or any(_is_computed(each) and each.place.op_type for each in pairing.only_actual)
