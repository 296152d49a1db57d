"""`ge-run ranks`: run a graph file for each rank, with collectives between them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ge.accuracy import Comparison
from ge.accuracy.comparison import report
from ge.formats.dumps.dumped import Dump
from ge.session.inputs import GraphFile
from ge.session.job import DumpMode, Job, RunResult
from ge.session.ranks import run_together

from .npu import reported_findings, show_findings
from .options import plugin_option, session_options
from .run import compare_run, described_outputs, dump_options, show_outputs, with_updates
from .terminal import all_option, finish, json_option, say, say_json


@click.command()
@click.argument("paths", metavar="GRAPH...", nargs=-1, required=True)
@click.option(
    "-i", "--input", "files", metavar="PATH", multiple=True, help="An .npz or a folder, once for each rank."
)
@click.option("--random", "seed", metavar="SEED", type=click.IntRange(0), help="Rank r uses SEED + r.")
@session_options
@dump_options
@click.option("--golden", metavar="PATH", multiple=True, help="What to compare with, once for each rank.")
@click.option("--standard", metavar="NAME", help="The standard for --golden, as for compare.")
@all_option
@plugin_option
@json_option
def command(
    paths: Sequence[str],
    files: Sequence[str],
    seed: int | None,
    options: dict[str, str],
    float64: bool,
    folder: str,
    dump: DumpMode,
    golden: Sequence[str],
    standard: str | None,
    everything: bool,
    as_json: bool,
) -> None:
    """Run a graph file for each rank, in rank order, with collectives between them.

    Rank r is dumped to DIR/rank<r>.
    """
    for flag, values in (("-i", files), ("--golden", golden)):
        if len(values) not in (0, len(paths)):
            raise click.UsageError(f"there are {len(paths)} ranks, but {flag} is given {len(values)} times")
    if standard is not None and not golden:
        raise click.UsageError("--standard needs --golden")
    options = (options | {"ge.run.float64": "1"}) if float64 else options
    for path in golden:
        options = with_updates(options, path)
    sources = [GraphFile(x, {}, None if seed is None else seed + r, options) for r, x in enumerate(paths)]
    inputs = [source.read_inputs(files[rank : rank + 1]) for rank, source in enumerate(sources)]
    read = [*(path for each in inputs for path in each.paths), *map(Path, golden)]
    folders = [str(Path(folder, f"rank{rank}")) for rank in range(len(paths))]
    comparisons: dict[int, Comparison] = {}

    def review(rank: int, own: Dump) -> None:
        comparisons[rank] = compare_run(own, golden[rank], sources[rank].graph, standard)

    def run(rank: int) -> RunResult:
        job = Job(sources[rank].graph, sources[rank].options, dump)
        return job.run(
            inputs[rank].arrays, folders[rank], read, review=partial(review, rank) if golden else None
        )

    with reported_findings() as findings:
        results = run_together([x.graph for x in sources], [partial(run, r) for r in range(len(paths))])
    documents: list[dict[str, Any]] = []
    for rank, (source, result) in enumerate(zip(sources, results, strict=True)):
        documents.append({"outputs": described_outputs(source.graph, result.outputs, result.files)})
        documents[rank] |= {"comparison": comparisons[rank].to_dict()} if golden and as_json else {}
        if not as_json:
            say(f"\nrank {rank}" if rank else "rank 0")
            show_outputs(source.graph, result.outputs, None if dump == "none" else folders[rank], [])
            if golden:
                say(report(comparisons[rank], everything))
    errors = [error for rank in sorted(comparisons) for error in comparisons[rank].errors]
    passed = all(comparisons.values()) and not errors
    if as_json:
        say_json({"ranks": documents, "findings": findings} | ({"passed": passed} if golden else {}))
    else:
        show_findings(findings)
        if golden:
            count = sum(map(bool, comparisons.values()))
            say(f"\n{'PASSED' if passed else 'FAILED'}: {count} of {len(paths)} ranks pass")
    finish(passed, errors)
