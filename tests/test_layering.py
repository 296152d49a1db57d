"""Imports point one way."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from .conftest import ROOT

LAYERS = [
    ["error"],
    ["graph", "text", "wording"],
    ["registry"],
    ["op", "es", "formats", "compiler"],
    ["devices", "ops"],
    ["session", "ge_global", "utils"],
    ["accuracy", "testing"],
    ["cases", "atc", "cxx", "pytorch"],
    ["cli"],
]
HEIGHT = {package: height for height, packages in enumerate(LAYERS) for package in packages}
# GE's API puts methods such as `save_to_air` and `to_device` on these classes. They import inside the call.
REACH_UP = {"ge.graph.graph", "ge.graph.node", "ge.graph.tensor"}
# The other imports that close a circle. All but the last, which is lazy, name a class only in annotations.
BACK_REFERENCES = {
    ("ge.graph.node", "ge.graph.graph.Graph"),
    ("ge.registry.holds", "ge.registry.site.Site"),
    ("ge.registry.traits", "ge.registry.site.Site"),
    ("ge.devices.device", "ge.devices.npu.device.NpuDevice"),
}


@cache
def modules():
    """The syntax tree of each source file, by module name."""
    trees = {}
    for folder, prefix in (("ge", ()), ("ops", ("ge",)), ("cli", ("ge",))):
        for path in (ROOT / folder).rglob("*.py"):
            name = ".".join((*prefix, *path.relative_to(ROOT).with_suffix("").parts))
            trees[name] = ast.parse(path.read_text(encoding="utf-8"))
    return trees


@cache
def imports():
    """(importer, imported, is at the top of the file) for every import in the source."""
    found = []
    for importer, tree in modules().items():
        for node in ast.walk(tree):
            base = ""
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), importer.rpartition(".")[0]) + "."
            if isinstance(node, ast.Import | ast.ImportFrom):
                found += [(importer, base + alias.name, node in tree.body) for alias in node.names]
    return found


def module_of(imported):
    """The module that an import names, or that it takes a name from."""
    parent = imported.rpartition(".")[0]
    candidates = (imported, f"{imported}.__init__", parent, f"{parent}.__init__")
    return next((name for name in candidates if name in modules()), imported)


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


def test_the_library_reaches_its_operators_only_through_the_registry():
    named = [pair[:2] for pair in imports() if pair[1].startswith("ge.ops.") and package(pair[0]) != "ops"]
    assert named == []


def test_only_the_formats_know_protobuf_and_onnx():
    users = {
        package(importer)
        for importer, imported, _ in imports()
        if imported.split(".")[0] in ("google", "onnx")
    }
    assert users == {"formats"}


@pytest.mark.parametrize("name", HEIGHT)
def test_no_modules_of_a_package_import_each_other_in_a_circle(name):
    """Imports inside a function or under TYPE_CHECKING count too, unless they are listed above."""
    needs = defaultdict(set)
    for importer, imported, at_top in imports():
        is_exempt = not at_top and (importer in REACH_UP or (importer, imported) in BACK_REFERENCES)
        if package(importer) == name and not is_exempt:
            needs[importer] |= {module_of(imported)} - {importer}
    TopologicalSorter(needs).prepare()  # its CycleError lists the circle
