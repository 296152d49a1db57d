import json
import sys

import gguf
import numpy as np
import pytest

import ge

from ..case import bf16, f16, f32, random
from .running import assert_identical, graph_of, is_tuned, run, tuned_and_reference

PLAIN = {"F32": f32, "F16": f16, "BF16": bf16, "I32": np.int32}


@pytest.mark.corpus
@pytest.mark.parametrize("kernels", ["reference", "tuned"])
def test_all_of_ggmls_vectors_match_bit_for_bit(corpus, kernels):
    vectors = json.loads((corpus / "get_rows.json").read_text())["cases"]
    assert len(vectors) == 30
    for vector in vectors:
        table, indices, output = vector["table"], vector["indices"], vector["output"]
        attrs = {} if table["type"] in PLAIN else {"table_type": table["type"]}
        stored = np.frombuffer(bytes.fromhex(table["hex"]), PLAIN.get(table["type"], np.uint8))
        ids = np.int32(indices["values"]).reshape(indices["shape"])
        (y,) = run("GetRows", stored.reshape(*table["shape"][:-1], -1), ids, kernels=kernels, **attrs)
        found = (y.dtype, list(y.shape), y.tobytes().hex())
        assert found == (PLAIN[output["type"]], output["shape"], output["hex"]), vector["name"]


@pytest.mark.parametrize("kind", [*PLAIN, "Q8_0", "Q4_0"])
def test_both_kernels_match_a_plain_loop_on_random_shapes(kind):
    rng = np.random.default_rng(3)
    for seed in range(15):
        batch, rows = rng.integers(1, 4, seed % 3).tolist(), int(rng.integers(1, 9))
        length = int(rng.integers(1, 70) if kind in PLAIN else 32 * rng.integers(1, 4))
        table = values = random(*batch, rows, length, dtype=PLAIN.get(kind, f32), high=99, seed=seed)
        attrs = {} if kind in PLAIN else {"table_type": kind}
        if attrs:
            table = gguf.quantize(values, gguf.GGMLQuantizationType[kind])
            values = gguf.dequantize(table, gguf.GGMLQuantizationType[kind])
        ids = rng.integers(0, rows, [*batch, 7 if seed else 2000]).astype([np.int32, np.int64][seed % 2])
        expected = np.empty((*ids.shape, length), np.int32 if kind == "I32" else f32)
        for at in np.ndindex(ids.shape):
            expected[at] = values[(*at[:-1], ids[at])]
        for (y,) in tuned_and_reference("GetRows", table, ids, **attrs):
            assert_identical(y, expected)


@pytest.mark.parametrize("dtype", [f32, f16])
def test_an_output_larger_than_the_cache_is_right(dtype):
    table, ids = random(50, 1040, dtype=dtype), random(4100, dtype=np.int32, low=0, high=50)
    assert_identical(run("GetRows", table, ids, threads=2)[0], table.astype(f32)[ids])


def test_a_bad_id_is_named_whichever_thread_meets_it():
    ids = np.zeros(3000, np.int64)
    ids[2999] = 2**62
    with pytest.raises(ge.GeError, match=rf"indices\[2999\] is {2**62}"):
        run("GetRows", random(3, 64), ids, threads=3)


def test_a_loaded_graph_checks_the_batch_too(tmp_path):
    inputs = [f32([[[1], [2]], [[3], [4]]]), np.zeros((3, 1), np.int32)]
    ge.save(graph_of("GetRows", inputs)[0], tmp_path / "rows.air")
    with pytest.raises(ge.GeError, match=r"node 'node' \(GetRows\): indices has shape \[3, 1\]"):
        ge.run(ge.load(tmp_path / "rows.air"), inputs)


def test_a_few_rows_of_a_large_table_stay_on_numpy():
    assert not is_tuned("GetRows", random(2000, 64), np.int32([1]), kernels="auto")
    assert is_tuned("GetRows", random(3, 64), np.zeros(2000, np.int32), kernels="auto")


def test_without_gguf_only_its_types_are_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "gguf", None)
    assert run("GetRows", np.zeros((1, 18), np.uint8), np.int32([0]), table_type="Q4_0")[0].shape == (1, 32)
    with pytest.raises(ge.UnsupportedError, match=r"pip install 'ge-run\[gguf\]'"):
        run("GetRows", np.zeros((1, 20), np.uint8), np.int32([0]), table_type="Q4_1")
