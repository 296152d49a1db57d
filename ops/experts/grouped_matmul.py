"""The products of each expert's rows with its own weight.

Weights are widened one expert at a time, and only for experts that have rows.
"""

import itertools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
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
from ge.registry.tuning import tuned_cast

from .._shared.indexing import checked
from .._shared.quantisation import as_working_floats, widened
from .._shared.quantised_ties import one_step_off
from ..math.matrix import flipped
from ..nn.activation import FAST_GELU_SCALE, gelu_tanh, swish
from ..quant.quantised_matmul import SCALE
from .operands import COUNTS, PAIRS, TOTALS, Run, as_shape, runs_of
from .products import FACTOR, Parameters, product

FAMILY = "experts"
_ALONG_K = 2
_RESULTS = {
    -1: DataType.DT_INT8,
    0: DataType.DT_FLOAT16,
    1: DataType.DT_BF16,
    2: DataType.DT_INT32,
    3: DataType.DT_FLOAT,
}
_ACTIVATIONS: dict[int, Callable[[Array], Array]] = {
    0: lambda y: y,
    1: lambda y: np.maximum(y, 0),
    2: gelu_tanh,
    4: lambda y: swish(y, scale=FAST_GELU_SCALE),
    5: lambda y: swish(y, scale=1),
}


def _dims(factor: Spec, is_transposed: bool, name: str) -> tuple[int, ...]:
    if factor.rank < 2:
        raise GeError(f"{name} is {factor}, but must have at least two axes")
    return (*factor.dims[:-2], *factor.dims[-2:][:: -1 if is_transposed else 1])


def _check_depths(x: tuple[int, ...], weight: tuple[int, ...]) -> None:
    if not fits(x[-1:], weight[-2:-1]):
        raise GeError(f"x has {x[-1]} columns, but the weight has {weight[-2]} rows")


def _shapes(x: list[Spec], weight: list[Spec], site: Site) -> list[tuple[int, ...]]:
    attrs, groups = site.attrs, site.input("group_list")
    xs = [_dims(each, attrs["transpose_x"], "x") for each in x]
    weights = [_dims(each, attrs["transpose_weight"], "weight") for each in weight]
    is_along_k, is_joined = attrs["group_type"] == _ALONG_K, attrs["split_item"] >= 2 or len(weight) == 1
    is_paired = len(x) > 1 or not (groups or is_along_k or len(weight) > 1 or len(weights[0]) > 2)
    if len(x) not in (1, len(weight)):
        raise GeError(f"there are {len(x)} tensors in x, but {len(weight)} in weight")
    if any(len(each) > 2 + (len(weight) == 1 and not is_along_k) for each in weights):
        raise GeError("weight must be a list of matrices, or one tensor with a matrix for each group of rows")
    if any(len(each) > 2 for each in xs) and not (is_paired and (len(x) == 1 or not is_joined)):
        raise GeError("x must hold matrices, unless each tensor has its own weight and its own result")
    if is_paired or not is_along_k or len(weight) == 1:
        for pair in zip(itertools.cycle(xs), weights):
            _check_depths(*pair)
    if is_paired or is_along_k:
        shapes = [(*left[:-1], right[-1]) for left, right in zip(itertools.cycle(xs), weights)]
    elif groups is None:
        raise GeError(
            "input 'group_list' is not connected, but the rows of x must be split among the weights"
        )
    else:
        counts = [UNKNOWN_DIM] * len(weight)
        with suppress(infer.NotKnown):
            if not is_joined and xs[0][0] != UNKNOWN_DIM:
                found = {e: rows.stop - rows.start for e, rows in _runs(site, xs[0][0], len(weight))}
                counts = [found.get(expert, 0) for expert in range(len(weight))]
        shapes = [(count, each[-1]) for count, each in zip(counts, weights, strict=True)]
    if not is_joined or (is_paired and len(x) == 1):
        return shapes
    if is_along_k:
        count = len(weight) if len(weight) > 1 or groups is None else groups.dims[0]
        return [(count, *infer.same_shape(**{f"y{at}": each for at, each in enumerate(shapes)}))]
    (width,) = infer.same_shape(**{f"a row of weight{at}": each[-1:] for at, each in enumerate(weights)})
    rows = [each[0] for each in xs]
    return [(UNKNOWN_DIM if UNKNOWN_DIM in rows else sum(rows), width)]


def _rule(x: list[Spec], weight: list[Spec], *, dtype: int, split_item: int, site: Site) -> list[Spec]:
    if not (x and weight):
        raise GeError("x and weight must each have at least one tensor")
    result = x[0].dtype if x[0].dtype in TensorType.FLOAT else _RESULTS[dtype]
    if dtype < 0 and dtypes.is_float(x[0].dtype) and x[0].dtype not in TensorType.FLOAT:
        raise GeError(f"x is {x[0]}, so dtype must choose a float result")
    count = len(weight) if split_item < 2 else 1
    if site.output_count != count:
        raise GeError(f"split_item is {split_item}, so it has {count} outputs, not {site.output_count}")
    try:
        return [Spec(result, shape) for shape in _shapes(x, weight, site)]
    except infer.NotKnown:
        return [Spec(result)] * count


def _runs(site: Site, length: int, experts: int | None) -> list[Run]:
    groups = site.input("group_list")
    values = np.array(groups.values(), np.int64).reshape(groups.shape)
    return runs_of(values, site.attrs["group_list_type"], length, experts)


def _split_length(site: Site) -> int:
    """The length of the axis of `x` that the group list splits."""
    x, axis = site.input("x"), -1 if site.attrs.get("group_type") == _ALONG_K else -2
    return sum(
        _dims(each, site.attrs["transpose_x"], "x")[axis] for each in (x if isinstance(x, list) else [x])
    )


def _grouped_rows(site: Site) -> int:
    if site.attrs["group_type"] == _ALONG_K or len(site.input("x")) > 1 or not site.input("group_list"):
        return sys.maxsize
    return max((run.rows.stop for run in _runs(site, _split_length(site), None)), default=0)


_GROUP_LIST = OptionalInput(
    "group_list",
    TensorType.INDEX,
    holds.Index(_split_length, groups=lambda site: "counts" if site.attrs["group_list_type"] else "totals"),
)


def _for_each_expert(given: Sequence[Array], experts: int, name: str) -> Sequence[Array | None] | Array:
    """A list with a tensor for each expert, or with one tensor that has them all. An empty one is absent."""
    if not any(each.size for each in given):
        return [None] * experts
    if len(given) == 1 and given[0].shape[:1] == (experts,):
        return given[0]
    if len(given) != experts:
        found = ", ".join(str(list(each.shape)) for each in given)
        raise GeError(f"{name} is {found:.80}, but must have an entry for each of {experts} experts")
    return given


def _row_scales(scale: Array | None, rows: int, name: str) -> Array | None:
    if scale is None or not scale.size:
        return None
    return scale if scale.ndim > 1 and len(scale) == rows < scale.size else as_shape(scale, (rows,), name)


def _products(
    jobs: Sequence[tuple[Run, Array]],
    weights: Sequence[Array] | Array,
    lists: Sequence[Sequence[Array]],
    row_scales: Array | None,
    site: Site,
) -> Iterator[tuple[Run, Array]]:
    """Each run's product, if it has any terms. `lists` are in the order of `Parameters`."""
    tables = [
        _for_each_expert(x, len(weights), name) for x, name in zip(lists, Parameters._fields, strict=False)
    ]
    for run, x in jobs:
        if not len(x):
            continue
        entries = [None if (entry := table[run.expert]) is None else np.asarray(entry) for table in tables]
        given = Parameters(*entries)._replace(
            per_token_scale=None if row_scales is None else row_scales[run.rows]
        )
        weight = weights[run.expert]
        types = dtypes.from_numpy(x.dtype), dtypes.from_numpy(weight.dtype)
        yield run, product(x, weight, given, types, site)


def _consecutive(lengths: Sequence[int]) -> list[Run]:
    return runs_of(np.array(lengths), COUNTS, sum(lengths), None)


def _jobs(
    xs: list[Array], weights: Sequence[Array] | Array, group_list: Array | None, form: int
) -> list[tuple[Run, Array]]:
    """Each expert's place among all the rows, and those rows as a matrix."""
    if len(xs) == 1 and group_list is not None:
        runs = runs_of(group_list, form, len(xs[0]), len(weights))
        return [(run, xs[0][run.rows]) for run in runs]
    xs = [x.reshape(math.prod(x.shape[:-1]), x.shape[-1]) for x in xs]
    runs = _consecutive([len(x) for x in xs])
    if group_list is not None and runs != runs_of(group_list, form, sys.maxsize, None):
        raise GeError(f"group_list is {group_list.tolist()!s:.80}, but the tensors of x have other lengths")
    return list(zip(runs, xs, strict=True))


def _along_k(x: Array, weights: list[Array], group_list: Array | None, form: int, site: Site) -> list[Array]:
    depth = x.shape[1]
    if x.dtype != weights[0].dtype or site.input("x")[0].dtype not in TensorType.FLOAT or form == PAIRS:
        raise UnsupportedError(
            "group_type 2 is implemented only for factors of one float type, without pairs"
        )
    runs = _consecutive([len(each) for each in weights])
    if group_list is not None and len(weights) == 1:
        runs = runs_of(group_list, form, depth, None)
        weights = [weights[0][run.rows] for run in runs]
    elif runs[-1].rows.stop > depth or (
        group_list is not None and runs != runs_of(group_list, form, depth, None)
    ):
        raise GeError(
            f"the weights have {[len(each) for each in weights]} rows, which x and group_list do not fit"
        )
    return [widened(x[:, run.rows], site) @ widened(w, site) for run, w in zip(runs, weights, strict=True)]


@reg_op(
    "GroupedMatmul",
    *(DynamicInput("x", FACTOR, holds.FACTOR), DynamicInput("weight", FACTOR, holds.FACTOR)),
    *(DynamicInput("bias"), DynamicInput("scale", SCALE), DynamicInput("offset", TensorType.FLOAT)),
    *(DynamicInput("antiquant_scale", SCALE), DynamicInput("antiquant_offset", TensorType.FLOAT)),
    *(_GROUP_LIST, OptionalInput("per_token_scale", TensorType.FLOAT | DataType.DT_FLOAT8_E8M0)),
    DynamicOutput("y", TensorType(TensorType.FLOAT, *_RESULTS.values()), holds.DefinedRows(_grouped_rows)),
    Attr("split_item", int, 0, choices=range(4)),
    Attr("dtype", int, 0, choices=tuple(_RESULTS)),
    *(Attr("transpose_weight", bool, False), Attr("transpose_x", bool, False)),
    Attr("group_type", int, -1, choices=(-1, 0, _ALONG_K)),
    Attr("group_list_type", int, TOTALS, choices=(TOTALS, COUNTS, PAIRS)),
    Attr("act_type", int, 0, choices=tuple(_ACTIVATIONS)),
    Attr("tuning_config", list[int], [0], inert=True),
    infer=_rule,
    kind="matmul",
    ties=one_step_off,
    widen=False,
)
def grouped_matmul(
    x: list[Array],
    weight: list[Array],
    *others: Any,
    transpose_weight: bool,
    transpose_x: bool,
    group_type: int,
    act_type: int,
    group_list_type: int,
    site: Site,
) -> list[Array]:
    """Each run of rows of `x`, or each of its tensors, times its own expert's weight.

    `group_list` holds running totals, counts, or pairs of expert and count. Rows after the last run are
    undefined, and are zeros here. `split_item` 2 and 3 join the results. `group_type` 2 splits the summed
    axis instead, and stacks them. An empty tensor stands for an absent list. For quantised `x`, `dtype` -1 to
    3 mean int8, float16, bfloat16, int32 and float32.

    Two int8 factors are as in QuantBatchMatmulV3, and a quantised weight as in WeightQuantBatchMatmulV2. int8
    by int4 is `((x - 8) @ (weight * scale) + bias) * per_token_scale`, where the bias must restore the 8. Its
    groups are summed in float32, but in float16 by Huawei's reference. Its `offset` is taken to act as in
    GroupedMatmulFinalizeRouting.
    """
    *lists, group_list, per_token_scale = others
    xs, matrices = (
        [flipped(each, transpose_x) for each in x],
        [flipped(each, transpose_weight) for each in weight],
    )
    activate, result = _ACTIVATIONS[act_type], site.output.dtype
    if act_type and result not in TensorType.FLOAT:
        raise UnsupportedError(
            f"attribute 'act_type' is {act_type}, but is implemented only for a float result"
        )
    if group_type == _ALONG_K:
        if len(xs) > 1 or any(each.size for each in itertools.chain(*lists)) or per_token_scale is not None:
            raise UnsupportedError("group_type 2 is implemented only for one x, with no bias and no scales")
        parts = [activate(each) for each in _along_k(xs[0], matrices, group_list, group_list_type, site)]
        return [np.array(parts).reshape(site.output.shape)] if len(site.outputs) == 1 else parts
    weights = matrices[0] if matrices[0].ndim == 3 else matrices
    jobs, rows = (
        _jobs(xs, weights, group_list, group_list_type),
        sum(math.prod(each.shape[:-1]) for each in xs),
    )
    ys = [np.zeros(spec.shape, dtypes.to_numpy(result)) for spec in site.outputs]
    for run, y in _products(
        jobs, weights, lists, _row_scales(per_token_scale, rows, "per_token_scale"), site
    ):
        target, place = (ys[0], run.rows) if len(ys) == 1 else (ys[run.expert], slice(None))
        target.reshape(math.prod(target.shape[:-1]), y.shape[1])[place] = tuned_cast(
            activate(y), result, site.settings
        )
    return ys


def _finalised_shape(x: Spec, w: Spec, *, output_bs: int, transpose_x: bool, transpose_w: bool) -> list[int]:
    if (x.rank, w.rank) != (2, 3):
        raise GeError(f"x is {x} and w is {w}, but they must be [rows, k] and [experts, k, n]")
    left, right = _dims(x, transpose_x, "x"), _dims(w, transpose_w, "w")
    _check_depths(left, right)
    return [output_bs if output_bs > 0 else left[0], right[-1]]


@reg_op(
    "GroupedMatmulFinalizeRouting",
    *(Input("x", FACTOR, holds.FACTOR), Input("w", FACTOR, holds.FACTOR)),
    *(OptionalInput("scale", SCALE), OptionalInput("bias", TensorType.FLOAT)),
    *(OptionalInput("pertoken_scale", TensorType.FLOAT | DataType.DT_FLOAT8_E8M0), _GROUP_LIST),
    *(OptionalInput("shared_input", TensorType.FLOAT), OptionalInput("logit", TensorType.FLOAT)),
    OptionalInput("row_index", TensorType.INDEX, holds.Index(lambda site: site.attrs["output_bs"])),
    OptionalInput("offset", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("dtype", int, 0, choices=(0,), inert=True),
    *(Attr("shared_input_weight", float, 1.0), Attr("shared_input_offset", int, 0)),
    *(Attr("transpose_x", bool, False), Attr("transpose_w", bool, False), Attr("output_bs", int, 0)),
    Attr("group_list_type", int, COUNTS, choices=(TOTALS, COUNTS)),
    Attr("tuning_config", list[int], [], inert=True),
    infer=infer.shaped(_finalised_shape, dtype=DataType.DT_FLOAT),
    kind="matmul",
    widen=False,
)
def grouped_matmul_finalize_routing(
    x: Array,
    w: Array,
    *optional: Array | None,
    shared_input_weight: float,
    shared_input_offset: int,
    transpose_x: bool,
    transpose_w: bool,
    group_list_type: int,
    site: Site,
) -> Array:
    """Each row of a quantised GroupedMatmul, times its `logit`, added to the row `row_index` of the result.

    `shared_input_weight * shared_input` is added from row `shared_input_offset` on. With int4 weights, each
    row's sum times `offset` is added to its product. Rows after the last run add nothing: Huawei's
    documentation allows them, but its reference has none.
    """
    scale, bias, row_scales, group_list, shared, logit, row_index, offset = optional
    x, w = flipped(x, transpose_x), flipped(w, transpose_w)
    jobs = _jobs([x], w, as_shape(group_list, (len(w),), "group_list"), group_list_type)
    y = as_working_floats(np.zeros(site.output.shape, np.int8), site)
    used = as_shape(row_index, (len(x),), "row_index")[: sum(len(rows) for _, rows in jobs)]
    targets = checked(used, len(y), axis=0, name="row_index", of="y", wrap=False)
    logit = np.ones(len(x), y.dtype) if logit is None else widened(as_shape(logit, (len(x),), "logit"), site)
    lists = [[] if each is None else [each] for each in (bias, scale, offset)]
    for run, rows in _products(jobs, w, lists, _row_scales(row_scales, len(x), "pertoken_scale"), site):
        np.add.at(y, targets[run.rows], rows * logit[run.rows, None])
    if shared is not None:
        place = y[shared_input_offset:][: math.prod(shared.shape[:-1])]
        if shared_input_offset < 0 or place.shape != shared.shape:
            found = f"shared_input has shape {list(shared.shape)}"
            raise GeError(f"{found}, which does not fit {list(y.shape)} from row {shared_input_offset} on")
        place += shared_input_weight * widened(shared, site)
    return y
