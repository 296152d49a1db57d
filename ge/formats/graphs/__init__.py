"""Graph files: GE's and torchair's, with their weights and their views."""
