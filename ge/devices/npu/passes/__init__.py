"""How the chip's compiler rewrites a graph."""
