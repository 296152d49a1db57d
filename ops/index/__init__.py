"""Operators that take or give indices."""
