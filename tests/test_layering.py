"""Imports point one way."""

import ast
from importlib.util import resolve_name

from .conftest import ROOT

LAYERS = [
    ["error"],
    ["graph", "text", "wording"],
    ["registry"],
    ["op", "es", "formats", "compiler"],
    ["devices", "ops"],
    ["session", "ge_global", "utils"],
    ["accuracy", "testing"],
    ["cases"],
    ["cli"],
]
HEIGHT = {package: height for height, packages in enumerate(LAYERS) for package in packages}
# GE's API puts methods such as `save_to_air` and `to_device` on these classes. They import inside the call.
REACH_UP = {"ge.graph.graph", "ge.graph.tensor"}


def imports():
    """(importer, imported, is at the top of the file) for every import in the source."""
    for folder, prefix in (("ge", ()), ("ops", ("ge",)), ("cli", ("ge",))):
        for path in (ROOT / folder).rglob("*.py"):
            parts = (*prefix, *path.relative_to(ROOT).with_suffix("").parts)
            tree = ast.parse(path.read_text(encoding="utf-8"))
            for node in ast.walk(tree):
                base = ""
                if isinstance(node, ast.ImportFrom):
                    base = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1])) + "."
                if isinstance(node, ast.Import | ast.ImportFrom):
                    yield from (
                        (".".join(parts), base + alias.name, node in tree.body) for alias in node.names
                    )


def package(module):
    return module.split(".")[1]


def test_no_layer_imports_one_above_it():
    upward = [
        (importer, imported)
        for importer, imported, at_top in imports()
        if imported.startswith("ge.") and importer != "ge.__init__" and (at_top or importer not in REACH_UP)
        if HEIGHT[package(imported)] > HEIGHT[package(importer)]
    ]
    assert upward == []


def test_the_library_reaches_its_operators_only_through_the_entry_point():
    named = [pair[:2] for pair in imports() if pair[1].startswith("ge.ops.") and package(pair[0]) != "ops"]
    assert named == []


def test_only_the_formats_know_protobuf_and_onnx():
    users = {
        package(importer)
        for importer, imported, _ in imports()
        if imported.split(".")[0] in ("google", "onnx")
    }
    assert users == {"formats"}
