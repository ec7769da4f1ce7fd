"""View uniforms: the block `View` of view.glsl, with the tightest near and far planes."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ecsgl.gpu.device import Device
from ecsgl.maths.datum import Datum
from ecsgl.maths.linalg import Box, Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.culling import Span, Visibility, depth_span, least_near

MAX_HALF_FLOAT = 65504
# Shaders' `time` starts again after this, while 32 bits still hold it to half a millisecond. It is
# 1,130 turns of 2 pi as well as 7,100 seconds, so that neither `sin` nor `fract` jumps then.
TIME_PERIOD = 7100.0
_NO_RAYS, _NO_FOG = (0.0,) * 12, (0.0,) * 8


class ViewUniforms(NamedTuple):
    projection: list[float]  # As `CameraState.view_block` gives it.
    datum: Datum
    size: tuple[int, int]
    pixel_ratio: float
    has_datums: bool
    rays: tuple[float, ...] = _NO_RAYS
    fog: tuple[float, ...] = _NO_FOG
    snap: bool = False
    tile_rows: int = 0
    hud_rects: tuple[int, ...] = (0,) * 8  # The view's, and the window's.

    @property
    def z_from_depth(self) -> tuple[float, ...]:
        return tuple(self.projection[20:24])

    def block(self, time: float, *, hdr: bool) -> array[float]:
        frame = self.pixel_ratio, *self.size, time % TIME_PERIOD, MAX_HALF_FLOAT if hdr else 1
        rest = *self.rays, *self.fog, *self.datum, self.snap, self.has_datums, self.tile_rows, 0, 0
        return array("f", [*self.projection, *frame, *rest, *self.hud_rects])


def near_and_far(
    scene: RenderWorld,
    camera: CameraState,
    seen: Visibility,
    built: Callable[[Rows], Iterable[tuple[Rows, Box | None]]],
) -> Span:
    """`built(slots)` groups some whose drawables have no bounds, each with its batch's box."""
    device, bounds, spans, wild = scene.device, scene.bounds, [seen.depths], False
    if len(slots := seen.unbounded):
        known, whole = bounds.known(slots), not _is_boundless(device, camera)
        groups = [group for group in built(slots[~known]) if group[1] is not None]
        groups.append((slots[known], None))
        spans += [_span_of(device, camera, bounds.around(*one, whole=whole)) for one in groups]
        wild = bool(bounds.wild(slots).any()) or len(bounds.copies.sampled(slots)) > 0
    nears, fars = zip(*[span for span in spans if span and span[1] > 0] or [(1, 2)], strict=True)
    nearest, farthest = min(nears), max(fars)
    if wild:  # Nothing says where their vertices are, so there must be room for anywhere.
        nearest = farthest * least_near(device) * camera.perspective
        farthest *= 1e12 if _is_boundless(device, camera) else 100
    elif nearest <= farthest * least_near(device) and _is_boundless(device, camera):
        # One stray copy makes a sphere vast, and the others may still be close by.
        nearest *= least_near(device) if len(bounds.copies.among(seen.slots)) else 1
    return clip_planes(camera, nearest, farthest)


def clip_planes(camera: CameraState, nearest: float, farthest: float) -> Span:
    """A camera's own near and far, or else ones with a little room around these depths."""
    slack = 0.01 * farthest
    near = camera.near or (0.9 * nearest if camera.perspective else max(0, nearest - slack))
    if camera.far is None:
        return near, max(farthest + slack, 1.01 * near)
    return (near if camera.near else min(near, camera.far / 2)), camera.far


def _is_boundless(device: Device, camera: CameraState) -> bool:
    """Whether a far plane at any distance costs no precision."""
    return camera.perspective and device.precise_depth


def _span_of(device: Device, camera: CameraState, spheres: Floats) -> Span | None:
    depths, radii = (np.array(camera.eye) - spheres[:3].T) @ np.array(camera.axes[2]), spheres[3]
    return depth_span(depths, radii, least_near(device))
