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
from ..reading.logical import LogicalTensor
from ..reading.opening import open_as
from ..undefined import cleared, without
from ..verdict import Verdict, golden_rms
from .allowance import Noise, NoiseSpread, nearest_right_results
from .replay import CheckContext, Replay, called_by, kind_of
from .rounding import BF16, FP16, RoundingModel, array_of, is_held_by, unit_of

_SAMPLES, _MOST_ROUNDS = 16, 5
_TIE_UNITS = 4  # how far apart two values may lie, if they were not dumped, and yet be tied on the device


@dataclass(frozen=True)
class DumpedOutput:
    """One output of the node that is being checked."""

    tensor: DumpedTensor
    logical: LogicalTensor
    array: Array
    precision: DataType  # what it was computed in


@dataclass(frozen=True)
class ReplayResult:
    """One replay, and how the dump compares with it. Outputs are keyed by slot."""

    replay: Replay
    outputs: Mapping[int, DumpedOutput]
    golden: Mapping[int, Spec]
    verdicts: Mapping[int, Verdict]

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts.values())

    @property
    def error(self) -> float:
        return sum(each.metrics.mean_absolute_error for each in self.verdicts.values() if each.metrics)


def best_first(results: Sequence[ReplayResult]) -> list[ReplayResult]:
    """The first is the likeliest, so another goes before it only if it fits the dump clearly better."""
    return sorted(results, key=lambda x: (not x.passed, x.error / 2 if x is results[0] else x.error))


def accepted(verdict: Verdict) -> Verdict:
    return replace(verdict, reason=None, passes_at=None, hints=())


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
        self._first: Replay | None = None
        self._first = first = next(self._replays(operands, list(guesses)))
        self._outputs: dict[int, DumpedOutput] = {}
        for slot, tensor in tensors.items():
            mask = context.undefined.get(Port(nodes[-1], slot))
            array = (logical := without(open_as(tensor, first.result(slot)), mask)).array()
            precision = profile.precision_of(array) if may_be_cast else logical.dtype
            self._outputs[slot] = DumpedOutput(tensor, logical, array, precision)
        precisions = [output.precision for output in self._outputs.values()]
        self._models = list(dict.fromkeys(profile.rounding_models(precisions, has_cube, may_be_cast)))
        hidden = [context.declared[port].dtype for node in inner for port in node.outputs]
        hidden += profile.halves if inner and profile.narrows else ()
        self._unit = max(map(unit_of, {*precisions, *hidden}))
        self._is_region = bool(inner)

    def run(self, substitutes: Mapping[Port, Spec] = {}, inexact: Sequence[Port] = ()) -> list[ReplayResult]:
        """Try rounding models until one fits, and return their results, the best first.

        `substitutes` replace operands. Like the `inexact` ones, they may be an ULP off the device's.
        """
        operands = {**self._operands, **substitutes} if substitutes else self._operands
        inexact = [*inexact, *substitutes]
        results: list[ReplayResult] = []
        for result in self._without_noise(operands, inexact):
            results.append(result)
            if result.passed and not any(verdict.mismatches for verdict in result.verdicts.values()):
                return results[::-1]
        best, *others = best_first(results)
        return [best if best.passed else self._with_allowance(best, inexact), *others]

    def _replays(self, operands: Mapping[Port, Spec], models: list[RoundingModel]) -> Iterator[Replay]:
        """`models` may grow meanwhile. It is an error only if the nodes run under none of them."""
        errors, first = [], self._first
        for model in models:
            try:
                is_done = first and first.operands is operands and first.model == model
                yield first if first and is_done else Replay(self._context, self._nodes, operands, model)
            except GeError as error:
                errors.append(error)
        if len(errors) == len(models):
            raise errors[0]

    def _without_noise(
        self, operands: Mapping[Port, Spec], inexact: Sequence[Port]
    ) -> Iterator[ReplayResult]:
        seen, models = [], list(self._models)
        for replay in self._replays(operands, models):
            model, golden = replay.model, self._rounded(replay)
            if (
                replay.has_specials
                and self._context.profile.is_npu
                and not (model.saturates or model.clips_weights)
            ):
                models.append(replace(model, saturates=True))
                models += [replace(model, clips_weights=True)] if model.half is FP16 else []
            if (content := {slot: array_of(y).tobytes() for slot, y in golden.items()}) in seen:
                continue
            seen.append(content)
            units = [model.unit, self._unit] if self._is_region else [0.0]
            units += [unit_of(operands[port].dtype) for port in inexact]
            if replay.site is not None:
                actual = {slot: output.array for slot, output in self._outputs.items()}
                golden = nearest_right_results(replay.site, golden, actual, _TIE_UNITS * max(units))
            replay.site, replay.results = None, {}  # results may be kept for long, and these are in float64
            verdicts = {slot: self._compare(slot, array_of(golden[slot])) for slot in self._outputs}
            yield ReplayResult(replay, self._outputs, golden, verdicts)

    def _rounded(self, replay: Replay) -> dict[int, Spec]:
        """The node's results, each at the precision of the dumped one."""
        golden = dict(replay.results)
        for slot, output in self._outputs.items():
            if _are_alike(output.precision, (value := replay.result(slot)).dtype):
                if output.precision is BF16 and replay.model.half is FP16 and is_held_by(output.array, FP16):
                    # Infinities and zeros fit both half types, so they do not show which was used.
                    value = replay.stored(self._nodes[-1], value, FP16, replay.is_computed)
                golden[slot] = replay.stored(self._nodes[-1], value, output.precision, replay.is_computed)
            if (mask := self._context.undefined.get(Port(self._nodes[-1], slot))) is not None:
                golden[slot] = replace(golden[slot], value=cleared(array_of(golden[slot]), mask))
        return golden

    def _compare(self, slot: int, golden: Array) -> Verdict:
        output = self._outputs[slot]
        declared = [output.tensor.declared] if output.tensor.declared else []
        comparer, replayed = self._context.comparer, LogicalTensor.of(golden, name="the replay")
        verdict = comparer(output.logical, replayed, declared)
        if (
            verdict.is_lost_in_atol
            and verdict.metrics
            and verdict.tolerance
            and comparer.criterion.atol is None
        ):
            # A standard's atol is meant for values of about 1, so it is scaled to this tensor's.
            atol = verdict.tolerance.atol * min(golden_rms(verdict.metrics), 1)
            criterion = replace(comparer.criterion, standard=verdict.tolerance.standard, atol=atol)
            return replace(comparer, criterion=criterion)(output.logical, replayed, declared)
        return verdict

    def _with_allowance(self, result: ReplayResult, inexact: Sequence[Port]) -> ReplayResult:
        """The result, passed if its failing elements are only as far off as rounding can put them."""
        verdicts = dict(result.verdicts)
        for slot, verdict in result.verdicts.items():
            if verdict.passed:
                continue
            if not self._is_rounding_error(result, slot, inexact):
                return result
            note = f"{verdict.reason}, but rounding inside the computation explains that"
            verdicts[slot] = replace(accepted(verdict), notes=[note])
        return replace(result, verdicts=verdicts)

    def _is_rounding_error(self, result: ReplayResult, slot: int, inexact: Sequence[Port]) -> bool:
        verdict, golden, actual = result.verdicts[slot], result.golden[slot], self._outputs[slot].array
        if verdict.tolerance is None:
            return False
        spread = NoiseSpread(actual, array_of(golden), verdict.tolerance)
        noise = self._noise(result.replay.model)
        for _ in range(_MOST_ROUNDS):
            for sample in self._samples(result.replay, inexact, noise):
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

    def _samples(self, replay: Replay, inexact: Sequence[Port], noise: Noise) -> Iterator[dict[int, Spec]]:
        model = replace(replay.model, is_native=False)
        for _ in range(_SAMPLES):
            operands = {**replay.operands, **{port: noise.on(replay.operands[port]) for port in inexact}}
            # The noise may move an index or a size out of range.
            with suppress(GeError):
                yield self._rounded(Replay(self._context, self._nodes, operands, model, noise))


def _are_alike(first: DataType, second: DataType) -> bool:
    return any(is_kind(first) and is_kind(second) for is_kind in (dtypes.is_float, dtypes.is_complex))
