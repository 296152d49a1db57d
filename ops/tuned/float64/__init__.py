"""Tuned kernels in float64, which golden data is computed in."""
