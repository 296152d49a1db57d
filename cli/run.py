"""`ge-run run`: run a graph file, print and dump its outputs, and perhaps compare them."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import Any

import click
import numpy as np

from ge.compiler.executor import NodeRun, Watcher
from ge.graph import Graph, Shape, Tensor, dtypes, format_tensor
from ge.graph.casting import widen
from ge.graph.shape import describe
from ge.session.dumping import RunDump
from ge.session.inputs import read_inputs
from ge.session.profile import Profile
from ge.session.runner import Runner

from .options import input_options, load_for_inputs, plugin_option, require_apart, session_options
from .terminal import complain, json_option, progress, say, say_json, say_table

_VALUES_SHOWN = 8
_NODES_SHOWN = 15


@click.command()
@click.argument("path", metavar="GRAPH")
@input_options
@session_options
@click.option("--float64", is_flag=True, help="Compute every float in float64, for golden data.")
@click.option(
    "-o", "--output", "folder", metavar="DIR", default="ge_dump", help="Where to dump. Default: ge_dump."
)
@click.option(
    "--dump",
    type=click.Choice(["io", "all", "none"]),
    default="io",
    help="What to dump: inputs and outputs (the default), every node's outputs too, or nothing.",
)
@click.option(
    "--golden", metavar="PATH", type=click.Path(exists=True), help="Compare with this file or folder."
)
@click.option("--profile", "trace", metavar="FILE", help="List the slowest nodes, and write a Chrome trace.")
@plugin_option
@json_option
def command(
    path: str,
    files: Sequence[str],
    shapes: dict[str, Shape],
    seed: int | None,
    options: dict[str, str],
    float64: bool,
    folder: str,
    dump: str,
    golden: str | None,
    trace: str | None,
    as_json: bool,
) -> None:
    """Run a graph file, and print and dump its outputs.

    With neither -i nor --random, the inputs are <graph name>_input_<i>.bin beside GRAPH.
    """
    graph, fill = load_for_inputs(path, shapes, seed)
    if float64:
        options["ge.run.float64"] = "1"
    runner = Runner(graph, options, observed=lambda node: dump == "all")
    runner.check()
    inputs, input_paths = read_inputs(graph, files, beside=Path(path).parent, fill=fill)
    read: list[str | Path] = [path, *input_paths, *filter(None, [golden])]
    require_apart(trace, *map(str, read))
    profile = Profile()
    with ExitStack() as stack:
        watchers: list[Watcher] = [profile] if trace else []
        if dump != "none":
            run_dump = stack.enter_context(RunDump(folder, graph, runner.options, read))
            watchers += [run_dump.watch] if dump == "all" else []
        outputs, findings = _run(runner, inputs, watchers)
        dumped = run_dump.finish(inputs, outputs) if dump != "none" else []
    if trace:
        profile.write_trace(trace)
    slowest = profile.slowest(_NODES_SHOWN)
    document: dict[str, Any] | None = None
    if as_json:
        document = {"graph": graph.name, "device": runner.options["ge.run.device"]}
        document |= {"outputs": _described(graph, outputs, dumped), "findings": findings, "profile": slowest}
    else:
        _show(graph, outputs, folder if dump != "none" else None, slowest)
        if findings:
            from .npu import show_findings

            show_findings(findings)
    if golden is not None:
        _compare(folder if dump != "none" and os.path.isdir(golden) else outputs, golden, graph, document)
    elif document is not None:
        say_json(document)


def _compare(actual: Any, golden: str, graph: Graph, document: dict[str, Any] | None) -> None:
    from ge.accuracy import compare

    from .judging import finish

    comparison = compare(actual, golden, graph=graph)
    if document is None:
        say(f"\n{comparison}")
        if any(each.verdict.passes_at for each in comparison.tensors):
            complain("note", "to judge by another tolerance, give the dump to `ge-run compare`")
    else:
        say_json({**document, "passed": comparison.passed, "comparison": comparison.to_dict()})
    finish(comparison)


def _run(
    runner: Runner, inputs: Sequence[Any], watchers: list[Watcher]
) -> tuple[list[Tensor], list[dict[str, Any]]]:
    """The outputs, and the npu device's findings."""
    reporting: AbstractContextManager[list[dict[str, Any]]] = nullcontext([])
    if runner.options["ge.run.device"] == "npu":
        from .npu import reported_findings

        reporting = reported_findings()
    # The graph may write to a RefData, and the dump must hold what was fed.
    nodes = runner.graph.inputs
    fed = [np.array(x) if node.type == "RefData" else x for node, x in zip(nodes, inputs, strict=True)]
    with reporting as findings, progress("running") as update:
        outputs = runner.run(fed, [*watchers, _stepper(update)] if sys.stderr.isatty() else watchers)
    return outputs, findings


def _stepper(update: Callable[[int, int], None]) -> Watcher:
    done = 0

    def step(run: NodeRun) -> None:
        nonlocal done
        if run.depth == 0:
            done += 1
            update(done, len(run.plan.inputs) + len(run.plan.constants) + len(run.plan.steps))

    return step


def _described(graph: Graph, outputs: Sequence[Tensor], files: Sequence[Path]) -> list[dict[str, Any]]:
    return [
        {
            "name": repr(port),
            "dtype": dtypes.name(tensor.data_type),
            "shape": tensor.shape,
            "first_values": widen(tensor.numpy().reshape(-1)[:_VALUES_SHOWN]).tolist(),
            "file": str(files[index]) if files else None,
        }
        for index, (port, tensor) in enumerate(zip(graph.outputs, outputs, strict=True))
    ]


def _show(graph: Graph, outputs: Sequence[Tensor], folder: str | None, slowest: list[dict[str, Any]]) -> None:
    for index, (port, tensor) in enumerate(zip(graph.outputs, outputs, strict=True)):
        size = tensor.numpy().size
        values = format_tensor(tensor, min(size, _VALUES_SHOWN)) + (" ..." if size > _VALUES_SHOWN else "")
        say(f"output {index} ({port}): {describe(tensor.data_type, tensor.shape)}\n  {values}".rstrip())
    if slowest:
        say("\nslowest nodes")
        rows = [
            [f"{r['seconds'] * 1e3:9.3f} ms", f"{r['share']:6.1%}", r["type"], r["node"]] for r in slowest
        ]
        say_table(rows)
    if folder is not None:
        say(f"dumped to {folder}")
