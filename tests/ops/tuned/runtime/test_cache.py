import ast
import importlib
import shutil
import sys
from inspect import ismodule
from pathlib import Path

import pytest

from ge.ops.tuned.runtime import cache
from ge.ops.tuned.runtime.jit import compiled


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GE_RUN_CACHE_DIR", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


def scaler(factor):
    """A new dispatcher each time, as in a new process."""

    @compiled
    def scale(x):
        return x * factor

    return scale


def loads(kernel):
    return sum(kernel.stats.cache_hits.values())


def test_each_closure_and_type_is_compiled_once_and_never_taken_for_another(folder):
    for expected_loads in (0, 2):
        double, triple = scaler(2), scaler(3)
        assert [double(5), triple(0.5), triple(5), double(0.25)] == [10, 1.5, 15, 0.5]
        assert loads(double) == loads(triple) == expected_loads
    assert len(list(folder.iterdir())) == 4


def test_a_damaged_file_is_replaced(folder):
    scaler(2)(1)
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes()[:-9] + b"\0" * 9)
    for expected_loads in (0, 1):
        assert (kernel := scaler(2))(4) == 8
        assert loads(kernel) == expected_loads


def test_kernels_run_where_nothing_can_be_written(folder):
    folder.write_text("a file, where the folder should be")
    assert scaler(2)(4) == 8


def test_the_oldest_files_make_room(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MAX_FILES", 4)
    assert [scaler(factor)(1) for factor in range(6)] == list(range(6))
    assert len(list(folder.iterdir())) == 4


def test_an_edit_to_a_module_in_another_folder_is_seen(folder, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    package = tmp_path / "edited"
    shutil.copytree(Path(cache.__file__).parent, package / "runtime")
    (package / "gemm").mkdir()
    imports = "from .runtime.jit import compiled\nfrom .gemm.facts import N\n"
    (package / "kernel.py").write_text(f"{imports}@compiled\ndef n():\n    return N\n")
    for value, expected_loads in ((1, 0), (1, 1), (2, 0)):
        (package / "gemm" / "facts.py").write_text(f"N = {value}")
        importlib.invalidate_caches()
        kernel = importlib.import_module("edited.kernel").n
        assert (kernel(), loads(kernel)) == (value, expected_loads)
        for name in [name for name in sys.modules if name.partition(".")[0] == "edited"]:
            del sys.modules[name]


def test_no_kernel_module_imports_a_value_that_the_digest_does_not_cover():
    """Compiled code would freeze such a value. Selu's are passed as arguments; tuners read type names."""
    root, values = Path(cache.__file__).parents[1], set()
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        package = ".".join(["ge.ops.tuned", *path.relative_to(root).parts[:-1]])
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                module = importlib.import_module("." * node.level + (node.module or ""), package)
                if module.__name__.startswith("ge.") and not module.__name__.startswith("ge.ops.tuned"):
                    imported = {alias.name: getattr(module, alias.name) for alias in node.names}
                    values |= {name for name, x in imported.items() if not (callable(x) or ismodule(x))}
    assert values == {"SELU_ALPHA", "SELU_SCALE", "MATMULS", "RESHAPES", "TRANSPOSES"}


def test_compiling_is_announced_in_one_line_and_loading_in_none(folder, caplog):
    assert [scaler(2)(1), scaler(3)(1)] == [2, 3]
    (line,) = caplog.messages
    assert f"This happens once: they are kept in {folder}" in line
    cache._announce_compiling.cache_clear()
    assert (scaler(2)(1), caplog.messages) == (2, [line])


def test_a_cache_that_cannot_be_written_promises_nothing(folder, caplog):
    folder.write_text("a file, where the folder should be")
    scaler(2)(1)
    assert "set GE_RUN_CACHE_DIR" in caplog.text
