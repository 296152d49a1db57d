"""Fast paths for runs without watchers. They give the same bytes.

Large ufuncs overwrite an operand that nothing reads later. A sequence of small ones becomes one step.
"""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..graph.dtypes import Array, to_numpy
from .step import Step
from .ufuncs import UfuncKernel

_TINY = 1024  # elements: up to here, calling a ufunc costs more than its work
_MIN_BATCH = 8  # steps: fewer would save less than the copies in and out cost


def with_fast_paths(steps: Sequence[Step], slots: Sequence[Any]) -> list[Step]:
    """`slots` hold the plan's constants."""
    # Any other kernel may return a view of what it reads, which would outlive the slot.
    viewed = {slot for step in steps if type(step.kernel) is not UfuncKernel for slot in step.reads}
    owned: dict[int, Hashable] = {}  # the slots that alone refer to their memory, with its shape
    shorter: list[Step] = []
    for is_tiny, group in itertools.groupby(steps, _is_tiny):
        members = list(group)
        if is_tiny and len(members) >= _MIN_BATCH:
            shorter.append(_UfuncBatch(members, slots).as_step())
            continue
        for step in members:
            if type(kernel := step.kernel) is UfuncKernel:
                dying = [
                    slot for slot in step.reads if slot in step.frees and owned.get(slot) == kernel.shape
                ]
                if dying:
                    step = step._replace(kernel=partial(kernel.overwriting, step.reads.index(dying[0])))
                if step.writes[0] not in viewed:
                    owned[step.writes[0]] = kernel.shape
            shorter.append(step)
    return shorter


def _is_tiny(step: Step) -> bool:
    return type(step.kernel) is UfuncKernel and step.site.output.size <= _TINY


class _UfuncBatch:
    """Ufuncs bound ahead of time to a few scratch arrays, so that a run does nothing but call them."""

    def __init__(self, steps: Sequence[Step], slots: Sequence[Any]) -> None:
        self._steps = steps
        self._constants = {at: slots[at] for step in steps for at in step.reads if slots[at] is not None}
        written = {step.writes[0]: None for step in steps}
        freed = {slot for step in steps for slot in step.frees}
        specs = {at: spec for step in steps for at, spec in zip(step.reads, step.site.inputs, strict=True)}
        self._fed = {
            at: spec for at, spec in specs.items() if at not in written and at not in self._constants
        }
        self._results = tuple(slot for slot in written if slot not in freed)
        self._idle: list[tuple[list[Array], list[Any], list[Array]]] = []  # each run takes its own
        self._frees = tuple(freed.intersection(self._fed))

    def as_step(self) -> Step:
        return Step(self, tuple(self._fed), self._results, self._frees, self._steps[0].site)

    def __call__(self, *arrays: Array) -> list[Array]:
        try:
            inputs, calls, results = workspace = self._idle.pop()
        except IndexError:
            inputs, calls, results = workspace = self._workspace()
        for scratch, array in zip(inputs, arrays, strict=True):
            scratch[...] = array
        for ufunc, operands in calls:
            ufunc(*operands)
        copies = [scratch.copy() for scratch in results]
        self._idle.append(workspace)
        return copies

    def _workspace(self) -> tuple[list[Array], list[Any], list[Array]]:
        held = {at: np.empty(spec.shape, to_numpy(spec.dtype)) for at, spec in self._fed.items() if spec}
        inputs, calls = list(held.values()), []
        spare: dict[Hashable, list[Array]] = defaultdict(list)
        for kernel, reads, (write,), frees, _ in self._steps:
            assert isinstance(kernel, UfuncKernel)
            operands = [held[at] if at in held else self._constants[at] for at in reads]
            fitting = spare[kernel.shape, kernel.dtype]
            held[write] = fitting.pop() if fitting else np.empty(kernel.shape, kernel.dtype)
            calls.append((kernel.ufunc, (*operands, held[write])))
            for scratch in map(held.pop, frees):
                spare[scratch.shape, scratch.dtype].append(scratch)
        return inputs, calls, [held[slot] for slot in self._results]
