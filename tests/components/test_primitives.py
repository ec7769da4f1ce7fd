from collections import Counter

import numpy as np
import pytest
from numpy import pi
from numpy.testing import assert_allclose

import ecsgl as eg
from tests.refusal import refused


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def outwards(points):
    return unit(points * (1, 0, 1))


def corners_and_areas(mesh):
    a, b, c = corners = mesh.positions[mesh.faces.T].astype(float)
    return corners, np.cross(b - a, c - a) / 2


# Arguments, size, volume, and the normal of the curved side at some points.
SOLIDS = {
    "cube": ([np.array([1, 2, 3])], (1, 2, 3), 6, None),
    "sphere": ([2, 64], (4, 4, 4), 32 / 3 * pi, unit),
    "cylinder": ([2, 3, 64], (4, 3, 4), 12 * pi, outwards),
    "cone": ([2, 3, 64], (4, 3, 4), 4 * pi, lambda p: unit(outwards(p) * 3 + (0, 2, 0))),
    "capsule": ([1, 4, 64], (2, 4, 2), 10 / 3 * pi, lambda p: unit(p - p.clip(-1, 1) * (0, 1, 0))),
    "torus": ([3, 1, 64], (8, 2, 8), 6 * pi**2, lambda p: unit(p - 3 * outwards(p))),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_a_solid_is_closed_faces_outwards_and_has_its_size_and_normals(name):
    arguments, size, volume, normal_at = SOLIDS[name]
    mesh = getattr(eg.Mesh, name)(*arguments)
    corners, areas = corners_and_areas(mesh)
    assert_allclose(mesh.bounds, np.outer((-0.5, 0.5), size), atol=1e-6)
    assert (corners[0] * areas).sum() / 3 == pytest.approx(volume, rel=0.01)
    places = np.unique(mesh.positions.round(5) + 0.0, axis=0, return_inverse=True)[1].ravel()
    edges = Counter((f[i - 1], f[i]) for f in places[mesh.faces].tolist() for i in range(3))
    assert all(times == 1 == edges[b, a] for (a, b), times in edges.items())
    flat = np.broadcast_to(unit(areas), corners.shape)
    is_flat = abs(flat[..., 1:2]) > 1 - 1e-9
    expected = np.where(is_flat, flat, normal_at(corners)) if normal_at else flat
    tips = (name == "cone") & (corners[..., 1] == 1.5)
    assert abs(mesh.normals[mesh.faces.T] - expected)[~tips].max() < 0.05


@pytest.mark.parametrize("name", [*SOLIDS, "quad", "plane"])
def test_a_default_shape_is_one_unit_across_and_shows_a_whole_image_unmirrored(name):
    mesh = getattr(eg.Mesh, name)()
    assert np.ptp(mesh.bounds, axis=0).max() == pytest.approx(1)
    assert_allclose([mesh.uvs.min(axis=0), mesh.uvs.max(axis=0)], [(0, 0), (1, 1)], atol=1e-6)
    a, b, c = mesh.uvs[mesh.faces.T]
    assert (np.linalg.det(np.stack([b - a, c - a], axis=1)) < 0).all()  # V runs downwards.
    assert mesh.batch_key is getattr(eg.Mesh, name)().batch_key


def test_a_quad_faces_z_with_uv_zero_at_its_top_left():
    quad = eg.Mesh.quad([2, 4])
    assert_allclose(quad.positions[:, :2], (quad.uvs - 0.5) * (2, -4))
    assert_allclose(corners_and_areas(quad)[1], [(0, 0, 4)] * 2)
    assert (quad.normals == (0, 0, 1)).all()


def test_a_plane_faces_y_and_has_its_cells():
    plane = eg.Mesh.plane((2, 6), np.array([2, 3]))
    assert_allclose(corners_and_areas(plane)[1], [(0, 1, 0)] * 12, atol=1e-6)
    assert (plane.normals == (0, 1, 0)).all()


@pytest.mark.parametrize(
    ("name", "arguments", "builtin"),
    [
        ("cube", [0], ValueError),
        ("cube", [(1, 2)], ValueError),
        ("sphere", [np.nan], ValueError),
        ("sphere", [1, 2], ValueError),
        ("cone", [1, 1, 3.5], TypeError),
        ("plane", [1, 10**6], ValueError),
        ("capsule", [1, 1], ValueError),
        ("torus", ["big"], TypeError),
    ],
)
def test_impossible_shapes_are_refused(name, arguments, builtin):
    with refused(builtin):
        getattr(eg.Mesh, name)(*arguments)
