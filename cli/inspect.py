"""`ge-run inspect`: what a graph file holds."""

from typing import Any

import click

from ge.compiler.summary import can_compile, summarise
from ge.error import GeError
from ge.graph import Shape
from ge.session.inputs import GraphFile
from ge.session.options import device_name
from ge.session.runner import Runner

from .options import plugin_option, session_options, shape_option
from .terminal import complain, json_option, say, say_json, say_table

_PROBLEMS_SHOWN = 5


@click.command()
@click.argument("path", metavar="GRAPH")
@click.option(
    "--nodes", "with_nodes", is_flag=True, help="List every node with its inferred types and shapes."
)
@shape_option
@session_options
@plugin_option
@json_option
def command(
    path: str, with_nodes: bool, shapes: dict[str, Shape], options: dict[str, str], as_json: bool
) -> None:
    """Show a graph's inputs, outputs, operators and weights.

    With a device other than numpy, show the graph that the device compiles it to.
    """
    source = GraphFile(path, shapes, options=options, lenient=True)
    graph, runner = source.graph, Runner(source.graph, source.options)
    is_compiled = device_name(options) != "numpy"
    if is_compiled and not can_compile(graph):
        complain(
            "warning", f"{graph} cannot run, so it is shown as it is, not as the device would compile it"
        )
        is_compiled = False
    if is_compiled:
        graph = runner.compile()
    summary = summarise(graph, with_nodes=with_nodes)
    if is_compiled:
        runner.device.extend_summary(graph, summary)
    if as_json:
        say_json(summary)
    else:
        _show(summary)
    if summary.get("refusal"):
        raise GeError(summary["refusal"])


def show_interface(summary: dict[str, Any]) -> None:
    for side in ("inputs", "outputs"):
        say(f"\n{side}" if summary[side] else f"\nno {side}")
        say_table([[i, tensor["name"], _tensor(tensor)] for i, tensor in enumerate(summary[side])], "  ")


def _show(summary: dict[str, Any]) -> None:
    subgraphs = f" in {summary['subgraph_count'] + 1} graphs" if summary["subgraph_count"] else ""
    nodes, weights = (
        f"{summary['node_count']:,} nodes{subgraphs}",
        f"{summary['weight_bytes']:,} bytes of weights",
    )
    say(f"graph {summary['name']!r}: {nodes}, {weights}")
    show_interface(summary)
    say("\noperators")
    notes = dict.fromkeys(summary["unsupported"], "unsupported")
    say_table([[type, count, notes.get(type, "")] for type, count in summary["operators"].items()], "  ")
    if "nodes" in summary:
        say("\nnodes")
        say_table([_node(node, summary["name"]) for node in summary["nodes"]], "  ")
    if "memory" in summary:
        from .npu import show_compilation

        show_compilation(summary)
    if problems := summary["problems"]:
        say(f"\n{len(problems)} nodes could not be inferred")
        say_table([[problem] for problem in problems[:_PROBLEMS_SHOWN]], "  ")
    if summary["why_unrunnable"]:
        say(f"\n{summary['why_unrunnable']}")
    elif summary["stripped_constants"]:
        say(f"\n{summary['stripped_constants']} constants have no values")


def _node(node: dict[str, Any], root: str) -> list[str]:
    name = node["name"] if node["graph"] == root else f"{node['graph']}/{node['name']}"
    return [name, node["type"], ", ".join(map(_tensor, node["outputs"])), _how(node)]


def _how(node: dict[str, Any]) -> str:
    """How the npu device runs a node."""
    notes = [node.get("engine"), node.get("precision"), "inserted" if node.get("inserted") else None]
    return ", ".join(filter(None, notes))


def _tensor(tensor: dict[str, Any]) -> str:
    format = "" if tensor["format"] == "ND" else f" {tensor['format']}"
    origin = f" of {tensor['origin_shape']}" if "origin_shape" in tensor else ""
    return f"{tensor['dtype']} {tensor['shape']}{format}{origin}"
