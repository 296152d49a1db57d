"""Seeded trials on the torchair corpus. `python -m tests.accuracy.locating.trials` prints the figures."""

import itertools
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

import ge
from ge.compiler.origins import user_names
from ge.formats.dumps.reader import read_dump
from ge.graph import Layout, dtypes
from ge.graph.casting import cast
from ge.session.feeding import take
from ge.session.inputs import read_inputs
from ge.session.runner import Runner
from tests.conftest import CORPUS

from .planting import FAULTS, corrupting, dumper, one_nan, overwrite, spoiled


def models(corpus, count):
    """Each graph with its inputs, and its share of `count` trials."""
    files = sorted(corpus.glob("graphs/torchair/*/io.npz"))
    for number, file in enumerate(files):
        graph = ge.load(file.parent / "model.pb")
        yield (
            file.parent.name,
            graph,
            read_inputs(graph, [str(file)]).arrays,
            len(range(count)[number :: len(files)]),
        )


def misses(corpus, folder, kind, way, count, options=None):
    """The trials in which anything but exactly the planted node is named, or for a fused one its parts.

    `way` is `edit` or `run`.
    """
    seeds, faults, missed = itertools.count(), {}, []
    with corrupting(faults):
        for name, graph, inputs, share in models(corpus, count):
            run = dumper(graph, folder / name, kind, options)
            compiled = Runner(graph, {"ge.run.device": "npu", **(options or {})}).compile(take(inputs)[1])
            parts = {node.name: sorted(user_names(node)) for node in compiled.nodes}
            for seed, fault, tensor, right, wrong in _faults(graph, run(inputs), seeds):
                if not share:
                    break
                node = tensor.place.node
                if way == "edit":
                    overwrite(tensor.stored, wrong)
                    named = ge.locate(graph, folder / name).faulty
                    overwrite(tensor.stored, right)
                else:
                    faults[node], named = (fault, seed, tensor.place.index), None
                    with suppress(ge.GeError):  # a wrong shape or index stops the run, and leaves no dump
                        named = run(inputs)
                    named = named and ge.locate(graph, named).faulty
                    faults.clear()
                share -= named is not None
                if named is not None and sorted(named) != parts[node]:
                    missed.append(f"{name}, seed {seed}: {fault.__name__} at {node}, but {named} named")
    return missed


def false_alarms(corpus, folder, kind, count, options=None):
    """The clean runs, each on inputs of its own, in which a node is named or left unchecked."""
    seeds, alarms = itertools.count(), []
    for name, graph, inputs, share in models(corpus, count):
        run = dumper(graph, folder / name, kind, options)
        for seed in itertools.islice(seeds, share):
            rng = np.random.default_rng(seed)
            location = ge.locate(graph, run([_varied(x, rng) for x in inputs]))
            if not location.passed or location.unchecked:
                alarms.append(f"{name}, seed {seed}: {location!r}")
    return alarms


def _faults(graph, folder, seeds):
    """Random faults at random nodes: only those that put the node's output out of tolerance."""
    # A fused node may have more outputs than the node that it is named after, but nothing reads those.
    computing = {
        (node.name, port.slot)
        for node in graph.nodes
        if node.type not in ("Data", "Const")
        for port in node.outputs
    }
    tensors = [each for each in read_dump(folder).tensors if each.place.role == "node_output"]
    tensors = [each for each in tensors if each.place.op_type != "Const"]  # a folded node does not run
    outputs = [
        (each, each.stored.array()) for each in tensors if (each.place.node, each.place.index) in computing
    ]
    for seed in seeds:
        rng = np.random.default_rng(seed)
        (tensor, right), fault = outputs[rng.integers(len(outputs))], FAULTS[rng.integers(len(FAULTS))]
        if fault is not one_nan or dtypes.is_float(tensor.stored.dtype):
            wrong = spoiled(right, layout := Layout.of(tensor.stored.desc), fault, seed)
            if not ge.compare(layout.unpack(wrong), layout.unpack(right)).passed:
                yield seed, fault, tensor, right, wrong


def _varied(x, rng):
    if not dtypes.is_float(dtype := dtypes.from_numpy(x.dtype)):
        return x
    return cast(np.asarray(x.astype(float) * rng.normal(1, 0.5, x.shape) * rng.uniform(0.5, 3)), dtype)


def main(count=200):
    for kind in ("manifest", "output", "all"):
        for way in ("edit", "run", "clean"):
            with tempfile.TemporaryDirectory() as folder:
                if way == "clean":
                    wrong = false_alarms(CORPUS, Path(folder), kind, count)
                else:
                    wrong = misses(CORPUS, Path(folder), kind, way, count)
            print(f"{kind}, {way}: right in {count - len(wrong)} of {count}", *wrong, sep="\n  ", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
