"""Models at map coordinates, where float32 steps by half a metre."""

import numpy as np
import pytest

from tests.support import assert_near

CORNERS = np.add([(0, 0, 0), (0.03, 0, 0), (0, 0.02, 0)], (317_785.231, 5_049_158.312, 40.003))
ROWS = [b"%.3f %.3f %.3f\n" % tuple(row) for row in CORNERS]
PLY = b"ply\nformat %s 1.0\nelement vertex 3\n%s%send_header\n"
XYZ = b"property double x\nproperty double y\nproperty double z\n"
FACE = b"element face 1\nproperty list uchar int vertex_indices\n"
FACET = b"solid\nfacet\nouter loop\n%sendloop\nendfacet\nendsolid\n"
FILES = {
    "cloud.obj": b"v ".join([b"", *ROWS]),
    "face.obj": b"v ".join([b"", *ROWS]) + b"f 1 2 3\n",
    "line.obj": b"v ".join([b"", *ROWS]) + b"l 1 2 3\n",
    "text.ply": PLY % (b"ascii", XYZ, FACE) + b"".join(ROWS) + b"3 0 1 2\n",
    "binary.ply": PLY % (b"binary_big_endian", XYZ, b"") + CORNERS.astype(">f8").tobytes(),
    "text.stl": FACET % b"vertex ".join([b"", *ROWS]),
}


@pytest.mark.parametrize("name", FILES)
def test_a_mesh_has_the_files_own_coordinates(load, name):
    model = load(FILES[name], name)
    assert_near(model.meshes[0].positions, CORNERS, 1e-6)
    assert_near(model.bounds, [CORNERS.min(axis=0), CORNERS.max(axis=0)], 1e-6)
