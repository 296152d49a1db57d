"""`ge-run torch`: run a torchair program."""

import contextlib
import sys

import click

from ge.pytorch import enable, program, wheel
from ge.session.options import environment_options

from .options import plugin_option, session_options
from .terminal import complain, json_option, say, say_json


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("script", required=False, type=click.Path(exists=True, dir_okay=False))
@click.argument("arguments", metavar="[ARGS]...", nargs=-1, type=click.UNPROCESSED)
@click.option("--setup", is_flag=True, help="Have pip put torchair into ge-run's cache.")
@click.option("-o", "--output", metavar="DIR", help="Save each graph with its first inputs and outputs.")
@click.option("--check", is_flag=True, help="Also run each graph eagerly, and report those that differ.")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
@json_option
@session_options
@plugin_option
def command(
    script: str | None,
    arguments: tuple[str, ...],
    setup: bool,
    output: str | None,
    check: bool,
    debug: bool,
    as_json: bool,
    options: dict[str, str],
) -> None:
    """Run a PyTorch program that was written for an NPU and torchair.

    Everything after SCRIPT goes to the program. The exit status is the program's own, or 1 if --check finds a
    difference, or 2 for what cannot run. With --json, what the program prints goes to stderr.
    """
    context = click.get_current_context()
    context.meta["debug"] |= debug
    if script is None and not setup:
        raise click.UsageError("give a SCRIPT to run, or --setup")
    if setup:
        folder = wheel.set_up().parent
        if not as_json:
            say(f"torchair is set up in {folder}")
        elif script is None:
            say_json({"folder": str(folder)})
    if script is None:
        return
    # The variable's defaults stay below what the program chooses.
    enable(dict(options.items() - environment_options().items()), output=output, check=check)
    from ge.pytorch.engine import settings

    with contextlib.redirect_stdout(sys.stderr) if as_json else contextlib.nullcontext():
        status = program.run(script, arguments)
    differing = sum(map(bool, settings.differences.values()))
    if output is not None:
        complain("saved", f"{len(settings.saved)} graph{'s' * (len(settings.saved) != 1)} in {output}")
    if check:
        complain("check", f"{differing} of {len(settings.differences)} graphs differ from eager PyTorch")
    if as_json:
        say_json({"status": status, "saved": settings.saved, "differences": settings.differences})
    context.exit(status or int(bool(differing)))
