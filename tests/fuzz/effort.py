"""How long the fuzzers run: briefly in `make test`, and for GE_RUN_FUZZ_EXAMPLES examples in `make fuzz`."""

import os

from hypothesis import HealthCheck, settings

EXAMPLES = int(os.environ.get("GE_RUN_FUZZ_EXAMPLES", "60"))

seeded = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
