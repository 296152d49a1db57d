"""Operators that exchange tensors between ranks."""

FAMILY = "collectives"
