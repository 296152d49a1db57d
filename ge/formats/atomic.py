"""Writing a file so that it appears whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..error import GeError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write to a path that the user chose, if the block raises no error.

    Links, FIFOs and devices are written through, and a file keeps its permissions.
    """
    with _writing(path):
        try:
            status = os.stat(path)
        except FileNotFoundError:
            status = None
        stream = status and _standard_stream(status)
        if status is None or (stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and not stream):
            with _renamed_to(os.path.realpath(path)) as file:
                if status is not None:
                    with suppress(OSError):  # not every file system has permissions
                        os.chmod(file.name, stat.S_IMODE(status.st_mode))
                yield file
            return
        import shutil
        import tempfile

        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            with open(stream or path, "wb", closefd=not stream) as target:
                shutil.copyfileobj(spool, target)


@contextmanager
def atomic_replace(path: Path) -> Iterator[BinaryIO]:
    """Write a file whose name ge-run chose. A link is replaced: it may lead out of the folder."""
    with _writing(path), _renamed_to(path) as file:
        yield file


def _standard_stream(status: os.stat_result) -> int | None:
    """The descriptor of stdout or stderr, if that is this file: reopening it would lose what they print."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _renamed_to(path: str | Path) -> Iterator[BinaryIO]:
    scratch = Path(path).parent / f".ge-run-{os.urandom(6).hex()}.tmp"
    try:
        with open(scratch, "xb") as file:
            yield file
        os.replace(scratch, path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GeError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from None
