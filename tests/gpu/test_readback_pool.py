import numpy as np

from ecsgl.gpu.readback.pool import ReadbackPool


def test_memory_is_lent_again_only_once_every_view_of_it_has_gone():
    readback_pool = ReadbackPool(64)
    array = readback_pool.empty((4, 4), np.float32)
    address, corner = array.ctypes.data, array[2:, 2:].T
    del array
    other = readback_pool.empty((64,), np.uint8)
    assert not np.shares_memory(other, corner)
    del corner
    assert readback_pool.empty((16,), np.uint32).ctypes.data == address


def test_arrays_that_are_all_kept_all_stay_whole():
    readback_pool, kept = ReadbackPool(8), []
    for number in range(20):
        kept.append(readback_pool.empty((8,), np.uint8))
        kept[-1][:] = number
    assert [array.tolist() for array in kept] == [[number] * 8 for number in range(20)]
