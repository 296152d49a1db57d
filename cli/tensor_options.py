"""The options with which users describe tensor files and choose among them."""

from collections.abc import Callable
from typing import TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., None])


def _together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def bare_file_options(command: _Command) -> _Command:
    return _together(
        click.option("--dtype", metavar="TYPE", help="The type of a bare file, such as float16."),
        click.option(
            "--shape", metavar="2,3", help="The shape of a bare file; the logical one, if it is blocked."
        ),
        click.option("--format", metavar="FORMAT", help="The layout of a bare file, such as NC1HWC0."),
    )(command)


def step_options(command: _Command) -> _Command:
    number = click.IntRange(min=0)
    return _together(
        click.option("--step", type=number, metavar="N", help="The step of a CANN dump. Default: the first."),
        click.option(
            "--device-id", "--device", type=number, metavar="N", help="Its device. Default: the first."
        ),
    )(command)


def one_tensor_options(command: _Command) -> _Command:
    return _together(
        bare_file_options,
        click.option(
            "--origin-format", metavar="FORMAT", help="The order of the logical axes. Default: NCHW."
        ),
        click.option(
            "--groups", type=click.IntRange(min=1), metavar="N", help="The groups of a blocked filter."
        ),
        click.option("--tensor", metavar="NAME", help="One of several tensors, such as output_0 or conv:0."),
        step_options,
    )(command)
