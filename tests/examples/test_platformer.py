"""The platform game, played by injected input."""

import runpy

import pytest

import ecsgl as eg
from tests.support import ROOT, unchecked

PLATFORMER = runpy.run_path(str(ROOT / "examples" / "platformer.py"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("beacon")


@pytest.fixture
def start(make_app, folder):
    def start():
        app = make_app(size=(320, 180))
        unchecked(app)
        return PLATFORMER["Game"](app, folder)

    yield start
    (folder / "save.ecsgl").unlink(missing_ok=True)


def tap(game, *keys):
    for key in keys:
        game.app.input.press(key)
        game.app.input.release(key)
        game.app.step(render=False)


def run_until(game, done, jump="space"):
    """Jump at each wall, gap and slime."""
    app, ray = game.app, game.app.physics.raycast
    for _ in range(400):
        if done():
            return
        x, y, _ = game.pose.position
        if game.legs.grounded and app.input.held(jump):
            app.input.release(jump)
        elif game.legs.grounded:
            slimes = [t for _, (t, _) in app.world.query(eg.Transform, PLATFORMER["Slime"])]
            if (
                any(0 < t.x - x < 34 and abs(t.y - y) < 16 for t in slimes)
                or ray((x, y), (1, 0), 16, ignore=game.hero)
                or not ray((x + 4, y), (0, -1), 30, ignore=game.hero)
            ):
                app.input.press(jump)
        app.step(1 / 30, render=False)
    raise AssertionError(f"It is stuck at {game.pose.position}.")


def test_it_is_saved_with_keys_and_won_in_another_run_with_a_gamepad(start):
    game = start()
    app = game.app
    assert app.clock.paused
    assert game.buttons["Load"].disabled
    tap(game, "enter")
    app.input.press("right")
    run_until(game, lambda: game.state.coins >= 2)
    tap(game, "escape")
    saved = game.pose.position, game.state.coins, len(app.world.query(eg.TiledObject))
    tap(game, "down", "down", "enter")
    assert (game.title.text, game.note.text) == ("Paused", "Saved")
    assert game.pose.position == saved[0]
    tap(game, "escape", "d")
    assert game.pose.x > saved[0].x

    game = start()
    app = game.app
    tap(game, "pad_down")
    app.input.press("pad_a")
    app.step(0, render=False)
    assert (game.pose.position, game.state.coins, len(app.world.query(eg.TiledObject))) == saved
    app.input.release("pad_a")
    app.input.set_axis("left_x", 1)
    run_until(game, lambda: app.clock.paused, "pad_a")
    assert (game.title.text, game.state.hearts) == ("You win!", 3)
    assert game.note.text == f"{game.state.coins} of 14 coins"
    assert app.window.read()[1, 1, :3].tolist() == [0x24, 0x1F, 0x52]  # The sky has come along.
    app.input.release("pad_a")
    tap(game, "pad_a")
    assert (game.state.coins, app.clock.paused) == (0, False)


@pytest.mark.parametrize(("late", "jumps"), [(3, True), (8, False)])
def test_a_jump_counts_just_after_a_ledge(start, late, jumps):
    game = start()
    tap(game, "enter")
    game.pose.teleport((-470, -32, 0))
    game.app.step(0.1, render=False)
    game.app.input.press("right")
    for _ in range(20):
        if game.legs.grounded:
            game.app.step(render=False)
    game.app.step(late / 60, render=False)
    assert not game.legs.grounded
    tap(game, "space")
    assert (game.legs.rise > 0) == jumps


def test_a_slime_hurts_unless_it_is_landed_on_and_three_hurts_end_it(start):
    game = start()
    tap(game, "enter")
    slime, (pose, _) = next(iter(game.world.query(eg.Transform, PLATFORMER["Slime"])))
    for height, lives in (0, True), (16, False):
        game.pose.teleport((pose.x, pose.y + height, 0))
        game.app.step(0.2, render=False)
        assert (game.state.hearts, slime in game.world) == (2, lives)
    for hearts in (1, 0):
        game.pose.teleport((-128, -120, 0))
        game.app.step(0.2, render=False)
        assert (game.state.hearts, game.pose.x) == (hearts, game.state.home.x)
    assert game.title.text == "Game over"
    tap(game, "escape")
    assert game.app.clock.paused
