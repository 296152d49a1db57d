"""Install ge-run from a wheel, an sdist and a git URL, each outside the checkout, and use it there.

    python -m tools.check_install [wheel] [sdist] [git]

The git URL gives what is committed. The other two are built from the working tree.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = {"ge": "ge", "ops": "ge/ops", "cli": "ge/cli"}

# Each would find a name that other projects own, or one that is not meant to be installed.
ONLY_GE = """
from importlib.metadata import files
from importlib.util import find_spec
assert {path.parts[0] for path in files("ge-run") if "dist-info" not in str(path)} == {"ge", ".."}
assert not any(map(find_spec, ["ops", "cli", "proto", "tools", "tests", "samples", "benchmarks"]))
"""
NEEDS_GGUF = """
import numpy as np, ge
table = ge.op.Const().set_attr_value(np.zeros((1, 84), np.uint8))
rows = ge.op.Const().set_attr_value(np.int32([0]))
found = ge.op.GetRows().set_input_table(table).set_input_indices(rows).set_attr_table_type("Q2_K")
ge.run(ge.Graph().set_outputs([found]), [])
"""
# An ONNX model with one Relu.
ONNX_MODEL = b'\x08\x08:\x11\n\x0c\n\x01x\x12\x01y"\x04Relu\x12\x01gB\x02\x10\r'
# Under --strict an ignore that is not needed is an error, so each of these mistakes must be caught.
TYPED_PROGRAM = """
import numpy as np
import ge
from ge.es import GraphBuilder
from ge.es.all import Relu

x = ge.op.Data("x")
graph = ge.Graph("g").set_inputs([x]).set_outputs([ge.op.Relu().set_input_x(x)])
outputs: list[ge.Tensor] = ge.run(graph, [np.zeros(2, np.float32)])
passed: bool = ge.compare(outputs, "golden").passed
Relu(GraphBuilder("g").create_input(0))
ge.op.Relu().set_input_z(x)  # type: ignore[attr-defined]
ge.op.Data().set_attr_index("first")  # type: ignore[arg-type]
ge.Session().run_graph("g", [])  # type: ignore[arg-type]
Relu()  # type: ignore[call-arg]
ge.Sesion()  # type: ignore[attr-defined]
"""


class Environment:
    """A new virtual environment, with a home and a working folder of its own."""

    def __init__(self, folder: Path, requirement: str) -> None:
        self.folder, self.bin = folder, folder / "venv" / "bin"
        call(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        call(
            sys.executable,
            "-m",
            "pip",
            "--python",
            self.bin / "python",
            "install",
            "--no-compile",
            requirement,
        )
        shutil.copytree(ROOT / "samples", folder / "samples")

    def run(self, program: str, *arguments: str, status: int = 0) -> str:
        # Nothing can be made under this home, even by root, so no kernel can be cached.
        variables = {"PATH": os.defpath, "HOME": os.devnull}
        return call(self.bin / program, *arguments, cwd=self.folder, env=variables, status=status)


def call(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None, status: int = 0) -> str:
    done = subprocess.run(
        command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    require(done.returncode == status, f"{command} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"error: {complaint}")


def check_contents(wheel: Path) -> None:
    """Every file of the source is in the wheel: stubs, py.typed and the report's assets too."""
    due = {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in SOURCES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    require(found == due, f"the wheel lacks {sorted(due - found)}, and should not have {sorted(found - due)}")


def check_main_job(environment: Environment) -> None:
    environment.run("python", "-I", "-c", ONLY_GE)
    environment.run("ge-run", "samples/scatter_elements/graph.txt", "-o", "dump")
    environment.run("ge-run", "compare", "dump", "samples/scatter_elements")
    environment.run("python", "samples/scatter_elements/main.py")


def check_without_extras(environment: Environment) -> None:
    (environment.folder / "model.onnx").write_bytes(ONNX_MODEL)
    messages = {
        "onnx": environment.run("ge-run", "model.onnx", status=2),
        "gguf": environment.run("python", "-c", NEEDS_GGUF, status=1),
    }
    with socket.create_server(("127.0.0.1", 0)) as scheduler:
        cluster = f"--cluster=tcp://127.0.0.1:{scheduler.getsockname()[1]}"
        messages["dask"] = environment.run(
            "ge-run", "test", "samples/case_table/cases.csv", cluster, status=2
        )
    for extra, message in messages.items():
        require(f"pip install 'ge-run[{extra}]'" in message, f"without {extra}, the message is:\n{message}")


def check_read_only(environment: Environment) -> None:
    """Compiled kernels run quietly where the home takes no file, and write nothing into the package."""
    (package,) = environment.folder.glob("venv/lib/*/site-packages/ge")
    before = {path for path in package.rglob("*") if "__pycache__" not in path.parts}
    sample = "samples/scatter_elements"
    output = environment.run(
        "ge-run", f"{sample}/graph.txt", "-O", "ge.run.kernels=tuned", "--golden", sample
    )
    require("warning" not in output.lower(), output)
    written = {path for path in package.rglob("*") if path.suffix != ".pyc" and path.is_file()} - before
    require(not written, f"a run wrote {written}")


def check_cxx(environment: Environment) -> None:
    """The C++ sample builds from the installed headers and sources, and runs on the installed Python."""
    sample = environment.folder / "samples/scatter_elements"
    require(
        "GE_RUN_CACHE_DIR" in environment.run("ge-run", "cxx", "--home", status=2), "no advice on the cache"
    )
    variables = {"PATH": os.defpath, "GE_RUN_CACHE_DIR": str(environment.folder / "cache")}
    (folder := environment.folder / "cxx").mkdir()
    call(environment.bin / "ge-run", "cxx", sample / "main.cpp", "-o", "main", cwd=folder, env=variables)
    call(folder / "main", cwd=folder, env={})
    for golden in sample.glob("*.bin"):
        require(
            (folder / golden.name).read_bytes() == golden.read_bytes(), f"C++ wrote another {golden.name}"
        )


def check_types(environment: Environment) -> None:
    (environment.folder / "program.py").write_text(TYPED_PROGRAM)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", str(environment.bin / "python")]
    call(*mypy, "program.py", cwd=environment.folder)


def main(ways: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # The wheel is built from the sdist, so nothing that an earlier build left can get into it.
        call(sys.executable, "-m", "build", "--outdir", scratch, ROOT, cwd=scratch)
        (wheel,), (sdist,) = scratch.glob("*.whl"), scratch.glob("*.tar.gz")
        check_contents(wheel)
        requirements = {"wheel": str(wheel), "sdist": str(sdist), "git": f"git+{ROOT.as_uri()}"}
        for way in ways or requirements:
            environment = Environment(scratch / way, requirements[way])
            check_main_job(environment)
            if way == "wheel":
                check_without_extras(environment)
                check_read_only(environment)
                check_types(environment)
                if shutil.which("g++", path=os.defpath):
                    check_cxx(environment)
            print(f"{way}: ok", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
