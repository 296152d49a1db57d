"""Carrying out one command line: load, adapt the interface, compile for the chip, and save."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..compiler.summary import summarise
from ..devices.npu.recorded import record_options
from ..error import GeError, UnsupportedError, located
from ..formats.graphs.graph_file import save
from ..formats.onnx_model import is_onnx
from ..graph import Graph
from ..session.inputs import GraphFile
from ..session.options import checked
from ..session.runner import Runner
from .flags import DEVICE_KEYS, INTERFACE_KEYS, check_flags, options_of
from .single_ops import read_entries, single_op_graph

_COMPILE, _PRECHECK = ("0", "7", "30"), "3"
_OTHER_FRAMEWORKS = {
    "0": "Caffe models cannot be read. Convert the model to ONNX, as caffe2onnx does",
    "3": "TensorFlow models cannot be read. Convert the model to ONNX, as tf2onnx does",
}


class Converted(NamedTuple):
    path: Path | None  # None for a pre-check, which writes nothing
    summary: dict[str, Any]  # of the graph as the chip compiles it, with the saved graph's interface


def convert(flags: Mapping[str, str]) -> Iterator[Converted | GeError]:
    """One result for a model; for `--singleop` one for each entry, since a bad entry fails alone."""
    _check_task(flags)
    check_flags(flags)
    options = checked(options_of(flags, DEVICE_KEYS))
    output = None if flags.get("mode") == _PRECHECK else os.path.expanduser(flags["output"])
    if "singleop" not in flags:
        model = os.path.expanduser(flags["model"])
        target = None if output is None else _target(output, model)
        yield _finish(_load(model, flags), options, target)
        return
    for index, entry in enumerate(read_entries(flags["singleop"])):
        try:
            graph = single_op_graph(entry, index)
            yield _finish(graph, options, None if output is None else Path(output, f"{graph.name}.air"))
        except GeError as error:
            yield located(f"{flags['singleop']}: entry {index}", error)


def _check_task(flags: Mapping[str, str]) -> None:
    mode, framework = flags.get("mode", "0"), flags.get("framework")
    if mode not in (*_COMPILE, _PRECHECK):
        raise UnsupportedError(f"--mode={mode} converts no model. To describe one, use `ge-run inspect`")
    if framework in _OTHER_FRAMEWORKS:
        dump = "or give ge-run the ge_proto_*_PreRunBegin.txt that ATC writes under DUMP_GE_GRAPH=1"
        raise UnsupportedError(f"--framework={framework}: {_OTHER_FRAMEWORKS[framework]}, {dump}")
    required = ["singleop"] if "singleop" in flags else ["model", "framework"]
    if missing := [name for name in required + ["output"] * (mode != _PRECHECK) if name not in flags]:
        raise GeError(f"--{missing[0]} is required")
    if "singleop" in flags:
        if extra := [name for name in ("model", *INTERFACE_KEYS) if name in flags]:
            raise GeError(f"--{extra[0]} does not go with --singleop, whose file describes the tensors")
    elif framework not in ("1", "5"):
        raise GeError(f"--framework is {framework!r}, but must be 1 for an .air file or 5 for ONNX")


def _target(output: str, model: str) -> Path:
    path = Path(f"{output}.air")
    if output.endswith(("/", os.sep)):
        raise GeError(f"--output is the folder {output}, but must be the path of a file without its ending")
    if path.exists() and os.path.exists(model) and path.samefile(model):
        raise GeError(f"--output={output} would write over the model, {model}: choose another name")
    return path


def _load(model: str, flags: Mapping[str, str]) -> Graph:
    if flags.get("input_format") in ("NHWC", "NDHWC") and is_onnx(Path(model)):
        raise GeError(f"--input_format is {flags['input_format']}, but ONNX takes only NCHW, NCDHW or ND")
    return GraphFile(model, {}, options=options_of(flags, INTERFACE_KEYS)).graph


def _finish(graph: Graph, options: Mapping[str, str], target: Path | None) -> Converted:
    record_options(graph, options)
    runner = Runner(graph, {"ge.run.device": "npu"})
    runner.check()
    compiled, own = runner.compile(), summarise(graph)
    summary = summarise(compiled)
    runner.device.extend_summary(compiled, summary)
    if refusal := summary["refusal"]:
        raise GeError(refusal)
    if target is not None:
        target.parent.mkdir(parents=True, exist_ok=True)
        save(graph, target)
    return Converted(target, summary | {side: own[side] for side in ("inputs", "outputs")})
