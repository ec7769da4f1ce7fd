"""Lenses that distort, and the objects that annotations tell apart."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, assigned_to
from tests.never_stale.rules_views import LENS

BENT = {**LENS, "distortion": (None, (-0.3, 0.1, 0, 0), (0.2, 0, 0.02, -0.01, 0.1))}


class Lenses(Machine):
    kinds = (
        Kind(eg.Camera, BENT, make=assigned_to(eg.Camera), on_views=True),
        Kind(eg.InstanceRoot, {}, chance=0.3),
    )

    @edit(weight=3)
    def annotate(self):
        """It agrees with the world as it is, and leaves the next pictures right."""

        def root(thing):
            return next((one for one in thing.lineage() if "InstanceRoot" in one.held), thing)

        roots = {thing.number: root(thing).number for thing in self.things} | {0: 0}
        found, instances = self.window.annotations(), self.window.read("instance")
        expected = np.vectorize(roots.get)(self.window.read("entity"))
        plain = instances < 2**31
        np.testing.assert_array_equal(instances[plain], expected[plain])
        assert sum(one.area for one in found) == np.count_nonzero(instances)
