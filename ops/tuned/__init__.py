"""Tuned kernels. Importing this package offers them, and imports no numba."""
