"""Faster kernels that stand in for reference kernels at the sites they suit."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

from .site import Kernel, Site

# A tuner is shown a site whose types and shapes are all known, with its reference kernel. It returns a kernel
# made for that site, or None to pass. It goes by the site alone, so that every run gives the same bytes.
Tuner: TypeAlias = Callable[[Site, Kernel], Kernel | None]

_tuners: dict[str, list[Tuner]] = defaultdict(list)


def tuner(*types: str) -> Callable[[Tuner], Tuner]:
    """Return a decorator that offers a tuner for operators of these types."""

    def offer(function: Tuner) -> Tuner:
        for type in types:
            _tuners[type].append(function)
        return function

    return offer


def tuned_kernel(site: Site, reference: Kernel) -> Kernel | None:
    if site._settings.kernels == "reference" or not all(spec.is_static for spec in site.outputs):
        return None
    offers = (offer(site, reference) for offer in _tuners.get(site.node.type, ()))
    return next(filter(None, offers), None)
