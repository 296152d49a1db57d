"""Passes over graphs, one a file. `pipeline` lists the optional ones, which edit through `rewriting`."""
