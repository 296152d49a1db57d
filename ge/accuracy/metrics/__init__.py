"""Measuring how far one tensor is from another, a block at a time."""
