"""Any history of edits draws what a fresh app draws from the final state.

To cover a new component, write a `rules_*.py` with a subclass of `Machine`, and list it below.
An entry in its `kinds` is enough to have the component spawned, shared, replaced, removed and
assigned to; `@edit()` methods add any other way of changing it.
"""

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.never_stale.rules_lights import Lights
from tests.never_stale.rules_materials import Materials
from tests.never_stale.rules_meshes import Meshes
from tests.never_stale.rules_placement import Placement
from tests.never_stale.rules_views import Views
from tests.support import EFFORT


class Everything(Views, Lights, Materials, Meshes, Placement):
    pass


@pytest.mark.parametrize("scene", range(6 * EFFORT))
def test_any_history_of_edits_draws_what_a_fresh_app_draws(scene):
    """A run for each scene: within one, Hypothesis would replay much of its earlier histories."""
    effort = settings(max_examples=2, stateful_step_count=40, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Everything(scene), settings=effort)
