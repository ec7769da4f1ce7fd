"""The outline pass, and the ribbons with their own GL."""

import runpy

import numpy as np

import ecsgl as eg
from tests.pictures import rgb, shown
from tests.support import ROOT, unchecked

INK, GOLD = (0x1B, 0x1D, 0x2B), (0xFF, 0xC2, 0x33)


def build(name, app):
    return runpy.run_path(str(ROOT / "examples" / name))["build"](unchecked(app))


def click(app, entity):
    y, x = np.argwhere(app.window.read("entity") == entity)[::-1][3] + 0.5
    app.world.emit(eg.Clicked(app.window, app.view, eg.Vec2(x, y), "mouse_left"))
    app.step(0)


def test_shapes_are_inked_and_a_click_moves_the_gold(make_app):
    def offset_of_gold(entity):
        shape = app.window.read("entity") == entity
        return np.argwhere(shown(app.window, GOLD))[:, 1].mean() - np.argwhere(shape)[:, 1].mean()

    app = make_app(size=(240, 150))
    outline = build("outline.py", app)
    app.view.effects = [outline]
    entities = app.window.read("entity")
    border = entities[1:-1, 1:-1] != entities[1:-1, 2:]
    assert shown(app.window, INK)[1:-1, 1:-1][border].mean() > 0.8
    assert abs(offset_of_gold(outline.chosen)) < 8
    click(app, cube := outline.chosen - 2)
    assert outline.chosen == cube
    assert abs(offset_of_gold(cube)) < 8
    app.step()
    assert app.stats.draw_calls == 0


def test_the_ribbons_turn_with_time_and_wind_up_when_clicked(make_app):
    app = make_app(size=(160, 100))
    ribbons = build("own_gl.py", app)
    first, entities = rgb(app.window), app.window.read("entity")
    orange, blue, _ = (first[entities == entity].mean(axis=0) for entity in ribbons)
    assert (orange.argmax(), blue.argmax()) == (0, 2)
    app.step(1)
    assert not np.array_equal(rgb(app.window), first)
    click(app, next(iter(ribbons)))
    assert [ribbon.turns for ribbon in ribbons.values()] == [3, 3, 4]
