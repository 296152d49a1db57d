"""Reading the values of the interface's options, and looking up the names in them."""

from collections.abc import Mapping

from ...error import GeError, did_you_mean
from ...graph import Graph, Node
from ...wording import listed
from ..options import INTERFACE_FLAGS


def label(key: str) -> str:
    """An option under both its names, for a message."""
    flag = INTERFACE_FLAGS[key]
    return f"--{flag}" if flag == key else f"--{flag} ({key})"


def entries(options: Mapping[str, str], key: str, separator: str = ";") -> list[str]:
    return [entry.strip() for entry in options.get(key, "").split(separator) if entry.strip()]


def switches(options: Mapping[str, str], key: str, count: int, noun: str) -> list[bool]:
    """A list such as `true,false`, filled up to `count`."""
    words = entries(options, key, ",")
    if len(words) > count or not set(words) <= {"true", "false"}:
        raise GeError(
            f"{label(key)} is {options[key]!r}, but must be true or false for each of {count} {noun}"
        )
    return [word == "true" for word in words] + [False] * (count - len(words))


def find_input(graph: Graph, name: str, key: str) -> Node:
    nodes = {node.name: node for node in graph.inputs}
    if name not in nodes:
        known = f"it has {listed([*map(repr, nodes)], 8)}.{did_you_mean(name, nodes)}"
        raise GeError(f"{label(key)}: {graph} has no input {name!r}: {known}")
    return nodes[name]
