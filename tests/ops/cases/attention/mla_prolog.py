import numpy as np

from ...attention import evens_first, named_case, named_refusal, q8, rms, written
from ...case import bf16, f32, random

SLOTS = [9, 2, 3, 4, 15, 0]
PLAIN = {
    "token_x": random(2, 3, 10),
    "weight_dq": random(10, 6),
    "weight_uq_qr": random(6, 2 * (4 + 32)),
    "weight_uk": random(2, 4, 64),
    "weight_dkv_kr": random(10, 64 + 32),
    "rmsnorm_gamma_cq": random(6),
    "rmsnorm_gamma_ckv": random(64),
    "rope_sin": random(2, 3, 32, seed=1),
    "rope_cos": random(2, 3, 32, seed=2),
    "cache_index": np.int64(SLOTS).reshape(2, 3),
    "kv_cache": random(8, 2, 1, 64),
    "kr_cache": random(8, 2, 1, 32),
}
JOINED = PLAIN | {
    name: np.concatenate(PLAIN[name]) for name in ("token_x", "rope_sin", "rope_cos", "cache_index")
}


def int8_weight(name):
    shape = PLAIN[f"weight_{name}"].shape
    scale = random(1, shape[1], low=0.01, high=0.02)
    return {
        f"weight_{name}": random(*shape, dtype=np.int8, low=-99, high=99),
        f"dequant_scale_w_{name}": scale,
    }


PARTLY = PLAIN | int8_weight("uq_qr")
PARTLY |= {"kv_cache": np.ones((8, 2, 1, 64), np.int8), "quant_scale_ckv": random(1, 64, low=9, high=30)}
PARTLY |= {"kr_cache": np.ones((8, 2, 1, 32), np.int8), "quant_scale_ckr": random(1, 32, low=2, high=9)}
FULLY = JOINED | int8_weight("dq") | int8_weight("uq_qr") | int8_weight("dkv_kr")
FULLY |= {
    "token_x": random(6, 10, dtype=np.int8, low=-99, high=99),
    "dequant_scale_x": random(6, 1, low=0.01, high=0.02),
    "smooth_scales_cq": random(1, 6, low=0.5),
    "kv_cache": PARTLY["kv_cache"],
    "quant_scale_ckv": f32([25]),
}


def dynamic(x):
    scale = np.abs(x).max(-1, keepdims=True) / 127
    return q8(x / scale), scale


def prolog(op, note, inputs, slots=SLOTS, rtol=None, **attrs):
    def formula(token_x, weight_uk, rope_cos, rope_sin, **given):
        def weight(name):
            return given[f"weight_{name}"] * given.get(f"dequant_scale_w_{name}", 1)

        def stored(name, rows, scale):
            cache, is_int8 = given[name], scale in given
            chunk = (32 if is_int8 else 16) if "NZ" in attrs.get("cache_mode", "") else None
            rows = q8(rows * given[scale]) if is_int8 else rows
            return written(cache.reshape(-1, 2, rows.shape[-1]), slots, rows, chunk).reshape(cache.shape)

        x, query_scale, norm_scale = (
            token_x * given.get("dequant_scale_x", 1),
            np.zeros(int("2" in op)),
            np.zeros(0),
        )
        cq = norm = rms(x @ weight("dq"), given["rmsnorm_gamma_cq"]) * attrs.get("qc_qr_scale", 1)
        if "dequant_scale_w_uq_qr" in given:
            norm, norm_scale = dynamic(cq * given.get("smooth_scales_cq", 1))
            cq, norm_scale = norm * norm_scale, norm_scale.reshape(6, 1)
        q = (cq @ weight("uq_qr")).reshape(*x.shape[:-1], 2, 36)
        query = np.einsum("...nd,ndh->...nh", q[..., :4], weight_uk)
        query_rope = evens_first(q[..., 4:], rope_cos[..., None, :], rope_sin[..., None, :])
        if "dequant_scale_x" in given:
            query, query_scale = dynamic(query)
            given["quant_scale_ckv"] = given["quant_scale_ckv"].flat[0]
            query_rope = query_rope * given["quant_scale_ckv"] / query_scale
        kv = x @ weight("dkv_kr")
        latent = rms(kv[..., :64], given["rmsnorm_gamma_ckv"]) * attrs.get("kc_scale", 1)
        caches = (
            stored("kv_cache", latent, "quant_scale_ckv"),
            stored("kr_cache", evens_first(kv[..., 64:], rope_cos, rope_sin), "quant_scale_ckr"),
        )
        extras = [norm, norm_scale] if attrs.get("query_norm_flag") else [norm.ravel()[:0], np.zeros(0)]
        return [query, query_rope, *caches, query_scale, *extras][
            : {"MlaProlog": 4, "MlaPrologV2": 5}.get(op)
        ]

    return named_case(op, inputs, formula, note, attrs, rtol=rtol)


def unpaged(inputs, *tokens):
    return {name: x for name, x in inputs.items() if name != "cache_index"} | {
        "kv_cache": random(*tokens, 1, 64),
        "kr_cache": random(*tokens, 1, 32),
    }


HALVES = {name: x.astype(bf16) if x.dtype == f32 else x for name, x in PLAIN.items()}
THIRD = "MlaPrologV3"
CASES = [
    prolog("MlaProlog", "", PLAIN),
    prolog("MlaProlog", "rounded-inside", HALVES, rtol=0.1, cache_mode="PA_NZ"),
    prolog("MlaPrologV2", "by-channel", PARTLY, cache_mode="PA_NZ"),
    prolog("MlaPrologV2", "int8", FULLY | {"quant_scale_ckv": PARTLY["quant_scale_ckv"]}),
    prolog(THIRD, "scaled", JOINED, qc_qr_scale=1.5, kc_scale=0.75, query_norm_flag=True),
    prolog(
        THIRD,
        "int8",
        FULLY,
        cache_mode="PA_NZ",
        query_norm_flag=True,
        weight_quant_mode=2,
        kv_cache_quant_mode=1,
        query_quant_mode=1,
    ),
    prolog(THIRD, "BSND", unpaged(PLAIN, 2, 3), range(6), cache_mode="BSND"),
    prolog(THIRD, "TND", unpaged(JOINED, 6), range(6), cache_mode="TND"),
    prolog(
        THIRD,
        "blocks",
        PLAIN | {"cache_index": np.int64([[5, 1], [0, 7]])},
        [10, 11, 2, 0, 1, 14],
        cache_mode="PA_BLK_BSND",
    ),
    prolog(
        THIRD,
        "uneven-blocks",
        JOINED | {"cache_index": np.int64([5, 1, 0, 7]), "actual_seq_len": np.int32([1, 6])},
        [10, 2, 3, 0, 1, 14],
        cache_mode="PA_BLK_NZ",
    ),
    named_refusal(
        THIRD, PLAIN, "weight_quant_mode is 2, but the inputs are those of mode 0", {"weight_quant_mode": 2}
    ),
    named_refusal(THIRD, PLAIN, "'kv_cache_quant_mode' is 3", {"kv_cache_quant_mode": 3}),
    named_refusal(THIRD, PLAIN | {"cache_index": None}, "needs the input 'cache_index'"),
    named_refusal(THIRD, FULLY | {"dequant_scale_w_dq": None}, "'dequant_scale_w_dq' must come together"),
    named_refusal("MlaProlog", PLAIN | {"weight_uq_qr": random(6, 70)}, "must have 72 columns"),
]
