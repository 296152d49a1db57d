"""Passes over graphs, one a file. Each is given a copy that it may change, and returns the result."""
