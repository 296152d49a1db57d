"""Reading files and arrays as logical tensors."""
