"""Writing a fault as a small graph that runs by itself, with its inputs and both sides' outputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...compiler.inference import Inference
from ...error import GeError
from ...formats.dumps.manifest import SUFFIX
from ...formats.graphs.graph_file import save
from ...graph import Graph, Node, Port, Tensor, dtypes
from ...graph.node import CONST_TYPES
from ...registry import Spec
from ...registry.nodes import make_node
from ...registry.spec import SMALL
from ...session.dumping import dump_io
from .replay import Replay, array_of, converted
from .trial import Attempt

GRAPH_NAME, GRAPH_FILE, DEVICE_FOLDER = "fault", "graph.txt", "device"


def extract(attempts: Sequence[Attempt], folder: Path) -> list[Path]:
    """The first fault goes into `folder`, and the others into `fault_2`, `fault_3` and so on within it."""
    folders = [
        folder / f"{GRAPH_NAME}_{number}" if number > 1 else folder for number in range(1, len(attempts) + 1)
    ]
    for each in folders:
        if (each / GRAPH_FILE).exists() and not (each / f"{GRAPH_NAME}{SUFFIX}").exists():
            raise GeError(f"extracting would replace {each / GRAPH_FILE}: choose another folder")
    for attempt, each in zip(attempts, folders, strict=True):
        graph, inputs = _runnable(attempt)
        dump_io(each, graph, inputs, [array_of(attempt.golden[slot]) for slot in attempt.outputs])
        dump_io(each / DEVICE_FOLDER, graph, inputs, [output.array for output in attempt.outputs.values()])
        save(graph, each / GRAPH_FILE)
    return [each / GRAPH_FILE for each in folders]


def _runnable(attempt: Attempt) -> tuple[Graph, list[Tensor]]:
    """In the device's types, unless nodes that the device had put Casts between then disagree."""
    replay = Replay({}, attempt.arithmetic)
    operands = {port: replay.narrowed(attempt.nodes[-1], value) for port, value in attempt.operands.items()}
    graph, inputs = _graph(attempt, operands)
    if Inference(check_types=True, lenient=True).visit(graph).problems:
        floats = [port for port in operands if dtypes.is_inexact(attempt.declared[port])]
        return _graph(
            attempt, operands | {at: converted(operands[at], attempt.declared[at]) for at in floats}
        )
    return graph, inputs


def _graph(attempt: Attempt, operands: Mapping[Port, Spec]) -> tuple[Graph, list[Tensor]]:
    graph, inputs = Graph(GRAPH_NAME), list[Tensor]()
    last, ports = attempt.nodes[-1], dict[Port | None, Port]()
    nodes = [] if any(port in operands for port in last.outputs) else attempt.nodes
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
        # An Assign has not read its first input, for which its second can stand.
        sources = [node.inputs[1]] * 2 if node.type == "Assign" else node.inputs
        for name, source_port, desc in zip(node.input_names, sources, node.input_descs, strict=True):
            twin.add_input(name, ports.get(source_port), desc.copy())
        for port, name, desc in zip(node.outputs, node.output_names, node.output_descs, strict=True):
            ports.setdefault(port, twin.add_output(name, desc.copy()))
        twin.subgraphs = node.subgraphs
    graph.set_output_ports([ports[Port(last, slot)] for slot in attempt.outputs])
    return graph, inputs
