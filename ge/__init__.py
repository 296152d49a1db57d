"""Build, run and check Ascend Graph Engine graphs with no NPU and no CANN install."""

import importlib
from typing import TYPE_CHECKING, Any

from .error import SUCCESS, GeError, GeWarning, UnsupportedError
from .formats.graphs.graph_file import load, save
from .graph import (
    DataType,
    ElementMap,
    Format,
    Graph,
    Layout,
    Placement,
    Shape,
    Tensor,
    TensorDesc,
    format_tensor,
)

if TYPE_CHECKING:
    from . import es as es
    from . import ge_global as ge_global
    from . import op
    from . import pytorch as pytorch
    from . import session as session
    from . import testing as testing
    from . import utils as utils
    from .accuracy import compare
    from .accuracy.locating import locate
    from .devices import Device, register_device
    from .ge_global import GeApi
    from .registry import (
        Attr,
        DynamicInput,
        DynamicOutput,
        Input,
        OptionalInput,
        Output,
        Site,
        Spec,
        Subgraph,
        TensorType,
        holds,
        infer,
        kernel,
        reg_op,
    )
    from .registry.headers.reader import load_op_protos
    from .session import Session, run
    from .session.dumping import dump_io
    from .session.ranks import run_ranks

__all__ = [
    "SUCCESS",
    "Attr",
    "DataType",
    "Device",
    "DynamicInput",
    "DynamicOutput",
    "ElementMap",
    "Format",
    "GeApi",
    "GeError",
    "GeWarning",
    "Graph",
    "Input",
    "Layout",
    "OptionalInput",
    "Output",
    "Placement",
    "Session",
    "Shape",
    "Site",
    "Spec",
    "Subgraph",
    "Tensor",
    "TensorDesc",
    "TensorType",
    "UnsupportedError",
    "compare",
    "dump_io",
    "format_tensor",
    "holds",
    "infer",
    "kernel",
    "load",
    "load_op_protos",
    "locate",
    "op",
    "reg_op",
    "register_device",
    "run",
    "run_ranks",
    "save",
]

# The upper layers are imported on first use, so that a program pays only for what it calls.
_SUBMODULES = {"es", "ge_global", "op", "pytorch", "session", "testing", "utils"}
_HOMES = {
    "registry": "Attr DynamicInput DynamicOutput Input OptionalInput Output Site Spec Subgraph TensorType "
    "holds infer kernel reg_op",
    "registry.headers.reader": "load_op_protos",
    "accuracy": "compare",
    "accuracy.locating": "locate",
    "devices": "Device register_device",
    "session.dumping": "dump_io",
    "session": "Session run",
    "session.ranks": "run_ranks",
    "ge_global": "GeApi",
}


def _member(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f".{name}", __name__)
    for home, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(importlib.import_module(f".{home}", __name__), name)
            return globals()[name]
    raise AttributeError(f"module 'ge' has no attribute {name!r}")


if not TYPE_CHECKING:  # or a type checker would accept any name
    __getattr__ = _member


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
