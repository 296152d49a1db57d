"""Finding what installed packages plug into ge-run."""

import importlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..error import GeError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def loaders(group: str) -> dict[str, Callable[[], Any]]:
    """For each entry point of `group`, by name and with ge-run's own first, a function that imports it."""
    from importlib.metadata import entry_points

    points = sorted(entry_points(group=group), key=lambda point: (point.module != group, point.name))
    return {point.name: partial(_load, point) for point in points}


def load_own(group: str) -> None:
    """Import the modules that ge-run itself offers to `group`, if it is installed in the usual way.

    `loaders` finds them too, but it reads the metadata of every package, which is a tenth of a short process.
    """
    for folder in sys.path:
        with suppress(OSError):
            for name in os.listdir(folder or "."):
                if name.startswith("ge_run-") and name.endswith(".dist-info"):
                    listing = Path(folder, name, "entry_points.txt").read_text()
                    for line in listing.partition(f"[{group}]")[2].partition("[")[0].strip().splitlines():
                        importlib.import_module(line.partition("=")[2].strip())
                    return


def _load(point: "EntryPoint") -> Any:
    try:
        return point.load()
    except Exception as error:
        raise GeError(f"the {point.group} plug-in {point.value!r} failed to load: {error}") from error
