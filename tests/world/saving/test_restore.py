"""Restoring in place: handles, assets, views, menus and plugins go on, and so does the run."""

import enum
import random
from dataclasses import dataclass, field

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.interrupts import assert_whole
from tests.scaling.counting import python_calls
from tests.support import centre, face_on, unlit


@dataclass
class Bag:
    items: list = field(default_factory=list)
    aim: object = None


@dataclass
class Button:
    on_click: object


@pytest.fixture(params=["snapshot", "file"])
def keep(request, tmp_path):
    def save(world):
        world.save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.ecsgl")
        return path

    return save if request.param == "file" else eg.World.snapshot


def test_handles_and_objects_stay_live(world, keep):
    pose, bag, paint, mesh = (
        eg.Transform((1, 2, 3)),
        Bag(["key"]),
        eg.Material("red"),
        eg.Mesh.cube(),
    )
    hero = world.spawn(pose, bag, paint, mesh)
    hat = world.spawn(eg.Parent(hero), eg.Tint("blue"))
    saved = keep(world)
    for _ in range(2):
        pose.x, paint.color, other = 9, "lime", eg.Material("navy")
        mesh.update(positions=np.eye(3), faces=[(0, 1, 2)], normals=None, uvs=None)
        bag.items.append("sword")
        world.despawn(hat)
        world.add(hero, eg.Hidden(), other)
        extra = world.spawn(eg.Transform())
        assert world.restore(saved) == {}
        assert list(world) == [hero, hat]
        assert [world.get(hero, type(one)) is one for one in (pose, bag, paint, mesh)] == [True] * 4
        assert (pose.x, bag.items, paint.color, len(mesh.positions)) == (
            1,
            ["key"],
            (1, 0, 0, 1),
            24,
        )
        assert other.color == eg.Color.of(eg.Material("navy").color)
        assert not world.has(hero, eg.Hidden)
        assert world.get(hat, eg.Tint).color == (0, 0, 1, 1)
        assert world.spawn() == extra
        world.restore(saved)
    assert_whole(world)


def test_a_file_of_another_run_edits_an_entitys_own_state_and_no_shared_asset(world, tmp_path):
    def start(world):
        made = eg.Material("red"), eg.Material("lime"), Bag(), Bag(["shared"]), eg.Mesh.cube()
        world.spawn(made[0], made[2], made[4])
        world.spawn_batch(2, made[3])
        return made

    _, green, bag, _, _ = start(first := eg.World())
    bag.items.append("key")
    first.add(1, green)
    first.add(2, Bag(["other"]))
    first.save(tmp_path / "a")
    red, _, bag, shared, cube = start(world)
    world.restore(tmp_path / "a")
    assert (bag.items, shared.items, red.color) == (["key"], ["shared"], (1, 0, 0, 1))
    assert world.get(1, eg.Material).color == (0, 1, 0, 1)
    assert (world.get(1, eg.Mesh), world.get(2, Bag).items) == (cube, ["other"])


def test_a_handle_in_a_component_is_the_handle_again(world, keep):
    hero = world.spawn(pose := eg.Transform((1, 2, 3)))
    hunter = world.spawn(Bag(aim=pose))
    saved = keep(world)
    world.despawn(hero)
    world.restore(saved)
    assert world.get(hunter, Bag).aim is world.get(hero, eg.Transform)
    assert world.get(hunter, Bag).aim.position == (1, 2, 3)


def test_equal_assets_are_not_uploaded_again(make_app, keep):
    def start():
        app = make_app()
        pixels = np.full((300, 300, 4), 255, np.uint8)  # Too large to be shared by content.
        app.world.spawn(eg.Mesh.quad(), eg.Texture(pixels), paint := unlit("red"), eg.Transform())
        face_on(app.view)
        return app, paint

    (first, _), (app, paint) = start(), start()
    saved, paint.color = keep(first.world), "blue"
    app.step()
    app.world.restore(saved)
    app.step()
    assert centre(app.window)[:3] == (255, 0, 0)
    assert (app.stats.builds["image"], app.stats.builds["geometry"]) == (0, 0)
    assert app.stats.uploaded_bytes < 2000


@pytest.mark.parametrize(
    ("make", "name", "edit"),
    [
        (lambda a: eg.Texture(a), "pixels", lambda one: one.edit(np.s_[:1])),
        (lambda a: eg.Volume(a[..., None]), "voxels", lambda one: one.edit(np.s_[:1])),
        (
            lambda a: eg.Mesh(a.reshape(-1, 3)),
            "positions",
            lambda m: m.edit("positions", np.s_[:1]),
        ),
        (lambda a: eg.Instances(a.reshape(-1, 3)), "positions", lambda m: m.edit("positions", 0)),
    ],
)
def test_an_edit_in_place_does_not_reach_a_snapshot(world, make, name, edit):
    world.spawn(asset := make(np.zeros((300, 300), np.float32)))
    for value in (0.25, 0.5, 0.75):  # After the first, the asset has an array of its own.
        before, saved = getattr(asset, name).sum(), world.snapshot()
        with edit(asset) as block:
            block[...] = value
    world.restore(saved)
    assert getattr(asset, name).sum() == before > 0


def test_a_tick_may_restore(app):
    app.world.spawn(pose := eg.Transform(), eg.Velocity((60, 0, 0)))
    start, seen = app.world.snapshot(), []

    @app.system(fixed=True, late=True)
    def reset(world, dt):
        seen.append((round(pose.x), app.clock.ticks))
        if pose.x > 1.5:
            world.restore(start)

    for _ in range(5):
        app.step(1 / 60, render=False)
    assert seen == [(1, 1), (2, 2), (1, 1), (2, 2), (1, 1)]


def test_a_menu_is_left_out_and_left_alone(world, tmp_path):
    path, hero = tmp_path / "a", world.spawn(eg.Transform((1, 0, 0)))
    world.save(path)
    before = path.read_bytes()
    menu = world.spawn(pose := eg.Transform((5, 0, 0)))
    button = world.spawn(eg.Parent(menu), own := Button(lambda: None))
    with pytest.raises(
        eg.EcsglError, match=rf"Entity {button}'s Button\.on_click.*lambda.*Unsaved"
    ):
        world.save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    world.add(menu, eg.Unsaved())
    world.restore(path)
    assert (world.get(button, Button), pose.x, world.spawn()) == (own, 5, button + 1)
    world.save(path)
    assert list(eg.World.load(path)) == [hero, button + 1]


def test_a_menu_and_a_view_make_way_for_saved_numbers(app, keep):
    other, world = eg.World(), app.world
    for x in range(4):
        other.spawn(eg.Transform((x, 0, 0)), eg.Name(str(x)))
    other.add(4, eg.Parent(1))
    app.view.look_at((0, 0, 7))
    eye, menu = app.view.transform, world.spawn(eg.Unsaved(), pose := eg.Transform((5, 0, 0)))
    button = world.spawn(eg.Parent(menu), own := Button(print))
    world.add(menu, skin := eg.Skin([button, menu]))
    moved = world.restore(keep(other))
    assert (moved, list(skin.joints)) == ({1: app.view.entity, menu: 6, button: 7}, [7, 6])
    assert [world.get(e, eg.Transform).x for e in (1, 2, 3, 4, 6)] == [0, 1, 2, 3, 5]
    assert (world.get(7, Button), world.get(7, eg.Parent), pose.x) == (own, eg.Parent(6), 5)
    assert (app.view.transform, eye.z, world.matrix(4)[0, 3]) == (eye, 7, 3)
    assert_whole(world)


def test_what_is_unsaved_goes_with_its_parent(world):
    saved = world.snapshot()
    world.spawn(eg.Parent(world.spawn(eg.Unsaved(), eg.Parent(world.spawn()))))
    world.restore(saved)
    assert list(world) == []


def test_views_and_the_clock_come_back_in_a_new_app_and_in_the_old(make_app, tmp_path):
    def looks(app):
        view = app.view
        eye, lens = view.transform.position, (view.camera.fov, view.camera2d.zoom, view.state.time)
        return eye, lens, view.target, app.time, app.world.get(gun, eg.Parent).entity == view.entity

    world = eg.World()
    world.spawn_batch(3)
    first = make_app(world)
    gun, view = world.spawn(eg.Parent(first.view.entity)), first.view
    view.look_at((1, 2, 3), (0, 1, 0))
    view.camera.fov, view.camera2d.zoom, view.state.time = 30, 2, 4
    first.step(0.5, render=False)
    world.save(path := tmp_path / "a")
    (running := make_app()).world.restore(path)
    for app in (make_app(eg.World.load(path)), running):
        assert looks(app) == ((1, 2, 3), (30, 2, 4), (0, 1, 0), 0.5, True)
        assert list(app.world) == [1, 2, 3, gun]


def test_up_is_saved(app, tmp_path):
    eg.World(up="z").save(tmp_path / "a")
    assert eg.World.load(tmp_path / "a").up == (0, 0, 1)
    with pytest.raises(eg.EcsglError, match=r'App.up="z"'):
        app.world.restore(tmp_path / "a")


def test_a_state_is_restored_or_waits_for_its_owner(world, tmp_path):
    heard, empty = [], world.snapshot()
    dice = np.random.default_rng(1), random.Random(1)
    world.add_state("mine", lambda: {"bytes": b"\0\1", "dice": dice}, heard.append)
    world.save(tmp_path / "a")
    world.restore(empty)
    eg.World.load(tmp_path / "a").save(tmp_path / "b")
    eg.World.load(tmp_path / "b").add_state("mine", dict, heard.append)
    assert (heard[0], heard[1]["bytes"]) == (None, b"\0\1")
    assert [one.random() for one in heard[1]["dice"]] == [one.random() for one in dice]


def test_plain_esper_sees_a_restore(app):
    entity = esper.create_entity("a tag", 7)
    saved = app.world.snapshot()
    esper.clear_database()
    assert not esper.get_component(str)
    app.world.restore(saved)
    assert esper.get_components(str, int)[0][0] == entity
    assert esper.components_for_entity(entity) in (("a tag", 7), (7, "a tag"))


def test_an_open_query_and_a_wrong_source_are_refused(world):
    world.spawn(eg.Transform())
    with world.query(eg.Transform), pytest.raises(eg.EcsglError, match=r"world\.query"):
        world.restore(world.snapshot())
    with pytest.raises(eg.EcsglError, match="snapshot"):
        world.restore(world)


def test_python_runs_for_what_differs():
    def count(size):
        world = eg.World()
        world.spawn_batch(size, eg.Transform(), eg.Mesh.cube(), eg.Tint())
        saved = world.snapshot()
        world.get(5, eg.Transform).x = 1
        world.despawn(7)
        return python_calls(lambda: world.restore(saved))

    count(10)
    assert count(1000) == count(100)


def test_a_dataclass_that_is_as_it_was_is_only_compared(world, keep):
    bags = [Bag(None, float(number)) for number in range(200)]
    for bag in bags:
        world.spawn(bag)
    saved = keep(world)
    bags[0].aim, bags[1].aim, bags[2].more = -0.0, True, 1
    assert python_calls(lambda: world.restore(saved)) < 30 * len(bags)
    assert [repr(vars(bag)) for bag in bags[:3]] == [
        f"{{'items': None, 'aim': {number}.0}}" for number in range(3)
    ]


@pytest.mark.parametrize("make", [np.random.default_rng, random.Random])
def test_a_shared_generator_stays_shared(world, tmp_path, make):
    dice, true = make(0), make(0)
    bags = [world.spawn(Bag(aim=dice)) for _ in range(2)]
    before, expected = world.snapshot(), [true.random(), true.random()]
    world.save(tmp_path / "a")
    dice.random()
    for source in (before, tmp_path / "a"):
        world.restore(source)
        assert world.get(bags[0], Bag).aim is dice
    for one in (world, eg.World.load(tmp_path / "a")):
        assert [one.get(bag, Bag).aim.random() for bag in bags] == expected


def test_flags_go_by_their_names(world, tmp_path):
    old, new = enum.Flag("Skill", "DIG FIGHT"), enum.Flag("Skill", "CARRY FIGHT SWIM DIG")
    bag = world.spawn(Bag(aim=old.DIG | old.FIGHT))
    world.save(tmp_path / "a")
    loaded = eg.World.load(tmp_path / "a", migrate={"Skill": new})
    assert loaded.get(bag, Bag).aim == new.DIG | new.FIGHT


def test_two_saved_fields_cannot_become_one(world, tmp_path):
    world.spawn(Bag())
    world.save(tmp_path / "a")
    with pytest.raises(eg.EcsglError, match="aim the values of two saved fields"):
        eg.World.load(tmp_path / "a", migrate={"Bag.items": "aim"})


class Layer(enum.IntFlag):
    PLAYER, ENEMY, ALL = 1, 2, 0xFF


@pytest.mark.parametrize("flags", [Layer.ALL, ~Layer.PLAYER, Layer(64), Layer(0)], ids=int)
def test_flags_keep_the_bits_that_have_no_name(world, tmp_path, flags):
    bag = world.spawn(Bag(aim=flags))
    world.save(tmp_path / "a")
    assert eg.World.load(tmp_path / "a").get(bag, Bag).aim == flags
