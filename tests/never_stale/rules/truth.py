"""Lenses that distort, and the objects that annotations tell apart."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, owners_of_parts

DISTORTIONS = (-0.3, 0.1, 0, 0), (0.2, 0, 0.02, -0.01, 0.1), None


class Lenses(Machine):
    kinds = (Kind(eg.InstanceRoot, {}, chance=0.3),)

    def watch_through(self, view):
        super().watch_through(view)
        self.assign(self.eyes[-1].held["Camera"], "distortion", DISTORTIONS[0])

    @edit(weight=6)
    def distort(self):
        self.assign(self.pick(self.eyes).held["Camera"], "distortion", self.pick(DISTORTIONS))

    @edit(weight=3)
    def annotate(self):
        """It agrees with the world as it is, and leaves the next pictures right."""

        def root(thing, own):
            return next((one.number for one in thing.lineage() if "InstanceRoot" in one.held), own)

        found, instances = self.window.annotations(), self.window.read("instance")
        things = {thing.number: thing for thing in self.things}
        things |= {part: things[owner] for part, owner in owners_of_parts(self.world).items()}
        roots = {number: root(thing, number) for number, thing in things.items()} | {0: 0}
        expected = np.vectorize(roots.get)(self.window.read("entity"))
        plain = (instances < 2**31) & self.masks_are_picks()
        np.testing.assert_array_equal(instances[plain], expected[plain])
        assert sum(one.area for one in found) == np.count_nonzero(instances)
