"""A game for two, in one window: its menu and its sound."""

import numpy as np
import pytest

import ecsgl as eg
from tests.planar import box
from tests.support import unchecked


@pytest.fixture
def app(make_app):
    return unchecked(make_app(size=(200, 160), background="black"))


@pytest.mark.parametrize("grid", [(1, 2), (2, 2)])
def test_one_menu_spans_the_views_as_if_there_were_one(app, grid):
    world, clicks = app.world, []
    menu = world.spawn(eg.Stack(padding=8), eg.Hud(window=True))
    for name in ("Resume", "Quit"):
        world.spawn(eg.Button(name, lambda name=name: clicks.append(name)), eg.Parent(menu))
    world.spawn(eg.Rectangle((20, 10)), eg.Tint("red"), eg.Hud((0.1, 0.25), window=True))
    whole = app.window.read().astype(int)
    app.window.grid(*grid)
    assert abs(app.window.read() - whole).max() <= 1
    assert box((app.window.read()[..., :3] == (255, 0, 0)).all(axis=2)) == (10, 115, 30, 125)
    for spot in ((80, 55), (120, 105)):
        app.input.move(*spot), app.input.press("mouse_left"), app.input.release("mouse_left")
        app.step(render=False)
    assert clicks == ["Resume", "Quit"]


def test_each_player_hears_what_is_near(app):
    left, right = app.window.grid(1, 2)
    left.look_at((0, 0, 1)), right.look_at((500, 0, 1), (500, 0, 0))
    app.world.spawn(eg.Transform((500, 0, 0)), eg.Speaker(eg.Sound(np.full(48000, 0.5))))

    def heard():
        app.step(render=False)
        return [(cue.left, cue.right) for cue in app.audio._score.cues]

    assert heard() == []
    app.audio.listener = [left, right]
    assert heard() == [(1, 1)]


def test_a_view_is_told_from_its_entity(app):
    with pytest.raises(TypeError, match=r"View is no entity. Pass its `.entity`"):
        app.world.add(app.view, eg.Orbit())
