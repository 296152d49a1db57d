"""A graph's inputs, read from the files that a user names."""

import math
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..compiler.compile import may_be_size
from ..compiler.size_limits import GEARS_ATTR
from ..error import GeError, did_you_mean
from ..formats.dumps.dumped import Place
from ..formats.dumps.manifest import file_name, safe_name
from ..formats.graphs.graph_file import load_for_shapes
from ..formats.tensors.stored_tensor import StoredTensor
from ..formats.tensors.tensor_file import is_npz, open_tensor
from ..graph import DataType, Graph, Node, dtypes
from ..graph.dtypes import Array
from ..graph.shape import describe, fits
from ..wording import listed
from .feeding import reshape_inputs
from .options import split_interface


class Inputs(NamedTuple):
    arrays: list[Array]  # in feed order
    paths: list[Path]  # the files that they came from


class GraphFile:
    """A graph to be run on input files. `shapes` replace the declared shapes of its inputs.

    With a `seed`, missing inputs and missing weights are random. Those `options` that change the inputs and
    outputs are applied to `graph`, and the attribute `options` has the rest. If `lenient`, an ONNX model
    that cannot run is loaded all the same, to be inspected.
    """

    def __init__(
        self,
        path: str,
        shapes: Mapping[str, Sequence[int]],
        seed: int | None = None,
        options: Mapping[str, str] = {},
        *,
        lenient: bool = False,
    ) -> None:
        interface, self.options = split_interface(options)
        self.path, self.graph = Path(path), _load(path, shapes, interface, lenient)
        self._fill: Callable[[int], Array] | None = None
        if seed is not None:
            from .random_data import fill_stripped_weights, random_inputs

            fill_stripped_weights(self.graph, seed)
            self._fill = random_inputs(self.graph, seed)

    def read_inputs(self, arguments: Sequence[str]) -> Inputs:
        """The inputs for one run. Their `paths` include the graph's own."""
        arrays, paths = read_inputs(self.graph, arguments, beside=self.path.parent, fill=self._fill)
        return Inputs(arrays, [self.path, *paths])


def _load(
    path: str, shapes: Mapping[str, Sequence[int]], interface: Mapping[str, str], lenient: bool
) -> Graph:
    if not interface:
        reshape_inputs(graph := load_for_shapes(path, shapes, lenient=lenient), shapes)
        return graph
    from .interface import adapt, input_shapes

    graph = load_for_shapes(path, {**input_shapes(interface), **shapes}, lenient=lenient)
    adapt(graph, interface, shapes)
    return graph


def read_inputs(
    graph: Graph,
    arguments: Sequence[str] = (),
    *,
    beside: str | os.PathLike[str] | None = None,
    fill: Callable[[int], Array] | None = None,
) -> Inputs:
    """Read the files of `-i [NAME=]FILE`, by the types and shapes that the Data nodes declare.

    An argument may also be an .npz or a dump folder, for all the inputs that are not named otherwise. With no
    argument, the files are `<graph name>_input_<i>.bin` in the folder `beside`. `fill` is called with the
    index of each input that has no file.
    """
    nodes = graph.inputs
    if not arguments and fill is None and beside is not None:
        found = _default_files(graph, Path(beside))
    else:
        found = _named_files(graph, arguments)
    missing = [f"{index} ({node.name!r})" for index, node in enumerate(nodes) if index not in found]
    if missing and fill is None:
        raise GeError(
            f"{graph} takes {len(nodes)} inputs, but there is no file for input {listed(missing, 8)}: "
            "give -i [NAME=]FILE, or name the arrays of an .npz input_<i> or after the Data nodes"
        )
    arrays = [
        fill(index) if fill and index not in found else _read(found[index], node)
        for index, node in enumerate(nodes)
    ]
    return Inputs(arrays, [stored.source.path for stored in found.values() if stored.source.path])


def _default_files(graph: Graph, folder: Path) -> dict[int, StoredTensor]:
    found = {}
    for index, node in enumerate(graph.inputs):
        path = folder / file_name(graph.name, Place("input", index))
        if not path.exists():
            raise GeError(f"input {node.name!r} has no file: {path} does not exist. Give -i FILE or --random")
        found[index] = open_tensor(path)
        if found[index].is_bare and node.get_output_desc(0).shape.is_unknown_shape():
            found[index] = dict(_inputs_in(path, graph)).get(index, found[index])
    return found


def _named_files(graph: Graph, arguments: Sequence[str]) -> dict[int, StoredTensor]:
    nodes = graph.inputs
    named: dict[int, StoredTensor] = {}
    bundled: dict[int, StoredTensor] = {}
    in_order = []
    for argument in arguments:
        index, path = _split(argument, nodes)
        if index in named:
            raise GeError(f"input {nodes[index].name!r} is given twice")
        if path.is_dir() or is_npz(path):
            if index is not None or bundled:
                raise GeError(f"{path} holds several tensors: give only one .npz or folder, without NAME=")
            bundled = dict(_inputs_in(path, graph))
        elif index is None:
            in_order.append(path)
        else:
            named[index] = open_tensor(path)
    unnamed = [index for index in range(len(nodes)) if index not in named]
    if len(in_order) > len(unnamed):
        raise GeError(f"{graph} takes {len(nodes)} inputs, but was given {len(named) + len(in_order)} files")
    return bundled | named | dict(zip(unnamed, map(open_tensor, in_order), strict=False))


def _split(argument: str, nodes: Sequence[Node]) -> tuple[int | None, Path]:
    """The input that an argument names, if any, and its file. Both names and paths may contain `=`."""
    if "=" not in argument or os.path.exists(argument):
        return None, Path(argument)
    indexes = {f"input_{index}": index for index in range(len(nodes))}
    indexes |= {node.name: index for index, node in enumerate(nodes)}
    for sign in re.finditer("=", argument):
        if (name := argument[: sign.start()]) in indexes:
            return indexes[name], Path(argument[sign.end() :]).expanduser()
    name, names = argument.partition("=")[0], [node.name for node in nodes]
    raise GeError(f"the graph has no input {name!r}: it has {names[:20]}.{did_you_mean(name, names)}")


def _inputs_in(path: Path, graph: Graph) -> Iterator[tuple[int, StoredTensor]]:
    """The inputs in an .npz or a dump. A Data node's own name has priority over `input_<i>`."""
    from ..formats.dumps.reader import read_dump

    tensors = read_dump(path, graph.name).tensors
    numbered = [tensor for tensor in tensors if tensor.place.role == "input"]
    if len(graphs := {tensor.graph for tensor in numbered}) > 1:
        if (own := safe_name(graph.name)) not in graphs:
            raise GeError(f"{path} holds the inputs of several graphs, none of which is {graph.name!r}")
        numbered = [tensor for tensor in numbered if tensor.graph == own]
    by_index = {tensor.place.index: tensor for tensor in numbered}
    by_name = {tensor.place.node: tensor for tensor in tensors if tensor.place.role == "node_output"}
    if path.is_dir():
        by_name = {} if by_index else by_name | {Path(tensor.file).stem: tensor for tensor in tensors}
    else:
        by_name |= {tensor.file: tensor for tensor in tensors}
    nodes = graph.inputs
    if not all(node.name in by_name for node in nodes) and by_index.keys() >= set(range(len(nodes))):
        by_name = {}
    for index, node in enumerate(nodes):
        if tensor := by_name.get(node.name) or by_index.get(index):
            yield index, tensor.stored


def _gears_of_size(node: Node, byte_count: int) -> set[tuple[int, ...]]:
    desc = node.output_descs[0]
    gears = (gear for gear in node.attrs.get(GEARS_ATTR, ()) if fits(gear, desc.shape))
    return {tuple(gear) for gear in gears if dtypes.byte_size(desc.data_type, math.prod(gear)) == byte_count}


def _read(stored: StoredTensor, node: Node) -> Array:
    desc, what = node.get_output_desc(0), f"input {node.name!r}"
    if stored.is_bare and stored.held_as is None and len(gears := _gears_of_size(node, stored.size)) == 1:
        desc.set_shape(gears.pop())
    if stored.is_bare and stored.held_as is None and desc.data_type is DataType.DT_UNDEFINED:
        raise GeError(f"{stored.name} is bare data, and {what} declares no type: save it as .npy")
    stored = stored.described(desc, what) if stored.is_bare else stored.as_type(desc.data_type)
    found = f"{stored.name} holds {describe(stored.dtype, stored.desc.shape)}"
    mismatch = f"{found}, but {what} is {describe(desc.data_type, desc.shape)}"
    is_typed = desc.data_type is not DataType.DT_UNDEFINED
    if is_typed and not stored.is_bare and dtypes.to_numpy(stored.dtype) != dtypes.to_numpy(desc.data_type):
        raise GeError(f"{mismatch}. Nothing is cast silently: was it saved without astype?")
    if tuple(stored.desc.shape) == (1,) and may_be_size(node):
        return stored.array().reshape(())
    if not fits(stored.desc.shape, desc.shape):
        raise GeError(f"{mismatch}. To run at another shape, give --shape")
    return stored.array()
