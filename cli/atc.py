"""`ge-run atc`: convert a model by ATC's command line."""

from collections.abc import Sequence
from typing import Any

import click

from ge.atc.conversion import Converted, convert
from ge.atc.flags import parse_flags

from .inspect import show_interface
from .npu import show_compilation
from .options import plugin_option
from .terminal import finish, json_option, say, say_json


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Set ATC's flags apart from ours. Its own `--json` has a value, and `-host_env_os` is no `-h`."""
        ours, theirs, pending = [], [], args[1:] if args[:1] == ["atc"] else list(args)
        while pending:
            argument = pending.pop(0)
            has_value = bool(pending) and not pending[0].startswith("-")
            if argument in ("-h", "--help") or (argument == "--json" and not has_value):
                ours.append(argument)
            elif argument.partition("=")[0] == "--plugin":
                ours += [argument, pending.pop(0)] if has_value and "=" not in argument else [argument]
            else:
                theirs.append(argument)
        return super().parse_args(ctx, [*ours, "--", *theirs])


@click.command(cls=_Command)
@click.argument("flags", nargs=-1, required=True)
@plugin_option
@json_option
def command(flags: Sequence[str], as_json: bool) -> None:
    """Take ATC's command line as it is, and write <output>.air.

    The graph has the inputs and outputs that ATC's model would have. It records the chip and the precision
    flags, from which `--device npu` starts. For example:

    \b
      ge-run atc --model=net.onnx --framework=5 --output=net --soc_version=Ascend310P3 \\
          --input_shape="x:1,3,224,224" --insert_op_conf=aipp.cfg --output_type=FP16
    """
    models: list[dict[str, Any]] = []
    errors = []
    for result in convert(parse_flags(flags)):
        if not isinstance(result, Converted):
            errors.append(str(result))
            continue
        if not as_json:
            say(("\n" if models else "") + (f"wrote {result.path}" if result.path else "the model converts"))
            show_interface(result.summary)
            show_compilation(result.summary)
        models.append({"file": result.path and str(result.path), **result.summary})
    if as_json:
        say_json({"models": models, "errors": errors})
    finish(True, errors)
