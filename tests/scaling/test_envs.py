"""Edits of textures, more textures than one array holds, and many shadow maps."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.scaling.counting import assert_flat
from tests.support import unchecked


def plain(*color, side=2):
    return np.full((side, side, len(color)), color, np.uint8)


@pytest.mark.parametrize("held_by", ["entity", "material"])
def test_new_texels_show_in_their_sensor_and_rebuild_no_batch(app, held_by, monkeypatch):
    sensors, textures = app.add_sensors(8, (4, 4)), []
    for k, view in enumerate(sensors.views):
        view.layers = name = f"room {k}"
        view.look_at((0, 0, 2))
        textures.append(texture := eg.Texture(plain(k, 0, 0)))
        paint = [eg.Material(lit=False, textures={"color": texture})]
        paint = paint if held_by == "material" else [eg.Material(lit=False), texture]
        app.world.spawn(eg.Mesh.cube(), *paint, eg.Layers(name))

    def shown(pixels):
        textures[3].pixels = pixels
        middles = sensors.read()[:, 2, 2, :3].tolist()
        assert middles[2] == [2, 0, 0]
        return middles[3]

    assert shown(plain(0, 50, 0)) == [0, 50, 0]
    table = "ecsgl.render.batching.batch_table.BatchTable"
    assert shown(plain(0, 90, 0)) == [0, 90, 0]
    with monkeypatch.context() as patch:
        unchecked(app)
        patch.delattr(f"{table}._build")
        assert shown(plain(0, 0, 70)) == [0, 0, 70]
    assert shown(plain(9, 9, 9, side=4)) == [9, 9, 9]
    assert shown(plain(200, 0, 0, 0, side=4))[0] < 200  # Now it is clear.


def test_each_page_of_merged_textures_is_one_draw(make_app):
    app, count = make_app(size=(300, 1), samples=1), 300
    app.view.camera = eg.Camera.orthographic(1)
    app.view.look_at((0, 0, 5))
    colors, unlit = [(k % 256, k // 256 * 200, 7) for k in range(count)], eg.Material(lit=False)
    for k, color in enumerate(colors):
        place = eg.Transform((k - count / 2 + 0.5, 0, 0))
        app.world.spawn(place, eg.Mesh.cube(), unlit, eg.Texture(plain(*color)))
    app.step()
    assert app.stats.draw_calls == 2
    assert np.array_equal(rgb(app.window)[0], colors)


@pytest.mark.parametrize("shape", ["closed", "inside out", "open at the top"])
def test_backs_cast_shadows_unless_fronts_hide_them(app, shape):
    cube = eg.Mesh.cube()
    faces = cube.faces[:, ::-1] if shape == "inside out" else cube.faces
    if shape == "open at the top":
        faces = faces[(cube.positions[faces][..., 1] < 0).any(axis=1)]
    mesh = eg.Mesh(cube.positions, faces)
    assert mesh.geometry.encloses == (shape == "closed")
    app.world.spawn(eg.Transform((0, 9, 0)), mesh)
    app.world.spawn(eg.Mesh.plane(4), eg.DirectionalLight((0, -1, 0), shadows=True))
    app.view.look_at((0, 4, 0.1))
    app.step()
    assert rgb(app.window)[32, 32].tolist() == [0, 0, 0]
    assert rgb(app.window)[32, 10].tolist() == [255, 255, 255]


@pytest.mark.parametrize("cascades", [False, True])
def test_a_camera_that_moves_visits_no_other_shadow_map(make_app, cascades):
    def scene(app, count):
        world = app.world
        world.spawn(eg.Mesh.plane(200), eg.DirectionalLight(shadows=cascades, shadow_size=16))
        for k in range(count):
            world.spawn(eg.Transform((k / 9, 3, 0)), eg.SpotLight(shadows=True, shadow_size=16))
        for k in range(8):
            world.spawn(eg.Transform((k * 20 - 80, 0, 0)), eg.Mesh.cube(0.1))
        return lambda number: (app.view.look_at((number * 9, 2, 6)), app.step())

    assert_flat(lambda: make_app(size=(8, 8), samples=1), scene, few=3)


def test_a_shared_map_follows_a_lamp_that_went_and_came_back_unseen(app):
    world, (one, other) = app.world, [app.add_sensors(1, (16, 16)) for _ in range(2)]
    world.spawn(eg.Mesh.plane(9))
    world.spawn(eg.Transform((0, 1, 0)), eg.Mesh.cube())
    light = eg.PointLight(intensity=9, shadows=True, shadow_size=64)
    world.spawn(lamp := eg.Transform((1, 3, 0)), light)
    for sensors in one, other:
        sensors.views[0].look_at((0, 9, 1))
    before = one.read().copy()
    lamp.x = -1
    assert not np.array_equal(other.read(), before)
    lamp.x = 1
    assert np.array_equal(one.read(), before)
