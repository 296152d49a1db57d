"""The files that options name: kept nodes, mixed-precision lists, chosen types and fusion switches."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...error import GeError, did_you_mean
from ...graph import DataType, dtypes
from ...text import decode_text
from .kernels import LETTERS

TYPE_PREFIX = "OpType::"
FILE_OPTIONS = ("ge.run.keepDtype", "ge.customizeDtypes", "ge.exec.modify_mixlist", "ge.fusionSwitchFile")

_MAX_BYTES = 64 << 20
_COLORS = ("white", "black", "gray")
_CUSTOM_LINE = re.compile(r"(.+?)\s*::?\s*(?:InputDtype\s*:(.*?))?(?:OutputDtype\s*:(.*))?(?<!:)")
_CUSTOM_FORM = "NAME::InputDtype:float16,float16,OutputDtype:float32"


class RecordedFile(str):
    """The path of a file whose text a graph holds, so that the file is no longer needed."""

    text: str

    def __new__(cls, path: str, text: str = "") -> "RecordedFile":
        file = super().__new__(cls, path)
        file.text = text
        return file


class PortTypes(NamedTuple):
    inputs: tuple[DataType, ...]
    outputs: tuple[DataType, ...]


@dataclass(frozen=True)
class MixLists:
    """The changes that `ge.exec.modify_mixlist` makes."""

    added: Mapping[str, str]  # by operator type, its new list
    removed: frozenset[tuple[str, str]]  # operator type and list

    @property
    def types(self) -> set[str]:
        return {*self.added, *(type for type, _ in self.removed)}

    def color(self, type: str, published: str) -> str:
        return self.added.get(type, "gray" if (type, published) in self.removed else published)


def read_kept(options: Mapping[str, str]) -> frozenset[str]:
    """The entries of the keep-dtype file: node names, and types after `TYPE_PREFIX`."""
    return frozenset(map(_entry, _lines(read_text(options, "ge.run.keepDtype"))))


def read_custom_types(options: Mapping[str, str]) -> dict[str, PortTypes]:
    """The types that `ge.customizeDtypes` asks for, by entries such as `read_kept` gives."""
    found = {}
    for line in _lines(read_text(options, "ge.customizeDtypes")):
        if line.startswith("#"):
            continue
        where = f"ge.customizeDtypes: {options['ge.customizeDtypes']}: {line!r:.200}"
        if (match := _CUSTOM_LINE.fullmatch(line)) is None:
            raise GeError(f"{where} is not of the form {_CUSTOM_FORM}")
        found[_entry(match[1])] = PortTypes(_types(match[2], where), _types(match[3], where))
    return found


def read_mix_lists(options: Mapping[str, str]) -> MixLists:
    key = "ge.exec.modify_mixlist"
    where = f"{key}: {options.get(key)}"
    lists = _json(read_text(options, key), where) if options.get(key) else {}
    _require_keys(lists, tuple(f"{color}-list" for color in _COLORS), where)
    added: dict[str, str] = {}
    removed: set[tuple[str, str]] = set()
    for name, changes in lists.items():
        _require_keys(changes, ("to-add", "to-remove"), f"{where}: {name}")
        color = name.removesuffix("-list")
        for action, types in changes.items():
            if not isinstance(types, list) or not all(isinstance(type, str) for type in types):
                raise GeError(f"{where}: {name}'s {action} must be a list of operator types")
            for type in map(str.strip, types):
                if action == "to-remove":
                    removed.add((type, color))
                elif added.setdefault(type, color) != color:
                    raise GeError(f"{where} adds {type!r} to both lists, {added[type]} and {color}")
    return MixLists(added, frozenset(removed))


def read_switches(options: Mapping[str, str]) -> dict[str, bool]:
    """Whether each graph fusion that the user names, or `ALL`, is on."""
    key = "ge.fusionSwitchFile"
    text, where = read_text(options, key), f"{key}: {options.get(key)}"
    if text.lstrip().startswith("{"):
        document = _json(text, where)
        _require_keys(document, ("Switch",), where)
        _require_keys(groups := document.get("Switch", {}), ("GraphFusion", "UBFusion"), f"{where}: Switch")
        if not isinstance(passes := groups.get("GraphFusion", {}), dict):
            raise GeError(f"{where}: GraphFusion must be a JSON object")
        entries = [f"{name}:{state}" for name, state in passes.items()]
    else:
        entries = [line for line in _lines(text) if not line.startswith("#")]
    # This option also sets things that are no switches, such as `forbidden_close_pass:on,off`.
    given = re.findall(r"([^;:\s]+)\s*:\s*(on|off)\s*(?:;|$)", options.get("ge.optimizationSwitch", ""))
    return dict(_switch(entry, where) for entry in entries) | {name: state == "on" for name, state in given}


def _switch(entry: str, where: str) -> tuple[str, bool]:
    name, _, state = map(str.strip, entry.rpartition(":"))
    if not name or state not in ("on", "off"):
        raise GeError(f"{where}: {entry!r:.200} must be the name of a pass, and on or off")
    return name, state == "on"


def _entry(text: str) -> str:
    return re.sub(r"^OpType\s*::\s*", TYPE_PREFIX, text)


def _types(text: str | None, where: str) -> tuple[DataType, ...]:
    known = {dtypes.name(dtype): dtype for dtype in LETTERS} | {"float": DataType.DT_FLOAT}
    names = (text or "").replace(",", " ").split()
    if unknown := next((name for name in names if name not in known), None):
        raise GeError(f"{where}: there is no type {unknown!r}.{did_you_mean(unknown, known)}")
    return tuple(known[name] for name in names)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _json(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise GeError(f"{where} is not JSON: {error}") from None


def _require_keys(found: object, keys: tuple[str, ...], where: str) -> None:
    if not isinstance(found, dict) or not set(found) <= set(keys):
        raise GeError(f"{where} must be a JSON object with no keys but {', '.join(map(repr, keys))}")


def read_text(options: Mapping[str, str], key: str) -> str:
    """The text of the file that an option names, or nothing if it names none."""
    if not (path := options.get(key)):
        return ""
    if isinstance(path, RecordedFile):
        return path.text
    try:
        with Path(path).open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise GeError(f"it is larger than the limit of {_MAX_BYTES:,} bytes")
        return decode_text(data)
    except OSError as error:
        raise GeError(f"{key}: cannot read {path}: {error.strerror}") from None
    except (GeError, ValueError) as error:
        raise GeError(f"{key}: {path}: {error}") from None
