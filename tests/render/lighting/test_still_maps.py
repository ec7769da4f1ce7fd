"""The coarse map of a wide ground adds no shadow of what stands on it."""

import pytest

import ecsgl as eg


@pytest.mark.parametrize("count", [1, 8])
def test_no_ghost_lies_beyond_the_fine_map_and_the_ground_still_casts(app, count):
    world, sensors = app.world, app.add_sensors(count, size=(32, 32))
    world.spawn(eg.DirectionalLight((0, -1, 0), shadows=True, shadow_size=256))
    world.spawn(eg.Mesh.plane(150))
    world.spawn(eg.Mesh.cube(2), eg.Transform((0, 2, 0)))
    cellar = eg.Material(casts_shadows=False)
    world.spawn(eg.Mesh.plane(20), cellar, eg.Transform((40, -20, 0)))
    for view in sensors.views:
        view.camera = eg.Camera.orthographic(8)
        view.look_at((0, 9, 0), (0, 0, 0), up=(0, 0, -1))
    assert (sensors.read()[..., 0] == 255).all()
    sensors.views[0].look_at((40, -9, 0), (40, -20, 0), up=(0, 0, -1))
    assert not sensors.read()[0, ..., 0].any()
