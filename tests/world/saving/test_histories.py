"""Any history, saved and loaded or restored, draws the same and goes on the same, bit for bit."""

import io

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import ecsgl as eg
from ecsgl.world.saving import archive
from tests.ecs.test_schema import PUBLIC, samples  # noqa: F401
from tests.interrupts import assert_whole
from tests.support import EFFORT, face_on, unlit
from tests.world.every_component import Inventory


@pytest.mark.parametrize("cls", PUBLIC, ids=lambda cls: cls.__name__)
def test_every_public_component_is_saved_exactly(cls, samples, world, tmp_path):  # noqa: F811
    """`samples` must have each, or the schema's own test fails."""
    own = [one for one in samples if type(one) is cls][:4]
    assert own, "Add one to `samples`."
    entity = world.spawn(Inventory(own))
    world.save(path := tmp_path / "a")
    twin = eg.World.load(path)
    assert [type(one) for one in twin.get(entity, Inventory).items] == [cls] * len(own)
    assert saved(twin) == path.read_bytes()


def saved(world):
    archive.write(world.snapshot(), file := io.BytesIO())
    return file.getvalue()


def start(app):
    world, turn = app.world, eg.Track(0, "rotation", [0, 0.7], [(0, 0, 10), (7, 3, 100)])
    slide = eg.Track(0, "position", [0, 0.3, 1.1], [(0, 0, 0), (1, 0.3, 0), (-1, 1, 0)])
    jump = eg.Track(0, "position", [0, 0.2], [(0.1, 0, 0), (0, -1.3, 0)])
    clips = [eg.Clip("a", [turn, slide]), eg.Clip("b", [jump]), eg.Clip("c", [slide])]
    puppet = world.spawn(eg.Transform(), eg.Mesh.quad(), unlit("gold"), eg.Name("puppet"))
    world.add(puppet, eg.Animator(clips, [puppet]))
    sparks = eg.Emitter(70, direction=(1, 2, 0.3), lifetime=(0.1, 0.4), speed=(2, 5))
    world.spawn(eg.Transform(), eg.Mesh.quad(0.3), unlit("red"), sparks, eg.Name("sparks"))
    face_on(app.view, 8)


def act(app, action, n):
    world = app.world
    own = [entity for entity, _ in world.query(eg.Tint)]
    one = own[n % len(own)] if own else None
    animator = world.get(world.find("puppet"), eg.Animator)
    match action:
        case "step":
            app.step([1 / 60, 0.007, 0.041, 0.1][n % 4], render=False)
        case "spawn":
            flight = eg.Velocity((n / 3, 1, 0), (0, -3, 0), 0.3), eg.Lifetime(0.1 + n / 9)
            world.spawn(eg.Transform((-2, 0, n / 7)), eg.Mesh.quad(), unlit(), eg.Tint(), *flight)
        case "play":
            animator.play(n % 3, fade=n / 7, loop=n % 2 == 0, speed=1 - n / 5)
        case "pause":
            animator.paused = not animator.paused
        case "burst":
            world.get(world.find("sparks"), eg.Emitter).burst(n)
        case "look":
            app.view.transform.x, app.view.camera.height = n / 9, 6 + n
        case "nudge":
            world.get(world.find("puppet"), eg.Transform).y += 0.3
        case "despawn" if one:
            world.despawn(one)
        case "paint" if one:
            world.get(one, eg.Material).color = (n / 9, 0.5, 1)
        case "reshape" if one:
            world.get(one, eg.Mesh).positions = world.get(one, eg.Mesh).positions * 1.2
        case "adopt" if one:
            world.add(one, eg.Parent(own[0] if one != own[0] else world.find("puppet")))
        case "ignite" if one and not world.has(one, eg.Emitter):
            world.add(one, eg.Emitter(30, seed=n))


ACTIONS = (
    "step step step spawn spawn play pause burst look nudge despawn paint reshape adopt ignite"
)
HISTORIES = st.lists(st.tuples(st.sampled_from(ACTIONS.split()), st.integers(0, 9)), max_size=12)
BUSY = [("play", 0), ("spawn", 5), ("step", 3), ("play", 4), ("step", 2), ("play", 8), ("step", 1)]


@settings(max_examples=4 * EFFORT, deadline=None, suppress_health_check=list(HealthCheck))
@given(HISTORIES, HISTORIES)
@example(BUSY, [("step", 2)])
@example([*BUSY, ("nudge", 0)], [("step", 2), ("ignite", 1), ("paint", 3), *BUSY, ("despawn", 0)])
def test_any_history_goes_on_as_if_it_had_never_stopped(make_app, tmp_path, before, after):
    def go_on(app, history):
        for action in history:
            act(app, *action)
        return app

    def ending(app):
        go_on(app, [*after, ("step", 3)])
        assert_whole(app.world)
        return saved(app.world), app.window.read().tobytes()

    never, app = make_app(), make_app()
    for one in (never, app):
        start(one)
        go_on(one, [*before, ("step", 0)])
    snapshot, picture = app.world.snapshot(), app.window.read()
    app.world.save(path := tmp_path / "a")
    loaded, expected = make_app(eg.World.load(path)), ending(never)
    assert np.array_equal(loaded.window.read(), picture)
    assert ending(loaded) == expected
    assert ending(app) == expected
    for source in (snapshot, path):
        app.world.restore(source)
        assert np.array_equal(app.window.read(), picture)
        assert ending(app) == expected
    for one in (never, app, loaded):
        one.close()
