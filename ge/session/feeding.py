"""Taking the caller's tensors into a run and handing its results back, with no memory shared either way."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..compiler.aliasing import IN_PLACE_ATTR
from ..compiler.plan import Signature
from ..compiler.state import Buffer, Cell
from ..compiler.storage import dtype_of, spec_of
from ..error import GeError
from ..graph import Format, Graph, Node, Tensor, dtypes, encoding
from ..graph.casting import cast
from ..graph.dtypes import Array
from ..registry import Spec

_ND = Format.FORMAT_ND


def in_feed_order(inputs: Any, nodes: Sequence[Node]) -> Sequence[Any]:
    """The inputs as a list. A dict names them after the Data nodes."""
    names = [node.name for node in nodes]
    if isinstance(inputs, Mapping):
        if set(inputs) != set(names):
            raise GeError(f"the inputs are named {list(inputs)}, but the graph's are {names}")
        return [inputs[name] for name in names]
    if not isinstance(inputs, list | tuple):
        raise TypeError(f"the inputs are a list of Tensors or numpy arrays, not {type(inputs).__name__}")
    return inputs


def take(inputs: Sequence[Any]) -> tuple[list[Array], Signature]:
    """The inputs as plain read-only arrays, and their signature."""
    arrays: list[Array] = []
    signature = []
    for given in inputs:
        if type(given) is np.ndarray:
            array, dtype, format = given, dtypes.from_numpy(given.dtype), _ND
        elif isinstance(given, Tensor):
            array, dtype = given.memory(), given.data_type
            format = given.get_format()
        elif isinstance(given, np.ndarray | np.generic):
            array, dtype, format = np.asarray(given), dtypes.from_numpy(given.dtype), _ND
        else:
            raise TypeError(f"input {len(arrays)} must be a Tensor or a numpy array, not {given!r:.60}")
        flags = array.flags
        if flags.c_contiguous and flags.aligned and array.dtype is dtypes.to_numpy(dtype):
            array = array.view()
        else:
            array = np.require(encoding.native(array), requirements=("C", "A")).view()
        # A result that is a view of an input is then read-only too, so `hand_over` knows to copy it.
        array.setflags(False)  # type: ignore[call-arg]  # naming `write` would double its time
        arrays.append(array)
        signature.append((dtype, array.shape, format))
    return arrays, tuple(signature)


def hand_over(results: Sequence[Array], specs: Sequence[Spec]) -> list[Tensor]:
    """The results as tensors that own their memory."""
    tensors, owners = [], set()
    for index, array in enumerate(results):
        spec, owner = specs[index], id(array if array.base is None else array.base)
        if not array.flags.carray or owner in owners:  # `carray`: writable, aligned and row-major
            array = array.copy()
        owners.add(owner)
        tensor = Tensor.wrap(array, dtype_of(array, spec))
        if spec.format is not _ND:
            tensor = Tensor.wrap(np.asarray(array), tensor.data_type, spec_of(array, spec).to_desc())
        tensors.append(tensor)
    return tensors


def cell_for(node: Node, given: Any, array: Array) -> Cell:
    """The cell of a RefData. `array` has the values of `given`, which is what the caller fed."""
    if IN_PLACE_ATTR not in node.attrs:
        return Cell(node.name, array)
    target = _writable(node, given)
    return Buffer(node.name, target.view() if np.may_share_memory(target, array) else np.array(array))


def write_back(node: Node, given: Any, value: Array) -> None:
    """Store the new value of a RefData in the array that the caller fed it, unless it is there already."""
    if not np.may_share_memory(target := _writable(node, given), value):
        target[...] = cast(value, dtypes.from_numpy(target.dtype))


def _writable(node: Node, given: Any) -> Array:
    target = given.memory() if isinstance(given, Tensor) else given
    if not isinstance(target, np.ndarray) or not target.flags.writeable:
        raise GeError(f"the graph writes to {node}, but the array that feeds it is read-only")
    return np.asarray(target)


def reshape_inputs(graph: Graph, shapes: Mapping[str, Sequence[int]]) -> None:
    """Declare other shapes for the Data nodes of these names."""
    nodes = {node.name: node for node in graph.inputs}
    for name, shape in shapes.items():
        if name not in nodes:
            raise GeError(f"{graph} has no input {name!r}: it has {list(nodes)}")
        desc = nodes[name].get_output_desc(0).set_shape(shape)
        desc.given_origin_shape = None
        nodes[name].update_output_desc(0, desc)
