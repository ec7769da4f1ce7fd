"""Extents: boxes from which a drawable's box in any pose follows, without its vertices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.lod import Lod
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, gather, grown, run_starts
from ecsgl.world.animation.pool import RunPool, expand
from ecsgl.world.asset_index import AssetIndex

Lookup = Callable[[Rows, Rows], Floats]  # By slots, and numbers of their joints or morph targets.
_BOX = np.dtype([("number", np.intp), ("centre", float, 3), ("half", float, 3)])


class Extents:
    """For each drawable that is posed, a box for each joint and one for each morph target.

    A skinned vertex lies between the places where each of its joints alone would put it, so it is
    inside the box around all the joints' boxes, each moved by its joint.
    """

    def __init__(self, drawables: AssetIndex) -> None:
        self._drawables, self._changed = drawables, drawables.changed.reader()
        self._boxes = RunPool(_BOX)
        self._spans = np.zeros((0, 2, 2), np.intp)  # By link: of its joints, and of its targets.

    def outdated(self) -> Rows:
        """Forget the drawables that have changed. Returns their slots."""
        links = self._changed.take()
        if not (len(links) and len(self._spans)):
            return NO_ROWS
        self._spans = grown(self._spans, len(self._drawables.components))
        links = links[self._spans[links, 0, 1] != 0]
        spans, self._spans[links] = self._spans[links].reshape(-1, 2).tolist(), 0
        for span in spans:
            self._boxes.free(span)
        return distinct(self._drawables.users_of(links.tolist()))

    def boxes(self, slots: Rows, palettes: Lookup, weights: Lookup | None) -> Floats:
        """(n, 2, 3), each in its entity's space. It may run users' code."""
        links = self._drawables.of[slots].astype(np.intp)
        self._spans = grown(self._spans, len(self._drawables.components))
        for link in distinct(links[self._spans[links, 0, 1] == 0]).tolist():
            meshes = _meshes(self._drawables.components[link])
            found = _joint_boxes(meshes), _target_boxes(meshes)
            self._spans[link] = [self._boxes.add(boxes) for boxes in found]
        rows, which, firsts = expand(self._spans[links, 0])
        own = gather(self._boxes.rows, rows)
        joints, centres, halves = palettes(slots[which], own["number"]), own["centre"], own["half"]
        if weights:
            shifts, swells = self._morphed(slots, links, weights)
            centres, halves = centres + gather(shifts, which), halves + gather(swells, which)
        middles = np.einsum("nab,nb->an", joints[..., :3], centres) + joints[..., 3].T
        reaches = np.einsum("nab,nb->an", abs(joints)[..., :3], halves)
        lows = np.minimum.reduceat(middles - reaches, firsts, axis=1)
        highs = np.maximum.reduceat(middles + reaches, firsts, axis=1)
        return np.stack([lows.T, highs.T], axis=1)

    def _morphed(self, slots: Rows, links: Rows, weights: Lookup) -> tuple[Floats, Floats]:
        """How far morph targets may shift each one's boxes, and swell them."""
        rows, which, firsts = expand(self._spans[links, 1])
        own = gather(self._boxes.rows, rows)
        shares = weights(slots[which], own["number"])[:, None]
        shifts = np.add.reduceat(shares * own["centre"], firsts)
        return shifts, np.add.reduceat(abs(shares) * own["half"], firsts)


def _meshes(drawable: Drawable) -> list[Mesh]:
    """Of every level of detail, and every step of a series."""
    if isinstance(drawable, Lod):
        return [mesh for level, _ in drawable.levels for mesh in _meshes(level)]
    if isinstance(drawable, Mesh) and drawable.steps:
        return list(drawable.steps)
    return drawable.meshes()


def _joint_boxes(meshes: list[Mesh]) -> NDArray[Any]:
    """Around the vertices of each joint. Number -1 stands for those that follow none."""
    numbers, points = [np.empty(0, np.intp)], [np.empty((0, 3), np.float32)]
    for mesh in meshes:
        free = mesh.positions
        if mesh.joints is not None and mesh.weights is not None:
            vertices, places = mesh.weights.nonzero()
            numbers.append(mesh.joints[vertices, places])
            points.append(free[vertices])
            free = free[~mesh.weights.any(axis=1)]
        if (box := linalg.box_of(free)) is not None:
            numbers.append(np.full(2, -1))
            points.append(box)
    joints = np.concatenate(numbers)
    order = joints.argsort(kind="stable")
    starts, ordered = run_starts(joints[order]), np.concatenate(points)[order].astype(float)
    lows, highs = (end.reduceat(ordered, starts) for end in (np.minimum, np.maximum))
    return _rows(joints[order][starts], lows, highs)


def _target_boxes(meshes: list[Mesh]) -> NDArray[Any]:
    """Around what each morph target adds to any vertex."""
    every = [mesh.morph_positions for mesh in meshes if len(mesh.positions)] or [None]
    ends = np.zeros((len(every), 2, max(0 if d is None else d.shape[1] for d in every), 3))
    for own, deltas in zip(ends, every, strict=True):
        if deltas is not None:
            own[:, : deltas.shape[1]] = deltas.min(axis=0), deltas.max(axis=0)
    return _rows(np.arange(ends.shape[2]), ends[:, 0].min(axis=0), ends[:, 1].max(axis=0))


def _rows(numbers: Rows, lows: Floats, highs: Floats) -> NDArray[Any]:
    """At least one, since `reduceat` takes no empty run."""
    if not len(numbers):
        return np.array([(-1, 0, 0)], _BOX)
    rows = np.zeros(len(numbers), _BOX)
    rows["number"], rows["centre"], rows["half"] = numbers, (lows + highs) / 2, (highs - lows) / 2
    return rows
