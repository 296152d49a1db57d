"""The product of some rows with one weight matrix, in every mix of types that the fused operators take."""

from typing import NamedTuple

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import Site, TensorType

from .._shared.quantisation import along, as_working_floats, refuse, rounded_to, scaled, shifted, widened
from ..math.matrix import multiply
from ..quant.microscaling import MX_BLOCK, unpaired
from ..quant.quantised_matmul import QUANTISED_FACTOR, by_blocks, scaled_sums
from .operands import as_shape

FACTOR = TensorType.FLOAT | QUANTISED_FACTOR
_FLOAT8_BLOCK = 128


class Parameters(NamedTuple):
    """What goes with one weight matrix. Each is None if it is absent."""

    bias: Array | None = None
    scale: Array | None = None
    offset: Array | None = None
    antiquant_scale: Array | None = None
    antiquant_offset: Array | None = None
    per_token_scale: Array | None = None

    def allow(self, form: str, *names: str) -> None:
        refuse(f"for {form}", **{name: x for name, x in self._asdict().items() if name not in names})


def product(
    x: Array, weight: Array, given: Parameters, types: tuple[DataType, DataType], site: Site, group: int = 0
) -> Array:
    """`x @ weight` with its scales and bias, before it is rounded to a float result.

    `types` are those of the factors before widening. `group` is the size of the groups of `antiquant_scale`,
    or 0 for equal ones.
    """
    x, weight = widened(x, site), widened(weight, site)
    given = Parameters(*(None if each is None else widened(each, site) for each in given))
    has_floats = [dtypes.is_float(each) for each in types]
    if has_floats == [False, True]:
        raise UnsupportedError("a product of integers with a weight of floats is not implemented")
    if given.antiquant_scale is not None or has_floats == [True, False]:
        return _with_quantised_weight(x, weight, given, types[0], site, group)
    if types[1] is DataType.DT_INT4:
        return _with_int4_weight(x, weight, given, types[0], site)
    given.allow("these types", "bias", "scale", "per_token_scale")
    if given.scale is None and has_floats[0]:
        return shifted(scaled(x @ weight, given.per_token_scale, "per_token_scale", 0), given.bias, "bias")
    if given.scale is None and site.output.dtype is not DataType.DT_INT32:
        raise GeError("input 'scale' is absent, but integers need it unless the result is int32")
    scale = np.ones(()) if given.scale is None else given.scale
    if given.per_token_scale is not None and min(given.per_token_scale.ndim, scale.ndim) > 1:
        return shifted(_by_blocks(x, weight, given.per_token_scale, scale, site), given.bias, "bias")
    if site.output.dtype is DataType.DT_INT32:
        refuse("for an int32 result", per_token_scale=given.per_token_scale)
    bias = None if given.bias is None else along(weight, -1, given.bias, "bias")
    return scaled_sums(
        multiply(x, weight), scale, None, bias, given.per_token_scale, site=site, cuts_scale=False
    )


def _with_quantised_weight(
    x: Array, weight: Array, given: Parameters, narrow: DataType, site: Site, group: int
) -> Array:
    given.allow("floats with a quantised weight", "bias", "antiquant_scale", "antiquant_offset")
    if given.antiquant_scale is None or narrow not in TensorType.FLOAT:
        raise GeError(
            "input 'antiquant_scale' must be given exactly when x is float and the weight quantised"
        )

    def spread(parameter: Array, name: str) -> Array:
        if parameter.ndim == 2 and len(parameter) > 1:
            return by_blocks(parameter, weight.shape, (group, 1), name)
        return along(weight, -1, parameter, name)

    weight = weight.astype(x.dtype)
    if given.antiquant_offset is not None:
        weight += spread(given.antiquant_offset, "antiquant_offset")
        weight = rounded_to(weight, narrow, site) if narrow is DataType.DT_FLOAT16 else weight
    weight *= spread(given.antiquant_scale, "antiquant_scale")
    return shifted(x @ rounded_to(weight, narrow, site), given.bias, "bias")


def _with_int4_weight(x: Array, weight: Array, given: Parameters, x_type: DataType, site: Site) -> Array:
    """The chip splits int8 into two int4, which loses 8. The caller's bias is meant to restore that."""
    is_split, (depth, width) = x_type is DataType.DT_INT8, weight.shape
    given.allow("int4 weights", "scale", "per_token_scale", *(("bias", "offset") if is_split else ()))
    if site.output.dtype not in TensorType.FLOAT or given.scale is None:
        raise GeError("int4 weights need input 'scale', and a float result")
    scale = given.scale if given.scale.dtype.kind == "f" else given.scale.astype(np.uint32).view(np.float32)
    groups = max(scale.size // max(width, 1), 1)
    if depth % groups:
        raise GeError(f"scale has {groups} groups, which do not divide the {depth} rows of the weight")
    y = as_working_floats(np.zeros((len(x), width), np.int8), site)
    scale = as_shape(scale, (groups, width), "scale")
    for part, block, factor in zip(np.split(x, groups, 1), np.split(weight, groups), scale, strict=True):
        sums = multiply(part, block) - (8 * block.sum(0, np.int32) if is_split else 0)
        y += as_working_floats(sums, site) * factor
    if is_split:
        y += as_shape(given.bias, (width,), "bias")
    if given.offset is not None:
        sums = x.reshape(len(x), groups, depth // groups).sum(-1)
        y += as_working_floats(sums, site) @ as_shape(given.offset, (groups, width), "offset")
    return scaled(y, given.per_token_scale, "per_token_scale", 0)


def _by_blocks(x: Array, weight: Array, x_scale: Array, scale: Array, site: Site) -> Array:
    """Scales for blocks along k: MX scales in pairs, or else those of blocks of 128."""
    if any(flag for name, flag in site.attrs.items() if name.startswith(("transpose_", "is_trans_"))):
        raise UnsupportedError("scales by blocks are not implemented with a transpose attribute")
    if site.output.dtype not in TensorType.FLOAT:
        raise UnsupportedError("with scales by blocks, the result must be a float")
    depth, columns = _FLOAT8_BLOCK, 1 if scale.shape[1] == weight.shape[1] else _FLOAT8_BLOCK
    if scale.ndim == 3:
        depth, count = MX_BLOCK, -(-len(weight) // MX_BLOCK)
        x_scale, scale = unpaired(x_scale, -1, count), unpaired(scale, -2, count)
    x = as_working_floats(x, site) * by_blocks(x_scale, x.shape, (1, depth), "per_token_scale")
    return x @ (as_working_floats(weight, site) * by_blocks(scale, weight.shape, (depth, columns), "scale"))
