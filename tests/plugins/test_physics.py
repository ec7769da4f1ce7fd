"""Bodies, colliders, joints and events, against what mechanics says. Most need no app."""

import math

import esper
import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import ecsgl as eg
from tests.plugins.physics_support import floor, run, spawn
from tests.scaling.counting import python_calls
from tests.support import assert_near, face_on

CUBE = eg.Mesh.cube()


def crate(world, position=(0, 0.5, 0), **body):
    return spawn(world, position, CUBE, eg.RigidBody(**body), eg.Collider())


def top(physics, x, z=0.0):
    hit = physics.raycast((x, 99, z), (0, -1, 0))
    return hit and hit.position.y


@pytest.fixture
def physics(world):
    return eg.Physics(world)


@pytest.fixture
def events(world):
    world.on(eg.Collision, (seen := []).append)
    return seen


@pytest.mark.parametrize(("up", "axis"), [("y", 1), ("z", 2)])
def test_it_starts_by_itself_and_falls_against_up(make_app, up, axis):
    app = make_app(up=up)
    _, t, body = crate(app.world, (0, 0, 0))
    app.step(1, render=False)
    assert t.position == approx(-4.905 * np.eye(3)[axis], abs=0.03)
    assert body.velocity == approx(-9.81 * np.eye(3)[axis], abs=1e-3)


def test_it_is_drawn_between_ticks(app):
    app.physics.gravity = (0, 0, 0)
    entity, t, _ = crate(app.world, (0, 0, 0), velocity=(60, 0, 0))
    app.step(2.5 / 60, render=False)
    assert (t.x, app.drawn_matrix(entity)[0, 3]) == approx((2, 1.5))


def test_a_body_comes_to_rest_and_then_costs_no_python(world, physics):
    def calls(count):
        places = [(2 * i, 0.5, 2 * count) for i in range(count)]
        world.spawn_batch(
            count, eg.Transform.many(position=places), CUBE, eg.RigidBody(), eg.Collider()
        )
        run(world, physics, 0.1)
        awake = python_calls(lambda: physics.step(1 / 60))
        run(world, physics, 3)
        return awake, python_calls(lambda: physics.step(1 / 60))

    floor(world)
    _, few, many = calls(1), calls(5), calls(50)
    assert many[0] <= few[0] + 25
    assert many[1] == few[1] < few[0]
    with world.query(eg.Transform, eg.RigidBody) as (transforms, bodies):
        assert transforms.y == approx(0.5, abs=0.01)
        assert not bodies.velocity.any()


def test_writes_wake_and_move_a_body_and_despawning_frees_it(world, physics, events):
    ground = floor(world)
    entity, t, body = crate(world)
    run(world, physics, 3)
    t.position = (5, 3, 0)
    assert top(physics, 5) == approx(3.5)
    run(world, physics, 4)
    assert t.position == approx((5, 0.5, 0), abs=0.02)
    body.velocity = (4, 0, 0)
    run(world, physics, 4)
    assert t.x == approx(5 + 16 / (2 * 0.5 * 9.81), rel=0.03)
    events.clear()
    esper.switch_world(world.name)
    esper.delete_entity(ground)
    run(world, physics, 1)
    assert t.y < -4
    assert events == [eg.Collision(ground, entity, False)]
    world.despawn(entity)
    assert physics.within((0, 0, 0), 999) == []
    assert len(physics._simulation.spaces[False].bodies) == 1  # What joints to the world hold.


def test_what_rests_on_a_fixed_collider_falls_when_that_moves(world, physics):
    ground, (_, t, _) = floor(world), crate(world)
    run(world, physics, 3)
    world.get(ground, eg.Transform).y -= 1
    run(world, physics, 2)
    assert t.y == approx(-0.5, abs=0.01)


def test_a_fit_follows_scale_children_and_edits(world, physics):
    mesh = eg.Mesh.cube()
    entity, t, collider = spawn(world, (0, 0, 0), mesh, eg.Collider("box"))
    assert top(physics, 0) == approx(0.5)
    t.scale = 2
    assert top(physics, 0) == approx(1)
    child = world.spawn(eg.Parent(entity), eg.Transform((0, 2, 0), (0, 0, 90), (3, 1, 1)), CUBE)
    world.spawn(eg.Parent(entity), eg.Label(), eg.Rectangle((80, 80)))
    assert top(physics, 0) == approx(7)
    world.despawn(child)
    mesh.positions = mesh.positions * 3
    assert top(physics, 0) == approx(3)
    collider.size, collider.center = 1, (0, 4, 0)
    assert top(physics, 0) == approx(9)
    t.scale = 0
    assert top(physics, 0) is None


@pytest.mark.parametrize(
    ("mesh", "shape", "x", "height"),
    [
        (eg.Mesh.sphere(1, 12), "auto", 0.6, 0.8),
        (CUBE, "sphere", 0.3, 0.4),
        (eg.Mesh.cube((1, 3, 1)), "capsule", 0.3, 1.4),
        (eg.Mesh.cone(1, 2), "auto", 0.5, 0),
        (eg.Mesh.torus(1, 0.25), "hull", 0, 0.25),
        (eg.Mesh.torus(1, 0.25), "mesh", 0, None),
        (eg.Mesh.plane(4), "auto", 1, 0),
    ],
)
def test_shapes(world, physics, mesh, shape, x, height):
    world.spawn(mesh, eg.Collider(shape))
    assert top(physics, x) == (None if height is None else approx(height, abs=1e-3))


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_height_field_has_the_triangles_of_its_mesh(world, up, mirror):
    world.up, rng, order = up, np.random.default_rng(0), [0, 1, 2] if up == "y" else [0, 2, 1]
    mesh = eg.Mesh.plane((8, 6), (4, 5))
    points = mesh.positions + (1, 0, 2) + rng.random((30, 1)) * (0, 1, 0)
    mesh.positions = (points * (mirror, 1, 1))[:, order]
    world.spawn(mesh, eg.Collider("heightfield"))
    physics = eg.Physics(world)
    for x, z in rng.uniform(-1, 3, (20, 2)):
        ray = np.array([mirror * x, 9, z])[order], -world.up
        assert physics.raycast(*ray).distance == approx(eg.raycast(world, *ray).distance, abs=1e-4)


def test_each_instance_is_solid(world, physics):
    rows = eg.Instances([(0, 0, 0), (5, 0, 0)], scales=np.array([1, 4.0])[:, None])
    world.spawn(CUBE, rows, eg.Collider())
    assert [top(physics, x) for x in (0, 2, 5)] == [approx(0.5), None, approx(2)]
    rows.positions = [(2, 0, 0), (5, 1, 0)]
    assert [top(physics, x) for x in (0, 2, 5)] == [None, approx(0.5), approx(3)]


def test_mass_impulses_and_forces(world, physics):
    physics.gravity = (0, 0, 0)
    _, _, struck = crate(world, mass=3, angular_drag=0)
    _, _, pushed = crate(world, (0, 9, 0), mass=2, force=(4, 0, 0))
    struck.apply_impulse((0, 0, 6), offset=(0.5, 0, 0))
    run(world, physics, 1)
    assert struck.velocity == approx((0, 0, 2))
    assert struck.angular_velocity == approx((0, math.degrees(-3 / 0.5), 0), abs=0.01)
    assert pushed.velocity == approx((2, 0, 0), abs=1e-4)


def test_bounce_and_no_tunnelling(world, physics):
    world.spawn(eg.Mesh.plane(20), eg.Collider())
    ball = eg.Mesh.sphere(0.1), eg.RigidBody(velocity=(0, -90, 0), gravity_scale=0)
    spawn(world, (0, 2, 0), *ball, eg.Collider(bounce=0.5))
    run(world, physics, 0.2)
    assert ball[1].velocity.y == approx(45, rel=0.02)


def test_triggers_groups_and_events(world, physics, events):
    ground = floor(world, group="ground")
    box, *_ = crate(world, (0, 4, 0))
    gate, *_ = spawn(world, (0, 2, 0), eg.Collider("box", 0.5, trigger=True))
    _, ghost, *_ = spawn(world, (5, 1, 0), eg.Collider("box", 1, ignores="ground"), eg.RigidBody())
    _, picky, *_ = spawn(world, (9, 1, 0), eg.Collider("box", 1, only=["x"]), eg.RigidBody())
    run(world, physics, 2)
    assert [(e.first, e.second, e.started) for e in events[:3]] == [
        (gate, box, True),
        (gate, box, False),
        (ground, box, True),
    ]
    assert (events[0].other(box), events[0].other(ground)) == (gate, None)
    assert ghost.y == picky.y < -5
    assert physics.touching(box) == [ground]
    assert physics.within((0, 1.5, 0), 0.6) == [box, gate]
    assert physics.raycast((0, 9, 0), (0, -2, 0))[::3] == (box, approx(8, abs=0.01))
    assert physics.raycast((0, 9, 0), (0, -1, 0), ignore=box).entity == ground
    assert physics.raycast((0, 9, 0), (0, -1, 0), only="ground").normal == approx((0, 1, 0))
    assert physics.raycast((0, 9, 0), (0, -1, 0), 7) is None
    events.clear()
    world.get(box, eg.Collider).friction = 0.9
    run(world, physics, 0.1)
    assert events == []


def test_children_are_parts_of_a_body_and_a_body_may_be_a_child(world, physics):
    floor(world)
    holder = world.spawn(eg.Transform((3, 1, 0), (0, 90, 0), 2))
    table, t, *_ = spawn(world, (0, 1, 1), eg.RigidBody(), eg.Parent(holder))
    legs = [spawn(world, (x, -1, 0), CUBE, eg.Collider(), eg.Parent(table)) for x in (-1, 1)]
    run(world, physics, 2)
    assert world.matrix(table)[:3, 3] == approx((5, 3, 0), abs=0.02)
    assert physics.raycast((5, 9, -2), (0, -1, 0)).entity == legs[1][0]
    for _, leg, *_ in legs:
        leg.y = 0
    run(world, physics, 3)
    assert t.position == approx((0, 0, 1), abs=0.02)


@pytest.mark.parametrize("by_velocity", [False, True])
def test_a_kinematic_body_carries_others(world, physics, by_velocity):
    _, lift, _ = crate(world, (0, -0.5, 0), kind="kinematic", velocity=(by_velocity, 0, 0))
    _, t, _ = crate(world)
    for _ in range(120):
        lift.x += (not by_velocity) / 60
        physics.step(1 / 60)
    assert (lift.x, t.x, t.y) == approx((2, 2 - 1 / 9.81, 0.5), abs=0.03)


@pytest.mark.parametrize("unit", [1, 32])
def test_hinges_and_springs(world, physics, unit):
    def part(x, joint, **body):
        size = (unit,) * (3 if unit == 1 else 2)
        return spawn(world, (x * unit, 0, 0), joint, eg.RigidBody(**body), eg.Collider("box", size))

    post, *_ = spawn(world, (0, 0, 0), eg.Name("post"))
    _, door, *_ = part(1, eg.Hinge(post, anchor=(-unit, 0, 0), limits=(-30, 0)))
    _, wheel, motor, *_ = part(5, eg.Hinge(speed=20))
    spring = eg.Spring(other_anchor=(9 * unit, unit, 0), stiffness=100, damping=20)
    _, bob, *_ = part(9, spring, mass=2)
    run(world, physics, 3)
    assert door.position / unit == approx((math.sqrt(3) / 2, -0.5, 0), abs=0.01)
    assert wheel.right == approx((0.5, math.sqrt(3) / 2, 0), abs=0.01)
    assert bob.y == approx(-2 * (9.81 if unit == 1 else 980) / 100, rel=0.02)
    motor.speed = -60
    world.despawn(post)
    run(world, physics, 1)
    assert wheel.right == approx((1, 0, 0), abs=0.01)
    assert door.y < -4 * unit


def test_2d_is_in_pixels_keeps_its_z_and_never_meets_3d(world, physics):
    floor(world)
    spawn(world, (0, -100, -3), eg.Rectangle((900, 20)), eg.Collider())
    sheet = eg.Texture(np.zeros((16, 64, 4), np.uint8))
    shapes = eg.Sprite(sheet, sheet=(4, 1), anchor="bottom"), eg.Circle(5)
    shapes += (eg.Polygon([(-9, -7), (9, -7), (0, 9)]),)
    fallen = [
        spawn(world, (50 * i, 9, 7), s, eg.RigidBody(), eg.Collider())[1]
        for i, s in enumerate(shapes)
    ]
    run(world, physics, 2)
    expected = [(0, -90, 7), (50, -85, 7), (100, -83, 7)]
    assert np.array([t.position for t in fallen]) == approx(np.array(expected), abs=0.4)
    assert physics.raycast((0, 0), (0, -1)).distance == approx(74, abs=0.2)


def test_2d_bodies_have_friction_roll_and_keep_to_their_plane(world, physics):
    spawn(world, (0, -10), eg.Rectangle((900, 20)), eg.Collider(friction=0.5))
    _, box, slider = spawn(world, (-200, 8), eg.Rectangle(16), eg.RigidBody(), eg.Collider())
    ball, _, roller = spawn(world, (0, 8), eg.Circle(8), eg.RigidBody(), eg.Collider())
    run(world, physics, 0.2)
    slider.velocity = roller.velocity = 120, 0, 0
    view = physics._simulation.bodies.view(ball)
    view.translation = *tuple(view.translation)[:2], 0.1
    run(world, physics, 0.6)
    assert box.x + 200 == approx(120**2 / (2 * 0.5 * 980), rel=0.08)
    assert roller.velocity.x == approx(120 * 2 / 3, rel=0.03)
    assert roller.angular_velocity.z == approx(-math.degrees(roller.velocity.x / 8), rel=0.02)
    assert (tuple(view.translation)[2], roller.velocity.z) == (approx(0, abs=1e-3), 0)


def test_gentle_and_violent_motions_go_on(world, physics):
    def free(y, *joint, **fields):
        body = eg.RigidBody(gravity_scale=0, angular_drag=0, **fields)
        spawn(world, (0, y, 0), eg.Collider("box", 1), body, *joint)
        return body

    pushed, turned = free(0, mass=100, force=(1, 0, 0)), free(5, eg.Hinge(None, speed=2))
    shot = free(10, velocity=(900, 0, 0), angular_velocity=(0, 0, 5000))
    run(world, physics, 2)
    assert (pushed.velocity.x, turned.angular_velocity.length) == approx((0.02, 2), rel=0.01)
    assert (shot.velocity.x, shot.angular_velocity.z) == approx((900, 5000), rel=0.01)


def test_debug_lines_show_in_3d_and_2d(app):
    app.view.camera = eg.Camera.orthographic(4)
    app.view.look_at((0, 0, 5))
    app.world.spawn(eg.Collider("box", 2))
    spawn(
        app.world,
        (0, 0, 0),
        eg.Collider("box", (12, 12)),
        eg.RigidBody("kinematic", velocity=(60, 0)),
    )
    app.physics.debug = True
    app.step(4 / 60)
    row = app.window.read()[32].astype(int)
    assert set(np.nonzero(row[:, 1] > row[:, 2])[0]) == {15, 16, 47, 48}
    assert set(np.nonzero(row[:, 2] > row[:, 1])[0]) == {29, 30, 41, 42}
    app.physics.debug = False
    assert not app.window.read()[..., :3].any()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: eg.RigidBody("static"), "RigidBody.kind cannot be 'static'"),
        (lambda: eg.RigidBody(mass=0), "mass must be a finite number above 0"),
        (lambda: eg.RigidBody.many(mass=[1, -1]), "mass must be a finite number above 0"),
        (lambda: eg.Collider("cube"), "Collider.shape cannot be 'cube'"),
        (lambda: eg.Collider(mass=2), "field of RigidBody"),
        (lambda: eg.Collider(size=(1, 0)), "above 0"),
        (lambda: eg.Hinge(limits=(9, 0)), r"\(low, high\)"),
    ],
)
def test_bad_values_are_refused_at_once(make, words):
    with pytest.raises(eg.EcsglError, match=words):
        make()


@pytest.mark.parametrize(
    ("components", "words"),
    [
        (lambda: [eg.Collider()], "nothing to fit"),
        (lambda: [eg.Collider("heightfield"), CUBE], "no even, level grid"),
        (lambda: [eg.Collider("tiles"), CUBE], "no TileMap"),
        (lambda: [eg.Character(), eg.RigidBody(), CUBE], "both move it"),
    ],
)
def test_after_an_error_it_goes_on(world, physics, events, components, words):
    floor(world)
    _, t, _ = crate(world, velocity=(2, 0, 0))
    run(world, physics, 0.1)
    bad = world.spawn(*components())
    with pytest.raises(eg.EcsglError, match=f"(?i)entity {bad} .*{words}"):
        physics.step(1 / 60)
    world.despawn(bad)
    run(world, physics, 1)
    assert t.x == approx(4 / 9.81, rel=0.05)
    assert len(events) == 1


def test_a_body_with_a_nan_is_left_out_until_it_is_mended(world, physics):
    crate(world)
    for x, height in ((0, 1), (math.nan, None), (0, 1)):
        with world.query(eg.Transform) as (transforms,):
            transforms.x = x
        assert top(physics, 0) == height


def test_a_users_namesake_does_not_start_it(app):
    app.world.spawn(type("Character", (), {})())
    app.step(render=False)
    assert "ecsgl.physics" not in app.stats.systems


def test_the_loop_idles_while_all_sleep_and_wakes_for_any_change(app):
    def steps_to_rest():
        return next(n for n in range(600) if not app._expects_change() or app.step(render=False))

    world, ground = app.world, floor(app.world)
    _, _, body = crate(world)
    spawn(world, (5, 3, 0), CUBE, eg.RigidBody("kinematic"), eg.Collider())
    world.spawn(eg.Transform((-5, 0.6, 0)), CUBE, walker := eg.Character())
    for change in (
        lambda: None,
        lambda: body.apply_impulse((0, 3, 0)),
        lambda: walker.jump(3),
        lambda: setattr(app.physics, "gravity", (0, -20, 0)),
        lambda: setattr(world.get(ground, eg.Transform), "y", -2),
    ):
        change()
        assert steps_to_rest() > 20
        assert (body.velocity, walker.grounded, app.physics.asleep) == ((0, 0, 0), True, True)


@pytest.mark.parametrize("how", ["itself", "its parent", "and saved"])
def test_a_teleported_platform_flings_nothing_and_drops_its_load(world, how):
    physics, parent = eg.Physics(world), world.spawn(carrier := eg.Transform())
    shape = eg.Collider("box", (2, 1, 2))
    world.spawn(lift := eg.Transform(), eg.Parent(parent), eg.RigidBody("kinematic"), shape)
    _, crate, body = spawn(world, (0, 1, 0), eg.RigidBody(), eg.Collider("box", (1, 1, 1)))
    _, hero, *_ = spawn(world, (0.8, 1, 0.8), eg.Character(), eg.Collider("box", (0.3, 1, 0.3)))
    run(world, physics, 3)
    (carrier if how == "its parent" else lift).teleport((50, 0, 0))
    if how == "and saved":
        world.restore(world.snapshot())
    run(world, physics, 0.5)
    assert_near((crate.x, hero.x, body.velocity.x), (0, 0.8, 0), 0.01)
    assert max(crate.y, hero.y) < 0


def test_debug_lines_follow_edits_while_no_tick_runs(app):
    box = app.world.spawn(place := eg.Transform(), eg.Collider("box", size=(0.5, 0.5, 0.5)))
    face_on(app.view)
    app.physics.debug = True
    app.step()
    before = app.window.read()[..., 1] > 0
    place.x = 0.5
    assert before.any()
    assert ((app.window.read()[..., 1] > 0) == np.roll(before, 16, axis=1)).all()
    app.world.despawn(box)
    assert not app.window.read()[..., 1].any()


def test_a_name_tag_does_not_make_a_body_2d(world, physics):
    root = world.spawn(eg.Collider())
    world.spawn(eg.Parent(root), eg.Text("Bob"), eg.Label())
    world.spawn(eg.Parent(root), CUBE)
    assert top(physics, 0) == approx(0.5)


def test_a_skinned_mesh_is_fitted_where_its_joints_put_it(world, physics):
    mesh = eg.Mesh.cube()
    mesh.update(joints=[(0,)] * len(mesh.positions), weights=np.ones((len(mesh.positions), 1)))
    root = world.spawn(eg.Transform((5, 0, 0), scale=2), eg.Collider())
    armature = world.spawn(eg.Transform(scale=0.01), eg.Parent(root))
    joint = world.spawn(eg.Transform((0, 300, 0)), eg.Parent(armature))
    world.spawn(mesh, eg.Skin([joint], [np.diag([100, 100, 100, 1.0])]), eg.Parent(armature))
    assert [top(physics, x) for x in (5.9, 6.1)] == [approx(7), None]


def test_a_turned_collider_is_stretched_as_it_is_drawn(world, physics):
    parent = world.spawn(eg.Transform(scale=(4, 1, 1)))
    world.spawn(eg.Parent(parent), eg.Transform(rotation=(0, 90, 0)), CUBE, eg.Collider())
    assert (top(physics, 1.9), top(physics, 0, 0.6)) == (approx(0.5), None)


def test_a_collider_fits_again_when_a_part_gets_another_parent(world, physics):
    root = world.spawn(eg.Collider())
    arm = world.spawn(eg.Transform((0, 5, 0)), eg.Parent(root))
    part = world.spawn(CUBE, eg.Parent(root))
    assert top(physics, 0) == approx(0.5)
    world.add(part, eg.Parent(arm))
    assert top(physics, 0) == approx(5.5)


@pytest.mark.parametrize(("mesh", "solid"), [("cylinder", True), ("torus", False)])
def test_a_convex_trigger_is_not_hollow(world, physics, mesh, solid):
    zone = world.spawn(eg.Transform(scale=9), getattr(eg.Mesh, mesh)(), eg.Collider(trigger=True))
    box, *_ = crate(world, (0, 0, 0), gravity_scale=0)
    run(world, physics, 0.1)
    assert (box in physics.touching(zone)) == solid


def test_a_kinematic_child_with_a_velocity_is_carried_too(world, physics):
    cart, *_ = crate(world, (0, 0, 0), kind="kinematic", velocity=(1, 0, 0))
    load, *_ = crate(world, (0, 2, 0), kind="kinematic", velocity=(0, 0, 3))
    world.add(load, eg.Parent(cart))
    run(world, physics, 2)
    assert world.matrix(load)[:3, 3] == approx((2, 2, 6), abs=0.01)


def test_a_character_that_is_turned_to_z_up_has_an_upright_capsule(world):
    world.up = "z"
    physics = eg.Physics(world)
    world.spawn(eg.Mesh.quad(9), eg.Collider())
    world.spawn(
        pose := eg.Transform((0, 0, 2), (90, 0, 0)), eg.Mesh.cube((1, 0.8, 1.2)), eg.Character()
    )
    run(world, physics, 1)
    assert pose.z == approx(0.42, abs=0.01)


def test_a_character_at_rest_heeds_a_change_of_gravity(world, physics):
    floor(world)
    world.spawn(pose := eg.Transform((0, 3, 0)), CUBE, legs := eg.Character(gravity_scale=0))
    run(world, physics, 0.1)
    legs.gravity_scale = 1
    world.restore(world.snapshot())
    run(world, physics, 1.5)
    assert pose.y == approx(0.52, abs=0.01)
    physics.gravity = (0, 2, 0)
    run(world, physics, 1)
    assert pose.y == approx(1.52, abs=0.05)


@pytest.mark.parametrize("x", [0.6, 1.05, -0.6])
def test_what_a_character_carries_is_not_in_its_way(world, physics, x):
    floor(world)
    hero = world.spawn(pose := eg.Transform((0, 0.52, 0)), CUBE, eg.Character((2, 0, 0)))
    world.add(crate(world, (x, 0.2, 0), kind="kinematic")[0], eg.Parent(hero))
    run(world, physics, 1)
    assert pose.x == approx(2, abs=0.01)


def test_a_body_that_is_made_upright_stops_turning(world, physics):
    _, pose, body = crate(world, angular_velocity=(90, 0, 0))
    run(world, physics, 0.1)
    body.upright, before = True, pose.rotation
    run(world, physics, 0.5)
    assert pose.rotation == approx(before, abs=1e-6)


def test_all_are_asleep_whatever_else_moves_until_one_is_edited(world, physics):
    ground = floor(world)
    _, _, body = crate(world)
    world.spawn(ornament := eg.Transform(), CUBE)
    run(world, physics, 2)
    ornament.x = 1
    assert physics.asleep
    body.apply_impulse((0, 1, 0))
    assert not physics.asleep
    world.add(ground, eg.Parent(world.spawn(level := eg.Transform())))
    run(world, physics, 2)
    assert physics.asleep
    level.y = -5
    assert not physics.asleep
