"""`run --samples` on 1,000 samples of a small model, against 1,000 runs in a session."""

import tempfile
from pathlib import Path

import numpy as np
from onnx import helper, numpy_helper

import ge
from ge.session.samples import SampleSet, run_samples

from .harness import OURS, Bench, assert_close
from .runtimes import onnx_model

COUNT = 1000
SHAPE = (1, 3, 64, 64)


def classifier(path: Path) -> ge.Graph:
    """Four convolutions and a global pool."""
    rng, nodes, weights, last = np.random.default_rng(0), [], [], "x0"
    for layer, shape in enumerate([(32, 3), (64, 32), (128, 64), (128, 128)]):
        weights.append(
            numpy_helper.from_array(rng.standard_normal((*shape, 3, 3), np.float32) / 9, f"w{layer}")
        )
        step = [2, 2] if layer else [1, 1]
        nodes.append(helper.make_node("Conv", [last, f"w{layer}"], [f"c{layer}"], pads=[1] * 4, strides=step))
        nodes.append(helper.make_node("Relu", [f"c{layer}"], [last := f"r{layer}"]))
    model = onnx_model([*nodes, helper.make_node("GlobalAveragePool", [last], ["y"])], [np.zeros(SHAPE, "f")])
    model.graph.initializer.extend(weights)
    path.write_bytes(model.SerializeToString())
    return ge.load(path)


def workloads(folder: Path, threads: int):
    """Both compile the graph. Neither starts a process, since the target leaves out start-up."""
    graph, options = classifier(folder / "model.onnx"), {"ge.run.threads": str(threads)}
    images = np.random.default_rng(1).standard_normal((COUNT, *SHAPE), np.float32)
    (folder / "in").mkdir()
    for number, image in enumerate(images):
        image.tofile(folder / "in" / f"{number}.bin")

    def in_session():
        session = ge.Session(options)
        session.add_graph(0, graph)
        return [session.run_graph(0, [image]) for image in images][-1][0].numpy()

    def from_files(output):
        run_samples(SampleSet(graph, [str(folder / "in")]), options, output)

    from_files(folder / "out")
    assert_close(np.fromfile(folder / "out" / f"{COUNT - 1}_0.bin", np.float32), in_session().ravel())
    return {
        "into a new folder": lambda: from_files(tempfile.mkdtemp(dir=folder)),
        "over an earlier dump": lambda: from_files(folder / "out"),
        "session": in_session,
    }


def run(bench: Bench) -> None:
    if bench.wants("1,000 samples"):
        with tempfile.TemporaryDirectory() as folder:
            times = bench.medians(workloads(Path(folder), bench.threads))
        session = times.pop("session")
        for way, ours in times.items():
            name, seconds = f"1,000 samples {way}, over 1,000 runs", {OURS: ours, "session": session}
            bench.record(name, ours / session, target=1.2, at_most=True, seconds=seconds)
