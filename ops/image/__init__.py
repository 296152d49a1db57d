"""Resampling images, and choosing boxes in them."""
