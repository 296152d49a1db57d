"""`ge-run cxx`: compile a C++ program that is written for GE."""

import subprocess
from collections.abc import Sequence

import click

from ge.cxx.home import compile_command, home
from ge.error import GeError

from .terminal import json_option, say, say_json


# click would find -h inside flags such as -pthread, so it is not told of that spelling.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="SOURCE... [FLAGS] -o PROGRAM")
@click.option("--home", "wants_home", is_flag=True, help="Print a folder to use as ASCEND_HOME_PATH.")
@json_option
def command(arguments: Sequence[str], wants_home: bool, as_json: bool) -> None:
    """Compile and link a ge_api program with $CXX, to run on ge-run.

    The sources and flags go to the compiler as they are. The first call builds a library into the cache.
    """
    if arguments == ("-h",):
        say(click.get_current_context().get_help())
        return
    if wants_home == bool(arguments):
        raise click.UsageError("give either the sources to compile, or --home")
    if wants_home:
        say_json({"home": str(home())}) if as_json else say(str(home()))
        return
    called = compile_command(arguments)
    if status := subprocess.run(called).returncode:
        raise GeError(f"{called[0]} failed with status {status}")
    if as_json:
        say_json({"command": called})
