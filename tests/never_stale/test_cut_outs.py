"""A history apart: in a full mix, alpha seldom changes under a shadow that shows."""

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.never_stale.rules.placement import Placement
from tests.never_stale.rules.surfaces import CutOuts
from tests.never_stale.rules.views import Views
from tests.support import EFFORT


@pytest.mark.parametrize("scene", range(EFFORT))
def test_any_history_of_alpha_casts_what_a_fresh_app_casts(scene):
    machine = type("Mixed", (CutOuts, Views, Placement), {})
    effort = settings(max_examples=1, stateful_step_count=3, phases=[Phase.generate])
    run_state_machine_as_test(lambda: machine(scene), settings=effort)
