"""The shooter, played in a real window."""

import runpy

import glfw

from tests.pictures import shown
from tests.planar import box
from tests.support import ROOT
from tests.windows.test_desktop import assert_on_screen, handle, step_until, xdotool

SHOOTER = runpy.run_path(str(ROOT / "examples" / "shooter.py"))


def test_real_keys_steer_fire_and_start_again(display, make_app):
    app = make_app(headless=False, size=(480, 640))
    game = SHOOTER["Game"](app)

    def play_until(condition, dt=1 / 30):
        for _ in range(400):
            app.step(dt, render=False)
            if condition():
                return
        raise AssertionError("It never happened.")

    def ship_on_screen():
        assert_on_screen(app, app.window)
        left, _, right, _ = box(shown(app.window, SHOOTER["INKS"]["+"][:3]))
        return (left + right) / 2 - 240

    assert ship_on_screen() == 0
    xdotool("windowfocus", glfw.get_x11_window(handle(app.window)), "keydown", "Left")
    try:
        step_until(app, lambda: app.input.held("left"))
        play_until(lambda: game.ship.x < -90)
        xdotool("keyup", "Left", "keydown", "space")
        step_until(app, lambda: app.input.held("space"))
        play_until(lambda: game.score >= 20)
    finally:
        xdotool("keyup", "Left", "keyup", "space")
    step_until(app, lambda: not app.input.held("space"))
    assert abs(ship_on_screen() - game.ship.x) <= 1
    assert game.ship.x < -90
    assert game.status.text.startswith(f"{game.score:05}")
    play_until(lambda: not game.lives, dt=0.25)
    assert "Game over" in game.banner.text
    xdotool("key", "Return")
    step_until(app, lambda: game.lives == 3)
    assert (game.score, game.banner.text) == (0, "")
