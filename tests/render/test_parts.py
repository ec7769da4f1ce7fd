"""Parts are rebuilt alone, shared by compounds, and kept or freed by the cache's policy."""

import esper
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.core.signals import Derived
from tests.pictures import BLUE, LIME, RED, X, built, facing, rgb, shown, square
from tests.refusal import refused
from tests.support import assert_near, centre, device_of, face_on, unchecked, unlit


def plain(color, side=2):
    return eg.Texture(np.full((side, side, 3), color, np.uint8))


def parts(app):
    """What the next step builds, apart from draw lists."""
    return {part: count for part, count in built(app).items() if part != "drawlist"}


def held(app, part):
    return [entry for entry in app.cache if entry.part == part]


def test_with_100_entities_in_two_windows_an_edit_builds_its_own_part_once(app):
    assets = mesh, texture, material = eg.Mesh.quad(0.1), plain(RED), unlit()
    for i in range(100):
        facing(app, eg.Transform((i % 10 / 6 - 0.75, i // 10 / 6 - 0.75, 0)), *assets)
    app.step()
    before, events = app.stats.gpu_bytes, []
    face_on(app.add_window().view)
    assert (parts(app), app.stats.gpu_bytes) == ({}, before)
    app.world.on(eg.Changed, events.append)
    for asset, field, value, part in [
        (mesh, "positions", mesh.positions * 1.1, "geometry"),
        (mesh, "uvs", mesh.uvs / 2, "texcoords"),
        (texture, "pixels", plain((255, 255, 0)).pixels, "image"),
        (texture, "filter", "nearest", "sampler"),
        (material, "color", "cyan", "material"),
    ]:
        setattr(asset, field, value)
        assert built(app) == {part: 1}
        assert (events.pop(), events) == (eg.Changed(asset, part), [])
    assert shown(app.windows[1], LIME).sum() == shown(app.window).sum() > 900
    app.view.look_at((0.01, 0, 5), (0.01, 0, 0))
    assert built(app) == {}


def test_a_ranged_edit_of_a_mesh_uploads_those_rows_and_its_bounds_follow(app):
    mesh = eg.Mesh(np.full((30_000, 3), 9.0))
    facing(app, mesh, unlit("red"))
    app.view.camera.near, app.view.camera.far = 1, 9  # Or they would follow the bounds.
    for x in (0.5, -0.5):
        with mesh.edit("positions", np.s_[100:110]) as rows:
            rows[:] = (x, 0, 0)
        app.step()
        assert_near(X[shown(app.window)].mean(), x, 0.02)
    with mesh.edit("positions", range(100, 110)) as rows:
        rows[:, 1] = 0.5
    objects = app.cache.gl_objects
    assert parts(app) == {"geometry": 1}
    assert (app.stats.uploaded_bytes, app.cache.gl_objects) == (120, objects)


def test_computed_normals_follow_a_deformation(app):
    facing(app, mesh := eg.Mesh.quad())
    app.world.spawn(eg.DirectionalLight((0, 0, -1)))
    assert centre(app.window) == (255, 255, 255)
    with mesh.edit("positions") as positions:
        positions[:, 2] = positions[:, 0] * 3**0.5  # Turned by 60 degrees: half the light.
    assert_near(centre(app.window), 187.5)


def test_a_region_of_a_texture_is_uploaded_alone(app):
    facing(app, eg.Mesh.quad(2), unlit(), texture := plain(RED, 512))
    app.step()
    with texture.edit(np.s_[128:384, 128:384]) as pixels:
        pixels[:] = BLUE
    assert (built(app), app.stats.uploaded_bytes) == ({"image": 1}, 256 * 256 * 4)
    assert (centre(app.window), tuple(rgb(app.window)[2, 2])) == (BLUE, RED)


def test_one_mesh_under_several_paints_and_one_overlay_on_several_meshes_are_shared(app):
    mesh, overlays = eg.Mesh.quad(0.5), eg.Overlays(eg.Overlay(np.ones(4), {1: "lime"}))
    for x, drawable in [
        (-0.75, eg.Painted(mesh, texture=plain(RED))),
        (-0.25, eg.Painted(mesh, unlit("blue"))),
        (0.25, eg.Painted(mesh, overlays=overlays)),
        (0.75, eg.Compound(eg.Painted(eg.Mesh.quad(0.25), overlays=overlays))),
    ]:
        facing(app, eg.Transform((x, 0, 0)), drawable, unlit())
    builds = built(app)
    assert (builds["geometry"], builds["texcoords"]) == (2, 2)  # The UVs, and the values.
    assert (shown(app.window, RED) == square(0.25, -0.75)).all()
    assert (shown(app.window, LIME) == square(0.25, 0.25) | square(0.125, 0.75)).all()
    mesh.positions = mesh.positions / 2
    assert parts(app) == {"geometry": 1}
    assert (shown(app.window, BLUE) == square(0.125, -0.25)).all()


class Growing(eg.Drawable):
    depends_on = ("time",)

    def __init__(self, unit):
        self.unit, self._times = unit, []

    def build(self, state):
        self._times.append(state.time)
        return eg.Mesh.quad(self.unit * state.time) if state.time else None


def test_a_users_drawable_is_built_once_for_each_value_of_the_fields_it_declares(app):
    facing(app, growing := Growing(0.5), unlit())
    for time in (0, 1, 2, 1):
        app.view.state.time, app.view.state.plane = time, ((0, 0, time), (0, 0, 1))
        assert (shown(app.window) == square(time / 4)).all()
    assert growing._times == [0, 1, 2]
    growing.unit = 1.5
    assert (shown(app.window) == square(0.75)).all()
    assert growing.arrays(eg.ViewState(time=2)).positions.max() == 1.5


def test_a_drawable_that_is_badly_written_is_told_how():
    class Undeclared(Growing):
        depends_on = ()

    with refused(AttributeError, "Add 'time' to its depends_on"):
        Undeclared(1).arrays()
    with refused(ValueError, "time"):
        type("Misspelt", (eg.Drawable,), {"depends_on": ("tme",)})
    with refused(TypeError, "must return a Mesh"):
        type("Wrong", (eg.Drawable,), {"build": lambda self, state: 3})().arrays()


@pytest.mark.parametrize("kind", [eg.Compound, eg.Painted, eg.Slice])
def test_a_drawable_that_contains_itself_is_refused(app, kind):
    loop = kind(eg.Mesh.cube())
    facing(app, outer := eg.Compound(loop))

    def close_the_loop():
        setattr(loop, *(("children", [outer]) if kind is eg.Compound else ("source", outer)))
        app.step()

    with refused(ValueError, "itself"):
        close_the_loop()


def test_entities_with_nothing_to_draw_cost_nothing(app):
    facing(app, eg.Mesh.cube())
    app.world.spawn_batch(1000, mover := eg.Transform(), eg.Material("red"))
    mover = app.world.get(app.world.spawn(mover.copy()), eg.Transform)
    app.step()
    assert (app.stats.drawn, app.stats.culled) == (1, 0)
    mover.x += 1
    assert (built(app), app.stats.uploaded_bytes, app.stats.draw_calls) == ({}, 0, 0)


@pytest.mark.parametrize("per_asset", [False, True])
def test_state_memory_keeps_that_many_idle_steps_of_a_series(app, per_asset):
    series = eg.Mesh.series(eg.Mesh.quad(size) for size in (0.25, 0.5, 1, 1.5))
    (series if per_asset else app.cache).state_memory = 2
    facing(app, series, unlit())
    builds = []
    for time in (0, 1, 2, 0, 3, 0, 2, 1):
        app.view.state.time = time
        builds.append(built(app).get("geometry", 0))
        assert (shown(app.window) == square((0.125, 0.25, 0.5, 0.75)[time])).all()
    assert builds == [1, 1, 1, 0, 1, 0, 0, 1]
    (series if per_asset else app.cache).state_memory = 0
    app.step()
    assert len(held(app, "geometry")) == 1


def test_time_builds_nothing_without_a_series(app):
    facing(app, eg.Mesh.quad(), eg.Overlays(eg.Overlay(np.arange(4))))
    app.step()
    app.view.state.time = 5
    assert (built(app), app.stats.uploaded_bytes) == ({}, 0)


def test_a_series_may_change_topology_and_a_shorter_source_holds_its_last(app):
    triangle = eg.Mesh([(-1, -1, 0), (1, -1, 0), (0, 1, 0)], [(0, 1, 2)])
    values = eg.Overlay([[1] * 4, [2] * 3, [3] * 3], {1: "red", 2: "lime", 3: "blue"})
    facing(app, eg.Mesh.series([eg.Mesh.quad(), triangle]), eg.Overlays(values), unlit())
    for time, color, area in [(0, RED, 1024), (1, LIME, 2048), (2, BLUE, 2048), (9, BLUE, 2048)]:
        app.view.state.time = time
        assert shown(app.window, color).sum() == area


def test_60_textures_of_a_mebibyte_stream_through_a_budget_of_8(make_app):
    app = make_app(gpu_budget=8 * 2**20)
    for i in range(60):
        pixels = np.tile(np.uint8([4 * i, 255 - i, 7, 255]), (512, 512, 1))
        facing(app, eg.Transform((5 * i, 0, 0)), eg.Mesh.quad(), unlit(), eg.Texture(pixels))
    for i in [*range(60), 0]:
        app.view.look_at((5 * i, 0, 5), (5 * i, 0, 0))
        assert built(app)["image"] == 1
        assert centre(app.window) == (4 * i, 255 - i, 7)
        assert 2**20 < app.stats.gpu_bytes <= 8 * 2**20


def test_the_cache_lists_its_entries_and_keeps_what_is_in_view_over_any_budget(app):
    facing(app, eg.Mesh.quad(), unlit(), plain(RED, 4))
    other = facing(app, eg.Transform(scale=2), eg.Mesh.quad(), unlit(), plain(RED, 8))
    app.step()
    app.world.add(other, eg.Hidden())
    app.run(3)
    assert [entry[2:] for entry in held(app, "image")] == [(340, 0, 2), (84, 1, 0)]
    assert sum(entry.size for entry in app.cache) == app.stats.gpu_bytes
    app.cache.budget = 0
    assert [entry.source for entry in held(app, "image")] == ["pixels (4, 4, 3)"]
    app.world.remove(other, eg.Hidden)
    assert shown(app.window, RED).all()
    app.close()
    assert (len(app.cache), app.stats.gpu_bytes, device_of(app).objects) == (0, 0, 0)


@pytest.mark.parametrize("plain_esper", [False, True])
def test_a_thousand_cycles_of_spawning_and_despawning_leave_nothing(make_app, plain_esper):
    app, kept = unchecked(make_app(size=(8, 8))), []
    face_on(app.view)

    def cycles(count):
        for i in range(count):
            kept.append((eg.Mesh.quad(1 + i / 1000), plain((i % 256, i // 256, 9))))
            entity = app.world.spawn(*kept[-1])
            assert built(app)["image"] == 1
            (esper.delete_entity if plain_esper else app.world.despawn)(entity)
        app.cache.collect()
        return app.cache.gl_objects, app.stats.gpu_bytes

    assert cycles(1) == cycles(1000)


def test_a_child_that_a_compound_has_let_go_no_longer_rebuilds_it():
    old = eg.Mesh.cube()
    compound = eg.Compound(old)
    compound.meshes()
    compound.children = [eg.Mesh.quad()]
    reader = Derived(lambda: compound.children)
    reader.get()
    old.positions = old.positions * 2
    assert not reader.stale
    compound.children[0].positions = compound.children[0].positions * 2
    assert reader.stale
