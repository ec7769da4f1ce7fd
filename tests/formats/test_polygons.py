import numpy as np
import pytest

from ecsgl.formats.polygons import triangulate

ELL = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
DART = [(0, 0), (2, 1), (4, 0), (2, 3)]
NOTCHED = [(0, 0), (1, 0), (2, 0), (2, 2), (1, 1), (0, 2)]  # Three of its corners are in line.


@pytest.mark.parametrize(("outline", "area"), [(ELL, 3), (DART, 4), (NOTCHED, 3)])
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("facing", [1, -1])
def test_a_concave_polygon_is_covered_once_from_whichever_corner(outline, area, axis, facing):
    count = len(outline)
    positions = np.roll([(7.0, *corner) for corner in outline[::facing]], axis, axis=1)
    vertices = np.concatenate([np.roll(np.arange(count), first) for first in range(count)])
    triangles = vertices[triangulate(positions, vertices, np.full(count, count))]
    a, b, c = positions[triangles.T]
    areas = facing * np.cross(b - a, c - a)[:, axis].reshape(count, count - 2) / 2
    assert (areas >= 0).all()
    assert areas.sum(axis=1).tolist() == [area] * count
