"""Graphs that torchair made of language models' layers, against the values that PyTorch gave."""

import numpy as np
import pytest

import ge
from ge.graph import dtypes
from tests.accuracy.locating.planting import corrupting

pytestmark = [pytest.mark.corpus, pytest.mark.filterwarnings("ignore::ge.devices.npu.FindingWarning")]

SINGLE = """
    attention_older_types attention_sparse_modes decode_paged_int8_cache decode_paged_nz
    llama_prefill_bsh_fp16 mla_decode_implicit_update mla_decode_nz mla_prolog_mtp mla_prolog_w8a8
    prefill_tnd_lse qwen_decode_paged_tnd streams_and_prefetch vllm_decode_paged_bsh w4a16_w8a16_linear
    w8a8_dynamic_mlp w8a8_static_bf16 w8a8_static_packed_scale
    grouped_matmul_w4a8 moe_deepseek_w8a8 moe_expert_range_w8a8 moe_v1_routing moe_w4a16
"""
PAIRS = "tp2_dense ep2_all_to_all ep2_dispatch_combine"
MODELS = [[name] for name in SINGLE.split()] + [[f"{name}_rank0", f"{name}_rank1"] for name in PAIRS.split()]
DEVICES = {"numpy": {}, "npu": {"ge.run.device": "npu", "ge.graphRunMode": "1"}}
FLAGS = {"numpy": [], "float64": ["--float64"], "npu": ["--device", "npu", "-O", "ge.graphRunMode=1"]}
COLLECTIVES = "Hcom", "MoeDistribute"
CACHE_WRITERS = "Scatter", "KvRmsNormRopeCache", "MlaProlog"
STORED_AS = {("bfloat16", "uint16"), ("uint64", "int64")}

# The largest error, as a part of the largest expected value.
TOLERANCES = {"bfloat16": 2e-2, "float16": 2e-3, "float32": 1e-4}
OWN_TOLERANCES = {
    ("w8a8_static_packed_scale", "output_0"): 0,  # or the dropped bits of the scale would not show
    # These follow a rounding to int8.
    ("moe_expert_range_w8a8", "output_0"): 2e-2,
    ("mla_prolog_w8a8", "output_2"): 2e-2,
}


class Rank:
    """One graph, with its inputs and what is expected of it."""

    def __init__(self, corpus, name):
        self.name, self.folder = name, corpus / "graphs" / "llm" / name
        self.graph, self.stored = ge.load(self.folder / "model.pb"), dict(np.load(self.folder / "io.npz"))
        types = (dtypes.to_numpy(node.get_output_desc(0).data_type) for node in self.graph.inputs)
        self.inputs = [self.stored[f"input_{at}"].view(dtype).copy() for at, dtype in enumerate(types)]

    def check(self, outputs):
        assert len(outputs) == sum(key.startswith("output_") for key in self.stored)
        for at, output in enumerate(outputs):
            self._check_close(f"output_{at}", output.numpy())
        for at, fed in enumerate(self.inputs):
            before = self.stored[f"input_{at}"]
            after = self.stored.get(f"after_{at}", before)
            is_kept = (before == after).all(-1) if before.ndim else before == after
            np.testing.assert_array_equal(fed.view(before.dtype)[is_kept], before[is_kept])
            if after is not before:
                self._check_close(f"after_{at}", fed)

    def _check_close(self, key, found):
        expected = self.stored[key]
        assert found.dtype == expected.dtype or (found.dtype.name, expected.dtype.name) in STORED_AS, key
        assert found.shape == expected.shape, key
        expected = expected.view(found.dtype)
        if found.dtype != np.int8 and found.dtype.name not in TOLERANCES:
            np.testing.assert_array_equal(found, expected, key)
            return
        error = np.abs(found.astype(float) - expected.astype(float))
        if found.dtype == np.int8:
            assert error.max() <= 1, key
            assert np.mean(error > 0) <= 0.01, key
        else:
            tolerance = OWN_TOLERANCES.get((self.name, key), TOLERANCES[found.dtype.name])
            assert error.max() <= tolerance * np.abs(expected.astype(float)).max(), key


each_model = pytest.mark.parametrize("names", MODELS, ids=lambda names: names[0].removesuffix("_rank0"))


@pytest.mark.parametrize("device", DEVICES)
@each_model
def test_outputs_and_caches_are_those_of_pytorch(corpus, names, device):
    ranks, options = [Rank(corpus, name) for name in names], {"ge.run.updateInputs": "1", **DEVICES[device]}
    results = ge.run_ranks([rank.graph for rank in ranks], [rank.inputs for rank in ranks], options)
    for rank, outputs in zip(ranks, results, strict=True):
        rank.check(outputs)


@pytest.fixture
def dumped(corpus, ge_run, tmp_path_factory):
    """Run a model with the command, and give each rank's graph and dump."""

    def dump(names, run):
        folders, out = [corpus / "graphs/llm" / name for name in names], tmp_path_factory.mktemp(run)
        files = [x for each in folders for x in (each / "model.pb", "-i", each / "io.npz")]
        command = ["ranks"] if names[1:] else []
        ge_run(*command, *files, *FLAGS[run], "-O", "ge.run.updateInputs=1", "--dump", "all", "-o", out)
        return [(each / "model.pb", out / f"rank{at}" if command else out) for at, each in enumerate(folders)]

    return dump


@pytest.mark.parametrize("run", FLAGS)
@each_model
def test_a_clean_dump_passes_with_all_but_the_collectives_checked(dumped, names, run):
    for graph, dump in dumped(names, run):
        location = ge.locate(graph, dump)
        assert location.passed, location
        assert [each for each in location.unchecked if not each.op_type.startswith(COLLECTIVES)] == []


def rolled(x, rng):
    return np.roll(x, 1, -1)


@each_model
def test_a_fault_in_attention_experts_or_a_cache_write_is_named_alone(corpus, dumped, names):
    for node in ge.load(corpus / "graphs/llm" / names[0] / "model.pb").nodes:
        if "Attention" in node.type or "Matmul" in node.type or node.type.startswith(CACHE_WRITERS):
            slot = {"FlashAttentionScore": 3, "MlaPrologV3": 2}.get(node.type, 0)
            with corrupting({node.name: (rolled, 0, slot)}):
                graph, dump = dumped(names, "npu")[0]
            assert ge.locate(graph, dump).faulty == [node.name]
