"""The folder that stands in for a CANN install. It is built on first use, and kept in the cache."""

import fcntl
import hashlib
import importlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from ..error import GeError
from . import headers

_HERE = Path(__file__).parent
_INCLUDE_FOLDERS = ("include", "include/graph", "include/ge", headers.OPERATORS_FOLDER)
# Build scripts link all of these. Everything is in the first.
_LIBRARIES = ("graph", "ge_runner", "graph_base", "ge_compiler", "ge_common")
_EMPTY_ARCHIVE = b"!<arch>\n"


def compiler() -> list[str]:
    """The command in `CXX`, or else the system's C++ compiler."""
    chosen = shlex.split(os.environ.get("CXX", ""))
    if chosen and Path(chosen[0]).name != "ge-run":  # `make CXX="ge-run cxx"` exports it
        if not shutil.which(chosen[0]):
            raise GeError(f"CXX is {shlex.join(chosen)!r}, but there is no program {chosen[0]!r}")
        return chosen
    if found := next(filter(shutil.which, ["g++", "c++", "clang++"]), None):
        return [found]
    raise GeError("there is no C++ compiler: install g++, or name one in CXX")


def compile_command(arguments: Iterable[str]) -> list[str]:
    """The compiler's command for a user's arguments. Their own `-I` folders come before ours."""
    arguments, folder = list(arguments), home()
    includes = [f"-I{folder / name}" for name in _INCLUDE_FOLDERS]
    links = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}.isdisjoint(arguments)
    return [*compiler(), *arguments, *includes, "-pthread", *([f"-L{folder}/lib64", "-lgraph"] * links)]


def home() -> Path:
    """The folder's name is a digest of all that it is made from, so a stale one is never used."""
    command = compiler()
    program = os.stat(shutil.which(command[0]) or command[0])
    toolchain = [command, program.st_size, program.st_mtime_ns, platform.machine(), sys.executable]
    library_key = _digest([*toolchain, headers.enums()], [_HERE / "include", _HERE / "src", Path(__file__)])
    operators = [_HERE.parent / "registry", _operators_folder()]
    home_key = _digest([library_key], [_HERE, *operators])

    def make_home(folder: Path) -> None:
        # The library is kept apart, since it takes longest and does not depend on the operators.
        library = _cached(f"library-{library_key}", lambda scratch: _make_library(scratch, command))
        _make_home(folder, library)

    return _cached(f"home-{home_key}", make_home)


def _operators_folder() -> Path:
    return Path(importlib.import_module("ge.ops").__path__[0])  # by name, as the registry reaches them


def _digest(facts: list[object], sources: Iterable[Path]) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for source in sources:
        for file in [source] if source.is_file() else sorted(source.rglob("*")):
            if file.suffix in (".py", ".h", ".cpp", ".cmake"):
                digest.update(file.name.encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()[:16]


def _cache_folder() -> Path:
    if chosen := os.environ.get("GE_RUN_CACHE_DIR"):
        return Path(chosen, "cxx").absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ge-run", "cxx").absolute()


def _cached(name: str, make: Callable[[Path], None]) -> Path:
    """A folder of the cache. It appears whole or not at all, and only one process makes it."""
    cache = _cache_folder()
    if (folder := cache / name).is_dir():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with open(cache / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                with tempfile.TemporaryDirectory(dir=cache) as scratch:
                    make(made := Path(scratch, name))
                    made.rename(folder)
    except OSError as error:
        raise GeError(f"cannot build in {cache}: {error}. GE_RUN_CACHE_DIR chooses another folder") from None
    return folder


def _make_library(folder: Path, command: list[str]) -> None:
    shutil.copytree(_HERE / "include", folder / "include", copy_function=shutil.copyfile)
    _write(folder / "include/graph/enums.h", headers.enums())
    # As one translation unit, the standard headers are compiled once.
    lines = [f"#define GE_RUN_PYTHON {headers.string_literal(os.fsencode(sys.executable))}"]
    lines += [f'#include "{source.name}"' for source in sorted((_HERE / "src").glob("*.cpp"))]
    _write(source := folder / "ge_run.cpp", "\n".join(lines) + "\n")
    flags = ["-std=c++11", "-Og", "-fPIC", "-pthread", f"-I{folder / 'include'}", f"-I{_HERE / 'src'}"]
    _call([*command, *flags, "-c", str(source), "-o", str(code := source.with_suffix(".o"))])
    _call([os.environ.get("AR") or "ar", "rcs", str(folder / "libgraph.a"), str(code)])
    code.unlink()


def _make_home(folder: Path, library: Path) -> None:
    shutil.copytree(library / "include", folder / "include")
    for path, text in headers.generated():
        _write(folder / path, text)
    _write(folder / "lib64/cmake/ge-run/ge-run-config.cmake", (_HERE / "ge-run-config.cmake").read_text())
    shutil.copyfile(library / "libgraph.a", folder / "lib64/libgraph.a")
    for name in _LIBRARIES[1:]:
        (folder / f"lib64/lib{name}.a").write_bytes(_EMPTY_ARCHIVE)
    # The other places where scripts look, from one release of CANN or another.
    for link in ("lib64/stub", "include/external", "compiler", f"{platform.machine()}-linux"):
        (folder / link).symlink_to(".")
    (folder / "lib").symlink_to("lib64")
    (folder / "opp/built-in/op_graph").symlink_to("op_proto")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _call(command: list[str]) -> None:
    if not shutil.which(command[0]):
        raise GeError(f"the C++ library cannot be built: there is no program {command[0]!r}")
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise GeError(f"the C++ library cannot be built: {shlex.join(command)} failed\n{done.stderr[-4000:]}")
