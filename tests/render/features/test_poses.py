"""Skins and morphs on the GPU, beside plain meshes of the same shapes."""

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import assert_near, centre, face_on, levels, unlit

CORNERS = np.array([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)])


def square(**arrays):
    return eg.Mesh(CORNERS, [(0, 1, 2, 3)], normals=[(0, 0, 1)] * 4, **arrays)


def skinned(world, *components):
    """A square that follows one joint."""
    joint = world.spawn(transform := eg.Transform())
    mesh = square(joints=[[0]] * 4, weights=[[3]] * 4)
    return world.spawn(mesh, eg.Skin([joint]), *components), transform, joint


def morphed(world, *components):
    """A square that its weight moves along X."""
    target = world.spawn(weight := eg.MorphWeight())
    mesh = square(morph_positions=[[(1, 0, 0)]] * 4)
    return world.spawn(mesh, eg.Morph([target]), *components), weight, target


def slide(handle, x):
    setattr(handle, "x" if isinstance(handle, eg.Transform) else "value", x)


both = pytest.mark.parametrize("make", [skinned, morphed])


@both
def test_culling_picking_and_framing_follow_the_pose(app, make):
    entity, handle, _ = make(app.world, eg.Transform())
    app.view.camera = eg.Camera.orthographic(2)
    app.view.look_at((-50, 0, 5), (-50, 0, 0))
    app.step()
    assert (app.stats.drawn, app.stats.culled) == (0, 1)
    slide(handle, -50)
    hit = app.window.pick(32, 32)
    assert hit.entity == entity
    assert_near(hit.position, (-50, 0, 0), 0.02)
    slide(handle, 20)
    app.step()
    assert (app.stats.drawn, app.stats.culled) == (0, 1)
    app.view.fit()
    assert 0.75 < (app.window.read("entity") == entity).mean() < 0.85


@pytest.mark.parametrize("scale", [0, (1, 0, 1), (0, 0, 2), (-1, 1, 0)])
def test_a_skinned_mesh_follows_its_joints_though_it_or_its_parent_is_scaled_to_nothing(app, scale):
    parent = app.world.spawn(outer := eg.Transform((1, 2, 3), rotation=(10, 20, 30)))
    entity, joint, _ = skinned(app.world, own := eg.Transform((3, 0, 0)), eg.Parent(parent))
    face_on(app.view)
    for transform in (own, outer):
        joint.rotate_y(20)
        before = app.window.read()
        transform.scale = scale
        assert_near(app.window.read(), before)
        assert app.window.pick(32, 32).entity == entity
        transform.scale = 1


def test_a_flattened_character_is_drawn_flat_and_one_scaled_to_nothing_is_not(app):
    root = app.world.spawn(transform := eg.Transform(scale=(1, 1, 0)))
    entity, _, joint = skinned(app.world, eg.Parent(root))
    app.world.add(joint, eg.Parent(root))
    face_on(app.view)
    assert (app.window.read("entity") == entity).sum() == 32 * 32
    transform.scale = 0
    assert not app.window.read("entity").any()


@both
def test_a_shadow_follows_the_pose(app, make):
    app.world.spawn(eg.Mesh.quad(8), eg.Transform((0, 0, -3)), eg.Material("white"))
    app.world.spawn(eg.DirectionalLight((-1, 0, -1), shadows=True))
    _, handle, _ = make(app.world)
    face_on(app.view)
    for x, linear in ((5, 0.5**0.5), (3, 0), (5, 0.5**0.5)):
        slide(handle, x)
        assert_near(centre(app.window), levels(linear))


@both
def test_only_a_pose_that_changed_is_uploaded(app, make):
    handles = [make(app.world)[1] for _ in range(300)]
    face_on(app.view, distance=5)
    app.step()
    slide(handles[7], 0.0)
    app.step()
    assert (app.stats.uploaded_bytes, app.stats.draw_calls) == (0, 0)
    slide(handles[7], 0.25)
    app.step()
    assert (app.stats.draw_calls, +app.stats.builds) == (1, {})
    assert app.stats.uploaded_bytes == (48 if make is skinned else 16)


@both
def test_without_its_joint_or_its_component_a_mesh_is_at_rest(app, make):
    app.world.spawn(square(), unlit())
    face_on(app.view)
    at_rest = app.window.read()
    app.world.despawn(list(app.world))
    for despawning in (True, False):
        entity, handle, source = make(app.world, unlit())
        slide(handle, 9)
        assert not app.window.read()[..., :3].any()
        if despawning:
            app.world.despawn(source)
            app.world.spawn(eg.Transform((9, 0, 0)), eg.MorphWeight(9))  # In the same slot.
        else:
            app.world.remove(entity, eg.Skin if make is skinned else eg.Morph)
        assert (app.window.read() == at_rest).all()
        app.world.despawn(entity)


@both
def test_a_pose_follows_the_entities_that_are_named_now(app, make):
    entity, _, _ = make(app.world, unlit())
    other = app.world.spawn(eg.Transform((9, 0, 0)), eg.MorphWeight(9))
    face_on(app.view)
    assert centre(app.window) == (255, 255, 255)
    cls, field = (eg.Skin, "joints") if make is skinned else (eg.Morph, "targets")
    setattr(app.world.get(entity, cls), field, [other])
    assert centre(app.window) == (0, 0, 0)


def test_the_same_joints_moving_under_other_parents_are_walked_anew(app):
    _, hand, joint = skinned(app.world, unlit())
    arm = app.world.spawn(shoulder := eg.Transform((9, 0, 0)))
    app.world.spawn(eg.Parent(arm))
    face_on(app.view)
    for parent, x, level in ((None, 0.1, 255), (arm, 0.2, 0), (arm, -9, 255)):
        if parent:
            app.world.add(joint, eg.Parent(parent))
        app.step()
        hand.x = x
        assert centre(app.window) == (level,) * 3
    shoulder.x = 0
    assert centre(app.window) == (0, 0, 0)


def test_normals_turn_with_joints_and_morphs(app):
    app.world.spawn(eg.DirectionalLight((0, 0, -1)))
    entity, joint, _ = skinned(app.world, eg.Material("white"))
    face_on(app.view)
    joint.rotation = (0, 60, 0)
    assert_near(centre(app.window), levels(0.5))
    app.world.add(entity, eg.Transform(scale=(-1, 1, 1)), eg.Material("white", double_sided=True))
    assert_near(centre(app.window), levels(0.5))
    app.world.get(entity, eg.Mesh).morph_normals = [[(-2, 0, 0)]] * 4
    app.world.add(entity, eg.Morph([app.world.spawn(eg.MorphWeight(0.5))]))
    assert_near(centre(app.window), levels(np.cos(np.radians(60 - 45))))


def test_a_flat_sided_mesh_is_posed_vertex_by_vertex(app):
    """The corners of a cube's sides are in the same places, but need not move together."""
    cube, plain = eg.Mesh.cube(), eg.Mesh.cube()
    plain.positions = cube.positions + 0.3 * cube.normals
    burst = eg.Mesh(
        cube.positions, cube.faces, normals=cube.normals, morph_positions=cube.normals[:, None]
    )
    entity = app.world.spawn(plain)
    expected = app.window.read()
    app.world.add(entity, burst, eg.Morph([app.world.spawn(eg.MorphWeight(0.3))]))
    assert_near(app.window.read(), expected)


@both
def test_an_entity_whose_pose_is_not_finite_is_not_drawn(app, make):
    make(app.world, unlit("red"))
    make(app.world, unlit(), eg.Transform((0, 0, 1), scale=1))
    face_on(app.view)
    with app.world.query(eg.Transform if make is skinned else eg.MorphWeight) as (batch,):
        (batch.position if make is skinned else batch.value)[1] = np.nan
    assert centre(app.window) == (255, 0, 0)
    assert app.stats.drawn == 1


@pytest.mark.parametrize(
    ("arrays", "rule"),
    [
        ({"joints": [[0]] * 4}, "go together"),
        ({"joints": [[0.5]] * 4, "weights": [[1]] * 4}, "whole numbers"),
        ({"joints": [[0]] * 4, "weights": [[-1]] * 4}, "from 0 up"),
        ({"morph_positions": np.zeros((4, 3))}, "vertices, targets, 3"),
        ({"morph_positions": np.zeros((1, 4, 3))}, "4 vertices"),
        (
            {"morph_positions": np.zeros((4, 1, 3)), "morph_normals": np.zeros((4, 2, 3))},
            "same number",
        ),
    ],
)
def test_wrong_rigging_is_refused(arrays, rule):
    with refused(ValueError, rule):
        square(**arrays)
