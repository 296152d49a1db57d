"""Tuned kernels. Importing this package offers them, and imports no numba.

A module of kernels is imported when a site first merits it. Its tuners are thus shown only sites that are
large, or run under `ge.run.kernels=tuned`, and that have no empty tensor.
"""

import importlib
from collections.abc import Callable

from ge.registry.site import Kernel, Site
from ge.registry.tuning import Tuner, tuner

# In elements. Below this, numpy is done in less time than a run would ever win back from loading numba.
LARGE = 1 << 16


def _largest(site: Site) -> int:
    return max(spec.size for spec in (*site.inputs, *site.outputs) if spec is not None)


def _offer(name: str, *types: str, work: Callable[[Site], int] = _largest) -> None:
    """Offer the tuner `module.function` for the sites of these types whose `work` is large."""
    module, function = name.split(".")

    @tuner(*types)
    def tune(site: Site, reference: Kernel) -> Kernel | None:
        if any(spec is not None and spec.size == 0 for spec in (*site.inputs, *site.outputs)):
            return None
        if site._settings.kernels != "tuned" and work(site) < LARGE:
            return None
        loaded: Tuner = getattr(importlib.import_module(f"{__name__}.{module}"), function)
        return loaded(site, reference)
