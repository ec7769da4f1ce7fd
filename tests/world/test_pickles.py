"""Pickled worlds: those of 0.1.0 open whole, and today's go by field name."""

import pickle
import pkgutil
import sys
from pathlib import Path

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.ecs.columns import Column
from ecsgl.world.saving import migration
from tests.world import every_component

PICKLES = Path(__file__).with_name("pickles")
FILES = [
    "0.1.0.pickle",
    "0.2.0.pickle",
    pytest.param(
        "0.1.0.cloudpickle",
        marks=pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="It has 3.11's bytecode"),
    ),
]


def pictures(world):
    world.add(world.find("sparks"), eg.Hidden())  # 0.1.0 drew other random numbers.
    with eg.App(world, size=(160, 120), headless=True) as app:
        app.view.look_at((0, 0, 14))
        for _ in range(3):
            app.step(1 / 60)
        return app.window.read(), app.window.read("entity")


def columns(world):
    return {
        (entity, type(one).__name__): repr(one)
        for entity in world
        for one in world.store.components_at(world.store.slot_of[entity])
        if isinstance(one, Column)
    }


@pytest.fixture(scope="module")
def fresh():
    world = every_component.build()
    return columns(world), pictures(world)


@pytest.mark.parametrize("name", FILES)
def test_a_stored_world_of_each_format_opens_whole(name, fresh):
    world = eg.World.from_pickle(PICKLES / name)

    def get(name, cls):
        return world.get(world.find(name), cls)

    assert columns(world) == fresh[0]
    assert "health=73.0, level=4, alive=False" in columns(world)[world.find("hero"), "Unit"]
    assert get("dart", eg.Velocity).drag == 0.5
    brass = [one for one in get("flag", eg.MaterialTable) if one.name == "brass"]
    assert [(type(one).__name__, one.metallic) for one in brass] == [("Brass", 1)]
    assert get("hero", eg.Mesh) is get("hat", eg.Mesh)
    assert get("sprite", eg.Sprite).texture is get("dart", eg.Texture)
    assert (get("dart", eg.Texture).pixels == every_component.PIXELS).all()
    assert (get("scan", eg.Volume).voxels == every_component.VOXELS).all()
    assert [one.clip.name for one in get("rig", eg.Animator).playing()] == ["turn", "flex"]
    assert not {"_set", "revision"} & vars(get("score", eg.Text)).keys()
    color, entities = pictures(world)
    assert len(np.unique(entities)) > 15
    assert (color == fresh[1][0]).all()
    assert (entities == fresh[1][1]).all()


def test_the_particles_of_0_1_0_fly_on():
    world = eg.World.from_pickle(PICKLES / FILES[0])
    rows = world.get(world.find("sparks"), eg.Instances)
    before, colors, scales = rows.positions, rows.colors, rows.scales
    with eg.App(world, size=(8, 8), headless=True) as app:
        app.step(1 / 60, render=False)
    ages = 4 / 60 - np.arange(1, 7)[:, None] / 100
    np.testing.assert_allclose(rows.positions[:6], before * (1 + 1 / 60 / ages), rtol=1e-5)
    assert (rows.colors[:6].tolist(), rows.scales[:6].tolist()) == (
        colors.tolist(),
        scales.tolist(),
    )


def test_no_name_in_the_migration_is_stale():
    for new in migration.NAMES.values():
        pkgutil.resolve_name(new)
    for name, fields in migration.FIELD_ORDER.items():
        assert set(fields.split()) <= getattr(eg, name).fields.keys()


def test_built_in_columns_of_0_1_0_go_by_its_order(monkeypatch):
    monkeypatch.setitem(migration.FIELD_ORDER, "Fly", "sensitivity speed")
    world = eg.World.from_pickle(PICKLES / FILES[0])
    fly = world.get(world.find("bag"), every_component.Inventory).spare[4]
    assert (fly.speed, fly.sensitivity) == (0.5, 2)


def redefine(monkeypatch, **fields):
    body = {"__annotations__": fields, "__module__": every_component.__name__}
    monkeypatch.setattr(every_component, "Unit", cls := eg.component(type("Unit", (), body)))
    return cls


def test_unnamed_values_are_never_guessed_at(monkeypatch):
    redefine(monkeypatch, armour=float, health=float)
    with pytest.raises(eg.EcsglError, match=r"0\.1\.0\.pickle.*8 unnamed.*Unit.*as it was"):
        eg.World.from_pickle(PICKLES / FILES[0])


def test_fields_go_by_name(monkeypatch, tmp_path):
    world, path = eg.World(), tmp_path / "world.pickle"
    entity = world.spawn(redefine(monkeypatch, health=float, level=int)(73.5, 4))
    path.write_bytes(pickle.dumps(world))

    cls = redefine(monkeypatch, armour=float, level=float, health=float)
    unit = eg.World.from_pickle(path).get(entity, cls)
    assert (unit.armour, unit.level, unit.health) == (0, 4, 73.5)

    redefine(monkeypatch, health=float)
    with pytest.raises(eg.EcsglError, match="Unit has a field 'level'"):
        eg.World.from_pickle(path)
    redefine(monkeypatch, health=int, level=int)
    with pytest.raises(eg.EcsglError, match=r"stored Unit\.health must be a whole number"):
        eg.World.from_pickle(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [(pickle.dumps([1]), "must be a World"), ((PICKLES / FILES[0]).read_bytes()[:999], "pickled")],
    ids=["a list", "cut short"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(eg.EcsglError, match=f"bad.*{message}"):
        eg.World.from_pickle(tmp_path / "bad")
