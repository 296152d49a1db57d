"""Finding what installed packages plug into ge-run."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from ..error import GeError


def loaders(group: str) -> dict[str, Callable[[], Any]]:
    """For each entry point of `group`, by name and with ge-run's own first, a function that imports it."""
    points = sorted(entry_points(group=group), key=lambda point: (point.module != group, point.name))
    return {point.name: partial(_load, point) for point in points}


def _load(point: EntryPoint) -> Any:
    try:
        return point.load()
    except Exception as error:
        raise GeError(f"the {point.group} plug-in {point.value!r} failed to load: {error}") from error
