"""Remake the npu device's table of kernels: `python -m tools.npu_kernels ROWS.jsonl`.

Each line of ROWS is a JSON object with what Huawei publishes of one operator on one chip family:
`{"op": "Square", "chip": "910B", "ports": "x>y", "types": ["f16>f16", "f32>f32"], "list": "gray"}`.
`types` is null where it is unknown, `view` marks an operator with no kernel, and `stub` a placeholder.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from ge.devices.npu.kernels import LETTERS, OTHER, TABLE, UNLISTED
from ge.graph import dtypes
from ge.registry import catalog
from ge.registry.operator import Operator

_NAMES = "f16 f32 bf16 f64 i8 i16 i32 i64 u8 u16 u32 u64 b c32 c64 c128"  # in the order of LETTERS
_LETTER_OF = dict(zip(_NAMES.split(), LETTERS.values(), strict=True))
# GE turns these into ConcatD, whose one input is their dynamic one.
_AS_CONCAT_D = ("Concat", "ConcatV2")


def main(path: str) -> None:
    published = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines() if line.strip()]
    rows = [row for row in published if not row.get("stub")]
    rows += [
        {**row, "op": type, "ports": "x*>y"}
        for row in rows
        if row["op"] == "ConcatD"
        for type in _AS_CONCAT_D
    ]
    families: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        if (operator := catalog.find(row["op"])) is not None:
            combinations = dict.fromkeys(combination(operator, row["ports"], x) for x in row["types"] or ())
            color = "view" if row.get("view") else row["list"]
            families[row["op"], " ".join([color, *combinations])].append(row["chip"])
    legend = ", ".join(f"{letter} {dtypes.name(dtype)}" for dtype, letter in LETTERS.items())
    header = [
        "# Made by tools/npu_kernels.py. Operator, chip families, list, and inputs>outputs of each kernel.",
        f"# {legend}, {OTHER} another type, {UNLISTED} not listed",
    ]
    lines = sorted(f"{type} {','.join(sorted(chips))} {facts}" for (type, facts), chips in families.items())
    TABLE.write_text("\n".join([*header, *lines, ""]), "ascii")


def combination(operator: Operator, ports: str, types: str) -> str:
    """One published combination, with a letter for each port of our declaration."""
    sides = zip((operator.inputs, operator.outputs), ports.split(">"), types.split(">"), strict=True)
    return ">".join(_side([port.name for port in ours], theirs, each) for ours, theirs, each in sides)


def _side(ours: list[str], ports: str, types: str) -> str:
    """Ports match by name, since some kernels reorder or add them, and those with other names by position."""
    theirs = [name.rstrip("?*") for name in ports.split()]
    letters = {name: _LETTER_OF.get(type, OTHER) for name, type in zip(theirs, types.split(), strict=True)}
    renamed = {name: other for name, other in zip(ours, theirs, strict=False) if other not in ours}
    return "".join(letters.get(name if name in letters else renamed.get(name, ""), UNLISTED) for name in ours)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
