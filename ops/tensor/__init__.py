"""Operators that make, reshape, cut and join tensors."""
