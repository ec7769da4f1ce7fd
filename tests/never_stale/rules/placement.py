"""Transforms, tints, hiding and the hierarchy, one at a time and in bulk."""

import itertools

import esper
import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, Spec, Thing

COLORS = ("red", "white", "#40c080", "#3060ff80", "#ffff0040", "#ff00ff00")
POSITIONS = (
    (0, 0, 0),
    (0.6, 0.3, 0.4),
    (-0.6, 0.2, -0.5),
    (0, -0.6, 0.8),
    (0.3, -0.3, -0.3),
    (-0.4, -0.3, 0),
    (4, 0, 0),
)
ROTATIONS = ((0, 0, 0), (20, 35, 0), (0, 180, 0), (-50, 0, 70))
SCALES = ((1, 1, 1), (1.6, 0.7, 1.2), (-1, 1, 1), (0.6, 0.6, 0.6))

TRANSFORM = {"position": POSITIONS, "rotation": ROTATIONS, "scale": SCALES}


class Placement(Machine):
    kinds = (
        Kind(eg.Transform, TRANSFORM, chance=1, shared=False),
        Kind(eg.Tint, {"color": COLORS}, chance=0.4, shared=False),
        Kind(eg.Hidden, {}, chance=0.04),
        Kind(eg.Name, {}, values=lambda pick: {"text": pick("ab")}),
    )

    def __init__(self, scene):
        super().__init__(scene)
        self._nudges = map(np.random.default_rng, itertools.count())

    def settle(self, name, value):
        """No two positions are alike, since ties in opaque depth are unspecified."""
        if name == "position":
            return tuple((value + next(self._nudges).uniform(-0.2, 0.2, 3)).tolist())
        return super().settle(name, value)

    def populate(self):
        super().populate()
        for child in self.things[-4:]:
            self.link(child, self.pick(self.things))

    def link(self, child, parent):
        if child not in parent.lineage() and ("Transform" in child.held or child in self.eyes):
            child.parent = parent
            self.pick([self.world.add, esper.add_component])(child.number, eg.Parent(parent.number))

    @edit()
    def spawn_batch(self):
        held = {slot: spec for slot, spec in self.outfit().items() if self.kind_of[spec].shared}
        places = [self.new(self.kind(eg.Transform)) for _ in range(self.pick([1, 3]))]
        many = eg.Transform.many(**{k: [p.values[k] for p in places] for k in TRANSFORM})
        entities = self.world.spawn_batch(len(places), many, *self.real(list(held.values())))
        for entity, place in zip(entities.tolist(), places, strict=True):
            self.live[place] = self.world.get(entity, eg.Transform)
            self.things.append(Thing(entity, held | {"Transform": place}))

    @edit()
    def spawn_and_despawn_a_crowd(self):
        """The tables grow, and their slots are freed in another order."""
        crowd = self.world.spawn_batch(self.pick([5, 600]), eg.Transform(), eg.Mesh.quad(0.1))
        self.pause(self.pick(["none", "step"]))
        self.world.despawn(crowd)

    @edit()
    def write_in_bulk(self):
        kind = self.kind(self.pick([eg.Transform, eg.Tint]))
        name, values = self.pick(kind.fields.items())
        by_number = {thing.number: thing for thing in self.things}
        with self.world.query(kind.type) as (batch,):
            in_place = self.coin()
            column = getattr(batch, name) if in_place else getattr(batch, name).copy()
            for row, entity in enumerate(batch.entities.tolist()):
                if entity in by_number and self.coin():  # A widget's parts are not ours.
                    value = self.settle(name, self.pick(values))
                    by_number[entity].held[kind.slot].values[name] = value
                    column[row] = getattr(self.real(Spec(kind.type, {name: value})), name)
            if not in_place:
                setattr(batch, name, column)
            self.pause(self.pick(["none", "color"]))

    @edit()
    def adopt(self):
        self.link(self.pick(self.things + self.eyes), self.pick(self.things))

    @edit()
    def disown(self):
        if children := [thing for thing in self.things + self.eyes if thing.parent]:
            child = self.pick(children)
            child.parent = None
            self.pick([self.world.remove, esper.remove_component])(child.number, eg.Parent)
