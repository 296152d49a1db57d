"""Protobuf's text form, turned into its binary form.

protobuf's own parser reads about a megabyte a second, and a large graph is hundreds of megabytes of text.
Nearly all of that is the same few attributes and descs, so this parser caches the blocks that it has seen.
"""

import math
import re
import struct
import warnings
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from ...error import GeError, GeWarning
from ..wire import varint

_MAX_DEPTH = 64
_REPEATED_BLOCKS = frozenset({"attr", "input_desc", "output_desc"})
_MAX_CACHED_SIZE = 8192
_KNOWN_BUT_UNDECLARED = "attr_groups"

_GAP = r"\s*(?:#.*\s*)*"
_SKIP = re.compile(_GAP)
_NAME = re.compile(rf"[\s,;]*{_GAP}(?:(\w+){_GAP}:?{_GAP})?", re.ASCII)
_WORD = re.compile(r"[\w.+-]+", re.ASCII)
_BAD_ESCAPE = re.compile(r"""\\(?:[^abfnrtv'"x0-7]|[4-7][0-7][0-7])""")
_STRING_TYPES = (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES)
_CLOSERS = {"{": "}", "<": ">"}
_BOOLS = {"true": 1, "True": 1, "t": 1, "1": 1, "false": 0, "False": 0, "f": 0, "0": 0}


def text_to_binary(text: str, descriptor: Any) -> bytes:
    """Encode `text`, a message of the type that `descriptor` describes. Unknown fields are skipped."""
    parser = _Parser(text)
    encoded = parser.message(descriptor, closer="", depth=0)
    if unknown := sorted(parser.unknown - {_KNOWN_BUT_UNDECLARED}):
        names = ", ".join(name[:40] for name in unknown[:10])
        warnings.warn(
            f"the graph file has unknown fields, which are ignored: {names}", GeWarning, stacklevel=2
        )
    return encoded


class _Field(NamedTuple):
    tag: bytes
    type: int
    message: Any
    enum: dict[str, int]


@cache
def _fields(descriptor: Any) -> dict[str, _Field]:
    wire_types = {
        FieldDescriptor.TYPE_MESSAGE: 2,
        FieldDescriptor.TYPE_FLOAT: 5,
        **dict.fromkeys(_STRING_TYPES, 2),
    }
    return {
        field.name: _Field(
            varint(field.number << 3 | wire_types.get(field.type, 0)),
            field.type,
            field.message_type,
            {value.name: value.number for value in field.enum_type.values} if field.enum_type else {},
        )
        for field in (descriptor.fields if descriptor else ())
    }


class _Parser:
    def __init__(self, text: str) -> None:
        self.unknown: set[str] = set()
        self._text, self._at = text, 0
        self._blocks: dict[tuple[Any, bytes, str], bytes] = {}

    def message(self, descriptor: Any, closer: str, depth: int) -> bytes:
        """The fields up to `closer`, which is empty for the end of the text."""
        if depth > _MAX_DEPTH:
            raise self._error(f"messages nest deeper than the limit of {_MAX_DEPTH}")
        fields = _fields(descriptor)
        parts: list[bytes] = []
        while True:
            match = _NAME.match(self._text, self._at)
            assert match is not None  # every part of the pattern is optional
            name, self._at = match[1], match.end()
            if name is None:
                self._expect(closer, "a field's name" + (closer and f" or {closer!r}"))
                return b"".join(parts)
            if (field := fields.get(name)) is None and descriptor is not None:
                self.unknown.add(name)
            if self._text.startswith("[", self._at):
                parts.append(self._list(field, depth))
            elif field is not None and field.message and name in _REPEATED_BLOCKS:
                parts.append(self._cached_block(field, depth, match.start(1)))
            else:
                parts.append(self._value(field, depth))

    def _cached_block(self, field: _Field, depth: int, name_at: int) -> bytes:
        """Guess from the indentation where a block ends. A wrong guess is never stored, so it is harmless."""
        text, start = self._text, self._at
        line_at = text.rfind("\n", max(name_at - 80, 0), name_at)
        last_line = text[line_at:name_at] + "}" if line_at >= 0 else "}"
        found = text.find(last_line, start, start + _MAX_CACHED_SIZE)
        if found < 0:
            return self._value(field, depth)
        end = found + len(last_line)
        key = (field.message, field.tag, text[start:end])
        if known := self._blocks.get(key):
            self._at = end
            return known
        encoded = self._value(field, depth)
        if self._at == end:
            self._blocks[key] = encoded
        return encoded

    def _list(self, field: _Field | None, depth: int) -> bytes:
        parts: list[bytes] = []
        self._at += 1
        while self._skip() != "]":
            if parts:
                self._expect(",", "',' or ']'")
                self._skip()
            parts.append(self._value(field, depth))
        self._at += 1
        return b"".join(parts)

    def _value(self, field: _Field | None, depth: int) -> bytes:
        first = self._text[self._at : self._at + 1]
        if first in _CLOSERS and (field is None or field.message):
            self._at += 1
            payload = self.message(field and field.message, _CLOSERS[first], depth + 1)
        elif first in ('"', "'") and (field is None or field.type in _STRING_TYPES):
            payload = self._strings()
        elif word := _WORD.match(self._text, self._at):
            encoded = field.tag + self._number(field, word[0]) if field else b""
            self._at = word.end()
            return encoded
        else:
            raise self._unexpected("a value of the field's type")
        return b"".join((field.tag, varint(len(payload)), payload)) if field else b""

    def _number(self, field: _Field, word: str) -> bytes:
        try:
            if field.type == FieldDescriptor.TYPE_FLOAT:
                return _float32(float(word if word.lower().endswith("inf") else word.rstrip("fF")))
            if field.type == FieldDescriptor.TYPE_BOOL:
                return varint(_BOOLS[word])
            number = field.enum[word] if word in field.enum else int(word, 0)
            if not field.message and field.type not in _STRING_TYPES and -(2**63) <= number < 2**63:
                return varint(number % 2**64)
        except (KeyError, ValueError):
            pass
        raise self._error(f"{word[:40]!r} is not a value that this field can have")

    def _strings(self) -> bytes:
        """A string, joined to any that directly follow it."""
        parts = [self._string()]
        while self._skip() in ('"', "'"):
            parts.append(self._string())
        return b"".join(parts)

    def _string(self) -> bytes:
        # No regular expression: it would keep a place to backtrack to for each escape in a weight.
        text, start = self._text, self._at + 1
        end = start - 1
        while True:
            if (end := text.find(text[start - 1], end + 1)) < 0:
                raise self._error("a string has no closing quote: is the file cut short?")
            escapes_at = end
            while text[escapes_at - 1] == "\\":
                escapes_at -= 1
            if (end - escapes_at) % 2 == 0:
                break
        raw = text[start:end]
        if "\n" in raw:
            raise self._error("a string runs past the end of its line")
        try:
            value = _unescaped(raw) if "\\" in raw else raw.encode()
        except ValueError:
            raise self._error("a string has an invalid escape") from None
        self._at = end + 1
        return value

    def _skip(self) -> str:
        """Move past spaces and comments, and return the next character."""
        if gap := _SKIP.match(self._text, self._at):
            self._at = gap.end()
        return self._text[self._at : self._at + 1]

    def _expect(self, character: str, expected: str) -> None:
        if self._text[self._at : self._at + 1] != character:
            raise self._unexpected(expected)
        self._at += 1

    def _unexpected(self, expected: str) -> GeError:
        found = self._text[self._at : self._at + 20].partition("\n")[0]
        return self._error(
            f"expected {expected}, but found {repr(found) if found else 'the end of the text'}"
        )

    def _error(self, problem: str) -> GeError:
        line = self._text.count("\n", 0, self._at) + 1
        return GeError(f"line {line}: {problem}")


def _unescaped(raw: str) -> bytes:
    if _BAD_ESCAPE.search(raw.replace("\\\\", " ")):
        raise ValueError(raw)
    return raw.encode().decode("unicode_escape").encode("latin-1")


def _float32(value: float) -> bytes:
    try:
        return struct.pack("<f", value)
    except OverflowError:
        return struct.pack("<f", math.copysign(math.inf, value))
