"""A world with +Z up looks as one with +Y up does, once all that is in it is turned."""

import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.support import assert_near


def turned(up, x, y, z):
    return (x, -z, y) if up == "z" else (x, y, z)


def scene(make_app, up):
    app = make_app(up=up, size=(32, 32))
    rotation = (90 * (up == "z"), 0, 0)
    app.world.spawn(eg.Transform(rotation=rotation), eg.Mesh.cone())
    return app


def test_framing_lights_and_the_sky(make_app):
    sky, pictures = np.random.default_rng(0).random((4, 8, 3)) / 3, []
    for up in "yz":
        app = scene(make_app, up)
        spun = eg.Transform(rotation=turned(up, 0, 40, 0))
        app.world.spawn(spun, eg.Environment(sky))
        app.world.spawn(eg.HemisphereLight("navy", "maroon"))
        app.world.spawn(eg.DirectionalLight(intensity=0.3))
        app.world.spawn(eg.DirectionalLight(turned(up, -1, 0.2, 0), "green"))
        pictures.append(app.window.read())
    assert_near(*pictures)


@pytest.mark.parametrize("rig", [eg.Follow, lambda _: eg.Orbit(speed=50), lambda _: eg.Fly()])
def test_camera_rigs(make_app, rig):
    poses = {}
    for up in "yz":
        app = scene(make_app, up)
        app.view.look_at(turned(up, 1, 2, 3))
        app.world.add(app.view.entity, rig(app.world.spawn(eg.Transform())))
        app.input.press("e")
        app.step(0.5, render=False)
        poses[up] = app.view.transform.matrix[:3].T
    assert np.allclose([turned("z", *column) for column in poses["y"]], poses["z"])


def test_transforms_take_their_own_worlds_up_or_else_the_current_ones(make_app, world):
    app = make_app(up="z")
    world.spawn(other := eg.Transform())
    app.world.spawn(own := eg.Transform())
    app.world.spawn(dart := eg.Transform(), eg.Velocity((1, 0, 0)), eg.FaceVelocity())
    app.step(0.1, render=False)
    for transform in (other, own, loose := eg.Transform()):
        transform.look_at((1, 0, 0))
    assert np.allclose([own.up, loose.up, dart.up, other.up], [(0, 0, 1)] * 3 + [(0, 1, 0)])


def test_particles_rise(make_app):
    app = make_app(up="z")
    emitter = app.world.spawn(eg.Mesh.cube(), eg.Emitter(spread=0))
    app.step(0.2, render=False)
    positions = app.world.get(emitter, eg.Instances).positions
    assert positions[:, 2].max() > 0.1
    assert np.allclose(positions[:, :2], 0)


def test_it_belongs_to_the_world(make_app, world):
    app = make_app(world, up="z")
    assert app.up == pickle.loads(pickle.dumps(world)).up == make_app(world).up == (0, 0, 1)
    assert eg.render_map(lambda app, _: app.up, [0], world=world) == [(0, 0, 1)]
    with pytest.raises(eg.EcsglError, match="cannot change"):
        make_app(world, up="y")
    with pytest.raises(ValueError, match='up must be "y" or "z", not \'x\''):
        eg.World(up="x")


@pytest.mark.parametrize("rotation", [(0, 0, 0), (90, 0, 0)])
def test_a_models_fill_light_comes_from_above_however_it_is_spawned(make_app, tmp_path, rotation):
    app = make_app(up="z")
    lit = app.world.spawn(eg.Mesh.sphere(), eg.DirectionalLight(intensity=0))
    app.world.export(tmp_path / "a.glb")
    app.world.despawn(lit)
    eg.load(tmp_path / "a.glb").spawn(app.world, eg.Transform(rotation=rotation))
    app.view.look_at((2, 0, 0))
    grey = app.window.read()[..., 0].astype(int)
    assert grey[20, 32] > grey[43, 32] + 30
    assert abs(grey[32, 20] - grey[32, 43]) < 3
