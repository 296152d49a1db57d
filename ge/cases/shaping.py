"""Values for the inputs that decide an output's shape, where a row gives only that shape."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .case import Case, Described, Dims

_MOST_GUESSES = 256


class _Clues(NamedTuple):
    x: Dims  # the operator's main input
    outputs: list[Dims]
    size: int  # how many elements are wanted
    attrs: Mapping[str, Any]

    @property
    def y(self) -> Dims:
        return self.outputs[0]


_Guesser = Callable[[_Clues], Iterable[Sequence[int]]]


def _axes(clues: _Clues) -> Iterable[Sequence[int]]:
    return itertools.combinations(range(max(len(clues.x), len(clues.y), 1)), clues.size)


def _output_shape(clues: _Clues) -> Iterable[Sequence[int]]:
    return [clues.y[: clues.size]]


def _an_output_dim(clues: _Clues) -> Iterable[Sequence[int]]:
    return ([dim] for dim in clues.y)


def _all(value: int) -> _Guesser:
    return lambda clues: [[value] * clues.size]


def _permutation(clues: _Clues) -> Iterator[Sequence[int]]:
    left = list(range(len(clues.x)))[::-1]
    yield [left.pop([clues.x[axis] for axis in left].index(dim)) for dim in clues.y]


def _multiples(clues: _Clues) -> Iterator[Sequence[int]]:
    x = (1,) * (len(clues.y) - len(clues.x)) + clues.x
    yield [after // max(before, 1) for before, after in zip(x, clues.y, strict=True)][-clues.size :]


def _paddings(clues: _Clues) -> Iterator[Sequence[int]]:
    growth = [after - before for before, after in zip(clues.x, clues.y, strict=True)]
    pairs = [(each // 2, each - each // 2) for each in growth]
    groups = pairs if clues.attrs.get("paddings_contiguous", True) else zip(*pairs, strict=True)
    yield [each for group in groups for each in group]


def _split_sizes(clues: _Clues) -> Iterable[Sequence[int]]:
    return zip(*clues.outputs, strict=True)


_STRIDED = {"begin": _all(0), "end": _output_shape, "strides": _all(1)}
_FAMILIES: dict[str, dict[str, _Guesser]] = {
    "ArgMaxV2 ArgMin": {"dimension": _axes},
    "AsStrided": {"size": _output_shape, "stride": _all(1), "storage_offset": _all(0)},
    "BroadcastTo Empty Expand Reshape ScatterNd": {"shape": _output_shape},
    "Concat ConcatV2": {"concat_dim": _axes},
    "Conv2DTranspose Conv3DTranspose": {"input_size": _output_shape},
    "Cumsum ExpandDims GatherV2 ReverseV2": {"axis": _axes},
    "Fill": {"dims": _output_shape},
    "LayerNormV4": {"normalized_shape": lambda clues: [clues.x[len(clues.x) - clues.size :]]},
    "LinSpace": {"num": _an_output_dim},
    "MirrorPad Pad PadV2 PadV3": {"paddings": _paddings},
    "OneHot": {"depth": _an_output_dim},
    "Range": {"start": _all(0), "limit": lambda clues: (clues.y, [clues.y[0] - 1]), "delta": _all(1)},
    "ReduceAll ReduceAny ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum": {
        "axes": _axes
    },
    "ResizeBilinearV2 ResizeNearestNeighborV2": {"size": lambda clues: (clues.y[2:], clues.y[1:3])},
    "Slice": {"offsets": _all(0), "size": _output_shape},
    "Split": {"split_dim": _axes},
    "SplitV": {"size_splits": _split_sizes, "split_dim": _axes},
    "SqueezeV3 UnsqueezeV3": {"axes": _axes},
    "StridedSlice": _STRIDED,
    "StridedSliceV2": {**_STRIDED, "axes": _axes},
    "Tile": {"multiples": _multiples},
    "TopK TopKV2": {"k": _an_output_dim},
    "Transpose": {"perm": _permutation},
}
_GUESSERS = {type: guessers for types, guessers in _FAMILIES.items() for type in types.split()}


def guesses(case: Case, attrs: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Values to try for such inputs, by port, beside those that are `given`. There is at least one guess."""
    guessers = _GUESSERS.get(case.operator.type, {})
    wanted = [each for each in case.inputs if each.name in guessers and each.name not in given]
    options = [_options(case, each, guessers[each.name], attrs) for each in wanted]
    for values in itertools.islice(itertools.product(*options), _MOST_GUESSES):
        yield {**given, **{each.name: value for each, value in zip(wanted, values, strict=True)}}


def _options(case: Case, wanted: Described, guesser: _Guesser, attrs: Mapping[str, Any]) -> list[Any]:
    low, high, _ = wanted.range
    if low == high and wanted.size == 1 and wanted.name != "normalized_shape":
        return [low]
    x = case.input("x") or case.inputs[0]
    clues = _Clues(x.dims, [each.dims for each in case.outputs], wanted.size, attrs)
    try:
        found = list(itertools.islice(guesser(clues), _MOST_GUESSES)) if wanted.size <= _MOST_GUESSES else []
    except (ValueError, IndexError):
        found = []  # the row's shapes contradict each other, which the operator's rule will say
    return [tuple(each) for each in found] or [max(low, 0)]
