"""A comparison, or a search for faults, as one page that needs no network."""

from .page import write_html

__all__ = ["write_html"]
