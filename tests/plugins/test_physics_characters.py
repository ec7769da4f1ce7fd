"""Characters on hills and on tile maps, as two kinds of game have them."""

import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import ecsgl as eg
from tests.plugins.physics_support import floor, run, spawn

SHEET = eg.Texture(np.full((16, 64, 4), 255, np.uint8))
MAN = eg.Mesh.capsule(0.4, 1.8, 8)


@pytest.fixture
def physics(world):
    return eg.Physics(world)


def hero(world, x=0, y=1.0, **fields):
    return spawn(world, (x, y, 0), MAN, eg.Character(**fields))


def level(world, *rows, **fields):
    """Its bottom left corner is at the origin."""
    tiles = eg.TileMap([[" #/-".index(c) - 1 for c in row] for row in rows], SHEET, 16, **fields)
    return world.spawn(tiles, eg.Transform(tiles.extent / 2), eg.Collider()), tiles


def sprite(world, x, y, *components):
    return spawn(world, (x, y, 1), eg.Sprite(SHEET, (12, 14), anchor="bottom"), *components)


def test_it_stands_walks_and_jumps(world, physics):
    floor(world)
    _, t, man = hero(world)
    assert not man.jump(5)
    run(world, physics, 0.5)
    assert t.y == approx(0.92, abs=0.005)
    man.walk, speeds = (3, 0, 4), []
    for _ in range(120):
        physics.step(1 / 60)
        speeds.append(man.velocity.length * man.grounded)
    assert speeds == approx([5] * 120, abs=0.05)
    assert man.jump(4.905)
    run(world, physics, 0.5)
    assert (t.y, man.grounded) == (approx(0.92 + 9.81 / 8, abs=0.01), False)
    run(world, physics, 0.6)
    assert man.grounded


@pytest.mark.parametrize(("height", "climbs"), [(0.2, True), (0.4, True), (0.6, False)])
def test_steps(world, physics, height, climbs):
    floor(world)
    spawn(world, (6, height / 2, 0), eg.Collider("box", (10, height, 9)))
    _, t, _ = hero(world, walk=(2, 0, 0))
    run(world, physics, 2)
    assert t.y == approx(0.92 + climbs * height, abs=0.02)
    assert t.x > 3.4 if climbs else t.x < 0.7


@pytest.mark.parametrize(("degrees", "climbs"), [(20, True), (45, True), (60, False)])
def test_slopes(world, physics, degrees, climbs):
    floor(world)
    world.spawn(eg.Transform((1, 0, 0), (0, 0, degrees)), eg.Mesh.plane(40), eg.Collider())
    _, t, man = hero(world, walk=(3, 0, 0))
    run(world, physics, 2)
    assert man.grounded
    assert t.x > 4.5 if climbs else t.y < 1
    man.walk, was = (0, 0, 0), t.position
    run(world, physics, 1)
    assert t.position == approx(was, abs=0.02)
    man.walk, standing = (-6, 0, 0), []
    for _ in range(60):
        physics.step(1 / 60)
        standing.append(man.grounded)
    assert all(standing)
    t.position, man.walk = (4, 3 * math.tan(math.radians(degrees)) + 2.2, 0), (0, 0, 0)
    run(world, physics, 3)
    assert t.x == approx(4, abs=0.1) if climbs else t.x < 1


def test_it_crosses_hills_at_an_even_pace(world, physics):
    ground = eg.Mesh.plane(500, 125)
    x, _, z = ground.positions.T
    ground.positions = np.column_stack([x, 4 * np.sin(x / 13) * np.cos(z / 17), z])
    world.spawn(ground, eg.Collider())
    _, t, man = spawn(world, (200, 6, 200), MAN, eg.Character())
    run(world, physics, 2)
    man.walk, paces = (-6, 0, -2.5), []
    for _ in range(240):
        physics.step(1 / 60)
        paces.append(math.hypot(man.velocity.x, man.velocity.z) * man.grounded)
    assert paces == approx([6.5] * 240, rel=0.1)
    assert physics.raycast(t.position, (0, -1, 0), only="default").distance < 1


def test_it_pushes_crates_and_meets_triggers_and_others(world, physics):
    ground, met = floor(world), []
    world.on(eg.Collision, met.append)
    box, crate, _ = spawn(world, (2, 0.5, 0), eg.Mesh.cube(), eg.RigidBody(mass=10), eg.Collider())
    coin, *_ = spawn(world, (3, 1.6, 0), eg.Collider("sphere", 0.4, trigger=True))
    man, t, walker = hero(world, walk=(2, 0, 0))
    foe, *_ = hero(world, -3)
    run(world, physics, 3)
    assert crate.x > 5
    assert crate.up.y > 0.99
    assert {e.other(man) for e in met} - {None} == {ground, box, coin}
    walker.walk = (-9, 0, 0)
    run(world, physics, 2)
    assert t.x == approx(-3 + 0.82, abs=0.02)
    assert physics.touching(man) == [ground, foe]


@pytest.mark.parametrize("velocity", [(2, 0, 0), (0, 2, 0), (1, -2, 0)])
@pytest.mark.parametrize("written", [False, True])
def test_it_rides_platforms(world, physics, velocity, written):
    _, lift, body = spawn(
        world, (0, -0.5, 0), eg.RigidBody("kinematic"), eg.Collider("box", (4, 1, 4))
    )
    _, t, man = hero(world)
    run(world, physics, 3)
    body.velocity = eg.Vec3(*velocity) * (not written)
    for _ in range(120):
        lift.position += eg.Vec3(*velocity) * written / 60
        physics.step(1 / 60)
        assert man.grounded
        assert t.position - lift.position == approx((0, 1.42, 0), abs=0.05)


def test_one_at_rest_is_not_swept_but_falls_when_the_ground_goes(world, physics):
    ground, (entity, t, _) = floor(world), hero(world)
    run(world, physics, 1)
    assert physics._simulation._characters.at_rest == {entity}
    world.despawn(ground)
    run(world, physics, 1)
    assert t.y < -3


@pytest.mark.parametrize("speed", [37, 120, 333])
def test_nothing_catches_on_the_seams_of_tiles(world, physics, speed):
    level(world, "#" * 60, "# ##" * 15)
    _, t, man, *_ = sprite(world, 30, 33, eg.Character())
    _, box, body = sprite(world, 60, 33, eg.RigidBody(), eg.Collider(friction=0))
    run(world, physics, 0.3)
    man.walk = body.velocity = (speed, 0)
    for _ in range(120):
        physics.step(1 / 60)
        assert (man.velocity.x, body.velocity.x) == approx((speed, speed), rel=0.01)
        assert (t.y, box.y, man.grounded) == (approx(32, abs=0.3), approx(32, abs=0.3), True)


def test_walls_ceilings_and_edits_of_a_map(world, physics):
    _, tiles = level(world, "####", "   #", "   #", "   #", "####")
    _, t, man = sprite(world, 24, 20, eg.Character(walk=(90, 0)))
    run(world, physics, 1)
    assert t.position == approx((42, 16, 1), abs=0.3)
    assert man.jump(400)
    heights = []
    for _ in range(30):
        physics.step(1 / 60)
        heights.append(t.y)
    assert max(heights) == approx(50, abs=0.3)
    assert (heights[-1], man.grounded) == (approx(16, abs=0.3), True)
    man.walk = (0, 0)
    run(world, physics, 0.5)
    tiles[4, 2] = -1
    run(world, physics, 0.5)
    assert t.y < -50


def test_one_way_platforms(world, physics):
    level(world, "#########")
    spawn(world, (72, 46, 0), eg.Rectangle((144, 4)), eg.Collider(one_way=True))
    _, t, man = sprite(world, 24, 17, eg.Character())
    _, box, body = sprite(world, 99, 17, eg.RigidBody(), eg.Collider())
    run(world, physics, 0.3)
    for speed, height in ((230, 16), (330, 48)):
        assert man.jump(speed)
        body.velocity = (0, speed)
        run(world, physics, 1)
        assert (t.y, box.y) == approx((height, height), abs=0.3)
    man.dropping = True
    run(world, physics, 0.1)
    man.dropping = False
    run(world, physics, 0.5)
    assert t.y == approx(16, abs=0.3)


def test_seen_from_above_it_slides_along_walls(world, physics):
    physics.gravity_2d = (0, 0)
    level(world, *["    #"] * 9)
    _, t, _ = sprite(world, 8, 8, eg.Character(walk=(100, 60)))
    run(world, physics, 1.5)
    assert t.position == approx((58, 98, 1), abs=1)


def test_tiles_have_their_own_shapes(world, physics):
    ramp = eg.Tile(shapes=[eg.TileShape([(-8, -8), (8, -8), (8, 8)])])
    ledge = eg.Tile(properties={"one_way": True})
    level(world, "---     ", "     /##", "    /###", "########", tiles={1: ramp, 2: ledge})
    _, t, man = sprite(world, 24, 17, eg.Character(walk=(60, 0)))
    run(world, physics, 0.2)
    for _ in range(78):
        physics.step(1 / 60)
        assert man.grounded
    assert t.position == approx((114, 48, 1), abs=0.3)
    t.position, man.walk = (24, 17, 1), (0, 0)
    run(world, physics, 0.2)
    assert man.jump(340)
    run(world, physics, 1)
    assert t.y == approx(64, abs=0.3)


@pytest.mark.parametrize(
    ("fields", "x", "height"),
    [
        ({"tiles": {0: eg.Tile(properties={"solid": False})}}, 8, None),
        (
            {
                "tiles": {
                    0: eg.Tile(shapes=[eg.TileShape([(-8, 8), (-8, -8), (8, -8), (8, 8), (0, 0)])])
                }
            },
            10,
            10,
        ),
        (
            {
                "tiles": {0: eg.Tile(shapes=[eg.TileShape([(-8, -8), (8, 8)], "polyline")])},
                "flips": 1,
            },
            4,
            12,
        ),
        ({"grid": eg.TileGrid((32, 16), "isometric")}, 8, 12),
    ],
)
def test_the_outline_of_a_tile(world, physics, fields, x, height):
    level(world, "#", **fields)
    hit = physics.raycast((x, 99), (0, -1))
    assert (hit and hit.position.y) == (height and approx(height, abs=0.01))


def test_one_that_is_put_into_the_ground_comes_up(world, physics):
    world.spawn(eg.Mesh.plane(20, 8), eg.Collider())
    _, t, man = hero(world, 0.3, 0)
    run(world, physics, 0.1)
    assert (t.y, man.grounded) == (approx(0.92, abs=0.005), True)


def test_a_wall_that_moves_pushes_it(world, physics):
    floor(world)
    spawn(world, (-2, 1, 0), eg.RigidBody("kinematic", velocity=(2, 0, 0)), eg.Collider("box", 2))
    _, t, _ = hero(world)
    run(world, physics, 1.5)
    assert t.position == approx((2.4, 0.92, 0), abs=0.06)


@pytest.mark.parametrize("gap", [0, 3])
def test_a_sinking_platform_carries_it_sideways(world, physics, gap):
    lift = eg.RigidBody("kinematic", velocity=(100, -50, 0))
    spawn(world, (0, -10), eg.Collider("box", (600, 20)), lift)
    _, pose = spawn(world, (0, 16 + gap), eg.Collider("box", (16, 32)), eg.Character())[:2]
    run(world, physics, 0.5)
    start = pose.position
    run(world, physics, 0.5)
    assert tuple(pose.position - start) == approx((50, -25, 0), abs=0.5)
