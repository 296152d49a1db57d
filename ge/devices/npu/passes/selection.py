"""Choosing a node's kernel among the chip's type combinations, port by port, as GE's compiler does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ....error import GeError
from ....graph import DataType, dtypes
from ....graph.node import CONST_TYPES, VARIABLE_TYPES
from ....registry import Site
from ....registry.operator import grouped, locate_ports
from ..config import Config
from ..facts import CUBE, FLOAT16_FIRST
from ..kernels import LETTERS, OTHER, UNLISTED, find_kernels
from ..lists import PortTypes

# Types are written here as the table's letters: h is float16, f float32 and b bfloat16.
_FLOATS = {LETTERS[dtype]: dtype for dtype in (DataType.DT_FLOAT16, DataType.DT_FLOAT, DataType.DT_BF16)}
_ORIGIN, _TO_FP16, _TO_BF16 = "must_keep_origin_dtype", "allow_fp32_to_fp16", "allow_fp32_to_bf16"
# For each mode and declared type, the types that a port prefers, best first.
_PREFERENCES = {
    "force_fp16": {"f": "hf", "h": "hf", "b": "hf"},
    "force_fp32": {"f": "fh", "h": "fh", "b": "fh"},
    _ORIGIN: {"f": "f", "h": "hf", "b": "bf"},
    _TO_FP16: {"f": "fh", "h": "hf", "b": "bfh"},
    _TO_BF16: {"f": "fb", "h": "hf", "b": "bf"},
}
# The half type of each mixed mode, and the mode that its gray outputs follow.
_MIXED = {"allow_mix_precision_fp16": ("h", _TO_FP16), "allow_mix_precision_bf16": ("b", _TO_BF16)}


class _Port(NamedTuple):
    slot: int
    column: int  # in a combination
    declared: str
    is_output: bool
    is_constant: bool = False


class Choice(NamedTuple):
    """The types of a node's float slots."""

    inputs: dict[int, DataType]
    outputs: dict[int, DataType]


def color_of(type: str, config: Config, default: str = "gray") -> str:
    """The mixed-precision list that an operator is on, after the user's changes."""
    kernels = find_kernels(type, config.chip.family)
    return config.mix_lists.color(type, default if kernels is None else kernels.color)


class Selection:
    """The kernels that could run one node. `is_guessed` if the chip's table has none for its operator."""

    def __init__(self, site: Site, config: Config, is_kept: bool = False) -> None:
        self._site, self._ports = site, _ports(site.logical or site)
        self._is_cube = site.operator.kind in CUBE
        kernels = find_kernels(site.node.type, config.chip.family) if site.operator.is_builtin else None
        self.is_guessed = kernels is None or not kernels.combinations
        rows = self._guessed_rows(config) if kernels is None or self.is_guessed else kernels.combinations
        self._rows = [row for row in rows if self._is_usable(row, config)]
        self._color = color_of(site.node.type, config, "white" if self._is_cube else "gray")
        self._mode, self._is_kept = config.mode, is_kept
        is_black = self._color == "black" and config.mode in (*_MIXED, "force_fp32")
        self._may_narrow = not (is_kept or is_black or config.mode == _ORIGIN)
        if is_kept or any(dtypes.is_complex(spec.dtype) for spec in (*site.inputs, *site.outputs) if spec):
            self._mode = _TO_FP16
        elif self._color == "view" and config.mode != "force_fp16":
            self._mode = "allow_mix_precision_fp16"

    def has_kernel(self) -> bool:
        """Whether AI Core takes the node: each port, taken alone, finds a type that it may have."""
        # The compiler turns constant integers, such as axes, into attributes or into the type that it needs.
        ports = (port for port in self._ports if port.declared in _FLOATS or not port.is_constant)
        return bool(self._rows) and all(any(self._fits(row, port) for row in self._rows) for port in ports)

    def choose(self, arriving: Mapping[int, DataType]) -> Choice:
        """`arriving` has the type that each float input's producer gives, which a gray operator follows."""
        floats = [port for port in self._ports if port.declared in _FLOATS]
        rows, mode = self._rows, self._mode
        if not self._may_narrow:
            # The table lacks some mixed combinations, which is no reason to narrow what must be kept.
            rows = [row for row in rows if all(self._fits(row, port) for port in floats)] or rows
        for port in self._ports:
            offered = {row[port.column] for row in rows}
            wanted = self._preferences(port, mode, arriving)
            if best := next((letter for letter in wanted if letter in offered), None):
                rows = [row for row in rows if row[port.column] == best]
                if mode == _TO_FP16 and best == "h" != wanted[0]:
                    mode = "force_fp16"
        return self._choice(rows[0])

    def demand(self, types: PortTypes) -> Choice:
        """The kernel that `ge.customizeDtypes` asks for."""
        rows = self._rows
        where = f"ge.customizeDtypes: {self._site.node}"
        for is_output, listed in enumerate(types):
            ports = sorted(port for port in self._ports if port.is_output == is_output)
            side = "output" if is_output else "input"
            if listed and len(listed) != len(ports):
                raise GeError(f"{where} has {len(ports)} {side}s, but {len(listed)} types are given")
            for port, dtype in zip(ports, listed, strict=False):
                letter = LETTERS.get(dtype, OTHER)
                is_float = {letter, port.declared} <= _FLOATS.keys()
                rows = [row for row in rows if not is_float or row[port.column] == letter]
                if not rows or not (is_float or letter == port.declared):
                    raise GeError(
                        f"{where} has no such kernel with {dtypes.name(dtype)} at {side} {port.slot}"
                    )
        return self._choice(rows[0])

    def _choice(self, row: str) -> Choice:
        choice = Choice({}, {})
        for port in self._ports:
            if port.declared in _FLOATS and row[port.column] in _FLOATS:
                side = choice.outputs if port.is_output else choice.inputs
                side[port.slot] = _FLOATS[row[port.column]]
        return choice

    def _preferences(self, port: _Port, mode: str, arriving: Mapping[int, DataType]) -> str:
        if port.declared not in _FLOATS:
            return port.declared
        if mode in _MIXED:
            half, for_outputs = _MIXED[mode]
            if self._color == "white":
                return f"{half}{port.declared}f"
            if self._color != "black" and not port.is_output:
                return f"{LETTERS[arriving.get(port.slot, _FLOATS[port.declared])]}f{half}"
            mode = _ORIGIN if self._color == "black" else for_outputs
        elif self._is_float16_first():
            if mode == _TO_FP16 and port.declared == "f":
                return "hf"
            first_output = len(self._site.operator.inputs)
            widens = any(row[port.column] + row[first_output] == "hf" for row in self._rows)
            if mode == "force_fp32" and port.column == 0 and widens:
                return "hf"
        return _PREFERENCES[mode][port.declared]

    def _is_float16_first(self) -> bool:
        is_listed = self._site.node.type in FLOAT16_FIRST or (self.is_guessed and self._is_cube)
        return is_listed and not self._is_kept

    def _fits(self, row: str, port: _Port) -> bool:
        allowed = UNLISTED + port.declared
        if port.declared in _FLOATS:
            allowed += "f"
            if self._may_narrow and port.declared != "h":
                allowed += "b" if self._mode.endswith("bf16") else "h"
        return row[port.column] in allowed

    def _is_usable(self, row: str, config: Config) -> bool:
        """Whether the chip has the row's floats, and our operator takes them where the node has floats."""
        for port in self._ports:
            if port.declared in _FLOATS and (letter := row[port.column]) != UNLISTED:
                if letter not in _FLOATS or (letter == "b" and not config.chip.has_bfloat16):
                    return False
                is_changed = not port.is_output and letter != port.declared
                if is_changed and _FLOATS[letter] not in self._site.operator.inputs[port.column].types:
                    return False
        return True

    def _guessed_rows(self, config: Config) -> Sequence[str]:
        """By kind: one float type on all inputs, or the declared ones. The shape rule gives the outputs'."""
        operator = self._site.operator
        floats = {port.column: port.declared for port in self._ports if port.declared in _FLOATS}
        inputs, outputs = range(len(operator.inputs)), len(operator.outputs)
        has_statistics = operator.kind == "per_channel" and not operator.promote

        def row(letter: str, result: str = UNLISTED) -> str:
            letters = ("f" if has_statistics and column else letter for column in inputs)
            own = (each if column in floats else UNLISTED for column, each in enumerate(letters))
            return "".join(own) + result * outputs

        declared = "".join(floats.get(column, UNLISTED) for column in inputs) + UNLISTED * outputs
        if not self._is_cube:
            return [declared, *map(row, "hfb")]
        halves = [row("h", "h"), row("h", "f"), row("b", "b"), row("b", "f")]
        if config.chip.has_float32_cube:
            return [*halves, row("f", "f"), declared]
        return halves if "f" in declared else [*halves, declared]


def _ports(site: Site) -> list[_Port]:
    """The connected ports in the order of choice: inputs, those that constants feed last, then outputs."""
    node, operator = site.node, site.operator
    inputs = [
        _Port(slot, column, LETTERS.get(spec.dtype, OTHER), False, spec.value is not None)
        for column, port in enumerate(operator.inputs)
        for slot in site.connected_slots(port.name)
        if (spec := site.operands[slot])
    ]
    weights = {
        slot for slot, at in enumerate(node.inputs) if at and at.node.type in CONST_TYPES | VARIABLE_TYPES
    }
    found = grouped(range(len(site.outputs)), locate_ports(operator.outputs, node.output_names, "output"))
    outputs = [
        _Port(slot, column, LETTERS.get(site.outputs[slot].dtype, OTHER), True)
        for column, entry in enumerate(found, len(operator.inputs))
        for slot in (entry if isinstance(entry, list) else [entry])
        if slot is not None
    ]
    return sorted(inputs, key=lambda port: port.slot in weights) + outputs
