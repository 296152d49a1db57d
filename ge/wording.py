"""Showing names from files in reports: safely, in short lists, and in tables."""

from collections.abc import Iterable, Sequence


def one_line(text: str) -> str:
    """`text` with control characters escaped, so that it cannot break a line or control a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def listed(names: Sequence[str], most: int) -> str:
    """The first names, and how many more there are."""
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def table(rows: Iterable[Sequence[object]], widest: int = 10_000) -> list[str]:
    """Rows as lines of left-aligned columns. A cell longer than `widest` does not widen its column."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), widest) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
