"""Before OpenGL 4.4 a blit may or may not decode sRGB, so copies must not rest on one."""

import os

import moderngl
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.gpu.raw import COLOR_BUFFER_BIT, Raw
from tests.support import assert_near, face_on, levels, unlit
from tests.windows.test_desktop import assert_on_screen, screenshot

RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16).repeat(4, 0).repeat(4, 1)


@pytest.fixture(autouse=True)
def _no_blits_of_colour(monkeypatch):
    """Mesa follows 4.4 at any version, so here such blits are dropped."""
    if float(os.environ["MESA_GL_VERSION_OVERRIDE"]) < 4.4:
        call = Raw.__call__

        def sparing(self, name, *arguments, **options):
            dropped = name == "BlitFramebuffer" and arguments[8] & COLOR_BUFFER_BIT
            return None if dropped else call(self, name, *arguments, **options)

        monkeypatch.setattr(Raw, "__call__", sparing)
        monkeypatch.setattr(moderngl.Context, "copy_framebuffer", lambda *_: None)


def show(app, view, texture, layer):
    face_on(view, height=1)
    view.layers = layer
    app.world.spawn(eg.Mesh.quad(), unlit(), texture, eg.Layers(layer))


@pytest.mark.parametrize("samples", [1, 4])
def test_every_level_survives_a_resolve_a_texture_and_a_window(display, make_app, samples):
    app = make_app(headless=False, samples=samples)
    inner = app.add_window((128, 128), visible=False).view
    inner.viewport = (0.5, 0, 0.5, 0.5)
    show(app, inner, eg.Texture(RAMP, filter="nearest"), "inner")
    show(app, app.view, inner.texture, "outer")
    assert_on_screen(app, app.window)
    assert (screenshot(app.window) == RAMP[..., None]).all()


def test_samples_are_averaged_as_light(display, make_app):
    app = make_app(headless=False, samples=4)
    face_on(app.view, height=64)
    app.world.spawn(eg.Mesh.quad(21), unlit((1, 1, 1, 0.5)))
    assert_near(app.window.read()[32, 20:23, 0], levels([0, 0.25, 0.5]))
