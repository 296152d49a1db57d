"""Finding what installed packages plug into ge-run."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ..error import GeError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def loaders(group: str) -> dict[str, Callable[[], Any]]:
    """For each entry point of `group`, in order of name, a function that imports it."""
    from importlib.metadata import entry_points

    points = sorted(entry_points(group=group), key=lambda point: point.name)
    return {point.name: partial(_load, point) for point in points}


def _load(point: "EntryPoint") -> Any:
    try:
        return point.load()
    except Exception as error:
        raise GeError(f"the {point.group} plug-in {point.value!r} failed to load: {error}") from error
