"""The brain viewer, in real windows."""

import runpy

import glfw
import pytest

from tests.pictures import rgb
from tests.support import ASSETS, ROOT, assert_near
from tests.windows.test_desktop import assert_on_screen, handle, point_at, step_until, xdotool

VIEWER = runpy.run_path(str(ROOT / "examples" / "brain_viewer.py"))


def test_a_click_moves_the_other_windows_and_a_key_scrubs_time(display, make_app):
    app = make_app(headless=False, size=(120, 100))
    VIEWER["build"](app, *VIEWER["generated"]())
    scene, *slices = app.windows
    for window, pixel in [(slices[2], (70, 40)), (scene, (55, 45))]:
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
