"""The options of the commands that load and run graphs."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ge.graph import Shape
from ge.graph.shape import parse_shape
from ge.session.options import checked, environment_options, over_defaults

# Each flag stands for a session option.
_SESSION_FLAGS = {
    "device": ("ge.run.device", "NAME", "numpy (the default), npu, or a plug-in's device."),
    "soc": ("ge.socVersion", "CHIP", "The chip that the npu device emulates. Default: Ascend910B2."),
    "precision_mode": ("ge.exec.precision_mode", "MODE", "The npu device's precision mode."),
    "keep_dtype": ("ge.run.keepDtype", "FILE", "Nodes that the npu device must not narrow, one name a line."),
}
_PRECISION_MODES_V2 = ("fp16", "origin", "mixed_float16", "mixed_bfloat16", "mixed_hif8", "cube_hif8")


Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator. The help lists them in this order."""
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def _load_plugins(ctx: click.Context, param: click.Parameter, paths: Sequence[str]) -> None:
    if paths:
        from ge.registry.plugins import load_plugins

        load_plugins(paths)


def _pairs(param: click.Parameter, values: Sequence[str], split: Callable[..., Any]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not of the form {param.metavar}")
    return dict(split(value, "=", 1) for value in values)


def _shapes(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> dict[str, Shape]:
    return {name: parse_shape(text) for name, text in _pairs(param, values, str.rsplit).items()}


plugin_option = click.option(
    "--plugin",
    metavar="FILE",
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="A Python file or a C++ header that declares operators. May be repeated.",
)

shape_option = click.option(
    "--shape",
    "shapes",
    metavar="NAME=2,3",
    multiple=True,
    callback=_shapes,
    help="The shape of an input, in place of the declared one. May be repeated.",
)


# The arguments of `GraphFile` and its `read_inputs`.
input_options = together(
    click.option(
        "-i",
        "--input",
        "files",
        metavar="[NAME=]FILE",
        multiple=True,
        help="An input (.bin or .npy), in order or by name; or one .npz or dump folder for all.",
    ),
    shape_option,
    click.option(
        "--random",
        "seed",
        metavar="SEED",
        type=click.IntRange(0),
        help="Use random values for inputs that -i does not give, and for missing weights.",
    ),
)


def require_apart(report: str | Path | None, *read: str | Path | None) -> None:
    """Refuse to write a report over one of the files that the command reads."""
    if report and os.path.exists(report):
        for path in filter(None, read):
            if os.path.exists(path) and os.path.samefile(report, path):
                raise click.UsageError(f"the report would replace {path}: give it another name")


def session_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags that choose and set up a device. The command gets them as one checked dict, `options`."""

    @functools.wraps(command)
    def gather(*, options: dict[str, str], **arguments: Any) -> None:
        for flag, (key, _, _) in _SESSION_FLAGS.items():
            if flag == "precision_mode" and arguments[flag] in _PRECISION_MODES_V2:
                key += "_v2"
            if (value := arguments.pop(flag)) is not None and options.setdefault(key, value) != value:
                raise click.UsageError(
                    f"--{flag.replace('_', '-')} {value} contradicts -O {key}={options[key]}"
                )
        command(options=over_defaults(environment_options(), checked(options)), **arguments)

    flags = [
        click.option(f"--{flag.replace('_', '-')}", metavar=metavar, help=help)
        for flag, (_, metavar, help) in _SESSION_FLAGS.items()
    ]
    pairs = click.option(
        "-O",
        "--option",
        "options",
        metavar="KEY=VALUE",
        multiple=True,
        callback=lambda ctx, param, values: _pairs(param, values, str.split),
        help="A session option. May be repeated.",
    )
    return together(*flags, pairs)(gather)
