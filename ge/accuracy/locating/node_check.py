"""Comparing a node's dumped outputs with its replays, under each rounding model that fits the dump."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...devices.npu.facts import CUBE
from ...error import GeError
from ...formats.dumps.dumped import DumpedTensor
from ...graph import DataType, Node, Port, dtypes
from ...graph.casting import cast
from ...graph.dtypes import Array
from ...registry import Spec
from ..reading.logical import Logical
from ..verdict import Verdict
from .allowance import Noise, NoiseSpread, nearest_right_results
from .opening import open_as
from .replay import CheckContext, Replay, called_by, kind_of
from .rounding import RoundingModel, array_of, unit_of

_SAMPLES, _MOST_ROUNDS = 16, 5
_TIE_UNITS = 4  # how far apart two values may lie, if they were not dumped, and yet be tied on the device


@dataclass(frozen=True)
class DumpedOutput:
    """One output of the node that is being checked."""

    tensor: DumpedTensor
    logical: Logical
    array: Array
    precision: DataType  # what it was computed in


@dataclass(frozen=True)
class ReplayResult:
    """One replay, and how the dump compares with it. Outputs are keyed by slot."""

    context: CheckContext
    nodes: Sequence[Node]  # those that ran, in order
    operands: Mapping[Port, Spec]
    model: RoundingModel
    outputs: Mapping[int, DumpedOutput]
    golden: Mapping[int, Spec]
    verdicts: Mapping[int, Verdict]
    overflowed: Mapping[Node, DataType]

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts.values())

    @property
    def error(self) -> float:
        return sum(each.metrics.mean_absolute_error for each in self.verdicts.values() if each.metrics)


def best_first(results: Sequence[ReplayResult]) -> list[ReplayResult]:
    """The first is the likeliest, so another goes before it only if it fits the dump clearly better."""
    return sorted(results, key=lambda x: (not x.passed, x.error / 2 if x is results[0] else x.error))


class NodeCheck:
    """Checks the last of `nodes`. Those before it lead there from the `operands`.

    `tensors` are its dumped outputs, by slot. If the operands include those very outputs, the tensors are
    checked as copies of them.
    """

    def __init__(
        self,
        context: CheckContext,
        nodes: Sequence[Node],
        operands: Mapping[Port, Spec],
        tensors: Mapping[int, DumpedTensor],
    ) -> None:
        self._context, self._nodes, self._operands = context, nodes, operands
        inner, profile = [*nodes[:-1], *called_by(nodes)], context.profile
        has_cube = any(kind_of(node) in CUBE for node in (*inner, nodes[-1]))
        # A reader's copy of an output may have been cast.
        may_be_cast = bool(inner) or any(each.place.role != "node_output" for each in tensors.values())
        # It takes a replay to tell the shapes in which to open the tensors.
        guesses = profile.rounding_models([x.stored.dtype for x in tensors.values()], has_cube, may_be_cast)
        self._first = next(self._replays(operands, list(guesses), None))
        self._outputs: dict[int, DumpedOutput] = {}
        for slot, tensor in tensors.items():
            array = (logical := open_as(tensor, self._first.result(slot))).array()
            precision = profile.precision_of(array) if may_be_cast else logical.dtype
            self._outputs[slot] = DumpedOutput(tensor, logical, array, precision)
        precisions = [output.precision for output in self._outputs.values()]
        self._models = list(dict.fromkeys(profile.rounding_models(precisions, has_cube, may_be_cast)))
        hidden = [context.declared(port).dtype for node in inner for port in node.outputs]
        hidden += profile.halves if inner and profile.narrows else ()
        self._unit = max(map(unit_of, {*precisions, *hidden}))
        self._is_region = bool(inner)

    def run(self, substitutes: Mapping[Port, Spec] = {}, inexact: Sequence[Port] = ()) -> list[ReplayResult]:
        """Try rounding models until one fits, and return their results, the best first.

        `substitutes` replace operands. Like the `inexact` ones, they may be an ULP off the device's.
        """
        operands, inexact = {**self._operands, **substitutes}, [*inexact, *substitutes]
        results: list[ReplayResult] = []
        for result in self._without_noise(operands, inexact, None if substitutes else self._first):
            results.append(result)
            if result.passed and not any(verdict.mismatches for verdict in result.verdicts.values()):
                return results[::-1]
        best, *others = best_first(results)
        return [best if best.passed else self._with_allowance(best, inexact), *others]

    def _replays(
        self, operands: Mapping[Port, Spec], models: list[RoundingModel], done: Replay | None
    ) -> Iterator[Replay]:
        """`models` may grow meanwhile. It is an error only if the nodes run under none of them."""
        errors = []
        for model in models:
            try:
                is_done = done is not None and done.model == model
                yield done if done and is_done else Replay(self._context, model).region(self._nodes, operands)
            except GeError as error:
                errors.append(error)
        if len(errors) == len(models):
            raise errors[0]

    def _without_noise(
        self, operands: Mapping[Port, Spec], inexact: Sequence[Port], done: Replay | None
    ) -> Iterator[ReplayResult]:
        seen: list[dict[int, Spec]] = []
        context, models = self._context, list(self._models)
        for replay in self._replays(operands, models, done):
            model, golden = replay.model, self._rounded(replay)
            if replay.has_specials and context.profile.is_npu and not model.saturates:
                models.append(replace(model, saturates=True))
            if any(_are_same(golden, other) for other in seen):
                continue
            seen.append(golden)
            units = [model.unit, self._unit] if self._is_region else [0.0]
            units += [unit_of(operands[port].dtype) for port in inexact]
            if replay.site is not None:
                actual = {slot: output.array for slot, output in self._outputs.items()}
                golden = nearest_right_results(replay.site, golden, actual, _TIE_UNITS * max(units))
            verdicts = {slot: self._compare(slot, array_of(golden[slot])) for slot in self._outputs}
            yield ReplayResult(
                context, replay.nodes, operands, model, self._outputs, golden, verdicts, replay.overflowed
            )

    def _rounded(self, replay: Replay) -> dict[int, Spec]:
        """The node's results, each at the precision of the dumped one."""
        golden = dict(replay.results)
        for slot, output in self._outputs.items():
            if _are_alike(output.precision, (value := replay.result(slot)).dtype):
                golden[slot] = replay.stored(self._nodes[-1], value, output.precision, replay.is_computed)
        return golden

    def _compare(self, slot: int, golden: Array) -> Verdict:
        output = self._outputs[slot]
        declared = [output.tensor.declared] if output.tensor.declared else []
        return self._context.judge(output.logical, Logical.of(golden, name="the replay"), declared)

    def _with_allowance(self, result: ReplayResult, inexact: Sequence[Port]) -> ReplayResult:
        """The result, passed if its failing elements are only as far off as rounding can put them."""
        verdicts = dict(result.verdicts)
        for slot, verdict in result.verdicts.items():
            if verdict.passed:
                continue
            if not self._is_rounding_error(result, slot, inexact):
                return result
            note = f"{verdict.reason}, but rounding inside the computation explains that"
            verdicts[slot] = replace(verdict, reason=None, passes_at=None, hints=(), notes=[note])
        return replace(result, verdicts=verdicts)

    def _is_rounding_error(self, result: ReplayResult, slot: int, inexact: Sequence[Port]) -> bool:
        verdict, golden, actual = result.verdicts[slot], result.golden[slot], self._outputs[slot].array
        if verdict.tolerance is None:
            return False
        spread, noise = NoiseSpread(actual, array_of(golden), verdict.tolerance), self._noise(result.model)
        for _ in range(_MOST_ROUNDS):
            for sample in self._samples(result, inexact, noise):
                spread.add(array_of(sample[slot]))
            if not (is_explained := spread.explained()).any():
                return False
            rest = self._compare(slot, np.where(is_explained, cast(actual, golden.dtype), array_of(golden)))
            # An element near a step crosses it in few samples, so sample again if few elements remain.
            if rest.passed or rest.mismatches > verdict.mismatches / 4:
                return rest.passed
        return False

    def _noise(self, model: RoundingModel) -> Noise:
        # A lone node that widens its operands has rounded nothing but them, and that has been replayed.
        is_widening = self._unit > 0 and model.half is not None and not self._is_region
        unit = self._unit if is_widening else max(self._unit, model.unit)
        if self._is_region:
            # Some of its nodes may have used HF32, and others not.
            unit = max(unit, *(each.unit for each in self._models if each.half is None))
        return Noise(unit, accumulates=self._unit >= unit)

    def _samples(
        self, result: ReplayResult, inexact: Sequence[Port], noise: Noise
    ) -> Iterator[dict[int, Spec]]:
        model = replace(result.model, is_native=False)
        for _ in range(_SAMPLES):
            operands = dict(result.operands)
            operands |= {port: noise.on(operands[port]) for port in inexact}
            # The noise may move an index or a size out of range.
            with suppress(GeError):
                yield self._rounded(Replay(self._context, model, noise).region(self._nodes, operands))


def _are_alike(first: DataType, second: DataType) -> bool:
    return any(is_kind(first) and is_kind(second) for is_kind in (dtypes.is_float, dtypes.is_complex))


def _are_same(first: Mapping[int, Spec], second: Mapping[int, Spec]) -> bool:
    return first.keys() == second.keys() and all(
        array_of(first[slot]).tobytes() == array_of(second[slot]).tobytes() for slot in first
    )
