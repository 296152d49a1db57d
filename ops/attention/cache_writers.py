"""Writing tokens into key-value caches, and prefetching.

A token's slot is `block * block size + offset`. A negative slot writes nothing. Of several writes to one slot
the last stays, but on an NPU any may. In NZ order a block's memory is [W / C, block size, C], for rows of W
elements.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.state import updatable
from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_RANK
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked
from .._shared.quantisation import optional_floats, quantise, scaled, shifted
from ..nn.normalisation import float_inputs, rms_norm
from .rotary import rope
from .sequences import as_floats

CACHE = TensorType(TensorType.FLOAT, DataType.DT_INT8)


class Placement(NamedTuple):
    """Where a node's tokens go in one cache."""

    blocks: Callable[[Array], Array]  # views an array of the cache's shape as [blocks, block size, ...]
    slots: Array

    def write(self, cache: Array, rows: Array) -> Array:
        """The updated cache. `rows` has one entry for each slot, in the cache's type."""
        slots, last = np.unique(self.slots[::-1], return_index=True)
        blocks, is_written = self.blocks(cache := updatable(cache)), slots >= 0
        rows = rows.reshape(len(self.slots), *blocks.shape[2:])[::-1][last[is_written]]
        blocks[np.divmod(slots[is_written], max(blocks.shape[1], 1))] = rows
        return cache

    def contested(self, shape: Sequence[int]) -> Array:
        """Which of the cache's elements are written more than once."""
        slots, counts = np.unique(self.slots[self.slots >= 0], return_counts=True)
        if counts.max(initial=0) < 2:
            return np.array(False)
        blocks = self.blocks(mask := np.zeros(shape, bool))
        blocks[np.divmod(slots[counts > 1], blocks.shape[1])] = True
        return mask


def placed(
    cache: Array, blocks: Callable[[Array], Array], slots: Array, rows: Sequence[int], names: tuple[str, str]
) -> Placement:
    """A checked placement for rows [tokens, ...]. `names` are those of the cache and the slots."""
    shape = blocks(cache).shape
    if math.prod(shape[2:]) != math.prod(rows[1:]):
        raise GeError(
            f"{names[0]} has shape {list(cache.shape)}, which does not hold tokens of {list(rows[1:])}"
        )
    if slots.size != rows[0]:
        raise GeError(f"{names[1]} gives {slots.size} slots, but there are {rows[0]} tokens")
    if (slots >= 0).any():
        checked(np.maximum(slots, 0), shape[0] * shape[1], axis=0, name=names[1], of="the slots", wrap=False)
    return Placement(blocks, slots.ravel().astype(np.intp))


def paged_view(cache: Array, is_nz: bool, name: str) -> Callable[[Array], Array]:
    """`Placement.blocks` for a cache that is declared as [blocks, block size, N, D], in whichever order."""
    if cache.ndim != 4:
        raise GeError(f"{name} has shape {list(cache.shape)}, but must be [blocks, block size, heads, width]")
    if not is_nz:
        return lambda x: x
    # 32 bytes. A wider float can only be a half type that the run has widened.
    chunk, width = 32 if cache.itemsize == 1 else 16, cache.shape[2] * cache.shape[3]
    if width % chunk:
        raise GeError(f"{name} has rows of {width} elements, but NZ order needs a multiple of {chunk}")
    return lambda x: x.reshape(len(x), width // chunk, x.shape[1], chunk).swapaxes(1, 2)


def slots_in_blocks(blocks: Array, lengths: Sequence[int], size: int, name: str) -> Array:
    """The slots of sequences that each start a block, given their blocks one after another."""
    counts = [-(-length // max(size, 1)) for length in lengths]
    if blocks.size != sum(counts):
        raise GeError(f"{name} has {blocks.size} entries, but the sequences fill {sum(counts)} blocks")
    slots = blocks.reshape(-1, 1) * size + np.arange(size)
    each = np.split(slots, np.cumsum(counts, dtype=np.intp))
    return np.concatenate([own.ravel()[:length] for own, length in zip(each, [*lengths, 0], strict=True)])


def as_stored(x: Array, cache: Array, scale: Array | None, offset: Array | None, name: str) -> Array:
    """Floats [tokens, N, D] in the type of a cache. For int8, `name` is that of the scale."""
    if (cache.dtype == np.int8) != (scale is not None) or (scale is None and offset is not None):
        raise GeError(f"an int8 cache and the input {name!r} must come together")
    if scale is None:
        return cast(x, dtypes.from_numpy(cache.dtype))
    is_by_head = scale.size > x.shape[-1]
    rows = x.reshape(len(x), x.shape[1] * x.shape[2]) if is_by_head else x
    rows = scaled(rows, scale.ravel().astype(x.dtype), name)
    return quantise(shifted(rows, None if offset is None else offset.ravel(), f"the offset beside {name}"))


def cache_output(name: str, types: TensorType, placements: Callable[..., dict[str, Placement]]) -> Output:
    """An updated cache. `placements` is called like the kernel."""

    def contested(site: Site) -> Array:
        found = site.call(placements, [spec and spec.value for spec in site.inputs])
        return np.asarray(found[name].contested(site.input(name).dims))

    return Output(name, types, holds.UndefinedWhere(contested))


def _slot_count(site: Site) -> int:
    dims = site.input("key_cache").dims
    return int(dims[0] * dims[2 if site.attrs["cache_mode"] == "PA_NZ" else 1])


def _scatter_placements(
    key: Array, key_cache: Array, slot_mapping: Array, value: Array, value_cache: Array, *, cache_mode: str
) -> dict[str, Placement]:
    def placement(name: str, rows: Array, cache: Array) -> Placement:
        if (rows.ndim, cache.ndim) != (3, 4):
            found = f"{name} has shape {list(rows.shape)} and its cache {list(cache.shape)}"
            raise GeError(f"{found}, but they must have 3 and 4 axes")
        axis = 2 if cache_mode == "PA_NZ" else 1
        names = f"{name}_cache", "slot_mapping"
        return placed(cache, lambda x: x.swapaxes(1, axis), slot_mapping, rows.shape, names)

    return {
        "key_cache": placement("key", key, key_cache),
        "value_cache": placement("value", value, value_cache),
    }


def _both_caches(*, site: Site) -> list[Spec]:
    for name in ("compress_lens", "compress_seq_offset", "seq_lens"):
        if (spec := site.input(name)) and spec.size:
            raise UnsupportedError(f"input {name!r} is connected, but is not implemented")
    return [site.input("key_cache").like(), site.input("value_cache").like()]


@reg_op(
    "ScatterPaKvCache",
    Input("key"),
    Input("key_cache"),
    Input("slot_mapping", TensorType.INDEX, holds.Index(_slot_count, distinct=True)),
    Input("value"),
    Input("value_cache"),
    OptionalInput("compress_lens", TensorType.INDEX),
    OptionalInput("compress_seq_offset", TensorType.INDEX),
    OptionalInput("seq_lens", TensorType.INDEX),
    cache_output("key_cache", TensorType.ALL, _scatter_placements),
    cache_output("value_cache", TensorType.ALL, _scatter_placements),
    Attr("cache_mode", str, "Norm", choices=("Norm", "PA_NZ")),
    Attr("scatter_mode", str, "None", choices=("None",), inert=True),
    Attr("strides", list[int], [1, 1], choices=([1, 1],), inert=True),
    Attr("offsets", list[int], [0, 0], choices=([0, 0],), inert=True),
    infer=_both_caches,
    same_type=("key", "key_cache", "value", "value_cache"),
    kind="movement",
)
def scatter_pa_kv_cache(
    key: Array, key_cache: Array, slot_mapping: Array, value: Array, value_cache: Array, *, cache_mode: str
) -> tuple[Array, Array]:
    """Write token t of `key` and `value` to slot `slot_mapping[t]` of their caches, unless that is negative.

    A cache is [blocks, block size, N, D], or [blocks, N * D / C, block size, C] in the mode `PA_NZ`.
    """
    found = _scatter_placements(key, key_cache, slot_mapping, value, value_cache, cache_mode=cache_mode)
    return found["key_cache"].write(key_cache, key), found["value_cache"].write(value_cache, value)


def normalised(x: Array, gamma: Array, epsilon: float, name: str) -> Array:
    if gamma.shape != x.shape[-1:]:
        raise GeError(f"{name} has shape {list(gamma.shape)}, but must be {list(x.shape[-1:])}")
    return rms_norm(x, gamma, epsilon=epsilon)[0]


def _latent_shapes(kv: Any, gamma: Any, cos: Any, v: Any) -> list[tuple[int, ...]]:
    """The shapes of what goes to `k_cache` and to `ckv_cache`, given those of the inputs."""
    if len(kv) != 4 or len(gamma) != 1 or not cos:
        raise GeError(f"kv has shape {list(kv)} and gamma {list(gamma)}, but they must have 4 axes and 1")
    return [(*kv[:3], cos[-1]), (*kv[:3], gamma[0])] if v is None else [kv, v]


def _caches_and_rows(kv: Spec, gamma: Spec, cos: Spec, *, site: Site) -> list[Spec]:
    shapes: list[tuple[int, ...]] = [UNKNOWN_RANK] * 2
    v = site.input("v")
    with suppress(infer.NotKnown):
        shapes = _latent_shapes(kv.dims, gamma.dims, cos.dims, v and v.dims)
    return [site.input("k_cache").like(), site.input("ckv_cache").like(), *(kv.like(shape=x) for x in shapes)]


def _latent_placements(*inputs: Any, cache_mode: str) -> dict[str, Placement]:
    kv, gamma, cos, _, index, k_cache, ckv_cache, *_, v = inputs
    shapes = _latent_shapes(kv.shape, gamma.shape, cos.shape, None if v is None else v.shape)

    def placement(name: str, cache: Array, shape: Sequence[int]) -> Placement:
        (batch, heads, length, width), slots = shape, index
        blocks = paged_view(cache, cache_mode.endswith("NZ"), name)
        if cache_mode == "Norm":
            if index.size != batch * length:
                raise GeError(f"index has shape {list(index.shape)}, but must be {[batch, length]}")
            positions, room = index.reshape(batch, length), cache.shape[2]
            checked(np.maximum(positions, 0), room, axis=2, name="index", of=name, wrap=False)
            slots = np.where(positions < 0, -1, positions + np.arange(batch)[:, None] * room)
            blocks = lambda x: x.swapaxes(1, 2)  # noqa: E731
        elif "BLK" in cache_mode:
            slots = slots_in_blocks(
                index // max(cache.shape[1], 1), [length] * batch, cache.shape[1], "index"
            )
        return placed(cache, blocks, slots, (batch * length, heads, width), (name, "index"))

    caches = {"k_cache": k_cache, "ckv_cache": ckv_cache}
    return {name: placement(name, caches[name], shape) for name, shape in zip(caches, shapes, strict=True)}


def _latent_slot_count(site: Site) -> int:
    dims = site.input("k_cache").dims
    return int(dims[2] if site.attrs["cache_mode"] == "Norm" else dims[0] * dims[1])


def _unless_asked(site: Site) -> list[str]:
    return [] if site.attrs["is_output_kv"] and site.attrs["cache_mode"] != "Norm" else ["k_rope", "c_kv"]


@reg_op(
    "KvRmsNormRopeCache",
    *float_inputs("kv", "gamma", "cos", "sin"),
    Input("index", TensorType.INDEX, holds.Index(_latent_slot_count, distinct=True)),
    Input("k_cache", CACHE),
    Input("ckv_cache", CACHE),
    *optional_floats("k_rope_scale", "c_kv_scale", "k_rope_offset", "c_kv_offset", "v"),
    cache_output("k_cache", CACHE, _latent_placements),
    cache_output("ckv_cache", CACHE, _latent_placements),
    Output("k_rope", TensorType.FLOAT),
    Output("c_kv", TensorType.FLOAT),
    Attr("epsilon", float, 1e-5),
    Attr("cache_mode", str, "Norm", choices=("Norm", "PA", "PA_BNSD", "PA_NZ", "PA_BLK_BNSD", "PA_BLK_NZ")),
    Attr("is_output_kv", bool, False, inert=True),  # it only tells whether the last two outputs are defined
    infer=_caches_and_rows,
    widen=False,
    kind="normalisation",
    switched_off=_unless_asked,
)
def kv_rms_norm_rope_cache(*inputs: Any, epsilon: float, cache_mode: str, site: Site) -> tuple[Array, ...]:
    """Normalise the front of `kv` into `ckv_cache`, and rotate its rest, as InterleaveRope, into `k_cache`.

    With `v`, all of `kv` is normalised, its front is rotated, and it goes to `k_cache`, `v` to the other.
    `index` has positions in the mode `Norm`, each block's first slot in the `BLK` modes, and else slots.
    An int8 cache gets `value * scale + offset`, rounded. That the offset comes before the rounding is not
    confirmed: Huawei's reference takes none.
    """
    kv, gamma, cos, sin = (as_floats(x, site) for x in inputs[:4])
    k_cache, ckv_cache, k_scale, c_scale, k_offset, c_offset, v = inputs[5:]
    found = _latent_placements(*inputs, cache_mode=cache_mode)
    if v is None:
        latent = normalised(kv[..., : len(gamma)], gamma, epsilon, "gamma")
        key = rope(kv[..., len(gamma) :], cos, sin, "interleave-half")
    else:
        if v.shape[:-1] != kv.shape[:-1]:
            raise GeError(f"v has shape {list(v.shape)}, but must have the tokens of kv, {list(kv.shape)}")
        latent, key, width = as_floats(v, site), normalised(kv, gamma, epsilon, "gamma"), cos.shape[-1]
        key[..., :width] = rope(key[..., :width], cos, sin, "interleave-half")

    def by_token(x: Array) -> Array:
        return x.swapaxes(1, 2).reshape(x.shape[0] * x.shape[2], x.shape[1], x.shape[3])

    k_rows = as_stored(by_token(key), k_cache, k_scale, k_offset, "k_rope_scale")
    c_rows = as_stored(by_token(latent), ckv_cache, c_scale, c_offset, "c_kv_scale")
    return found["k_cache"].write(k_cache, k_rows), found["ckv_cache"].write(ckv_cache, c_rows), key, latent


@reg_op(
    "Cmo",
    Input("src", TensorType.ALL),
    Attr("max_size", int, inert=True),
    Attr("type", int, 6, inert=True),
    Attr("offset", int, 0, inert=True),
    infer=lambda src: [],
    widen=False,
    kind="other",
)
def cmo(src: Array) -> None:
    """Do nothing. An NPU prefetches `src` into its cache."""
