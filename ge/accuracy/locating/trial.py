"""Judging a node against its replay, under every legal account of the arithmetic."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...devices.npu.families import CUBE
from ...error import GeError
from ...formats.dumps.dumped import DumpedTensor
from ...graph import DataType, Node, Port, dtypes
from ...graph.casting import cast
from ...graph.dtypes import Array
from ...registry import Spec
from ..reading.logical import Logical
from ..verdict import Judge, Verdict
from .allowance import Noise, Scatter
from .arithmetic import Arithmetic, Habits, unit_of
from .opening import open_as
from .replay import Replay, Replayed, array_of
from .ties import with_legal_choices

_SAMPLES, _MOST_ROUNDS = 16, 5
_TIE_UNITS = 4  # how far apart two values may lie, if they were not dumped, and yet be tied on the device


@dataclass(frozen=True)
class Court:
    """What all the trials of one dump share."""

    judge: Judge
    habits: Habits
    declared: Mapping[Port, DataType]


@dataclass(frozen=True)
class Output:
    """One dumped output of the node on trial."""

    tensor: DumpedTensor
    logical: Logical
    array: Array
    precision: DataType  # what it was computed in


@dataclass(frozen=True)
class Attempt:
    """One replay, and how the dump compares with it. Outputs are keyed by slot."""

    nodes: Sequence[Node]  # those that ran, in order
    operands: Mapping[Port, Spec]
    arithmetic: Arithmetic
    outputs: Mapping[int, Output]
    golden: Mapping[int, Spec]
    verdicts: Mapping[int, Verdict]
    overflowed: Mapping[Node, DataType]
    declared: Mapping[Port, DataType]

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts.values())

    @property
    def error(self) -> float:
        return sum(each.metrics.mean_absolute_error for each in self.verdicts.values() if each.metrics)


def best_first(attempts: Sequence[Attempt]) -> list[Attempt]:
    """The first is the likeliest, and gives way only to one that explains the dump clearly better."""
    first = attempts[0]
    return sorted(
        attempts, key=lambda each: (not each.passed, each.error / 2 if each is first else each.error)
    )


class Trial:
    """The last of `nodes` is on trial, and those before it lead there from the `operands`.

    `tensors` are its dumped outputs, by slot. If the operands include those very outputs, the tensors are
    judged as copies of them.
    """

    def __init__(
        self,
        court: Court,
        nodes: Sequence[Node],
        operands: Mapping[Port, Spec],
        tensors: Mapping[int, DumpedTensor],
    ) -> None:
        self._court, self._nodes, self._operands = court, nodes, operands
        inner, habits = [*nodes[:-1], *called_by(nodes)], court.habits
        has_cube = any(node.type in CUBE for node in (*inner, nodes[-1]))
        # A reader's copy of an output may have been cast.
        is_open = bool(inner) or any(each.place.role != "node_output" for each in tensors.values())
        # It takes a replay to tell the shapes in which to open the tensors.
        guesses = habits.accounts([each.stored.dtype for each in tensors.values()], has_cube, is_open)
        self._first = next(self._replays(operands, list(guesses), None))
        self.outputs: dict[int, Output] = {}
        for slot, tensor in tensors.items():
            if (like := self._first.results[slot]) is None:
                raise GeError(f"in the replay, its output {slot} lies on a branch that is not taken")
            array = (logical := open_as(tensor, like)).array()
            precision = habits.precision_of(array) if is_open else logical.dtype
            self.outputs[slot] = Output(tensor, logical, array, precision)
        precisions = [output.precision for output in self.outputs.values()]
        self._accounts = list(dict.fromkeys(habits.accounts(precisions, has_cube, is_open)))
        hidden = [court.declared.get(port) for node in inner for port in node.outputs]
        hidden += habits.halves if inner and habits.narrows else ()
        self._unit = max(map(unit_of, {*precisions, *(dtype for dtype in hidden if dtype is not None)}))
        self._is_region = bool(inner)

    def attempts(self, substitutes: Mapping[Port, Spec] = {}, inexact: Sequence[Port] = ()) -> list[Attempt]:
        """Every attempt until one fits, the best first.

        `substitutes` replace operands. Like the `inexact` ones, they may be an ULP off the device's.
        """
        operands, inexact = {**self._operands, **substitutes}, [*inexact, *substitutes]
        made: list[Attempt] = []
        for attempt in self._exact_attempts(operands, inexact, None if substitutes else self._first):
            made.append(attempt)
            if attempt.passed and not any(verdict.mismatches for verdict in attempt.verdicts.values()):
                return made[::-1]
        made = best_first(made)
        return made if made[0].passed else [self._with_allowance(made[0], inexact), *made[1:]]

    def _replays(
        self, operands: Mapping[Port, Spec], accounts: list[Arithmetic], done: Replayed | None
    ) -> Iterator[Replayed]:
        """`accounts` may grow meanwhile. It is an error only if no account lets the nodes run."""
        errors = []
        for arithmetic in accounts:
            try:
                is_done = done is not None and done.replay.arithmetic == arithmetic
                yield (
                    done
                    if done and is_done
                    else Replay(self._court.declared, arithmetic).run(self._nodes, operands)
                )
            except GeError as error:
                errors.append(error)
        if len(errors) == len(accounts):
            raise errors[0]

    def _exact_attempts(
        self, operands: Mapping[Port, Spec], inexact: Sequence[Port], done: Replayed | None
    ) -> Iterator[Attempt]:
        seen: list[dict[int, Spec]] = []
        accounts = list(self._accounts)
        for replayed in self._replays(operands, accounts, done):
            replay, golden = replayed.replay, self._rounded(replayed)
            arithmetic = replay.arithmetic
            if replay.has_specials and self._court.habits.is_npu and not arithmetic.saturates:
                accounts.append(replace(arithmetic, saturates=True))
            if any(_are_same(golden, other) for other in seen):
                continue
            seen.append(golden)
            units = [arithmetic.unit, self._unit] if self._is_region else [0.0]
            units += [unit_of(operands[port].dtype) for port in inexact]
            golden = self._with_ties(replayed, golden, _TIE_UNITS * max(units))
            verdicts = {slot: self._judged(slot, array_of(golden[slot])) for slot in self.outputs}
            ran = [node for node in self._nodes if node not in replay.skipped]
            yield Attempt(
                ran,
                operands,
                arithmetic,
                self.outputs,
                golden,
                verdicts,
                replay.overflowed,
                self._court.declared,
            )

    def _rounded(self, replayed: Replayed) -> dict[int, Spec]:
        """The node's results, each at the precision of its dumped twin."""
        golden = {slot: value for slot, value in enumerate(replayed.results) if value is not None}
        for slot, output in self.outputs.items():
            if slot not in golden:
                raise GeError(f"in the replay, its output {slot} lies on a branch that is not taken")
            if _are_alike(output.precision, golden[slot].dtype):
                is_computed = replayed.site is not None
                golden[slot] = replayed.replay.stored(
                    self._nodes[-1], golden[slot], output.precision, is_computed
                )
        return golden

    def _with_ties(self, replayed: Replayed, golden: dict[int, Spec], slack: float) -> dict[int, Spec]:
        if replayed.site is None:
            return golden
        arrays = {slot: array_of(value) for slot, value in golden.items()}
        actual = {slot: output.array for slot, output in self.outputs.items()}
        chosen = with_legal_choices(replayed.site, arrays, actual, slack)
        return {slot: replace(value, value=chosen[slot]) for slot, value in golden.items()}

    def _judged(self, slot: int, golden: Array) -> Verdict:
        output = self.outputs[slot]
        declared = [output.tensor.declared] if output.tensor.declared else []
        return self._court.judge(output.logical, Logical.of(golden, name="the replay"), declared)

    def _with_allowance(self, attempt: Attempt, inexact: Sequence[Port]) -> Attempt:
        """The attempt, passed if its failing elements are only as far off as rounding can put them."""
        verdicts = dict(attempt.verdicts)
        for slot, verdict in attempt.verdicts.items():
            if verdict.passed:
                continue
            if not self._is_excusable(attempt, slot, inexact):
                return attempt
            note = f"{verdict.reason}, but no further than rounding on the way can put them"
            verdicts[slot] = replace(verdict, reason=None, passes_at=None, hints=(), notes=[note])
        return replace(attempt, verdicts=verdicts)

    def _is_excusable(self, attempt: Attempt, slot: int, inexact: Sequence[Port]) -> bool:
        verdict, golden, actual = attempt.verdicts[slot], attempt.golden[slot], self.outputs[slot].array
        if verdict.tolerance is None:
            return False
        scatter, noise = Scatter(actual, array_of(golden), verdict.tolerance), self._noise(attempt.arithmetic)
        for _ in range(_MOST_ROUNDS):
            for sample in self._samples(attempt, inexact, noise):
                scatter.add(array_of(sample[slot]))
            if not (is_excused := scatter.excused()).any():
                return False
            rest = self._judged(slot, np.where(is_excused, cast(actual, golden.dtype), array_of(golden)))
            # An element near a step crosses it in few samples, so a small rest earns another round.
            if rest.passed or rest.mismatches > verdict.mismatches / 4:
                return rest.passed
        return False

    def _noise(self, arithmetic: Arithmetic) -> Noise:
        # A lone node that widens its operands has rounded nothing but them, and that has been replayed.
        is_widening = self._unit > 0 and arithmetic.half is not None and not self._is_region
        unit = self._unit if is_widening else max(self._unit, arithmetic.unit)
        if self._is_region:
            # Some of its nodes may have used HF32, and others not.
            unit = max(unit, *(account.unit for account in self._accounts if account.half is None))
        return Noise(unit, accumulates=self._unit >= unit)

    def _samples(self, attempt: Attempt, inexact: Sequence[Port], noise: Noise) -> Iterator[dict[int, Spec]]:
        arithmetic = replace(attempt.arithmetic, is_native=False)
        for _ in range(_SAMPLES):
            operands = dict(attempt.operands)
            operands |= {port: noise.on(operands[port], unit_of(operands[port].dtype)) for port in inexact}
            # The noise may move an index or a size out of range.
            with suppress(GeError):
                yield self._rounded(
                    Replay(self._court.declared, arithmetic, noise).run(self._nodes, operands)
                )


def called_by(nodes: Sequence[Node]) -> list[Node]:
    """The nodes in the subgraphs of `nodes`, at any depth."""
    return [inner for node in nodes for graph in node.subgraphs for inner in graph.get_all_nodes()]


def _are_alike(first: DataType, second: DataType) -> bool:
    return any(is_kind(first) and is_kind(second) for is_kind in (dtypes.is_float, dtypes.is_complex))


def _are_same(first: Mapping[int, Spec], second: Mapping[int, Spec]) -> bool:
    return first.keys() == second.keys() and all(
        array_of(first[slot]).tobytes() == array_of(second[slot]).tobytes() for slot in first
    )
