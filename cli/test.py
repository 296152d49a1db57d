"""`ge-run test`: run the rows of case tables."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from ge.accuracy.standards import STANDARDS
from ge.cases import reports
from ge.cases.running import Outcome, row_settings
from ge.cases.table import read_table
from ge.cases.workers import in_processes, tasks_of
from ge.error import GeError

from .options import plugin_option, require_apart, session_options
from .terminal import complain, json_option, progress, say, say_json, say_table

_REASONS_SHOWN = 3  # for each operator


@click.command()
@click.argument("tables", metavar="CASES.csv...", nargs=-1, required=True)
@session_options
@plugin_option
@click.option(
    "--standard",
    type=click.Choice(STANDARDS, case_sensitive=False),
    default="mixed",
    help="How results are judged. Default: mixed, Huawei's standard A. close takes the row's tolerances.",
)
@click.option("-j", "--jobs", type=click.IntRange(1), help="Spread the rows over this many processes.")
@click.option("--cluster", metavar="ADDRESS", help="Send the rows to this Dask scheduler.")
@click.option(
    "--max-elements",
    type=click.IntRange(0),
    default=2**25,
    show_default=True,
    help="Skip the rows that have a larger tensor.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The seed of the random inputs.")
@click.option("--save", metavar="DIR", type=Path, help="Write each row's graph, inputs and golden outputs.")
@click.option("--junit", metavar="FILE", type=Path, help="Write a JUnit XML report.")
@json_option
def command(
    tables: Sequence[str],
    options: dict[str, str],
    standard: str,
    jobs: int | None,
    cluster: str | None,
    max_elements: int,
    seed: int,
    save: Path | None,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Run the rows of operator case tables.

    Each is judged against the same graph run in float64.
    """
    if jobs and cluster:
        raise click.UsageError("give --jobs or --cluster, not both")
    rows = [row for table in tables for row in read_table(table)]
    if not rows:
        raise GeError(f"there are no rows below the header of {', '.join(tables)}")
    require_apart(junit, *tables)
    settings = row_settings(options, standard, max_elements, seed, save)
    for folder in filter(None, (save, junit and junit.parent)):
        folder.mkdir(parents=True, exist_ok=True)
    if cluster:
        from ge.cases.cluster import on_cluster

        finished = on_cluster(tasks_of(rows), settings, cluster)
    else:
        finished = in_processes(tasks_of(rows), settings, jobs or 1)
    outcomes: dict[int, Outcome] = {}
    with progress("Testing") as update:
        for position, outcome in finished:
            outcomes[position] = outcome
            update(len(outcomes), len(rows))
    results = [(row, outcomes[position]) for position, row in enumerate(rows)]
    if junit:
        reports.write_junit(junit, results)
    if as_json:
        say_json(reports.document(results))
    else:
        _summarise(results)
    if reports.counts(results)["failed"]:
        if settings.device == "npu" and not any("precision_mode" in key for key in options):
            complain("note", "npu runs float32 in float16 unless --precision-mode is must_keep_origin_dtype")
        click.get_current_context().exit(1)


def _summarise(results: Sequence[reports.Result]) -> None:
    for row, outcome in results:
        if outcome.status == "failed":
            say(f"FAILED {row.name} ({row.table}:{row.line}): {outcome.reason}")
    groups = reports.by_operator(results)
    for operator, group in groups.items():
        skips = Counter(outcome.reason for _, outcome in group if outcome.status == "skipped")
        notes = Counter(note for _, outcome in group for note in outcome.notes)
        for label, texts in (("skipped", skips), ("note on", notes)):
            for text, count in texts.most_common(_REASONS_SHOWN):
                say(f"{label} {count} of {operator}: {text}")
            if len(texts) > _REASONS_SHOWN:
                say(f"{label} more of {operator}: --json lists them")
    lines = [(operator or "?", *reports.counts(group).values()) for operator, group in groups.items()]
    say_table([("operator", *reports.STATUSES), *lines])
    say(", ".join(f"{count} {status}" for status, count in reports.counts(results).items()))
