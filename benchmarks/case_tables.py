"""Case tables: the whole command on 2,000 rows, in two processes against one."""

import csv
import json
import math
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from .harness import Bench
from .processes import GE_RUN

ROWS = 2000
ROUNDS = 3  # a round takes half a minute
COLUMNS = ("testcase_name", "op_name", "input_shapes", "input_dtypes", "output_shapes", "attributes")


def _rows():
    """Operators and types that published tables have most of, on 1,000 to 300,000 elements."""
    chooser = random.Random(0)
    for number in range(ROWS):
        width = chooser.choice((16, 88, 256, 768))
        x = (math.ceil(10 ** chooser.uniform(3, 5.5) / width), width)
        operator, inputs, outputs, attributes = chooser.choice(
            [
                ("add", (x, x[1:]), (x,), {}),
                ("less", (x, x), (x,), {}),
                ("selu", (x,), (x,), {}),
                ("softmax_v2", (x,), (x,), {"axes": [-1]}),
                ("rms_norm", (x, x[1:]), (x, (x[0], 1)), {}),
                ("reduce_sum", (x, (1,)), (x[1:],), {"axes": [0]}),
                ("transpose", (x, (2,)), (x[::-1],), {"perm": [1, 0]}),
                ("mat_mul", (x, (width, 64)), ((x[0], 64),), {}),
            ]
        )
        dtype = chooser.choice(("float16", "bfloat16", "float32"))
        yield f"case_{number}", operator, inputs, (dtype,), outputs, attributes


def run(bench: Bench) -> None:
    if not bench.wants(name := f"Case table of {ROWS:,} rows, 2 jobs against 1"):
        return
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "cases.csv")
        with table.open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *_rows()])
        command = [GE_RUN, "test", table, "--json", "--jobs"]
        times, documents = {1: [], 2: []}, set()
        for _ in range(min(bench.rounds, ROUNDS)):
            for jobs, samples in times.items():
                started = time.perf_counter()
                documents.add(subprocess.run([*command, str(jobs)], capture_output=True, check=True).stdout)
                samples.append(time.perf_counter() - started)
    if [json.loads(document)["passed"] for document in documents] != [ROWS]:
        raise AssertionError(f"{name}: every run must pass every row, with the same report")
    one, two = map(statistics.median, times.values())
    bench.record(name, one / two, target=1.7, seconds={"1 job": one, "2 jobs": two})
