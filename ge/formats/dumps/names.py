"""What the names of a dump's files and folders say, by the conventions of the tools that write them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...error import GeError
from ...graph import TensorDesc, dtypes
from ...graph.desc import undeclared
from ...graph.layouts import is_blocked, parse_format
from ..tensors.stored_tensor import StoredTensor
from .dumped import DumpedTensor, Place, Role
from .manifest import safe_name

_INDEX = r"(?P<index>[0-9]{1,9})"
# <type>.<name>.<task>[.<stream>].<microseconds>, and four more numbers for an FFTS+ task
_TASK = r"(?P<type>[^.]+)\.(?P<node>[^.]+)(?P<numbers>(\.[0-9]{1,20}){2,7})"
_CONTAINER = re.compile(_TASK)
_CONVERTED = re.compile(rf"{_TASK}\.(?P<side>input|output)\.{_INDEX}(?P<details>(\.\w*)*)")
_FRAMEWORK = re.compile(rf"(?P<node>.+)\.{_INDEX}\.(?P<time>[0-9]{{1,20}})")
_NODE = re.compile(rf"(?P<graph>.+?)_node_(?P<time>[0-9]{{5,9}})_(?P<node>.+)_{_INDEX}")
_BOUNDARY = re.compile(rf"((?P<graph>.+)_)?(?P<side>input|output)_{_INDEX}")
_JOINED = re.compile(rf"(?P<graph>.+)_output{_INDEX}")
_AIS_BENCH = re.compile(rf"(?P<graph>.+)_{_INDEX}")
_LEVELS = ("[0-9]*", "[0-9r]*", "*", "[0-9]*", "[0-9]*")


class ParsedName(NamedTuple):
    place: Place
    graph: str | None = None
    time: int = 0  # sorts files into run order
    desc: TensorDesc | None = None  # the parts that the name contains


def container_name(op_type: str, node: str, task: int, microseconds: int) -> str:
    return f"{flattened(op_type)}.{flattened(node)}.{task}.0.{microseconds}"


def flattened(name: str) -> str:
    """A node's name as it appears in a container's file name."""
    return safe_name(re.sub(r"[ .]", "_", name))


def parse_container_name(file: str) -> ParsedName | None:
    if not (match := _CONTAINER.fullmatch(file)):
        return None
    return ParsedName(Place("node_output", 0, match["node"], op_type=match["type"]), time=_time(match))


def parse_stem(stem: str) -> ParsedName:
    """Read a tensor file's name, without its extension. An unrecognised name is taken as a node's name."""
    if match := _CONVERTED.fullmatch(stem):
        role: Role = "node_input" if match["side"] == "input" else "node_output"
        place = Place(role, int(match["index"]), match["node"], int(match["index"]), match["type"])
        return ParsedName(place, None, _time(match), _details(match["details"].split(".")[1:]))
    if match := _FRAMEWORK.fullmatch(stem) or _NODE.fullmatch(stem):
        place = Place("node_output", int(match["index"]), match["node"], int(match["index"]))
        return ParsedName(place, match.groupdict().get("graph"), int(match["time"]))
    if match := _BOUNDARY.fullmatch(stem) or _JOINED.fullmatch(stem) or _AIS_BENCH.fullmatch(stem):
        role = "input" if match.groupdict().get("side") == "input" else "output"
        return ParsedName(Place(role, int(match["index"])), match["graph"])
    return ParsedName(Place("node_output", 0, stem))


def keyed_tensor(key: str, content: StoredTensor | GeError, file: str = "") -> DumpedTensor:
    place = parse_key(key)
    return DumpedTensor(place, content, file, is_named_by_user=place.node == key)


def parse_key(key: str) -> Place:
    """Read a key of an .npz: `input_<i>`, `output_<i>`, `after_<i>`, a node, or `<node>:<port>`."""
    if (match := _BOUNDARY.fullmatch(key)) and not match["graph"]:
        return Place("input" if match["side"] == "input" else "output", int(match["index"]))
    if match := re.fullmatch(f"after_{_INDEX}", key):
        return Place("after", int(match["index"]))
    if match := re.fullmatch(rf"(?P<node>.+?):(?P<side>input:)?{_INDEX}", key):
        return Place(
            "node_input" if match["side"] else "node_output",
            int(match["index"]),
            match["node"],
            int(match["index"]),
        )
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


class StepFolder(NamedTuple):
    """The folder of one run in a CANN dump: `<time>/<device>/<model>/<model id>/<step>`.

    MindSpore has its root in place of the time, and calls the device `rank_<id>`.
    """

    time: str
    device_id: int
    model: str
    model_id: int
    step: int

    def __str__(self) -> str:
        return f"step {self.step} of model {self.model!r} on device {self.device_id}, dumped {self.time}"


def find_steps(path: Path) -> dict[StepFolder, Path]:
    """The step folders at or under `path`, which may be at any of the five levels."""
    found = {}
    under = (folder for top in range(len(_LEVELS)) for folder in path.glob("/".join(_LEVELS[top:])))
    for folder in filter(Path.is_dir, (path, *under)):
        time, device, model, model_id, step = ("", "", "", "", *folder.absolute().parts)[-5:]
        device = device.removeprefix("rank_")
        if all(re.fullmatch("[0-9]{1,18}", number) for number in (device, model_id, step)):
            found[StepFolder(time, int(device), model, int(model_id), int(step))] = folder
    return found


def choose_step(
    path: Path, steps: list[StepFolder], step: int | None, device_id: int | None, model: str | None
) -> tuple[StepFolder, str]:
    """Choose a step, by default the first on the first device of the latest dump. Also return a note."""
    matching = [each for each in steps if model and each.model == flattened(model)] or steps
    for field, wanted in (("device_id", device_id), ("step", step)):
        available = sorted({getattr(each, field) for each in matching})
        matching = [each for each in matching if wanted in (None, getattr(each, field))]
        if not matching:
            raise GeError(f"{path} has no {field.removesuffix('_id')} {wanted}: it has {available}")
    latest = max(each.time for each in matching)
    matching = [each for each in matching if each.time == latest]
    chosen = min(matching, key=lambda each: (each.device_id, each.model, -each.model_id, each.step))
    note = f"{path}: chose {chosen}"
    if len(steps) > 1:
        note += f", of {len(steps)} step folders (choose with --step and --device-id, or name the folder)"
    return chosen, note
