"""Summing the experts' results for each token, which undoes the routing."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked
from .operands import as_shape, matrix_dims

FAMILY = "experts"
_FLOAT, _INT32 = TensorType.FLOAT, DataType.DT_INT32


def _shape(*, site: Site) -> tuple[int, int]:
    x, scales = site.input("expanded_x"), site.input("scales")
    if x.has_rank and x.rank not in (2, 3):
        raise GeError(f"expanded_x is {x}, but must be [rows, width] or [experts, capacity, width]")
    tokens = matrix_dims(scales, "scales")[0] if scales else site.input("expanded_row_idx").size
    return tokens, x.dims[-1] if x.has_rank else UNKNOWN_DIM


_EXPANDED_X = Input("expanded_x", _FLOAT)
_ROWS = Input(
    "expanded_row_idx", _INT32, holds.Index(lambda site: math.prod(site.input("expanded_x").dims[:-1]))
)
_EXPERTS = holds.Index(lambda site: (site.input("bias") or Spec(_INT32, (1,))).dims[0])


@reg_op(
    "MoeFinalizeRoutingV2",
    *(_EXPANDED_X, _ROWS, *(OptionalInput(name, _FLOAT) for name in ("x1", "x2", "bias", "scales"))),
    OptionalInput("expert_idx", _INT32, _EXPERTS),
    Output("y", _FLOAT),
    Attr("drop_pad_mode", int, 0, choices=range(4)),
    infer=infer.shaped(_shape),
    kind="other",
)
def finalize_routing_v2(
    expanded_x: Array,
    rows: Array,
    x1: Array | None,
    x2: Array | None,
    bias: Array | None,
    scales: Array | None,
    experts: Array | None,
    *,
    drop_pad_mode: int,
) -> Array:
    """`x1 + x2`, plus the sum over each token's choices of `scales * (its row + its expert's bias)`.

    `expanded_row_idx` is column-major for `drop_pad_mode` 0 and 1, and row-major for 2 and 3. Without
    `scales` each token has one choice. The row -1 is zeros. It still gets its bias, as in Huawei's reference;
    the bfloat16 kernel seems to leave that out.
    """
    (tokens, choices), width = (rows.size, 1) if scales is None else scales.shape, expanded_x.shape[-1]
    table = expanded_x.reshape(math.prod(expanded_x.shape[:-1]), width)
    if rows.size != tokens * choices:
        raise GeError(f"expanded_row_idx has {rows.size} entries, but scales has {tokens} by {choices}")
    if (rows != -1).any():
        checked(rows * (rows != -1), len(table), axis=0, name="expanded_row_idx", of="expanded_x", wrap=False)
    rows = rows.reshape(choices, tokens) if drop_pad_mode < 2 else rows.reshape(tokens, choices).T
    if bias is not None:
        bias = as_shape(bias, (*bias.shape[:1], width), "bias")
        experts = as_shape(experts, (tokens, choices), "expert_idx")
        experts = checked(experts, len(bias), axis=0, name="expert_idx", of="bias", wrap=False)
    y = np.zeros((tokens, width), table.dtype)
    for name, skip in (("x1", x1), ("x2", x2)):
        y += 0 if skip is None else as_shape(skip, y.shape, name)
    for choice, chosen in enumerate(rows):
        term = np.zeros_like(y)
        term[chosen >= 0] = table[chosen[chosen >= 0]]
        if bias is not None and experts is not None:
            term += bias[experts[:, choice]]
        y += term if scales is None else term * scales[:, choice, None]
    return y


@reg_op(
    "MoeFinalizeRouting",
    *(_EXPANDED_X, Input("x1", _FLOAT), OptionalInput("x2", _FLOAT), Input("bias", _FLOAT)),
    *(Input("scales", _FLOAT), _ROWS, Input("expanded_expert_idx", _INT32, _EXPERTS)),
    Output("y", _FLOAT),
    infer=infer.shaped(_shape),
    kind="other",
)
def finalize_routing(
    expanded_x: Array, x1: Array, x2: Array | None, bias: Array, scales: Array, rows: Array, experts: Array
) -> Array:
    """MoeFinalizeRoutingV2 with column-major numbers. The experts are [tokens, choices], and not sorted."""
    return finalize_routing_v2(expanded_x, rows, x1, x2, bias, scales, experts, drop_pad_mode=0)
