"""`ge-run run`: run a graph file, print and dump its outputs, and optionally compare them."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ge.formats.dumps.dumped import Dump
from ge.formats.tensors.tensor_file import is_npz
from ge.graph import Graph, Shape, Tensor, dtypes, format_tensor
from ge.graph.casting import widen
from ge.graph.shape import describe
from ge.session.inputs import GraphFile
from ge.session.job import DumpMode, Job

from .npu import reported_findings, show_findings
from .options import input_options, plugin_option, session_options, together
from .terminal import (
    all_option,
    complain,
    finish,
    json_option,
    progress,
    require_safe,
    say,
    say_json,
    say_table,
)

if TYPE_CHECKING:
    from ge.accuracy import Comparison

_VALUES_SHOWN = 8
_NODES_SHOWN = 15


dump_options = together(
    click.option("--float64", is_flag=True, help="Compute every float in float64, for golden data."),
    click.option(
        "-o", "--output", "folder", metavar="DIR", default="ge_dump", help="Where to dump. Default: ge_dump."
    ),
    click.option(
        "--dump",
        type=click.Choice(["io", "all", "none"]),
        default="io",
        help="What to dump: inputs and outputs (the default), every node's outputs too, or nothing.",
    ),
)


@click.command()
@click.argument("path", metavar="GRAPH")
@input_options
@click.option(
    "--samples", metavar="DIR[,DIR...]", help="Run each sample in these folders, one for each input."
)
@session_options
@dump_options
@click.option(
    "--golden", metavar="PATH", type=click.Path(exists=True), help="Compare with this file or folder."
)
@click.option("--standard", metavar="NAME", help="How --golden judges: as for compare, such as model.")
@all_option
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
    dump: DumpMode,
    golden: str | None,
    standard: str | None,
    everything: bool,
    samples: str | None,
    trace: str | None,
    as_json: bool,
) -> None:
    """Run a graph file, and print and dump its outputs.

    With neither -i nor --random, the inputs are <graph name>_input_<i>.bin beside GRAPH.
    """
    if standard is not None:
        from ge.accuracy.standards import Criterion

        if golden is None:
            raise click.UsageError("--standard needs --golden")
        standard = Criterion(standard.lower()).standard
    if samples is not None and (files or seed is not None or trace or dump != "io"):
        raise click.UsageError("--samples does not go with -i, --random, --profile or --dump")
    source = GraphFile(path, shapes, seed, with_updates(options, golden))
    graph, options = source.graph, source.options
    options = (options | {"ge.run.float64": "1"}) if float64 else options
    comparisons: list[Comparison] = []
    review = (lambda own: comparisons.append(compare_run(own, golden, graph, standard))) if golden else None
    if samples is not None:
        document, errors = _run_samples(source, samples, options, folder, golden, review, as_json)
        _conclude(comparisons, document, everything, errors)
        return
    job = Job(graph, {"ge.run.kernels": "once"} | options, dump)
    inputs, read = source.read_inputs(files)
    read += [Path(golden)] if golden else []
    require_safe(trace, *read)
    with reported_findings() as findings, progress("running") as update:
        # Counting nodes slows a run, so it is done only where a bar can be drawn.
        counter = update if sys.stderr.isatty() else None
        outputs, dumped, profile = job.run(inputs, folder, read, trace, counter, review)
    slowest = profile.slowest(_NODES_SHOWN)
    document = None
    if as_json:
        document = {"graph": graph.name, "device": job.device}
        document |= {
            "outputs": described_outputs(graph, outputs, dumped),
            "findings": findings,
            "profile": slowest,
        }
    else:
        show_outputs(graph, outputs, folder if dump != "none" else None, slowest)
        show_findings(findings)
    _conclude(comparisons, document, everything)


def _run_samples(
    source: GraphFile,
    folders: str,
    options: dict[str, str],
    folder: str,
    golden: str | None,
    review: Callable[[Dump], None] | None,
    as_json: bool,
) -> tuple[dict[str, Any] | None, list[str]]:
    """The JSON document, if one is wanted, and the errors of the samples that failed."""
    from ge.session.samples import SampleSet, run_samples

    paths = [folders] if Path(folders).is_dir() else [x.strip() for x in folders.split(",") if x.strip()]
    samples = SampleSet(source.graph, [str(Path(path).expanduser()) for path in paths])
    with reported_findings() as findings, progress("running") as update:
        done, failed = run_samples(samples, options, folder, filter(None, [golden]), update, review)
    errors = [f"sample {name!r}: {error}" for name, error in failed.items()]
    if as_json:
        return {"graph": source.graph.name, "samples": done, "failed": failed, "findings": findings}, errors
    say(f"ran {len(done):,} of {len(samples.files):,} samples" + (f", dumped to {folder}" if done else ""))
    return None, errors


def with_updates(options: dict[str, str], golden: str | None) -> dict[str, str]:
    """Golden data with an `after_<i>` asks for the inputs to be updated."""
    if golden is None or not (Path(golden).is_file() and is_npz(Path(golden))):
        return options
    from ge.formats.dumps.reader import read_dump

    has_updates = any(each.place.role == "after" for each in read_dump(golden).tensors)
    return {"ge.run.updateInputs": "1"} | options if has_updates else options


def compare_run(own: Dump, golden: str, graph: Graph, standard: str | None) -> "Comparison":
    from ge.accuracy import compare
    from ge.formats.dumps.reader import read_dump

    wanted = read_dump(golden, graph.name)
    if wanted.single:  # it stands for an output, whatever its name
        own.tensors = [each for each in own.tensors if each.place.role == "output"]
    return compare(own, wanted, graph=graph, standard=standard)


def _conclude(
    comparisons: Sequence["Comparison"],
    document: dict[str, Any] | None,
    everything: bool,
    errors: Sequence[str] = (),
) -> None:
    """Print the comparison with --golden, if there was one, and the JSON document. Then exit."""
    for comparison in comparisons:
        from ge.accuracy.comparison import report

        errors = [*errors, *comparison.errors]
        if document is not None:
            document |= {"passed": comparison.passed and not errors, "comparison": comparison.to_dict()}
            continue
        say(f"\n{report(comparison, everything)}")
        if any(each.verdict.passes_at for each in comparison.tensors):
            complain("note", "to use another tolerance, give the dump to `ge-run compare`")
    if document is not None:
        say_json(document)
    finish(all(comparisons), errors)


def described_outputs(graph: Graph, outputs: Sequence[Tensor], files: Sequence[Path]) -> list[dict[str, Any]]:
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


def show_outputs(
    graph: Graph, outputs: Sequence[Tensor], folder: str | None, slowest: list[dict[str, Any]]
) -> None:
    for index, (port, tensor) in enumerate(zip(graph.outputs, outputs, strict=True)):
        size = tensor.numpy().size
        values = format_tensor(tensor, min(size, _VALUES_SHOWN)) + (" ..." if size > _VALUES_SHOWN else "")
        say(f"output {index} ({port}): {describe(tensor.data_type, tensor.shape)}\n  {values}".rstrip())
    if slowest:
        say("\nslowest nodes")
        say_table(
            [f"{r['seconds'] * 1e3:9.3f} ms", f"{r['share']:6.1%}", r["type"], r["node"]] for r in slowest
        )
    if folder is not None:
        say(f"dumped to {folder}")
