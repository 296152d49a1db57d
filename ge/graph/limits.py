"""Size limits for graphs, since files may be untrusted."""

MAX_FILE_BYTES = 2**31 - 1
MAX_NODES = 1_000_000
MAX_NESTING = 64
MAX_RANK = 32
