"""Judging tensors against golden data: standards, metrics, the pairing of dumps, and reports."""

from .comparison import compare
from .results import Comparison, TensorResult
from .verdict import Verdict

__all__ = ["Comparison", "TensorResult", "Verdict", "compare"]
