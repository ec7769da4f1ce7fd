"""A table of cameras follows the rules of a single one."""

import numpy as np
import pytest

from ecsgl.maths.vectors import X, Y, Z, frame_of
from ecsgl.render.tiles.cameras import Cameras, Seen, axes_of, cull
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.culling import depth_span
from ecsgl.render.views.view_uniforms import clip_planes

TILES, EACH, MARGIN, LEAST = 40, 12, 3, 1e-3


@pytest.mark.parametrize("perspective", [True, False])
@pytest.mark.parametrize(("near", "far"), [(None, None), (0.5, None), (None, 1.5), (0.5, 4)])
def test_axes_culling_and_clip_planes_are_those_of_each_camera(perspective, near, far):
    random = np.random.default_rng(0)
    eyes, bases = random.normal(size=(TILES, 3)), random.normal(size=(TILES, 3, 3))
    bases[0], bases[1, :, 1] = 0, bases[1, :, 2]  # Two that have no frame.
    extents = random.uniform(0.3, 1.5, (TILES, 4)) * (-1, 1, -1, 1)
    tiles = np.arange(TILES).repeat(EACH)
    spheres = np.vstack([random.normal(0, 2, (3, len(tiles))), random.random(len(tiles))])
    with np.errstate(all="ignore"):
        table = Cameras(eyes.T, axes_of(bases), perspective, extents.T, (32, 24), near, far)
        seen, *planes = cull(table, Seen(tiles, np.arange(len(tiles))), spheres, MARGIN, LEAST)
    for tile in range(TILES):
        axes = frame_of(*bases[tile, :, 2], *bases[tile, :, 1]) or (X, Y, Z)
        assert np.allclose(table.axes[..., tile], axes)
        one = CameraState(eyes[tile], axes, perspective, extents[tile], (32, 24), near, far)
        own = np.flatnonzero(tiles == tile)
        own = own[(one.planes(MARGIN) @ np.vstack([spheres[:, own], [1] * EACH]) >= 0).all(axis=0)]
        assert seen.slots[seen.tiles == tile].tolist() == own.tolist()
        span = depth_span((eyes[tile] - spheres[:3, own].T) @ axes[2], spheres[3, own], LEAST)
        expected = clip_planes(one, *span or (1, 2))
        assert np.array(planes)[:, tile] == pytest.approx(expected, rel=1e-4, abs=1e-5)
