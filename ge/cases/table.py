"""Reading a CSV table as people and spreadsheets save it, and the values in its cells."""

import ast
import csv
import math
import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..error import GeError
from ..text import decode_text

_KEY_COLUMNS = {"op_name", "api_name"}
_KEY_COLUMN = re.compile("(op|api)[ _-]name", re.IGNORECASE)
# The names in older tables. Their `dyn_` columns describe a build for dynamic shapes, and not the tensors.
_OLD_COLUMNS = {
    "stc_inputs": "input_shapes",
    "stc_outputs": "output_shapes",
    "stc_ori_inputs": "input_ori_shapes",
    "stc_ori_outputs": "output_ori_shapes",
    "stc_input_dtypes": "input_dtypes",
    "stc_input_formats": "input_formats",
    "stc_input_ori_formats": "input_ori_formats",
    "other_runtime_params": "attributes",
}
_DELIMITERS = ",;\t|"
_MAX_CELL = 1 << 20  # characters
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Row:
    table: str
    line: int
    cells: Mapping[str, str]  # by column, without the blank ones
    problem: str | None = None  # why the line could not be split into its cells

    @property
    def name(self) -> str:
        return self.cells.get("testcase_name") or f"line_{self.line}"

    @property
    def operator(self) -> str:
        return self.cells.get("op_name") or self.cells.get("api_name", "")


def read_table(path: str | os.PathLike[str]) -> list[Row]:
    try:
        return parse_table(Path(path).read_bytes(), os.fspath(path))
    except OSError as error:
        raise GeError(f"cannot read {os.fspath(path)}: {error.strerror or error}") from None
    except GeError as error:
        raise GeError(f"{os.fspath(path)}: {error}") from None


def parse_table(data: bytes, name: str) -> list[Row]:
    """The rows below the header. A header may come again, as where tables were joined."""
    if data.startswith(_WORKBOOK_MARKS):
        raise GeError("it is a workbook: save the sheet as CSV")
    lines = [line + "\n" for line in decode_text(data, "gb18030", "cp1252").replace("\0", "").split("\n")]
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    start, delimiter = _find_header(lines)
    rows, header = [], []
    for line, cells in _records(lines, start, delimiter):
        if isinstance(cells, str):
            rows.append(Row(name, line, {}, cells))
        elif _is_header(cells):
            header = _columns(cells, line)
        elif any(cells) and not cells[0].startswith("#"):
            rows.append(_row(name, line, header, cells))
    return rows


def _find_header(lines: Sequence[str]) -> tuple[int, str]:
    for index, line in enumerate(lines):
        if _KEY_COLUMN.search(line) and len(line) < _MAX_CELL:
            for delimiter in _DELIMITERS:
                if _is_header(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))):
                    return index, delimiter
    raise GeError("it is no case table: no line names the columns, such as op_name and input_shapes")


def _records(lines: Sequence[str], index: int, delimiter: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each record's first line, and its cells or its fault. A stray quote spoils only its own line."""
    while index < len(lines):
        rest = (lines[at] for at in range(index, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error as error:
            if lines[index].count('"') % 2 or len(lines[index]) >= _MAX_CELL:
                yield (
                    index + 1,
                    f"a quote is not closed, or a cell has over {_MAX_CELL:,} characters: {error}",
                )
                index += 1
                continue
            cells, length = next(csv.reader([lines[index]], delimiter=delimiter, skipinitialspace=True)), 1
        yield index + 1, [cell.strip() for cell in cells]
        index += length


def _column(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.replace("\ufeff", "").strip().lower())


def _is_header(cells: Sequence[str]) -> bool:
    titles = (_column(cell) for cell in cells if _KEY_COLUMN.search(cell))
    return not _KEY_COLUMNS.isdisjoint(titles) and len(cells) > 1


def _columns(titles: Sequence[str], line: int) -> list[str]:
    columns = list(map(_column, titles))
    columns = [old if _OLD_COLUMNS.get(old, old) in columns else _OLD_COLUMNS[old] for old in columns]
    seen: set[str] = set()
    for column in filter(None, columns):
        if column in seen and column.startswith(("op_name", "input_", "output_", "attributes")):
            raise GeError(f"line {line} names the column {column!r} twice")
        seen.add(column)
    return columns


def _rejoined(pieces: Sequence[str]) -> list[str]:
    """The cells of a line whose tuples were not quoted, and so were split at their own commas."""
    cells: list[list[str]] = []
    depth = 0
    for piece in pieces:
        if depth <= 0:
            cells.append([])
            depth = 0
        cells[-1].append(piece)
        depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
    return [",".join(cell) for cell in cells]


def _row(table: str, line: int, header: Sequence[str], cells: list[str]) -> Row:
    problem = None
    if len(cells) > len(header):
        cells = _rejoined(cells)
    if any(cells[len(header) :]):
        if "remark" in header:  # free text, whose commas people forget to quote
            at, extra = header.index("remark"), len(cells) - len(header)
            cells[at : at + extra + 1] = [",".join(cells[at : at + extra + 1])]
        else:
            problem = f"it has {len(cells)} cells, but the header has {len(header)}"
    return Row(table, line, {key: cell for key, cell in zip(header, cells, strict=False) if cell}, problem)


_WORDS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "none": None, "null": None}
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u00a0", "''\"\" ")


def parse_cell(text: str) -> Any:
    """The value that `text` spells, with lists as tuples and a bare word as a string. None if it is blank."""
    if not (source := text.translate(_STRAIGHT_QUOTES).strip()):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd escapes in strings
            return _value(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        raise GeError(f"{text!r:.80} is not a literal, such as (2, 3), 'ND' or {{'axis': 1}}") from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=int() as value) if value > sys.float_info.max:
            raise OverflowError
        case ast.Constant(value=bool() | int() | float() | complex() | str() | None as value):
            return value
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            return tuple(map(_value, elements))
        case ast.Dict(keys=keys, values=values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return +_value(operand)
        case ast.BinOp(left=real, op=ast.Add() | ast.Sub() as sign, right=ast.Constant(complex() as part)):
            return _value(real) + (part if isinstance(sign, ast.Add) else -part)
        case ast.Call(func=ast.Name(id="float"), args=[argument], keywords=[]):
            return float(_value(argument))
    raise ValueError
