"""Mixture of experts: gating, routing, the grouped products and finalising."""

FAMILY = "experts"
