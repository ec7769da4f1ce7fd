"""Reading, picking, saving and sizing a headless window."""

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from tests.support import centre, face_on, unlit


def test_the_first_read_shows_the_scene_and_none_lags(app):
    app.world.spawn(eg.Mesh.cube(), material := unlit("red"))
    first = app.window.read()
    material.color = "blue"
    assert centre(app.window) == (0, 0, 255)
    assert (first.shape, first.dtype, first[32, 32].tolist()) == (
        (64, 64, 4),
        "u1",
        [255, 0, 0, 255],
    )


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("camera", [eg.Camera(60), eg.Camera.orthographic(3)], ids=repr)
def test_ids_and_depth_are_never_blended(make_app, samples, camera):
    app = make_app(samples=samples)
    app.view.camera = camera
    app.view.look_at((0, 0, 3))
    back = app.world.spawn(eg.Transform((0, 0, -1), (0, 0, 10)), eg.Mesh.quad(2))
    app.world.spawn_batch(300, eg.Transform())
    front = app.world.spawn(eg.Transform(rotation=(0, 0, 30)), eg.Mesh.quad(), unlit("#ff000080"))
    entities, depth = app.window.read("entity"), app.window.read("depth")
    assert (entities.dtype, depth.dtype) == ("u4", "f4")
    assert set(np.unique(entities)) == {0, back, front}
    for entity, distance in [(0, np.inf), (back, 4), (front, 3)]:
        np.testing.assert_allclose(depth[entities == entity], distance, rtol=1e-5)


def test_ids_cost_nothing_until_they_are_asked_for(app):
    app.world.spawn(eg.Mesh.cube())
    app.step()
    assert app.stats.draw_calls == 1
    app.window.read("entity"), app.window.read("depth"), app.window.pick(3, 3)
    assert app.stats.draw_calls == 2


@pytest.mark.parametrize("camera", [eg.Camera(90), eg.Camera.orthographic(4)], ids=repr)
@pytest.mark.parametrize(
    ("faces", "face"), [([(0, 1, 4, 3), (1, 2, 5, 4)], 1), ([(0, 1, 3), (1, 2, 4), (2, 5, 4)], 2)]
)
def test_pick_gives_the_entity_the_face_and_the_position(app, camera, faces, face):
    app.view.camera = camera
    app.view.look_at((0, 0, 3))
    grid = eg.Mesh([(x, y, 0) for y in (-1, 1) for x in (-1, 0, 1)], faces)
    app.world.spawn(eg.Transform((0, 0, -5)), grid)
    entity = app.world.spawn(eg.Transform((0, 0, 1)), grid)
    hit = app.window.pick(44, 20)
    assert (hit.entity, hit.face) == (entity, face)
    assert hit.position == pytest.approx((12.5 / 16, 11.5 / 16, 1), abs=1e-3)
    assert [app.window.pick(*at) for at in [(0, 0), (-1, 32), (64, 32), (32, 1e9)]] == [None] * 4


def test_a_dense_window_has_more_pixels_and_the_same_units(make_app):
    app = make_app(size=(40, 20), pixel_ratio=2)
    face_on(app.view, height=20)
    entity = app.world.spawn(eg.Transform((15, 5, 0)), eg.Mesh.quad(2))
    assert (app.window.size, app.window.read().shape) == ((40, 20), (40, 80, 4))
    assert app.window.pick(35, 5).entity == entity
    assert (app.window.read("entity") == entity).sum() == 16


@pytest.mark.parametrize("samples", [1, 4])
def test_a_resized_window_is_drawn_to_its_edges(make_app, samples):
    app = make_app(samples=samples)
    face_on(app.view)
    entity = app.world.spawn(eg.Mesh.quad(99), unlit("red"))
    for width, height in [(64, 64), (200, 90), (1, 1), (30, 120)]:
        app.window.size = width, height
        assert np.array_equal(app.window.read(), np.full((height, width, 4), (255, 0, 0, 255)))
        assert (app.window.read("entity") == entity).all()


def test_a_window_of_size_zero_is_minimised_and_holds_nothing(make_app):
    app = make_app(gpu_budget=0)
    app.world.spawn(eg.Mesh.cube(), material := unlit("red"))
    app.step()
    app.window.size, material.color = (0, 0), "blue"
    app.step()
    assert (app.window.minimized, app.stats.draw_calls, app.stats.gpu_bytes) == (True, 0, 0)
    app.window.size = (20, 20)
    app.step()
    assert (app.stats.draw_calls, centre(app.window)) == (1, (0, 0, 255))


@pytest.mark.parametrize("closed", [0, 1])
def test_closing_a_window_leaves_the_other_whole(app, closed):
    entity = app.world.spawn(eg.Mesh.cube(), unlit("red"))
    windows = [app.window, app.add_window((32, 32))]
    app.step()
    assert (app.stats.draw_calls, app.stats.builds["geometry"]) == (2, 1)
    windows[closed].close()
    assert app.window is windows[1 - closed]
    app.window.size = (20, 20)
    assert (app.window.pick(10, 10).entity, centre(app.window)) == (entity, (255, 0, 0))
    with pytest.raises(eg.EcsglError, match="was closed"):
        windows[closed].read()


def test_save_writes_what_read_gives(app, tmp_path):
    app.world.spawn(eg.Mesh.torus())
    app.window.save(tmp_path / "torus.png")
    with Image.open(tmp_path / "torus.png") as image:
        assert np.array_equal(image.convert("RGBA"), app.window.read())


def test_a_window_too_large_for_the_device_is_refused_and_nothing_is_lost(app):
    with pytest.raises(eg.EcsglError, match="at most"):
        app.window.size = (100_000, 10)
    with pytest.raises(eg.EcsglError, match="at most"):
        app.add_window((100_000, 10))
    assert [window.read().shape for window in app.windows] == [(64, 64, 4)]


@pytest.mark.parametrize("size", [(8, 8), (8, 1)])
def test_a_picture_that_was_read_is_not_changed_by_the_next_reading(make_app, size):
    app = make_app(size=size, background="red")
    app.world.spawn(eg.Mesh.cube(100))
    app.view.look_at((0, 0, 60))
    first = [app.window.read(what) for what in ("color", "depth")]
    kept = [picture.copy() for picture in first]
    app.view.look_at((0, 0, 60), (0, 0, 70))
    assert np.isinf(app.window.read("depth")).all()
    assert (app.window.read() == (255, 0, 0, 255)).all()
    assert all(map(np.array_equal, first, kept))


def test_a_first_picture_of_other_proportions_leaves_the_automatic_camera_alone(make_app, tmp_path):
    first, second = make_app(), make_app()
    for app in (first, second):
        app.world.spawn(eg.Mesh.cube())
    first.window.save(tmp_path / "a.png", size=(16, 64))
    assert (first.window.read() == second.window.read()).all()
