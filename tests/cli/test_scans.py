import numpy as np
import pytest

import ecsgl as eg
from ecsgl.cli import scans


@pytest.mark.parametrize(
    ("air", "left", "right", "name", "ends"),
    [
        (0, 80, 100, "gray", (0, 100)),
        (-1000, 40, 300, "gray", (-1000, 300)),
        (0, -4, 5, "coolwarm", (-5, 5)),
        (np.nan, -4, -4, "coolwarm", (-4, 4)),
    ],
)
def test_a_volume_is_cut_to_its_signal_which_its_palette_spans(air, left, right, name, ends):
    voxels = np.full((12, 12, 12), air, float)
    voxels[4:6, 4:8, 4:8], voxels[6:8, 4:8, 4:8] = left, right
    shown, shape = scans.presented(eg.Volume(voxels, np.diag([2, 2, 2, 1])))
    assert (shown.palette.name, shown.palette.range) == (name, ends)
    assert shown.bounds.tolist() == [[5] * 3, [17] * 3]  # A voxel to spare.
    assert shape.bounds.tolist() == [[7] * 3, [15] * 3]


@pytest.mark.parametrize("value", [0, 7, -7, np.nan])
def test_a_volume_that_fills_its_box_has_no_shape(value):
    assert scans.presented(eg.Volume(np.full((4, 4, 4), value)))[1] is None
