"""The entry point: finds the command, and turns any error into a message and an exit status."""

import atexit
import gc
import importlib
import os
import sys
import warnings
from typing import Any

import click

from ge.error import GeError, GeWarning, did_you_mean
from ge.graph.collector import collector_paused

from .terminal import complain

# Each is the function `command` in the module of its name, imported only when it is called.
_COMMANDS = (
    "run",
    "ranks",
    "atc",
    "cxx",
    "torch",
    "compare",
    "locate",
    "print",
    "convert",
    "inspect",
    "ops",
    "test",
    "precision",
)

_FAILED, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141

# Python's garbage collections at exit take a tenth of a short run, and free nothing that matters.
atexit.register(gc.freeze)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        with collector_paused():
            command: click.Command = importlib.import_module(f".{cmd_name}", __package__).command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The script of `torch` may have a --debug of its own.
        own = args.index("torch") if args[:1] == ["torch"] or args[:2] == ["--debug", "torch"] else len(args)
        ctx.meta["debug"] = "--debug" in args[:own]
        args = [arg for arg in args[:own] if arg != "--debug"] + args[own:]
        if args and args[0] not in (*_COMMANDS, "-h", "--help", "--version"):
            is_word = args[0].isalpha() and not os.path.exists(args[0])
            if is_word and (hint := did_you_mean(args[0], _COMMANDS)):
                raise click.UsageError(f"{args[0]!r} is neither a command nor a file.{hint}", ctx)
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", GeWarning)
            warnings.showwarning = lambda message, *_, **__: complain("warning", str(message))
            try:
                try:
                    return super().invoke(ctx)
                finally:
                    sys.stdout.flush()
            except (click.ClickException, click.exceptions.Exit):
                raise
            except BrokenPipeError:
                # Python flushes stdout once more as it exits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                ctx.exit(_PIPE_CLOSED)
            except KeyboardInterrupt:
                complain("error", "interrupted")
                ctx.exit(_INTERRUPTED)
            except Exception as error:
                if ctx.meta["debug"]:
                    sys.excepthook(type(error), error, error.__traceback__)
                unexpected = f"{type(error).__name__}: {error} (--debug shows where)"
                complain("error", str(error) if isinstance(error, GeError | OSError) else unexpected)
                ctx.exit(_FAILED)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="ge-run", prog_name="ge-run")
@click.option("--debug", is_flag=True, expose_value=False, help="Show the traceback of an error.")
def main() -> None:
    """Run and check Ascend Graph Engine graphs with no NPU and no CANN install.

    `ge-run GRAPH` is short for `ge-run run GRAPH`. The exit status is 0 when done or equal, 1 when tensors
    differ or cases fail, and 2 for bad usage, bad input or a failed run.
    """
