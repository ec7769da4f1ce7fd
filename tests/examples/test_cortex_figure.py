"""The cortex figure, on a ball in place of nilearn's data."""

import runpy

import ecsgl as eg
from tests.pictures import rgb
from tests.support import ROOT, unchecked

FILE = ROOT / "examples" / "cortex_figure.py"


def test_it_shows_four_sides_and_a_bar_on_white(make_app):
    def ball(side):
        mesh = eg.Mesh.sphere(50, 16)
        x = mesh.positions[:, 0] * (-1 if side == "left" else 1)
        return mesh, 0 * x, 2.5 + x / 40  # Only the lateral half passes the threshold.

    app = unchecked(make_app(size=(400, 400), background="white", up="z"))
    runpy.run_path(str(FILE))["build"](app, ball)
    picture = rgb(app.window)
    colored = picture.max(axis=2) - picture.min(axis=2) > 60
    for columns in (slice(0, 200), slice(200, 400)):
        assert colored[:176, columns].mean() > 0.3
        assert colored[176:352, columns].mean() < 0.02
        assert (picture[210:352, columns].max(axis=2) == 0).any()
    assert colored[352:].any()
    assert (picture[:, 0] == 255).all()
    assert len(FILE.read_text().splitlines()) < 60
