"""Running a graph once for each sample of a folder, as ais_bench does."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..error import GeError
from ..formats.dumps.dumped import Dump
from ..formats.dumps.manifest import safe_name
from ..formats.tensors.byte_sources import reading
from ..graph import Graph, Node, dtypes
from ..graph.dtypes import Array
from ..wording import listed
from .dumping import RunDump
from .inputs import read_inputs
from .runner import Runner

_SUFFIXES = (".bin", ".npy", ".npz")
_PLAIN_TYPES = ("float16", "float32", "int8", "uint8", "int32", "int64")
_BareForm: TypeAlias = tuple[np.dtype[Any], tuple[int, ...]]


class SampleSet:
    """The files of each sample, from one folder for each input of `graph`, or one folder of .npz files.

    Each folder is listed in natural order, and its files are matched with the others' by position.
    """

    def __init__(self, graph: Graph, folders: Sequence[str]) -> None:
        self.graph, self.folders = graph, folders
        self._bare = list(map(_bare_form, graph.inputs))
        columns = [_files(folder) for folder in folders]
        is_bundled = len(folders) == 1 and all(file.lower().endswith(".npz") for file in columns[0])
        if len(folders) != len(graph.inputs) and not is_bundled:
            names = listed([repr(node.name) for node in graph.inputs], 8)
            raise GeError(
                f"{graph} needs a folder of samples for each input ({names}), but got {len(folders)}. "
                "Join them with commas"
            )
        for folder, column in zip(folders, columns, strict=True):
            if len(column) != len(columns[0]):
                found = f"{folders[0]} has {len(columns[0]):,} samples, but {folder} has {len(column):,}"
                raise GeError(
                    f"{found}: samples are matched by position, so each folder needs a file for each"
                )
        self.files = dict(zip(_sample_names(columns[0]), zip(*columns, strict=True), strict=True))

    def read(self, sample: str) -> list[Array]:
        paths = list(map(os.path.join, self.folders, self.files[sample]))
        if [file.lower().endswith(".bin") for file in self.files[sample]] == [True] * len(self._bare):
            with suppress(OSError):  # the general reader words the error
                arrays = [
                    _read_bare(path, like) for path, like in zip(paths, self._bare, strict=True) if like
                ]
                if len(found := [array for array in arrays if array is not None]) == len(paths):
                    return found
        return read_inputs(self.graph, paths).arrays


class SamplesResult(NamedTuple):
    done: list[str]
    errors: dict[str, str]  # for each sample that failed


def run_samples(
    samples: SampleSet,
    options: Mapping[str, str],
    folder: str | Path,
    keep: Iterable[str | Path] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
    review: Callable[[Dump], None] | None = None,
) -> SamplesResult:
    """Write `<sample>_<i>.bin` and a manifest into `folder`. A sample that fails does not stop the others.

    `keep` and `review` are as for `Job.run`.
    """
    if os.path.isdir(folder) and any(os.path.samefile(folder, each) for each in samples.folders):
        raise GeError(
            f"{folder} holds the samples, and outputs in it would be taken for more: choose another"
        )
    runner = Runner(samples.graph, options)
    runner.check()
    result = SamplesResult([], {})
    with RunDump(folder, samples.graph, runner.options, [*keep, *samples.folders]) as dump:
        dump.check_free(samples.files)
        for count, sample in enumerate(samples.files, 1):
            try:
                outputs = runner.run(runner.fed_copies(inputs := samples.read(sample)))
            except GeError as error:
                result.errors[sample] = str(error)
            else:
                dump.add_sample(sample, inputs, outputs)
                result.done.append(sample)
            progress(count, len(samples.files))
        if result.done:
            dump.finish_samples(review)
    return result


def _bare_form(node: Node) -> _BareForm | None:
    """The type and shape of an input whose file can be read straight into an array."""
    desc = node.get_output_desc(0)
    is_plain = dtypes.name(desc.data_type) in _PLAIN_TYPES and min(desc.shape, default=-1) > 0
    return (dtypes.to_numpy(desc.data_type).newbyteorder("<"), tuple(desc.shape)) if is_plain else None


def _read_bare(path: str, form: _BareForm) -> Array | None:
    """The usual case, for which the general reader takes as long as a small model does to run."""
    array = np.empty(form[1], form[0])
    if os.path.getsize(path) != array.nbytes:
        return None
    with open(path, "rb", buffering=0) as file:
        is_whole = file.readinto(array.data) == array.nbytes
    return (
        array
        if is_whole and array.reshape(-1).view(np.uint8)[:6].tobytes() != np.lib.format.MAGIC_PREFIX
        else None
    )


def _files(folder: str) -> list[str]:
    with reading(Path(folder)):
        names = [x for x in os.listdir(folder) if x.lower().endswith(_SUFFIXES) and not x.startswith(".")]
    if not names:
        raise GeError(f"{folder} holds no samples: it has no .bin, .npy or .npz file")
    return sorted(names, key=_natural_order)


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """2 comes before 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", name))], name


def _sample_names(files: Sequence[str]) -> list[str]:
    """Each name up to its first dot; or up to its last, where that is needed to tell samples apart."""
    short = [safe_name(file.partition(".")[0]) for file in files]
    counts = Counter(short)
    names = [
        x if counts[x] == 1 else safe_name(file.rpartition(".")[0])
        for x, file in zip(short, files, strict=True)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise GeError(f"several files are the sample {repeated[0]!r}, whose outputs would replace each other")
    return names
