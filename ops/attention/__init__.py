"""Fused attention, rotary embeddings, and the operators that write key-value caches."""

FAMILY = "attention"
