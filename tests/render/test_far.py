"""A scene in map coordinates draws as it does at the origin."""

import numpy as np
import pytest

import ecsgl as eg
from tests.planar import noise
from tests.support import assert_near, unlit

FAR, HERE = np.array([408_202.37, 3_100.21, -5_080_928.13]), np.zeros(3)
SCENES = []


def scene(function):
    SCENES.append(function)
    return function


def shifted(mesh, at):
    return eg.Mesh(mesh.positions + at, mesh.faces, normals=mesh.normals, uvs=mesh.uvs)


def props(world, at):
    floor = world.spawn(eg.Transform(at, (0, 30, 0)), eg.Mesh.plane(6))
    world.spawn(
        eg.Parent(floor), eg.Transform((0.13, 0.6, 0)), eg.Mesh.sphere(), eg.Material("red")
    )


@scene
def sun(world, at):
    props(world, at)
    world.spawn(eg.DirectionalLight((-1, -2, -0.5), shadows=True, shadow_size=256))


@scene
def lamps(world, at):
    props(world, at)
    world.spawn(
        eg.Transform(at + np.array((1.1, 1.3, 0.7))), eg.PointLight(shadows=True, shadow_size=256)
    )
    world.spawn(
        eg.Transform(at + np.array((-1, 2, 1))), eg.SpotLight(direction=(0, -1, 0), intensity=3)
    )


@scene
def meshes_turned_by_their_entity(world, at):
    turn = eg.Quat.from_axis((1, 2, 3), 40)
    inside = np.array(eg.Quat.from_axis((1, 2, 3), -40).apply(at))
    wave = eg.Shader(vertex="position.y += 0.0;", fragment="color.b = 1.0;")
    world.spawn(eg.Transform(rotation=turn), shifted(eg.Mesh.torus(), inside), eg.Material("gold"))
    world.spawn(shifted(eg.Mesh.cube(0.4), at + np.array((0, 0, 1.1))), eg.Material(shader=wave))
    world.spawn(shifted(eg.Mesh.plane(3), at - (0, 0.7, 0)))
    world.spawn(eg.DirectionalLight(shadows=True, shadow_size=2048))  # Its texels lie elsewhere.


@scene
def instances_lines_and_particles(world, at):
    world.spawn(eg.Mesh.cube(0.2), eg.Instances(at + np.linspace((-1, 0, -1), (1, 0.3, 1), 7)))
    world.spawn(eg.DebugLines(width=2).box(at, (1.3, 1.1, 2.2), "lime"))
    world.spawn(eg.Transform(at), eg.Mesh.cube(0.1), eg.Emitter(60, speed=4))


@scene
def clipped_and_translucent(world, at):
    cut = eg.Material(
        "red", clip_planes=[(at + np.array((0, 0.11, 0)), (0, -1, 0))], double_sided=True
    )
    world.spawn(eg.Transform(at), eg.Mesh.sphere(), cut)
    for x, color in ((1.1, "blue"), (1.0, "lime")):
        world.spawn(
            eg.Transform(at + np.array((x, 0.5, 0)), (0, 90, 0)),
            eg.Mesh.quad(),
            unlit((color, 0.5)),
        )


@scene
def volumes(world, at):
    affine = np.diag([0.25, 0.25, 0.25, 1])
    affine[:3, 3] = at - 0.5
    volume = eg.Volume(np.arange(125.0).reshape(5, 5, 5) % 7, affine)
    world.spawn(eg.Compound(volume, eg.Slice(volume, (at + np.array((0.6, 0, 0)), (1, 0, 0)))))
    world.spawn(eg.Transform(at - (0, 0.4, 0)), eg.Mesh.plane(3), eg.Overlays(eg.Overlay(volume)))


@scene
def flat_things(world, at):
    x, y = at[0], at[2]
    line = np.array([(-20, -20), (0, -10.3), (20, -25)]) + np.array((x, y))
    world.spawn(eg.Transform((x + 10.25, y + 9)), eg.Sprite(eg.Texture(noise(4, 4)), 12))
    world.spawn(eg.Polyline(line, 3), eg.Tint("red"))
    world.spawn(eg.Polygon(line + np.array((0, 30))), eg.Tint("blue"))
    world.spawn(eg.Transform(at + np.array((0, 1.2, 0))), eg.Text("a", 12), eg.Label())


@pytest.mark.parametrize("build", SCENES)
def test_a_far_scene_draws_as_a_near_one(make_app, build):
    def look(at):
        app = make_app()
        build(app.world, at)
        app.view.look_at(at + np.array((4, 2, 0.3)), at + np.array((0, 0.2, 0)))
        app.view.camera2d = eg.Camera2D((at[0], at[2]))
        app.step(0.2)
        return [app.window.read(what) for what in ("color", "depth", "entity")]

    (color, depth, ids), (near_color, near_depth, near_ids) = look(FAR), look(HERE)
    assert (near_color[..., :3].any(axis=2)).sum() > 150
    assert (abs(color.astype(int) - near_color).max(axis=2) > 8).sum() <= 6
    assert (ids != near_ids).sum() <= 3
    both = (ids == near_ids) & np.isfinite(depth) & np.isfinite(near_depth)
    assert (abs(depth[both] - near_depth[both]) > 1e-3).sum() <= 6


def test_picks_and_rays_are_true_to_a_millimetre_after_moves_and_edits(app):
    mesh, pose = shifted(eg.Mesh.quad(2), FAR), eg.Transform()
    app.world.spawn(pose, mesh)
    app.view.look_at(FAR + np.array((0, 0, 3)), FAR)
    app.step()
    pose.z = 0.013
    for z, way in ((0.013, 0), (0.02, 0.007), (300.02, 300)):  # The last has another datum.
        with (
            mesh.edit("positions", slice(0, 2)) as some,
            mesh.edit("positions", slice(2, 4)) as rest,
        ):
            some[:, 2] += way
            rest[:, 2] += way
        app.view.look_at(FAR + np.array((0, 0, z + 3)), FAR)
        assert_near(app.window.pick(32, 32).position.z - FAR[2], z, 1e-3)
        hit = eg.raycast(app.world, FAR + np.array((0.1, 0.2, 400)), (0, 0, -1))
        assert_near(hit.position - FAR, (0.1, 0.2, z), 1e-6)


def test_a_near_scene_is_right_after_something_has_been_far(app):
    props(app.world, HERE)
    before = app.window.read()
    traveller = app.world.spawn(eg.Transform(FAR), eg.Mesh.cube())
    app.step()
    app.world.despawn(traveller)
    props(app.world, HERE)
    assert np.array_equal(app.window.read(), before)


def test_far_positions_are_read_back_whole_and_near_ones_take_32_bits():
    points = FAR + np.arange(6).reshape(2, 3) / 1000
    for make in (eg.Mesh, eg.Instances):
        assert np.array_equal(make(points).positions, points)
        assert make(points - FAR).positions.dtype == np.float32


def test_a_light_of_ones_own_sees_the_world_unless_it_is_relative(app):
    class Stripe(eg.Light):
        glsl = "ambient = color * step(400000.0, position.x);"

    app.world.spawn(eg.Transform(FAR), eg.Mesh.quad(9), Stripe())
    app.view.look_at(FAR + np.array((0, 0, 3)), FAR)
    assert app.window.read().min() == 255


@pytest.mark.parametrize("behind", [0.9, 2, 6])
def test_what_is_just_behind_a_far_eye_does_not_blank_the_picture(app, behind):
    x, y, z = eye = 512_345, 310, -5_412_345
    app.world.spawn(eg.Transform((x, y, z - 5)), eg.Mesh.cube(), eg.Material("red", lit=False))
    app.world.spawn(eg.Transform((x, y, z + behind)), eg.Mesh.cube())
    app.view.look_at(eye, (x, y, z - 5))
    assert app.window.read("depth").min() == pytest.approx(4.5)
