"""Colliders on a Tiled map's objects."""

import pytest
from PIL import Image

import ecsgl as eg

MAP = """<map width="8" height="8" tilewidth="16" tileheight="16">
  <tileset firstgid="1" tilewidth="16" tileheight="16"><image source="tiles.png"/>
    <tile id="0"><objectgroup><object x="2" y="10" width="6" height="6"/></objectgroup></tile>
    <tile id="1"><objectgroup><object x="2" y="2"><point/></object><object/></objectgroup></tile>
  </tileset><objectgroup><object x="64" y="64" {}</object></objectgroup></map>"""


def load(folder, thing):
    Image.new("RGB", (32, 16)).save(folder / "tiles.png")
    (folder / "level.tmx").write_text(MAP.format(thing))
    return eg.load_map(folder / "level.tmx")


def left_and_top(physics, inside):
    left = physics.raycast((-99, inside[1]), (1, 0)).position.x
    return pytest.approx((left, physics.raycast((inside[0], 99), (0, -1)).position.y), abs=0.01)


@pytest.mark.parametrize(
    ("thing", "inside", "corner"),
    [
        ('gid="1">', (5, 3), (2, 6)),
        ('gid="1" width="32" height="32">', (9, 3), (4, 12)),
        (f'gid="{2**31 + 1}">', (10, 3), (8, 6)),
        ('gid="2">', (5, 3), (0, 16)),
    ],
    ids=["as drawn", "enlarged", "mirrored", "only points"],
)
def test_a_tile_object_is_solid_in_its_tiles_shapes(world, tmp_path, thing, inside, corner):
    load(tmp_path, thing).spawn(world)
    world.add(int(world.query(eg.TiledObject).entities[0]), eg.Collider())
    assert corner == left_and_top(eg.Physics(world), inside)


def test_an_object_that_is_not_drawn_is_solid_in_its_outline(world, tmp_path):
    (box,) = load(tmp_path, 'width="20" height="10">').objects
    (ramp,) = load(tmp_path, '><polyline points="0,0 20,-20"/>').objects
    zone, physics = world.spawn(box, eg.Transform((3, 4)), eg.Collider()), eg.Physics(world)
    assert left_and_top(physics, (13, 0)) == (3, 4)
    world.add(zone, ramp)
    assert physics.raycast((13, 99), (0, -1)).position.y == pytest.approx(14, abs=0.8)
