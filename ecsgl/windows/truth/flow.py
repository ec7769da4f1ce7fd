"""Optical flow: the point that each pixel sees is traced back, and projected as it was then."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.rigging import posed_positions
from ecsgl.components.spatial.camera import UNPLACED
from ecsgl.components.spatial.upright import up_of
from ecsgl.components.two_d.spaces import Parallax
from ecsgl.maths import linalg
from ecsgl.maths.lens import Lens, from_pixels, lens_of, to_pixels
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.scene.batch_keys import SPACES
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.camera_view import CameraView
from ecsgl.windows.truth.history import SceneMoment
from ecsgl.world.particles.pool import ParticlePool

Ids = NDArray[np.uint32]
Eye = tuple[CameraState, Lens | None]


class Flow:
    """From one moment to another, which the scene is at. Points are (n, 3), in 64 bits."""

    def __init__(self, scene: RenderWorld, then: SceneMoment, now: SceneMoment) -> None:
        self._scene, self._then, self._now = scene, then, now
        self._vertices = lru_cache(None)(self._find_vertices)

    def of(self, views: Sequence[CameraView], ids: Ids, depths: Floats) -> NDArray[np.float32]:
        """From a window's ids and depths."""
        flow = np.zeros((*depths.shape, 2), np.float32)
        with np.errstate(all="ignore"):
            self._trace(np.flatnonzero(np.bincount(ids[..., 2][ids[..., 0] != 0])))
            for view in views:
                x, y, width, height = view.settings.rect.get()
                own = np.s_[y : y + height, x : x + width]
                flow[own] = self._of_view(view, ids[own].reshape(-1, 4), depths[own].ravel())
        return flow

    def _trace(self, slots: Rows) -> None:
        """Note, by slot, how those in sight have changed. What is new has stood still."""
        then, now, keys = self._then, self._now, self._scene.keys
        count = len(now.entities)
        self._moved, self._reshaped = np.zeros((2, count), bool)
        self._spaces, self._inverses = np.zeros(count, np.intp), np.zeros((count, 3, 3))
        self._spaces[slots] = keys.space[keys.of.raw[slots]]
        slots = slots[then.holds(slots, now)]
        slots = slots[np.isfinite(then.origins[slots] + then.bases[slots].sum(axis=2)).all(axis=1)]
        own = now.rows.links[slots] != 0
        for runs in now.poses:
            own |= runs.spans[slots, 1] != 0
        if now.shapes.values is not then.shapes.values:
            links = now.shapes.links[slots].tolist()
            shapes = (
                np.fromiter(map(id, map(m.shapes.values.get, links)), int) for m in (then, now)
            )
            own |= np.not_equal(*shapes)
        self._reshaped[slots[own]] = True
        own |= (then.origins[slots] != now.origins[slots]).any(axis=1)
        own |= (then.bases[slots] != now.bases[slots]).any(axis=(1, 2))
        self._moved[slots[own]] = True
        self._inverses[slots[own]] = np.linalg.pinv(now.bases[slots[own]], 1e-12)

    def _each(self, role: str, links: NDArray[Any], value: Callable[[Any], Any]) -> Any:
        """A value for each pixel, from the component that it has a link to."""
        links, which = np.unique(links, return_inverse=True)
        components = self._scene.assets[role].components
        return np.array([value(components[link]) for link in links.tolist()])[which]

    def _of_view(self, view: CameraView, ids: Ids, depths: Floats) -> Floats:
        size = view.settings.rect.get()[2:]
        flow, spaces = np.zeros((len(ids), 2)), np.where(ids[:, 0], self._spaces[ids[:, 2]], -1)
        eyes = self._eyes(view)
        own = (spaces == 0).nonzero()[0]
        offsets = _offsets(eyes[1], own, depths[own])
        flow[own] = _between(eyes, self._before(view, eyes, ids[own], offsets), offsets)
        if len(own := (spaces < 0).nonzero()[0]) and view.has_sky and eyes[1][0].perspective:
            ways = _offsets(eyes[1], own, np.ones(len(own)))
            flow[own] = _between(eyes, ways, ways)
        if len(own := (spaces == SPACES.index("canvas")).nonzero()[0]):
            now = view.settings.camera_state_2d()
            eyes = (self._then.cameras_2d.get(view.settings, now), None), (now, None)
            offsets = _offsets(eyes[1], own, now.eye.z - self._now.origins[ids[own, 2], 2])
            drifts = self._each("space", self._scene.spaces[ids[own, 2]], _drift)
            before = self._before(view, eyes, ids[own], offsets - drifts * now.eye)
            flow[own] = _between(eyes, before + drifts * eyes[0][0].eye, offsets)
        return flow.reshape(*size[::-1], 2)

    def _eyes(self, view: CameraView) -> tuple[Eye, Eye]:
        then, now, size = self._then, self._now, view.settings.rect.get()[2:]
        slot = self._scene.store.slot_of[view.settings.tag.entity]

        def eye(moment: SceneMoment) -> Eye:
            camera = moment.cameras.at(slot)
            state, lens = CameraState.of(camera, moment, slot, size), view.lens.get()  # type: ignore[arg-type]
            if camera is not now.cameras.at(slot):
                bent, limit = camera.distorts, self._scene.device.max_size
                lens = lens_of(camera.distortion, state.extent, size, limit) if bent else None
            return state, lens

        placed = then.holds(slot, now) and (then.origins[slot] != UNPLACED[0]).any()
        return eye(then if placed else now), eye(now)

    def _before(self, view: CameraView, eyes: tuple[Eye, Eye], ids: Ids, offsets: Floats) -> Floats:
        """Where points were from the eye that was, given where they are from the one that is."""
        then, now, eye, old_eye = self._then, self._now, eyes[1][0].eye, eyes[0][0].eye
        before, turning = (
            offsets + (eye - old_eye),
            self._scene.assets["billboard"].of[ids[:, 2]] != 0,
        )
        if turning.any():
            before[turning] = self._of_billboards(view, eyes, ids[turning], offsets[turning])
        if len(moved := (self._moved[ids[:, 2]] & ~turning).nonzero()[0]):
            ids, slots = ids[moved], ids[moved, 2].astype(np.intp)
            points = _times(self._inverses[slots], offsets[moved] - (now.origins[slots] - eye))
            for slot, own in _by_value(slots, self._reshaped[slots]):
                points[own] = self._within(view, slot, ids[own], points[own])
            before[moved] = _times(then.bases[slots], points) + (then.origins[slots] - old_eye)
        return before

    def _of_billboards(
        self, view: CameraView, eyes: tuple[Eye, Eye], ids: Ids, offsets: Floats
    ) -> Floats:
        """Each one's pivot goes back as any point does, and the rest turns about that."""
        scene, now, slots = self._scene, self._now, ids[:, 2].astype(np.intp)
        upright = self._each(
            "billboard", scene.assets["billboard"].of[slots], attrgetter("upright")
        )
        pivots = np.zeros_like(offsets)  # In the entity's space.
        for slot, own in _by_value(slots, ids[:, 3] != 0):
            pivots[own] = scene.component("instances", slot).positions[ids[own, 3] - 1]

        def placed(camera: CameraState, bases: Floats, origins: Floats) -> tuple[Floats, Floats]:
            starts = _times(bases, pivots) + (origins - camera.eye)
            sides = np.linalg.norm(bases, axis=1, keepdims=True)
            return starts, _facing(camera, starts, upright, up_of(scene.store.world)) * sides

        bases, origins = now.bases[slots], now.origins[slots]
        starts, turns = placed(eyes[1][0], bases, origins)
        arms = np.einsum("nij,ni->nj", turns, offsets - starts) / (turns**2).sum(axis=1).clip(1e-99)
        for slot, own in _by_value(slots, self._reshaped[slots]):
            faceless = ids[own] | np.array([0, 2**32 - 1, 0, 0], np.uint32)
            old = self._within(view, slot, faceless, pivots[own])
            if not getattr(scene.assets["instances"].at(slot), "feed", None):
                arms[own] = self._within(view, slot, ids[own], pivots[own] + arms[own]) - old
            pivots[own] = old
        moved = self._moved[slots]
        bases[moved], origins[moved] = (
            self._then.bases[slots[moved]],
            self._then.origins[slots[moved]],
        )
        starts, turns = placed(eyes[0][0], bases, origins)
        return starts + _times(turns, arms)

    def _within(self, view: CameraView, slot: int, ids: Ids, points: Floats) -> Floats:
        """Where some points of an entity were, in its own space."""
        rows, instances = ids[:, 3].astype(np.intp) - 1, self._scene.assets["instances"].at(slot)
        if instances and instances.feed:
            return self._of_particles(slot, instances.feed.serial, rows, points)
        old, new = self._then.rows.at(slot), self._now.rows.at(slot)
        if not (new and old and len(old["positions"])):
            return points if new else self._on_surface(view, slot, ids[:, 1], points)
        kinds, which = np.unique(rows, return_inverse=True)
        then, now = _row_matrices(old, kinds), _row_matrices(new, kinds)
        fresh = (kinds >= len(old["positions"])) | ~np.isfinite(then).all(axis=(1, 2))
        then[fresh] = now[fresh]
        points = _times(np.linalg.pinv(now[..., :3], 1e-12)[which], points - now[which, :, 3])
        points = self._on_surface(view, slot, ids[:, 1], points)
        return _times(then[which, :, :3], points) + then[which, :, 3]

    def _of_particles(self, slot: int, serial: int, rows: Rows, points: Floats) -> Floats:
        """They keep no rows, but their velocities are known. They do not move with the emitter."""
        then, now, moment = self._then, self._now, ParticlePool.shown_in(self._scene.store)
        chosen = moment.swarm.roster.serials == serial
        ways = moment.velocities(moment.living(chosen)[rows]) * (now.time - then.time)
        offsets = points @ now.bases[slot].T + (now.origins[slot] - then.origins[slot]) - ways
        return offsets @ np.linalg.pinv(then.bases[slot]).T  # type: ignore[no-any-return]

    def _on_surface(self, view: CameraView, slot: int, faces: Ids, points: Floats) -> Floats:
        """Each point goes back as the corners of its face do."""
        shape, first = self._now.shapes.at(slot), 0
        if shape and not view.state.get().cutting_plane:
            meshes = [shape[0]]
        else:
            meshes = [piece.mesh for piece in getattr(view.batch_of(slot), "pieces", ())]
        for mesh in meshes:  # Faces are numbered on through a drawable's pieces.
            geometry = mesh.geometry
            own = (faces >= first) & (faces < first + geometry.faces)
            if own.any() and (vertices := self._vertices(slot, mesh)):
                rows = faces[own] - first
                rows = rows if geometry.order is None else geometry.order[rows]
                corners = geometry.arrays["faces"][rows] if geometry.corners > 1 else rows[:, None]
                points[own] += _shifts(*vertices, corners, points[own])
            first += geometry.faces
        return points

    def _find_vertices(self, slot: int, mesh: Any) -> tuple[Floats, Floats] | None:
        """As they are, and the way back to where they were. None if that is no way."""
        then, now = self._then, self._now
        rest = old = mesh.geometry.arrays["positions"]
        if (shape := then.shapes.at(slot)) and shape[0] is mesh and shape[1].shape == rest.shape:
            old = shape[1]
        posed: Any = [runs.at(slot) for runs in now.poses] or [None, None]
        poses = [runs.at(slot) for runs in then.poses] or posed, posed
        if np.array_equal(old, rest) and all(map(np.array_equal, *poses)):
            return None
        old, new = (
            np.pad(posed_positions(mesh, joints, weights, own), ((0, 0), (0, 3 - own.shape[1])))
            for (joints, weights), own in zip(poses, (old, rest), strict=True)
        )
        return new.astype(float), np.nan_to_num(old - new.astype(float))


def _drift(space: Any) -> tuple[float, ...]:
    return (*space.offset, 0) if isinstance(space, Parallax) else (0, 0, 0)


def _facing(camera: CameraState, offsets: Floats, upright: Any, up: Any) -> Floats:
    """The axes of billboards as columns, as in billboards/glsl/facing.glsl."""
    right, _, back = axes = np.array(camera.axes)
    level = np.cross(up, -offsets if camera.perspective else back)
    level = linalg.normalized(np.where(level.any(axis=-1, keepdims=True), level, right))
    standing = np.stack(np.broadcast_arrays(level, up, np.cross(level, up)), axis=-1)
    return np.where(upright[:, None, None], standing, axes.T)


def _between(eyes: tuple[Eye, Eye], before: Floats, offsets: Floats) -> Floats:
    return _pixels(eyes[1], offsets) - _pixels(eyes[0], before)


def _offsets(eye: Eye, pixels: Rows, depths: Floats) -> Floats:
    """From the eye, to what some pixels see. Those are numbered row by row."""
    camera, lens = eye
    rays = (lens.rays if lens else _rays(camera.extent, camera.size)).reshape(2, -1)[:, pixels]
    x, y = rays * depths if camera.perspective else rays
    return np.einsum("in,ij->nj", np.array([x, y, -depths]), np.array(camera.axes))  # type: ignore[no-any-return]


@lru_cache(2)
def _rays(extent: Any, size: tuple[int, int]) -> Floats:
    rows, columns = np.indices(size[::-1]) + 0.5
    return from_pixels(columns, rows, extent, size)


def _pixels(eye: Eye, offsets: Floats) -> Floats:
    """NaN for what is behind it."""
    camera, lens = eye
    x, y, z = np.einsum("ij,nj->in", np.array(camera.axes), offsets)
    if camera.perspective:
        x, y = np.array([x, y]) / np.where(z < 0, -z, np.nan)
    return (lens.project(x, y) if lens else to_pixels((x, y), camera.extent, camera.size)).T


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("nij,nj->ni", matrices, vectors)  # type: ignore[no-any-return]


def _by_value(values: Rows, chosen: NDArray[np.bool_]) -> Iterator[tuple[int, Rows]]:
    """Each value that the chosen places have, with those places."""
    places = chosen.nonzero()[0]
    places = places[values[places].argsort()]
    kinds, starts = np.unique(values[places], return_index=True)
    return zip(kinds.tolist(), np.split(places, starts[1:]), strict=False)


def _row_matrices(arrays: dict[str, Any], rows: Rows) -> Floats:
    matrices = np.tile(linalg.IDENTITY, (len(rows), 1, 1))
    own = {name: one.take(rows, 0, mode="clip") for name, one in arrays.items() if one is not None}
    if "rotations" in own:
        matrices[..., :3] = linalg.rotation_matrices(own["rotations"].astype(float))
    if "scales" in own:
        matrices[..., :3] *= own["scales"][:, None]
    matrices[..., 3] = own["positions"]
    return matrices


def _shifts(vertices: Floats, ways: Floats, corners: Rows, points: Floats) -> Floats:
    """The vertices' ways, interpolated at a point on each of some points, lines or faces."""
    last = corners.shape[1] - 1
    triangles = corners[:, [0, min(1, last), min(2, last)]]
    weights = _barycentric(vertices[triangles], points)
    if last == 3 and (other := weights[:, 1] < 0).any():  # The second half of a quad.
        triangles[other] = corners[other][:, [0, 2, 3]]
        weights[other] = _barycentric(vertices[triangles[other]], points[other])
    return np.einsum("nc,nci->ni", weights, ways[triangles])  # type: ignore[no-any-return]


def _barycentric(triangles: Floats, points: Floats) -> Floats:
    """By least squares, a little damped, so that a triangle may be a line or a point."""
    edges = triangles[:, 1:] - triangles[:, :1]
    (a, b), (_, d) = np.einsum("nik,njk->ijn", edges, edges)
    p, q = _times(edges, points - triangles[:, 0]).T
    damping = 1e-10 * (a + d) + 1e-100
    a, d = a + damping, d + damping
    u, v = np.array([d * p - b * q, a * q - b * p]) / (a * d - b * b)
    return np.column_stack([1 - u - v, u, v])
