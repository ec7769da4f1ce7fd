"""Fixtures for all tests. They draw on real OpenGL, held to version 3.3 by default."""

import os
import sys

import esper
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import ecsgl as eg
from tests.support import ASSETS, WAYLAND, gl_error, weston, xvfb

os.environ.setdefault("MESA_GL_VERSION_OVERRIDE", "3.3")
os.environ.setdefault("MESA_GLSL_VERSION_OVERRIDE", "330")
os.environ.setdefault("ECSGL_CHECK", "1")
os.environ.setdefault("PYGLFW_LIBRARY_VARIANT", "x11")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each child process would compile ecsgl again.
# Only the tests that ask for `display` get one, so no other can come to depend on it.
DESKTOP = {k: os.environ.pop(k) for k in ("DISPLAY", "WAYLAND_DISPLAY") if k in os.environ}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of modules that are loaded, which differ from run to run.
providers._get_local_constants = lambda: providers._local_constants


def _is_for_this_run(item):
    if item.get_closest_marker("assets") and not ASSETS.is_dir():
        return False
    if WAYLAND:
        windowed = "display" in item.fixturenames or item.get_closest_marker("wayland")
        return windowed and not item.get_closest_marker("x11")
    return not item.get_closest_marker("wayland")


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not _is_for_this_run(item)])
    items[:] = filter(_is_for_this_run, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _default_esper_world():
    yield
    esper.switch_world("default")
    esper.clear_database()


@pytest.fixture
def make_app():
    """Makes small headless apps on black, and checks that each ends with no GL error."""
    apps = []

    def make(world=None, **options):
        defaults = {"size": (64, 64), "headless": True, "samples": 1, "background": "black"}
        apps.append(eg.App(world, **defaults | options))
        return apps[-1]

    yield make
    errors = {gl_error(app) for app in apps if not app.closed}
    for app in reversed(apps):
        app.close()
    assert errors <= {"GL_NO_ERROR"}


@pytest.fixture
def app(make_app):
    return make_app()


@pytest.fixture
def world():
    world = eg.World()
    yield world
    world.close()


@pytest.fixture(scope="session")
def _screen():
    """The user's display, or else a private one."""
    if sys.platform != "linux" or ("DISPLAY" in DESKTOP and not WAYLAND):
        yield DESKTOP
        return
    with weston() if WAYLAND else xvfb() as screen:
        yield screen if WAYLAND else {"DISPLAY": screen}
        if "glfw" in sys.modules:  # Xlib would end this process if the server went first.
            sys.modules["glfw"].terminate()


@pytest.fixture
def display(_screen, monkeypatch):
    for name, value in _screen.items():
        monkeypatch.setenv(name, value)
