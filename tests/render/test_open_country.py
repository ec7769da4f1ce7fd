"""What a wide scene needs: patches with levels of detail, and shadows that skip what casts none."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.render.views import render_view
from tests.support import unchecked

UNLIT = eg.Material(lit=False)


@pytest.mark.parametrize(("scale", "distance", "drawn"), [(1, 4, 1), (1, 16, 0), (4, 16, 1)])
def test_a_patch_has_the_detail_of_its_nearest_and_largest_copy(app, scale, distance, drawn):
    """A quad's sphere is 1.41 across, so 45 pixels at distance 1. The entity is far behind."""
    rows = eg.Instances([(0, 0, -500), (0, 0, -540)], scales=scale)
    app.world.spawn(eg.Lod((eg.Mesh.quad(), 6)), UNLIT, rows)
    app.view.camera = eg.Camera(fov=90)
    app.view.look_at((0, 0, distance - 500), (0, 0, -500))
    assert np.count_nonzero(app.window.read("entity")) == 64 * drawn


@pytest.mark.parametrize("looks", [{"casts_shadows": False}, {"alpha_mode": "additive"}])
def test_what_casts_no_shadow_moves_without_culling_any_map(app, monkeypatch, looks):
    world, material = unchecked(app).world, eg.Material(**looks)
    world.spawn(eg.DirectionalLight((0, -1, 0), shadows=True))
    world.spawn(eg.Mesh.plane(8))
    world.spawn(flame := eg.Transform((0, 3, 0)), eg.Lod((eg.Mesh.cube(), 0)), material)
    app.view.look_at((0, 2, 4))
    assert app.window.read()[32, 32, 0] == 255
    culled, cull = [], render_view.cull
    monkeypatch.setattr(render_view, "cull", lambda *a, **k: culled.append(k) or cull(*a, **k))
    flame.y += 0.1
    app.step()
    assert culled == [{"casting": False}]
    material.casts_shadows, material.alpha_mode = True, "auto"
    assert app.window.read()[32, 32, 0] == 0
