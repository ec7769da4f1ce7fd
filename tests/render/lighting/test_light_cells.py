"""Lights with a range, binned into the cells of a view, against numpy; and lights' own fields."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.refusal import refused
from tests.shading import dot, sheet, unit, work
from tests.support import assert_near, centre, decode, levels


@pytest.mark.parametrize(
    ("camera", "base", "reach"),
    [
        (eg.Camera(70), 0, 1.5),
        (eg.Camera(70), 5e6, 1.5),
        (eg.Camera.orthographic(9), 0, 1.5),
        (eg.Camera(70), 0, 30),  # Each reaches all cells.
    ],
)
def test_600_lamps_add_up_as_if_none_were_culled(make_app, camera, base, reach):
    app, rng = make_app(size=(160, 96), samples=1), np.random.default_rng(0)
    app.world.spawn(eg.Transform((base, 0, 0)), eg.Mesh.plane(200), eg.Material())
    places, colors = rng.uniform((-12, 0.4, -20), (12, 1, 8), (600, 3)), rng.random((600, 3))
    ranges, power = reach * rng.uniform(0.5, 1.5, 600), 0.2 / reach**0.5
    for number, (place, color, range) in enumerate(zip(places, colors, ranges, strict=True)):
        cone = {"direction": (0, -1, 0), "angle": 60} if number % 2 else {}
        light = (eg.SpotLight if cone else eg.PointLight)(color, power, range=range, **cone)
        app.world.spawn(eg.Transform(np.add(place, (base, 0, 0))), light)
    app.view.camera = camera
    for eye in np.array([(0, 8, 6), (3, 5, -2)]):
        app.view.look_at(np.add(eye, (base, 0, 0)), (base, 0, 0))
        back = unit(eye)
        right = unit(np.cross((0, 1, 0), back))
        left, _, bottom, _ = camera.extent((160, 96))
        y, x = np.mgrid[1:96:3, 1:160:3][..., None] + 0.5
        across = left * (1 - x / 80) * right - bottom * (1 - y / 48) * np.cross(back, right)
        start, ray = (eye, across - back) if camera.perspective else (eye + across, -back)
        apart = places[:, None, None] - (start - ray * start[..., 1:2] / ray[..., 1:2])
        squared, cosine = dot(apart, apart), unit(apart)[..., 1:2]
        share = cosine / squared * (1 - (squared / ranges[:, None, None, None] ** 2) ** 2).clip(0)
        share[1::2] *= (2 * cosine[1::2] - 1).clip(0, 1) ** 2
        expected = levels((power * decode(colors)[:, None, None] * share).sum(axis=0))
        assert expected.std() > 10
        assert_near(rgb(app.window)[1::3, 1::3], expected, 2)


@pytest.mark.parametrize("range", [None, 3])
def test_from_three_lights_on_their_number_compiles_nothing(app, range):
    sheet(app)
    for count in np.arange(1, 20):
        app.world.spawn(eg.Transform((0, 0, 1)), eg.PointLight(intensity=0.05, range=range))
        assert work(app)[1].get("program", 0) == (count <= 3)
        assert_near(centre(app.window), levels(0.05 * count * (80 / 81 if range else 1)))


def test_a_lamp_out_of_reach_redraws_nothing_until_it_comes_near(app):
    sheet(app)
    app.world.spawn_batch(5, eg.Transform((50, 0, 1)), eg.PointLight(range=2))
    app.world.spawn(place := eg.Transform((0, 50, 1)), lamp := eg.PointLight(range=2))
    assert centre(app.window) == (0, 0, 0)
    lamp.color, place.y = "red", 40
    assert work(app) == (0, {})
    place.y = 0
    assert_near(centre(app.window), levels(np.array([15 / 16, 0, 0])))


def test_an_old_table_lights_nothing_once_all_lamps_have_left_the_view(app):
    sheet(app)
    app.world.spawn_batch(40, eg.Transform((0, 0, 1)), eg.PointLight(range=20))
    assert min(centre(app.window)) > 0
    with app.world.query(eg.Transform, eg.PointLight) as (places, _):
        places.x = 500
    assert not app.window.read()[..., :3].any()


def test_fields_are_written_in_bulk(app):
    sheet(app)
    lamps = [eg.PointLight() for _ in range(4)]
    entities = [app.world.spawn(eg.Transform((0, 0, 1)), lamp) for lamp in lamps]
    app.world.add(entities[1], eg.AmbientLight(intensity=0))
    app.step()
    with app.world.query(eg.PointLight) as (lights,):
        lights.color = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]
        lights.intensity = np.array([0.4, 0.8, 1.6, 0])
        lights.intensity = lights.intensity / 2
        lights.range = [np.nan, np.nan, 2, np.nan]
        assert_near(centre(app.window), levels(np.array([0.2, 0.4, 0.75])))
        assert [lamp.range for lamp in lamps] == [None, None, 2, None]
        assert lamps[1].color == eg.Color(0, 1, 0, 1)
        with refused(ValueError, "PointLight.intensity.*-1"):
            lights.intensity = [1, 1, -1, 1]
        with refused(ValueError, "each of 4"):
            lights.intensity = [1, 1]
        with refused(AttributeError, "intensity"):
            lights.intensty = 1
        app.world.despawn(entities[0])
        lights.color, lights.range = "blue", None
        lights.intensity *= 0.5
        assert [lamp.intensity for lamp in lamps] == [0.2, 0.2, 0.4, 0]
        lights.intensity[3], lamps[1].intensity = 0.1, 0.3
    assert_near(centre(app.window), levels(np.array([0, 0, 0.8])))


def test_a_subclass_gives_its_fields_other_defaults(app):
    class Ember(eg.PointLight):
        color, intensity, range = "red", 0.5, 2

    sheet(app)
    app.world.spawn(eg.Transform((0, 0, 1)), ember := Ember())
    assert_near(centre(app.window), levels(np.array([0.5 * 15 / 16, 0, 0])))
    ember.color = "lime"
    assert_near(centre(app.window), levels(np.array([0, 0.5 * 15 / 16, 0])))
    assert (Ember("white", 1).color, Ember("white", 1).intensity) == (eg.PointLight().color, 1)
    with refused(ValueError, "Dark.intensity"):
        type("Dark", (eg.AmbientLight,), {"intensity": -1})
