"""Ray casts, against geometry worked out by hand and against what OpenGL draws."""

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import assert_near, face_on

DOWN = (0, -1, 0)


def test_a_ray_hits_the_nearest_face_without_an_app(world):
    world.spawn(eg.Mesh.plane(20))
    parent = world.spawn(eg.Transform((0, 3, 0), scale=(2, 1, 1)))
    slope = world.spawn(eg.Transform(rotation=(0, 0, 45)), eg.Mesh.plane(2), eg.Parent(parent))
    hit = eg.raycast(world, (1, 10, 0.3), (0, -5, 0))
    assert (hit.entity, hit.distance) == (slope, pytest.approx(6.5))
    assert_near(hit.position, (1, 3.5, 0.3), 1e-9)
    assert_near(hit.normal, np.array((-1, 2, 0)) / 5**0.5, 1e-9)
    assert eg.raycast(world, (1, 10, 0.3), DOWN, max_distance=6.4) is None
    assert eg.raycast(world, (1, 10, 0.3), (0, 1, 0)) is None


def test_it_goes_through_a_hole_but_not_between_triangles(world):
    ring = world.spawn(eg.Mesh.torus())
    assert eg.raycast(world, (0, 5, 0), DOWN) is None
    world.add(ring, eg.Mesh.plane(8, segments=8))
    corners = np.array([(x, 1, z) for x in range(-4, 5) for z in range(-4, 5)])
    assert (eg.raycast(world, corners, DOWN).entity == ring).all()


def test_many_rays_agree_with_the_picture(app):
    rng, world = np.random.default_rng(3), app.world
    for mesh in (eg.Mesh.torus(), eg.Mesh.cube(), eg.Compound(eg.Mesh.cone(), eg.Mesh.quad())):
        poses = {"position": rng.uniform(-3, 3, (30, 3)), "rotation": rng.uniform(0, 360, (30, 3))}
        sizes = rng.uniform(0.5, 1.5, (30, 3)) * rng.choice([-1, 1], (30, 3))
        material = eg.Material(double_sided=True)
        world.spawn_batch(30, eg.Transform.many(**poses, scale=sizes), mesh, material)
    face_on(app.view, height=8, distance=9)
    y, x = (np.indices((64, 64)).reshape(2, -1) - 31.5) / 8
    hits = eg.raycast(world, np.column_stack([x, -y, np.full(4096, 9)]), (0, 0, -1))
    agree = hits.entity == app.window.read("entity").ravel()
    assert agree.mean() > 0.995
    assert 0.3 < (hits.entity != 0).mean() < 0.9
    close = np.isclose(hits.distance, app.window.read("depth").ravel(), atol=0.01)
    assert close.mean() > 0.995


def test_the_face_is_a_row_of_the_mesh_and_edits_show(world):
    mesh = eg.Mesh([(x, 0, z) for x in range(3) for z in range(2)], [(0, 1, 3, 2), (2, 3, 5, 4)])
    world.spawn(mesh)
    assert eg.raycast(world, [(0.5, 1, 0.1), (1.1, 1, 0.5)], DOWN).face.tolist() == [0, 1]
    with mesh.edit("positions") as positions:
        positions[:, 1] = -2
    assert eg.raycast(world, (1, 1, 0.5), DOWN).distance == 3


def test_it_passes_what_is_hidden_ignored_elsewhere_broken_or_without_triangles(world):
    def sheet(y, *more):
        return world.spawn(eg.Transform((0, y, 0)), eg.Mesh.plane(), *more)

    assert eg.raycast(world, (0, 9, 0), DOWN) is None
    floor, player = sheet(0), world.spawn()
    sheet(1, eg.Parent(world.spawn(eg.Hidden())))
    sheet(2, eg.Parent(player))
    ghost = sheet(3, eg.Parent(world.spawn(eg.Layers("ghosts"))))
    world.spawn_batch(1, eg.Transform.many(position=(0, np.nan, 0)), eg.Mesh.plane())
    world.spawn(eg.Transform((0, 4, 0), scale=0), eg.Mesh.cube())
    world.spawn(eg.Mesh([(0, 5, 0)]))
    world.spawn(eg.Transform((0, 6, 0)), eg.Text("2D"))
    assert eg.raycast(world, (0, 9, 0), DOWN).entity == ghost
    assert eg.raycast(world, (0, 9, 0), DOWN, layers="walls", ignore=player).entity == floor


def test_a_skinned_mesh_is_hit_in_its_pose(world):
    flat = eg.Mesh.plane()
    mesh = eg.Mesh(flat.positions, flat.faces, joints=[[0]] * 4, weights=[[1.0]] * 4)
    world.spawn(mesh, eg.Skin([world.spawn(eg.Transform((5, 1, 0)))]))
    assert eg.raycast(world, [(0, 3, 0), (5, 3, 0)], DOWN).distance.tolist() == [np.inf, 2]


def test_each_row_of_instances_is_hit(world):
    rows = eg.Instances([(2, 0, 0), (4, 0, 0), (np.nan, 0, 0)], scales=np.array([1, 2, 1]))
    world.spawn(eg.Transform((0, 1, 0)), eg.Mesh.cube(), rows)
    hits = eg.raycast(world, [(x, 5, 0) for x in (0, 2, 4)], DOWN)
    assert hits.distance.tolist() == [np.inf, 3.5, 3]


def test_bad_rays_are_refused(world):
    with refused(ValueError, "points nowhere"):
        eg.raycast(world, (0, 0, 0), (0, 0, 0))
    with refused(ValueError, "finite"):
        eg.raycast(world, (0, np.nan, 0), DOWN)
    with refused(ValueError, "2 origins for 3"):
        eg.raycast(world, np.ones((2, 3)), np.ones((3, 3)))
