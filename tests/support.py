"""Helpers for tests. Expected values are worked out here without ecsgl's own maths."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

import ecsgl as eg

ROOT = Path(__file__).parents[1]
ASSETS = Path(os.environ.get("ECSGL_ASSETS", ROOT.parent / "shared" / "assets"))
EFFORT = int(os.environ.get("ECSGL_TEST_EFFORT", "1"))  # Multiplies property tests' examples.
WAYLAND = os.environ.get("PYGLFW_LIBRARY_VARIANT") == "wayland"  # Windows open under weston.
WESTON_INI = """
[core]
idle-time=0
[shell]
background-color=0xff010203
panel-position=none
startup-animation=none
close-animation=none
[input-method]
path=
"""


def decode(srgb):
    srgb = np.asarray(srgb, float)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def levels(linear):
    """Linear values as sRGB from 0 to 255, not rounded."""
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def face_on(view, height=2, distance=5):
    """An orthographic camera on +Z that sees `height` units around the origin."""
    view.camera = eg.Camera.orthographic(height)
    view.look_at((0, 0, distance), (0, 0, 0))


def unlit(color="white", **options):
    return eg.Material(color, lit=False, **options)


def centre(window):
    """The RGB at the middle of a window."""
    picture = window.read()
    return tuple(picture[len(picture) // 2, picture.shape[1] // 2, :3].tolist())


def assert_near(actual, expected, tolerance=1):
    difference = np.abs(np.asarray(actual, float) - expected).max()
    assert difference <= tolerance, f"{actual} is {difference:g} from {expected}"


def device_of(app):
    return app._display.frame.device


def gl_error(app):
    device_of(app).context.activate()
    return device_of(app).gl.error


def run_python(*arguments, cwd=ROOT, timeout=120, **environment):
    """Run this checkout's ecsgl in another process. A variable that is None is left out."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    environment = {name: value for name, value in environment.items() if value is not None}
    command = [sys.executable, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": timeout}
    return subprocess.run(command, cwd=cwd, env=environment, check=False, **options)


def need(*programs):
    if not all(map(shutil.which, programs)):
        pytest.skip("Window tests need: sudo apt-get install xvfb xdotool x11-utils weston")


@contextmanager
def xvfb():
    """The name of a private display, which lasts for the block."""
    need("Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*command, "-noreset"], preexec_fn=_end_with_parent, **options) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


@contextmanager
def weston(scale=1):
    """The variables of a private Wayland desktop, and of the X display that shows it."""
    need("weston", "xdotool")
    with xvfb() as name, tempfile.TemporaryDirectory() as folder:
        settings, log = Path(folder, "weston.ini"), Path(folder, "log")
        settings.write_text(WESTON_INI)
        command = ["weston", "--backend=x11-backend.so", "--use-pixman", "--socket=desktop"]
        command += [f"--config={settings}", f"--log={log}", f"--scale={scale}"]
        command += [f"--width={1600 // scale}", f"--height={1200 // scale}"]
        variables = {"DISPLAY": name, "XDG_RUNTIME_DIR": folder}
        options = {"env": os.environ | variables, "stderr": subprocess.DEVNULL}
        options["env"].pop("WAYLAND_DISPLAY", None)
        with subprocess.Popen(command, preexec_fn=_end_with_parent, **options) as server:
            try:
                deadline = time.monotonic() + 20
                corner = (1599, 1199)  # Its cursor starts in the opposite one.
                while ImageGrab.grab(xdisplay=name).getpixel(corner) != (1, 2, 3):
                    assert server.poll() is None, log.read_text()
                    assert time.monotonic() < deadline, log.read_text()
                    time.sleep(0.05)
                focus = ["xdotool", "search", "--class", "weston", "windowfocus"]
                subprocess.run([*focus, "mousemove", "0", "0"], check=True, **options)
                yield variables | {"WAYLAND_DISPLAY": "desktop", "XDG_SESSION_TYPE": "wayland"}
            finally:
                server.terminate()


def _end_with_parent():
    """A test that crashes the interpreter leaves no server behind."""
    ctypes.CDLL(None).prctl(1, signal.SIGTERM)  # PR_SET_PDEATHSIG


def unchecked(app):
    """Turn the checking mode off, for a test that counts calls or cannot afford it."""
    app._display.frame.checks = False
    return app
