"""`ge-run torch`: run a torchair program."""

import click

from ge.pytorch import enable, program, wheel
from ge.session.options import environment_options

from .options import plugin_option, session_options
from .terminal import complain, say


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("script", required=False, type=click.Path(exists=True, dir_okay=False))
@click.argument("arguments", metavar="[ARGS]...", nargs=-1, type=click.UNPROCESSED)
@click.option("--setup", is_flag=True, help="Have pip put torchair into ge-run's cache.")
@click.option("-o", "--output", metavar="DIR", help="Save each graph with its first inputs and outputs.")
@click.option("--check", is_flag=True, help="Also run each graph eagerly, and report those that differ.")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
@session_options
@plugin_option
def command(
    script: str | None,
    arguments: tuple[str, ...],
    setup: bool,
    output: str | None,
    check: bool,
    debug: bool,
    options: dict[str, str],
) -> None:
    """Run a PyTorch program that was written for an NPU and torchair.

    Everything after SCRIPT goes to the program. The exit status is the program's own, or 1 if --check finds a
    difference, or 2 for what cannot run.
    """
    context = click.get_current_context()
    context.meta["debug"] |= debug
    if setup:
        say(f"torchair is set up in {wheel.set_up().parent}")
    if script is None:
        if setup:
            return
        raise click.UsageError("give a SCRIPT to run, or --setup")
    # The variable's defaults stay below what the program chooses.
    enable(dict(options.items() - environment_options().items()), output=output, check=check)
    from ge.pytorch.engine import settings

    status = program.run(script, arguments)
    differing = [name for name, agrees in settings.agreement.items() if not agrees]
    if output is not None:
        complain("saved", f"{len(settings.saved)} graph{'s' * (len(settings.saved) != 1)} in {output}")
    if check:
        complain("check", f"{len(differing)} of {len(settings.agreement)} graphs differ from eager PyTorch")
    context.exit(status or int(bool(differing)))
