"""The device's options, checked and with GE's defaults filled in."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...error import GeError, UnsupportedError
from .chips import DEFAULT_CHIP, Chip, find_chip
from .lists import (
    TYPE_PREFIX,
    MixLists,
    PortTypes,
    read_custom_types,
    read_kept,
    read_mix_lists,
    read_switches,
)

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
# The words for `ge.exec.allow_hf32`, as its two digits: for convolutions, and for matmuls.
_HF32_DIGITS = {"": "10", "true": "11", "1": "11", "false": "00", "0": "00"}


@dataclass(frozen=True)
class Config:
    chip: Chip
    mode: str
    mix_lists: MixLists
    kept: frozenset[str]  # the entries of the keep-dtype file
    custom_types: Mapping[str, PortTypes]
    switches: Mapping[str, bool]
    folds_constants: bool
    clips_weights: bool
    saturates: bool
    hf32_convolutions: bool
    hf32_matmuls: bool
    capacity: int | None
    reuses_memory: bool

    @property
    def kept_lines(self) -> list[str]:
        """What is kept, as the lines of a keep-dtype file: types first."""
        return sorted(self.kept, key=lambda entry: (not entry.startswith(TYPE_PREFIX), entry))

    def fuses(self, name: str) -> bool:
        return self.switches.get(name, self.switches.get("ALL", True))

    @classmethod
    def of(cls, options: Mapping[str, str]) -> "Config":
        chip = find_chip(options.get("ge.socVersion") or DEFAULT_CHIP)
        limit, hf32 = options.get("ge.run.memoryLimit"), options.get("ge.exec.allow_hf32", "")
        hf32 = _HF32_DIGITS.get(hf32, hf32)
        stands_for_atc, optimises = "ge.graphRunMode" not in options, options.get("ge.oo.level") != "O1"
        return cls(
            chip=chip,
            mode=_mode(options, chip),
            mix_lists=read_mix_lists(options),
            kept=read_kept(options),
            custom_types=read_custom_types(options),
            switches=read_switches(options) | ({} if optimises else {"ALL": False}),
            folds_constants=options.get("ge.oo.constantFolding", "true" if optimises else "false") == "true",
            clips_weights=options.get("ge.is_weight_clip", "1" if stands_for_atc else "0") == "1",
            saturates=options.get("ge.run.overflow", chip.overflow) == "saturate",
            hf32_convolutions=hf32[0] == "1",
            hf32_matmuls=hf32[1] == "1",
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
