"""Visibility: the entities that a view can see, their levels of detail, and their depths."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecsgl.gpu.device import Device
from ecsgl.maths.datum import FAR
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, merge
from ecsgl.render.scene.bounds import Bounds
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.cull_set import CullSet, Planes, margins

WIDEST = 1024  # The most pixels that a point, a line or an outline may reach past its vertex.
Span = tuple[float, float]


class Visibility(NamedTuple):
    slots: Rows  # Ascending.
    levels: Rows | None  # Of detail, for each of them.
    unbounded: Rows  # Those of them that are drawn wherever they are.
    depths: Span | None  # Of the rest, unless the camera has its own near and far.
    culled: int


def cull(
    scene: RenderWorld,
    among: CullSet,
    camera: CameraState,
    planes: Callable[[float], Planes],
    pixel_ratio: float,
    view: object,
    *,
    casting: bool,
) -> Visibility:
    """`planes(margin)` is the frustum, moved out by some pixels."""
    bounds, depths, unbounded = scene.bounds, None, NO_ROWS
    frustum = planes(scene.gpu.materials.widest.get() * pixel_ratio / 2)
    visible = among.find(frustum, view)
    if len(others := among.unforeseen) and not casting:
        spheres = np.vstack([bounds.spheres(others), np.ones(len(others))])
        visible = merge(visible, others[margins(planes(WIDEST * pixel_ratio), spheres) >= 0])
    if not (camera.near and camera.far):
        spheres, back = bounds.ascending_spheres(visible), camera.axes[2]
        ahead = camera.eye.dot(back) - np.einsum("i,in->n", np.array(back), spheres[:3])
        radii = spheres[3] + 1e-6 * min(camera.eye.length, FAR)
        depths = depth_span(ahead, radii, least_near(scene.device))
    if len(among.unbounded):
        unbounded = among.unbounded[np.isfinite(bounds.spheres(among.unbounded)).all(axis=0)]
        unbounded = _unless_out_of_view(bounds, unbounded, visible, frustum)
        visible = merge(visible, unbounded)
    return Visibility(visible, None, unbounded, depths, len(among.slots) - len(visible))


def least_near(device: Device) -> float:
    """How near the near plane may be, as a part of the far one's distance."""
    return 1e-6 if device.precise_depth else 1e-4


def depth_span(depths: Floats, radii: Floats, least: float) -> Span | None:
    """What spheres span. One that holds the eye is cut at `least` times its own far side."""
    backs = depths + radii
    if not (ahead := backs > 0).all():  # The frustum has room for rounding, behind the eye too.
        depths, radii, backs = depths[ahead], radii[ahead], backs[ahead]
    if not len(backs):
        return None
    return float(np.maximum(depths - radii, backs * least).min()), float(backs.max())


def _unless_out_of_view(bounds: Bounds, slots: Rows, visible: Rows, frustum: Planes) -> Rows:
    """Copies are measured whole only where their sample is not among the `visible`."""
    doubtful = slots[bounds.copies.sampled(slots)]
    if not len(doubtful := doubtful[~np.isin(doubtful, visible)]):
        return slots
    doubtful = doubtful[bounds.known(doubtful) & ~bounds.wild(doubtful)]
    spheres = np.vstack([bounds.around(doubtful), np.ones(len(doubtful))])
    return np.setdiff1d(slots, doubtful[margins(frustum, spheres) < 0])


class Graded(NamedTuple):
    """Those of some slots that have levels of detail, and all of that which no camera changes."""

    places: Rows
    centres: Floats
    radii: Floats  # Of many copies, the largest.
    spreads: Floats  # How far from the centre a copy may be.
    steps: Floats  # The least size of each level.
    least: Floats


def graded(scene: RenderWorld, slots: Rows) -> Graded | None:
    """It reads where only those with levels are."""
    keys, numbers = scene.keys, scene.keys.of[slots]
    if not len(places := keys.sizes.any(axis=1).take(numbers).nonzero()[0]):
        return None
    numbers, slots = numbers[places], slots[places]
    spheres, radii = scene.bounds.spheres(slots), scene.bounds.copy_radii(slots)
    steps = keys.sizes.T[keys.sizes.any(axis=0)].take(numbers, axis=1)
    least = keys.least_size.take(numbers)
    return Graded(places, spheres[:3], radii, spheres[3] - radii, steps, least)


def levels_of_detail(
    slots: Rows, own: Graded, camera: CameraState, pixel_ratio: float, *, casting: bool
) -> tuple[Rows, Rows]:
    """The slots that are large enough, and their levels."""
    _, _, bottom, top = camera.extent
    with np.errstate(all="ignore"):  # Turning the camera changes no size.
        sizes = own.radii * (2 * camera.size[1] / (top - bottom) / pixel_ratio)
        if camera.perspective:
            ways = own.centres - np.array(camera.eye)[:, None]
            sizes /= np.maximum(np.sqrt(np.einsum("in,in->n", ways, ways)) - own.spreads, 0)
    sizes, levels = np.fmax(sizes, 0), np.zeros(len(slots), np.intp)
    sizes[own.radii == 0] = np.inf
    levels[own.places] = (np.maximum(sizes, own.least) < own.steps).sum(axis=0)
    # What is small in a shadow map may be large on the screen.
    if casting or not len(small := own.places[sizes < own.least]):
        return slots, levels
    kept = np.ones(len(levels), bool)
    kept[small] = False
    return slots[kept], levels[kept]
