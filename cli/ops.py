"""`ge-run ops`: the operators, or one signature."""

import click

from ge.registry import catalog, reference
from ge.registry.operator import Operator

from .options import plugin_option
from .terminal import json_option, say, say_json, say_table


@click.command()
@click.argument("type", required=False)
@plugin_option
@json_option
def command(type: str | None, as_json: bool) -> None:
    """List the operators, or show the signature of TYPE."""
    if type is not None:
        _show(catalog.require(type), as_json)
        return
    operators = [operator for operator in catalog.all_operators() if operator.is_public]
    if as_json:
        say_json({"operators": [reference.describe(operator) for operator in operators]})
        return
    for family, members in reference.by_family(operators).items():
        say(family)
        say_table([[reference.one_line(operator)] for operator in members], indent="  ")


def _show(operator: Operator, as_json: bool) -> None:
    signature = reference.describe(operator)
    if as_json:
        say_json(signature)
        return
    say(f"{reference.one_line(operator)}\n{signature['summary']}\n")
    rows = [
        [side[:-1], port["name"], port["kind"], port.get("types", "")]
        for side in ("inputs", "outputs", "subgraphs")
        for port in signature[side]
    ]
    for attr in signature["attrs"]:
        default = "required" if attr["required"] else f"= {attr['default']!r}"
        choices = f", one of {', '.join(map(repr, attr['choices']))}" if attr["choices"] else ""
        rows.append(["attr", attr["name"], default, attr["type"] + choices])
    say_table(rows, indent="  ")
