"""`ge-run cxx`, and the folder that stands in for CANN."""

import platform
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ge.cxx import headers, home

from ..conftest import ROOT

SAMPLE = ROOT / "samples/scatter_elements"
CMAKE_LISTS = f"""
cmake_minimum_required(VERSION 3.14)
project(sample CXX)
find_package(ge-run REQUIRED)
add_executable(main "{SAMPLE}/main.cpp")
target_link_libraries(main PRIVATE ge-run::ge)
"""


def check_sample(program):
    printed = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    assert "result[1] is: (10.000000, -1.000000)\n" in printed
    for golden in SAMPLE.glob("*.bin"):
        assert Path(golden.name).read_bytes() == golden.read_bytes()
        Path(golden.name).unlink()


def test_the_sample_builds_with_the_flags_of_canns_scripts(ge_run, monkeypatch):
    folder = ge_run("cxx", "--home").strip()
    includes = [
        "include/graph",
        "include/ge",
        f"{platform.machine()}-linux/include",
        "opp/built-in/op_proto/inc",
    ]
    flags = [*(f"-I{folder}/{name}" for name in includes), f"-L{folder}/lib64/stub"]
    libraries = ["-lgraph", "-lge_runner", "-lgraph_base", "-lge_compiler"]
    subprocess.run(["g++", SAMPLE / "main.cpp", *flags, *libraries, "-o", "main"], check=True)
    for device in ("numpy", "npu"):
        monkeypatch.setenv("GE_RUN_DEVICE", device)
        check_sample("./main")


@pytest.mark.skipif(not shutil.which("cmake"), reason="no CMake")
def test_the_sample_builds_with_cmake(ge_run):
    Path("CMakeLists.txt").write_text(CMAKE_LISTS)
    prefix = ge_run("cxx", "--home", "--json")["home"]
    subprocess.run(["cmake", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}"], check=True)
    subprocess.run(["cmake", "--build", "build"], check=True)
    check_sample("build/main")


def test_failures_name_their_cause(ge_run, monkeypatch):
    assert "either the sources to compile, or --home" in ge_run("cxx", status=2)
    assert "g++ failed with status 1" in ge_run("cxx", "absent.cpp", status=2)
    monkeypatch.setenv("GE_RUN_CACHE_DIR", "cache")
    monkeypatch.setenv("CXX", "g++ --no-such-flag")
    assert "the C++ library cannot be built" in ge_run("cxx", "--home", status=2)
    assert [path for path in Path("cache/cxx").iterdir() if path.is_dir()] == []
    monkeypatch.setenv("GE_RUN_CACHE_DIR", "/dev/null")
    assert "GE_RUN_CACHE_DIR chooses another folder" in ge_run("cxx", "--home", status=2)
    monkeypatch.setenv("CXX", "absent++")
    assert "there is no program 'absent++'" in ge_run("cxx", "main.cpp", status=2)
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", "")
    assert "there is no C++ compiler" in ge_run("cxx", "main.cpp", status=2)


def test_the_cache_is_built_once_and_follows_the_operators(tmp_path, monkeypatch):
    builds = []

    def make_library(folder, command):
        builds.append(command)
        (folder / "include").mkdir(parents=True)
        (folder / "libgraph.a").touch()

    (operators := tmp_path / "ops").mkdir()
    monkeypatch.setenv("GE_RUN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(home, "_make_library", make_library)
    monkeypatch.setattr(home, "_operators_folder", lambda: operators)
    with ThreadPoolExecutor(4) as pool:
        (first,) = set(pool.map(lambda _: home.home(), range(4)))
    (operators / "family.py").write_text("# a new operator")
    assert home.home() != first
    assert builds == [["g++"]]
    monkeypatch.setenv("CXX", "g++ -m64")
    home.home()
    assert len(builds) == 2


def test_make_may_name_the_command_as_its_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "ge-run cxx")
    assert home.compiler() == ["g++"]


def test_any_path_can_be_a_string_literal():
    assert headers.string_literal('a "b"\\é??/'.encode()) == r'"a \042b\042\134\303\251\077\077/"'
