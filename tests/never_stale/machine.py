"""The rules that hold for every kind of component. Each edits the app and the model alike."""

import esper
import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

import ecsgl as eg
from tests.never_stale.model import OUTPUTS, Eye, Spec, Thing, build, fresh_pictures, one_of
from tests.support import gl_error

PAUSES = ("step", *OUTPUTS, "step", "none", "none", "update", "collect")


def edit(function):
    """Makes a rule of a method, which calls `self.draw` for its choices. A frame may follow."""

    def run(self, data):
        self.draw = data.draw
        function(self)
        self.pause(self.pick(PAUSES))

    run.__name__ = function.__name__
    return precondition(lambda self: self.things)(rule(data=st.data())(run))


class Machine(RuleBasedStateMachine):
    """A subclass lists its components in `kinds`, and may add rules of its own."""

    kinds = ()

    def __init__(self):
        super().__init__()
        classes = reversed(type(self).__mro__)
        self.every_kind = [kind for cls in classes for kind in vars(cls).get("kinds", ())]
        self.things, self.eyes, self.views = [], [], []
        self.live = {}  # The real object of each spec.
        self.kind_of = {}
        self.window_values = {"size": (40, 32), "background": "#203040"}
        self.app = None

    @initialize(data=st.data(), samples=one_of(1, 1, 4), budget=one_of(2**24, 0, 2000))
    def start(self, data, samples, budget):
        self.draw, self.samples = data.draw, samples
        self.app = eg.App(headless=True, samples=samples, gpu_budget=budget, **self.window_values)
        self.world, self.window = self.app.world, self.app.window
        self.watch_through(self.app.view)
        self.populate()
        self.app.step()

    def teardown(self):
        if self.app:
            with self.app:
                self.draws_what_a_fresh_app_draws()

    @rule()
    def draws_what_a_fresh_app_draws(self):
        actual = {what: self.window.read(what) for what in OUTPUTS}
        assert gl_error(self.app) == "GL_NO_ERROR"
        expected, numbers = fresh_pictures(self.things, self.eyes, self.window_values, self.samples)
        expected["entity"] = np.vectorize((numbers | {0: 0}).get)(expected["entity"])
        np.testing.assert_array_equal(actual["entity"], expected["entity"])
        np.testing.assert_allclose(actual["depth"], expected["depth"], rtol=1e-4)
        # Near and far may differ, and with them how a clipped triangle's values are rounded.
        np.testing.assert_allclose(actual["color"], expected["color"].astype(int), atol=1)

    # What rules are made of.

    def pick(self, choices):
        return self.draw(st.sampled_from(list(choices)))

    def pause(self, how):
        if how in OUTPUTS:
            self.window.read(how)
        elif how == "collect":
            self.app.cache.collect()
        elif how != "none":
            self.app.step(render=how == "step")

    def kind(self, cls):
        return next(kind for kind in self.every_kind if kind.type is cls)

    def new(self, kind):
        drawn = self.draw(kind.specs)
        spec = Spec(drawn.make, {k: self.settle(k, v) for k, v in drawn.values.items()})
        self.kind_of[spec] = kind
        return spec

    def some(self, kind):
        """A new spec, or one that is or was in use."""
        known = [spec for spec, its in self.kind_of.items() if its is kind and kind.shared]
        return self.pick(known) if known and self.draw(st.booleans()) else self.new(kind)

    def settle(self, name, value):
        """The value that is really given to a field, for one that was drawn."""
        return value

    def real(self, value):
        return build(value, self.live)

    def in_use(self, cls):
        held = (spec for thing in self.things for spec in thing.held.values())
        return [spec for spec in dict.fromkeys(held) if self.kind_of[spec].type is cls]

    def assign(self, spec, name, value):
        spec.values[name] = value = self.settle(name, value)
        setattr(self.real(spec), name, self.real(value))

    def put(self, thing, spec, plain=False):
        slot = self.kind_of[spec].slot
        old = thing.held.get(slot)
        if old and self.kind_of[old] is not self.kind_of[spec]:
            self.take(thing, slot, plain)
        thing.held[slot] = spec
        (esper.add_component if plain else self.world.add)(thing.number, self.real(spec))

    def take(self, thing, slot, plain=False):
        cls = type(self.real(thing.held.pop(slot)))
        (esper.remove_component if plain else self.world.remove)(thing.number, cls)

    def outfit(self):
        """The components of a new entity, by slot: always a place, and mostly a shape."""
        kinds = [self.kind(eg.Transform), self.kind(eg.Mesh), self.kind(eg.Material)]
        kinds = kinds[: self.pick([3, 3, 2, 1])]
        kinds += self.draw(st.lists(st.sampled_from(self.carried()), max_size=2))
        return {kind.slot: self.some(kind) for kind in kinds}

    def carried(self):
        return [kind for kind in self.every_kind if not kind.on_views]

    def create(self, plain=False):
        held = self.outfit()
        spawn = esper.create_entity if plain else self.world.spawn
        self.things.append(Thing(spawn(*self.real(list(held.values()))), held))

    def populate(self):
        for _ in range(4):
            self.create()

    def forget(self, gone):
        self.things = [thing for thing in self.things if thing not in gone]
        for thing in self.things + self.eyes:
            thing.parent = None if thing.parent in gone else thing.parent
        if not self.things:
            self.create()

    def watch_through(self, view):
        self.views.append(view)
        self.eyes.append(eye := Eye(view.entity, values={"viewport": view.viewport}))
        for kind in self.every_kind:
            if kind.on_views:
                self.put(eye, self.new(kind))

    # The rules.

    @edit
    def spawn(self):
        self.create(plain=self.draw(st.booleans()))

    @edit
    def despawn(self):
        top = self.pick(self.things)
        self.world.despawn(top.number)
        self.forget([thing for thing in self.things if top in thing.lineage()])

    @edit
    def delete_through_esper(self):
        thing = self.pick(self.things)
        esper.delete_entity(thing.number, immediate=self.draw(st.booleans()))
        self.forget([thing])

    @edit
    def clear_database(self):
        esper.clear_database()
        self.things = []
        self.populate()
        for eye, view in zip(self.eyes, self.views, strict=True):
            eye.number, eye.parent = view.entity, None

    @edit
    def add_or_replace(self):
        spec = self.some(self.pick(self.carried()))
        self.put(self.pick(self.things), spec, plain=self.draw(st.booleans()))

    @edit
    def remove(self):
        thing = self.pick(self.things)
        # Two entities without a transform would tie in depth.
        placed = all("Transform" in other.held for other in self.things) and not thing.parent
        if slots := [slot for slot in thing.held if placed or slot != "Transform"]:
            self.take(thing, self.pick(slots), plain=self.draw(st.booleans()))

    @edit
    def assign_fields(self):
        held = [spec for thing in self.things + self.eyes for spec in thing.held.values()]
        idle = [spec for spec, kind in self.kind_of.items() if kind.shared]
        editable = [spec for spec in held + idle if self.kind_of[spec].fields]
        for _ in range(self.pick([1, 2, 3])):
            spec = self.pick(editable)
            name, values = self.pick(self.kind_of[spec].fields.items())
            self.assign(spec, name, self.draw(values))

    @edit
    def change_the_budget(self):
        self.app.cache.budget = self.pick([0, 500, 2**24])
