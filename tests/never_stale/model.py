"""The state of a scene as plain data, and the fresh app that it describes."""

from collections.abc import Callable, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from unittest.mock import patch

import numpy as np

import ecsgl as eg
from ecsgl.backends.connect import connect
from ecsgl.gpu import wrappers
from ecsgl.gpu.resources.program import Program
from ecsgl.plugins.widgets.parts import WidgetPart
from ecsgl.render.batching import static_batching
from ecsgl.render.views import cull_set
from tests.support import device_of, unchecked

OUTPUTS = ("color", "depth", "entity", "label")
NO_SHORT_CUTS = {"merged": 10**9, "large": 10**9}
GONE = 10**9  # The number of no entity.


@dataclass(eq=False)
class Spec:
    """One component: the function that makes it, and its arguments, which may hold others."""

    make: Callable
    values: dict

    def __repr__(self):
        return f"{self.make.__qualname__}({self.values})"


@dataclass(eq=False)
class Kind:
    """A type of component, and the values that its fields may be made with or assigned.

    `make` stands in for the constructor, and `values(pick)` for the fields as its arguments.
    Entities may have a `shared` one in common. An entity holds one component of each `slot`, and
    starts with one by the `chance` given. Views always hold those that are `on_views`.
    It is made with at most one of its `options`, since each mix of them is another program.
    A kind may stand among another's values, alone or in a list or dict, for some object of it.
    """

    type: type
    fields: Mapping[str, tuple]
    make: Callable | None = None
    values: Callable | None = None
    chance: float = 0.1
    shared: bool = True
    on_views: bool = False
    slot: str = ""
    options: Mapping[str, tuple] = field(default_factory=dict)

    def __post_init__(self):
        self.slot = self.slot or self.type.__name__
        self.make = self.make or self.type
        self.values = self.values or self._pick_values
        self.assignable = {**self.fields, **self.options}

    def _pick_values(self, pick):
        option = [pick(self.options)] if self.options else []
        return {name: pick(self.assignable[name]) for name in [*self.fields, *option]}

    def __repr__(self):
        return f"some {self.make.__name__}"


def assigned_to(make):
    """Stands in for a constructor whose keywords are not the names of its fields."""

    def made(**values):
        one = make()
        for name, value in values.items():
            setattr(one, name, value)
        return one

    return made


@dataclass(eq=False)
class Thing:
    """One entity. `number` is the one that it has in the app under test."""

    number: int
    held: dict[str, Spec] = field(default_factory=dict)  # By slot.
    parent: "Thing | None" = None
    naming: dict[type, Spec] = field(default_factory=dict)  # Those whose values are things.

    def lineage(self):
        return [self, *(self.parent.lineage() if self.parent else ())]

    def __repr__(self):
        return f"entity {self.number}"


@dataclass(eq=False)
class Pane:
    """One window. `values` are its attributes, and `window` is the one under test."""

    window: eg.Window
    values: dict = field(default_factory=dict)
    filmed: bool = False  # Whether a texture shows its one view, which then stays.


@dataclass(eq=False, repr=False)
class Eye(Thing):
    """One view. `values` are its attributes. As a value, it stands for the view."""

    values: dict = field(default_factory=dict)
    pane: Pane | None = None


def build(value, built):
    """The real object for a value. `built` holds those of the specs that have one already."""
    if isinstance(value, Spec):
        if value not in built:
            built[value] = value.make(**build(value.values, built))
        return built[value]
    if isinstance(value, Eye):
        return built[value]
    if isinstance(value, dict):
        return {key: build(item, built) for key, item in value.items()}
    return [build(item, built) for item in value] if isinstance(value, list) else value


def specs_in(value):
    """Each spec that a value is or holds, at any depth."""
    if isinstance(value, Spec):
        return [value, *specs_in(value.values)]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [spec for item in items for spec in specs_in(item)]


@contextmanager
def thresholds(merged, large):
    """From how many entities meshes are merged, and culling takes its short cuts."""
    with (
        patch.object(static_batching, "FEWEST", merged),
        patch.multiple(cull_set, LARGE=large, _CHUNK=2, _PATIENCE=0),
    ):
        yield


@cache
def _lasting_context():
    """Mesa compiles its own routines again for each context, which would be most of the time."""
    context, windowed = connect(headless=True)
    context.release = lambda: None
    return context, windowed, wrappers.borrow(context)


_programs = {}


def _lasting_program(device, key):
    """Fresh apps share what they have compiled. The app under test compiles its own."""
    if (name := (type(key), key)) not in _programs:
        _programs[name] = Program(device, key)
        _programs[name].release = lambda: None
    _programs[name].values.clear()
    return _programs[name]


def fresh_pictures(things, eyes, panes, samples, time, depth_test=">="):
    """The outputs of each window of a new app, with its entities numbered as those under test."""
    context, windowed, gl = _lasting_context()
    context.activate()
    if len(_programs) > 400:  # Each takes a megabyte, and a long run meets thousands.
        while _programs:
            _programs.popitem()[1].gl.release()
    with (
        patch("ecsgl.app.connect", lambda *_: (context, windowed)),
        patch.multiple(wrappers, borrow=lambda _: gl, give_back=lambda *_: None),
        patch("ecsgl.render.resources.Program", _lasting_program),
        thresholds(**NO_SHORT_CUTS),
        eg.App(headless=True, samples=samples) as app,
    ):
        device, restore = device_of(unchecked(app)), device_of(app)._defaults
        device._defaults = lambda: (restore(), setattr(gl, "depth_func", depth_test))
        app.window.close()
        app._display.frame.time.set(time)  # Animated tiles go by it.
        built, entities, windows = {}, {}, {}
        for pane in panes:
            windows[pane] = window = app.add_window(pixel_ratio=pane.window.pixel_ratio)
            window.view.close()
            for name, value in pane.values.items():
                setattr(window, name, value)
        built |= {eye: windows[eye.pane].add_view() for eye in eyes}
        for thing in sorted(things, key=lambda thing: thing.number):  # Blended ties go by entity.
            entities[thing] = app.world.spawn(*build(list(thing.held.values()), built))
        for eye in eyes:
            view = built[eye]
            entities[eye] = view.entity
            app.world.add(view.entity, *build(list(eye.held.values()), built))
            for name, value in eye.values.items():
                setattr(view, name, build(value, built))
        for thing, entity in entities.items():
            for spec in thing.naming.values():
                name, named = next(iter(spec.values.items()))
                numbers = [entities.get(one, GONE) for one in named]
                app.world.add(entity, spec.make(**spec.values | {name: numbers}))
            if thing.parent:
                app.world.add(entity, eg.Parent(entities[thing.parent]))
        pictures = [outputs_of(windows[pane], app.world) for pane in panes]
    numbers = {entity: thing.number for thing, entity in entities.items()} | {0: 0}
    return [own | {"entity": np.vectorize(numbers.get)(own["entity"])} for own in pictures]


def owners_of_parts(world):
    """A widget's parts are no entities of the model, and so count as the widget."""
    return {part: parent.entity for part, (_, parent) in world.query(WidgetPart, eg.Parent)}


def outputs_of(window, world):
    outputs, owners = {what: window.read(what) for what in OUTPUTS}, owners_of_parts(world)
    return outputs | {"entity": np.vectorize(lambda e: owners.get(e, e))(outputs["entity"])}


def differences(actual, expected):
    """The pixels at which each output differs."""
    return {
        "entity": actual["entity"] != expected["entity"],
        "label": actual["label"] != expected["label"],
        "depth": ~np.isclose(actual["depth"], expected["depth"], rtol=1e-4, atol=0),
        # Near and far may differ, and with them how a clipped triangle's values are rounded.
        "color": abs(actual["color"] - expected["color"].astype(int)).max(axis=2) > 1,
    }
