"""Lights of which only the intensities change, which the light table does not sort again."""

import numpy as np

import ecsgl as eg
from ecsgl.render.lights import table
from tests.shading import sheet
from tests.support import assert_near, centre, decode, levels, unchecked


def test_a_flicker_rewrites_only_colours_and_any_other_change_still_shows(app, monkeypatch):
    world, entries, entry = unchecked(app).world, [], table.entry
    sheet(app)
    world.spawn_batch(3, place := eg.Transform((0, 0, 1)), lamp := eg.PointLight("red", range=2))
    world.spawn(sky := eg.HemisphereLight("black", (0, 0.5, 0)))
    app.step()
    monkeypatch.setattr(table, "entry", lambda *own: entries.append(own) or entry(*own))

    def flicker(intensity, lamps):
        lamp.intensity = sky.intensity = intensity
        ground = decode(np.array([0, 0.5, 0])) / 2
        assert_near(centre(app.window), levels(intensity * (3 * np.array(lamps) + ground)))

    flicker(0.1, (15 / 16, 0, 0))
    entries.clear()
    flicker(0.3, (15 / 16, 0, 0))
    assert not entries
    lamp.color = "blue"
    flicker(0.2, (0, 0, 15 / 16))
    with world.query(eg.Transform, eg.PointLight) as (places, _):
        places.z = 1.5 * place.z
    flicker(0.3, (0, 0, (1 - 0.75**4) / 1.5**2))
