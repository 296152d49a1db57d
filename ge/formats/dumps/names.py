"""What a file's name says about the tensor in it, by the habits of the tools that write dumps."""

import re
from contextlib import suppress
from typing import NamedTuple

from ...error import GeError
from ...graph import TensorDesc, dtypes
from ...graph.desc import undeclared
from ...graph.layouts import is_blocked, parse_format
from .dumped import Place, Role
from .manifest import safe_name

_INDEX = r"(?P<index>[0-9]{1,9})"
# <type>.<name>.<task>[.<stream>].<microseconds>, and four more numbers for an FFTS+ task
_TASK = r"(?P<type>[^.]+)\.(?P<node>[^.]+)(?P<numbers>(\.[0-9]{1,20}){2,7})"
_CONTAINER = re.compile(_TASK)
_CONVERTED = re.compile(rf"{_TASK}\.(?P<side>input|output)\.{_INDEX}(?P<details>(\.\w*)*)")
_FRAMEWORK = re.compile(rf"(?P<node>.+)\.{_INDEX}\.(?P<time>[0-9]{{1,20}})")
_NODE = re.compile(rf"(?P<graph>.+?)_node_(?P<time>[0-9]{{5,9}})_(?P<node>.+)_{_INDEX}")
_BOUNDARY = re.compile(rf"((?P<graph>.+)_)?(?P<side>input|output)_{_INDEX}")
_AIS_BENCH = re.compile(rf"(?P<graph>.+)_{_INDEX}")


class Named(NamedTuple):
    place: Place
    graph: str | None = None
    time: int = 0  # sorts files into run order
    desc: TensorDesc | None = None  # as much as the name tells


def container_name(op_type: str, node: str, task: int, microseconds: int) -> str:
    return f"{flattened(op_type)}.{flattened(node)}.{task}.0.{microseconds}"


def flattened(name: str) -> str:
    """A node's name as it appears in a container's file name."""
    return safe_name(re.sub(r"[ .]", "_", name))


def parse_container_name(file: str) -> Named | None:
    if not (match := _CONTAINER.fullmatch(file)):
        return None
    return Named(Place("node_output", 0, match["node"], op_type=match["type"]), time=_time(match))


def parse_stem(stem: str) -> Named:
    """Read a tensor file's name, less its extension. One that follows no habit is taken to name a node."""
    if match := _CONVERTED.fullmatch(stem):
        role: Role = "node_input" if match["side"] == "input" else "node_output"
        place = Place(role, int(match["index"]), match["node"], int(match["index"]), match["type"])
        return Named(place, None, _time(match), _details(match["details"].split(".")[1:]))
    if match := _FRAMEWORK.fullmatch(stem) or _NODE.fullmatch(stem):
        place = Place("node_output", int(match["index"]), match["node"], int(match["index"]))
        return Named(place, match.groupdict().get("graph"), int(match["time"]))
    if match := _BOUNDARY.fullmatch(stem) or _AIS_BENCH.fullmatch(stem):
        role = "input" if match.groupdict().get("side") == "input" else "output"
        return Named(Place(role, int(match["index"])), match["graph"])
    return Named(Place("node_output", 0, stem))


def parse_key(key: str) -> Place:
    """Read the name of an array in an .npz: `input_<i>`, `output_<i>`, a node, or `<node>:<port>`."""
    if (match := _BOUNDARY.fullmatch(key)) and not match["graph"]:
        return Place("input" if match["side"] == "input" else "output", int(match["index"]))
    if match := re.fullmatch(rf"(?P<node>.+):{_INDEX}", key):
        return Place("node_output", int(match["index"]), match["node"], int(match["index"]))
    return Place("node_output", 0, key)


def _time(match: re.Match[str]) -> int:
    numbers = match["numbers"].split(".")[1:]
    return int(numbers[-5 if len(numbers) > 5 else -1])


def _details(words: list[str]) -> TensorDesc:
    """msaccucmp may append dims, a type and a format. It writes a count for the dims of a .bin file."""
    desc = undeclared()
    for word in words:
        if re.fullmatch(r"[0-9]{1,18}([x_][0-9]{1,18})+", word):
            desc.set_shape(map(int, re.split("[x_]", word)))
        with suppress(GeError):
            desc.set_data_type(dtypes.parse(word))
        with suppress(GeError):
            if is_blocked(format := parse_format(word)):
                desc.set_format(format)
    return desc
