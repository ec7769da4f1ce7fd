"""The brain viewer, in real windows."""

import runpy

import glfw
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.support import ASSETS, ROOT, assert_near, unchecked
from tests.windows.test_desktop import assert_on_screen, handle, point_at, step_until, xdotool

VIEWER = runpy.run_path(str(ROOT / "examples" / "brain_viewer.py"))


def test_a_click_moves_the_other_windows_and_a_key_scrubs_time(display, make_app):
    app = make_app(headless=False, size=(120, 100))
    VIEWER["build"](app, *VIEWER["generated"]()).close()  # It would cover so small a window.
    scene, *slices = app.windows
    for window, pixel in [(slices[2], (70, 40)), (scene, (55, 35))]:
        assert_on_screen(app, window)
        before, plane = rgb(slices[1]), slices[1].view.state.plane
        position = window.pick(*pixel).position
        point_at(window, *pixel)
        xdotool("click", 1)
        step_until(app, lambda plane=plane: slices[1].view.state.plane != plane)
        assert_near([each.view.state.plane.point for each in slices], position, 1e-3)
        assert (rgb(slices[1]) != before).any()
    before = rgb(scene)
    xdotool("windowfocus", glfw.get_x11_window(handle(slices[0])), "key", "Left")
    step_until(app, lambda: all(window.view.state.time == 23 for window in app.windows))
    assert (rgb(scene) != before).any()
    assert_on_screen(app, scene)


def test_the_panel_sets_the_time_and_the_threshold(make_app):
    app = unchecked(make_app(size=(320, 160)))
    volume, _, values = VIEWER["generated"]()
    VIEWER["build"](app, volume, surface := eg.Mesh.cube(), values[:, : len(surface.positions)])
    for window in app.windows[1:]:
        window.minimized = True
    for y in (92, 126):
        app.input.move(294, y), app.input.press("mouse_left"), app.input.release("mouse_left")
    app.step(render=False)
    (_, (overlays,)), *_ = app.world.query(eg.Overlays)
    assert {view.state.time for view in app.views} == {23}
    assert overlays.layers[0].palette.threshold > 0.9


@pytest.mark.assets
def test_without_a_display_it_saves_four_pictures_of_real_files(tmp_path, monkeypatch):
    from PIL import Image

    monkeypatch.chdir(tmp_path)
    VIEWER["main"]([next((ASSETS / "brain").glob(f"{name}*")) for name in ("mni", "pial", "sulc")])
    files = list(tmp_path.glob("brain-*.png"))
    assert len(files) == 4
    for file in files:
        with Image.open(file) as image:
            assert len(image.getcolors(2**24)) > 200
