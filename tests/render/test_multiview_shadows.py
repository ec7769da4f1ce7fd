"""Tiles that are drawn together have the shadows that each would have by itself."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.render import window_layout
from ecsgl.render.views import shadow_view
from tests.scaling.counting import assert_flat

SIZE, COUNT = (32, 24), 8
SHADOWS = {"shadows": True, "shadow_size": 128}
LIGHTS = {
    "sun": lambda k: [eg.DirectionalLight((np.sin(k % 8), -1, -0.5), **SHADOWS)],
    "spot": lambda k: [eg.SpotLight(direction=(0, -1, 0), angle=50 + k, intensity=9, **SHADOWS)],
    "lamp": lambda k: [eg.PointLight(intensity=9, **SHADOWS)],
    "several": lambda k: [
        eg.DirectionalLight((1, -1, 0), intensity=0.5, shadows=True, shadow_size=64, softness=3),
        *LIGHTS["lamp"](k),
        *LIGHTS["sun"](k),
    ],
}


class Yards:
    """Environments with a floor and two cubes. Floors differ, so they need different cascades."""

    def __init__(self, app, light="sun", count=COUNT, *, own_lights=True, layered=True):
        self.app, self.world = app, app.world
        self.sensors, self.cubes, self.lights = app.add_sensors(count, SIZE), [], []
        for k, view in enumerate(self.sensors.views):
            self.rng = np.random.default_rng(k % 8)  # More yards need no more kinds of map.
            view.look_at((1 + 0.1 * (k % 8), 3, 3))
            if layered:
                view.layers = f"yard {k}"
            elif k:
                continue
            yard = eg.Layers(f"yard {k}")
            self.world.spawn(eg.Transform(), eg.Mesh.plane((4, 30)[k % 2]), yard)
            for _ in range(2):
                self.cubes.append(self.spawn(k))
            for one in LIGHTS[light](k) if own_lights or not k else ():
                self.lights.append(one)
                self.world.spawn(eg.Transform((0.5, 3, 0)), one, *[yard] * own_lights)
            if k % 4 == 0:  # So far off that finer maps must follow the camera.
                self.spawn(k, (40, 1, 0))

    def spawn(self, k, position=None, *others):
        place = eg.Transform(position or self.rng.uniform((-1, 0.5, -1), 1))
        return self.world.spawn(place, eg.Mesh.cube(0.6), eg.Layers(f"yard {k}"), *others)

    def one_by_one(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(window_layout, "FEWEST_TILES", 10**6)
            return self.sensors.read()


def differing(a, b):
    """How many pixels of each tile. One on an edge may fall either way."""
    return (abs(a.astype(int) - b) > 4).any(axis=-1).sum(axis=(1, 2))


@pytest.mark.parametrize(
    "options",
    [*({"light": light} for light in LIGHTS), {"own_lights": False}, {"layered": False}],
    ids=str,
)
def test_tiles_have_the_shadows_of_views_by_themselves(make_app, options):
    together, alone = (Yards(make_app(samples=1), **options) for _ in range(2))
    shadowed = together.sensors.read()
    assert differing(shadowed, alone.one_by_one()).max() <= 3
    assert together.app.stats.draw_calls < alone.app.stats.draw_calls
    for light in together.lights:
        light.shadows = False
    assert differing(shadowed, together.sensors.read()).min() > 5


def test_maps_are_made_as_coarse_as_those_of_views_by_themselves(make_app, monkeypatch):
    sharp = Yards(make_app(samples=1)).sensors.read()
    monkeypatch.setattr(shadow_view, "MAX_ATLAS", 256)
    coarse = Yards(make_app(samples=1)).sensors.read()
    assert differing(coarse, Yards(make_app(samples=1)).one_by_one()).max() <= 3
    assert differing(coarse, sharp).max() > 10


@pytest.mark.parametrize("read", [lambda yards: yards.sensors.read(), Yards.one_by_one])
def test_one_views_large_map_coarsens_the_others_at_once(make_app, monkeypatch, read):
    monkeypatch.setattr(shadow_view, "MAX_ATLAS", 1024)
    used, fresh = (Yards(make_app(samples=1), count=COUNT + 1) for _ in range(2))
    used.lights[0].shadow_size = 64
    sharp = read(used)
    used.lights[0].shadow_size = fresh.lights[0].shadow_size = 2048
    assert (read(used) == read(fresh)).all()
    assert differing(sharp, read(fresh))[1:].max() > 10


def test_what_is_out_of_view_casts_and_redraws_only_its_own_tile(app):
    sensors = app.add_sensors(16, (9, 9))
    app.world.spawn(
        eg.Mesh.plane(4), eg.DirectionalLight((0, -1, 0), shadows=True, shadow_size=512)
    )
    roofs = []
    for k, view in enumerate(sensors.views):
        view.layers = f"yard {k}"
        view.look_at((0, 1, 0.1))
        roof = eg.Transform((3 * (k % 2), 5, 0)), eg.Mesh.cube(2), eg.Layers(f"yard {k}")
        roofs.append(app.world.spawn(*roof))
    assert (sensors.read()[:, 4, 4, 0] > 100).tolist() == [False, True] * 8
    app.stats.restart()
    app.world.get(roofs[4], eg.Transform).x = 3
    assert (sensors.read()[:6, 4, 4, 0] > 100).tolist() == [False, True, False, True, True, True]
    assert app.stats.drawn == 1


CHANGES = {
    "move": lambda y: setattr(y.world.get(y.cubes[2], eg.Transform), "x", 0.2),
    "a cascade less": lambda y: setattr(y.world.get(y.cubes[6], eg.Transform), "x", 19),
    "hide": lambda y: y.world.add(y.cubes[0], eg.Hidden()),
    "spawn": lambda y: y.spawn(2, (0, 1, 1)),
    "despawn": lambda y: y.world.despawn(y.cubes[8]),
    "no cast": lambda y: y.world.add(y.cubes[3], eg.Material(casts_shadows=False)),
    "clear": lambda y: y.world.add(y.cubes[5], eg.Material(alpha_mode="mask", color=("red", 0.1))),
    "sun": lambda y: setattr(y.lights[3], "direction", (1, -1, 1)),
    "camera": lambda y: y.sensors.views[0].look_at((-3, 2, 1)),
    "twin": lambda y: setattr(y.sensors.views[1], "layers", "yard 4"),
    "empty": lambda y: [y.world.despawn(e) for e in range(y.cubes[14] - 1, y.cubes[15] + 1)],
    "glass": lambda y: y.cubes.append(y.spawn(2, (0, 1, 0), eg.Material(("blue", 0.7)))),
    "no glass": lambda y: y.world.despawn(y.cubes[-1]),
    "size": lambda y: [setattr(light, "shadow_size", 32) for light in y.lights],
}


def test_no_shadow_is_stale(make_app):
    together, alone = Yards(make_app(samples=1)), Yards(make_app(samples=1))
    together.sensors.read()
    for name, change in CHANGES.items():
        change(together), change(alone)
        assert differing(together.sensors.read(), alone.one_by_one()).max() <= 3, name


@pytest.mark.parametrize(("own_lights", "moving"), [(True, None), (False, 1)])
def test_more_sensors_with_shadows_take_no_more_python(make_app, own_lights, moving):
    def scene(app, count):
        yards = Yards(app, count=count, own_lights=own_lights)

        def frame(number):
            if moving:
                yards.world.get(yards.cubes[0], eg.Transform).x += 0.001
            else:
                with yards.world.query(eg.Transform, eg.Mesh) as (transforms, _):
                    transforms.x += 0.001
            yards.sensors.read()

        return frame

    assert_flat(make_app, scene, few=12)
