"""The device's options, checked and with GE's defaults filled in."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...error import GeError, UnsupportedError
from ...text import decode_text
from .chips import DEFAULT_CHIP, Chip, find_chip
from .facts import BLACK_LIST, WHITE_LIST

_MODE, _MODE_V2 = "ge.exec.precision_mode", "ge.exec.precision_mode_v2"
# Each option's values, and the mode that each stands for.
MODES = {
    _MODE: {
        "force_fp16": "force_fp16",
        "must_keep_origin_dtype": "must_keep_origin_dtype",
        "allow_fp32_to_fp16": "allow_fp32_to_fp16",
        "allow_fp32_to_bf16": "allow_fp32_to_bf16",
        "force_fp32": "force_fp32",
        "cube_fp16in_fp32out": "force_fp32",
        "allow_mix_precision": "allow_mix_precision_fp16",
        "allow_mix_precision_fp16": "allow_mix_precision_fp16",
        "allow_mix_precision_bf16": "allow_mix_precision_bf16",
    },
    _MODE_V2: {
        "fp16": "force_fp16",
        "origin": "must_keep_origin_dtype",
        "cube_fp16in_fp32out": "force_fp32",
        "mixed_float16": "allow_mix_precision_fp16",
        "mixed_bfloat16": "allow_mix_precision_bf16",
    },
}
_HIFLOAT8_MODES = ("mixed_hif8", "cube_hif8")
_MAX_LIST_BYTES = 64 << 20
_TYPE_PREFIX = "OpType::"


@dataclass(frozen=True)
class Config:
    chip: Chip
    mode: str
    white_list: frozenset[str]
    black_list: frozenset[str]
    kept_names: frozenset[str]
    kept_types: frozenset[str]
    saturates: bool
    allow_hf32: bool | None  # None: for convolutions but not for matmuls
    capacity: int | None
    reuses_memory: bool

    @property
    def kept_lines(self) -> list[str]:
        """What is kept, as the lines of a keep-dtype file."""
        return [*sorted(_TYPE_PREFIX + type for type in self.kept_types), *sorted(self.kept_names)]

    @classmethod
    def of(cls, options: Mapping[str, str]) -> "Config":
        chip = find_chip(options.get("ge.socVersion") or DEFAULT_CHIP)
        white_list, black_list = _mix_lists(options.get("ge.exec.modify_mixlist"))
        kept = _read(options.get("ge.run.keepDtype"), "ge.run.keepDtype").splitlines()
        kept = [line.strip() for line in kept if line.strip()]
        limit = options.get("ge.run.memoryLimit")
        return cls(
            chip=chip,
            mode=_mode(options, chip),
            white_list=white_list,
            black_list=black_list,
            kept_names=frozenset(line for line in kept if not line.startswith(_TYPE_PREFIX)),
            kept_types=frozenset(line[len(_TYPE_PREFIX) :] for line in kept if line.startswith(_TYPE_PREFIX)),
            saturates=options.get("ge.run.overflow", chip.overflow) == "saturate",
            allow_hf32={"true": True, "false": False}.get(options.get("ge.exec.allow_hf32", "")),
            capacity=chip.memory if limit is None else int(limit),
            reuses_memory=options.get("ge.exec.disableReuseMemory") != "1",
        )


def check_choice(key: str, value: str) -> None:
    """Refuse a chip or a precision mode that GE does not have."""
    if key not in MODES:
        find_chip(value)
    elif value not in (*MODES[key], *_HIFLOAT8_MODES):
        raise GeError(f"option {key} is {value!r}, but must be one of {', '.join(MODES[key])}")


def _mode(options: Mapping[str, str], chip: Chip) -> str:
    given = [key for key in MODES if options.get(key)]
    if not given:
        return chip.training_mode if options.get("ge.graphRunMode") == "1" else "force_fp16"
    if len(given) > 1:
        raise GeError(f"options {_MODE} and {_MODE_V2} are both set, but GE takes only one of them")
    key, value = given[0], options[given[0]]
    if value in _HIFLOAT8_MODES:
        raise UnsupportedError(f"option {key} is {value}, but the hifloat8 modes are not emulated")
    check_choice(key, value)
    if MODES[key][value] == "allow_mix_precision_bf16" and not chip.has_bfloat16:
        raise UnsupportedError(f"option {key} is {value}, but {chip.name} has no bfloat16")
    return MODES[key][value]


def _mix_lists(path: str | None) -> tuple[frozenset[str], frozenset[str]]:
    """The white and black lists, after the changes that a `modify_mixlist` file asks for."""
    where = f"ge.exec.modify_mixlist: {path}"
    try:
        lists = json.loads(_read(path, "ge.exec.modify_mixlist") if path else "{}")
    except (ValueError, RecursionError) as error:
        raise GeError(f"{where} is not JSON: {error}") from None
    _require_keys(lists, ("white-list", "black-list"), where)
    changes = {}
    for color in ("white-list", "black-list"):
        _require_keys(lists.get(color, {}), ("to-add", "to-remove"), f"{where}: {color}")
        for action in ("to-add", "to-remove"):
            types = lists.get(color, {}).get(action, [])
            if not isinstance(types, list) or not all(isinstance(type, str) for type in types):
                raise GeError(f"{where}: {color}'s {action} must be a list of operator types")
            changes[color, action] = frozenset(types)
    whitened, blackened = changes["white-list", "to-add"], changes["black-list", "to-add"]
    if both := whitened & blackened:
        raise GeError(f"{where} adds {min(both)!r} to both lists")
    return (
        (WHITE_LIST - changes["white-list", "to-remove"] - blackened) | whitened,
        (BLACK_LIST - changes["black-list", "to-remove"] - whitened) | blackened,
    )


def _require_keys(found: object, keys: tuple[str, str], where: str) -> None:
    if not isinstance(found, dict) or not set(found) <= set(keys):
        raise GeError(f"{where} must be a JSON object with no keys but {keys[0]!r} and {keys[1]!r}")


def _read(path: str | None, option: str) -> str:
    """The text of the file that an option names, or nothing if it names none."""
    if not path:
        return ""
    try:
        with Path(path).open("rb") as file:
            data = file.read(_MAX_LIST_BYTES + 1)
        if len(data) > _MAX_LIST_BYTES:
            raise GeError(f"it is larger than the limit of {_MAX_LIST_BYTES:,} bytes")
        return decode_text(data)
    except OSError as error:
        raise GeError(f"{option}: cannot read {path}: {error.strerror}") from None
    except (GeError, ValueError) as error:
        raise GeError(f"{option}: {path}: {error}") from None
