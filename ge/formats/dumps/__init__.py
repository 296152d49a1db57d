"""Dumps: ours, CANN's, and the folders that other tools write."""
