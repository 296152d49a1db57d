"""The import path that GE gives its mathematical operators. Here it has every operator."""

from .all import __dir__, __getattr__  # noqa: F401
