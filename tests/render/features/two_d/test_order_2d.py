"""Sorting by y, parallax, and tile maps that are drawn cell by cell."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from tests.pictures import rgb
from tests.planar import enlarged, noise, pasted, solid, tiled
from tests.scaling.counting import assert_flat

RED, LIME, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
SHEET = noise(12, 8)


def square(world, color, position, *more):
    texture = eg.Texture(solid(color, 16, 16), filter="nearest")
    return world.spawn(eg.Sprite(texture), eg.Transform(position), *more)


def middle(app):
    return tuple(rgb(app.window)[32, 32])


def test_the_lower_is_in_front_at_one_z_and_takes_its_children_along(app):
    world = app.world
    low, high = square(world, RED, (0, -2), eg.YSort()), square(world, LIME, (0, 2), eg.YSort())
    square(world, (9, 9, 9), (0, -5))
    assert middle(app) == RED
    square(world, BLUE, (0, -6, 1), eg.Parent(high))
    assert middle(app) == RED
    world.get(low, eg.Transform).y = 3
    assert middle(app) == BLUE
    world.add(low, eg.YSort(-2))
    assert middle(app) == RED
    world.get(high, eg.Transform).z = 0.5
    assert middle(app) == BLUE


def test_a_hero_walks_behind_one_row_of_tall_tiles_and_in_front_of_the_next(app):
    sheet = eg.Texture(np.hstack([solid(RED, 8, 24), solid(LIME, 8, 24)]), filter="nearest")
    trees = eg.TileMap([[0], [1]], sheet, (8, 24), grid=eg.TileGrid(8))
    forest = app.world.spawn(trees, eg.YSort())
    app.world.spawn(eg.Text("a", 8), eg.Transform((-25, 0)))
    hero = square(app.world, BLUE, (8, 0), eg.YSort())
    red, lime = (solid(RED, 8, 24), 28, 8), (solid(LIME, 8, 24), 28, 16)
    for y, turn in [(4, 0), (-4, 1), (-12, 2)]:
        app.world.get(hero, eg.Transform).y = y
        order = [red, lime]
        order.insert(turn, (solid(BLUE, 16, 16), 32, 24 - y))
        assert_array_equal(rgb(app.window)[:, 20:], pasted(*order)[:, 20:])
    assert app.window.pick(29, 10).entity == forest


@pytest.mark.parametrize("zoom", [1, 3])
def test_a_sorted_map_looks_as_a_plain_one_does_and_plays_its_frames(app, zoom):
    indices, flips = np.random.default_rng(0).integers(-1, 6, (2, 40, 40))
    frames = {0: eg.Tile(frames=[(4, 0.25), (5, 0.5)]), 2: eg.Tile(frames=[(1, 1)])}
    texture, flips = eg.Texture(SHEET, filter="nearest"), flips + 2
    entity = app.world.spawn(eg.TileMap(indices, texture, 4, flips=flips, tiles=frames))
    app.view.camera2d = eg.Camera2D((40, 0), zoom)
    for sort in (eg.Tint(), eg.YSort()):
        app.world.add(entity, sort)
        for seconds, first, drawn in [
            (0.1, 4, True),
            (0.1, 4, False),
            (0.1, 5, True),
            (0.45, 4, 1),
        ]:
            app.step(seconds)
            assert bool(app.stats.draw_calls) == drawn
            shown = np.array([first, 1, 1, 3, 4, 5, -1])[indices]
            whole = enlarged(tiled(shown, SHEET, (4, 4), flips), zoom)
            assert_array_equal(
                rgb(app.window), whole[80 * zoom - 32 :, 120 * zoom - 32 :][:64, :64]
            )


def test_a_map_with_a_grid_is_drawn_inside_another_drawable_too(app):
    texture = eg.Texture(SHEET, filter="nearest")
    tiles = eg.TileMap([[0, 5]], texture, 4, flips=[[5, 2]], grid=eg.TileGrid(4))
    app.world.spawn(eg.Compound(tiles))
    assert_array_equal(rgb(app.window), pasted((tiled([[0, 5]], SHEET, (4, 4), [[5, 2]]), 28, 30)))


def test_only_the_cells_in_view_are_drawn_and_a_short_move_uploads_none(app):
    grid = eg.TileGrid((8, 4), "isometric")
    app.world.spawn(eg.TileMap(np.zeros((1000, 1000), int), eg.Texture(SHEET), 4, grid=grid))
    app.step()
    app.view.camera2d.position = 300, 0
    app.step()
    assert (app.stats.draw_calls, 1000 < app.stats.uploaded_bytes < 200_000) == (1, True)
    app.view.camera2d.position = 300.01, 0
    app.step()
    assert app.stats.uploaded_bytes < 1000


def test_parallax_scrolls_a_family_at_its_own_pace_in_each_view(app):
    world, other = app.world, app.window.add_view((0.5, 0, 0.5, 1))
    app.view.viewport = 0, 0, 0.5, 1
    layer = world.spawn(eg.Transform((500, 0)), eg.Parallax((0.5, 0)))
    square(world, RED, (0, 8), eg.Parent(layer))
    tiles = eg.TileMap([[1]], eg.Texture(SHEET), 4, grid=eg.TileGrid(4))
    world.spawn(tiles, eg.Transform((0, -8)), eg.Parent(layer))
    app.view.camera2d.position, other.camera2d.position = (1000, 77), (1008, 0)
    red, tile = solid(RED, 16, 16), SHEET[:4, 4:8]
    expected = pasted((red, 8, 16), (tile, 14, 38), (red, 36, 16), (tile, 42, 38))
    assert_array_equal(rgb(app.window), expected)
    world.remove(layer, eg.Parallax)
    assert not rgb(app.window).any()


def test_walkers_and_lights_among_sorted_animated_tiles_cost_no_python_each(make_app):
    def scene(app, count):
        world, texture = app.world, eg.Texture(SHEET, filter="nearest")
        frames = {0: eg.Tile(frames=[(0, 1 / 60), (1, 1 / 60)])}
        world.spawn(eg.TileMap(np.zeros((4, count)), texture, 4, tiles=frames), eg.YSort())
        places = eg.Transform.many(position=np.random.default_rng(0).uniform(-30, 30, (count, 2)))
        world.spawn_batch(count, places, eg.Sprite(texture), eg.YSort(), eg.Light2D(radius=3))

        def frame(number):
            with world.query(eg.Transform, eg.Light2D) as (t, lights):
                t.y, lights.intensity = -t.y, 1 + number
            app.step()

        return frame

    assert_flat(make_app, scene)


def test_an_animated_map_in_view_keeps_the_loop_from_idling(app):
    frames = {0: eg.Tile(frames=[(1, 1), (2, 1)])}
    entity = app.world.spawn(eg.TileMap([[0]], eg.Texture(SHEET), 4, tiles=frames))
    app.step()
    assert app._expects_change()
    app.world.despawn(entity)
    app.step()
    assert not app._expects_change()
