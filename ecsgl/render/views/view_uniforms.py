"""View uniforms: the block `View` of view.glsl, with the tightest near and far planes."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ecsgl.gpu.device import Device
from ecsgl.maths.datum import Datum
from ecsgl.maths.linalg import Floats
from ecsgl.render.batching.batch import DrawBatch
from ecsgl.render.scene.bounds import spheres_around
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.culling import Span, depth_span, least_near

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

    @property
    def z_from_depth(self) -> tuple[float, ...]:
        return tuple(self.projection[20:24])

    def block(self, time: float, *, hdr: bool) -> array[float]:
        frame = self.pixel_ratio, *self.size, time % TIME_PERIOD, MAX_HALF_FLOAT if hdr else 1
        rest = *self.rays, *self.fog, *self.datum, self.snap, self.has_datums, 0, 0, 0
        return array("f", [*self.projection, *frame, *rest])

    def clip_from(self, datum: Datum) -> Floats:
        """The matrix from the world, counted from a datum, to clip space."""
        clip = np.reshape(self.projection[:16], (4, 4)).T
        clip[:, 3] -= clip[:, :3] @ (np.subtract(self.datum, datum) + self.projection[24:27])
        return clip


def near_and_far(
    device: Device,
    camera: CameraState,
    bounded: Span | None,
    unbounded: Iterable[tuple[DrawBatch, Floats]],
) -> Span:
    """`unbounded` has the batches whose bounds were not known, each with its entities' matrices."""
    spans, wild = [bounded], False
    for batch, matrices in unbounded:
        spans.append(_span_of(device, camera, batch, matrices))
        wild = wild or math.isinf(batch.key.reach)
    nears, fars = zip(*[span for span in spans if span and span[1] > 0] or [(1, 2)], strict=True)
    nearest, farthest = min(nears), max(fars)
    if wild:  # Nothing says where their vertices are, so there must be room for anywhere.
        nearest = farthest * least_near(device) * camera.perspective
        farthest *= 1e12 if _is_boundless(device, camera) else 100
    slack = 0.01 * farthest
    near = camera.near or (0.9 * nearest if camera.perspective else max(0, nearest - slack))
    if camera.far is None:
        return near, max(farthest + slack, 1.01 * near)
    return (near if camera.near else min(near, camera.far / 2)), camera.far


def _is_boundless(device: Device, camera: CameraState) -> bool:
    """Whether a far plane at any distance costs no precision."""
    return camera.perspective and device.precise_depth


def _span_of(
    device: Device, camera: CameraState, batch: DrawBatch, matrices: Floats
) -> Span | None:
    box, instances = batch.box, batch.key.instances
    if instances and not _is_boundless(device, camera):  # Measuring them takes time.
        box = instances.part.around(box)
    if box is None:
        return None
    matrices = matrices[np.isfinite(matrices).all(axis=(1, 2))]
    offsets, radii = spheres_around(box, matrices)
    depths = (np.array(camera.eye) - matrices[..., 3] - offsets) @ np.array(camera.axes[2])
    ahead = depths + radii > 0
    return depth_span(depths[ahead], radii[ahead], least_near(device))
