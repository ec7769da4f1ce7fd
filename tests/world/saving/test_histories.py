"""Any history, saved and loaded or restored, draws the same and goes on the same, bit for bit."""

import io
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import ecsgl as eg
from ecsgl.world.saving import archive
from tests.ecs.test_schema import PUBLIC, samples  # noqa: F401
from tests.interrupts import assert_whole
from tests.planar import noise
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


@eg.component
class Piece:
    """Marks what `PIECES` made."""

    number: int = 0


def body(n, **options):
    return eg.RigidBody(velocity=(1 - n / 4, -20, 0), **options), eg.Collider(bounce=n / 10)


PIECES = {
    "floor": lambda _, n: [eg.Collider("box", (40, 1, 40), center=(0, -3, 0), one_way=n > 6)],
    "crate": lambda _, n: [eg.Mesh.cube(0.5), unlit("peru"), *body(n)],
    "lift": lambda _, n: [eg.Mesh.cube(), unlit("grey"), *body(n, kind="kinematic")],
    "door": lambda _, n: [eg.Mesh.cube(), unlit(), *body(n), eg.Hinge(anchor=(1, 0, 0), speed=n)],
    "bob": lambda w, n: [eg.Mesh.cube(), unlit(), *body(n), eg.Spring(w.find("puppet"))],
    "walker": lambda _, n: [eg.Mesh.cube(), unlit("lime"), eg.Character((n - 4, 0, 0))],
    "coin": lambda _, n: [eg.Circle(2 + n), *body(n), eg.YSort()],
    "speaker": lambda _, n: [eg.Speaker(eg.Sound(np.zeros(900 * n + 9)), loop=n % 2 == 0)],
    "slider": lambda _, n: [eg.Slider(n / 9), eg.Hud("top")],
    "menu": lambda _, n: [eg.Stack(size=(20, 9 + n))],
    "button": lambda w, n: [eg.Button(str(n)), *[eg.Parent(e) for e, _ in w.query(eg.Stack)][:1]],
    "torch": lambda _, n: [eg.Light2D("red", radius=9 + n)],
    "smoke": lambda _, n: [eg.Emitter(50, colors=["red", "blue"], spin=(0, 90), size=0.5, seed=n)],
    "card": lambda _, n: [eg.Mesh.quad(), unlit("teal"), eg.Billboard(n % 2 == 0)],
    "sprite": lambda _, n: [eg.Sprite(eg.Texture(noise(8, 8)), sheet=(2, 2)), eg.Flipbook(9 + n)],
}


def act(app, action, n):
    world = app.world
    own = [entity for entity, _ in world.query(eg.Tint, eg.Lifetime)]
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
        case _ if action in PIECES:
            z = list(PIECES).index(action) / 97  # Ties in opaque depth are unspecified.
            place = eg.Transform((n / 4 - 1, 1 + n / 5, z), (0, 0, 7 * n))
            world.spawn(place, Piece(), *PIECES[action](world, n))
        case "shove" | "fade" | "remove" if pieces := [e for e, _ in world.query(Piece)]:
            piece = pieces[n % len(pieces)]
            if action == "remove":
                world.despawn(piece)
            elif action == "fade":
                app.tween(world.get(piece, eg.Transform), 0.3, "out_back", scale=1 + n / 9)
            elif world.has(piece, eg.RigidBody):
                world.get(piece, eg.RigidBody).apply_impulse((n - 4, 2, 0), offset=(0, 0.1, 0))


ACTIONS = (
    "step step step spawn spawn play pause burst look nudge despawn paint reshape adopt ignite"
)
HISTORIES = st.lists(st.tuples(st.sampled_from(ACTIONS.split()), st.integers(0, 9)), max_size=12)
BUSY = [("play", 0), ("spawn", 5), ("step", 3), ("play", 4), ("step", 2), ("play", 8), ("step", 1)]
SOUNDS = [("speaker", 5), ("speaker", 1), ("step", 0), ("step", 0)]  # One ends as it is saved.


@settings(max_examples=4 * EFFORT, deadline=None, suppress_health_check=list(HealthCheck))
@given(HISTORIES, HISTORIES)
@example(BUSY, [("step", 2)])
@example([("floor", 4), ("step", 3), ("remove", 0), *SOUNDS], [])
@example([*BUSY, ("nudge", 0)], [("step", 2), ("ignite", 1), ("paint", 3), *BUSY, ("despawn", 0)])
def test_any_history_goes_on_as_if_it_had_never_stopped(make_app, tmp_path, before, after):
    goes_on(make_app, tmp_path, before, after)


WIDGETS = ["slider", "menu", "button"]
GAME_ACTIONS = [*PIECES, *["shove", "fade", "remove"] * 2, "spawn", "play", *["step"] * 12]


def poses(world):
    """In order of entity. Widgets' parts take new numbers after a load, and so do later spawns."""
    with world.query(eg.Transform, Piece) as (transforms, _):
        z = transforms.z.round(6)  # A stack lifts its children by its own number, in billionths.
        return transforms.position[:, :2].tobytes(), z.tobytes(), transforms.rotation.tobytes()


@pytest.mark.parametrize("scene", range(1 if EFFORT == 1 else 4 * EFFORT))
def test_any_game_goes_on_as_if_it_had_never_stopped(make_app, tmp_path, scene):
    dice, with_widgets = random.Random(scene), scene % 3 == 2
    actions = [action for action in GAME_ACTIONS if with_widgets or action not in WIDGETS]
    history = [
        ("floor", scene % 10),
        *((dice.choice(actions), dice.randrange(10)) for _ in range(30)),
    ]
    goes_on(make_app, tmp_path, history[:19], history[19:], poses if with_widgets else saved)


def goes_on(make_app, tmp_path, before, after, state=saved):
    def go_on(app, history):
        for action in history:
            act(app, *action)
        return app

    def ending(app):
        go_on(app, [*after, ("step", 3)])
        assert_whole(app.world)
        return state(app.world), app.window.read().tobytes()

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


@pytest.mark.parametrize("steps", [0, 1])
def test_a_lagging_2d_camera_runs_alike_after_a_restore(make_app, steps):
    app = make_app()
    app.world.add(app.view.entity, eg.Follow(app.world.spawn(t := eg.Transform()), lag=0.5))
    app.world.spawn(eg.Circle(3))
    for _ in range(steps):
        app.step(render=False)
    snapshot = app.world.snapshot()
    for _ in range(2):
        t.x = 100
        app.step(0.5, render=False)
        assert app.view.camera2d.position.x == pytest.approx(100 - 100 * steps / np.e)
        app.world.restore(snapshot)


def test_a_restored_tween_waits_for_the_pause_to_end(make_app):
    app = make_app()
    app.world.spawn(t := eg.Transform())
    app.tween(t, 1, x=20)
    app.step(0.5, render=False)
    app.clock.paused, t.x = True, -20
    app.world.restore(app.world.snapshot())
    app.step(render=False)
    assert t.x == -20
    app.clock.paused = False
    app.step(0.25, render=False)
    assert t.x == pytest.approx(15)
