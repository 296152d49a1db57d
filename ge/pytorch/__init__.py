"""Running torchair programs with no NPU: ge-run stands in for GE, and for torch_npu's native parts."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..devices.device import find_device
from ..session.options import checked, device_name, environment_options
from . import wheel

__all__ = ["enable"]


def enable(
    options: Mapping[str, str] | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    check: bool = False,
) -> None:
    """Make `import torch_npu`, `import torchair` and the device "npu" work in this process.

    `options` are a Session's, and override those of the program. Each compiled graph is saved in the folder
    `output` with its first inputs and outputs. With `check`, each also runs eagerly, and a GeWarning reports
    a difference. Calling again changes these settings for the graphs that are compiled afterwards.
    """
    options = checked(options)
    find_device(device_name(environment_options() | options))
    package = wheel.find()
    wheel.import_torch()
    from . import engine, packages

    engine.settings = engine.Settings(options, None if output is None else Path(output).absolute(), check)
    packages.install(package)
