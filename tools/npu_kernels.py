"""Remake the npu device's table of kernels: `python -m tools.npu_kernels ROWS.jsonl`.

Each line of ROWS is a JSON object with what Huawei publishes of one operator on one chip family:
`{"op": "Square", "chip": "910B", "ports": "x>y", "types": ["f16>f16", "f32>f32"], "list": "gray"}`.
`types` is null where it is unknown, `view` marks an operator with no kernel, and `stub` a placeholder.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from ge.devices.npu.kernels import LETTERS, OTHER, TABLE, UNLISTED
from ge.graph import dtypes
from ge.registry import catalog
from ge.registry.operator import Operator

_NAMES = "f16 f32 bf16 f64 i8 i16 i32 i64 u8 u16 u32 u64 b c32 c64 c128"  # in the order of LETTERS
_LETTER_OF = dict(zip(_NAMES.split(), LETTERS.values(), strict=True))
# GE turns these into ConcatD, whose one input is their dynamic one.
_AS_CONCAT_D = {"Concat": f"{UNLISTED} {{}}", "ConcatV2": f"{{}} {UNLISTED}"}


def main(path: str) -> None:
    published = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines() if line.strip()]
    rows = [row for row in published if not row.get("stub")]
    rows += [_from_concat_d(row, type) for row in rows if row["op"] == "ConcatD" for type in _AS_CONCAT_D]
    families: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        if (operator := catalog.find(row["op"])) is not None:
            combinations = dict.fromkeys(_combination(operator, each) for each in row["types"] or ())
            color = "view" if row.get("view") else row["list"]
            families[row["op"], " ".join([color, *combinations])].append(row["chip"])
    legend = ", ".join(f"{letter} {dtypes.name(dtype)}" for dtype, letter in LETTERS.items())
    header = [
        "# Made by tools/npu_kernels.py. Operator, chip families, list, and inputs>outputs of each kernel.",
        f"# {legend}, {OTHER} another type, {UNLISTED} not listed",
    ]
    lines = sorted(f"{type} {','.join(sorted(chips))} {facts}" for (type, facts), chips in families.items())
    TABLE.write_text("\n".join([*header, *lines, ""]), "ascii")


def _from_concat_d(row: dict[str, Any], type: str) -> dict[str, Any]:
    pairs = (each.split(">") for each in row["types"] or ())
    return {**row, "op": type, "types": [f"{_AS_CONCAT_D[type].format(x)}>{y}" for x, y in pairs]}


def _combination(operator: Operator, types: str) -> str:
    """Ports match by position. Trailing ones that only one side has are dropped or left unlisted."""
    sides = []
    for names, ports in zip(types.split(">"), (operator.inputs, operator.outputs), strict=True):
        letters = "".join(name if name == UNLISTED else _LETTER_OF.get(name, OTHER) for name in names.split())
        sides.append(letters[: len(ports)].ljust(len(ports), UNLISTED))
    return ">".join(sides)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
