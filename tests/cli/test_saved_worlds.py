"""`info`, `render` and `view` on saved worlds."""

import json
from argparse import Namespace

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from ecsgl.cli import main
from ecsgl.cli.report import Report
from ecsgl.cli.viewer import Viewer
from tests.support import centre, face_on

pytestmark = pytest.mark.filterwarnings("default:Left out")


@pytest.fixture
def file(make_app, tmp_path):
    """A red square in the middle of the picture, which leaves it within a second."""
    app = make_app()
    paint = type("Varnish", (eg.Material,), {"__module__": "game"})("red", lit=False)
    paint.wet = True
    app.world.spawn(eg.Mesh.quad(), paint, eg.Transform(), eg.Velocity((9, 0, 0)))
    body = {"__module__": "game", "__annotations__": {"heat": float}}
    unknown = eg.component(type("Draft", (), body))
    unknown.__qualname__ = "OfTheGame"
    shader = eg.Shader(uniforms={"heat": 0.0})
    app.world.spawn(unknown(), eg.Material(shader=shader, uniforms={"heat": unknown.heat}))
    face_on(app.view)
    app.world.save(tmp_path / "a.ecsgl")
    unknown.__qualname__ = type(paint).__qualname__ = "Gone"  # The commands must not find them.
    return tmp_path / "a.ecsgl"


def test_info_counts_entities_and_components(file, capsys):
    assert main(["info", str(file), "--json"]) == 0
    out, err = capsys.readouterr()
    assert "unknown: Varnish, OfTheGame" in err
    facts = json.loads(out)
    assert (facts["entities"], facts["triangles"], facts["components"]["Velocity"]) == (2, 2, 1)


@pytest.mark.parametrize(("more", "red"), [([], 16 * 16), (["--time", "1"], 0)])
def test_render_has_the_saved_camera(file, more, red):
    out = file.with_name("a.png")
    assert main(["render", str(file), "-o", str(out), "--size", "32x32", *more]) == 0
    assert (np.asarray(Image.open(out))[..., :3] == (255, 0, 0)).all(axis=2).sum() == red


def test_the_viewer_opens_one_in_its_window(file, app):
    options = Namespace(clip=None, paused=False, wireframe=False, background=None, up=None)
    assert Viewer(app, options, Report("view")).open([file])
    assert centre(app.window)[:3] == (255, 0, 0)
