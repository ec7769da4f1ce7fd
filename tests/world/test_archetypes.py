"""Archetypes: one for a set of types, freed when empty, with queries that stay right."""

import itertools
import random

import ecsgl as eg

TAGS = [type(f"Tag{number}", (), {}) for number in range(12)]


def test_the_order_of_components_makes_no_new_archetype(world):
    before = len(world.store.archetypes)
    for types in itertools.permutations([*TAGS[:3], eg.Transform]):
        world.spawn(*(cls() for cls in types))
    assert len(world.store.archetypes) == before + 1
    found = [tuple(map(type, own)) for _, own in world.query(TAGS[2], eg.Transform, TAGS[0])]
    assert found == [(TAGS[2], eg.Transform, TAGS[0])] * 24


def test_components_of_one_role_keep_their_order(world):
    mesh, compound = eg.Mesh.cube(), eg.Compound()
    for given in ((mesh, compound), (compound, mesh)):
        slot = world.store.slot_of[world.spawn(*given)]
        assert world.store.links["drawable"].at(slot).children == given


def test_tags_that_come_and_go_leave_nothing_behind(world):
    dice, tags = random.Random(0), {world.spawn(): set() for _ in range(5)}
    for step in range(1500):
        unit, tag = dice.choice(list(tags)), dice.choice(TAGS)
        world.remove(unit, tag) if tag in tags[unit] else world.add(unit, tag())
        tags[unit] ^= {tag}
        asked = TAGS[step % 7 == 0]
        assert [e for e, _ in world.query(asked)] == [e for e in tags if asked in tags[e]]
        assert len(world.store.archetypes) < 100


def test_a_loop_goes_on_while_archetypes_are_freed(world):
    units, seen = [world.spawn(TAGS[0]()) for _ in range(3)], []
    for unit, (tag,) in world.query(TAGS[0]):
        seen.append((unit, type(tag)))
        for pair in itertools.permutations(TAGS[1:], 2):
            world.despawn(world.spawn(*(cls() for cls in pair)))
    assert seen == [(unit, TAGS[0]) for unit in units]
