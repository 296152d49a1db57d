"""`python -m benchmarks [GROUP...]`: measure, print, and save each group's rows as JSON."""

import importlib
import json
import os
import pkgutil
import platform
import re
import sys
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from .harness import Bench

_FOLDER = Path(__file__).parent
# Found by reading, since importing them all would load every peer.
GROUPS = [
    module.name
    for module in pkgutil.iter_modules([str(_FOLDER)])
    if not module.ispkg and re.search(r"^def run\(bench", (_FOLDER / f"{module.name}.py").read_text(), re.M)
]
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _setting(threads: int) -> dict[str, object]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    versions = {"python": platform.python_version()}
    for name in ("ge-run", "numpy", "numba", "onnxruntime", "torch"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {"processor": processor, "system": platform.system(), "threads": threads, "versions": versions}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option(
    "--only", default="", metavar="REGEX", help="Only the rows whose name matches. Nothing is saved."
)
@click.option("--threads", default=_CORES, type=click.IntRange(1), help="For ge-run and for each peer.")
@click.option("--rounds", default=7, type=click.IntRange(1), help="How often each is timed.")
@click.option("--out", default="build/bench", type=Path, help="The folder for GROUP.json.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if a target is missed.")
def main(groups: tuple[str, ...], only: str, threads: int, rounds: int, out: Path, strict: bool) -> None:
    """Time these groups, or all of them."""
    missed = []
    for group in groups or GROUPS:
        print(f"\n{group} ({threads} threads)", flush=True)
        bench = Bench(threads, rounds, only)
        module = importlib.import_module(f"{__package__}.{group}")
        with threadpool_limits(threads):
            module.run(bench)
        missed += [row.name for row in bench.rows if row.met is False]
        if not only:
            out.mkdir(parents=True, exist_ok=True)
            rows = [{**asdict(row), "met": row.met} for row in bench.rows]
            document = {"group": group, **_setting(threads), "rows": rows}
            (out / f"{group}.json").write_text(json.dumps(document, indent=1) + "\n")
    print(f"\nMissed: {'; '.join(missed)}" if missed else "\nEvery target is met.")
    sys.exit(strict and bool(missed))


if __name__ == "__main__":
    main()
