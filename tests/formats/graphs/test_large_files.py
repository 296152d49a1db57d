import tracemalloc

import numpy as np
import pytest

import ge
from tests.build import apply, const, graph

_WEIGHTS = [np.arange(600_000, dtype=np.float32) + at for at in range(3)]


@pytest.fixture
def path(tmp_path):
    ge.save(graph([], [apply("Neg", const(each)) for each in _WEIGHTS]), tmp_path / "large.air")
    return tmp_path / "large.air"


def test_weights_are_in_memory_once_while_they_load(path):
    ge.load(path)
    tracemalloc.start()
    loaded = ge.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * path.stat().st_size
    assert all(np.array_equal(y.numpy(), -x) for x, y in zip(_WEIGHTS, ge.run(loaded, []), strict=True))


def test_a_load_and_a_save_change_nothing(path):
    before = path.read_bytes()
    ge.save(ge.load(path), path)
    assert path.read_bytes() == before


def test_a_file_that_is_cut_short_is_refused(path):
    path.write_bytes(path.read_bytes()[:-100_000])
    with pytest.raises(ge.GeError, match="cut short"):
        ge.load(path)
