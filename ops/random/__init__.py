"""Random numbers and dropout. Every operator here is a function of its seeds."""

FAMILY = "random"
