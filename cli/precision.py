"""`ge-run precision`: the nodes that must stay in float32 on the NPU."""

from collections.abc import Sequence
from typing import Any

import click

from ge.accuracy.precision_search import KeptNodes, find_kept_nodes, write_keep_list
from ge.devices.npu.recorded import recorded_options
from ge.graph import Shape
from ge.session.inputs import GraphFile

from .options import input_options, plugin_option, require_apart, session_options
from .tensor_options import tolerance_options
from .terminal import finish, json_option, progress, say, say_json, say_table

_NODES_SHOWN = 40


@click.command()
@click.argument("path", metavar="GRAPH")
@input_options
@session_options
@tolerance_options
@click.option("-o", "--output", metavar="FILE", default="keep_dtype.txt", help="Default: keep_dtype.txt.")
@click.option(
    "--max-runs",
    type=click.IntRange(1),
    default=200,
    metavar="N",
    help="Stop shrinking the set after N runs. Default: 200.",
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
    max_runs: int,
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
    options = recorded_options(source.graph, options) | source.options
    inputs, read = source.read_inputs(files)
    require_apart(output, *read)
    with progress("searching") as update:
        result = find_kept_nodes(source.graph, inputs, options, tolerance, max_runs, update)
    written = output if result.outcome == "found" else None
    if written:
        write_keep_list(written, result.reasons, options)
    if as_json:
        say_json({"nodes": list(result.reasons), "file": written, **vars(result)})
    else:
        _show(result, output)
    finish(result.outcome != "none_enough")


def _show(result: KeptNodes, output: str) -> None:
    if result.outcome == "none_needed":
        say(f"no node needs to stay in float32: the outputs pass with {result.narrowed} narrowed")
    elif result.outcome == "none_enough":
        say(f"no set of nodes is enough: with all {result.narrowed} kept, {result.failure}")
        say("Raise --rtol and --atol, or turn HF32 off for convolutions with -O ge.exec.allow_hf32=false")
    else:
        say(f"with no node kept, {result.failure}")
        kept = list(result.reasons.items())
        say(f"keep {len(kept)} of {result.narrowed} nodes in float32 (found in {result.runs} runs):")
        say_table(kept[:_NODES_SHOWN], "  ")
        if len(kept) > _NODES_SHOWN:
            say(f"  and {len(kept) - _NODES_SHOWN} more, which --json lists")
        if not result.is_minimal:
            say("this set is enough, but a larger --max-runs may find a smaller one")
        say(f"wrote {output}: give it to --keep-dtype, or to ATC's --keep_dtype")
