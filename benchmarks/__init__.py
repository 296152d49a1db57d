"""ge-run's speed beside its peers'. Each module with a function `run(bench)` is a group of rows."""
