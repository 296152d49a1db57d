"""Faster kernels that stand in for reference kernels at the sites they suit."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

from ..graph import DataType, dtypes
from ..graph.casting import cast
from ..graph.dtypes import Array
from .settings import Settings
from .site import Kernel, Site

# A tuner is shown a site whose types and shapes are all known, with its reference kernel. It returns a kernel
# made for that site, or None to pass. It goes by the site alone, so that every run gives the same bytes.
Tuner: TypeAlias = Callable[[Site, Kernel], Kernel | None]

_Cast: TypeAlias = Callable[[Array, DataType, int], tuple[Array, bool]]
_Test: TypeAlias = Callable[[Site], bool]

# In elements. Below this, numpy is done in less time than a run would ever win back from loading numba.
LARGE = 1 << 16
# From here on, numpy's temporary arrays are worth avoiding even in a graph that runs only once.
HUGE = 1 << 24
_SMALLEST_CASTS = {"tuned": 1 << 10, "auto": LARGE, "once": HUGE, "reference": math.inf}

_tuners: dict[str, list[Tuner]] = defaultdict(list)
_casts: dict[tuple[DataType, DataType], _Cast] = {}
_fusion_tests: dict[str, _Test] = {}


def tuner(*types: str) -> Callable[[Tuner], Tuner]:
    """Return a decorator that offers a tuner for operators of these types."""

    def offer(function: Tuner) -> Tuner:
        for type in types:
            _tuners[type].append(function)
        return function

    return offer


def tuned_kernel(site: Site, reference: Kernel) -> Kernel | None:
    if site.settings.kernels == "reference" or not all(spec.is_static for spec in site.outputs):
        return None
    if not (site.operator.is_builtin and site.is_positional):  # tuned kernels take their arrays by position
        return None
    offers = (offer(site, reference) for offer in _tuners.get(site.node.type, ()))
    return next(filter(None, offers), None)


def offer_cast(*types: DataType) -> Callable[[_Cast], _Cast]:
    """Return a decorator that offers `function(array, dtype, threads)` for casts between these types."""

    def offer(function: _Cast) -> _Cast:
        _casts.update(dict.fromkeys(itertools.permutations(types, 2), function))
        return function

    return offer


def tuned_cast(array: Array, dtype: DataType, settings: Settings) -> Array:
    """As `cast`, and faster on a large array to or from a half type. A signalling NaN may turn quiet."""
    return checked_cast(array, dtype, settings)[0]


def checked_cast(array: Array, dtype: DataType, settings: Settings) -> tuple[Array, bool]:
    """`tuned_cast`, and True if it has seen on its way that the whole result is finite."""
    if array.size >= _SMALLEST_CASTS[settings.kernels]:
        function = _casts.get((dtypes.from_numpy(array.dtype), dtype))
        if function is not None:
            return function(array, dtype, settings.threads)
    return cast(array, dtype), False


def offer_fusion(*types: str) -> Callable[[_Test], _Test]:
    """Return a decorator for the test of whether a site of these types can be compiled into a chain."""

    def offer(test: _Test) -> _Test:
        _fusion_tests.update(dict.fromkeys(types, test))
        return test

    return offer


def is_fusible(site: Site) -> bool:
    test = _fusion_tests.get(site.node.type) if site.operator.is_builtin else None
    return test is not None and site.settings.kernels != "reference" and test(site)
