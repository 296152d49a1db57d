"""Losses and their gradients."""

FAMILY = "losses"
