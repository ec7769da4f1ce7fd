"""Pay for what changed: the work that frames do."""

import sys

import numpy as np
import pytest

import ecsgl as eg
from tests.support import centre, face_on, unlit


def scatter(app, count):
    face_on(app.view, height=30, distance=50)
    positions = np.random.default_rng(0).uniform(-10, 10, (count, 3))
    return app.world.spawn_batch(count, eg.Transform.many(position=positions), eg.Mesh.quad(0.1))


def work(app):
    app.step()
    return app.stats.draw_calls, app.stats.uploaded_bytes, dict(+app.stats.builds)


def test_ten_thousand_cubes_with_their_own_materials_are_one_draw_call(make_app):
    app = make_app(size=(200, 200))
    face_on(app.view, height=200)
    app.world.spawn(eg.AmbientLight())
    entities, colors = np.zeros((100, 100), int), np.zeros((100, 100, 3), np.uint8)
    for row, column in np.ndindex(100, 100):
        colors[row, column] = 2 * row, 2 * column, 99
        entities[row, column] = app.world.spawn(
            eg.Transform((2 * column - 99, 99 - 2 * row, 0), scale=1.8),
            eg.Mesh.cube(),
            eg.Material(color=colors[row, column]),
        )
    app.step()
    assert (app.stats.draw_calls, app.stats.drawn, app.stats.builds["geometry"]) == (1, 10_000, 1)
    assert np.array_equal(app.window.read()[::2, ::2, :3], colors)
    assert app.window.pick(15, 191).entity == entities[95, 7]
    app.world.despawn(entities[95, 7])
    entities[95, 7] = 0
    assert work(app)[0] == 1
    assert np.array_equal(app.window.read("entity")[::2, ::2], entities)


def test_an_unchanged_frame_and_equal_assignments_cost_nothing(app):
    parts = eg.Transform(), eg.Mesh.cube(), eg.Material("#ff000080"), eg.Texture(np.eye(4))
    transform, mesh, material, texture = parts
    app.world.spawn(*parts)
    app.world.spawn(light := eg.DirectionalLight())
    assert work(app)[0] == 1
    assert work(app) == (0, 0, {})
    transform.position, mesh.positions, material.color = (0, 0, 0), mesh.positions, material.color
    texture.pixels, light.intensity, app.view.camera.fov = np.eye(4), 1, 45
    with app.world.query(eg.Transform) as (batch,):
        batch.position += 0
    assert work(app) == (0, 0, {})
    app.window.read()
    assert app.stats.draw_calls == 0


def test_moving_ten_of_twenty_thousand_uploads_under_a_tenth(app):
    entities = scatter(app, 20_000)
    first = work(app)[1]
    for entity in entities[7::2000]:
        app.world.get(entity, eg.Transform).x += 1
    draws, uploaded, builds = work(app)
    assert (draws, builds) == (1, {})
    assert 0 < uploaded < first / 10


def python_calls(app, count):
    doomed = scatter(app, count).tolist()
    calls = []

    def frame():
        with app.world.query(eg.Transform) as (batch,):
            batch.position += 0.01
        app.world.spawn(eg.Transform(), eg.Mesh.quad(0.1))
        app.world.despawn(doomed.pop(100))
        app.step()

    for _ in range(3):
        frame()
    sys.setprofile(lambda _, event, __: calls.append(event))
    try:
        frame()
    finally:
        sys.setprofile(None)
    assert app.stats.drawn == count
    return len(calls)


def test_python_calls_do_not_grow_with_the_number_of_entities(make_app):
    assert python_calls(make_app(), 50_000) < 1.2 * python_calls(make_app(), 500)


@pytest.mark.parametrize(
    ("cls", "field", "value", "builds"),
    [
        (eg.Transform, "rotation", (0, 0, 30), {}),
        (eg.Material, "color", "red", {"material": 1}),
        (eg.Material, "lit", False, {"program": 1}),
        (eg.Texture, "filter", "nearest", {"sampler": 1}),
        (eg.Texture, "pixels", np.ones((4, 4)), {"image": 1}),
        (eg.Mesh, "uvs", np.zeros((4, 2)), {"texcoords": 1}),
        (eg.Mesh, "positions", eg.Mesh.quad(2).positions, {"geometry": 1}),
        (eg.AmbientLight, "intensity", 0.5, {}),
    ],
)
def test_an_edit_rebuilds_only_its_own_part(app, cls, field, value, builds):
    face_on(app.view)
    parts = eg.Mesh.quad(), eg.Material(), eg.Texture(np.eye(4)), eg.AmbientLight("gold")
    entity = app.world.spawn(eg.Transform(), *parts)
    before = app.window.read()
    setattr(app.world.get(entity, cls), field, value)
    assert work(app)[::2] == (1, builds)
    assert not np.array_equal(app.window.read(), before)


def test_a_camera_move_redraws_and_rebuilds_nothing(app):
    scatter(app, 100)
    app.step()
    app.view.look_at((1, 2, 50))
    draws, uploaded, builds = work(app)
    assert (draws, builds) == (1, {})
    assert uploaded < 512


def test_what_is_out_of_view_is_culled_and_not_built_until_it_is_seen(app):
    app.view.look_at((0, 0, 5))
    for position in [(9, 0, 0), (-9, 0, 0), (0, 9, 0), (0, -9, 0), (0, 0, 9)]:
        app.world.spawn(eg.Transform(position), eg.Mesh.sphere())
    partly = app.world.spawn(eg.Transform((9, 0, 0), scale=(16, 1, 1)), eg.Mesh.cube())
    app.step()
    assert (app.stats.drawn, app.stats.culled, app.stats.builds["geometry"]) == (1, 5, 1)
    assert app.window.pick(63, 32).entity == partly
    app.view.look_at((0, 0, 60))
    app.step()
    assert (app.stats.drawn, app.stats.culled, app.stats.builds["geometry"]) == (6, 0, 1)


def test_an_edit_that_brings_vertices_into_view_ends_the_culling(app):
    face_on(app.view)
    quad = eg.Mesh.quad()
    app.world.spawn(mesh := eg.Mesh(quad.positions - (50, 0, 0), quad.faces), unlit("red"))
    assert (centre(app.window), app.stats.culled) == ((0, 0, 0), 1)
    mesh.positions = quad.positions
    assert centre(app.window) == (255, 0, 0)


@pytest.mark.parametrize(("budget", "rebuilt"), [(2**20, 0), (0, 1)])
def test_an_idle_mesh_stays_on_the_gpu_only_within_the_budget(make_app, budget, rebuilt):
    app = make_app(gpu_budget=budget)
    entity = app.world.spawn(eg.Mesh.sphere())
    picture = app.window.read()
    app.world.add(entity, eg.Hidden())
    app.step()
    assert (app.stats.evictions, app.stats.gpu_bytes == 0) == (rebuilt, bool(rebuilt))
    app.world.remove(entity, eg.Hidden)
    app.step()
    assert app.stats.builds["geometry"] == rebuilt
    assert np.array_equal(app.window.read(), picture)


def test_collect_frees_every_gl_object_that_a_scene_took(app):
    app.step()
    empty = app.cache.gl_objects
    for size in range(2, 6):
        entity = app.world.spawn(eg.Mesh.cube(size), eg.Texture(np.eye(size)))
        app.window.size = (10 * size, 20)
        app.step()
        app.world.despawn(entity)
    app.cache.collect()
    assert (app.stats.gpu_bytes, app.cache.gl_objects) == (0, empty)
