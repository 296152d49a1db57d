"""What the commands that judge tensors share: their flags and their exit status."""

from collections.abc import Callable

import click

from ge.accuracy import Comparison
from ge.accuracy.standards import STANDARDS

from .terminal import complain

html_option = click.option(
    "--html", "page", metavar="FILE", help="Write a report as one self-contained page."
)


def tolerance_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags that say how close is close enough, under the names that `compare` takes."""
    choice = click.Choice(STANDARDS, case_sensitive=False)
    standard = click.option("--standard", type=choice, help="Default: mixed.")
    rtol = click.option("--rtol", type=float, help="Every element must be within atol + rtol * |golden|.")
    atol = click.option("--atol", type=float, help="Of these two, the one left out is 0.")
    return standard(rtol(atol(command)))


def finish(comparison: Comparison) -> None:
    """Exit with 0 if the tensors agree, 1 if they differ, and 2 if some could not be read."""
    for error in comparison.errors:
        complain("error", error)
    click.get_current_context().exit(2 if comparison.errors else 0 if comparison.passed else 1)
