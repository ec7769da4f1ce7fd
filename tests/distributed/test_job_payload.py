"""Every type of component travels inside a world, and draws the same pixels afterwards."""

import pickle

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.distributed.job_payload import JobPayload, Opened
from ecsgl.ecs.columns import Column
from ecsgl.ecs.tracked import Tracked

RANDOM = np.random.default_rng(0).random((6, 6, 3))
CUT = ((0, 0, 0.1), (0, 0, 1))


def texture():
    return eg.Texture(RANDOM, filter="nearest")


def solids(world):
    cube = eg.Mesh.cube()
    halves = eg.Mesh(cube.positions, cube.faces, face_materials=np.arange(len(cube.faces)) % 2)
    values = eg.Overlay(cube.positions[:, 0], eg.Palette("magma"))
    shader = eg.Shader(uniforms={"tone": "teal"}, fragment="color *= tone;")
    parent = world.spawn(eg.Transform((0, 1, 0)), eg.Tint("pink"), eg.ClassLabel(2), eg.Name("a"))
    return [
        (cube, texture(), eg.Parent(parent), eg.Layers("near")),
        (cube, eg.Hidden(), eg.Camera(30)),
        (cube, eg.Material(shader=shader)),
        (halves, eg.MaterialTable([eg.Material("red"), eg.Material("blue")])),
        (cube, eg.Overlays(values)),
        (eg.Mesh.series([cube, eg.Mesh.cone()]), eg.ViewState(time=1)),
        (eg.Lod((cube, 1000), (eg.Mesh.cone(), 0)),),
        (eg.Compound(eg.Painted(cube, eg.Material("lime")), eg.Slice(eg.Mesh.cube(1.4), CUT)),),
        (cube, eg.Instances(RANDOM[0] - 0.5, scales=0.3, colors=RANDOM[1])),
        (eg.Volume(RANDOM, np.diag([0.2, 0.2, 0.2, 1])),),
    ]


def lights(world):
    return [
        (eg.Mesh.plane(8), eg.Fog("grey", 0.02)),
        (eg.Mesh.sphere(), eg.Material(metallic=0.5), eg.Environment(intensity=0.2)),
        (eg.DirectionalLight(intensity=0.2, shadows=True),),
        (eg.PointLight("red"),),
        (eg.SpotLight("lime"),),
        (eg.AmbientLight("navy"),),
        (eg.HemisphereLight(intensity=0.1),),
    ]


def rigs(world):
    cube, joint = eg.Mesh.cube(), world.spawn(eg.Transform(), eg.MorphWeight(0.5))
    weights = np.tile([1.0, 0, 0, 0], (len(cube.positions), 1))
    skinned = eg.Mesh(cube.positions, cube.faces, joints=0 * weights.astype(int), weights=weights)
    morphed = eg.Mesh(cube.positions, cube.faces, morph_positions=cube.positions[:, np.newaxis])
    track = eg.Track(0, "position", [0, 1], [(0, 0, 0), (0, 2, 0)])
    animator = eg.Animator([eg.Clip("rise", [track])], [joint])
    animator.play("rise")
    return [(skinned, eg.Skin([joint]), animator), (morphed, eg.Morph([joint]))]


def flat(world):
    return [
        (eg.TileMap([[0, 1], [2, 3]], texture(), (3, 3)),),
        (eg.Sprite(texture(), (20, 20), sheet=(2, 2)), eg.Flipbook(fps=4)),
        (eg.Text("Ag"), eg.Hud("top_left")),
        (eg.Text("here"), eg.Label((0, 9))),
        (eg.Circle(9, stroke=2), eg.Crop((12, 0))),
        (eg.Light2D("orange", radius=30),),
        (eg.AmbientLight2D(intensity=0.5),),
        (eg.Rectangle((30, 4)),),
        (eg.Polygon([(0, 0), (-20, 0), (0, -20)]),),
        (eg.Polyline([(0, 0), (30, 20)], 2),),
        (eg.ColorBar(eg.Palette(range=(0, 1)), (40, 4)), eg.Hud("bottom")),
        (eg.Axes([(0, 0, 0), (1, 2, 3)]),),
        (eg.ScaleBar("mm"),),
        (eg.OrientationLetters("EWNS"),),
        (eg.Title("a"),),
        (eg.RegionOutlines(eg.Mesh.quad(), [0, 1, 1, 2]),),
    ]


def moving(world):
    cube = eg.Mesh.cube()
    return [
        (cube, eg.Velocity((1, 2, 0)), eg.FaceVelocity()),
        (cube, eg.Lifetime(0.5)),
        (cube, eg.Emitter(20)),
        (eg.DebugLines().axes(),),
    ]


def physical(world):
    cube, post = eg.Mesh.cube(), world.spawn(eg.Transform((0, 3, 0)))
    return [
        (cube, eg.RigidBody(velocity=(0, 4, 0)), eg.Collider(), eg.Spring(post)),
        (cube, eg.RigidBody(), eg.Collider(), eg.Hinge(anchor=(1, 0, 0))),
        (cube, eg.Character(walk=(1, 0, 0))),
        (eg.Sky(20, 40),),
    ]


SCENES = [solids, lights, rigs, flat, moving, physical]


def built(scene):
    world = eg.World()
    for index, components in enumerate(scene(world)):
        world.spawn(eg.Transform((1.5 * (index % 4 - 1.5), index // 4, 0)), *components)
    return world


@pytest.mark.parametrize("scene", SCENES)
def test_a_pickled_world_draws_and_moves_as_the_original(make_app, scene):
    def pictures(world):
        with make_app(world, size=(96, 64)) as app:
            app.view.look_at((1, 3, 8), (0, 1, 0))
            app.step(0.3)
            return [app.window.read(what) for what in ("color", "depth", "label")]

    pictures(world := built(scene))  # What has been drawn holds more than what has not.
    copies = pickle.loads(pickle.dumps(world)), Opened(JobPayload.of(world)).copy()
    expected = pictures(world)
    assert expected[0][..., :3].any()
    for copy in copies:
        np.testing.assert_equal(pictures(copy), expected)


def test_those_worlds_hold_every_public_type_of_component():
    public = (getattr(eg, name) for name in eg.__all__)
    types = {cls for cls in public if isinstance(cls, type)}
    wanted = {
        cls
        for cls in types
        if issubclass(cls, Column) or (issubclass(cls, Tracked) and cls.role is not None)
    }
    worlds = list(map(built, SCENES))
    absent = {cls for cls in wanted if not any(list(world.query(cls)) for world in worlds)}
    bases, nested = {eg.Drawable, eg.GLDrawable, eg.Light}, {eg.Painted, eg.Slice}
    on_views = {eg.Fly, eg.Follow, eg.Orbit, eg.PanZoom}
    assert absent <= bases | nested | on_views
