import itertools
import os
import subprocess
import sys

import numpy as np
import pytest

from ge.graph import dtypes

from ...conftest import ROOT
from ..case import bf16, f16, f32
from .running import assert_identical, tuned_and_reference


def telling_values(dtype):
    """All of a half type. Of float32, those that a half type holds or ties on, and their neighbours."""
    if dtype is not f32:
        return np.arange(2**16, dtype=np.uint16).view(dtype)
    coarse = np.arange(2**20, dtype=np.uint32) << 12
    return np.concatenate([coarse, coarse + 1, coarse - 1])[5:].view(f32)


@pytest.mark.parametrize(("given", "wanted"), list(itertools.permutations([f32, f16, bf16], 2)))
def test_casts_round_as_numpy_and_ml_dtypes_do(given, wanted):
    x = telling_values(given)
    (tuned,), _ = tuned_and_reference("Cast", x, dst_type=dtypes.from_numpy(np.dtype(wanted)))
    with np.errstate(all="ignore"):
        assert_identical(tuned, x.astype(f32).astype(wanted))


def test_a_processor_without_float16_instructions_rounds_alike():
    script = f"""
from {__name__} import f16, f32, test_casts_round_as_numpy_and_ml_dtypes_do as check
check(f16, f32)
check(f32, f16)
"""
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT, check=True)
