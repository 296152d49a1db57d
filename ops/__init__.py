"""The built-in operators, one module a family. Each module is imported when a graph first needs it."""

import pkgutil

from ge.registry.catalog import defer

from . import tuned as tuned

# These come first, so that the smallest graphs import the least.
_FIRST = ["framework", "scatter_elements", "get_rows"]
_FAMILIES = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]

defer(f"{__name__}.{name}" for name in sorted(_FAMILIES, key=lambda name: (name not in _FIRST, name)))
