"""A Session that takes tensors as GE takes them from C++."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ..compiler.checking import unsupported_types
from ..compiler.plan import Signature
from ..error import GeError, GeWarning, UnsupportedError, located
from ..graph import DataType, Graph, Tensor, TensorDesc, dtypes, encoding
from ..graph.node import CONST_TYPES
from ..graph.shape import describe
from ..session import Session, feeding
from ..session.options import split_interface

PLUGINS_VARIABLE = "GE_RUN_PLUGINS"


@dataclass
class _Added:
    graph: Graph
    options: dict[str, str]
    updated_inputs: list[int]
    signature: Signature | None = None  # of its first run


class CxxSession:
    def __init__(self, options: dict[str, str]) -> None:
        self._session = Session(options)
        self._graphs: dict[int, _Added] = {}

    def add(self, graph_id: int, graph: Graph, options: dict[str, str]) -> None:
        self._session.add_graph(graph_id, graph, options)
        inputs = self._session.runner(graph_id).graph.inputs
        updated = [index for index, node in enumerate(inputs) if node.type == "RefData"]
        self._graphs[graph_id] = _Added(graph, options, updated)

    def remove(self, graph_id: int) -> None:
        self._session.remove_graph(graph_id)
        del self._graphs[graph_id]

    def run(
        self, graph_id: int, buffers: Sequence[tuple[TensorDesc, memoryview]]
    ) -> tuple[list[Tensor], dict[int, Tensor]]:
        """The outputs, and by index the inputs that the run may have written to."""
        inputs = [_input(index, *buffer) for index, buffer in enumerate(buffers)]
        added = self._added(graph_id)
        if added.signature is None:
            self._adopt_descs(graph_id, inputs)
        with _plugin_advice(added.graph):
            outputs = self._session.run_graph(graph_id, inputs)
        if added.signature is None:
            added.signature = feeding.take(inputs)[1]
        return outputs, {index: inputs[index] for index in added.updated_inputs}

    def compile(self, graph_id: int) -> None:
        with _plugin_advice(self._added(graph_id).graph):
            self._session.runner(graph_id).check()
            self._session.runner(graph_id).compile()

    def compiled(self, graph_id: int) -> Graph | None:
        """The graph as it first ran. GE compiles the caller's graph in place, and programs look into it."""
        added = self._added(graph_id)
        if added.signature is None:
            return None
        graph = self._session.runner(graph_id).compile(added.signature).copy()
        computed = {node.name for node in added.graph.get_all_nodes() if node.type not in CONST_TYPES}
        for node in graph.get_all_nodes():
            if node.type in CONST_TYPES and {node.name, node.name.rpartition(":")[0]} & computed:
                node.attrs["_is_from_constant_folding"] = True
        return graph

    def _added(self, graph_id: int) -> _Added:
        self._session.runner(graph_id)  # has the message for an unknown id
        return self._graphs[graph_id]

    def _adopt_descs(self, graph_id: int, inputs: Sequence[Tensor]) -> None:
        """GE compiles at the first run, and then gives each static Data the desc of the tensor it is fed."""
        added, nodes = self._graphs[graph_id], self._graphs[graph_id].graph.inputs
        if len(nodes) != len(inputs) or split_interface(self._session.runner(graph_id).options)[0]:
            return
        is_changed = False
        for index, (node, tensor) in enumerate(zip(nodes, inputs, strict=True)):
            desc = node.get_output_desc(0)
            declared, fed = describe(desc.data_type, desc.shape), describe(tensor.data_type, tensor.shape)
            if declared != fed and not desc.shape.is_unknown_shape():
                found = f"input {index} ({node.name!r}) is {fed}, but the graph declares {declared}"
                warnings.warn(f"{found}. As in GE, the tensor decides", GeWarning, stacklevel=1)
                node.update_output_desc(0, tensor.get_tensor_desc())
                is_changed = True
        if is_changed:
            self.remove(graph_id)
            self.add(graph_id, added.graph, added.options)
            self._graphs[graph_id] = added


def _input(index: int, desc: TensorDesc, data: memoryview) -> Tensor:
    """A tensor that shares the request's memory."""
    dtype, shape = desc.data_type, desc.shape
    needed = dtypes.byte_size(dtype, math.prod(shape))
    if dtype is not DataType.DT_STRING and 0 <= needed < len(data):
        found = f"input {index} has {len(data)} bytes, but {describe(dtype, shape)} needs {needed}"
        warnings.warn(f"{found}: the rest are ignored", GeWarning, stacklevel=1)
        data = data[:needed]
    try:
        return Tensor.wrap(encoding.decode(np.frombuffer(data, np.uint8), dtype, shape), dtype, desc)
    except GeError as error:
        raise located(f"input {index}", error) from None


@contextmanager
def _plugin_advice(graph: Graph) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        if not unsupported_types(graph):
            raise
        raise UnsupportedError(f"{error}, in a Python file that {PLUGINS_VARIABLE} names") from None
