"""The state of a scene as plain data, and the fresh app that it describes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from unittest.mock import patch

import ecsgl as eg
from ecsgl.backends.connect import connect
from ecsgl.gpu.device import wrap
from ecsgl.gpu.program import Program

OUTPUTS = ("color", "depth", "entity")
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
class Eye(Thing):
    """One view. `values` are its attributes."""

    values: dict = field(default_factory=dict)


def build(value, built):
    """The real object for a value. `built` holds those of the specs that have one already."""
    if isinstance(value, Spec):
        if value not in built:
            built[value] = value.make(**build(value.values, built))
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


@cache
def _lasting_context():
    """Mesa compiles its own routines again for each context, which would be most of the time."""
    context, windowed = connect(headless=True)
    context.release = lambda: None
    gl = wrap(context)
    gl.release = lambda: None
    return context, windowed, gl


_programs = {}


def _lasting_program(device, key):
    """Fresh apps share what they have compiled. The app under test compiles its own."""
    if key not in _programs:
        _programs[key] = Program(device, key)
        _programs[key].release = lambda: None
    _programs[key].values.clear()
    return _programs[key]


def fresh_pictures(things, eyes, window_values, samples):
    """Each output of a new app, and the number under test of each of its entities."""
    context, windowed, gl = _lasting_context()
    context.activate()
    with (
        patch("ecsgl.app.connect", lambda *_: (context, windowed)),
        patch("ecsgl.gpu.device.wrap", lambda context: gl),
        patch("ecsgl.systems.resources.Program", _lasting_program),
        eg.App(headless=True, samples=samples, **window_values) as app,
    ):
        built, entities = {}, {}
        for thing in sorted(things, key=lambda thing: thing.number):  # Blended ties go by entity.
            entities[thing] = app.world.spawn(*build(list(thing.held.values()), built))
        for eye in eyes:
            view = app.view if eye is eyes[0] else app.window.add_view()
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
        pictures = {what: app.window.read(what) for what in OUTPUTS}
    return pictures, {entity: thing.number for thing, entity in entities.items()}
