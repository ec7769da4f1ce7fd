"""The third-person game, played to its win by injected input."""

import math
import runpy

import ecsgl as eg
from tests.support import ROOT

QUEST = runpy.run_path(str(ROOT / "examples" / "quest.py"))
Beacon, Fighter, Goblin, trail = map(QUEST.get, ("Beacon", "Fighter", "Goblin", "trail"))


def test_it_is_played_through_its_menus_a_save_and_a_load_to_its_win(
    make_app, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    app = make_app(size=(640, 480), fixed_rate=10)
    game, world, input = QUEST["Game"](app), app.world, app.input
    hero = world.get(game.hero, eg.Transform)

    def tap(*keys):
        for key in keys:
            input.press(key)
            input.release(key)
            app.step(0.1, render=False)

    def places(*kinds):
        return [place.position for _, (place, *_) in world.query(eg.Transform, *kinds)]

    def lit():
        return sum(beacon.lit for _, (beacon,) in world.query(Beacon))

    def state():
        fighters = [(entity, one.health) for entity, (one,) in world.query(Fighter)]
        bars = [bar.value for _, (bar, _) in world.query(eg.ProgressBar, eg.Label)]
        return fighters, bars, places(Fighter), places(eg.RigidBody), lit(), app.time

    def play_until(done):
        """With a gamepad: at the nearest goblin, or else along the trail."""
        for _ in range(400):
            if done():
                return
            ways = [place - hero.position for place in places(Goblin)]
            way = min(ways, key=lambda one: one.length, default=eg.Vec3(99, 0, 0))
            if way.length > 12:
                z = max(hero.z - 5, QUEST["BEACONS"][lit()])
                way = eg.Vec3(trail(z) + 1.5, hero.y, z) - hero.position
            elif way.length < 3:
                input.press("pad_x")
                input.release("pad_x")
            input.set_axis("left_x", way.normalized().x)
            input.set_axis("left_y", -way.normalized().z)
            app.step(0.2, render=False)
        raise AssertionError(f"It is stuck at {hero.position}: {game.goal.text}, {game.title}")

    counts = [len(world.query(*kinds)) for kinds in [(eg.Lod, eg.Collider), (eg.PointLight,)]]
    assert (*counts, len(world.query(Goblin)), len(world.query(eg.Skin))) == (3000, 100, 20, 21)
    start, crates = state(), places(eg.RigidBody)
    tap("w")
    assert game.title == "Three Beacons"
    assert state() == start
    tap("enter")
    assert input.captured
    assert not app.clock.paused

    input.move_by(600, 0)  # A quarter turn to the right, so that W is east.
    input.press("w")
    tap("space")
    input.release("w")
    way = hero.position - start[2][0]
    assert math.isclose(way.x, 0.8, abs_tol=0.01)
    assert abs(way.z) < 0.01
    assert way.y > 0.5
    assert app.view.transform.forward.x > 0.8
    input.move_by(-600, 0)
    tap("mouse_left")
    assert world.get(game.hero, eg.Animator).clip.name == "strike"

    play_until(lambda: len(world.query(Goblin)) < 20)
    assert max((a - b).length for a, b in zip(crates, places(eg.RigidBody), strict=True)) > 1
    tap("escape")
    saved = state()
    tap("down", "enter")
    assert game.title == "Saved"
    assert not input.captured
    assert state() == saved
    tap("pad_start")
    play_until(lambda: len(world.query(Goblin)) < 18)
    tap("pad_start", "pad_down", "pad_down")
    input.press("pad_a")
    input.release("pad_a")
    app.step(0, render=False)
    assert game.title is None
    assert state() == saved

    play_until(lambda: game.title)
    assert game.title == "The hills are safe"
    assert lit() == 3
    assert len(world.query(eg.Speaker)) == 3
    tap("enter")
    assert state() == start
    assert not len(world.query(eg.Speaker))
