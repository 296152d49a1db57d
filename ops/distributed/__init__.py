"""Operators that exchange tensors between ranks."""
