"""Families, showing and hiding, and the small tools that games ask for."""

import numpy as np
import pytest

import ecsgl as eg


def test_reparent_keeps_the_pose(world):
    hand = world.spawn(eg.Transform((1, 0, 0), (0, 0, 90), 2))
    sword, bare = world.spawn(pose := eg.Transform((1, 4, 0))), world.spawn()
    world.reparent(bare, hand)
    world.reparent(sword, hand)
    assert world.children(hand) == [sword, bare]
    assert (*pose.position, *pose.scale) == pytest.approx((2, 0, 0, 0.5, 0.5, 0.5))
    assert np.allclose(world.matrix([sword, bare])[:, :3, 3], [(1, 4, 0), (0, 0, 0)])
    with pytest.raises(eg.EcsglError, match="own ancestor"):
        world.reparent(hand, sword)
    with pytest.raises(eg.EcsglError, match="scaled to nothing"):
        world.reparent(sword, world.spawn(eg.Transform(scale=0)))
    world.reparent(sword, world.spawn(eg.Transform(rotation=(0, 0, 30), scale=(1, 3, 1))))
    world.reparent(sword, None)
    assert (world.children(hand), world.children(sword)) == ([bare], [])
    assert pose.position == pytest.approx((1, 4, 0))


def test_showing_and_hiding_by_a_bool(world):
    child = world.spawn(eg.Parent(parent := world.spawn()))
    for visible in (True, False, False, True):
        world.set_visible(parent, visible)
        assert world.is_visible(child) == visible != world.has(parent, eg.Hidden)


def test_alpha_and_lerp(world):
    world.spawn(tint := eg.Tint("red"))
    tint.alpha = 0.5
    with world.query(eg.Tint) as (tints,):
        tints.alpha *= 0.5
    assert tint.color == (1, 0, 0, 0.25)
    assert eg.Vec3(0, 4, 8).lerp((4, 0, 8), 0.25) == (1, 3, 8)


def test_playing_the_clip_that_plays_goes_on_with_it(world):
    clip = eg.Clip("walk", [eg.Track(0, "position", [0, 4], [(0, 0, 0), (4, 0, 0)])])
    world.spawn(animator := eg.Animator([clip], [world.spawn(pose := eg.Transform())]))
    for options, x in [
        ({}, 1),
        ({"fade": 9}, 2),
        ({"speed": 2, "loop": False}, 4),
        ({}, 1),  # It had finished.
        ({"restart": True}, 1),
    ]:
        animator.play("walk", **options)
        world.animate(1)
        assert pose.x == x


def test_a_transformed_mesh_keeps_its_faces_and_normals_outward():
    corners = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
    mesh = eg.Mesh(corners, [(0, 1, 2)], normals=np.full((3, 3), 3**-0.5))
    moved = mesh.transformed(position=(0, 0, 5), scale=(-2, 1, 1))
    assert moved.positions.tolist() == [[-2, 0, 5], [0, 1, 5], [0, 0, 6]]
    assert np.allclose(moved.normals, (-1 / 3, 2 / 3, 2 / 3))
    moved.normals = None
    assert np.allclose(moved.normals, (-1 / 3, 2 / 3, 2 / 3))
    assert mesh.positions.tolist() == list(map(list, corners))


@pytest.mark.parametrize("normals", [None, [(0, 0, 1)] * 3])
@pytest.mark.parametrize("pose", [{"rotation": (40, 40, 40)}, {"scale": (-2, 1, 4)}])
def test_a_transformed_mesh_morphs_to_its_transformed_target(pose, normals):
    mesh = eg.Mesh(
        [(0, 0, 0), (1, 0, 0), (0, 1, 0)],
        [(0, 1, 2)],
        normals=normals,
        tangents=[(1, 0, 0, 1)] * 3,
        morph_positions=[[(1, 2, 3)]] * 3,
        morph_normals=[[(1, 0, 0)]] * 3,
        morph_tangents=[[(0, 0, -1)]] * 3,
    ).transformed(**pose)
    basis = eg.Transform(**pose).matrix[:3, :3]
    assert np.allclose(mesh.morph_positions, basis @ (1, 2, 3), atol=1e-5)
    for morphed, wanted in (
        (mesh.normals + mesh.morph_normals[:, 0], np.linalg.inv(basis).T @ (1, 0, 1)),
        (mesh.tangents[:, :3] + mesh.morph_tangents[:, 0], basis @ (1, 0, -1)),
    ):
        unit = morphed / np.linalg.norm(morphed, axis=1, keepdims=True)
        assert np.allclose(unit, wanted / np.linalg.norm(wanted), atol=1e-5)


def test_merged_meshes_keep_what_each_had():
    ball = eg.Mesh.sphere(segments=6)
    square = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    quad = eg.Mesh(square, [(0, 1, 2, 3)], colors=["red"] * 4, face_materials=[1])
    both, n = eg.Mesh.merge([ball, quad]), len(ball.positions)
    assert both.faces[-2:].tolist() == [[n, n + 1, n + 2], [n + 2, n + 3, n]]
    assert np.array_equal(both.normals, np.vstack([ball.normals, quad.normals]))
    assert both.colors[n - 1 : n + 1].tolist() == [[1, 1, 1, 1], [1, 0, 0, 1]]
    assert both.face_materials[-3:].tolist() == [0, 1, 1]
    twins = eg.Mesh.merge([ball, ball.transformed(rotation=(90, 0, 0))])
    assert np.allclose(twins.normals, twins.positions * 2, atol=1e-5)
    with pytest.raises(eg.EcsglError, match="one kind"):
        eg.Mesh.merge([ball, eg.Mesh(square)])


def test_merged_meshes_can_derive_their_normals_again():
    ball, cube = eg.Mesh.sphere(segments=6), eg.Mesh.cube()
    ball.normals = ball.normals
    both = eg.Mesh.merge([ball, eg.Mesh(cube.positions, cube.faces, normals=cube.normals)])
    both.normals = None
    assert np.allclose(both.normals[-24:], cube.normals)


def test_a_polyline_may_be_empty(app):
    app.world.spawn(trail := eg.Polyline([], 4))
    for points, area in (([], 0), ([(-8, 0), (8, 0)], 64 + 4 * np.pi), (np.zeros((0, 2)), 0)):
        trail.points = points
        assert (app.window.read("entity") != 0).sum() == pytest.approx(area, rel=0.15)
