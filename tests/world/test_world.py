import copy
import gc
import pickle

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused


def test_a_spawned_column_is_the_live_handle_until_it_is_replaced_or_despawned(world):
    entity = world.spawn(first := eg.Transform((1, 2)))
    assert type(entity) is int
    assert world.get(np.uint32(entity), eg.Transform) is first
    world.add(entity, second := eg.Transform())
    world.despawn(entity)
    world.despawn(entity)
    for handle in (first, second):
        with refused(RuntimeError, "despawned"):
            handle.x += 1


def test_a_batch_gives_rows_copies_columns_and_shares_assets(world):
    places, tint, mesh = np.arange(6.0).reshape(3, 2), eg.Tint("red"), eg.Mesh.cube()
    rows = eg.Transform.many(position=places, scale=np.array([1, 2, 3]))
    places[:] = 0
    first, _, last = world.spawn_batch(np.int64(3), rows, tint, mesh)
    world.get(first, eg.Tint).color = "blue"
    transform = world.get(last, eg.Transform)
    assert (transform.position, transform.scale) == ((4, 5, 0), (3, 3, 3))
    assert world.get(last, eg.Tint).color == tint.color == (1, 0, 0, 1)
    assert world.get(last, eg.Mesh) is mesh


def test_despawn_takes_descendants_at_any_depth_but_spares_views(world):
    other, tip = world.spawn_batch(2)
    root, view = tip, world.attach_view().entity
    for _ in range(1500):
        tip = world.spawn(eg.Parent(tip))
    kept, _ = world.spawn_batch(2, eg.Parent.many([other, tip]))
    world.add(view, eg.Parent(tip))
    world.despawn(np.array([root, root]))
    assert list(world) == [other, kept]
    assert (world.has(view, eg.Camera), world.has(view, eg.Parent)) == (True, False)


BAD_CALLS = [
    (lambda w: w.get(3, eg.Transform), KeyError, "despawned"),
    (lambda w: w.add(3, eg.Tint()), KeyError, "despawned"),
    (lambda w: w.spawn(eg.Parent(3)), KeyError, "despawned"),
    (lambda w: w.spawn_batch(2, eg.Parent.many([1, 3])), KeyError, "despawned"),
    (lambda w: w.remove(1, eg.Tint), KeyError, "it has Transform"),
    (lambda w: w.add(1, eg.Tint(), eg.Parent(2)), ValueError, "own ancestor"),
    (lambda w: w.add(1, eg.Parent(1)), ValueError, "own ancestor"),
    (lambda w: w.spawn(eg.Tint(), eg.Tint()), ValueError, "twice"),
    (lambda w: w.add(2, eg.Tint(), w.get(1, eg.Transform)), RuntimeError, "copy"),
    (lambda w: w.spawn(eg.Transform), TypeError, "call Transform"),
    (lambda w: w.spawn(eg.Mesh.cube), TypeError, "call Mesh.cube"),
    (lambda w: w.spawn([eg.Tint()]), TypeError, "one by one"),
    (lambda w: w.spawn((eg.Tint(), eg.Hidden())), TypeError, "one by one"),
    (lambda w: w.spawn(eg.Tint.many()), TypeError, "spawn_batch"),
    (lambda w: w.spawn_batch(3, eg.Tint.many(color=np.ones((2, 3)))), ValueError, "2 rows"),
    (lambda w: w.spawn_batch(-1), ValueError, "at least 0"),
    (lambda w: w.spawn_batch(10**9), ValueError, "at most"),
    (lambda w: w.despawn(np.array([True, False])), TypeError, "mask"),
    (lambda w: w.despawn([True, False]), TypeError, "mask"),
    (lambda w: w.despawn([1, "two"]), TypeError, "two"),
    (lambda w: w.query(eg.Transform()), TypeError, "class"),
    (lambda w: w.on("Changed", print), TypeError, "class"),
    (lambda w: eg.World("nowhere"), KeyError, "no world"),
]


@pytest.mark.parametrize(("call", "builtin", "words"), BAD_CALLS)
def test_a_bad_call_changes_nothing(world, call, builtin, words):
    world.spawn(eg.Parent(world.spawn(transform := eg.Transform((1, 2, 3)))))
    world.despawn(world.spawn())
    with refused(builtin, words):
        call(world)
    assert (list(world), list(world.query(eg.Tint))) == ([1, 2], [])
    assert (transform.z, world.has(1, eg.Parent), world.has(2, eg.Parent)) == (3, False, True)


def test_a_cycle_made_by_plain_esper_is_reported_once_and_broken(world):
    child = world.spawn(eg.Parent(root := world.spawn()))
    esper.switch_world(world.name)
    esper.add_component(root, eg.Parent(child))
    with refused(ValueError, "own ancestor"):
        world.sync()
    assert len(world.query(eg.Parent)) == 1


def test_a_handle_that_plain_esper_shares_is_copied(world):
    world.spawn(transform := eg.Transform((1, 0)))
    esper.switch_world(world.name)
    esper.create_entity(transform)
    world.sync()
    transform.x = 2
    assert [t.x for _, (t,) in world.query(eg.Transform)] == [2, 1]


def test_a_handle_that_plain_esper_moves_stays_live(world):
    source, target = world.spawn(eg.Transform((1, 0))), world.spawn()
    esper.switch_world(world.name)
    esper.add_component(target, transform := esper.remove_component(source, eg.Transform))
    world.add(target, eg.Hidden())
    transform.x += 1
    assert [(e, t.x) for e, (t,) in world.query(eg.Transform)] == [(target, 2)]


def test_a_handle_raises_once_a_cleared_entitys_number_is_used_again(world):
    world.spawn(transform := eg.Transform())
    esper.switch_world(world.name)
    esper.clear_database()
    world.spawn(eg.Tint())
    with refused(RuntimeError, "despawned"):
        transform.x = 1


@pytest.mark.parametrize("plain", [False, True])
def test_a_handle_that_is_spawned_and_removed_after_clear_database_keeps_its_values(world, plain):
    esper.switch_world(world.name)
    esper.clear_database()
    entity = world.spawn(handle := eg.Transform((1, 2)))
    (esper.remove_component if plain else world.remove)(entity, eg.Transform)
    world.sync()
    assert handle.position == (1, 2, 0)


def test_a_handle_that_plain_esper_has_moved_can_be_removed_with_its_values(world):
    esper.switch_world(world.name)
    esper.delete_entity(world.spawn(handle := eg.Transform((1, 2))), immediate=True)
    assert world.remove(esper.create_entity(handle), eg.Transform) is handle
    world.sync()
    assert handle.position == (1, 2, 0)


def test_calls_leave_the_current_esper_world_as_it_was(world):
    mine = esper.create_entity("mine")
    cached = esper.get_component(str)
    for entity in (
        world.query(),
        world.spawn_batch(2, eg.Hidden()),
        pickle.loads(pickle.dumps(world)),
    ):
        for _ in entity:
            assert esper.current_world == "default"
    world.despawn(mine)
    with refused(KeyError):
        world.get(mine, str)
    assert esper.current_world == "default"
    assert esper.get_component(str) is cached


@pytest.mark.parametrize("name", ["wrapped", "default"])
def test_a_name_wraps_an_esper_world_and_can_do_so_again_after_close(name):
    for x in (1, 2):
        esper.switch_world(name)
        esper.create_entity(eg.Transform((x, 0)))
        world = eg.World(name)
        assert eg.World(name) is world
        assert [t.x for _, (t,) in world.query(eg.Transform)] == [x]
        world.close()
        with refused(RuntimeError, "closed"):
            world.spawn()


def test_a_forgotten_world_is_deleted_unless_it_was_wrapped_again():
    lost, found = eg.World().name, eg.World()
    esper.switch_world(name := found.name)
    entity = found.spawn()
    del found
    gc.collect(1)
    found = eg.World(name)
    esper.switch_world("default")
    eg.World().close()
    assert (lost in esper.list_worlds(), list(found)) == (False, [entity])
    found.close()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda w: pickle.loads(pickle.dumps(w))])
def test_a_cloned_world_keeps_numbers_and_sharing_and_is_its_own(world, clone):
    view, material = world.attach_view().entity, eg.Material(textures={"color": eg.Texture([[1]])})
    a = world.spawn(eg.Transform((1, 2, 3)), material, eg.Parent(view))
    b = world.spawn(eg.Parent(a), material, eg.Hidden(), eg.Mesh.cube())
    world.despawn(world.spawn())
    twin, heard = clone(world), []
    assert (list(twin), twin.spawn()) == ([a, b], world.spawn())
    assert (view in twin) == (
        clone is not copy.deepcopy
    )  # A pickle has the cameras, as a file has.
    assert twin.get(a, eg.Material) is twin.get(b, eg.Material) is not material
    twin.on(eg.Changed, heard.append)
    twin.get(a, eg.Transform).x += 1
    twin.get(a, eg.Material).textures["color"].filter = "nearest"
    twin.store.events.deliver()
    assert [event.part for event in heard] == ["sampler"]
    assert [w.get(a, eg.Transform).x for w in (world, twin)] == [1, 2]
    twin.despawn(a)
    assert (b in twin, b in world) == (False, True)
    twin.close()


@pytest.fixture
def heard(world):
    """Delivers the events that wait, and returns them."""
    events = []
    for kind in (eg.Changed, eg.MaterialChanged, eg.MaterialReplaced):
        world.on(kind)(events.append)

    def deliver():
        events.clear()
        world.sync()
        world.store.events.deliver()
        return events

    return deliver


def test_edits_are_reported_once_each_and_only_while_the_asset_is_used(world, heard):
    material, mesh = eg.Material(), eg.Mesh.cube()
    entities = world.spawn_batch(3, material, mesh)
    material.color, material.lit, mesh.uvs = "red", False, mesh.uvs / 2
    changes = [eg.Changed(material, "material"), eg.Changed(mesh, "texcoords")]
    assert heard() == [changes[0], eg.MaterialChanged(material), changes[1]]
    material.color, mesh.positions = "#f00", mesh.positions.tolist()
    assert heard() == []
    world.despawn(entities)
    material.color = "blue"
    assert heard() == []


def test_replacements_are_reported_by_their_net_effect(world, heard):
    old, between, new = (eg.Material() for _ in range(3))
    swapped, back, bared, gone = world.spawn_batch(4, old).tolist()
    for entity in (swapped, back, gone):
        world.add(entity, between)
    world.add(back, old)
    world.remove(bared, eg.Material)
    world.despawn(gone)
    esper.switch_world(world.name)
    esper.add_component(swapped, new)
    assert heard() == [
        eg.MaterialReplaced(bared, old, None),
        eg.MaterialReplaced(swapped, old, new),
    ]


def test_own_events_wait_out_a_failing_handler_and_stop_after_off(world):
    seen, deliver = [], world.store.events.deliver
    handler = world.on(int, lambda number: seen.append(6 // number))
    for number in (0, 2):
        world.emit(number)
    with pytest.raises(ZeroDivisionError):
        deliver()
    deliver()
    world.off(int, handler)
    world.emit(1)
    deliver()
    assert seen == [3]
