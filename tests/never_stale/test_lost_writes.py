"""Every write shows, or raises."""

import dataclasses
import pickle

import esper
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.render.scene.bounds import spheres_around
from tests.interrupts import assert_whole
from tests.refusal import refused
from tests.support import assert_near, centre, face_on, levels, unlit


@pytest.mark.parametrize(
    ("make", "edit", "read"),
    [
        (eg.Mesh.cube, lambda a, *r: a.edit("positions", *r), lambda a: a.positions),
        (lambda: eg.Texture(np.zeros((3, 3), "u1")), eg.Texture.edit, lambda a: a.pixels),
        (lambda: eg.Volume(np.zeros((3, 3, 3))), eg.Volume.edit, lambda a: a.voxels),
        (lambda: eg.Overlay(np.zeros(3)), eg.Overlay.edit, lambda a: a.values),
        (
            lambda: eg.Instances(np.zeros((3, 3))),
            lambda a, *r: a.edit("positions", *r),
            lambda a: a.positions,
        ),
    ],
)
def test_an_edit_inside_another_keeps_both(make, edit, read):
    asset = make()
    with edit(asset) as outer:
        outer[0] = 9
        with edit(asset, slice(0, 2)) as inner:
            inner[...] = 7
    assert [np.unique(row).tolist() for row in read(asset)[:2]] == [[9], [7]]


def slider(world):
    prop = world.spawn(pose := eg.Transform(), eg.Tint())
    clip = eg.Clip("slide", [eg.Track(0, "position", [0, 1], [(0, 0, 0), (1, 0, 0)])])
    world.add(prop, animator := eg.Animator([clip], targets=[prop]))
    return pose, animator


@pytest.mark.parametrize("bulk", [False, True])
def test_a_write_after_a_seek_goes_on_top_of_the_pose(world, bulk):
    pose, animator = slider(world)
    with world.query(eg.Transform) as (batch,):
        animator.play()
        animator.pause()
        animator.seek(0.5)
        (batch if bulk else pose).y = 5
    world.animate(1)
    assert pose.position == (0.5, 5, 0)


def test_a_new_pace_undoes_no_write_but_a_seek_does(world):
    pose, animator = slider(world)
    animator.play()
    world.animate(0.25)
    pose.y = 5
    animator.pause()
    animator.speed = 2
    world.animate(1)
    assert pose.position == (0.25, 5, 0)
    animator.seek(0.25)
    assert pose.position == (0.25, 0, 0)


def test_instances_beside_an_emitter_are_refused_in_any_order(app):
    world, rows = app.world, eg.Instances([(0, 0, 0)])
    source, crowd = world.spawn(eg.Mesh.cube(), eg.Emitter()), world.spawn(rows)
    app.step()
    for mistake in (
        lambda: world.spawn(rows, eg.Emitter()),
        lambda: world.spawn_batch(2, rows, eg.Emitter()),
        lambda: world.add(source, rows),
        lambda: world.add(crowd, eg.Emitter()),
        lambda: (esper.add_component(crowd, eg.Emitter()), app.step()),
    ):
        with refused(ValueError, "entity of its own"):
            mistake()
    world.remove(crowd, eg.Emitter)
    world.add(source, eg.Emitter(5))
    world.remove(source, eg.Emitter)
    world.add(source, rows)
    app.step()
    assert rows.positions.tolist() == [[0, 0, 0]]


def test_a_spawn_that_fails_leaves_nothing_and_its_handles_can_be_used_again(world):
    class Broken(eg.Drawable):
        def watch(self, watcher):
            raise TypeError("broken")

    first, pose = world.spawn(eg.Transform((1, 0, 0))), eg.Transform((2, 0, 0))
    with pytest.raises(TypeError, match="broken"):
        world.spawn(pose, Broken())
    assert list(world) == [first]
    world.spawn(pose)
    assert [own.x for _, (own,) in world.query(eg.Transform)] == [1, 2]
    assert_whole(world)


@pytest.mark.parametrize("options", [{}, {"slots": True}, {"frozen": True}, {"order": True}])
def test_a_dataclass_is_a_fine_drawable(app, options):
    @dataclasses.dataclass(**options)
    class Tile(eg.Drawable):
        paint: eg.Material
        side: float = 2

        def build(self, state):
            return eg.Painted(eg.Mesh.quad(self.side), self.paint)

    paint = unlit("red")
    app.world.spawn(eg.Transform((9, 0, 0)), Tile(paint))
    app.world.spawn(tile := Tile(paint))
    face_on(app.view, 4)
    assert centre(app.window) == (255, 0, 0)
    paint.color = "blue"
    assert centre(app.window) == (0, 0, 255)
    if not options.get("frozen"):
        tile.side = 1
        assert app.window.read()[..., 2].sum() == 255 * 16 * 16


def test_a_handler_that_raises_costs_no_other_its_event(app):
    heard = []
    app.world.on(int, lambda event: heard.append(("a", event)))
    app.world.on(int, lambda event: 1 / event)
    app.world.on(int, lambda event: heard.append(("b", event)))
    app.world.emit(0)
    app.world.emit(1)
    with pytest.raises(ZeroDivisionError):
        app.step()
    app.step()
    assert heard == [("a", 0), ("b", 0), ("a", 1), ("b", 1)]


def test_the_statistics_leave_the_world_alone_and_their_key_can_be_changed(app):
    def tap(key):
        app.input.press(key)
        app.input.release(key)
        app.step()
        return app.show_stats

    first = app.world.spawn()
    assert tap("f3")
    assert (app.world.spawn(), len(esper._entities)) == (first + 1, 3)
    app.stats_key = "tab"
    assert [tap("f3"), tap("tab")] == [True, False]
    app.stats_key = None
    assert [tap("f3"), tap("tab")] == [False, False]
    with refused(ValueError, "no key"):
        app.stats_key = "f99"


def test_two_views_that_show_each_other_come_to_rest_whatever_came_before(make_app):
    def hall(first_color):
        app = make_app(size=(32, 32))
        views, paint = [app.view, app.add_window().view], unlit(first_color)
        for view, other, name in zip(views, views[::-1], "ab", strict=True):
            face_on(view)
            view.layers = name
            app.world.spawn(eg.Mesh.quad(1.5), other.texture, unlit(), eg.Layers(name))
        app.world.spawn(eg.Transform((0, 0, -1)), eg.Mesh.quad(2), paint, eg.Layers("a"))
        for _ in range(0 if first_color == "red" else 5):
            app.step()
        paint.color = "red"
        app.step()
        app.step()
        assert app.stats.draw_calls == 0
        return np.array([window.read() for window in app.windows])

    fresh = hall("red")
    assert (fresh[0, 16, (1, 5, 8), 0] > 200).tolist() == [True, False, True]  # In turn.
    assert np.array_equal(hall("blue"), fresh)


@pytest.mark.parametrize("start", [30 * 86400.0, 7100 - 2 / 60])
def test_a_shaders_time_is_smooth_after_a_month_and_where_it_starts_again(app, start):
    wave = "color.rg = 0.5 + 0.5 * vec2(sin(20.0 * time), sin(6.2831853 * 3.0 * time));"
    app.world.spawn(eg.Mesh.quad(9), unlit(shader=eg.Shader(fragment=wave)))
    face_on(app.view)
    app.step(start)
    angles = []
    for _ in range(5):
        app.step()
        angles.append(centre(app.window)[:2])
    assert np.abs(np.diff(angles, axis=0)).max(axis=1).min() > 0
    assert_near(angles[-1][1], levels(0.5 + 0.5 * np.sin(6 * np.pi * app.time)), 3)
    turned = 20 * (app.time % 7100)
    assert_near(angles[-1][0], levels(0.5 + 0.5 * np.sin(turned)), 3)


def test_a_wide_point_that_only_build_knows_of_reaches_in_from_outside(app):
    class Beacon(eg.Drawable):
        depends_on = ("time",)

        def build(self, state):
            return eg.Painted(eg.Mesh([(0, 0, 0)]), unlit("red", point_size=40))

    beacon = Beacon()
    beacon.bounds = np.zeros((2, 3))
    app.world.spawn(eg.Transform((1.25, 0, 0)), beacon)  # 8 pixels past the edge.
    face_on(app.view)
    assert (app.window.read()[32, :, 0] > 0).sum() == 12


def test_tiles_cannot_be_edited_unheard_and_equal_ones_draw_nothing(app):
    def fields():
        shape = eg.TileShape([(0, 0)], properties={"one_way": True})
        tile = eg.Tile(properties={"solid": True}, shapes=[shape])
        return {"tiles": {0: tile}, "grid": eg.TileGrid(4, "isometric")}

    app.world.spawn(tiles := eg.TileMap([[0]], eg.Texture([[1]]), 1, **fields()))
    app.step()
    for record in (tiles.tiles[0], tiles.tiles[0].shapes[0]):
        with pytest.raises(TypeError):
            record.properties["solid"] = False
    for name, value in pickle.loads(pickle.dumps(fields())).items():
        setattr(tiles, name, value)
    app.step()
    assert app.stats.draw_calls == 0


def test_bounds_are_the_same_whether_one_is_measured_or_many():
    rng = np.random.default_rng(0)
    boxes, bases = np.sort(rng.normal(size=(50, 2, 3)), axis=1), rng.normal(size=(50, 3, 3))
    each = zip(*(spheres_around(boxes[[i]], bases[[i]]) for i in range(50)), strict=True)
    for together, apart in zip(spheres_around(boxes, bases), each, strict=True):
        assert np.array_equal(together, np.concatenate(apart))


@pytest.mark.parametrize("name", ["intrinsics", "extrinsics"])
def test_a_write_into_a_matrix_of_a_view_raises(app, name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(app.view, name)[0, 0] = 99


def test_a_build_that_raises_once_is_reported_and_then_drawn_rightly(app):
    failures = []

    class Square(eg.Drawable):
        def build(self, state):
            if failures:
                raise failures.pop()
            return eg.Mesh([(0, 0), (self.side, 0), (self.side, 8), (0, 8)], [(0, 1, 2, 3)])

    (square := Square()).side = 4
    app.world.spawn(square)
    app.step()
    failures.append(RuntimeError("once"))
    square.side = 10
    with pytest.raises(RuntimeError, match="once"):
        app.step()
    assert (app.window.read()[..., 0] > 0).sum() == 80


def test_a_view_keeps_a_camera_that_esper_gave_it_just_before_clearing(app):
    esper.add_component(app.view.entity, camera := eg.Camera(33))
    esper.clear_database()
    assert app.view.camera is camera


def test_a_pass_cannot_read_the_picture_that_it_draws(app):
    class Reader(eg.Pass):
        def draw(self, frame):
            app.window.read()

    app.view.effects = [Reader()]
    with pytest.raises(eg.EcsglError, match="that same view"):
        app.step()
    app.view.effects = []
    assert not app.window.read()[..., :3].any()
