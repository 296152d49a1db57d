"""Declaring operators from C++ headers."""
