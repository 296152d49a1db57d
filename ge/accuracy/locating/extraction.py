"""Writing a fault as a small graph that runs by itself, with its inputs and both sides' outputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...compiler.inference import Inference
from ...compiler.state import read_sources
from ...error import GeError
from ...formats.dumps.manifest import SUFFIX
from ...formats.graphs.graph_file import save
from ...graph import Graph, Node, Port, Tensor, dtypes
from ...graph.node import CONST_TYPES
from ...registry import Spec
from ...registry.nodes import make_node
from ...registry.spec import SMALL
from ...session.dumping import dump_io
from .node_check import ReplayResult
from .rounding import array_of, converted

GRAPH_NAME, GRAPH_FILE, DEVICE_FOLDER = "fault", "graph.txt", "device"


def extract(results: Sequence[ReplayResult], folder: Path) -> list[Path]:
    """The first fault goes into `folder`, and the others into `fault_2`, `fault_3` and so on within it."""
    folders = [folder / f"{GRAPH_NAME}_{at + 1}" if at else folder for at in range(len(results))]
    for each in folders:
        if (each / GRAPH_FILE).exists() and not (each / f"{GRAPH_NAME}{SUFFIX}").exists():
            raise GeError(f"extracting would replace {each / GRAPH_FILE}: choose another folder")
    for result, each in zip(results, folders, strict=True):
        graph, inputs = _runnable(result)
        dump_io(each, graph, inputs, [array_of(result.golden[slot]) for slot in result.outputs])
        dump_io(each / DEVICE_FOLDER, graph, inputs, [output.array for output in result.outputs.values()])
        save(graph, each / GRAPH_FILE)
    return [each / GRAPH_FILE for each in folders]


def _runnable(result: ReplayResult) -> tuple[Graph, list[Tensor]]:
    """The graph in the device's types, or in the declared ones if the device's would need its Casts."""
    replay = result.replay
    operands = {port: replay.narrowed(replay.nodes[-1], value) for port, value in replay.operands.items()}
    if Inference(check_types=True, lenient=True).visit(_graph(result, operands)[0]).problems:
        for port, value in operands.items():
            if dtypes.is_inexact(declared := replay.context.declared[port].dtype):
                operands[port] = converted(value, declared)
    return _graph(result, operands)


def _graph(result: ReplayResult, operands: Mapping[Port, Spec]) -> tuple[Graph, list[Tensor]]:
    graph, inputs = Graph(GRAPH_NAME), list[Tensor]()
    last, ports = result.replay.nodes[-1], dict[Port | None, Port]()
    nodes = [] if any(port in operands for port in last.outputs) else result.replay.nodes
    taken = {node.name for node in nodes}
    for port, value in operands.items():
        name = f"{port.node.name}_{port.slot}" if port.slot else port.node.name
        while name in taken:
            name += "_"
        taken.add(name)
        tensor = Tensor.wrap(array_of(value), value.dtype, value.to_desc())
        # Axes, sizes and the like stay constants, as a device's compiler needs them.
        if port.node.type in CONST_TYPES and value.size <= SMALL and nodes:
            source = make_node("Const", name, attrs={"value": tensor})
        else:
            source = make_node("Data", name, attrs={"index": len(inputs)})
            source.update_output_desc(0, value.to_desc())
            inputs.append(tensor)
        ports[port] = Port(graph.add_node(source))
    for node in nodes:
        twin = graph.add_node(Node(node.name, node.type, node.attrs))
        for name, source_port, desc in zip(
            node.input_names, read_sources(node), node.input_descs, strict=True
        ):
            twin.add_input(name, ports.get(source_port), desc.copy())
        for port, name, desc in zip(node.outputs, node.output_names, node.output_descs, strict=True):
            ports.setdefault(port, twin.add_output(name, desc.copy()))
        twin.subgraphs = node.subgraphs
    graph.set_output_ports([ports[Port(last, slot)] for slot in result.outputs])
    return graph, inputs
