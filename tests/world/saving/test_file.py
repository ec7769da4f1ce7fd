"""The file: users' classes and their changes, each format's fixture, damage, and pickles."""

import enum
import io
import json
import pickle
import pickletools
import random
import sys
import zipfile
from collections import deque
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.world.saving import archive
from tests.interrupts import assert_whole
from tests.support import EFFORT
from tests.world import every_component

Mood = enum.Enum("Mood", "calm angry")


class Cell(NamedTuple):
    x: int
    y: int


@dataclass(slots=True)
class Slotted:
    value: object = None


class Plain:
    def __init__(self, friend=None):
        self.friend, self._secret = friend, 4


class Post(eg.Drawable):
    def __init__(self):
        self.height, self._sides = 2, 5

    def build(self, state):
        return eg.Mesh.cylinder(1, self.height, segments=self._sides)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.ecsgl"


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(content, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as own:
        for name, data in content.items():
            own.writestr(name, data)
    return file.getvalue()


def rewrite(path, old, new):
    content = members(path)
    assert old in content["world.json"]
    path.write_bytes(zipped(content | {"world.json": content["world.json"].replace(old, new)}))


def test_plain_data_keeps_its_types(world, path):
    data = [None, True, 2**70, -0.0, float("inf"), "é\ud800", b"\0", (1, [2]), {(1, 2): {3}}]
    data += [frozenset("a"), deque([1], 3), Mood.angry, Cell(1, 2), eg.Vec2(1, 2), np.float32(0.1)]
    data += [Path("levels/é.tmx"), PureWindowsPath("C:/a"), PurePosixPath("/a")]
    data += [np.arange(6, dtype=">i2").reshape(2, 3).T, np.array(["ab"]), np.zeros((0, 3))]
    first = Plain()
    first.friend = Plain(first)
    entity = world.spawn(Slotted(data), first, Mood.calm, Cell(3, 4), Post())
    world.save(path)
    twin = eg.World.load(path)
    assert repr(twin.get(entity, Slotted)) == repr(Slotted(data))
    assert twin.get(entity, Slotted).value[-3].flags.writeable
    own = twin.get(entity, Plain)
    assert (own.friend.friend, own._secret) == (own, 4)
    assert (twin.get(entity, Mood), twin.get(entity, Cell)) == (Mood.calm, (3, 4))
    assert len(twin.get(entity, Post).arrays().positions) == len(Post().arrays().positions)


def column(**fields):
    return eg.component(type("Hero", (), {"__annotations__": fields, "__module__": __name__}))


def record(**fields):
    cls = make_dataclass("Hero", [(k, v, field(default_factory=v)) for k, v in fields.items()])
    cls.__module__ = __name__
    return cls


@pytest.mark.parametrize("kind", [column, record])
def test_a_class_may_change(world, path, kind, monkeypatch):
    def load(migrate=None, **fields):
        monkeypatch.setitem(globals(), "Hero", cls := kind(**fields))
        hero = eg.World.load(path, migrate=migrate).get(1, cls)
        return [getattr(hero, name) for name in fields]

    world.spawn(kind(hp=float, level=int)(73.5, 4))
    world.save(path)
    assert load(armour=float, level=int, hp=float) == [0, 4, 73.5]
    with pytest.raises(eg.EcsglError, match=r"game\.ecsgl.*'hp'.*renamed.*\"Hero\.hp\": None"):
        load(health=float, level=int)
    assert load({"Hero.hp": "health"}, health=float, level=int) == [73.5, 4]
    assert load({"Hero.hp": None}, level=int) == [4]
    with pytest.raises(
        eg.EcsglError, match=r"Hero\.hp was saved as float, and is now int.*function"
    ):
        load(hp=int, level=int)
    assert load({"Hero.hp": "life", "Hero.life": int}, life=int, level=int) == [73, 4]

    rewrite(path, b":Hero", b":Soldier")
    with pytest.raises(eg.EcsglError, match=r"\"Soldier\": NewClass.*\"Soldier\": None"):
        eg.World.load(path)
    cls = kind(hp=float, level=int)
    assert eg.World.load(path, migrate={"Soldier": cls}).get(1, cls).level == 4
    assert not eg.World.load(path, migrate={"Soldier": None}).has(1, cls)
    with pytest.warns(UserWarning, match="unknown: Soldier"):
        assert list(eg.World.load(path, migrate={"*": None})) == [1]


@pytest.mark.parametrize("name", ["this:Zen", "subprocess:Popen", "pathlib:Path", "App", "World"])
def test_a_file_imports_nothing_and_makes_only_data(world, path, name):
    world.spawn(Plain())
    world.save(path)
    rewrite(path, f"{__name__}:Plain".encode(), name.encode())
    with pytest.raises(eg.EcsglError, match="has not defined as data"):
        eg.World.load(path)
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"<f8", b"<i8")), "damaged.*CRC"),
        (lambda path: path.write_bytes(pickle.dumps(1)), "from_pickle"),
        (lambda path: rewrite(path, b'"format":3', b'"format":4'), "format 4.*Upgrade"),
        (lambda path: rewrite(path, b'"entity":1', b'"entity":2'), "circle"),
        (lambda path: rewrite(path, b'"entity":1', b'"entity":9'), "Parent"),
        (lambda path: path.unlink(), "no such file"),
    ],
)
def test_a_bad_file_is_refused_and_the_world_stays(world, path, damage, message):
    world.spawn(eg.Parent(world.spawn(pose := eg.Transform())))
    world.save(path)
    pose.x = 3
    damage(path)
    with pytest.raises(eg.EcsglError, match=message):
        world.restore(path)
    assert pose.x == 3


def test_a_file_that_unpacks_too_far_is_refused(world, path, monkeypatch):
    world.save(path)
    path.write_bytes(zipped(members(path) | {"more": bytes(10**6)}, zipfile.ZIP_DEFLATED))
    eg.World.load(path)
    monkeypatch.setattr(archive, "ALLOWANCE", 0)
    with pytest.raises(eg.EcsglError, match="would unpack to"):
        eg.World.load(path)


def places(node):
    for key in (
        range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ()
    ):
        yield node, key
        yield from places(node[key])


def mutated(content, dice):
    """Most are under a right checksum, so that they reach the reader itself."""
    content, kind = dict(content), dice.random()
    if kind < 0.7:
        document = json.loads(content["world.json"])
        nodes = list(places({k: v for k, v in document.items() if k != "classes"}))
        (node, key), (other, at) = dice.sample(nodes, 2)
        odd = [None, -1, 0, 1, 2**63, 1e308, "", [], {}, {"object": 0}, {"float": "nan"}]
        node[key] = dice.choice([json.loads(json.dumps(other[at])), dice.choice(odd)])
        return zipped(content | {"world.json": json.dumps(document)})
    name = dice.choice(list(content))
    data = bytearray(content[name] if kind < 0.9 else zipped(content))
    data[dice.randrange(len(data))] = dice.randrange(256)
    return zipped(content | {name: data}) if kind < 0.9 else data


@pytest.mark.filterwarnings("ignore")
def test_a_mutated_file_is_restored_or_refused(app, path):
    world, texture = app.world, eg.Texture([[1]])
    root = world.spawn(eg.Transform(), eg.Mesh.quad(), unit := every_component.Unit(), eg.Name("a"))
    world.spawn(
        eg.Parent(root), eg.Sprite(texture), Slotted([Mood.calm, Plain(unit)]), eg.Emitter()
    )
    clip = eg.Clip("a", [eg.Track(0, "scale", [0, 1], [1, 2])])
    world.spawn(animator := eg.Animator([clip], [root]), eg.Layers("a"), texture)
    animator.play()
    app.step(render=False)
    world.save(path)
    content, start, dice, refused = members(path), world.snapshot(), random.Random(EFFORT), 0
    for _ in range(40 * EFFORT):
        path.write_bytes(mutated(content, dice))
        before = world.snapshot()._document
        try:
            world.restore(path)
        except eg.EcsglError:
            refused += 1
            assert world.snapshot()._document == before
        else:
            assert_whole(world)
            world.restore(start)
    assert 10 * EFFORT < refused < 40 * EFFORT


def test_the_file_of_format_3_opens_whole(path):
    """It holds `every_component.scene()`. A new format adds a file, and leaves this one."""
    eg.World.load(Path(__file__).with_name("format_3.ecsgl")).save(path)
    twin, fresh = eg.World.load(path), every_component.scene()
    for name in ("hero", "dart", "bag", "sprite", "score", "rig", "scan"):
        own = [w.store.components_at(w.store.slot_of[w.find(name)]) for w in (twin, fresh)]
        assert set(map(repr, own[0])) <= set(map(repr, own[1]))
        assert len(own[0]) > 2
    assert twin.get(twin.find("hero"), eg.Mesh) is twin.get(twin.find("hat"), eg.Mesh)
    assert (twin.get(twin.find("scan"), eg.Volume).voxels == every_component.VOXELS).all()


def test_a_pickle_is_the_file_and_names_no_private_module(path):
    world = every_component.scene()
    world.save(path)
    texts = [one for _, one, _ in pickletools.genops(pickle.dumps(world))]
    assert path.read_bytes() in texts
    assert [one for one in texts if isinstance(one, str) and "ecsgl" in one] == ["ecsgl:World"]
    assert b"ecsgl." not in members(path)["world.json"]


def test_a_pickle_keeps_what_is_not_data(world):
    entity = world.spawn(Slotted([print, range(3)]))
    assert pickle.loads(pickle.dumps(world)).get(entity, Slotted).value == [print, range(3)]
