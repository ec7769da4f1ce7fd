"""World matrices without an app, and who is told that they changed."""

import pickle

import esper
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.world.bridge import esper_bridge
from tests.interrupts import entries
from tests.refusal import refused


def chain(world, count, **pose):
    links = [world.spawn(eg.Transform(**pose))]
    while len(links) < count:
        links.append(world.spawn(eg.Transform(**pose), eg.Parent(links[-1])))
    return links


def test_a_matrix_goes_through_the_parents_and_follows_every_write(world):
    car = world.spawn(pose := eg.Transform((1, 0, 0), (0, 0, 90), 2))
    wheel = world.spawn(eg.Transform((3, 0, 0)), eg.Parent(world.spawn(eg.Parent(car))))
    expected = np.array([(0, -2, 0, 1), (2, 0, 0, 6), (0, 0, 2, 0), (0, 0, 0, 1)])
    assert world.matrix(wheel) == pytest.approx(expected)
    pose.x = 5
    assert world.matrix(wheel)[:3, 3] == pytest.approx((5, 6, 0))
    with world.query(eg.Transform) as (t,):
        t.position[0, 2] = 7
        assert world.matrix(wheel)[:3, 3] == pytest.approx((5, 6, 7))
    with esper_bridge.current(world.name):
        esper.remove_component(wheel, eg.Parent)
    assert world.matrix(wheel)[:3, 3] == pytest.approx((3, 0, 0))
    world.despawn(wheel)
    with refused(KeyError, str(wheel)):
        world.matrix(wheel)


def test_a_long_chain_closes_its_circle_and_no_bit_depends_on_history(world):
    links = chain(world, 360, position=(1, 0, 0), rotation=(0, 0, 1))
    assert world.matrix(links[-1]) == pytest.approx(np.eye(4), abs=1e-9)
    rng = np.random.default_rng(0)
    for link in rng.choice(links, 6):
        world.get(link, eg.Transform).rotate_x(rng.uniform(0, 90))
        world.spawn(eg.Transform(rng.random(3)), eg.Parent(link))
        world.matrix(link)
        world.get(rng.choice(links), eg.Transform).y = rng.random()
        world.matrix(link)
    twin = pickle.loads(pickle.dumps(world))
    assert all(np.array_equal(world.matrix(one), twin.matrix(one)) for one in world)
    twin.close()


def test_a_reader_hears_once_of_all_updates_since_it_last_asked(world):
    (a, b, c), (d,) = chain(world, 3), chain(world, 1)
    reader = world.transforms().reader()

    def heard():
        return [set(world.store.entity_at[slots].tolist()) - {0} for slots in reader.take()]

    assert heard() == [{a, b, c, d}] * 2
    world.get(d, eg.Transform).scale = 2
    world.transforms()
    world.get(b, eg.Transform).x = 1
    world.transforms()
    assert heard() == [{b, c, d}, {d}]
    world.transforms()
    assert heard() == [set(), set()]


def test_an_interrupted_update_is_made_again(world):
    root, _, tip = chain(world, 3, position=(1, 0, 0))

    def turn(degrees):
        world.get(root, eg.Transform).rotation = (0, 0, degrees)
        world.add(tip, eg.Parent(root + bool(degrees)))

    world.matrix(tip)
    turn(90)
    for stop in range(len(entries(lambda: world.matrix(tip)))):
        turn(0)
        assert world.matrix(tip)[:3, 3] == pytest.approx((2, 0, 0))
        turn(90)
        entries(lambda: world.matrix(tip), stop)
        assert world.matrix(tip)[:3, 3] == pytest.approx((1, 2, 0))
