"""Quantisation, and the operators that are fused with it."""

FAMILY = "quantisation"
