"""Many equal views are drawn together, and show what each would by itself."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import ecsgl as eg
from ecsgl.render import window_layout
from tests.support import assert_near, unlit

OUTPUTS = ("color", "depth", "entity", "label", "normal")
SIZE, COUNT = (24, 20), 9


class Rooms:
    """Environments, each with a floor, a light and things of its own."""

    def __init__(self, app, count=COUNT, camera=eg.Camera):
        self.app, self.world, self.rng = app, app.world, np.random.default_rng(0)
        self.sensors, self.things, self.floors, self.suns = app.add_sensors(count, SIZE), [], [], []
        for k, view in enumerate(self.sensors.views):
            view.layers, view.camera, room = f"room {k}", camera(), eg.Layers(f"room {k}")
            view.look_at((1 + 0.1 * k, 2, 3))
            self.floors.append(eg.Texture(self.noise()))
            self.suns.append(eg.DirectionalLight((np.sin(k), -1, -1)))
            self.world.spawn(eg.Transform((0, -0.5, 0)), eg.Mesh.plane(3), self.floors[-1], room)
            self.world.spawn(self.suns[-1], room)
            for _ in range(3):
                self.spawn(k)

    def noise(self):
        return self.rng.integers(0, 255, (4, 4, 3), np.uint8)

    def spawn(self, room, *others):
        place = eg.Transform(self.rng.uniform(-0.7, 0.7, 3), self.rng.uniform(0, 90, 3))
        paint, layers = eg.Material(self.rng.random(3)), eg.Layers(f"room {room}")
        shape = eg.Mesh.cube(0.6), eg.ClassLabel(room + 1)
        self.things.append(entity := self.world.spawn(place, *shape, paint, layers))
        for other in others:
            self.world.add(entity, other)

    def get(self, index, kind):
        return self.world.get(self.things[index], kind)

    def read(self):
        return {what: self.sensors.read(what) for what in OUTPUTS}


# Each changes room `k` alone, in a way that a multiview can draw.
TILED = {
    "move": lambda r, k: setattr(r.get(3 * k, eg.Transform), "x", r.rng.uniform(-0.5, 0.5)),
    "turn": lambda r, k: setattr(r.get(3 * k, eg.Transform), "rotation", r.rng.uniform(0, 90, 3)),
    "colour": lambda r, k: setattr(r.get(3 * k, eg.Material), "color", r.rng.random(3)),
    "tint": lambda r, k: r.world.add(r.things[3 * k], eg.Tint(r.rng.random(3))),
    "mesh": lambda r, k: r.world.add(r.things[3 * k], eg.Mesh.sphere(r.rng.uniform(0.3, 0.5))),
    "vertices": lambda r, k: setattr(m := r.get(3 * k, eg.Mesh), "positions", m.positions * 0.9),
    "texture": lambda r, k: setattr(r.floors[k], "pixels", r.noise()),
    "light": lambda r, k: setattr(r.suns[k], "intensity", r.rng.random()),
    "hide": lambda r, k: r.world.add(r.things[3 * k + 1], eg.Hidden()),
    "spawn": lambda r, k: r.spawn(k),
    "camera": lambda r, k: r.sensors.views[k].look_at(r.rng.uniform(1, 3, 3)),
    "lens": lambda r, k: setattr(r.sensors.views[k].camera, "fov", r.rng.uniform(40, 70)),
    "metal": lambda r, k: r.spawn(k, eg.Material("gold", metallic=1, roughness=0.4)),
}
OTHERS = {
    "glass": lambda r, k: r.spawn(k, eg.Material(("blue", 0.5))),
    "wireframe": lambda r, k: r.spawn(k, eg.Material("white", wireframe=True)),
    "instances": lambda r, k: r.spawn(k, eg.Instances([(0, 0, 0), (0, 1, 0)])),
    "emitter": lambda r, k: (r.spawn(k, eg.Emitter(seed=1)), r.app.step(0.5, render=False)),
    "levels": lambda r, k: r.world.spawn(
        eg.Lod((eg.Mesh.sphere(), 500), (eg.Mesh.cube(), 0)), eg.Layers(f"room {k}")
    ),
    "shadows": lambda r, k: setattr(r.suns[k], "shadows", not r.suns[k].shadows),
    "background": lambda r, k: setattr(r.sensors.views[k], "background", r.rng.random(3)),
    "no layer": lambda r, k: r.world.spawn(eg.Transform((0, 0, 1)), eg.Mesh.sphere(0.2)),
    "text": lambda r, k: r.world.spawn(eg.Text("hi"), eg.Hud(), eg.Layers(f"room {k}")),
    "effect": lambda r, k: setattr(r.sensors.views[k], "effects", [eg.ToneMap()]),
    "other room": lambda r, k: setattr(r.sensors.views[k], "layers", "room 0"),
    "lamp": lambda r, k: r.world.spawn(eg.Transform((0, 2, 0)), eg.PointLight()),
    "fog": lambda r, k: r.world.spawn(eg.Fog(color="grey")),
}
CHANGES = TILED | OTHERS


def one_by_one(rooms):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(window_layout, "FEWEST_TILES", 10**6)
        return rooms.read()


def assert_alike(together, alone):
    """A tile's vertices round differently, so a pixel on an edge may fall either way."""
    for what, tolerance in zip(OUTPUTS, (2, 1e-3, 0, 0, 0.02), strict=True):
        close = np.isclose(together[what].astype(float), alone[what], 0, tolerance)
        assert (~close.reshape(len(close), SIZE[0] * SIZE[1], -1).all(axis=2)).sum(1).max() <= 3, (
            what
        )


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(
    "camera",
    [
        eg.Camera,
        lambda: eg.Camera.orthographic(3),
        lambda: eg.Camera(near=3.2, far=4.2),
        lambda: eg.Camera.from_intrinsics([(30, 0, 9.25), (0, 25, 12.5), (0, 0, 1)]),
    ],
)
def test_tiles_show_what_views_by_themselves_do(make_app, camera, samples):
    together, alone = (Rooms(make_app(samples=samples), camera=camera) for _ in range(2))
    together.sensors.read()
    assert together.app.stats.draw_calls <= COUNT + 1  # The floors, and all the cubes.
    assert_alike(together.read(), one_by_one(alone))
    assert (together.read()["entity"] > 0).mean() > 0.1


def test_each_tile_has_its_own_camera_and_spills_into_no_other(app):
    sensors = app.add_sensors(40, size=(8, 8))
    for k, view in enumerate(sensors.views):
        view.layers = f"wall {k}"
        view.look_at((0, 0, k + 1))
        if k % 2:
            app.world.spawn(eg.Mesh.quad(500), unlit((k / 255, 0.0, 1.0)), eg.Layers(f"wall {k}"))
    colors, depths, odd = sensors.read(), sensors.read("depth"), np.arange(1, 40, 2)
    assert_near(colors[odd, ..., 0], np.broadcast_to(odd[:, None, None], (20, 8, 8)))
    assert np.allclose(depths[odd], odd[:, None, None] + 1, 1e-5)
    assert np.isinf(depths[::2]).all()
    assert (colors[::2] == colors[0, 0, 0]).all()


def test_the_default_rig_turns_with_each_tiles_camera(app):
    app.world.spawn(eg.Mesh.sphere(1, 64))
    sensors = app.add_sensors(8, size=(9, 9))
    for k, view in enumerate(sensors.views):
        view.look_at((4 * np.sin(k), 0, 4 * np.cos(k)))
    middles = sensors.read()[:, 3:6, 3:6].astype(int)
    assert app.stats.draw_calls == 1
    assert abs(middles - middles[0]).max() <= 3


@pytest.mark.parametrize("change", TILED)
def test_a_change_in_one_room_draws_that_room(app, change):
    rooms = Rooms(app, 40)
    before = rooms.sensors.read()
    app.stats.restart()
    TILED[change](rooms, 7)
    changed = (rooms.sensors.read() != before).any(axis=(1, 2, 3))
    assert changed.nonzero()[0].tolist() == [7]
    assert 0 < app.stats.drawn <= 5
    assert app.stats.draw_calls <= 4


@pytest.mark.parametrize("change", OTHERS)
def test_what_needs_a_views_own_passes_is_drawn_too(make_app, change):
    together, alone = Rooms(make_app()), Rooms(make_app())
    together.read()
    for rooms in (together, alone):
        OTHERS[change](rooms, 3)
    assert_alike(together.read(), one_by_one(alone))


@pytest.mark.parametrize("change", ["glass", "emitter"])
def test_a_tile_that_needs_its_own_passes_leaves_the_others_together(app, change):
    rooms = Rooms(app, 40)
    OTHERS[change](rooms, 3)
    app.stats.restart()
    rooms.sensors.read()
    assert app.stats.draw_calls < 10


@settings(max_examples=4, phases=[Phase.generate])
@given(
    st.lists(st.tuples(st.sampled_from(sorted(CHANGES)), st.integers(0, 2)), min_size=6, max_size=9)
)
def test_no_tile_is_stale(changes):
    options = {"headless": True, "size": (8, 8), "samples": 1}
    with eg.App(**options) as first, eg.App(**options) as second:
        together, alone = Rooms(first, 10), Rooms(second, 10)
        for name, room in changes:
            together.sensors.read(), together.sensors.read("entity")
            for rooms in (together, alone):
                CHANGES[name](rooms, room)
        assert_alike(together.read(), one_by_one(alone))


@pytest.mark.parametrize("camera", [eg.Camera, lambda: eg.Camera.orthographic(3)])
def test_tiles_show_their_sky_in_one_draw(make_app, camera):
    together, alone = (Rooms(make_app(), camera=camera) for _ in range(2))
    for rooms in (together, alone):
        rooms.world.spawn(eg.Environment(rooms.noise()))
    together.sensors.read()
    assert together.app.stats.draw_calls <= COUNT + 2
    for rooms in (together, alone):
        TILED["camera"](rooms, 4)
    assert_alike(together.read(), one_by_one(alone))
