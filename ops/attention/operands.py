"""Reading a node of any of the four attention types as one `Attention` for each sequence.

Inputs and attributes go by the names that FusedInferAttentionScore has for them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Site, infer

from .blockwise import UNLIMITED, Attention, Visibility
from .sequences import Sizes, Span, Tokens, as_bsnd, from_nz, lengths_of, paged, spans_of, unpaged

_SYNONYMS = {
    "scale_value": "scale",
    "head_num": "num_heads",
    "pre_tockens": "pre_tokens",
    "next_tockens": "next_tokens",
    "actual_seq_qlen": "actual_seq_lengths",
    "actual_seq_kvlen": "actual_seq_lengths_kv",
}
_DEFAULTS = {"sparse_mode": 0, "pre_tokens": UNLIMITED, "next_tokens": UNLIMITED, "block_size": 0}
_FIXED_MASK = (2048, 2048)  # what the causal and band modes take in place of a real mask
# For each antiquant mode, the axes of a scale. P is the block of a paged cache.
_SCALE_AXES = {0: "ND", 1: "BS", 2: "N", 3: "BNS", 4: "PS", 5: "PNS"}


class Operands:
    """A node's attributes and inputs. The inputs are `Spec`s for a shape rule, and arrays for a kernel."""

    def __init__(self, inputs: Sequence[Any], site: Site) -> None:
        self.type = site.node.type
        synonyms = dict(_SYNONYMS)
        if self.type == "IncreFlashAttention":
            synonyms["actual_seq_lengths"] = "actual_seq_lengths_kv"
        self._own_names = {synonyms.get(name, name): name for name in site.operator.input_index}
        self.attrs: dict[str, Any] = _DEFAULTS | {
            synonyms.get(name, name): value for name, value in site.attrs.items()
        }
        given = dict(zip(self._own_names, inputs, strict=True))
        self.query = given.pop("query")
        self._lists = {
            name: x if isinstance(x := given.pop(name), list) else [x] for name in ("key", "value")
        }
        # An empty tensor stands for an absent one.
        self._optional = {name: x for name, x in given.items() if x is not None and x.size}
        self.layout, _, output_layout = self.attrs["input_layout"].partition("_")
        self.output_layout = output_layout or self.layout
        self.heads = self.attrs["num_heads"]
        if self.heads < 1 or self.attrs.get("num_key_value_heads", 0) < 0:
            raise GeError("the numbers of heads must be positive")
        if not all(self._lists.values()):
            raise GeError("key and value each need a tensor")

    def get(self, name: str) -> Any:
        return self._optional.get(name)

    def query_sizes(self) -> Sizes:
        return Sizes.of(_dims(self.query), self.layout, self.heads, "query")

    def key_heads(self) -> int:
        if "num_key_value_heads" in self.attrs:
            return int(self.attrs["num_key_value_heads"] or self.heads)
        dims, width = _dims(self._lists["key"][0]), self.query_sizes().width
        if "N" in self.layout:
            return Sizes.of(dims, self.layout, UNKNOWN_DIM, "key").heads
        joined = Sizes.of(dims, self.layout, 1, "key").width
        return UNKNOWN_DIM if UNKNOWN_DIM in (joined, width) else joined // max(width, 1)

    def sizes(self, name: str) -> Sizes:
        """Those of the first key or value. The batch and the length of a paged cache are those of blocks."""
        dims = _dims(self._lists[name][0])
        if self.get("block_table") is not None and len(dims) == 5:
            dims = (*dims[:2], dims[3], infer.product(dims[2::2]))
        return Sizes.of(dims, self._stored_layout(dims), self.key_heads(), name)

    def output_sizes(self) -> Sizes:
        return self.query_sizes()._replace(width=self.sizes("value").width)

    def _stored_layout(self, dims: Sequence[int]) -> str:
        if self.get("block_table") is None:
            return str(self.layout)
        if len(dims) == 4 and dims[1] == self.attrs["block_size"] != dims[2] == self.key_heads():
            return "BSND"
        return "BNSD" if len(dims) >= 4 else "BSH"

    def spans(self) -> list[Span]:
        """Each sequence's place among the queries."""
        sizes, port = self.query_sizes(), "actual_seq_lengths"
        if self.type == "IncreFlashAttention" and sizes.length != 1:
            raise GeError(f"query has {sizes.length} tokens for each sequence, but must have one")
        lengths = None if self._is_single_token() else self._lengths(port)
        return spans_of(sizes, self.layout, lengths, self._own_names.get(port, port))

    def attentions(self) -> Iterator[tuple[Span, Attention]]:
        spans = self.spans()
        queries, keys = [self._queries("query", self.query, spans)], [self._dequantised("key", spans)]
        values = self._dequantised("value", spans)
        if (rope := self.get("query_rope")) is not None:
            queries.append(self._queries("query_rope", rope, spans))
        if self.get("key_rope") is not None:
            keys.append(self._key_rope(keys[0], spans))
        for at, span in enumerate(spans):
            parts = [each[at] for each in queries], [each[at] for each in keys]
            visibility = self._visibility(at, len(spans), span.length, values[at].length)
            yield span, Attention(*parts, values[at], self.attrs["scale"], visibility)

    def _lengths(self, port: str) -> Any:
        """FlashAttentionScore's running totals may end in zeros, for sequences that take no part."""
        lengths = self.get(port)
        if lengths is None or self.type != "FlashAttentionScore" or "T" not in self.layout:
            return lengths
        count = len(np.trim_zeros(lengths.ravel(), "b"))
        return np.concatenate([lengths.ravel()[:count], np.full(lengths.size - count, lengths.max())])

    def _is_single_token(self) -> bool:
        """Whether the NPU takes its kernel for decoding."""
        decodes = self.type in ("FusedInferAttentionScore", "IncreFlashAttention")
        return decodes and "T" not in self.layout and self.query_sizes().length == 1

    def _queries(self, name: str, x: Array, spans: list[Span]) -> list[Tokens]:
        x, scale, sizes = (
            as_bsnd(x, self.layout, self.heads, name),
            self.get("dequant_scale_query"),
            self.query_sizes(),
        )
        if x.shape[:3] != sizes[:3]:
            raise GeError(f"{name} must have the shape of query, but for the size of a head")
        if _is_quantised(self.query) != (scale is not None):
            raise UnsupportedError("a quantised query and the input 'dequant_scale_query' must come together")
        if scale is None:
            return [Tokens.of(x[span]) for span in spans]
        shape = sizes._replace(width=1).shape(self.layout)
        if scale.size != infer.product(shape):
            raise GeError(f"dequant_scale_query has shape {list(scale.shape)}, but query calls for {shape}")
        scale = as_bsnd(scale.reshape(shape), self.layout, self.heads, "dequant_scale_query")
        return [replace(Tokens.of(x[span]), scale=Tokens.of(scale[span])) for span in spans]

    def _stored(self, name: str, count: int) -> list[Tokens]:
        """The sequences of key, value or key_rope."""
        tensors, heads = self._lists.get(name) or [self.get(name)], self.key_heads()
        lengths, lengths_name = self._lengths(port := "actual_seq_lengths_kv"), self._own_names[port]
        views = [
            from_nz(x)
            if x.ndim == 5 and self.get("block_table") is not None
            else as_bsnd(x, self._stored_layout(x.shape), heads, name)
            for x in tensors
        ]
        if len(views) > 1:
            if self.get("block_table") is not None or "T" in self.layout or any(len(x) != 1 for x in views):
                raise GeError(f"as a list, {name} must have one unpaged sequence in each tensor")
            each = [None] * count if lengths is None else lengths_of(lengths, count, UNLIMITED, lengths_name)
            sequences = [
                unpaged(x, self.layout, None if length is None else np.array(length), lengths_name)[0]
                for x, length in zip(views, each, strict=False)
            ]
        elif self.get("block_table") is not None:
            if self.attrs["block_size"] not in (0, size := views[0].shape[1]):
                raise GeError(f"block_size is {self.attrs['block_size']}, but {name} has blocks of {size}")
            return paged(views[0], self.get("block_table"), lengths, count, lengths_name)
        else:
            sequences = unpaged(views[0], self.layout, lengths, lengths_name)
        if (found := len(views) if len(views) > 1 else len(sequences)) != count:
            raise GeError(f"{name} has {found} sequences, but query has {count}")
        return sequences

    def _dequantised(self, name: str, spans: list[Span]) -> list[Tokens]:
        sequences, terms = self._stored(name, len(spans)), {}
        for term in ("scale", "offset"):
            port, mode = f"{name}_antiquant_{term}", self.attrs.get(f"{name}_antiquant_mode", 0)
            if (x := self.get(port)) is None and (both := self.get(port := f"antiquant_{term}")) is not None:
                if both.shape[:1] != (2,):
                    raise GeError(f"{port} has shape {list(both.shape)}, but needs a first axis of 2")
                x, mode = both[int(name == "value"), ...], self.attrs.get("antiquant_mode", 0)
            if x is not None:
                terms[term] = self._for_each_token(x, mode, sequences, port)
        if _is_quantised(self._lists[name][0]) != bool(terms) or terms.keys() == {"offset"}:
            raise GeError(f"a quantised {name} and its antiquant scale must come together")
        return [
            replace(tokens, **{term: each[at] for term, each in terms.items()})  # type: ignore[arg-type]
            for at, tokens in enumerate(sequences)
        ]

    def _key_rope(self, keys: list[Tokens], spans: list[Span]) -> list[Tokens]:
        sequences, port = self._stored("key_rope", len(spans)), "key_rope_antiquant_scale"
        if _is_quantised(self.get("key_rope")) != (self.get(port) is not None):
            raise GeError(f"a quantised key_rope and the input {port!r} must come together")
        if self.get(port) is not None:
            scales: Sequence[Tokens | None] = self._for_each_token(self.get(port), 0, sequences, port)
        elif _is_quantised(self.query):
            # The NPU adds the two products before it scales them.
            scales = [key.scale for key in keys]
            if any(key.offset or (key.scale and key.scale.width > 1) for key in keys):
                raise UnsupportedError(
                    "with a quantised query, key cannot have offsets, or scales by channel"
                )
        else:
            return sequences
        return [replace(tokens, scale=scale) for tokens, scale in zip(sequences, scales, strict=True)]

    def _for_each_token(self, x: Array, mode: int, sequences: list[Tokens], name: str) -> list[Tokens]:
        """A scale or an offset, as tokens beside those of each sequence."""
        if not sequences:
            return []
        first, axes = sequences[0], "" if x.size == 1 and mode in (0, 2) else _SCALE_AXES[mode]
        is_paged = self.get("block_table") is not None
        if ("P" in axes and not is_paged) or ("B" in axes and "T" in self.layout and not is_paged):
            raise UnsupportedError(f"{name} has the antiquant mode {mode}, which needs a paged cache here")
        longest = max(tokens.length for tokens in sequences)
        dims = {"B": len(sequences), "P": len(first.blocks), "N": first.heads, "D": first.width}
        # A scale for each token may have room for more tokens than there are.
        room = (
            x.shape[-2]
            if x.ndim > len(axes) > 1 and x.shape[-1] == 1 < longest
            else max(x.shape[-1:], default=0)
        )
        dims["S"] = first.blocks.shape[1] if "P" in axes else max(longest, room)
        if x.size != infer.product(shape := [dims[axis] for axis in axes]):
            raise GeError(
                f"{name} has shape {list(x.shape)}, but the antiquant mode {mode} calls for {shape}"
            )
        x = x.reshape([dims[axis] if axis in axes else 1 for axis in ("P" if "P" in axes else "B") + "NSD"])
        x = x.swapaxes(1, 2)
        if "P" in axes:
            return [replace(tokens, blocks=x) for tokens in sequences]
        x = np.broadcast_to(x, (len(sequences), max(longest, x.shape[1]), *x.shape[2:]))
        return [*map(Tokens.of, x)]

    def _visibility(self, at: int, count: int, queries: int, keys: int) -> Visibility:
        """That of sequence `at` of `count`, which has these numbers of queries and keys."""
        mode, mask, lead = self.attrs["sparse_mode"], self.get("atten_mask"), keys - queries
        before, after = self.attrs["pre_tokens"], self.attrs["next_tokens"]
        if mask is None and (mode < 2 or self.type == "FlashAttentionScore"):
            return Visibility()
        if self._is_single_token() and self.get("query_rope") is None:
            rows = (1, count) if mask is None or mask.ndim == 2 else (1,)
            if mask is None or (mode > 1 and (mask.shape[-2:] == _FIXED_MASK or _rows(mask) not in rows)):
                return Visibility()
            mode = 1
        match mode:
            case 0:
                return Visibility(before, after, mask=self._mask(at, count, queries, keys))
            case 1:
                return Visibility(mask=self._mask(at, count, queries, keys))
            case 2 | 3:
                return Visibility(after=lead if mode == 3 else 0)
            case 4:
                return Visibility(before - lead, after + lead)
        if (prefix := self.get("prefix")) is None:
            raise GeError(f"sparse_mode {mode} needs the input 'prefix'")
        return Visibility(after=lead, prefix=lengths_of(prefix, count, UNLIMITED, "prefix")[at])

    def _mask(self, at: int, count: int, queries: int, keys: int) -> Array:
        mask = given = self.get("atten_mask")
        if mask.ndim == 2 and self._is_single_token():
            mask = mask[:, None]
        mask = mask[None, None] if mask.ndim == 2 else mask[:, None] if mask.ndim == 3 else mask
        if not (
            mask.ndim == 4
            and (len(mask) == 1 or len(mask) >= count)
            and mask.shape[1] in (1, self.heads)
            and mask.shape[2] >= queries
            and mask.shape[3] >= keys
        ):
            raise GeError(
                f"atten_mask has shape {list(given.shape)}, but this sparse_mode "
                f"needs it to cover {queries} queries and {keys} keys, for one sequence or all {count}"
            )
        return np.asarray(mask[at % len(mask)])


def _dims(x: Any) -> tuple[int, ...]:
    return tuple(x.shape if isinstance(x, np.ndarray) else x.dims)


def _rows(mask: Array) -> int:
    return int(mask.shape[-2]) if mask.ndim > 1 else 1


def _is_quantised(x: Array) -> bool:
    return dtypes.is_integer(dtypes.from_numpy(x.dtype))
