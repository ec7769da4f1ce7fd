"""Fewer vertices for meshes of flat faces."""

import numpy as np

import ecsgl as eg
from ecsgl.components.mesh.facets import lean_triangles


def test_lean_triangles_are_the_same_triangles_and_end_in_their_own_normals():
    cube = eg.Mesh.cube((1, 2, 3))
    lean = lean_triangles(cube.positions, cube.normals, cube.faces)
    assert len(np.unique(lean)) <= 10
    for old, new in zip(cube.positions[cube.faces], cube.positions[lean], strict=True):
        assert any(np.array_equal(np.roll(old, turn, axis=0), new) for turn in range(3))
    assert np.array_equal(cube.normals[lean[:, 2]], cube.normals[cube.faces[:, 0]])


def test_a_smooth_mesh_has_none():
    sphere = eg.Mesh.sphere(segments=6)
    assert lean_triangles(sphere.positions, sphere.normals, sphere.faces) is None


def test_they_draw_the_picture_that_all_the_vertices_draw(app):
    cube = eg.Mesh.cube()
    app.world.spawn(cube, eg.Transform(rotation=(20, 10, 0)))
    lean = app.window.read()
    cube.colors = np.ones((24, 3))  # Now each vertex carries more than its normal.
    assert len(np.unique(lean.reshape(-1, 4), axis=0)) == 4
    assert np.array_equal(app.window.read(), lean)
