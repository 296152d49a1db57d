"""The four fused attention operators, which differ in their names for things and in what they leave out."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from ge.error import UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import (
    Attr,
    DynamicInput,
    Input,
    OptionalInput,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)
from ge.registry.traits import unless

from .._shared.quantisation import optional_floats
from .blockwise import Attention, Results, attend
from .operands import Operands
from .sequences import as_bsnd, working_type

Attend: TypeAlias = Callable[[Attention, Results, Site], None]

_QUERY = TensorType(TensorType.FLOAT, DataType.DT_INT8)
_STORED = TensorType(_QUERY, DataType.DT_INT4)
_MASK = TensorType(DataType.DT_BOOL, DataType.DT_INT8, DataType.DT_UINT8)
_NOT_IMPLEMENTED = TensorType(TensorType.ALL)  # any type, so that the error is about the port
_TORCH_TYPES = {5: DataType.DT_FLOAT16, 15: DataType.DT_BF16}  # out_dtype has PyTorch's numbers
_ALL_TOKENS = 2**31 - 1
_STATISTIC_COPIES = 8  # the NPU fills 32 bytes with each number
_LAYOUTS = (
    *("BSH", "BSND", "BNSD", "NSD", "TND", "NTD", "BNSD_BSND", "BSH_BNSD", "BSND_BNSD"),
    *("BSH_NBSD", "BSND_NBSD", "BNSD_NBSD", "TND_NTD", "NTD_TND"),
)
_INNER_PRECISE = range(4)  # 2 and 3 promise zeros for a query that sees nothing


def _refused(*names: str) -> list[Input]:
    return [OptionalInput(name, _NOT_IMPLEMENTED) for name in names]


def _operands(site: Site, *, as_arrays: bool = False) -> Operands:
    def each(spec: Any) -> Any:
        return [*map(each, spec)] if isinstance(spec, list) else spec and (spec.value if as_arrays else spec)

    return Operands([each(site.input(name)) for name in site.operator.input_index], site)


def _key_room(site: Site) -> int:
    operands = _operands(site)
    table = operands.get("block_table")
    return operands.sizes("key").length * int(1 if table is None else table.dims[-1])


# Running totals are valid as plain lengths too, so they serve every layout.
_QUERY_LENGTHS = holds.Index(lambda site: _operands(site).query_sizes().length, groups="totals")
_KEY_LENGTHS = holds.Index(_key_room, groups="totals")
_BLOCKS = holds.Index(lambda site: _operands(site).sizes("key").batch)


def _unspecified_rows(operands: Operands) -> Array:
    """Booleans [B, S, N, 1]: the tokens after the last sequence along T, and the rows that a mask empties."""
    rows = np.full((*operands.query_sizes()[:3], 1), "T" in operands.layout)
    for span, attention in operands.attentions():
        is_open = attention.visibility.mask is not None and attention.values.length
        rows[span] = (
            attention.sees_nothing()[..., None] if is_open and operands.attrs["inner_precise"] < 2 else False
        )
    return rows


def _unspecified_output(site: Site) -> Array:
    operands = _operands(site, as_arrays=True)
    mask = np.empty(operands.output_sizes().shape(operands.output_layout), bool)
    as_bsnd(mask, operands.output_layout, operands.heads, "attention_out")[...] = _unspecified_rows(operands)
    return mask


def _unspecified_statistic(site: Site) -> Array:
    operands = _operands(site, as_arrays=True)
    return _as_statistic(_unspecified_rows(operands)[..., 0], operands)


_OUTPUT = Output("attention_out", TensorType.FLOAT, holds.UndefinedWhere(_unspecified_output))


def _statistic(name: str) -> Output:
    return Output(name, TensorType.FLOAT, holds.UndefinedWhere(_unspecified_statistic))


def _as_statistic(x: Array, operands: Operands) -> Array:
    """A number for each row [B, S, N], as [T, N, 1] or [B, N, S, 1]."""
    if "T" not in operands.layout:
        return x.swapaxes(1, 2)[..., None]
    if operands.type == "FlashAttentionScore":
        x = x.copy()
        for span in operands.spans():
            x[span] = x[span].T.reshape(span.length, operands.heads)
    return x[0, ..., None]


def _output_spec(*, site: Site) -> Spec:
    for port in site.operator.inputs:
        if port.types is _NOT_IMPLEMENTED and (spec := site.input(port.name)) and spec.size:
            raise UnsupportedError(f"input {port.name!r} is connected, but is not implemented")
    operands = _operands(site)
    if (dtype := operands.query.dtype) is DataType.DT_INT8:
        rope = operands.get("query_rope")
        if (asked := site.attrs.get("out_dtype", 0)) and asked not in _TORCH_TYPES:
            raise UnsupportedError(f"out_dtype is {asked}, but must be 5 for float16 or 15 for bfloat16")
        dtype = _TORCH_TYPES.get(asked, rope.dtype if rope else DataType.DT_FLOAT16)
    with suppress(infer.NotKnown):
        return Spec(dtype, tuple(operands.output_sizes().shape(operands.output_layout)))
    return Spec(dtype)


def _statistic_spec(site: Site, copies: int) -> Spec:
    operands = _operands(site)
    with suppress(infer.NotKnown):
        sizes = operands.query_sizes()._replace(width=copies)
        return Spec(DataType.DT_FLOAT, tuple(sizes.shape("TND" if "T" in operands.layout else "BNSD")))
    return Spec(DataType.DT_FLOAT)


def _attended(operands: Operands, site: Site, attend: Attend) -> tuple[Array, Array, Array]:
    """The output, and the maximum and the sum of each row's softmax."""
    sizes, floats = operands.output_sizes(), dtypes.to_numpy(working_type(site))
    output = np.zeros(sizes.shape(operands.output_layout), dtypes.to_numpy(_output_type(site)))
    maximum, total = np.full(sizes[:3], -np.inf, floats), np.zeros(sizes[:3], floats)
    rows = as_bsnd(output, operands.output_layout, operands.heads, "attention_out")
    for span, attention in operands.attentions():
        attend(attention, Results(rows[span], maximum[span], total[span]), site)
    return output, _as_statistic(maximum, operands), _as_statistic(total, operands)


def _output_type(site: Site) -> DataType:
    slot = site.operator.outputs.index(_OUTPUT)
    return site.outputs[slot].dtype if slot < len(site.outputs) else working_type(site)


def _with_lse(*, softmax_lse_flag: bool, site: Site) -> list[Spec]:
    return [
        _output_spec(site=site),
        _statistic_spec(site, 1) if softmax_lse_flag else Spec(DataType.DT_FLOAT, (0,)),
    ]


@reg_op(
    "FusedInferAttentionScore",
    Input("query", _QUERY),
    DynamicInput("key", _STORED),
    DynamicInput("value", _STORED),
    *_refused("pse_shift"),
    OptionalInput("atten_mask", _MASK),
    OptionalInput("actual_seq_lengths", TensorType.INDEX, _QUERY_LENGTHS),
    OptionalInput("actual_seq_lengths_kv", TensorType.INDEX, _KEY_LENGTHS),
    *_refused("dequant_scale1", "quant_scale1", "dequant_scale2", "quant_scale2", "quant_offset2"),
    *optional_floats("antiquant_scale", "antiquant_offset"),
    OptionalInput("block_table", TensorType.INDEX, _BLOCKS),
    *_refused("query_padding_size", "kv_padding_size"),
    *optional_floats("key_antiquant_scale", "key_antiquant_offset"),
    *optional_floats("value_antiquant_scale", "value_antiquant_offset"),
    *_refused("key_shared_prefix", "value_shared_prefix", "actual_shared_prefix_len"),
    OptionalInput("query_rope", TensorType.FLOAT),
    OptionalInput("key_rope", _QUERY),
    *optional_floats("key_rope_antiquant_scale", "dequant_scale_query"),
    *_refused("learnable_sink", "q_start_idx", "kv_start_idx"),
    _OUTPUT,
    _statistic("softmax_lse"),
    Attr("num_heads", int),
    Attr("scale", float, 1.0),
    Attr("pre_tokens", int, _ALL_TOKENS),
    Attr("next_tokens", int, _ALL_TOKENS),
    Attr("input_layout", str, "BSH", choices=_LAYOUTS),
    Attr("num_key_value_heads", int, 0),
    Attr("sparse_mode", int, 0, choices=range(5)),
    Attr("inner_precise", int, 0, choices=_INNER_PRECISE),
    Attr("block_size", int, 0),
    Attr("antiquant_mode", int, 0, choices=range(6)),
    Attr("softmax_lse_flag", bool, False),
    Attr("key_antiquant_mode", int, 0, choices=range(6)),
    Attr("value_antiquant_mode", int, 0, choices=range(6)),
    Attr("query_quant_mode", int, 0, choices=(0, 3)),
    Attr("pse_type", int, 0, inert=True),  # it describes pse_shift
    Attr("out_dtype", int, 0),  # it counts only for an int8 query
    infer=_with_lse,
    widen=False,
    kind="other",
    switched_off=unless(softmax_lse="softmax_lse_flag"),
)
def fused_infer_attention_score(
    *inputs: Any, site: Site, attend: Attend = attend, **attrs: Any
) -> tuple[Array, Array]:
    """`softmax(scale * (query @ key.T + query_rope @ key_rope.T)) @ value`, with any kind of cache.

    A query that is padding, or sees no key, gives zeros and a `softmax_lse` of inf.

    Not confirmed on an NPU: in mode 0 both the mask and the band hide, where they disagree; in modes 2 to 4
    the mask may be absent; the scales of an int8 query and key also multiply the product of the rope parts.
    An NPU probably rounds the probabilities to the input type, and this does not.
    """
    output, maximum, total = _attended(Operands(inputs, site), site, attend)
    if not attrs["softmax_lse_flag"]:
        return output, np.zeros(0, np.float32)
    return output, np.where(total == 0, np.inf, maximum + np.log(np.where(total == 0, 1, total)))


@reg_op(
    "PromptFlashAttention",
    Input("query", _QUERY),
    Input("key", _QUERY),
    Input("value", _QUERY),
    *_refused("pse_shift"),
    OptionalInput("atten_mask", _MASK),
    OptionalInput("actual_seq_lengths", TensorType.INDEX, _QUERY_LENGTHS),
    OptionalInput("actual_seq_lengths_kv", TensorType.INDEX, _KEY_LENGTHS),
    *_refused("deq_scale1", "quant_scale1", "deq_scale2", "quant_scale2", "quant_offset2"),
    _OUTPUT,
    Attr("num_heads", int),
    Attr("scale_value", float, 1.0),
    Attr("pre_tokens", int, 214748647),  # as in the prototype, which dropped a digit
    Attr("next_tokens", int, 0),
    Attr("input_layout", str, "BSH", choices=_LAYOUTS),
    Attr("num_key_value_heads", int, 0),
    Attr("sparse_mode", int, 0, choices=range(5)),
    Attr("inner_precise", int, 1, choices=_INNER_PRECISE),
    infer=_output_spec,
    widen=False,
    kind="other",
)
def prompt_flash_attention(*inputs: Any, site: Site, attend: Attend = attend, **attrs: Any) -> Array:
    """FusedInferAttentionScore without caches. `next_tokens` is 0 by default, so a mask implies causality."""
    return _attended(Operands(inputs, site), site, attend)[0]


@reg_op(
    "IncreFlashAttention",
    Input("query", _QUERY),
    DynamicInput("key", _STORED),
    DynamicInput("value", _STORED),
    *_refused("pse_shift"),
    OptionalInput("atten_mask", _MASK),
    OptionalInput("actual_seq_lengths", TensorType.INDEX, _KEY_LENGTHS),
    *_refused("dequant_scale1", "quant_scale1", "dequant_scale2", "quant_scale2", "quant_offset2"),
    *optional_floats("antiquant_scale", "antiquant_offset"),
    OptionalInput("block_table", TensorType.INDEX, _BLOCKS),
    *_refused("kv_padding_size"),
    _OUTPUT,
    Attr("num_heads", int),
    Attr("scale_value", float, 1.0),
    Attr("input_layout", str, "BSH", choices=("BSH", "BSND", "BNSD")),
    Attr("num_key_value_heads", int, 1),
    Attr("block_size", int, 0),
    Attr("inner_precise", int, 1, choices=_INNER_PRECISE),
    infer=_output_spec,
    widen=False,
    kind="other",
)
def incre_flash_attention(*inputs: Any, site: Site, attend: Attend = attend, **attrs: Any) -> Array:
    """FusedInferAttentionScore for one query in each sequence. `actual_seq_lengths` are those of the keys."""
    return _attended(Operands(inputs, site), site, attend)[0]


def _with_statistics(*, site: Site) -> list[Spec]:
    output = _output_spec(site=site)
    return [*[_statistic_spec(site, _STATISTIC_COPIES)] * 2, output.like(shape=(0, 0, 0, 0)), output]


@reg_op(
    "FlashAttentionScore",
    Input("query", TensorType.FLOAT),
    Input("key", TensorType.FLOAT),
    Input("value", TensorType.FLOAT),
    *_refused("real_shift", "drop_mask", "padding_mask"),
    OptionalInput("atten_mask", _MASK),
    OptionalInput("prefix", TensorType.INDEX, holds.Index(_key_room)),
    OptionalInput("actual_seq_qlen", TensorType.INDEX, _QUERY_LENGTHS),
    OptionalInput("actual_seq_kvlen", TensorType.INDEX, _KEY_LENGTHS),
    OptionalInput("q_start_idx", TensorType.INDEX, holds.RESERVED),
    OptionalInput("kv_start_idx", TensorType.INDEX, holds.RESERVED),
    _statistic("softmax_max"),
    _statistic("softmax_sum"),
    Output("softmax_out", TensorType.FLOAT, holds.UNDEFINED),
    _OUTPUT,
    Attr("scale_value", float, 1.0),
    Attr("keep_prob", float, 1.0, choices=(1.0,)),
    Attr("pre_tockens", int, _ALL_TOKENS),
    Attr("next_tockens", int, _ALL_TOKENS),
    Attr("head_num", int),
    Attr("input_layout", str, choices=("BSH", "SBH", "BSND", "BNSD", "TND")),
    Attr("inner_precise", int, 0, choices=_INNER_PRECISE),
    Attr("sparse_mode", int, 0, choices=range(7)),
    Attr("pse_type", int, 1, inert=True),  # it describes real_shift
    infer=_with_statistics,
    widen=False,
    kind="other",
)
def flash_attention_score(
    *inputs: Any, site: Site, attend: Attend = attend, **attrs: Any
) -> tuple[Array, ...]:
    """The attention for training, without dropout. It first gives the maximum and the sum of each softmax.

    Without a mask every key is visible, whatever the mode. Modes 5 and 6 are mode 3, with the first `prefix`
    keys visible too. Along T the statistics have the shape [T, N, 8], but each sequence's are stored head
    by head, as in Huawei's kernel. The running totals may end in zeros, for sequences that take no part.
    """
    operands = Operands(inputs, site)
    for name in ("q_start_idx", "kv_start_idx"):
        if (start := operands.get(name)) is not None and start.any():
            raise UnsupportedError(f"input {name!r} is {start.tolist()}, but only 0 is implemented")
    output, *statistics = _attended(operands, site, attend)
    return (
        *(x.repeat(_STATISTIC_COPIES, -1) for x in statistics),
        np.zeros((0, 0, 0, 0), output.dtype),
        output,
    )
