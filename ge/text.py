"""Text as people's editors and shells save it."""

import codecs

from .error import GeError

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's mark, with which it starts
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def encoding_of(data: bytes) -> str:
    """The encoding that the first bytes of a text point to."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark: the first characters are ASCII, so every other byte is zero.
    zeros = [byte == 0 for byte in data[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else "utf-8"


def decode_text(data: bytes, *fallbacks: str) -> str:
    """The text in `data`, without a byte-order mark and with every line ended by LF.

    UTF-8, UTF-16 and UTF-32 are recognised. If that fails, the `fallbacks` are tried in turn.
    """
    problems = []
    for encoding in (encoding_of(data), *fallbacks):
        try:
            return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            problems.append(f"byte {error.start} is not valid {error.encoding.upper()}")
    raise GeError(f"{problems[0]}: save the file as UTF-8")
