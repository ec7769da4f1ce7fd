"""Getting a context, and being told why there is none."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import ecsgl as eg
from tests.support import device_of, run_python


def test_a_window_with_no_display_is_refused_with_the_way_out():
    with pytest.raises(eg.EcsglError, match=r"no display.*headless=True"):
        eg.App(headless=False)


def test_the_driver_under_test_is_the_one_asked_for(app):
    assert os.environ.get("GALLIUM_DRIVER", "") in device_of(app).name


def test_with_a_display_the_default_is_a_window(display, make_app):
    assert not make_app(headless=None).headless


@pytest.mark.parametrize(
    "environment",
    [{"__EGL_VENDOR_LIBRARY_FILENAMES": "/dev/null"}, {"MESA_GL_VERSION_OVERRIDE": "3.1"}],
    ids=["no driver", "old driver"],
)
def test_with_no_context_one_error_names_each_way_and_the_package(environment):
    result = run_python("-c", "import ecsgl; ecsgl.App()", **environment)
    message = result.stderr.splitlines()[-1]
    assert (result.returncode, result.stderr.count("Traceback")) == (1, 1)
    assert all(word in message for word in ("glfw window", "EGL device 0", "libgl1-mesa-dri"))


@pytest.mark.x11
def test_without_egl_a_headless_app_draws_through_a_hidden_window(display):
    code = (
        "import ecsgl; a = ecsgl.App(headless=True, background='red'); print(a.window.read()[0, 0])"
    )
    result = run_python("-c", code, __EGL_VENDOR_LIBRARY_FILENAMES="/dev/null")
    assert (result.stdout.strip("[]\n").split(), result.stderr) == (["255", "0", "0", "255"], "")


def test_a_device_is_chosen_by_index_and_is_headless_even_with_a_display(display, make_app):
    app = make_app(headless=None, device=0, background="red")
    assert (app.headless, app.window.read()[0, 0].tolist()) == (True, [255, 0, 0, 255])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": 31}, r"no device 31: EGL found \d+ devices.*doctor"),
        ({"device": 2**40}, "no device 1099511627776"),
        ({"device": -1}, "device"),
        ({"device": "cuda:0"}, "device"),
        ({"device": 0, "headless": False}, "needs a headless app"),
    ],
)
def test_a_bad_device_is_refused_and_other_apps_draw_on(app, options, message):
    with pytest.raises(eg.EcsglError, match=message):
        eg.App(**options)
    assert app.window.read()[0, 0].tolist() == [0, 0, 0, 255]


def test_the_environment_cannot_silently_choose_another_device(monkeypatch):
    monkeypatch.setenv("GLCONTEXT_DEVICE_INDEX", "0")
    with pytest.raises(eg.EcsglError, match="GLCONTEXT_DEVICE_INDEX=0"):
        eg.App(device=1)


def test_macos_opens_no_window_from_another_thread(display, monkeypatch):
    import ecsgl.backends.desktop  # noqa: F401 - glfw chooses its library by the platform.

    monkeypatch.setattr("sys.platform", "darwin")
    with ThreadPoolExecutor(1) as pool, pytest.raises(eg.EcsglError, match="main thread"):
        pool.submit(eg.App, headless=False).result()


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("DISPLAY", "/no/display", "X11: Failed to open"),
        ("WAYLAND_DISPLAY", "/no/one", "Wayland: "),
    ],
)
def test_falling_back_to_headless_gives_the_reason_at_the_users_line(tmp_path, name, value, reason):
    (game := tmp_path / "game.py").write_text("import ecsgl\nassert ecsgl.App().headless")
    result = run_python(game, PYGLFW_LIBRARY_VARIANT=None, **{name: str(tmp_path) + value})
    assert result.returncode == 0
    assert result.stderr.startswith(f"{game}:2: UserWarning: No window could open")
    assert reason in result.stderr
    assert f"{name}={tmp_path}{value}" in result.stderr


def test_x11_is_used_in_a_wayland_session_that_cannot_be_reached(display, tmp_path):
    gone = {"WAYLAND_DISPLAY": str(tmp_path / "gone"), "XDG_SESSION_TYPE": "wayland"}
    code = "import ecsgl; ecsgl.App(headless=False)"
    assert run_python("-c", code, PYGLFW_LIBRARY_VARIANT=None, **gone).returncode == 0
