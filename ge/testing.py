"""Assertions for tests."""

from typing import Any

from .accuracy import compare

__all__ = ["assert_close"]


def assert_close(actual: Any, golden: Any, **options: Any) -> None:
    """Raise `AssertionError` with the report of `ge.compare`, whose options these are, unless it passes."""
    __tracebackhide__ = True  # pytest shows the caller's line
    comparison = compare(actual, golden, **options)
    if not comparison.passed:
        raise AssertionError(f"the tensors are not close\n{comparison}")
