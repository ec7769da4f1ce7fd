"""Joints whose ends have no body, or are missing."""

import pytest

import ecsgl as eg
from tests.plugins.physics_support import run


def bob(world, position, *more):
    body = eg.RigidBody(gravity_scale=0), eg.Collider("box", 1)
    return world.spawn(pose := eg.Transform(position), *body, *more), pose


@pytest.mark.parametrize("end", ["bare", "child", "fixed", "own"])
def test_a_spring_wakes_and_follows_an_end_that_has_no_body(world, end):
    physics, spring = eg.Physics(world), eg.Spring(stiffness=100, damping=20)
    hook = world.spawn(hand := eg.Transform((1, 0, 0)), *[eg.Collider("box", 1)] * (end == "fixed"))
    hook = world.spawn(eg.Parent(hook)) if end == "child" else hook
    weight, pose = bob(world, (3, 0, 0))
    spring.other, owner = (weight, hook) if end == "own" else (hook, weight)
    world.add(owner, spring)
    for _ in range(240):
        physics.step(1 / 60)
        asleep = physics.asleep
    assert asleep
    hand.x = -4
    run(world, physics, 2)
    assert pose.position == pytest.approx((-2, 0, 0), abs=0.05)


def test_a_hinge_goes_with_its_frame_also_after_a_restore(world):
    physics, post = eg.Physics(world), world.spawn(frame := eg.Transform((1, 0, 0)))
    _, door = bob(world, (2, 0, 0), eg.Hinge(post, anchor=(-1, 0, 0), axis=(1, 0, 0)))
    run(world, physics, 0.1)
    frame.position, frame.rotation = (1, 2, 0), (0, 0, 90)
    start = world.snapshot()
    run(world, physics, 1)
    assert (first := door.position) == pytest.approx((1, 3, 0), abs=0.02)
    world.restore(start)
    run(world, physics, 1)
    assert door.position == first


def test_a_joint_that_could_never_act_is_refused(app):
    world = app.world
    door = world.spawn(eg.Hinge())
    with pytest.raises(eg.EcsglError, match=f"Hinge of entity {door} has no body"):
        app.step(render=False)
    bob(world, (0, 0, 0), eg.Spring(999))
    with pytest.raises(eg.EcsglError, match="entity 999, which was never spawned"):
        app.step(render=False)


def test_its_parts_may_come_in_any_order_and_go_in_play(app):
    world, door = app.world, app.world.spawn(hinge := eg.Hinge())
    late = app.system(lambda *_: world.add(door, eg.RigidBody()), late=True)
    world.add(bob(world, (5, 0, 0))[0], eg.Spring(target := world.spawn()))
    world.despawn(target)
    app.step(render=False)
    app.remove_system(late)
    world.remove(door, eg.RigidBody)
    hinge.speed = 9
    app.step(render=False)
    world.restore(world.snapshot())
    app.step(render=False)


def test_a_spring_follows_an_end_that_moves_on_a_body(world):
    physics = eg.Physics(world)
    robot = world.spawn(eg.Transform(scale=2), eg.RigidBody("kinematic"))
    hand = world.spawn(reach := eg.Transform((1, 0, 0)), eg.Parent(robot))
    _, pose = bob(world, (2, 0, 0), eg.Spring(hand, length=0, stiffness=100, damping=20))
    run(world, physics, 0.1)
    reach.y = 2
    run(world, physics, 2)
    assert pose.position == pytest.approx((2, 4, 0), abs=0.05)


@pytest.mark.parametrize("restored", [False, True])
def test_a_door_keeps_its_limits_and_its_hinge_when_locked_and_scaled(world, restored):
    physics = eg.Physics(world)
    hinge = eg.Hinge(anchor=(-0.5, 0, 0), axis=(0, 1, 0), limits=(0, 90), speed=90)
    door, pose = bob(world, (0.5, 0, 0), hinge)
    run(world, physics, 1.5)
    pose.scale = 2
    for world.get(door, eg.RigidBody).kind in ("fixed", "dynamic"):
        if restored:
            world.restore(world.snapshot())
        run(world, physics, 1)
    assert pose.right == pytest.approx((0, 0, -1), abs=0.02)
    assert pose.position == pytest.approx((0, 0, -1), abs=0.02)


def test_a_spring_keeps_its_length_as_its_other_end_gains_and_loses_a_body(world):
    physics = eg.Physics(world)
    hook = world.spawn(eg.Transform((0, 5, 0), scale=2))
    spring = eg.Spring(hook, other_anchor=(0, -0.5, 0), stiffness=20, damping=8)
    world.spawn(pose := eg.Transform((0, 2, 0)), eg.RigidBody(), spring)
    for edit in (
        lambda: 0,
        lambda: world.add(hook, eg.Collider("box", 0.1)),
        lambda: world.remove(hook, eg.Collider),
    ):
        edit()
        run(world, physics, 2)
        assert pose.y == pytest.approx(2 - 9.81 / 20, abs=0.02)


def test_a_slanted_axis_is_mirrored_with_its_entity(world):
    physics = eg.Physics(world)
    wheel, pose = bob(world, (0, 0, 0), eg.Hinge(axis=(3, 4, 0), speed=50))
    pose.scale = (-1, 1, 1)
    run(world, physics, 0.5)
    assert world.get(wheel, eg.RigidBody).angular_velocity == pytest.approx((-30, 40, 0), abs=1)
