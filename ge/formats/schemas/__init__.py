"""The code that `make proto` generates from proto/."""
