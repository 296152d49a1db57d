"""One layer of Qwen3-8B in bfloat16, as serving code writes it: decode and prefill, on a paged cache."""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es import all as es

from .harness import Bench, Workload, assert_close
from .runtimes import PYTORCH, ge_run, graph_inputs, one_node_graph

HIDDEN, INNER, HEADS, KEY_HEADS, WIDTH = 4096, 12288, 32, 8, 128
LENGTH, BLOCK, EPSILON = 2048, 128, 1e-6
QKV = [HEADS, KEY_HEADS, KEY_HEADS]
WEIGHTS = {
    "qkv": (HIDDEN, sum(QKV) * WIDTH),
    "out": (HEADS * WIDTH, HIDDEN),
    "gate_up": (HIDDEN, 2 * INNER),
    "down": (INNER, HIDDEN),
}
BF16 = ml_dtypes.bfloat16

Inputs = dict[str, np.ndarray]


class Step(NamedTuple):
    sequences: int
    tokens: int  # the new ones of each sequence, which are its last


STEPS = {"decode 8x2048": Step(8, 1), "prefill 2048": Step(1, LENGTH)}


def make_inputs(step: Step, *, is_quantised: bool = False) -> Inputs:
    """The int8 weights, times their scales, are exactly the bfloat16 ones."""
    rng, count = np.random.default_rng(0), step.sequences * step.tokens

    def floats(*shape: int, scale: float) -> np.ndarray:
        # Row by row, so that making the inputs does not set the peak of memory.
        x = np.empty(shape, BF16)
        for rows in np.array_split(x, 16):
            rows[...] = rng.integers(-127, 128, rows.shape, np.int8) * np.float32(scale)
        return x

    table = rng.permutation(step.sequences * LENGTH // BLOCK).astype(np.int32).reshape(step.sequences, -1)
    positions = np.arange(LENGTH - step.tokens, LENGTH)
    angles = np.tile(
        positions[:, None, None] / 1e6 ** np.linspace(0, 1, WIDTH // 2, endpoint=False),
        (step.sequences, 1, 2),
    )
    inputs = {
        **{name: floats(count, HIDDEN, scale=2**-6) for name in ("x", "residual")},
        **{name: floats(table.size, BLOCK, KEY_HEADS, WIDTH, scale=2**-6) for name in ("keys", "values")},
        **{name: rng.uniform(0.5, 1.5, HIDDEN).astype(BF16) for name in ("gamma1", "gamma2")},
        **{name: rng.uniform(0.5, 1.5, WIDTH).astype(BF16) for name in ("gamma_q", "gamma_k")},
        "cos": np.cos(angles).astype(BF16),
        "sin": np.sin(angles).astype(BF16),
        "table": table,
        "slots": (table[:, positions // BLOCK] * BLOCK + positions % BLOCK).ravel(),
        "ends": np.arange(1, step.sequences + 1) * step.tokens,
        "lengths": np.full(step.sequences, LENGTH),
        "mask": np.triu(np.ones((2048, 2048), bool), 1),
    }
    for name, shape in WEIGHTS.items():
        inputs[name] = floats(*shape, scale=1 if is_quantised else 2**-12)
        if is_quantised:
            inputs |= {name: inputs[name].astype(np.int8), f"{name}_scale": np.full(shape[1], 2**-12, BF16)}
    return inputs


def layer(inputs: Inputs) -> ge.Graph:
    builder = GraphBuilder("layer")
    fed = dict(zip(inputs, graph_inputs(builder, list(inputs.values())), strict=True))

    def linear(x, name: str):
        if f"{name}_scale" not in fed:
            return es.MatMul(x, fed[name])
        rows, scales = es.DynamicQuant(x)
        return es.QuantBatchMatmulV3(
            rows, fed[name], fed[f"{name}_scale"], None, None, scales, dtype=ge.DataType.DT_BF16
        )

    def reshaped(x, *shape: int):
        return es.Reshape(x, builder.create_const_int64(list(shape), [len(shape)]))

    x, _, residual = es.AddRmsNorm(fed["x"], fed["residual"], fed["gamma1"], epsilon=EPSILON)
    heads = reshaped(linear(x, "qkv"), -1, sum(QKV), WIDTH)
    sizes, axis = builder.create_const_int64(QKV, [3]), builder.create_const_int32([1], [1])
    q, k, v = es.SplitV(heads, sizes, axis, 3, num_split=3)
    q, k = (
        es.RmsNorm(each, fed[gamma], epsilon=EPSILON)[0] for each, gamma in ((q, "gamma_q"), (k, "gamma_k"))
    )
    q, k = es.ApplyRotaryPosEmb(q, k, fed["cos"], fed["sin"], layout=4)
    caches = es.ScatterPaKvCache(k, fed["keys"], fed["slots"], v, fed["values"])
    attention, _ = es.FusedInferAttentionScore(
        q,
        *([reshaped(cache, -1, BLOCK, KEY_HEADS * WIDTH)] for cache in caches),
        atten_mask=fed["mask"],
        actual_seq_lengths=fed["ends"],
        actual_seq_lengths_kv=fed["lengths"],
        block_table=fed["table"],
        num_heads=HEADS,
        num_key_value_heads=KEY_HEADS,
        scale=WIDTH**-0.5,
        input_layout="TND",
        sparse_mode=3,
        block_size=BLOCK,
    )
    x = linear(reshaped(attention, -1, HEADS * WIDTH), "out")
    x, _, residual = es.AddRmsNorm(x, residual, fed["gamma2"], epsilon=EPSILON)
    return builder.build_and_reset([linear(es.SwiGlu(linear(x, "gate_up")), "down"), residual])


def ours(inputs: Inputs, threads: int) -> Workload:
    return ge_run(layer(inputs), list(inputs.values()), threads, {"ge.run.updateInputs": "1"})


def in_pytorch(inputs: Inputs, threads: int, dtype: str) -> Workload:
    """The weights are stored as `nn.Linear` has them, which is the order that PyTorch is fastest on."""
    import torch
    from torch.nn import functional

    torch.set_num_threads(threads)
    fed = {
        name: torch.tensor(x.view(np.int16)).view(torch.bfloat16).to(getattr(torch, dtype))
        if x.dtype == BF16
        else torch.tensor(x)
        for name, x in inputs.items()
    }
    fed |= {name: fed[name].T.contiguous() for name in WEIGHTS}
    sequences = len(fed["table"])

    def normalised(x, gamma: str):
        return functional.rms_norm(x, x.shape[-1:], fed[gamma], EPSILON)

    def rotated(x):
        return x * fed["cos"] + torch.cat([-x[..., WIDTH // 2 :], x[..., : WIDTH // 2]], -1) * fed["sin"]

    def cached(name: str, rows):
        fed[name].view(-1, KEY_HEADS, WIDTH).index_copy_(0, fed["slots"], rows)
        return (
            fed[name]
            .index_select(0, fed["table"].ravel())
            .view(sequences, LENGTH, KEY_HEADS, WIDTH)
            .transpose(1, 2)
        )

    @torch.inference_mode()
    def step():
        residual = fed["x"] + fed["residual"]
        q, k, v = (
            functional.linear(normalised(residual, "gamma1"), fed["qkv"])
            .unflatten(1, (-1, WIDTH))
            .split(QKV, 1)
        )
        q = rotated(normalised(q, "gamma_q")).unflatten(0, (sequences, -1)).transpose(1, 2)
        k, v = cached("keys", rotated(normalised(k, "gamma_k"))), cached("values", v)
        attention = functional.scaled_dot_product_attention(
            q, k, v, is_causal=q.shape[2] > 1, enable_gqa=True
        )
        residual = residual + functional.linear(attention.transpose(1, 2).reshape(residual.shape), fed["out"])
        gate, up = functional.linear(normalised(residual, "gamma2"), fed["gate_up"]).chunk(2, -1)
        return [
            x.float().numpy() for x in (functional.linear(functional.silu(gate) * up, fed["down"]), residual)
        ]

    return step


def close_within(tolerance: float) -> Callable[[list, list], None]:
    def check(*results: list) -> None:
        assert_close(*([np.asarray(x).astype(np.float32) for x in each] for each in results), tolerance)

    return check


def needed_bytes(inputs: Inputs) -> int:
    """The weights, the caches, and the activations that exist at once: inputs, SwiGlu's, the residual."""
    count = len(inputs["x"])
    return sum(x.nbytes for x in inputs.values()) + count * (2 * INNER + INNER + HIDDEN) * BF16(0).itemsize


def status_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def print_memory(name: str, threads: int) -> None:
    """For a new process: what the inputs and two runs add to its peak, over `needed_bytes`.

    A small product first loads numba, which takes the same memory for every graph.
    """
    small = [np.ones((256, 256), BF16)] * 2
    ge_run(one_node_graph("MatMul", small), small, threads)()
    before, inputs = status_bytes("VmRSS"), make_inputs(STEPS[name])
    workload = ours(inputs, threads)
    for _ in range(2):
        workload()
    print((status_bytes("VmHWM") - before) / needed_bytes(inputs))


def run(bench: Bench) -> None:
    for name, step in STEPS.items():
        rows = [f"Qwen3-8B layer, {name}{what}" for what in ("", ", W8A8 over bfloat16", ", peak memory")]
        if not any(map(bench.wants, rows)):
            continue
        # A prefill takes many seconds, and its time varies little.
        timer = replace(bench, rounds=1) if step.tokens > 1 else bench
        inputs = make_inputs(step)
        plain = ours(inputs, bench.threads)
        if bench.wants(rows[0]):
            peer, wide = (in_pytorch(inputs, bench.threads, dtype) for dtype in ("bfloat16", "float32"))
            baselines = {f"{PYTORCH} in float32": wide}
            timer.speedup(
                rows[0], plain, {PYTORCH: peer}, target=0.8, baselines=baselines, check=close_within(0.02)
            )
            del peer, wide, baselines
        if bench.wants(rows[1]):
            quantised = ours(make_inputs(step, is_quantised=True), bench.threads)
            close_within(0.1)(quantised(), plain())
            seconds = timer.medians({"W8A8": quantised, "bfloat16": plain})
            bench.record(
                rows[1], seconds["W8A8"] / seconds["bfloat16"], target=1.5, at_most=True, seconds=seconds
            )
        if bench.wants(rows[2]) and sys.platform == "linux":
            plain()  # compiling the kernels is not to be measured
            command = [sys.executable, "-m", __name__, name, str(bench.threads)]
            bench.record(rows[2], float(subprocess.check_output(command)), target=1.3, at_most=True)


if __name__ == "__main__":
    print_memory(sys.argv[1], int(sys.argv[2]))
