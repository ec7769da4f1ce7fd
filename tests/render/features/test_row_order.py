"""Translucent rows and particles are blended back to front, in each view."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.render.features.instances import order
from tests.support import assert_near, centre, decode, face_on, levels, unchecked, unlit

DEPTHS = np.array([0.5, -1, 1, 0, -0.5])
PLACES = DEPTHS[:, None] * (0, 0, 1)
COLORS = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0, 1, 1)])
CLEAR = np.column_stack([COLORS, np.full(5, 0.5)])


def blended(colors, nearness, layers=1):
    light = np.zeros(3)
    for color in colors[np.argsort(nearness)].repeat(layers, axis=0):
        light += (decode(color[:3]) - light) * color[3]
    return levels(light)


@pytest.fixture
def sorts(monkeypatch):
    """The number of rows in each sort."""
    counts, real = [], order.ascending
    monkeypatch.setattr(order, "ascending", lambda keys: counts.append(len(keys)) or real(keys))
    return counts


@pytest.mark.parametrize("sided", [False, True])
@pytest.mark.parametrize("mirror", [1, -1])
def test_rows_blend_from_the_back_as_they_and_the_camera_turn(app, sided, mirror):
    scales = np.array([(mirror**row, 1, 0.1) for row in range(5)])
    rows = eg.Instances(PLACES, colors=CLEAR, scales=scales, rotations=(0, 0, 45))
    entity = app.world.spawn(eg.Mesh.cube(), unlit(double_sided=sided), rows, eg.Transform())
    face_on(app.view)
    assert_near(centre(app.window), blended(CLEAR, DEPTHS, 1 + sided), 2)
    assert app.window.pick(32, 32).instance == 2
    face_on(app.view, distance=-5)
    assert_near(centre(app.window), blended(CLEAR, -DEPTHS, 1 + sided), 2)
    app.world.get(entity, eg.Transform).rotation = (0, 180, 0)
    assert_near(centre(app.window), blended(CLEAR, DEPTHS, 1 + sided), 2)
    rows.positions = PLACES[::-1]
    assert_near(centre(app.window), blended(CLEAR, DEPTHS[::-1], 1 + sided), 2)


def test_entities_and_windows_that_share_rows_each_have_their_own_order(app):
    parts = eg.Mesh.cube(0.3), unlit(), eg.Instances(PLACES, colors=CLEAR)
    for x, turn in ((0, 0), (0.5, 180)):
        app.world.spawn(*parts, eg.Transform((x, 0, 0), rotation=(0, turn, 0)))
    other = app.add_window(size=(64, 64))
    other.view.background = "black"
    face_on(app.view)
    face_on(other.view, distance=-5)
    for window, column, sign in ((app.window, 48, 1), (other, 16, -1)):
        assert_near(centre(window), blended(CLEAR, sign * DEPTHS), 2)
        assert_near(window.read()[32, column, :3], blended(CLEAR, -sign * DEPTHS), 2)


def test_only_a_turn_or_new_positions_sort_again(app, sorts):
    unchecked(app)
    rows, few = eg.Instances(PLACES, colors=CLEAR), eg.Instances(PLACES[:2], colors=CLEAR[:2])
    for own in (rows, few):
        app.world.spawn(eg.Mesh.cube(0.3), unlit(), own)
    for mode in ("opaque", "additive", "oit"):
        app.world.spawn(eg.Mesh.cube(0.3), unlit(alpha_mode=mode), rows)
    face_on(app.view)
    app.step()
    assert sorts == [5, 2]
    rows.colors = CLEAR[::-1]
    app.view.look_at((0.1, 0, 4), (0.1, 0, 0))
    app.step()
    few.positions = PLACES[2:4]
    app.step()
    assert sorts == [5, 2, 2]


def test_particles_blend_from_the_back(app):
    fading = {0: ("red", 0.5), 1: ("blue", 0.5)}
    entities = []
    for x, rate in ((0, 6), (0.5, 9)):
        smoke = eg.Emitter(rate, lifetime=1, speed=1, direction=(0, 0, 1), spread=0, colors=fading)
        entities.append(app.world.spawn(eg.Mesh.cube(0.3), unlit(), smoke, eg.Transform((x, 0, 0))))
    for _ in range(5):
        app.step(0.25)
    app.clock.paused = True
    for sign in (1, -1):
        face_on(app.view, distance=5 * sign)
        app.step()
        for entity, column in zip(entities, (32, 32 + 16 * sign), strict=True):
            rows = app.world.get(entity, eg.Instances)
            expected = blended(rows.colors, sign * rows.positions[:, 2])
            assert len(rows) > 4
            assert_near(app.window.read()[32, column, :3], expected, 3)


def test_the_particles_of_two_emitters_mingle_and_each_keeps_its_own(app):
    plumes, cube = [], eg.Mesh.cube(0.3)
    for color, z, turn in (("red", -0.55, 0), ("blue", 0.5, 180), ("lime", 0.2, 180)):
        smoke = eg.Emitter(5, lifetime=1, direction=(0, 0, 1), spread=0, color=("white", 0.5))
        place = eg.Transform((0.5 * (color == "lime"), 0, z), (0, turn, 0))
        plumes.append((app.world.spawn(cube, unlit(), smoke, place, eg.Tint(color)), place))
    app.step(1.1)
    app.clock.paused = True
    rows = [app.world.get(entity, eg.Instances) for entity, _ in plumes]
    depths = np.append(rows[0].positions[:, 2] - 0.55, 0.5 - rows[1].positions[:, 2])
    colors = np.repeat([(1, 0, 0, 0.5), (0, 0, 1, 0.5)], [len(rows[0]), len(rows[1])], axis=0)
    for sign in (1, -1):
        face_on(app.view, distance=5 * sign)
        assert app.window.pick(32 + 16 * sign, 32).entity == plumes[2][0]
        app.step()
        assert app.stats.draw_calls == 1
        assert_near(centre(app.window), blended(colors, sign * depths), 3)
