"""After any edit, a view that refines while idle comes to rest on what is refined afresh."""

import random

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import rule, run_state_machine_as_test

import ecsgl as eg
from tests.never_stale.machine import SEEDS, Machine, edit
from tests.never_stale.model import Kind
from tests.never_stale.rules.lights import LIGHT, Shadows
from tests.never_stale.rules.meshes import Meshes
from tests.never_stale.rules.placement import Placement
from tests.never_stale.rules.views import Views
from tests.support import EFFORT

DRAWINGS = 2


class Refined(Machine):
    kinds = (Kind(eg.AmbientLight, LIGHT, chance=0.2),)

    @edit(weight=3)
    def change_a_lens(self):
        camera = self.pick(self.views).camera
        camera.aperture, camera.focus = self.pick([0, 0.2, 0.5]), self.pick([None, 1, 3])

    @rule(seed=SEEDS)
    def make_edits_and_compare(self, seed):
        self.dice, self.sound = random.Random(f"{seed} {self.dice.random()}"), False
        self.keep_in_sight()
        self.come_to_rest()
        edits = self.edits()
        self.dice.choices(edits, [method.weight for method in edits])[0](self)
        self.come_to_rest()
        shown = self.window.read().astype(int)
        np.testing.assert_allclose(shown, self.window.read(refine=DRAWINGS), atol=1)
        self.sound = True

    def come_to_rest(self):
        for view in self.views:
            view.refine, view.window.minimized = DRAWINGS, False
        for _ in range(DRAWINGS + 1):
            self.app.step(0)


@pytest.mark.parametrize("scene", range(EFFORT))
def test_any_history_of_edits_refines_to_what_is_refined_afresh(scene):
    machine = type("Mixed", (Refined, Shadows, Views, Meshes, Placement), {})
    effort = settings(max_examples=1, stateful_step_count=8, phases=[Phase.generate])
    run_state_machine_as_test(lambda: machine(scene), settings=effort)
