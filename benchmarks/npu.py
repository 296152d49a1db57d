"""The cost of the npu device: its time over the numpy device's on the same graph."""

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import Add, Conv2D, Flatten, MatMul, MaxPoolV3, Relu

from .harness import Bench, assert_close
from .runtimes import ge_run

IMAGES = (8, 3, 64, 64)
POOL = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2], "data_format": "NCHW"}


def network() -> ge.Graph:
    """Three stages of a convolution, a residual convolution and a pooling, then two dense layers."""
    rng, builder = np.random.default_rng(0), GraphBuilder("network")

    def weights(*shape: int, inputs: int):
        return builder.create_const_float(rng.standard_normal(shape, np.float32) / inputs**0.5, list(shape))

    def convolved(x, outputs: int, inputs: int):
        filter = weights(outputs, inputs, 3, 3, inputs=9 * inputs)
        return Conv2D(x, filter, strides=[1] * 4, pads=[1] * 4, data_format="NCHW")

    x = builder.create_input(0, shape=list(IMAGES))
    for inputs, outputs in ((3, 32), (32, 64), (64, 128)):
        x = Relu(convolved(x, outputs, inputs))
        x = MaxPoolV3(Relu(Add(x, convolved(x, outputs, outputs))), **POOL)
    x = Relu(MatMul(Flatten(x), weights(8192, 1024, inputs=8192)))
    return builder.build_and_reset([MatMul(x, weights(1024, 100, inputs=1024))])


def run(bench: Bench) -> None:
    graph, images = network(), np.random.default_rng(1).standard_normal(IMAGES, np.float32)
    for mode in ("force_fp16", "must_keep_origin_dtype"):
        if bench.wants(name := f"npu over numpy, {mode}"):
            options = {"ge.run.device": "npu", "ge.exec.precision_mode": mode}
            npu, numpy = (ge_run(graph, [images], bench.threads, each) for each in (options, {}))
            assert_close(npu(), numpy(), 5e-3)
            seconds = bench.medians({"npu": npu, "numpy": numpy})
            bench.record(name, seconds["npu"] / seconds["numpy"], target=3, at_most=True, seconds=seconds)
