"""The import path that GE gives `TensorHolder`."""

from .graph_builder import TensorHolder, TensorLike

__all__ = ["TensorHolder", "TensorLike"]
