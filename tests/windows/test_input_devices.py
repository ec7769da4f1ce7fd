"""Input handlers, gamepads, key repeat, the clipboard, and a window's dress on the desktop."""

import subprocess
from types import SimpleNamespace

import glfw
import numpy as np
import pytest

import ecsgl as eg
from tests.support import face_on
from tests.windows.test_desktop import (
    assert_on_screen,
    handle,
    open_app,  # noqa: F401
    step_until,
    use,
    xdotool,
)


def take_all(events):
    for event in events:
        event.take()
    return True


def test_what_a_handler_takes_reaches_no_camera_click_system_or_tick(app):
    face_on(app.view)
    app.view.orbit, input, seen = True, app.input, []

    def look(world, dt):
        asks = (input.pressed, input.held, input.released)
        seen.append(any(ask(key) for ask in asks for key in ("a", "mouse_left")))
        seen.append(bool(input.text or input.scroll or input.axis("left_x")))

    app.system(look), app.system(look, fixed=True), app.world.on(eg.Clicked, seen.append)
    input.add_handler(take_all)
    input.press("mouse_left"), input.release("mouse_left"), input.press("mouse_left")
    input.press("a"), input.type("a"), input.scroll_by(1), input.set_axis("left_x", 1)
    app.step()
    assert input.over_ui
    input.remove_handler(take_all)  # The rest of each press is still taken.
    input.move(30, 30), input.release("mouse_left"), input.release("a")
    app.step()
    assert seen == [False] * 8
    assert (app.view.transform.position, app.view.camera.height) == ((0, 0, 5), 2)
    assert not input.over_ui


def test_the_release_of_a_press_that_the_game_saw_cannot_be_taken(app):
    app.input.press("w")
    app.step()
    app.input.add_handler(take_all)
    app.input.release("w")
    app.step()
    assert app.input.released("w")


def test_handlers_get_ordered_events_from_the_top_down(app):
    input, low = app.input, []

    def upper(events):
        return take_all([event for event in events if event.matches("mouse_left")])

    input.add_handler(upper, order=1)
    input.add_handler(lambda events: low.extend([*events, input.over_ui]))
    input.move(1, 2), input.press("mouse_left"), input.move(3, 4), input.release("mouse_left")
    input.press("ctrl"), input.press("c"), input.type("é")
    app.step()
    assert low.pop() is True
    assert [(e.kind, e.key or e.text, e.position.x, set(e.modifiers)) for e in low] == [
        ("move", "", 1, set()),
        ("move", "", 3, set()),
        ("release", "mouse_left", 3, set()),
        ("press", "left_control", 3, set()),
        ("press", "c", 3, {"ctrl"}),
        ("text", "é", 3, {"ctrl"}),
    ]


def test_a_captured_mouse_is_the_games(app):
    app.input.add_handler(take_all)
    app.input.captured = True
    app.input.press("mouse_left")
    app.step()
    assert (app.input.pressed("mouse_left"), app.input.over_ui) == (True, False)


def test_a_held_key_repeats_after_a_delay(app):
    app.input.press("pad_down")
    seen = []
    for _ in range(6):
        app.step(0.11, render=False)
        seen.append(app.input.pressed("pad_down") + app.input.pressed("pad_down", repeat=True))
    assert seen == [2, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(("x", "y", "read"), [(0.1, 0.1, 0), (0.2, 0, 0.1), (0.1, 0.9, 0.1)])
def test_the_dead_zone_is_round_and_has_no_step(app, x, y, read):
    app.input.set_axis("left_x", x), app.input.set_axis("left_y", y)
    assert app.input.axis("left_x") == pytest.approx(read)
    with pytest.raises(eg.EcsglError, match="left_x"):
        app.input.axis("leftx")


def test_gamepads_keep_their_numbers_and_let_go_when_pulled_out(app):
    input, events = app.input, []
    app.world.on(eg.GamepadPlugged, events.append)
    assert (input.plug("One"), input.plug("Two")) == (1, 2)
    input.press("pad2_a"), input.set_axis("pad2_left_y", -1), input.unplug(1)
    app.step()
    assert [input.held(key) for key in ("pad_a", "pad1_a", "pad_stick_down")] == [True, False, True]
    assert (input.gamepads, input.axis("left_y"), input.axis("pad1_left_y")) == ({2: "Two"}, -1, 0)
    input.unplug(2)
    app.step()
    assert (input.released("pad_a"), input.axis("left_y")) == (True, 0)
    assert [(e.number, e.connected) for e in events] == [(1, 1), (2, 1), (1, 0), (2, 0)]


@pytest.mark.parametrize("trigger", [-1, 0], ids=["at rest", "absent"])
def test_a_desktops_gamepads_are_read_as_glfw_reports_them(open_app, monkeypatch, trigger):  # noqa: F811
    app, state = open_app(), SimpleNamespace(buttons=[0] * 15, axes=[0, -1, 0, 0, trigger, 1])
    assert app.input.gamepads == {}
    state.buttons[glfw.GAMEPAD_BUTTON_DPAD_LEFT] = 1
    with monkeypatch.context() as patch:  # No test machine has one.
        patch.setattr(glfw, "joystick_is_gamepad", lambda device: device == 3)
        patch.setattr(glfw, "get_gamepad_state", lambda device: state)
        app.step()
    assert (list(app.input.gamepads), app.input.pressed("pad1_left")) == ([1], True)
    assert list(map(app.input.axis, ("left_y", "left_trigger", "right_trigger"))) == [1, 0, 1]
    app.step()
    assert (app.input.gamepads, app.input.released("pad_left")) == ({}, True)


@pytest.mark.x11
def test_real_keys_repeat_and_apps_share_the_clipboard(open_app, make_app):  # noqa: F811
    app = open_app()
    use(app, 30, 20)
    xdotool("keydown", "x")
    try:
        step_until(app, lambda: app.input.pressed("x", repeat=True) > app.input.pressed("x"))
    finally:
        xdotool("keyup", "x")
    app.input.clipboard = "héllo"
    assert (open_app().input.clipboard, make_app().input.clipboard) == ("héllo", "")


@pytest.mark.x11
def test_a_window_fills_the_screen_and_comes_back_with_its_icon_and_cursor(open_app):  # noqa: F811
    app = open_app(background="blue")
    window, image = app.window, eg.Texture(np.full((2, 3, 3), 255, np.uint8))
    window.fullscreen, window.vsync = True, False
    assert window.surface.pixel_size == tuple(glfw.get_video_mode(glfw.get_primary_monitor()).size)
    window.fullscreen = False
    step_until(app, lambda: window.size == (96, 64))
    assert_on_screen(app, window)
    assert window.surface._window._interval == 0
    window.icon = image
    for window.cursor in ("hand", None, image, (image, (0, 1))):
        assert window.surface._window._cursor
    number = str(glfw.get_x11_window(handle(window)))
    command = ["xprop", "-id", number, "-notype", "32c", "_NET_WM_ICON"]
    assert f"= 3, 2, {0xFFFFFFFF}," in subprocess.check_output(command, text=True)
    window.icon = None
    with pytest.raises(eg.EcsglError, match="crosshair"):
        window.cursor = "crosshairs"
