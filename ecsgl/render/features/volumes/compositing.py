"""Compositing by depth: ray-cast volumes among each other, and among translucent surfaces.

Volumes that overlap are one joint march. Surfaces are drawn in runs, from the back. A run's depths
cut the rays: the stretch behind it is cast before it is drawn, and the rest afterwards.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ecsgl.core.signals import apart, same
from ecsgl.gpu.draws import CLEAR, REPLACE, Draw, Inputs
from ecsgl.gpu.target import IdTarget, ImageTarget
from ecsgl.maths.linalg import CORNERS, Floats, transform_points
from ecsgl.maths.rows import Mask, Rows, ranges
from ecsgl.render.batching.batch_table import BLENDED, OIT, RAY_CAST, TRANSMITS
from ecsgl.render.features.volumes.joint import MAX_LAYERS, JointVolume, joint_march, medium_of
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import PassImage
from ecsgl.render.views.camera_view import CameraView
from ecsgl.shaders.fullscreen import FilesKey
from ecsgl.shaders.key import COLOR_PASS, ID_PASS

MAX_RUNS = 12  # In a picture. Beyond that, neighbours in depth share a run, and the nearest cuts.
_HOSTS = 64  # The largest volumes, which are tested for what they hold.


class Drawn(NamedTuple):
    """Instances of draws, in the order of the queue's entries."""

    places: Rows  # Among those entries.
    rows: Rows
    slots: Rows
    boxes: Floats  # In the world. They are NaN if they are not known.


class JointMarch(NamedTuple):
    places: Rows
    members: tuple[JointVolume, ...]
    box: Floats


class SurfaceRun(NamedTuple):
    phase: int
    only: Mask | None  # Of the queue's entries.
    plane: float  # Rays that miss it are cut here, since glass shows what is behind other pixels.


class DepthCut(NamedTuple):
    """At each pixel, the nearer of two values of the depth buffer."""

    depths: Any
    plane: float


def draw_among_volumes(
    frame: PassContext, image: PassImage, draw_phase: Callable[..., None]
) -> bool:
    """Draw all that is translucent, or return False if sorting is enough for that.

    `draw_phase` draws a phase, and takes `only` and `where` as a view's `draw` does.
    """
    if not (view := frame.view).queue.get().flags & RAY_CAST:
        return False
    if (plan := apart(lambda: _plan(view), same)) is None:  # New bounds alone draw nothing.
        return False
    joints, runs = plan
    cast = partial(_cast, frame, image, joints)
    before = None
    if runs:
        cuts = frame.scratch(IdTarget, image.target.size, 1).target
        stretch = frame.scratch(ImageTarget, image.target.size, 4, "f4")
        stretch.rect = image.rect
    for number, (phase, only, plane) in enumerate(runs):
        cuts.begin(image.rect, None if number else CLEAR)  # So it keeps the nearest cut so far.
        view.draw(cuts, ID_PASS, [phase], only=only, where=_is_surface)
        after = DepthCut(cuts.copy_depths(f"cut {number % 2}"), plane)
        cast(_stretch(frame, stretch, before, after))
        draw_phase(phase, only=only, where=_is_surface)
        before = after
    cast(_stretch(frame, stretch, before, None) if runs else frame.depths.so_far())
    return True


def _plan(view: CameraView) -> tuple[tuple[JointMarch, ...], tuple[SurfaceRun, ...]] | None:
    volumes, surfaces = _drawn(view, BLENDED, RAY_CAST), _drawn(view, BLENDED, 0)
    unsorted = _drawn(view, OIT, 0)
    sizes = np.nan_to_num(np.ptp(volumes.boxes, axis=1).sum(axis=1), nan=np.inf)
    hosts = np.lexsort((view.scene.entities(volumes.slots), -sizes))[:_HOSTS]
    joints = tuple(sorted(_joints(view, volumes, hosts), key=lambda joint: joint.places.max()))
    inside = np.asarray(_overlaps(volumes.boxes[hosts], surfaces.boxes).any(axis=0))
    if not (joints or inside.any() or _overlaps(volumes.boxes[hosts], unsorted.boxes).any()):
        return None
    every = np.arange(len(view.queue.get().entries))
    runs, planes = (
        [SurfaceRun(OIT, None, 0)] * bool(len(unsorted.places)),
        _glass_planes(view, surfaces),
    )
    for start, stop in _runs(surfaces.places, inside, volumes.places):
        plane = planes[surfaces.places <= stop].max(initial=0)
        runs.append(SurfaceRun(BLENDED, (every >= start) & (every <= stop), float(plane)))
    return joints, tuple(runs)


def _is_volume(draw: Draw) -> bool:
    return draw.pipeline.ray_cast


def _is_surface(draw: Draw) -> bool:
    return not draw.pipeline.ray_cast


def _drawn(view: CameraView, phase: int, flag: int) -> Drawn:
    queue = view.queue.get()
    draws = np.arange(*queue.starts[phase : phase + 2])
    draws = draws[view.table.get().rows["flags"].take(queue.rows[draws]) & RAY_CAST == flag]
    places, owners = ranges(queue.firsts[draws], queue.counts[draws])
    entries = queue.entries[places]
    slots = np.maximum(entries, ~entries).astype(np.intp)
    view.scene.bounds.track(slots)
    boxes, matrices = view.scene.bounds.outer_boxes(slots), view.scene.matrix[slots]
    middles = np.einsum("nij,nj->ni", matrices[..., :3], boxes.mean(axis=1)) + matrices[..., 3]
    halves = np.einsum("nij,nj->ni", abs(matrices[..., :3]), (boxes[:, 1] - boxes[:, 0]) / 2)
    boxes = np.stack([middles - halves, middles + halves], axis=1)
    return Drawn(places, queue.rows[draws][owners], slots, boxes)


def _overlaps(hosts: Floats, boxes: Floats) -> Mask:
    """For each pair. Bricks that only touch do not."""
    slack = 1e-5 * (hosts[:, 1] - hosts[:, 0])
    lows, highs, separate = hosts[:, 0] + slack, hosts[:, 1] - slack, np.False_
    for low, high, (starts, ends) in zip(lows.T, highs.T, boxes.T, strict=True):
        separate = separate | (low[:, None] > ends) | (high[:, None] < starts)
    return ~np.asarray(separate)


def _joints(view: CameraView, volumes: Drawn, hosts: Rows) -> Iterator[JointMarch]:
    """Each large volume, with those that it reaches through others, while there are textures."""
    overlaps = _overlaps(volumes.boxes[hosts], volumes.boxes)
    reached, specs = dict(zip(hosts.tolist(), overlaps, strict=True)), view.table.get().specs
    free = np.ones(len(volumes.places), bool)
    for host in hosts[overlaps.sum(axis=1) > 1].tolist():
        found: list[int] = []
        room, waiting = MAX_LAYERS, [host]
        for one in waiting:
            own = np.flatnonzero(free & (volumes.places == volumes.places[one]))  # Of its entity.
            layers = sum(len(medium_of(specs[row]).layers) for row in volumes.rows[own])
            if len(own) and layers <= room:
                free[own], room = False, room - layers
                found += own.tolist()
                if one in reached:
                    waiting += np.flatnonzero(free & reached[one])[:room].tolist()
        if len(found) == 1:
            free[found] = True
        elif found:  # In an order that does not turn with the camera, so that it is one program.
            found.sort(key=lambda one: (view.scene.entities(volumes.slots[[one]]).item(), one))
            slots, rows = volumes.slots[found], volumes.rows[found].tolist()
            members = tuple(
                map(
                    JointVolume,
                    slots.tolist(),
                    view.scene.matrix[slots],
                    map(specs.__getitem__, rows),
                )
            )
            yield JointMarch(volumes.places[found], members, _box(view, members))


def _box(view: CameraView, members: tuple[JointVolume, ...]) -> Floats:
    """From their batches, since a user's drawable need have no bounds."""
    corners = []
    for slot, matrix, _ in members:
        batch: Any = view.batch_of(slot)
        low, high = batch.box
        corners += list(transform_points(matrix, low + CORNERS * (high - low)))
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])


def _runs(places: Rows, inside: Mask, volumes: Rows) -> Iterator[tuple[int, int]]:
    """Their first and last entries. One ends at each volume, and around each surface inside one."""
    held = places[inside]
    places = np.unique(places)
    if len(places):
        starts = np.concatenate([[0, places[-1] + 1], held, held + 1, volumes])
        starts = np.unique(places.searchsorted(starts))
        chosen = np.linspace(0, len(starts) - 1, min(len(starts), MAX_RUNS + 1)).round().astype(int)
        for start, stop in pairwise(starts[chosen].tolist()):
            yield places[start], places[stop - 1]


def _glass_planes(view: CameraView, surfaces: Drawn) -> Floats:
    """The depth buffer's value at the centre of each that is glass, and else 0."""
    glass = view.table.get().rows["flags"].take(surfaces.rows) & TRANSMITS != 0
    camera, (a, b, c, d) = view.camera.get(), view.uniforms.get().z_from_depth
    centres = view.scene.bounds.spheres(surfaces.slots)[:3].T
    depths = np.maximum((np.array(camera.eye) - centres) @ np.array(camera.axes[2]), 1e-30)
    return np.where(glass, np.clip((a * depths + b) / (c * depths + d), 0, 1), 0)


def _stretch(
    frame: PassContext, into: PassImage, before: DepthCut | None, after: DepthCut | None
) -> Any:
    """The texture that confines rays to between two cuts. Without one, that end is open."""
    inputs = Inputs(3, REPLACE)
    opaque = frame.depths.so_far()
    before, after = before or DepthCut(opaque, 0), after or DepthCut(opaque, 1)
    depths = {"opaque": opaque, "before": before.depths, "after": after.depths}
    for name, texture in depths.items():
        inputs.textures[name] = frame.view.services.resources.as_is(texture)
    inputs.uniforms["planes"] = before.plane, after.plane
    frame.fullscreen(FilesKey(__file__, "stretch"), inputs, into)
    return into.texture


def _cast(
    frame: PassContext, image: PassImage, joints: tuple[JointMarch, ...], limits: Any
) -> None:
    """All the volumes, from the back. A joint march takes the turn of its nearest member."""
    view, renderer = frame.view, frame.view.services.renderer
    left = np.ones(len(view.queue.get().entries), bool)
    for places, *_ in joints:
        left[places] = False
    renderer.bind_texture("scene_depth", limits)
    for joint in (*joints, None):
        only = left.copy()
        only[joint.places.max() if joint else len(left) :] = False
        left &= ~only
        image.use()
        view.draw(image.target, COLOR_PASS, [BLENDED], hdr=frame.hdr, only=only, where=_is_volume)
        if joint:
            frame.fullscreen(*joint_march(view, joint.members, joint.box), image)
