import numpy as np

from ecsgl.gpu.readback_pool import Spares


def test_memory_is_lent_again_only_once_every_view_of_it_has_gone():
    spares = Spares(64)
    array = spares.empty((4, 4), np.float32)
    address, corner = array.ctypes.data, array[2:, 2:].T
    del array
    other = spares.empty((64,), np.uint8)
    assert not np.shares_memory(other, corner)
    del corner
    assert spares.empty((16,), np.uint32).ctypes.data == address


def test_arrays_that_are_all_kept_all_stay_whole():
    spares, kept = Spares(8), []
    for number in range(20):
        kept.append(spares.empty((8,), np.uint8))
        kept[-1][:] = number
    assert [array.tolist() for array in kept] == [[number] * 8 for number in range(20)]
