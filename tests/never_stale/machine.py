"""The rules that hold for every kind of component. Each edits the app and the model alike."""

import random
from contextlib import ExitStack

import esper
import numpy as np
from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from scipy.ndimage import binary_erosion

import ecsgl as eg
from tests.interrupts import entries
from tests.never_stale import thrift
from tests.never_stale.model import (
    OUTPUTS,
    Eye,
    Kind,
    Pane,
    Spec,
    Thing,
    build,
    differences,
    fresh_pictures,
    outputs_of,
    specs_in,
    thresholds,
)
from tests.support import gl_error, unchecked

# Hypothesis's own choices favour the first and repeat themselves, and so leave most edits untried.
SEEDS = st.integers(0, 2**64)
ROOMY = 2**26
IN_SIGHT = {"position": (0, 0, 2.5), "rotation": (0, 0, 0), "near": None, "far": None, "mode": "3d"}


def edit(weight=1):
    """Marks a method as an edit, to be made this often. It makes its choices with `self.pick`."""

    def mark(method):
        method.weight = weight
        return method

    return mark


class Machine(RuleBasedStateMachine):
    """A subclass lists its components in `kinds`, and may add rules of its own."""

    kinds = ()

    def __init__(self, scene):
        super().__init__()
        self.scene = scene
        classes = reversed(type(self).__mro__)
        self.every_kind = [kind for cls in classes for kind in vars(cls).get("kinds", ())]
        self.things, self.eyes, self.views, self.panes = [], [], [], []
        self.live = {}  # The real object of each spec.
        self.kind_of = {}
        self.closing = ExitStack()
        self.sound = False  # Whether the last rule ran to its end.

    @initialize(seed=SEEDS)
    def start(self, seed):
        self.dice = random.Random(f"{self.scene} {seed}")
        self.samples, budget = self.pick([1, 1, 4]), self.pick([ROOMY, ROOMY, 0, 2000])
        self.closing.enter_context(thresholds(merged=2, large=2))
        # It is compared with a fresh app anyway.
        self.app = unchecked(eg.App(headless=True, samples=self.samples, gpu_budget=budget))
        self.closing.callback(self.app.close)
        self.world, self.window = self.app.world, self.app.window
        self.look_into(self.window)
        self.populate()
        self.keep_in_sight()

    @rule(seed=SEEDS)
    def make_edits_and_compare(self, seed):
        """Mostly one edit, since a second often redraws what the first has left stale."""
        self.dice, self.sound = random.Random(f"{seed} {self.dice.random()}"), False
        edits = self.edits()
        count = self.pick([1, 1, 1, 2, 6])
        with thrift.only_the_edited_are_built(self, strictly=count == 1):
            for method in self.dice.choices(edits, [m.weight for m in edits], k=count):
                note(method.__name__)
                method(self)
                self.pause(
                    self.pick(["none", "none", "none", "step", "update", "collect", *OUTPUTS])
                )
            self.draws_what_a_fresh_app_draws()
        self.keep_in_sight()
        thrift.nothing_new_costs_nothing(self)
        thrift.the_budget_holds(self.app)
        self.sound = True

    @classmethod
    def edits(cls):
        return [method for name in dir(cls) if hasattr(method := getattr(cls, name), "weight")]

    def keep_in_sight(self):
        """No edit can leave an empty picture stale, so the views are turned back to the scene."""
        if len(np.unique(self.window.read("entity"))) <= 3:
            for eye in self.eyes:
                for spec in eye.held.values():
                    for name in spec.values.keys() & IN_SIGHT.keys():
                        self.assign(spec, name, IN_SIGHT[name])
            self.create()
        self.app.step()

    def teardown(self):
        with self.closing:
            if self.sound:
                thrift.nothing_outlives_the_windows(self.app)

    def draws_what_a_fresh_app_draws(self):
        pictures = [outputs_of(pane.window, self.world) for pane in self.panes]
        assert gl_error(self.app) == "GL_NO_ERROR"
        state = self.things, self.eyes, self.panes, self.samples, self.app._display.frame.time.get()
        for index, fresh in enumerate(fresh_pictures(*state)):
            for what, wrong in differences(pictures[index], fresh).items():
                if wrong.any():  # Surfaces that cross can tie in depth, and either may win.
                    other = fresh_pictures(*state, depth_test=">")[index]
                    bare = fresh["entity"] == 0  # That test also hides the sky.
                    if self.samples > 1:  # A surface may cover some samples and not the centre.
                        bare = binary_erosion(bare, np.ones((3, 3)), border_value=1)
                    wrong &= differences(pictures[index], other)[what] | bare
                    places = np.argwhere(wrong).tolist()
                    assert not places, f"The {what} of window {index} differs"

    # What rules are made of.

    def pick(self, choices):
        return self.dice.choice(list(choices))

    def coin(self):
        return self.pick([False, True])

    def pause(self, how):
        if how in OUTPUTS:
            self.pick(self.panes).window.read(how)
        elif how == "collect":
            self.app.cache.collect()
        elif how != "none":
            self.app.step(render=how == "step")

    def kind(self, cls):
        return next(kind for kind in self.every_kind if kind.type is cls)

    def new(self, kind):
        spec = Spec(kind.make, {k: self.settle(k, v) for k, v in kind.values(self.pick).items()})
        self.kind_of[spec] = kind
        return spec

    def some(self, kind):
        """A new spec, or one that is or was in use."""
        known = [spec for spec, its in self.kind_of.items() if its is kind and kind.shared]
        return self.pick(known) if known and self.coin() else self.new(kind)

    def settle(self, name, value):
        """The value that is really given to a field, for one that was picked."""
        if isinstance(value, dict):
            return {key: self.settle(None, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.settle(None, item) for item in value]
        return self.some(value) if isinstance(value, Kind) else value

    def real(self, value):
        return build(value, self.live)

    def held(self):
        holders = [one.held for one in self.things + self.eyes] + [eye.values for eye in self.eyes]
        return list(dict.fromkeys(specs_in(holders)))

    def masks_are_picks(self):
        """After a read: whether it has no HUD, label or haze, which masks leave out."""
        spaces = self.window.drawing.frame.scene.keys.spaces_2d.get()
        return set(spaces) <= {"canvas"} and not self.in_use(eg.Volume)

    def in_use(self, cls):
        return [spec for spec in self.held() if self.kind_of[spec].type is cls]

    def paint(self, spec, name, region, value, editing):
        """Fill a region of an array in the model, and the whole of an open edit of it."""
        with editing as array:
            array[...] = value
        spec.values[name] = spec.values[name].copy()
        spec.values[name][region] = value

    def set_on_a_view(self, name, value):
        index, value = self.pick(range(len(self.eyes))), self.settle(name, value)
        note(f"    view.{name} = {value!r:.60}")
        self.eyes[index].values[name] = value
        setattr(self.views[index], name, self.real(value))

    def assign(self, spec, name, value):
        spec.values[name] = value = self.settle(name, value)
        note(f"    {spec.make.__name__}.{name} = {value!r:.60}")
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

    def drive(self, thing, *components):
        """Let the built-in systems act on some components for a while. The caller reads back."""
        self.world.add(thing.number, *components)
        self.app.step(0.1, render=self.coin())
        for component in components:
            self.world.remove(thing.number, type(component))
        self.app.step(0.1, render=False)  # Until a tick has moved nothing, the picture is behind.

    def outfit(self):
        """The components of a new entity, by slot."""
        kinds = [kind for kind in self.carried() if self.dice.random() < kind.chance]
        return {kind.slot: self.some(kind) for kind in kinds}

    def carried(self):
        return [kind for kind in self.every_kind if not kind.on_views]

    def create(self, plain=False):
        held = self.outfit()
        spawn = esper.create_entity if plain else self.world.spawn
        self.things.append(Thing(spawn(*self.real(list(held.values()))), held))

    def populate(self):
        for _ in range(8):
            self.create()

    def forget(self, gone):
        self.things = [thing for thing in self.things if thing not in gone]
        for thing in self.things + self.eyes:
            thing.parent = None if thing.parent in gone else thing.parent
        if not self.things:
            self.create()

    def look_into(self, window):
        self.panes.append(pane := Pane(window, {"size": (40, 32), "background": "#203040"}))
        for name, value in pane.values.items():
            setattr(window, name, value)
        self.watch_through(window.view)
        return pane

    def watch_through(self, view):
        pane = next(pane for pane in self.panes if pane.window is view.window)
        self.eyes.append(eye := Eye(view.entity, values={"viewport": view.viewport}, pane=pane))
        self.views.append(self.live.setdefault(eye, view))
        for kind in self.every_kind:
            if kind.on_views:
                self.put(eye, self.new(kind))

    # The rules.

    @edit()
    def spawn(self):
        self.create(plain=self.coin())

    @edit()
    def despawn(self):
        top = self.pick(self.things)
        self.world.despawn(top.number)
        self.forget([thing for thing in self.things if top in thing.lineage()])

    @edit()
    def delete_through_esper(self):
        thing = self.pick(self.things)
        esper.delete_entity(thing.number, immediate=self.coin())
        self.forget([thing])

    @edit(weight=0.5)
    def clear_database(self):
        esper.clear_database()
        self.things = []
        self.populate()
        for eye, view in zip(self.eyes, self.views, strict=True):
            eye.number, eye.parent = view.entity, None

    @edit(weight=2)
    def add_or_replace(self):
        spec = self.some(self.pick(self.carried()))
        self.put(self.pick(self.things), spec, plain=self.coin())

    @edit()
    def remove(self):
        thing = self.pick(self.things)
        # Two entities without a transform would tie in depth.
        placed = all("Transform" in other.held for other in self.things) and not thing.parent
        if slots := [slot for slot in thing.held if placed or slot != "Transform"]:
            self.take(thing, self.pick(slots), plain=self.coin())

    @edit(weight=14)
    def assign_a_field(self):
        held = self.held()
        idle = [spec for spec, kind in self.kind_of.items() if kind.shared]
        pool = self.pick([held, held, held, held + idle])
        spec, name = self.pick((s, name) for s in pool for name in self.kind_of[s].assignable)
        choices, old = self.kind_of[spec].assignable[name], spec.values.get(name, ...)
        self.assign(spec, name, self.pick([v for v in choices if v is not old] or choices))

    @edit()
    def interrupt_a_frame(self):
        self.assign_a_field()
        entries(self.app.step, stop_at=int(2 ** self.dice.uniform(0, 11)))

    @edit()
    def change_the_budget(self):
        self.app.cache.budget = self.pick([0, 500, ROOMY])
