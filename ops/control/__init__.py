"""A graph's inputs, outputs, state and control flow."""
