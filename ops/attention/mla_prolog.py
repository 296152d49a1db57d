"""The start of DeepSeek's latent attention: from hidden states to the queries and the two caches."""

import math
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_RANK
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.quantisation import divided, optional_floats, quantise_rows, rounded_to, scaled
from ..math.matrix import multiply
from ..nn.normalisation import float_inputs
from .cache_writers import (
    CACHE,
    Placement,
    as_stored,
    cache_output,
    normalised,
    paged_view,
    placed,
    slots_in_blocks,
)
from .rotary import rope
from .sequences import as_floats, spans_of

_Signature: TypeAlias = tuple[Input | Output | Attr, ...]

_INT8 = DataType.DT_INT8
_FACTOR = TensorType(TensorType.FLOAT, _INT8)


def _by_name(inputs: tuple[Any, ...], site: Site) -> dict[str, Any]:
    return dict(zip(site.operator.input_index, inputs, strict=True))


def _quantises_query(site: Site) -> bool:
    return site.input("token_x").dtype is _INT8 and site.input("quant_scale_ckv") is not None


def _check_modes(site: Site) -> None:
    """The types tell what is quantised. The third version's modes may repeat that, or be left at 0."""
    implied = {
        "weight_quant_mode": sum(site.input(name).dtype is _INT8 for name in ("weight_dq", "weight_uq_qr")),
        "kv_cache_quant_mode": (site.input("kv_cache").dtype is _INT8) * (1 if _quantises_query(site) else 2),
        "query_quant_mode": int(_quantises_query(site)),
    }
    for name, mode in implied.items():
        if site.attrs.get(name, 0) not in (0, mode):
            raise GeError(f"{name} is {site.attrs[name]}, but the inputs are those of mode {mode}")
    if "k_nope_clip_alpha" in site.operator.input_index and site.input("k_nope_clip_alpha"):
        raise UnsupportedError("input 'k_nope_clip_alpha' is connected, but is not implemented")
    if _quantises_query(site) and site.node.type == "MlaProlog":
        raise UnsupportedError(
            "an int8 token_x with 'quant_scale_ckv' needs MlaPrologV2, to give the query's scale"
        )


def _outputs(x: Spec, weight_dq: Spec, weight_uq_qr: Spec, weight_uk: Spec, *, site: Site) -> list[Spec]:
    _check_modes(site)
    shapes: list[tuple[int, ...]] = [UNKNOWN_RANK] * 5
    with suppress(infer.NotKnown):
        if (
            x.rank not in (2, 3)
            or weight_uk.rank != 3
            or weight_dq.rank != 2
            or not site.input("rope_sin").rank
        ):
            found = f"token_x is {x}, weight_dq {weight_dq} and weight_uk {weight_uk}"
            raise GeError(f"{found}, but they must have 2 or 3, 2, and 3 axes, and rope_sin at least one")
        tokens, (heads, _, latent), count = x.dims[:-1], weight_uk.dims, infer.product(x.dims[:-1])
        queries = [(*tokens, heads, width) for width in (latent, site.input("rope_sin").dims[-1])]
        shapes = [*queries, (count, heads, 1), (*tokens, weight_dq.dims[1]), (count, 1)]
    unused = (1,) if site.node.type == "MlaPrologV2" else (0,)
    gives_norm = site.attrs.get("query_norm_flag")
    specs = [
        Spec(_INT8 if _quantises_query(site) else weight_uk.dtype, shapes[0]),
        Spec(weight_uk.dtype, shapes[1]),
        site.input("kv_cache").like(),
        site.input("kr_cache").like(),
        Spec(DataType.DT_FLOAT, shapes[2] if _quantises_query(site) else unused),
        Spec(weight_uq_qr.dtype, shapes[3] if gives_norm else unused),
        Spec(DataType.DT_FLOAT, shapes[4] if gives_norm and weight_uq_qr.dtype is _INT8 else unused),
    ]
    return specs[: len(site.operator.outputs)]


def _placements(*inputs: Any, cache_mode: str, site: Site) -> dict[str, Placement]:
    given = _by_name(inputs, site)
    tokens, index = given["token_x"].shape[:-1], given["cache_index"]
    count = math.prod(tokens)

    def placement(name: str, width: int) -> Placement:
        cache, slots, names = given[name], index, (name, "cache_index")
        if not cache_mode.startswith("PA"):
            if cache.size != count * width:
                raise GeError(f"{name} has shape {list(cache.shape)}, but must hold {count} rows of {width}")
            return placed(
                cache, lambda x: x.reshape(1, count, width), np.arange(count), (count, width), names
            )
        if index is None:
            raise GeError(f"the cache_mode {cache_mode} needs the input 'cache_index'")
        blocks = paged_view(cache, cache_mode.endswith("NZ"), name)
        if "BLK" in cache_mode:
            shape, layout = ((1, count), "TND") if len(tokens) == 1 else (tokens, "BSND")
            ends = given["actual_seq_len"] if len(tokens) == 1 else None
            lengths = [span.length for span in spans_of(shape, layout, ends, "actual_seq_len")]
            slots = slots_in_blocks(index, lengths, cache.shape[1], "cache_index")
        return placed(cache, blocks, slots, (count, width), names)

    widths = {"kv_cache": given["weight_uk"].shape[2], "kr_cache": given["rope_sin"].shape[-1]}
    return {name: placement(name, width) for name, width in widths.items()}


def _projected(x: Array, row_scale: Array | None, name: str, given: dict[str, Any], site: Site) -> Array:
    """`x` times the input `weight_<name>`, as floats."""
    weight, scale_name = given[f"weight_{name}"], f"dequant_scale_w_{name}"
    if weight.ndim != 2 or len(weight) != x.shape[1]:
        raise GeError(
            f"weight_{name} has shape {list(weight.shape)}, but must be a matrix of {x.shape[1]} rows"
        )
    facts = {
        x.dtype == np.int8,
        weight.dtype == np.int8,
        row_scale is not None,
        given[scale_name] is not None,
    }
    if len(facts) > 1:
        raise GeError(
            f"an int8 weight_{name}, int8 rows, the rows' scale and {scale_name!r} must come together"
        )
    if row_scale is None:
        return np.asarray(as_floats(x, site) @ as_floats(weight, site))
    y = scaled(as_floats(multiply(x, weight), site), as_floats(row_scale, site).ravel(), "dequant_scale_x", 0)
    return scaled(y, as_floats(given[scale_name], site).ravel(), scale_name)


def mla_prolog(
    *inputs: Any,
    rmsnorm_epsilon_cq: float,
    rmsnorm_epsilon_ckv: float,
    cache_mode: str,
    site: Site,
    **attrs: Any,
) -> tuple[Array, ...]:
    """Project `token_x` to latent and rotary queries, and write its latent and rotary keys to the caches.

    `cq = rms(x @ weight_dq)`. Each head of `cq @ weight_uq_qr` splits into a part that `weight_uk` multiplies
    and a part that is rotated as by InterleaveRope. `x @ weight_dkv_kr` splits into a part that is normalised
    into `kv_cache` and a part that is rotated into `kr_cache`. Inner results are rounded where Huawei's
    reference rounds them.

    That reference covers neither an int8 `weight_uq_qr` alone, nor NZ order, nor the `BLK` modes, whose index
    has block numbers: those follow the documentation. That a negative index writes nothing is not confirmed.
    """
    given, found = _by_name(inputs, site), _placements(*inputs, cache_mode=cache_mode, site=site)
    *tokens, hidden = given["token_x"].shape
    x, x_scale = given["token_x"].reshape(count := math.prod(tokens), hidden), given["dequant_scale_x"]
    (heads, width, latent), rotary = given["weight_uk"].shape, given["rope_sin"].shape[-1]
    for name, columns in (("weight_uq_qr", heads * (width + rotary)), ("weight_dkv_kr", latent + rotary)):
        if given[name].shape[-1:] != (columns,):
            raise GeError(f"{name} has shape {list(given[name].shape)}, but must have {columns} columns")
    if {given["rope_sin"].shape, given["rope_cos"].shape} != {(*tokens, rotary)}:
        raise GeError(f"rope_sin and rope_cos must both have the shape {[*tokens, rotary]}")
    cos, sin = (as_floats(given[name], site).reshape(count, 1, rotary) for name in ("rope_cos", "rope_sin"))

    def rounded(y: Array) -> Array:
        return rounded_to(y, site.input("weight_uk").dtype, site)

    def norm(y: Array, name: str, epsilon: float) -> Array:
        return normalised(y, as_floats(given[name], site), epsilon, name)

    cq = _projected(x, x_scale, "dq", given, site)
    cq = norm(rounded(cq) if x_scale is None else cq, "rmsnorm_gamma_cq", rmsnorm_epsilon_cq)
    cq, cq_scale, smooth = cq * attrs.get("qc_qr_scale", 1), None, given["smooth_scales_cq"]
    if given["weight_uq_qr"].dtype == np.int8:
        cq, cq_scale = quantise_rows(
            scaled(cq, None if smooth is None else smooth.ravel(), "smooth_scales_cq")
        )
        q = _projected(cq, cq_scale, "uq_qr", given, site)
    elif smooth is None:
        q = rounded(_projected(rounded(cq), None, "uq_qr", given, site))
    else:
        raise GeError("input 'smooth_scales_cq' needs an int8 weight_uq_qr")
    q, query_scale = q.reshape(count, heads, width + rotary), np.zeros(int(site.node.type == "MlaPrologV2"))
    query = (rounded(q[..., :width]).swapaxes(0, 1) @ as_floats(given["weight_uk"], site)).swapaxes(0, 1)
    query_rope = rope(q[..., width:], cos, sin, "interleave-half")
    if _quantises_query(site):
        if not given["quant_scale_ckv"].size:
            raise GeError("quant_scale_ckv is empty")
        # One scale serves the whole cache. The second version takes a row of them, and reads the first.
        given["quant_scale_ckv"] = given["quant_scale_ckv"].ravel()[:1]
        query, query_scale = quantise_rows(rounded(query))
        query_scale = query_scale[..., None]
        # The attention multiplies the sum of its two products by both scales.
        query_rope = divided(rounded(query_rope) * as_floats(given["quant_scale_ckv"], site), query_scale)

    kv = _projected(x, x_scale, "dkv_kr", given, site)[:, None]
    keys = {
        "kv": norm(kv[..., :latent], "rmsnorm_gamma_ckv", rmsnorm_epsilon_ckv) * attrs.get("kc_scale", 1),
        "kr": rope(kv[..., latent:], cos, sin, "interleave-half"),
    }
    rows = {
        f"{part}_cache": as_stored(y, given[f"{part}_cache"], given[scale], None, scale)
        for (part, y), scale in zip(keys.items(), ("quant_scale_ckv", "quant_scale_ckr"), strict=True)
    }
    gives_norm = attrs.get("query_norm_flag")
    results = (
        query.reshape(*tokens, heads, latent),
        query_rope.reshape(*tokens, heads, rotary),
        *(found[name].write(given[name], each) for name, each in rows.items()),
        query_scale,
        cq.reshape(*tokens, cq.shape[1]) if gives_norm else np.zeros(0, cq.dtype),
        cq_scale[:, None] if gives_norm and cq_scale is not None else np.zeros(0),
    )
    return results[: len(site.operator.outputs)]


def _unused(site: Site) -> list[str]:
    gives_norm = site.attrs.get("query_norm_flag")
    asked = {
        "dequant_scale_q_nope": site.input("quant_scale_ckv") and site.input("dequant_scale_x"),
        "query_norm": gives_norm,
        "dequant_scale_q_norm": gives_norm and site.input("dequant_scale_w_uq_qr"),
    }
    return [name for name, is_asked in asked.items() if not is_asked]


def _index_limit(site: Site) -> int:
    blocks, size = site.input("kv_cache").dims[:2]
    return int(blocks if "BLK" in site.attrs["cache_mode"] else blocks * size)


_INDEX = "cache_index", TensorType.INDEX, holds.Index(_index_limit, distinct=True)
_OPERANDS = (
    *(Input(name, _FACTOR) for name in ("token_x", "weight_dq", "weight_uq_qr")),
    Input("weight_uk", TensorType.FLOAT),
    Input("weight_dkv_kr", _FACTOR),
    *float_inputs("rmsnorm_gamma_cq", "rmsnorm_gamma_ckv", "rope_sin", "rope_cos"),
)
_CACHES = Input("kv_cache", CACHE), Input("kr_cache", CACHE)
_SCALES = (
    *optional_floats(
        "dequant_scale_x", "dequant_scale_w_dq", "dequant_scale_w_uq_qr", "dequant_scale_w_dkv_kr"
    ),
    *optional_floats("quant_scale_ckv", "quant_scale_ckr", "smooth_scales_cq"),
)
_RESULTS: tuple[Output | Attr, ...] = (
    Output("query", _FACTOR),
    Output("query_rope", TensorType.FLOAT),
    cache_output("kv_cache", CACHE, _placements),
    cache_output("kr_cache", CACHE, _placements),
    Attr("rmsnorm_epsilon_cq", float, 1e-5),
    Attr("rmsnorm_epsilon_ckv", float, 1e-5),
)
_QUERY_SCALE = Output("dequant_scale_q_nope", TensorType.FLOAT)
_PAGED = ("PA_BSND", "PA_NZ")
_FIRST: _Signature = (
    *_OPERANDS,
    Input(*_INDEX),
    *_CACHES,
    *_SCALES,
    *_RESULTS,
    Attr("cache_mode", str, "PA_BSND", choices=_PAGED),
)
_THIRD: _Signature = (
    *_OPERANDS,
    *_CACHES,
    OptionalInput(*_INDEX),
    *_SCALES,
    OptionalInput(
        "actual_seq_len",
        TensorType.INDEX,
        holds.Index(lambda site: site.input("token_x").dims[0], groups="totals"),
    ),
    OptionalInput("k_nope_clip_alpha", TensorType.FLOAT),
    *_RESULTS,
    _QUERY_SCALE,
    Output("query_norm", _FACTOR),
    Output("dequant_scale_q_norm", TensorType.FLOAT),
    Attr("cache_mode", str, "PA_BSND", choices=(*_PAGED, "PA_BLK_BSND", "PA_BLK_NZ", "BSND", "TND")),
    Attr("query_norm_flag", bool, False),
    Attr("weight_quant_mode", int, 0, choices=range(3)),
    Attr("kv_cache_quant_mode", int, 0, choices=range(3)),
    Attr("query_quant_mode", int, 0, choices=range(2)),
    Attr("ckvkr_repo_mode", int, 0, choices=(0,)),
    Attr("quant_scale_repo_mode", int, 0, choices=(0,)),
    Attr("tile_size", int, 128, inert=True),  # it belongs to kv_cache_quant_mode 3
    Attr("qc_qr_scale", float, 1.0),
    Attr("kc_scale", float, 1.0),
)

_VERSIONS: dict[str, _Signature] = {
    "MlaProlog": _FIRST,
    "MlaPrologV2": (*_FIRST, _QUERY_SCALE),
    "MlaPrologV3": _THIRD,
}

for _type, _signature in _VERSIONS.items():
    reg_op(_type, *_signature, infer=_outputs, widen=False, kind="other", switched_off=_unused)(mla_prolog)
