"""Rows of `Instances`, and class labels."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, owners_of_parts

ARRAYS = ("positions", "rotations", "scales", "colors")


def label_of(thing):
    held = [one.held["ClassLabel"] for one in thing.lineage() if "ClassLabel" in one.held]
    return next(filter(None, (spec.values["value"] for spec in held)), 0)


class Instanced(Machine):
    def __init__(self, scene):
        super().__init__(scene)
        self.every_kind += [
            Kind(eg.Instances, {}, values=lambda pick: self.rows(), chance=0.6),
            Kind(eg.ClassLabel, {"value": (0, 1, 2, -7)}, chance=0.5, shared=False),
        ]

    def draws_what_a_fresh_app_draws(self):
        labels = self.window.read("label")
        super().draws_what_a_fresh_app_draws()
        expected = {0: 0} | {thing.number: label_of(thing) for thing in self.things}
        expected |= {part: expected[owner] for part, owner in owners_of_parts(self.world).items()}
        entities = self.window.read("entity")
        if self.masks_are_picks():
            np.testing.assert_array_equal(labels, np.vectorize(expected.get)(entities))

    def array(self, name, count):
        """No two are alike, since ties in opaque depth are unspecified."""
        rng = np.random.default_rng(self.dice.getrandbits(32))
        if name == "positions":
            return rng.uniform(-0.6, 0.6, (count, 3)) + self.pick([0, 0, 0, 30])
        if name == "scales":
            return rng.uniform(0.4, 1, (count, 3)) * rng.choice([1, self.pick([1, -1])], (count, 3))
        values = rng.uniform(0.2, 1, (count, 4))
        if name == "colors":
            values[:, 3] = self.pick([1, 1, 0.5])
        return values

    def rows(self):
        count = self.pick([0, 1, 3, 3, 6])
        given = [name for name in ARRAYS if name == "positions" or self.coin()]
        return dict.fromkeys(ARRAYS) | {name: self.array(name, count) for name in given}

    @edit(weight=5)
    def replace_the_rows(self):
        for spec in self.some_in_use():
            spec.values = self.rows()
            self.real(spec).update(**spec.values)

    @edit(weight=5)
    def assign_an_array(self):
        for spec in self.some_in_use():
            name = self.pick(ARRAYS)
            array = self.array(name, len(spec.values["positions"]))
            self.assign(spec, name, array if name == "positions" else self.pick([array, None]))

    @edit(weight=6)
    def edit_some_rows(self):
        for spec in self.some_in_use():
            name = self.pick(name for name in ARRAYS if spec.values[name] is not None)
            if count := len(spec.values[name]):
                row = self.pick(range(count))
                rows = slice(row, row + 1)
                self.paint(spec, name, rows, self.array(name, 1), self.real(spec).edit(name, rows))

    def some_in_use(self):
        specs = self.in_use(eg.Instances)
        return [self.pick(specs)] if specs else []
