"""Making a texture disturbs no unit that a draw relies on, however many units the driver has."""

import pytest

import ecsgl as eg
from ecsgl.gpu.resources.program import UNITS
from tests.support import device_of, face_on, unchecked, unlit


@pytest.mark.parametrize("units", [16, 32, 48, 80, 192])
def test_new_textures_are_bound_clear_of_all_others(app, units):
    device = device_of(app)
    device.gl.default_texture_unit = units - 1  # As moderngl chooses it.
    device.reset_state()
    assert device.gl.default_texture_unit in set(range(16, 48)) - set(UNITS.values())


def test_the_first_order_of_particles_leaves_that_of_rows_bound(app):
    world, card = unchecked(app).world, (eg.Mesh.quad(), unlit(alpha_mode="blend"))
    world.spawn(*card, eg.Instances([(0, 0, 0), (0, 0, 1)]))
    world.spawn(*card, eg.Transform((3, 3, 0)), eg.Emitter(100, size=0.2, speed=0.1))
    face_on(app.view, 8)
    app.step(0.1, render=False)
    assert app.window.pick(32, 32).position.z == pytest.approx(1, abs=1e-3)
