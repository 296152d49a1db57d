"""How AI Core runs a node: load the operands, compute in float32, round once, check the range, and store.

The computing is done by the operator's ordinary kernel, tuned or reference, bound to a site on which every
tensor is logical and every half type is float32.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ....compiler.passes.kernel_choices import is_slow_in_numpy
from ....compiler.plan import fastest_kernel
from ....graph import DataType, Layout
from ....graph.dtypes import Array
from ....graph.node import CONST_TYPES
from ....registry import Site, Spec
from ....registry.settings import Settings
from ....registry.site import Kernel
from ....registry.traits import only_copies
from ....registry.tuning import checked_cast, tuned_cast
from .. import marks
from ..config import Config
from ..passes.weights import derived
from . import overflow
from .duplicates import check_duplicates
from .quirks import with_quirks

_Stage: TypeAlias = Callable[[Array], Array]

_FP32 = DataType.DT_FLOAT
_HALVES = (DataType.DT_FLOAT16, DataType.DT_BF16)


def ai_core_kernel(site: Site, config: Config, eager: Settings) -> Kernel:
    node, saturates = site.node, config.saturates
    settings = eager if is_slow_in_numpy(site) else site.settings
    seen = site if site.logical is None or _works_on_blocks(site) else site.logical
    widens = _widens(seen)
    loads = [_load(site, seen, slot, widens, eager) for slot in range(len(site.inputs))]
    wide = Site(node, site.operator, [spec for spec, _ in loads], settings)
    wide.outputs = [_widened(spec) if widens else spec for spec in seen.outputs]
    compute = with_quirks(site, fastest_kernel(wide), config)
    is_rounded = [spec.dtype is not y.dtype for spec, y in zip(wide.outputs, seen.outputs, strict=True)]
    is_checked = [_may_overflow(site, spec) for spec in site.outputs]
    is_cast, is_scatter = node.type == "Cast", site.operator.scatter is not None

    def kernel(*arrays: Any) -> list[Any]:
        operands = [_through(stages, array) for array, (_, stages) in zip(arrays, loads, strict=True)]
        results: list[Any] = list(compute(*operands))
        for slot, unrounded in enumerate(results):
            result, is_finite, layout = unrounded, False, site.outputs[slot].layout
            if is_rounded[slot]:
                result, is_finite = checked_cast(unrounded, seen.outputs[slot].dtype, eager)
            if is_checked[slot] and not is_finite and overflow.has_specials(result):
                unrounded = operands[0] if is_cast else unrounded
                within = layout if seen is site else None
                result = overflow.report_and_saturate(node, result, unrounded, operands, saturates, within)
            if marks.HOLDS_INTEGERS in node.attrs:
                overflow.check_integers(node, operands[0], result)
            results[slot] = result if layout is None or seen is site else layout.pack(result)
        if is_scatter:
            check_duplicates(seen, *operands)
        return results

    return kernel


def round_to_hf32(array: Array, bits: int) -> Array:
    """Keep `bits` of float32's 23 mantissa bits, rounding half away from zero."""
    dropped = 23 - bits
    rounded = np.asarray(array.view(np.uint32) + np.uint32(1 << dropped - 1))
    rounded &= np.uint32(2**32 - (1 << dropped))
    values = rounded.view(np.float32)
    return np.where(np.isnan(array), array, values) if overflow.has_specials(array) else values


def _load(
    site: Site, seen: Site, slot: int, widens: bool, eager: Settings
) -> tuple[Spec | None, Sequence[_Stage]]:
    """An operand as the kernel takes it, and the stages that make it from what is stored."""
    stored, spec, source = site.inputs[slot], seen.inputs[slot], site.node.inputs[slot]
    if stored is None or spec is None or source is None:
        return None, ()
    layout = None if seen is site else stored.layout
    operand = _widened(spec) if widens else spec
    stages = [*([layout.unpack] if layout else []), *_caster(spec, operand.dtype, eager)]
    bits = site.node.attrs.get(marks.HF32_BITS)
    if bits and slot in site.factors():
        stages.append(partial(round_to_hf32, bits=bits))
    if not stages:
        return operand, ()
    if stored.value is None or source.node.type not in CONST_TYPES:
        return Spec(operand.dtype, operand.shape, operand.format), stages
    value = derived.get(
        ("load", layout, operand.dtype, bits), [stored.value], partial(_through, stages, stored.value)
    )
    return Spec(operand.dtype, operand.shape, operand.format, value), [lambda stored: value]


def _through(stages: Sequence[_Stage], array: Any) -> Any:
    for stage in stages:
        array = stage(array)
    return array


def _widens(site: Site) -> bool:
    """Operators that round at each step, or that promote their operands, get them as they are."""
    pairs = zip(site.inputs, site.operands, strict=True)
    return site.operator.widen and all(a is None or b is None or a.dtype is b.dtype for a, b in pairs)


def _widened(spec: Spec) -> Spec:
    return spec.like(dtype=_FP32) if spec.dtype in _HALVES else spec


def _works_on_blocks(site: Site) -> bool:
    """Whether the operator is elementwise on tensors in one unpadded layout, and so need not unpack."""
    layout: Layout | None = site.output.layout
    if site.operator.kind != "elementwise" or layout is None or math.prod(layout.shape) != site.output.size:
        return False
    return all(
        spec is None or spec.layout == layout or (spec.size, spec.layout) == (1, None) for spec in site.inputs
    )


def _may_overflow(site: Site, output: Spec) -> bool:
    if site.node.type == "Cast" and output.dtype is _FP32:
        return False
    return output.dtype in overflow.CHECKED_TYPES and not only_copies(site)


def _caster(spec: Spec, dtype: DataType, settings: Settings) -> list[_Stage]:
    return [] if spec.dtype is dtype else [partial(tuned_cast, dtype=dtype, settings=settings)]
