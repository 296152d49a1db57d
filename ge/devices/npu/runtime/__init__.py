"""How the chip runs a compiled graph."""
