"""CANN's nested dump folders, `<time>/<device>/<model>/<model id>/<step>`, and the choice of one."""

import re
from pathlib import Path
from typing import NamedTuple

from ...error import GeError
from .names import flattened

_LEVELS = ("[0-9]*", "[0-9]*", "*", "[0-9]*", "[0-9]*")


class StepFolder(NamedTuple):
    """The containers of one run."""

    time: str
    device_id: int
    model: str
    model_id: int
    step: int

    def __str__(self) -> str:
        return f"step {self.step} of model {self.model!r} on device {self.device_id}, dumped {self.time}"


def find_steps(path: Path) -> dict[StepFolder, Path]:
    """The step folders at or under `path`, which may be any level of the nest."""
    found = {}
    under = (folder for top in range(len(_LEVELS)) for folder in path.glob("/".join(_LEVELS[top:])))
    for folder in (path, *under):
        time, device, model, model_id, step = ("",) * 5 if not folder.is_dir() else _last_five(folder)
        if all(re.fullmatch("[0-9]{1,18}", number) for number in (device, model_id, step)):
            found[StepFolder(time, int(device), model, int(model_id), int(step))] = folder
    return found


def choose_step(
    path: Path, steps: list[StepFolder], step: int | None, device_id: int | None, model: str | None
) -> tuple[StepFolder, str]:
    """The first step on the first device of the latest dump, unless told otherwise, and a note saying so."""
    fitting = [each for each in steps if model and each.model == flattened(model)] or steps
    for field, wanted in (("device_id", device_id), ("step", step)):
        offered = sorted({getattr(each, field) for each in fitting})
        fitting = [each for each in fitting if wanted in (None, getattr(each, field))]
        if not fitting:
            raise GeError(f"{path} has no {field.removesuffix('_id')} {wanted}: it has {offered}")
    latest = max(each.time for each in fitting)
    fitting = [each for each in fitting if each.time == latest]
    chosen = min(fitting, key=lambda each: (each.device_id, each.model, -each.model_id, each.step))
    note = f"{path}: chose {chosen}"
    if len(steps) > 1:
        note += f", of {len(steps)} step folders (choose with --step and --device-id, or name the folder)"
    return chosen, note


def _last_five(folder: Path) -> tuple[str, ...]:
    return ("", "", "", "", *folder.absolute().parts)[-5:]
