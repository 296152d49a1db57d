"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..error import GeError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a temporary file next to `path`, which replaces it only if the block raises no error."""
    scratch = Path(path).parent / f".ge-run-{os.urandom(6).hex()}.tmp"
    try:
        with open(scratch, "xb") as file:
            yield file
        os.replace(scratch, path)
    except OSError as error:
        raise GeError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            scratch.unlink()
