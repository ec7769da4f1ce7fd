"""The lidar scan, drawn small."""

import runpy

import numpy as np

from tests.support import ROOT


def test_the_scan_is_picked_in_map_coordinates_and_has_its_axes(make_app):
    example = runpy.run_path(str(ROOT / "examples" / "point_cloud.py"))
    app = make_app(size=(480, 320), up="z", background="white")
    example["build"](app, 10_000)
    entities = app.window.read("entity")
    assert len(np.unique(entities)) == 4  # Nothing, the cloud, the axes and the colour bar.
    x, y, z = app.window.pick(260, 150).position - example["CORNER"]
    assert 0 < x < 400
    assert 0 < y < 400
    assert -3 < z - 320 - example["ground"](x, y) < 20
