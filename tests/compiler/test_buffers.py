import numpy as np

from ge.compiler import buffers

SHAPE, FLOAT = (333, 777), np.dtype(np.float32)


def idle_bytes():
    return sum(len(block) for block, loan in buffers._pool.values() if loan() is None)


def test_memory_is_used_again_only_once_its_last_view_is_gone():
    first = buffers.empty(SHAPE, FLOAT)
    address, view = first.ctypes.data, memoryview(first[5:].T.view(np.int32))
    del first
    second = buffers.empty(SHAPE, FLOAT)
    assert not np.shares_memory(second, view)
    del view
    assert buffers.empty(SHAPE, FLOAT).ctypes.data == address
    assert address % 64 == 0


def test_views_of_one_block_have_one_base():
    array = buffers.empty(SHAPE, FLOAT)
    assert array.reshape(-1)[3:].base is array.base


def test_idle_memory_is_bounded():
    arrays = [buffers.empty((100 << 20,), np.dtype(np.uint8)) for _ in range(4)]
    del arrays
    assert 100 << 20 <= idle_bytes() <= 256 << 20
    buffers.empty((101 << 20,), np.dtype(np.uint8))
    assert idle_bytes() <= (101 + 32) << 20
