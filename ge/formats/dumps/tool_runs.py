"""Finding the latest run in the folder that msame or ais_bench was given as `--output`."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

_AIS_BENCH = re.compile(r"(\d{4})_(\d\d)_(\d\d)-(\d\d)_(\d\d)_(\d\d)")
_OLD_MSAME = re.compile(r"(\d{4})(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d)")
# msame pads nothing, so 2024111 is either January 11 or November 1.
_MSAME = [
    re.compile(rf"(\d{{4}})(\d{{{n}}})(\d\d?)_(\d\d?)_(\d\d?)_(\d\d?)(?:_(\d{{1,6}}))?") for n in (1, 2)
]


def latest_run(folder: Path) -> tuple[Path, str] | None:
    """The folder of the latest run, and a note that says so."""
    runs = {path: time for path in folder.iterdir() if path.is_dir() and (time := _started(path))}
    if not runs:
        return None
    latest = max(runs, key=lambda path: (runs[path], path.name))
    others = f", the latest of {len(runs)} (for another, name its folder)" if len(runs) > 1 else ""
    return latest, f"{folder}: chose the run {latest.name}{others}"


def _started(run: Path) -> datetime | None:
    changed, readings = datetime.fromtimestamp(run.stat().st_mtime), []
    for pattern in (_AIS_BENCH, _OLD_MSAME, *_MSAME):
        if match := pattern.fullmatch(run.name):
            year, month, day, hour, minute, second, *micro = map(int, match.groups("0"))
            with suppress(ValueError):
                readings.append(datetime(year, month, day, hour, minute, second, sum(micro)))
    if readings:
        return min(readings, key=lambda time: abs(time - changed))
    # Under --output_dirname, only the summary beside it shows that ais_bench wrote it.
    return changed if run.with_name(f"{run.name}_summary.json").is_file() else None
