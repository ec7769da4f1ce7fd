"""Any history of edits draws what a fresh app draws from the final state.

To cover a new component, write a subclass of `Machine` in `rules/`, and list it below.
An entry in its `kinds` is enough to have the component spawned, shared, replaced, removed and
assigned to; `@edit()` methods add any other way of changing it.
"""

import random

import esper
import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

import ecsgl as eg
from ecsgl.components.spatial.hierarchy import ValueComponent
from ecsgl.ecs.columns import Column
from ecsgl.ecs.tracked import Tracked
from tests.never_stale.rules.compounds import Compounds
from tests.never_stale.rules.crowds import Crowds
from tests.never_stale.rules.data import Data, Media
from tests.never_stale.rules.instances import Instanced
from tests.never_stale.rules.kit import Facing, Kit
from tests.never_stale.rules.lights import Daylight, Lamps, Lights, Shadows, Surroundings
from tests.never_stale.rules.lobes import Glass, Lobes
from tests.never_stale.rules.materials import Materials
from tests.never_stale.rules.meshes import Meshes
from tests.never_stale.rules.physics import Bodies
from tests.never_stale.rules.placement import Placement
from tests.never_stale.rules.points import Points
from tests.never_stale.rules.poses import Poses
from tests.never_stale.rules.shaders import Cards, Effects, Shaders
from tests.never_stale.rules.states import States
from tests.never_stale.rules.surfaces import Modes, Physical
from tests.never_stale.rules.truth import Lenses
from tests.never_stale.rules.two_d import Planar
from tests.never_stale.rules.views import Screens, Views
from tests.never_stale.rules.widgets import Widgets
from tests.support import EFFORT

ALWAYS = (Views, Materials, Meshes, Placement)
# A history takes a few families, whose entities can then share programs. Compiling is the cost.
MIXES = [
    (Lights,),
    (States, Data),
    (States, Compounds),
    (Modes, Effects, Cards),
    (Physical, Surroundings),
    (Shaders, Shadows),
    (Planar,),
    (Instanced,),
    (Crowds,),
    (Screens, Kit),
    (Lamps,),
    (Glass, Shadows),
    (Lobes,),
    (Lenses,),
    (Points,),
    (Media,),
    (Widgets,),
    (Bodies,),
]
FAMILIES = [*dict.fromkeys(family for mix in MIXES for family in mix), Facing, Daylight]
MIXES += [random.Random(n).sample(FAMILIES, 4) for n in range(len(MIXES) * (EFFORT - 1))]
REFUSED = {
    Instanced: {Data, Media, Cards},  # Of a volume, or of a drawable with its own GL.
    Cards: {Planar, Widgets},  # On the HUD.
    Facing: {Data, Media, Planar, Widgets},  # A volume, or what is 2D.
}
MIXES = [mix for mix in MIXES if all(REFUSED.get(one, set()).isdisjoint(mix) for one in mix)]


@pytest.mark.parametrize(
    ("scene", "mix"),
    list(enumerate(MIXES)),
    ids=["-".join(family.__name__ for family in mix) for mix in MIXES],
)
def test_any_history_of_edits_draws_what_a_fresh_app_draws(scene, mix):
    """A run for each scene: within one, Hypothesis would replay much of its earlier histories."""
    machine = type("Mixed", (*mix, *ALWAYS), {})
    steps = 18 if EFFORT == 1 else 30
    effort = settings(max_examples=1, stateful_step_count=steps, phases=[Phase.generate])
    run_state_machine_as_test(lambda: machine(scene), settings=effort)


class Rigged(Poses, Shadows, Views, Placement):
    """Apart from `Meshes`, among which few would have both rigging and a pose."""


@pytest.mark.parametrize("scene", range(EFFORT))
def test_any_history_of_poses_draws_what_a_fresh_app_draws(scene):
    effort = settings(max_examples=1, stateful_step_count=24, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Rigged(scene), settings=effort)


def test_the_rules_reach_every_public_component(monkeypatch):
    """Each edit is made, with nothing drawn, and the types that come up are noted."""
    seen = set()

    def look(*_, **__):
        seen.update(cls for own in esper._entities.values() for cls in own)

    monkeypatch.setattr(eg.App, "step", look)
    monkeypatch.setattr("tests.never_stale.machine.note", look)
    for families in [(Rigged,), *((family, *ALWAYS) for family in FAMILIES)]:
        machine = type("Undrawn", families, {"pause": look, "keep_in_sight": look})(scene=0)
        with machine.closing:
            machine.start(seed=0)
            own = [method for method in machine.edits() if method in vars(families[0]).values()]
            for method in machine.edits() + own * 20:
                method(machine)
                seen.update(type(eye.values.get("camera2d")) for eye in machine.eyes)
            for kind in machine.every_kind * 6:
                machine.real(machine.new(kind))
        seen.update(map(type, machine.live.values()))
    seen.update(cls.__base__ for cls in list(seen) if cls.__module__.startswith("tests."))
    public = [getattr(eg, name) for name in eg.__all__]
    components = {
        c
        for c in public
        if isinstance(c, type) and issubclass(c, Tracked | Column | ValueComponent)
    }
    assert len(components) > 50
    seen |= {eg.PanZoom, eg.TileGrid}  # One only heeds the mouse, and one is a field of tile maps.
    assert components - seen == {eg.Unsaved, eg.Sound, eg.Speaker}  # No picture depends on those.
