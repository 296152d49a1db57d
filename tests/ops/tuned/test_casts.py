import itertools
import os
import subprocess
import sys

import numpy as np
import pytest

import ge
from ge.graph import dtypes
from ge.registry.settings import Settings
from ge.registry.tuning import checked_cast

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


@pytest.mark.parametrize(
    ("dtype", "bits", "is_finite"),
    [
        (ge.DataType.DT_FLOAT16, 0x477FEFFF, True),  # just under 65520, which rounds to 65504
        (ge.DataType.DT_FLOAT16, 0xC77FF000, False),
        (ge.DataType.DT_FLOAT16, 0xFFC00000, False),
        (ge.DataType.DT_BF16, 0x7F7F7FFF, True),
        (ge.DataType.DT_BF16, 0x7F7F8000, False),
    ],
)
def test_a_cast_sees_whether_its_result_is_finite(dtype, bits, is_finite):
    x = np.zeros(70_001, np.float32)
    x.view(np.uint32)[-1] = bits
    y, seen = checked_cast(x, dtype, Settings(threads=2))
    assert seen == np.isfinite(y.astype(np.float32)).all() == is_finite
