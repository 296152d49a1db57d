"""GetRows: 8,192 rows of an embedding table of GPT-2's size, and float32 tables of other sizes."""

import gguf
import numpy as np
from onnx import TensorProto, helper

from .harness import Bench
from .runtimes import ONNX_RUNTIME, PYTORCH, ge_run, one_node_graph, onnx_model, onnx_runtime, pytorch

TARGETS = {"float32": 1.0, "float16": 1.3, "Q8_0": 1.0, "Q4_0": 1.0}
OTHER_SIZES = [(6000, 32000, 1024), (1024, 30522, 384)]  # the rows taken, and the table's shape


def _ours(table, ids, threads, **attrs):
    return ge_run(one_node_graph("GetRows", [table, ids], **attrs), [table, ids], threads)


def _peers(table, ids, threads):
    nodes = [helper.make_node("Gather", ["x0", "x1"], ["y" if table.dtype == np.float32 else "rows"])]
    if table.dtype != np.float32:
        nodes.append(helper.make_node("Cast", ["rows"], ["y"], to=TensorProto.FLOAT))
    return {
        ONNX_RUNTIME: onnx_runtime(onnx_model(nodes, [table, ids]), [table, ids], threads),
        PYTORCH: pytorch(lambda table, ids: table.index_select(0, ids).float(), [table, ids], threads),
    }


def run(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((50257, 768), np.float32)
    ids = rng.integers(0, len(weights), 8192, np.int32)
    for kind, target in TARGETS.items():
        if not bench.wants(name := f"GetRows {kind}"):
            continue
        if kind.startswith("Q"):
            # The peers have no such type: they are given the same values in float32.
            table = gguf.quantize(weights, gguf.GGMLQuantizationType[kind])
            theirs, attrs = gguf.dequantize(table, gguf.GGMLQuantizationType[kind]), {"table_type": kind}
        else:
            table = theirs = weights.astype(kind, copy=False)
            attrs = {}
        ours = _ours(table, ids, bench.threads, **attrs)
        bench.speedup(name, ours, _peers(theirs, ids, bench.threads), target=target)
    for count, *shape in OTHER_SIZES:
        if bench.wants(name := "GetRows float32, {:,} rows of {}x{}".format(count, *shape)):
            operands = rng.standard_normal(shape, np.float32), rng.integers(0, shape[0], count, np.int32)
            bench.speedup(name, _ours(*operands, bench.threads), _peers(*operands, bench.threads), target=1.0)
