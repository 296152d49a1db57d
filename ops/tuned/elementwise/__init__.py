"""Elementwise operators: the formula of each, and the fused loop that is generated from formulas."""
