"""What a file holds, seen as the user's tensors."""
