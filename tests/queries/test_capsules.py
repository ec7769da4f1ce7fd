"""Rays stop at spheres and tubes that have a size in the world."""

import numpy as np
import pytest

import ecsgl as eg
from tests.support import face_on

DOWN = (0, 0, -1)


def test_a_ray_meets_a_sphere_and_follows_its_material(world):
    material = eg.Material(point_shape="sphere", world_size=2)
    entity = world.spawn(eg.Mesh([(5, 0, 0), (0, 0, 0)]), material)
    hit = eg.raycast(world, (0.6, 0, 5), DOWN)
    assert (hit.entity, hit.face) == (entity, 1)
    assert (hit.distance, *hit.normal) == pytest.approx((4.2, 0.6, 0, 0.8))
    assert eg.raycast(world, (0, 0, 0.5), DOWN).distance == pytest.approx(1.5)
    assert eg.raycast(world, (0, 3, 5), DOWN) is None
    material.world_size = 10
    assert eg.raycast(world, (0, 3, 5), DOWN).distance == pytest.approx(1)
    material.point_shape = "round"
    assert eg.raycast(world, (0, 0, 5), DOWN) is None


def test_a_tube_has_a_side_and_round_ends(world):
    material = eg.Material(line_shape="tube", world_size=2)
    world.spawn(eg.Mesh.polylines([[(0, 0, 0), (4, 0, 0), (4, 4, 0)]]), material)
    origins = [(2, 0.6, 5), (-0.8, 0, 5), (4, 3, 5), (-0.8, 0.8, 5), (-5, 0, 0)]
    hits = eg.raycast(world, origins, [DOWN] * 4 + [(1, 0, 0)])
    assert hits.distance == pytest.approx([4.2, 4.4, 4, np.inf, 4])
    assert hits.face.tolist() == [0, 0, 1, -1, 0]
    assert hits.normal[0] == pytest.approx((0, 0.6, 0.8))


def test_rays_find_the_depths_that_are_drawn_under_uneven_scales(app):
    material = eg.Material(line_shape="tube", world_size=0.6)
    rows = eg.Instances(
        [(-0.3, -0.3, 0), (0.2, 0.3, 0)], scales=[(1, 2, 1), (0.7, 0.5, 1)], rotations=(0, 20, 90)
    )
    line, place = eg.Mesh([(-0.3, 0, 0), (0.3, 0, 0)], [(0, 1)]), eg.Transform(scale=(2, 1, 3))
    app.world.spawn(line, material, rows, place)
    face_on(app.view)
    depths = app.window.read("depth").ravel()
    y, x = (np.indices((64, 64)).reshape(2, -1) - 31.5) / 32
    found = eg.raycast(app.world, np.column_stack([x, -y, np.full(4096, 5)]), DOWN).distance
    both = np.isfinite(found) & np.isfinite(depths)
    assert both.sum() > 500
    assert (np.isfinite(found) != np.isfinite(depths)).sum() < 4
    assert found[both] == pytest.approx(depths[both], abs=5e-3)
