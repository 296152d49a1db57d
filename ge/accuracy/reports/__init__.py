"""The results for single tensors, as text and for other programs."""
