"""The largest error of each tuned function, in units in the last place, over every float32.

It takes a minute or two a function, so `make bench` leaves it out:
`python -m benchmarks.approximations [NAME...]`.
"""

import sys

import numpy as np

from tests.ops.tuned.accuracy import FUNCTIONS, largest_error

from .harness import Bench

CHUNK = 1 << 15


def main(names):
    bench = Bench(threads=1)
    bits = np.arange(CHUNK, dtype=np.uint32)
    for name in names:
        chunks = ((bits + np.uint32(start)).view(np.float32) for start in range(0, 1 << 32, CHUNK))
        error = max(largest_error(name, chunk) for chunk in chunks)
        bench.record(name, error, "ulp", target=FUNCTIONS[name][2], at_most=True)
    return not all(row.met for row in bench.rows)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or FUNCTIONS))
