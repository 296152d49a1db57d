"""The options that `locate` takes from `tensor_options`."""

from .tensor_options import html_option, tolerance_options

__all__ = ["html_option", "tolerance_options"]
