"""Dumps, float64, `compare --graph` and `locate` on graphs with attention and caches."""

import tracemalloc

import numpy as np
import pytest

import ge
from ge.session.job import Job
from tests.accuracy.locating.planting import corrupting, output_of
from tests.build import apply, const, data, graph
from tests.ops.attention import named_case
from tests.ops.case import bf16, f16, random
from tests.ops.cases.attention import fused_attention, mla_prolog

pytestmark = pytest.mark.filterwarnings("ignore::ge.devices.npu.FindingWarning")

UPDATE = {"ge.run.updateInputs": "1"}
NPU = {"ge.run.device": "npu", "ge.graphRunMode": "1"}
RUNS = {"numpy": {}, "float64": {"ge.run.float64": "1"}, "npu": NPU}
ANGLES = random(2, 1, 16)
FED = {
    "q": random(2, 4, 16, dtype=bf16),
    "k": random(2, 2, 16, dtype=bf16, seed=1),
    "v": random(2, 2, 16, dtype=bf16, seed=2),
    "cos": np.cos(ANGLES).astype(bf16),
    "sin": np.sin(ANGLES).astype(bf16),
    "keys": random(4, 8, 32, dtype=bf16, seed=1),
    "values": random(4, 8, 32, dtype=bf16, seed=2),
    "slots": np.int32([10, 4]),
    "table": np.int32([[3, 1], [0, 2]]),
    "lengths": np.int64([11, 5]),
}


def decode_step():
    """As torchair writes it: the caches are written through a Reshape, and are not returned."""
    fed = {name: data(name, x.shape, x.dtype.name) for name, x in FED.items()}
    copies = (apply("TensorMove", fed[name]) for name in "qk")
    rope = apply("ApplyRotaryPosEmb", *copies, fed["cos"], fed["sin"], name="rope", layout=4)
    keys, values = (apply("Reshape", fed[name], const([4, 8, 2, 16])) for name in ("keys", "values"))
    write = apply("ScatterPaKvCache", (rope, 1), keys, fed["slots"], fed["v"], values, name="write")
    attrs = {"num_heads": 4, "num_key_value_heads": 2, "input_layout": "TND", "scale": 0.25}
    attention = apply(
        "FusedInferAttentionScore", (rope, 0), [fed["keys"]], [fed["values"]], name="attention", **attrs
    )
    attention.set_input_block_table(fed["table"]).set_input_actual_seq_lengths_kv(fed["lengths"])
    attention.set_input_actual_seq_lengths(const([1, 2])).add_control_input(write)
    return graph(list(fed.values()), [apply("Neg", (attention, 0), name="last")])


STEP = decode_step()


def dumped(net, inputs, folder, options=()):
    Job(net, UPDATE | dict(options), "all").run(list(inputs), folder)
    return folder


@pytest.mark.parametrize("run", RUNS)
def test_a_clean_dump_raises_no_alarm(tmp_path, run):
    location = ge.locate(STEP, dumped(STEP, FED.values(), tmp_path, RUNS[run]))
    assert (location.passed, location.unchecked) == (True, [])


def test_a_device_agrees_with_float64_in_every_tensor_and_cache(ge_run):
    ge.save(STEP, "step.air")
    for run in ("float64", "npu"):
        dumped(ge.load("step.air"), FED.values(), run, RUNS[run])
    assert output_of("float64", "attention").array().dtype == np.float64
    assert "after_5" in ge_run(
        "compare", "npu", "float64", "--graph", "step.air", "--standard", "model", "--all"
    )


@pytest.mark.parametrize(
    ("node", "slot", "fault"),
    [
        ("rope", 1, lambda x, rng: x[::-1]),
        ("write", 0, lambda x, rng: np.where(x == FED["keys"].reshape(x.shape), x, 0)),  # zeros are written
        ("write", 1, lambda x, rng: FED["values"].reshape(x.shape)),  # nothing is written
        ("attention", 0, lambda x, rng: x[:, [0, 2, 1, 3]]),
        ("attention", 0, lambda x, rng: x * 1.05),
    ],
)
def test_a_fault_is_named_and_the_nodes_that_inherit_it_are_not(tmp_path, node, slot, fault):
    with corrupting({node: (fault, 0, slot)}):
        dumped(STEP, FED.values(), tmp_path, NPU)
    assert ge.locate(STEP, tmp_path).faulty == [node]


def test_rounded_probabilities_are_no_fault(tmp_path):
    """An NPU rounds them to the input type before the second product."""
    q, k, v = (random(1, 2, 64, 64, dtype=bf16, seed=seed) for seed in range(3))
    attrs = {"num_heads": 2, "input_layout": "BNSD", "scale_value": 0.125}
    case = named_case("PromptFlashAttention", {"query": q, "key": k, "value": v}, None, attrs=attrs)
    scores = q.astype(float) @ k.astype(float).mT / 8
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    rounded = weights.astype(bf16).astype(float) @ v.astype(float) / weights.sum(-1, keepdims=True)
    with corrupting({"node": lambda x, rng: rounded}):
        dumped(case.graph(), case.arrays, tmp_path, NPU)
    assert ge.locate(case.graph(), tmp_path).passed


def test_the_inner_roundings_of_a_quantising_prolog_are_no_fault(tmp_path):
    halves = {name: x for name, x in mla_prolog.HALVES.items() if name.startswith(("weight_uk", "rms", "kr"))}
    angles = {name: mla_prolog.FULLY[name].astype(bf16) for name in ("rope_sin", "rope_cos")}
    case = named_case("MlaPrologV3", mla_prolog.FULLY | halves | angles, None)
    assert ge.locate(case.graph(), dumped(case.graph(), case.arrays, tmp_path)).passed


def masked_rows(**attrs):
    """Row 1 of each sequence sees nothing."""
    mask = np.zeros((3, 6), bool)
    mask[1] = True
    inputs = {**fused_attention.QKV, "atten_mask": mask}
    return named_case("FusedInferAttentionScore", inputs, None, attrs=fused_attention.BSND | attrs)


def contested_slot():
    rows, cache = random(3, 1, 8, dtype=f16), np.zeros((2, 4, 1, 8), f16)
    inputs = {
        "key": rows,
        "key_cache": cache,
        "slot_mapping": np.int32([5, 2, 5]),
        "value": rows,
        "value_cache": cache,
    }
    return named_case("ScatterPaKvCache", inputs, None)


@pytest.mark.parametrize(
    ("case", "place", "is_free"),
    [
        (masked_rows(), (0, 1), True),
        (masked_rows(), (0, 2), False),
        (masked_rows(inner_precise=2), (0, 1), False),
        (contested_slot(), (1, 1), True),
        (contested_slot(), (0, 2), False),
    ],
)
def test_only_undefined_rows_may_hold_anything(ge_run, case, place, is_free):
    def spoil(x, rng):
        x[place] = 7
        return x

    ge.save(case.graph(), "g.air")
    dumped(case.graph(), case.arrays, "golden")
    with corrupting({"node": spoil}):
        dumped(case.graph(), case.arrays, "device", NPU)
    assert ge.locate("g.air", "device").passed == is_free
    ge_run("compare", "device", "golden", "--graph", "g.air", status=int(not is_free))


@pytest.mark.parametrize(("chosen", "faulty"), [([2, 0], []), ([0, 0], ["node"]), ([0, 1], ["node"])])
def test_the_indexer_may_order_equal_keys_either_way(tmp_path, chosen, faulty):
    inputs = {"query": f16([[[[1]]]]), "key": f16([3, 1, 3]).reshape(1, 3, 1, 1), "weights": f16([[[1]]])}
    case = named_case("LightningIndexer", inputs, None, attrs={"sparse_count": 2})
    with corrupting({"node": lambda x, rng: np.reshape(chosen, x.shape)}):
        dumped(case.graph(), case.arrays, tmp_path, NPU)
    assert ge.locate(case.graph(), tmp_path).faulty == faulty


def peak_bytes(net, inputs):
    with ge.Session(UPDATE | {"ge.run.kernels": "reference"}) as session:
        session.add_graph(0, net)
        tracemalloc.start()
        try:
            session.run_graph(0, inputs)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def test_no_square_of_scores_is_made():
    x = np.ones((1, 4096, 1), f16)
    case = named_case(
        "PromptFlashAttention", dict.fromkeys(("query", "key", "value"), x), None, attrs={"num_heads": 1}
    )
    assert peak_bytes(case.graph(), case.arrays) < 4096**2 * 4 / 2


def test_a_cache_is_neither_copied_nor_widened_nor_gathered():
    cache = np.zeros((512, 128, 1, 64), f16)
    writing = {"key": cache[0, :1], "key_cache": cache, "slot_mapping": np.int32([9]), "value": cache[0, :1]}
    stored = cache.reshape(512, 128, 64)
    reading = {
        "query": stored[:1, :1],
        "key": stored,
        "value": stored,
        "actual_seq_lengths_kv": np.int64([2**16]),
    }
    for case in (
        named_case("ScatterPaKvCache", writing | {"value_cache": cache.copy()}, None),
        named_case(
            "FusedInferAttentionScore",
            reading | {"block_table": np.arange(512)[None]},
            None,
            attrs={"num_heads": 1},
        ),
    ):
        net = case.graph()
        if case.op == "ScatterPaKvCache":  # an output would be a copy
            net = net.set_targets([net.outputs[0].node]).set_outputs([net.inputs[0]])
        assert peak_bytes(net, case.arrays) < cache.nbytes / 4
