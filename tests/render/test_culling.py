"""Culling changes no picture, and its three ways of finding spheres give one answer."""

import copy
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import ecsgl as eg
from ecsgl.render.views import cull_set
from ecsgl.render.views.camera_state import CameraState
from tests.support import EFFORT, face_on, unchecked

SEEDS = st.integers(0, 2**32)
COUNT = 301  # The last chunk is not full.


@pytest.fixture(autouse=True)
def _small_scenes_count_as_large(monkeypatch):
    for name, value in {"LARGE": 16, "_CHUNK": 4, "_BLOCK": 128, "_PATIENCE": 1}.items():
        monkeypatch.setattr(cull_set, name, value)


@pytest.fixture
def ways(monkeypatch):
    """How often each way was taken. Every answer is held against a plain test of each sphere."""
    taken, find, chunked = Counter(), cull_set.CullSet.find, cull_set._Chunks.inside

    def counted(self, planes):
        inside = chunked(self, planes)
        taken["chunks"] += inside is not None
        return inside

    def checked(self, planes, view):
        before, last = taken["chunks"], self._caches.get(view)
        visible = find(self, planes, view)
        kept = last is not None and self._caches[view] is last
        taken["moved" if kept else "all"] += taken["chunks"] == before
        spheres = np.vstack([self._bounds._spheres[:, self.slots], np.ones(len(self.slots))])
        margin, rounding = (planes @ spheres).min(axis=0), 1e-6 * abs(spheres).max(axis=0)
        assert set(self.slots[margin > rounding]) <= set(visible)
        assert set(visible) <= set(self.slots[margin >= -rounding])
        assert (np.diff(visible) > 0).all()
        return visible

    monkeypatch.setattr(cull_set._Chunks, "inside", counted)
    monkeypatch.setattr(cull_set.CullSet, "find", checked)
    return taken


class Crowd:
    """Boxes that lie off their origins, some sheared by a parent, and a history from a seed."""

    def __init__(self, app, seed):
        self.app, self.world, self.rng = app, app.world, np.random.default_rng(seed)
        rng, cube = self.rng, eg.Mesh.cube()
        self.world.despawn([entity for entity, _ in self.world.query(eg.Transform)])
        self.meshes = [eg.Mesh(cube.positions + shift, cube.faces) for shift in (0, (3, 0, 1))]
        self.parent = self.world.spawn(eg.Transform(rotation=(10, 30, 0), scale=(2, 0.5, 1)))
        self.entities = [self.spawn() for _ in range(COUNT)]
        app.view.camera = eg.Camera.orthographic(10) if rng.integers(2) else eg.Camera(15)
        self.turn()

    def spawn(self):
        rng = self.rng
        place = eg.Transform(self.point(), rng.uniform(0, 360, 3), rng.uniform(-5, 5, 3))
        family = [eg.Parent(self.parent)] if rng.random() < 0.05 else []
        return self.world.spawn(place, self.meshes[rng.random() < 0.1], *family)

    def point(self):
        return self.rng.uniform(-40, 40, 3)

    def some(self, count=4):
        return [self.world.get(e, eg.Transform) for e in self.rng.choice(self.entities, count)]

    def turn(self):
        self.target = self.point()
        self.app.view.look_at(self.point() / 2, self.target)

    def come_into_view(self):
        for transform in self.some():
            transform.position = self.target + self.rng.normal(0, 2, 3)

    def leave_the_view(self):
        for entity in np.unique(self.app.window.read("entity"))[1:4]:
            self.world.get(entity, eg.Transform).position = self.point()

    def swell(self):
        self.some()[0].scale = 20

    def get_lost(self):
        with self.world.query(eg.Transform) as (batch,):
            row = batch.entities == self.rng.choice(self.entities)
            batch.position[row] = self.rng.choice([np.nan, np.inf, 1e30])

    def move_the_parent(self):
        self.world.get(self.parent, eg.Transform).position = self.point() / 4

    def reshape(self):
        self.meshes[1].positions = self.meshes[0].positions + self.rng.uniform(-6, 6, 3)

    def move_unseen(self):
        """More changes than are remembered, which only another window follows."""
        other = self.app.add_window((8, 8))
        for _ in range(10):
            self.come_into_view()
            other.read("entity")
        other.close()

    def be_replaced(self):
        self.world.despawn(self.entities.pop(self.rng.integers(COUNT)))
        self.entities.append(self.spawn())

    def pictures(self, steps):
        usual = [self.turn] * 3 + [self.come_into_view] * 2 + [self.leave_the_view, self.swell]
        rare = [self.get_lost, self.move_the_parent, self.reshape]
        for edit in self.rng.choice([*usual * 3, *rare, self.move_unseen, self.be_replaced], steps):
            edit()
            ids = self.app.window.read("entity")
            yield np.where(ids, ids - self.parent, 0)


def test_every_way_of_finding_gives_the_spheres_that_are_in_the_frustum(app, ways):
    @settings(max_examples=8 * EFFORT, phases=[Phase.generate])
    @given(SEEDS)
    def check(seed):
        assert np.any(list(Crowd(app, seed).pictures(50)))

    check()
    assert min(ways["all"], ways["moved"], ways["chunks"]) >= 10


def test_culling_on_and_off_give_one_picture(app):
    @settings(max_examples=4 * EFFORT, phases=[Phase.generate])
    @given(SEEDS)
    def check(seed):
        def pictures():
            crowd = Crowd(app, seed)
            app.view.camera.near, app.view.camera.far = 0.5, 60  # Else they follow what is seen.
            return np.array(list(crowd.pictures(30)))

        culled = pictures()
        with patch.object(CameraState, "planes", lambda *_: [(0, 0, 0, 0, 1)]):
            np.testing.assert_array_equal(pictures(), culled)

    check()


def test_a_still_camera_tests_only_what_moved(app, monkeypatch):
    face_on(unchecked(app).view, height=10)
    places = eg.Transform.many(position=np.arange(COUNT)[:, None] * (4, 0, 0))
    entities = app.world.spawn_batch(COUNT, places, eg.Mesh.quad())
    app.step()
    assert (app.stats.drawn, app.stats.culled) == (2, COUNT - 2)
    tested, margins = [], cull_set.margins
    monkeypatch.setattr(cull_set, "margins", lambda p, s: tested.append(s) or margins(p, s))
    app.world.get(entities[-1], eg.Transform).x = -3
    app.step()
    assert (app.stats.drawn, [spheres.shape[1] for spheres in tested]) == (3, [1])


def test_the_margin_for_wide_points_goes_with_the_material_that_needed_it(app):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(0.1), eg.Transform((1.5, 0, 0)))
    wide = app.world.spawn(eg.Mesh([(0, 0, 0)]), material := eg.Material(point_size=100))

    def culled():
        app.view.transform.y += 0.01
        app.step()
        return app.stats.culled

    assert culled() == 0
    material.point_size = 5
    assert culled() == 1
    material.point_size = 100
    assert culled() == 0
    app.world.despawn(wide)
    assert culled() == 1


@pytest.mark.parametrize("count", [8, 40])
def test_a_crowd_wholly_in_view_is_not_tested_one_by_one_until_one_leaves(app, monkeypatch, count):
    tested, margins = [], cull_set.margins
    monkeypatch.setattr(cull_set, "margins", lambda *args: tested.append(1) or margins(*args))
    places = np.random.default_rng(0).uniform(-1, 1, (count, 3))
    crowd = app.world.spawn_batch(count, eg.Transform.many(position=places), eg.Mesh.cube(0.1))
    for x in range(3):
        app.view.look_at((x, 0, 20))
        app.step()
        assert (app.stats.drawn, len(tested)) == (count, 0)
    app.world.get(crowd[0], eg.Transform).x = 100
    app.view.look_at((0, 0, 20))
    app.step()
    assert (app.stats.drawn, app.stats.culled) == (count - 1, 1)


@pytest.mark.parametrize("holder", ["table", "painted", "built"])
def test_a_wide_point_reaches_into_the_view_whatever_holds_its_material(app, holder):
    face_on(app.view, 64)
    wide, dot = eg.Material("red", lit=False, point_size=20), eg.Mesh([(37, 0, 0)])

    class Beacon(eg.Drawable):
        def build(self, state):
            return eg.Painted(dot, copy.copy(wide))

    held = {
        "table": (dot, eg.MaterialTable([wide])),
        "painted": (eg.Painted(dot, wide),),
        "built": (Beacon(),),
    }
    app.world.spawn(*held[holder])
    assert tuple(app.window.read()[32, 62, :3]) == (255, 0, 0)


def test_many_wide_materials_are_each_looked_at_only_a_few_times(app):
    asked = []

    class Counted(eg.Material):
        @property
        def widest(self):
            asked.append(self)
            return super().widest

    face_on(unchecked(app).view)
    app.world.spawn(eg.Mesh.quad(), other := eg.Material())
    for _ in range(60):
        app.world.spawn(eg.Mesh([(0, 0, 0)]), eg.MaterialTable([Counted(point_size=20)]))
    for color in ("red", "green"):
        other.color = color
        app.step()
    assert 60 <= len(asked) <= 5 * 60
    asked.clear()
    for color in ("red", "green"):
        other.color = color
        app.step()
    assert not asked
