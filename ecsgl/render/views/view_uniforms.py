"""The end of the queue step: a view's uniform block, with the tightest near and far planes."""

from __future__ import annotations

import math
from array import array

import numpy as np

from ecsgl.gpu.device import Device
from ecsgl.render.batching.batch import Group
from ecsgl.render.scene.bounds import spheres_around
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.render_view import RenderView
from ecsgl.systems.cull import depth_range, least_near

MAX_HALF_FLOAT = 65504
# Shaders' `time` starts again after this, while 32 bits still hold it to half a millisecond. It is
# 1,130 turns of 2 pi as well as 7,100 seconds, so that neither `sin` nor `fract` jumps then.
TIME_PERIOD = 7100.0
_NO_RAYS, _NO_FOG = (0.0,) * 12, (0.0,) * 8


def aim(
    scene: RenderWorld, device: Device, view: RenderView, lens: CameraState, content: object
) -> None:
    """Fill the uniform block `View`."""
    timed = view.timed or (view.passes is not None and view.passes.timed)
    fog, sky = view.lighting.fog, view.passes is not None and view.passes.sky is not None
    brightest = MAX_HALF_FLOAT if view.effects else 1
    settings: tuple[float, ...] = (
        view.pixel_ratio,
        *lens.size,
        scene.time % TIME_PERIOD if timed else 0,
        brightest,
    )
    settings += lens.rays if sky else _NO_RAYS
    settings += fog.numbers(view.background) if fog else _NO_FOG
    settings += *lens.datum, view.snap, scene.has_datums, 0, 0, 0
    inputs = (
        lens if lens.near and lens.far else view.culling.inputs,
        settings,
        view.unbounded and content,
    )
    if inputs == view.aiming.inputs:
        return
    near, far = _depth_limits(scene, device, view, lens)
    view.block = lens.view_block(near, far, zero_to_one=device.precise_depth)
    view.block += settings
    view.z_from_depth = tuple(view.block[20:24])
    view.aiming.epoch += view.draw_list.view.write(array("f", view.block))
    view.aiming.inputs = inputs


def _depth_limits(
    scene: RenderWorld, device: Device, view: RenderView, lens: CameraState
) -> tuple[float, float]:
    if lens.near and lens.far:
        return lens.near, lens.far
    spans = [
        view.depth_range,
        *(_span_of(scene, device, view, lens, key) for key in view.unbounded),
    ]
    ahead = [span for span in spans if span and span[1] > 0]
    nears, fars = zip(*ahead or [(1, 2)], strict=True)
    if any(math.isinf(group.bin.reach) for group in view.unbounded):
        # Nothing says where their vertices are, so there must be room for anywhere.
        farthest = max(fars) * (1e12 if _is_boundless(device, lens) else 100)
        nears, fars = (max(fars) * least_near(device) * lens.perspective,), (farthest,)
    slack = 0.01 * max(fars)
    near = lens.near or (0.9 * min(nears) if lens.perspective else max(0, min(nears) - slack))
    if lens.far is None:
        return near, max(max(fars) + slack, 1.01 * near)
    return (near if lens.near else min(near, lens.far / 2)), lens.far


def _is_boundless(device: Device, lens: CameraState) -> bool:
    """Whether a far plane at any distance costs no precision."""
    return lens.perspective and device.precise_depth


def _span_of(
    scene: RenderWorld, device: Device, view: RenderView, lens: CameraState, key: Group
) -> tuple[float, float] | None:
    """The depths of a group whose bounds were not known until it was built."""
    box = view.batches[key].box
    if key.bin.instances and not _is_boundless(device, lens):  # Measuring them takes time.
        box = key.bin.instances.part.around(box)
    if box is None:
        return None
    matrices = scene.matrix[view.order[slice(*view.groups[key])]]
    matrices = matrices[np.isfinite(matrices).all(axis=(1, 2))]
    offsets, radii = spheres_around(box, matrices)
    depths = (np.array(lens.eye) - matrices[..., 3] - offsets) @ np.array(lens.axes[2])
    ahead = depths + radii > 0
    return depth_range(depths[ahead], radii[ahead], least_near(device))
