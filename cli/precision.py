"""`ge-run precision`: the nodes that must stay in float32 on the NPU."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from ge.accuracy.precision_search import PLANNED_RUNS, KeptNodes, find_kept_nodes, write_keep_list
from ge.compiler.origins import atc_names
from ge.devices.npu.recorded import recorded_options
from ge.graph import Shape
from ge.session.inputs import GraphFile
from ge.session.options import over_defaults

from .options import input_options, plugin_option, require_apart, session_options
from .tensor_options import tolerance_options
from .terminal import complain, finish, json_option, progress, say, say_json, say_table

_GROUPS_SHOWN = 40


@click.command()
@click.argument("path", metavar="GRAPH")
@input_options
@session_options
@tolerance_options
@click.option("-o", "--output", metavar="FILE", default="keep_dtype.txt", help="Default: keep_dtype.txt.")
@click.option(
    "--max-runs",
    type=click.IntRange(1),
    metavar="N",
    help=f"Stop shrinking the set after N runs. Default: about {PLANNED_RUNS}.",
)
@plugin_option
@json_option
def command(
    path: str,
    files: Sequence[str],
    shapes: dict[str, Shape],
    seed: int | None,
    options: dict[str, str],
    output: str,
    max_runs: int | None,
    as_json: bool,
    **tolerance: Any,
) -> None:
    """Find the nodes that must stay in float32 on the NPU.

    With them kept, the npu device's outputs are within tolerance of the float64 run. They are written to the
    file that --keep-dtype and ATC take. The exit status is 1 if no set of nodes is enough.
    """
    if options.setdefault("ge.run.device", "npu") != "npu":
        raise click.UsageError("precision searches on the npu device only")
    source = GraphFile(path, shapes, seed, options)
    options = over_defaults(recorded_options(source.graph), source.options)
    inputs, read = source.read_inputs(files)
    require_apart(output, *read)
    with progress("searching") as update:

        def log(number: int, text: str) -> None:
            update(number, max(number, max_runs or PLANNED_RUNS))
            if not sys.stderr.isatty():
                complain(f"run {number}", text)

        result = find_kept_nodes(source.graph, inputs, options, tolerance, max_runs, log)
    written = output if result.outcome == "found" else None
    if written:
        renamed = atc_names(source.graph) if path.lower().endswith(".onnx") else {}
        write_keep_list(written, [renamed.get(name, name) for name in result.reasons], options)
    if as_json:
        derived = {"nodes": list(result.reasons), "reasons": result.reasons, "is_minimal": result.is_minimal}
        say_json({**derived, "file": written, **asdict(result)})
    else:
        _show(result, output)
    finish(result.outcome != "none_enough")


def _show(result: KeptNodes, output: str) -> None:
    if result.outcome == "none_needed":
        say(f"no node needs to stay in float32: the outputs pass with {result.narrowed} narrowed")
    elif result.outcome == "none_enough":
        _show_modes(result)
        say(f"no set of nodes is enough: with all {result.narrowed} kept, {result.failure}")
        say("Raise --rtol and --atol, judge a whole model with --standard model,")
        say("or turn HF32 off for convolutions with -O ge.exec.allow_hf32=false")
    else:
        say(f"with no node kept, {result.failure}")
        _show_modes(result)
        _show_groups(result)
        say(f"wrote {output}: give it to --keep-dtype, or to ATC's --keep_dtype")


def _show_modes(result: KeptNodes) -> None:
    if failed := [each.mode for each in result.modes if each.failure]:
        say(f"precision modes that are not enough: {', '.join(failed)}")
    for each in result.modes:
        if each.failure is None:
            say(f"a precision mode is enough, with no list of nodes: --precision-mode {each.mode}")


def _show_groups(result: KeptNodes) -> None:
    groups = result.groups
    say(f"keep {len(result.reasons)} of {result.narrowed} nodes in float32 (found in {result.runs} runs):")
    rows = [
        [group.name + (f" ({len(group.nodes)} nodes)" if group.nodes[1:] else ""), group.reason]
        for group in groups
    ]
    say_table(rows[:_GROUPS_SHOWN], "  ")
    if len(groups) > _GROUPS_SHOWN:
        say(f"  and {len(groups) - _GROUPS_SHOWN} more, which --json lists")
    if not result.is_minimal:
        say("this set is enough, but a larger --max-runs may find a smaller one")
    elif any(group.nodes[1:] for group in groups):
        say("each group was shown to be needed; a larger --max-runs may drop some of its nodes")
