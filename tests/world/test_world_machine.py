"""Any mix of World calls and plain esper calls leaves what a dictionary of dictionaries holds."""

import pickle

import esper
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

import ecsgl as eg
from tests.refusal import refused
from tests.support import EFFORT

TYPES = (eg.Transform, eg.Material, eg.Hidden)
TYPE, SOME = st.sampled_from(TYPES), st.lists(st.sampled_from(TYPES), unique=True)
PICK, PLAIN = st.integers(0, 11), st.booleans()
populated = precondition(lambda self: self.model)


def entity_of(world, view):
    world.view_components(view)
    return view.entity


class WorldMachine(RuleBasedStateMachine):
    """Only some rules make the world catch up, so that changes pile up in between."""

    def __init__(self):
        super().__init__()
        self.world, self.model, self.xs, self.views, self.count = eg.World(), {}, {}, [], 0
        esper.switch_world(self.world.name)

    def teardown(self):
        try:
            self.agrees()
        finally:
            self.world.close()

    def make(self, cls):
        component = cls()
        if cls is eg.Transform:
            self.count += 1
            component.x = self.xs[component] = self.count
        return component

    def pick(self, pick):
        return list(self.model)[pick % len(self.model)]

    def parent(self, entity):
        parent = self.model[entity].get(eg.Parent)
        return parent.entity if parent and parent.entity in self.model else None

    def line(self, entity):
        return [] if entity is None else [entity, *self.line(self.parent(entity))]

    def give(self, entity, component, plain):
        (esper.add_component if plain else self.world.add)(entity, component)
        self.model[entity][type(component)] = component

    def take(self, entity, cls, plain):
        taken = (esper.remove_component if plain else self.world.remove)(entity, cls)
        assert taken is self.model[entity].pop(cls)
        return taken

    @initialize()
    def start(self):
        for _ in range(3):
            self.spawn(TYPES[:2], plain=False)

    @rule(types=SOME, plain=PLAIN)
    def spawn(self, types, plain):
        held = {cls: self.make(cls) for cls in types}
        entity = (esper.create_entity if plain else self.world.spawn)(*held.values())
        assert entity not in self.model
        self.model[entity] = held

    @rule(count=st.sampled_from([0, 1, 3, 70]))
    def spawn_batch(self, count):
        rows, shared = eg.Transform.many(position=(-1, 0)), eg.Material()
        entities = self.world.spawn_batch(count, rows, shared)
        self.world.despawn(entities[3:])
        for entity in entities[:3].tolist():
            transform = self.world.get(entity, eg.Transform)
            self.model[entity], self.xs[transform] = (
                {eg.Transform: transform, eg.Material: shared},
                -1,
            )

    @populated
    @rule(pick=PICK, cls=TYPE, plain=PLAIN)
    def add_or_replace(self, pick, cls, plain):
        self.give(self.pick(pick), self.make(cls), plain)

    @populated
    @rule(pick=PICK, cls=TYPE, plain=PLAIN)
    def remove(self, pick, cls, plain):
        if cls in self.model[entity := self.pick(pick)]:
            self.take(entity, cls, plain)

    @populated
    @rule(source=PICK, to=PICK, plain=st.tuples(PLAIN, PLAIN), then=st.none() | TYPE)
    def move_a_handle(self, source, to, plain, then):
        if eg.Transform in self.model[entity := self.pick(source)]:
            self.give(self.pick(to), self.take(entity, eg.Transform, plain[0]), plain[1])
            if then:
                self.add_or_replace(to, then, plain=False)

    @populated
    @rule(child=PICK, parent=PICK, plain=PLAIN)
    def adopt(self, child, parent, plain):
        child, parent = self.pick(child), self.pick(parent)
        if child not in self.line(parent):
            self.give(child, eg.Parent(parent), plain)
        else:
            with refused(ValueError, "own ancestor"):
                self.world.add(child, eg.Parent(parent))

    @populated
    @rule(pick=PICK)
    def despawn(self, pick):
        entity = self.pick(pick)
        self.world.despawn(entity)
        for gone in [e for e in self.model if entity in self.line(e)]:
            if transform := self.model.pop(gone).get(eg.Transform):
                with refused(RuntimeError, "despawned"):
                    transform.x = 0

    @populated
    @rule(pick=PICK, immediate=PLAIN)
    def delete(self, pick, immediate):
        esper.delete_entity(entity := self.pick(pick), immediate)
        del self.model[entity]

    @rule()
    def clear_database(self):
        esper.clear_database()
        self.model.clear()

    @rule()
    def write_by_handle(self):
        for held in self.model.values():
            if transform := held.get(eg.Transform):
                transform.x += 100
                self.xs[transform] += 100

    @rule()
    def write_in_bulk(self):
        with self.world.query(eg.Transform) as (transforms,):
            transforms.position[:, 0] += 1000
        self.xs = {transform: x + 1000 for transform, x in self.xs.items()}

    @rule()
    def attach_view(self):
        self.views.append(view := self.world.attach_view())
        self.world.get(view.entity, eg.Transform).z = 5

    @precondition(lambda self: self.views)
    @rule(how=st.integers(0, 4))
    def harm_a_view(self, how):
        entity = entity_of(self.world, self.views[0])
        [
            lambda: self.world.despawn(entity),
            lambda: esper.delete_entity(entity),
            lambda: esper.delete_entity(entity, immediate=True),
            lambda: esper.remove_component(entity, eg.Transform),
            lambda: self.world.detach_view(self.views.pop(0)),
        ][how]()

    @rule()
    def pickles(self):
        twin = pickle.loads(pickle.dumps(self.world))
        assert list(twin) == sorted(self.model)
        assert {e: t.x for e, (t,) in twin.query(eg.Transform)} == self.expected_xs()
        twin.close()

    def expected_xs(self):
        return {e: self.xs[h[eg.Transform]] for e, h in self.model.items() if eg.Transform in h}

    @rule()
    def agrees(self):
        world, store, model = self.world, self.world.store, sorted(self.model.items())
        for types in [(), TYPES[:2], *zip(TYPES)]:
            rows = [(e, tuple(map(h.get, types))) for e, h in model if h.keys() >= set(types)]
            assert list(world.query(*types)) == rows
        with world.query(eg.Transform) as (t,):
            assert dict(zip(t.entities.tolist(), t.x, strict=True)) == self.expected_xs()
        views = {entity_of(world, view): 5 for view in self.views}
        assert {e: t.z for e, (t, _) in world.query(eg.Transform, eg.Camera)} == views
        assert len(set(esper.get_entities())) == len(model) + len(self.views) == len(store.slot_of)
        for entity, held in model:
            slot, parent = store.slot_of[entity], self.parent(entity)
            assert store.links["material"].at(slot) is held.get(eg.Material)
            assert store.links["hidden"].at(slot) == held.get(eg.Hidden)
            assert store.links["parent"].at(slot) == (parent and eg.Parent(parent))
            if eg.Transform not in held:
                assert not store.table(eg.Transform).array("position")[slot].any()


TestWorld = WorldMachine.TestCase
TestWorld.settings = settings(max_examples=100 * EFFORT, stateful_step_count=30)
