"""Enough alike entities to be merged, and enough out of sight to be culled by chunks."""

import ecsgl as eg
from tests.never_stale.machine import ROOMY, Machine, edit
from tests.never_stale.model import Kind, Thing
from tests.never_stale.rules.materials import NOISE
from tests.never_stale.rules.meshes import CORNERS, SHEETS

SMALL = Kind(eg.Texture, {"pixels": tuple(NOISE[row : row + 4, :4, :3] for row in range(20))})


class Crowds(Machine):
    def populate(self):
        super().populate()
        self.app.cache.budget = ROOMY
        for _ in range(8):
            self.join_the_crowd()
        for x in range(40):
            self.assign(self.join_the_crowd().held["Transform"], "position", (20 + x, 0, 0))

    @edit(weight=4)
    def join_the_crowd(self):
        held = {"Transform": self.new(self.kind(eg.Transform)), "Mesh": self.new(SHEETS)}
        held["Transform"].values |= {"rotation": (0, 0, 0), "scale": (0.6, 0.6, 0.6)}
        held["Mesh"].values["positions"] = CORNERS * self.dice.uniform(0.5, 1)
        if self.coin():
            held["Texture"] = self.new(SMALL)
        self.things.append(Thing(self.world.spawn(*self.real(list(held.values()))), held))
        return self.things[-1]

    @edit(weight=10)
    def move_one(self):
        if places := [
            thing.held["Transform"] for thing in self.things if "Transform" in thing.held
        ]:
            self.assign(self.pick(places), "position", (self.pick([0, 0, 0.5, 30]), 0, 0.5))

    @edit(weight=6)
    def look_elsewhere(self):
        self.assign(self.pick(self.eyes).held["pose"], "position", (self.pick([0, 0, 30]), 0, 2.5))
