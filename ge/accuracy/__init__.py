"""Judging tensors against golden data: standards, metrics, the pairing of dumps, and reports."""

from .comparison import Comparison, compare
from .results import TensorResult
from .verdict import Verdict

__all__ = ["Comparison", "TensorResult", "Verdict", "compare"]
