"""The state of a scene as plain data, and the fresh app that it describes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from hypothesis import strategies as st

import ecsgl as eg

OUTPUTS = ("color", "depth", "entity")


@dataclass(eq=False)
class Spec:
    """One component: the function that makes it, and its arguments, which may hold others."""

    make: Callable
    values: dict

    def __repr__(self):
        return f"{self.make.__qualname__}({self.values})"


@dataclass
class Kind:
    """A type of component, and the values that its fields may be made with or assigned.

    `specs` replaces the fields as the source of new ones. Entities may have a `shared` one in
    common. An entity holds one component of each `slot`; views always hold those `on_views`.
    """

    type: type
    fields: Mapping[str, st.SearchStrategy]
    specs: st.SearchStrategy | None = None
    shared: bool = True
    on_views: bool = False
    slot: str = ""

    def __post_init__(self):
        self.slot = self.slot or self.type.__name__
        if self.specs is None:
            self.specs = specs(self.type, **self.fields)


@dataclass(eq=False)
class Thing:
    """One entity. `number` is the one that it has in the app under test."""

    number: int
    held: dict[str, Spec] = field(default_factory=dict)  # By slot.
    parent: "Thing | None" = None

    def lineage(self):
        return [self, *(self.parent.lineage() if self.parent else ())]

    def __repr__(self):
        return f"entity {self.number}"


@dataclass(eq=False)
class Eye(Thing):
    """One view. `values` are its attributes."""

    values: dict = field(default_factory=dict)


def specs(make, **fields):
    return st.fixed_dictionaries(fields).map(lambda values: Spec(make, values))


def one_of(*values):
    return st.sampled_from(values)


def build(value, built):
    """The real object for a value. `built` holds those of the specs that have one already."""
    if isinstance(value, Spec):
        if value not in built:
            built[value] = value.make(**build(value.values, built))
        return built[value]
    if isinstance(value, dict):
        return {key: build(item, built) for key, item in value.items()}
    return [build(item, built) for item in value] if isinstance(value, list) else value


def fresh_pictures(things, eyes, window_values, samples):
    """Each output of a new app, and the number under test of each of its entities."""
    with eg.App(headless=True, samples=samples, **window_values) as app:
        built, entities = {}, {}
        for thing in sorted(things, key=lambda thing: thing.number):  # Blended ties go by entity.
            entities[thing] = app.world.spawn(*build(list(thing.held.values()), built))
        for eye in eyes:
            view = app.view if eye is eyes[0] else app.window.add_view()
            entities[eye] = view.entity
            app.world.add(view.entity, *build(list(eye.held.values()), built))
            for name, value in eye.values.items():
                setattr(view, name, value)
        for thing, entity in entities.items():
            if thing.parent:
                app.world.add(entity, eg.Parent(entities[thing.parent]))
        pictures = {what: app.window.read(what) for what in OUTPUTS}
    return pictures, {entity: thing.number for thing, entity in entities.items()}
