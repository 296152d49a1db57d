import numpy as np

from ...attention import evens_first, named_case, named_refusal, q8, rms, written
from ...case import Case, Refusal, bf16, f16, random

KEY, VALUE = random(4, 2, 16, dtype=f16), random(4, 2, 8, dtype=f16)
KEYS, VALUES = random(3, 4, 2, 16, dtype=f16), random(3, 4, 2, 8, dtype=f16)
SLOTS = np.int32([9, -1, 2, 9])
NZ = (3, -1, 4, 16)

LATENT = {
    "kv": random(2, 1, 5, 96, dtype=bf16),
    "gamma": random(64, dtype=bf16),
    "cos": random(2, 1, 5, 32, dtype=bf16, seed=1),
    "sin": random(2, 1, 5, 32, dtype=bf16, seed=2),
    "index": np.int64([3, 4, 5, 6, -1, 15, 14, 0, 9, 8]),
    "k_cache": random(4, 4, 1, 32, dtype=bf16),
    "ckv_cache": random(4, 4, 1, 64, dtype=bf16),
}
INT8 = {
    **LATENT,
    "k_cache": np.ones((4, 4, 1, 32), np.int8),
    "ckv_cache": np.ones((4, 4, 1, 64), np.int8),
    "k_rope_scale": random(32, low=9, high=40),
    "c_kv_scale": random(64, low=9, high=40),
    "c_kv_offset": random(64),
}
BY_BLOCK = {**LATENT, "index": np.int64([8, 0, -4, 12])}
BLOCK_SLOTS = [8, 9, 10, 11, 0, -1, -1, -1, -1, 12]
BY_POSITION = {
    **LATENT,
    "index": np.int64([[1, 2, 3, 4, 7], [0, -1, 5, 6, 2]]),
    "k_cache": random(2, 1, 8, 32, dtype=bf16),
    "ckv_cache": random(2, 1, 8, 64, dtype=bf16),
}
WITH_V = {**LATENT, "kv": LATENT["kv"][..., :64], "v": LATENT["kv"][..., 64:]}
WITH_V |= {"k_cache": LATENT["ckv_cache"], "ckv_cache": LATENT["k_cache"]}


def latent(mode, inputs, slots=LATENT["index"], chunk=None):
    def formula(kv, gamma, cos, sin, k_cache, ckv_cache, v=None, **given):
        if v is None:
            rows = [evens_first(kv[..., 64:], cos, sin), rms(kv[..., :64], gamma)]
        else:
            rows = [
                np.concatenate(
                    [evens_first(rms(kv, gamma)[..., :32], cos, sin), rms(kv, gamma)[..., 32:]], -1
                ),
                v,
            ]
        stored = rows
        if "c_kv_scale" in given:
            stored = (
                q8(rows[0] * given["k_rope_scale"]),
                q8(rows[1] * given["c_kv_scale"] + given["c_kv_offset"]),
            )
        caches = (
            written(x.reshape(4, 4, -1), slots, y, chunk).reshape(x.shape)
            for x, y in zip((k_cache, ckv_cache), stored, strict=True)
        )
        return [*caches, *rows]

    return named_case("KvRmsNormRopeCache", inputs, formula, mode, {"cache_mode": mode, "is_output_kv": True})


CASES = [
    Case(
        "ScatterPaKvCache",
        [KEY, KEYS, SLOTS, VALUE, VALUES],
        [written(KEYS, SLOTS, KEY), written(VALUES, SLOTS, VALUE)],
    ),
    Case(
        "ScatterPaKvCache",
        [KEY, KEYS.reshape(NZ), SLOTS, VALUE, VALUES.reshape(NZ)],
        [written(KEYS, SLOTS, KEY, 16).reshape(NZ), written(VALUES, SLOTS, VALUE, 16).reshape(NZ)],
        attrs={"cache_mode": "PA_NZ"},
        note="nz",
    ),
    Case("ScatterPaKvCache", [KEY[:0], KEYS, SLOTS[:0], VALUE[:0], VALUES], [KEYS, VALUES], note="empty"),
    Refusal("ScatterPaKvCache", [KEY, KEYS, SLOTS + 3, VALUE, VALUES], r"slot_mapping\[0\] is 12, .*0 to 11"),
    Refusal("ScatterPaKvCache", [KEY, KEYS, SLOTS[:3], VALUE, VALUES], "3 slots, but there are 4 tokens"),
    Refusal("ScatterPaKvCache", [KEY, KEYS, SLOTS, VALUE, KEYS], "value_cache .* does not hold tokens of"),
    Refusal("ScatterPaKvCache", [KEY, KEYS, SLOTS, VALUE, VALUES, SLOTS], "'compress_lens' is connected"),
    latent("PA", LATENT),
    latent("PA_BNSD", WITH_V),
    latent("PA_NZ", LATENT, chunk=16),
    latent("PA_NZ", INT8, chunk=32),
    latent("PA_BLK_BNSD", BY_BLOCK, BLOCK_SLOTS),
    latent("PA_BLK_NZ", BY_BLOCK, BLOCK_SLOTS, 16),
    latent("Norm", BY_POSITION, [1, 2, 3, 4, 7, 8, -1, 13, 14, 10]),
    named_refusal(
        "KvRmsNormRopeCache",
        {**INT8, "k_rope_scale": None},
        "int8 cache and the input 'k_rope_scale'",
        {"cache_mode": "PA"},
    ),
    named_refusal(
        "KvRmsNormRopeCache", {**BY_POSITION, "index": BY_POSITION["index"] + 1}, r"index\[0, 4\] is 8"
    ),
    Case("Cmo", [KEY], [], attrs={"max_size": 64}),
]
