"""The errors, warnings and status that ge-run reports."""

from collections.abc import Iterable

__all__ = ["SUCCESS", "GeError", "GeWarning", "UnsupportedError"]

SUCCESS = 0


class GeError(RuntimeError):
    """Bad input or a failed run. The message says where, what was found and what was expected."""


class UnsupportedError(GeError):
    """Valid input that asks for something ge-run, or the emulated chip, does not implement."""


class GeWarning(UserWarning):
    """Something that did not stop the work but that the user should know."""


def located(where: str, error: GeError) -> GeError:
    """Return an error of the same kind whose message starts with `where`."""
    kind = UnsupportedError if isinstance(error, UnsupportedError) else GeError
    return kind(f"{where}: {error}")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known word, or nothing if none is near."""
    import difflib

    spellings = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(word.lower()[:200], spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
