"""The material gallery, the still life and the live shader."""

import runpy

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.support import ROOT

EXAMPLES = ROOT / "examples"


def test_the_gallery_shows_every_material_and_then_rests(make_app):
    app = make_app(size=(150, 78))
    runpy.run_path(str(EXAMPLES / "material_gallery.py"))["build"](app)
    picture, entities = rgb(app.window), app.window.read("entity")
    shown = [entity for entity, _ in app.world.query(eg.Material) if (entities == entity).any()]
    assert len(shown) >= 19  # All but the ring, which lies behind glass.
    assert len({tuple(picture[entities == entity].mean(axis=0)) for entity in shown}) == len(shown)
    app.step()
    assert app.stats.draw_calls == 0


def test_the_live_shader_moves_and_survives_a_broken_save(app, tmp_path):
    text, path = (EXAMPLES / "live_shader.glsl").read_text(), tmp_path / "live.glsl"
    path.write_text(text)
    runpy.run_path(str(EXAMPLES / "live_shader.py"))["build"](app, path)
    still = rgb(app.window)
    app.step(0.5)
    moved = rgb(app.window)
    assert not np.array_equal(moved, still)
    path.write_text(text.replace("time + phase", "time + fase"))
    with pytest.warns(eg.ShaderWarning, match="line 9: .*fase"):
        app.step(0)
    assert np.array_equal(rgb(app.window), moved)


def test_the_still_life_shows_every_piece_and_its_glass_is_grounded(make_app):
    app = make_app(size=(160, 70))
    runpy.run_path(str(EXAMPLES / "still_life.py"))["build"](app)
    picture, entities = rgb(app.window).astype(int), app.window.read("entity")
    materials = {entity: own for entity, (own,) in app.world.query(eg.Material)}
    shown = {id(materials[entity]) for entity in np.unique(entities).tolist()}
    assert len(shown) == 11  # All but the glazing bars, which only cast.
    for own in materials.values():
        own.casts_shadows &= not own.transmission
    assert ((rgb(app.window) - picture).min(axis=2) > 30).sum() > 20
