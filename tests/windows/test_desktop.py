"""Real windows, checked by screenshots and driven by real events."""

import ctypes
import itertools
import os
import signal
import subprocess
import time

import glfw
import numpy as np
import pytest
from PIL import ImageGrab

import ecsgl as eg
from ecsgl.backends import desktop
from ecsgl.windows.inputs.input import WindowListener
from tests.support import WAYLAND, centre, face_on, need, run_python, unlit, weston, xvfb

GREY = "#808080"


@pytest.fixture
def open_app(display, make_app):
    xdotool("mousemove", 0, 0)  # Out of every window, and of every screenshot.

    def make(**options):
        app = make_app(headless=False, **{"size": (96, 64)} | options)
        app.window.move_to(100, 100)
        face_on(app.view)
        return app

    return make


def handle(window):
    return window.surface._window.handle


def find(picture, screen):
    """The top left of a picture on a screen, if it is there."""
    same = (screen == picture[0, 0]).all(axis=2)
    corners = same[1:, 1:] & ~same[:-1, 1:] & ~same[1:, :-1]
    for y, x in np.argwhere(corners) + 1:
        if np.array_equal(screen[y : y + len(picture), x : x + picture.shape[1]], picture):
            return x, y
    return None


def grab(*box):
    return np.array(ImageGrab.grab(box or None, xdisplay=os.environ["DISPLAY"]))


def place(window):
    """Wayland does not say where a window is."""
    if WAYLAND:
        return find(window.read()[..., :3], grab()) or (0, 0)
    return glfw.get_window_pos(handle(window))


def screenshot(window):
    (x, y), (width, height) = place(window), window.surface.pixel_size
    return grab(x, y, x + width, y + height)


def step_until(app, condition):
    wait_until(condition, app.step)


def wait_until(condition, meanwhile=lambda: None):
    """The driver and the X server work in their own time."""
    for _ in range(200):
        meanwhile()
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("It never happened.")


def assert_on_screen(app, window):
    step_until(app, lambda: np.array_equal(screenshot(window), window.read()[..., :3]))


def xdotool(*arguments):
    need("xdotool")
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def point_at(window, x, y):
    left, top = place(window)
    xdotool("mousemove", left + x, top + y)


def use(app, x, y):
    """Give its window the mouse and the keys, which weston gives to each new window."""
    assert_on_screen(app, app.window)
    point_at(app.window, x, y)
    if not WAYLAND:
        xdotool("windowfocus", glfw.get_x11_window(handle(app.window)))
    xdotool("mousemove_relative", 1, 0, "mousemove_relative", "--", -1, 0)
    step_until(app, lambda: app.input.mouse == (x, y))


@pytest.mark.parametrize("samples", [1, 4])
def test_grey_128_reaches_the_screen_as_background_colour_and_texture(open_app, samples):
    app = open_app(background=GREY, samples=samples)
    texture = eg.Texture(np.full((2, 2), 128, np.uint8))
    app.world.spawn(eg.Transform((-1, 0, 0)), eg.Mesh.quad(), unlit(GREY))
    app.world.spawn(eg.Transform((1, 0, 0)), eg.Mesh.quad(), unlit(), texture)
    assert_on_screen(app, app.window)
    assert (screenshot(app.window) == 128).all()
    assert len(np.unique(app.window.read("entity"))) == 3


@pytest.mark.parametrize("samples", [1, 4])
def test_the_picture_fills_a_window_that_grows_and_shrinks(open_app, samples):
    # Weston puts a window anywhere that it fits at first.
    app = open_app(background="blue", samples=samples, size=(320, 340))
    app.world.spawn(eg.Transform((0, 0.5, 0)), eg.Mesh.quad((20, 1)), unlit("red"))
    assert_on_screen(app, app.window)
    for size in [(96, 64), (300, 200), (40, 30), (200, 320)]:
        app.window.size = size
        step_until(app, lambda size=size: app.window.size == size)
        assert_on_screen(app, app.window)
        shot = screenshot(app.window)
        assert shot.shape == (size[1], size[0], 3)
        assert (shot[: size[1] // 2] == (255, 0, 0)).all()
        assert (shot[size[1] // 2 :] == (0, 0, 255)).all()


@pytest.mark.x11
def test_a_window_follows_a_resize_from_outside(open_app):
    app = open_app(background="blue")
    app.step()
    xdotool("windowsize", glfw.get_x11_window(handle(app.window)), 250, 180)
    step_until(app, lambda: app.window.size == (250, 180))
    assert_on_screen(app, app.window)


@pytest.mark.parametrize("closed", [0, 1])
def test_windows_share_resources_and_outlive_each_other(open_app, closed):
    app = open_app()
    app.world.spawn(eg.Mesh.cube(), material := unlit("red"))
    app.step()
    held = app.stats.gpu_bytes
    app.add_window().move_to(400, 100)
    face_on(app.windows[1].view)
    app.step()
    assert (app.stats.gpu_bytes, app.stats.builds["geometry"]) == (held, 0)
    for window in app.windows:
        assert_on_screen(app, window)
    survivor = app.windows[1 - closed]
    glfw.set_window_should_close(handle(app.windows[closed]), True)
    material.color = "lime"
    assert_on_screen(app, survivor)
    assert app.windows == (survivor,)
    assert centre(survivor) == (0, 255, 0)


def test_run_ends_with_the_last_window_and_another_can_open(open_app):
    app, steps = open_app(background="red"), itertools.count(1)
    app.system(lambda world, dt: next(steps) == 3 and app.window.close())
    app.run()
    assert (next(steps), app.windows) == (4, ())
    assert_on_screen(app, app.add_window((50, 40)))


def test_a_closed_window_leaves_the_screen(open_app):
    app = open_app(background="#123456")
    assert_on_screen(app, app.window)
    x, y = place(app.window)
    app.window.close()

    def gone():
        shot = ImageGrab.grab((x, y, x + 1, y + 1), xdisplay=os.environ["DISPLAY"])
        return shot.getpixel((0, 0)) != (0x12, 0x34, 0x56)

    step_until(app, gone)


def test_a_window_that_was_covered_is_shown_again_without_drawing(open_app):
    app = open_app(background="red")
    app.world.spawn(eg.Mesh.cube())
    assert_on_screen(app, app.window)
    cover = open_app(background="blue")
    assert_on_screen(cover, cover.window)
    cover.close()
    assert_on_screen(app, app.window)
    assert app.stats.draw_calls == 0


def set_iconic(window, iconic):
    """Mark a window as a window manager would, since Xvfb has none."""
    xlib, connection = ctypes.CDLL("libX11.so.6"), ctypes.c_void_p(glfw.get_x11_display())
    state = ctypes.c_ulong(xlib.XInternAtom(connection, b"WM_STATE", 0))
    target = ctypes.c_ulong(glfw.get_x11_window(handle(window)))
    value = (ctypes.c_long * 2)(3 if iconic else 1, 0)
    xlib.XChangeProperty(connection, target, state, state, 32, 0, value, 2)


@pytest.mark.x11
def test_a_minimised_window_is_not_drawn_and_comes_back_current(open_app):
    app = open_app()
    app.world.spawn(eg.Mesh.cube(), material := unlit("red"))
    app.step()
    set_iconic(app.window, True)
    material.color = "lime"
    app.step()
    assert (app.window.minimized, app.stats.draw_calls) == (True, 0)
    set_iconic(app.window, False)
    assert_on_screen(app, app.window)
    assert centre(app.window) == (0, 255, 0)


def test_real_keys_and_buttons_reach_the_input(open_app):
    app = open_app()
    use(app, 30, 20)
    for name, event, code in [
        ("a", "key", "a"),
        ("shift", "key", "Shift_L"),
        ("mouse_left", "mouse", 1),
        ("mouse_right", "mouse", 3),
    ]:
        xdotool(f"{event}down", code)
        step_until(app, lambda name=name: app.input.pressed(name))
        app.step()
        assert (app.input.held(name), app.input.pressed(name)) == (True, False)
        xdotool(f"{event}up", code)
        step_until(app, lambda name=name: app.input.released(name))
        assert not app.input.held(name)


def test_a_real_drag_orbits_and_the_wheel_zooms(open_app):
    app = open_app()
    app.view.orbit = True
    use(app, 20, 30)
    xdotool("mousedown", 1, "mousemove_relative", 50, 0, "mouseup", 1)
    step_until(app, lambda: app.input.released("mouse_left"))
    angle = np.radians(-20)
    assert app.view.transform.position == pytest.approx((5 * np.sin(angle), 0, 5 * np.cos(angle)))
    xdotool("click", 4)
    step_until(app, lambda: app.input.scroll == 1)
    assert app.view.camera.height < 2


def test_a_headless_app_and_a_windowed_one_take_turns(open_app, make_app):
    apps = [make_app(), open_app(), make_app()]
    materials = [unlit() for _ in apps]
    for app, material in zip(apps, materials, strict=True):
        app.world.spawn(eg.Mesh.cube(), material)
    for level in (50, 150):
        for number, (app, material) in enumerate(zip(apps, materials, strict=True)):
            material.color = np.uint8([level, 100 * number, 0])
            app.step()
        assert [centre(app.window) for app in apps] == [(level, g, 0) for g in (0, 100, 200)]
    apps[0].close()
    assert_on_screen(apps[1], apps[1].window)


DENSE = """
import numpy as np, ecsgl as eg
from tests.windows.test_desktop import grab, wait_until
app = eg.App(size=(100, 60), background="blue")
app.window.move_to(0, 0)
cube = app.world.spawn(eg.Mesh.cube(0.2))
app.view.look_at((0, 0, 2))
app.run(frames=3)
assert (app.window.pixel_ratio, app.window.size) == (2, (100, 60))
assert app.window.pick(50, 30).entity == cube
wait_until(lambda: np.array_equal(grab(0, 0, 200, 120), app.window.read()[..., :3]))
app.window.size = (120, 80)
assert app.window.read().shape == (160, 240, 4)
"""


def run_at_dpi(dpi, code):
    need("xprop")
    with xvfb() as name:
        setting = ["-f", "RESOURCE_MANAGER", "8s", "-set", "RESOURCE_MANAGER", f"Xft.dpi: {dpi}"]
        subprocess.run(["xprop", "-display", name, "-root", *setting], check=True)
        result = run_python("-c", code, DISPLAY=name)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_dense_display_has_more_pixels_and_exit_without_close_is_silent():
    run_at_dpi(192, DENSE)


@pytest.mark.parametrize(("dpi", "ratio"), [(72, 1), (120, 1.25)])
def test_a_window_has_the_size_asked_for_at_any_dpi(dpi, ratio):
    code = "import ecsgl; app = ecsgl.App(size=(335, 203)); dot = app.add_window((1, 1))\n"
    code += "assert (app.headless, app.window.size, dot.size) == (False, (335, 203), (1, 1))\n"
    run_at_dpi(dpi, code + f"assert app.window.pixel_ratio == {ratio}")


DENSE_WAYLAND = """
import os, ecsgl as eg
from tests.windows.test_desktop import find, grab, step_until
os.environ["DISPLAY"] = os.environ["SCREEN"]
app = eg.App(size=(101, 61), background="blue")
assert (app.headless, app.window.pixel_ratio, app.window.size) == (False, 2, (101, 61))
app.world.spawn(eg.Mesh.cube())
assert app.window.read().shape == (122, 202, 4)
step_until(app, lambda: find(app.window.read()[..., :3], grab()))
"""


@pytest.mark.wayland
def test_wayland_is_found_by_its_socket_and_its_scale_is_known_at_once():
    with weston(scale=2) as variables:
        unset = dict.fromkeys(["DISPLAY", "XDG_SESSION_TYPE", "PYGLFW_LIBRARY_VARIANT"])
        code = "import ecsgl.backends.desktop" + DENSE_WAYLAND
        result = run_python("-c", code, SCREEN=variables["DISPLAY"], **variables | unset)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr


HIDDEN = """
import glfw, ecsgl as eg
app = eg.App(size=(64, 64))
assert glfw.get_platform() == glfw.PLATFORM_WAYLAND
app.world.spawn(cube := eg.Transform(), eg.Mesh.cube())
app.system(lambda world, dt: cube.rotate_x(3))
app.run(frames=10)
app.window.minimized = True
app.run(frames=30)
"""


@pytest.mark.wayland
def test_steps_go_on_while_a_wayland_window_is_minimised(display):
    result = run_python("-c", HIDDEN, timeout=60)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.x11
def test_real_typing_and_a_captured_mouse_reach_the_systems(open_app):
    app, typed, moved = open_app(), [], []
    app.system(lambda world, dt: typed.append(app.input.text))
    app.system(lambda world, dt: moved.append(app.input.mouse_delta.x))
    use(app, 20, 20)
    xdotool("type", "Hi!")
    step_until(app, lambda: "".join(typed) == "Hi!" and app.input.mouse == (20, 20))
    app.input.captured = True
    app.step()
    moved.clear()
    for total in (40, 80, 120):  # Further than the window is wide.
        xdotool("mousemove_relative", 40, 0)
        step_until(app, lambda total=total: sum(moved) == total)
    assert app.input.mouse == (20, 20)
    xdotool("key", "Escape")
    step_until(app, lambda: not app.input.captured)
    assert glfw.get_input_mode(handle(app.window), glfw.CURSOR) == glfw.CURSOR_NORMAL


@pytest.mark.x11
@pytest.mark.parametrize("start", [(500, 400), (110, 110)], ids=["outside", "inside"])
@pytest.mark.parametrize("steps", [0, 1, 3])
def test_capturing_and_freeing_the_mouse_is_no_motion(open_app, start, steps):
    app, moved = open_app(), []
    app.system(lambda world, dt: moved.append(tuple(app.input.mouse_delta)))
    xdotool("mousemove", *start, "windowfocus", glfw.get_x11_window(handle(app.window)))
    app.step()
    moved.clear()
    for captured in (True, False, True, False):
        app.input.captured = captured
        for _ in range(steps):
            app.step()
    assert_on_screen(app, app.window)
    assert set(moved) == {(0, 0)}
    assert app.input.mouse == (start[0] - 100, start[1] - 100)


@pytest.mark.x11
def test_freeing_a_mouse_that_has_just_moved_leaves_it_where_it_was_captured(open_app):
    app = open_app()
    use(app, 20, 20)
    app.input.captured = True
    app.step()
    xdotool("mousemove_relative", 9, 0)
    step_until(app, lambda: app.input.mouse_delta == (9, 0))
    app.input.captured = False
    app.step()
    assert (app.input.mouse, app.input.mouse_delta) == ((20, 20), (0, 0))


def test_the_mouse_entering_a_window_is_no_motion(open_app):
    app, moved = open_app(), []
    app.system(lambda world, dt: moved.append(app.input.mouse_delta.y))
    use(app, 30, 20)
    assert not any(moved)


@pytest.fixture
def resized(open_app, monkeypatch):
    """An app whose next poll brings a resize, on a desktop where that would hold up the poll."""
    monkeypatch.setattr(desktop, "RESIZING_BLOCKS", True)
    app = open_app(background="blue")
    app.world.spawn(eg.Mesh.cube(0.5), unlit("red"))
    assert_on_screen(app, app.window)
    xdotool("windowsize", "--sync", glfw.get_x11_window(handle(app.window)), 250, 180)
    app.window.surface._window.pixel_size  # noqa: B018 - A round trip: the events have come.
    return app


class Meddler(eg.Drawable):
    def __init__(self, act):
        super().__init__()
        self._act = act

    def build(self, state):
        self._act()
        return eg.Mesh.cube(0.1)


@pytest.mark.x11
def test_a_window_is_redrawn_within_the_poll_that_resizes_it(resized):
    app, steps = resized, []
    app.system(lambda world, dt: steps.append(dt))
    native = app.window.surface._window
    app.world.spawn(Meddler(lambda: (native._on_refresh(None), app._display.poll())))
    app._display.wait(1, wake=True)
    expected = np.full((180, 250, 3), (0, 0, 255))
    expected[67:113, 102:148] = (255, 0, 0)  # Half a unit is 45 pixels, so the rim is in doubt.
    wait_until(lambda: (grab(100, 100, 350, 280) != expected).any(axis=2).sum() < 4 * 46)
    assert (steps, app.window.targets.pictures) == ([], 2)


@pytest.mark.x11
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_in_that_redraw_is_raised_by_the_step_and_costs_no_input(resized, error):
    app, errors = resized, [error("mine")]

    def fail():
        if errors:
            raise errors[0]

    app.world.spawn(Meddler(fail))
    xdotool("mousemove", 130, 120)
    with pytest.raises(error, match="mine"):
        app.step(render=False)
    assert app.input.mouse == (30, 20)
    errors.clear()
    assert_on_screen(app, app.window)


def test_ctrl_c_in_a_callback_is_not_lost(open_app, monkeypatch):
    app = open_app()
    use(app, 20, 20)
    monkeypatch.setattr(WindowListener, "on_move", lambda *_: signal.default_int_handler(2, None))
    xdotool("mousemove_relative", 5, 0)
    with pytest.raises(KeyboardInterrupt):
        step_until(app, lambda: False)
