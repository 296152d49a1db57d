"""How names, which come from files, are shown in reports."""

from collections.abc import Sequence


def one_line(text: str) -> str:
    """`text` with its control characters spelled out: no name may break a line or steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def listed(names: Sequence[str], most: int) -> str:
    """The first names, and how many more there are."""
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
