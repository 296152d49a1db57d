"""Optimisers: the operators that update a parameter from its gradient."""

FAMILY = "optimisers"
