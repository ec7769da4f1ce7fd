"""Outlines of the labelled regions of a surface, such as the parcels of a cortex."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.mesh.compounds import Painted
from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.geometry import triangles
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.overlays import Overlay, Overlays
from ecsgl.components.scientific.palette import Palette
from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.ecs.parts import Array
from ecsgl.ecs.tracked import Setting
from ecsgl.imaging.colors import BLACK, Color, as_color
from ecsgl.maths.linalg import Box, Floats
from ecsgl.maths.rows import Rows, read_only

_ROUNDS, _REACH = 4, 0.3  # Of smoothing; and how far it may slide a point, as a part of its edge.
_INSET = 0.15  # Of a region's own line, so that it lies beside its neighbour's.
Lines = tuple[Floats, Array]  # For both sides of each border: its two ends, and the label there.


def _as_labels(label: str, value: Any) -> Array:
    labels = checks.numbers(label, value)
    with np.errstate(invalid="ignore"):
        whole = labels.astype(np.int64)
    if labels.ndim != 1 or (whole != labels).any():
        raise BadValueError(
            f"{label} must be a whole number for each vertex or face, not {brief(value)}. "
            "To outline where values pass a level, give values > level."
        )
    return read_only(whole)


def _as_ink(label: str, value: Any) -> Color | Palette:
    return value if isinstance(value, Palette) and value.channels == 1 else as_color(label, value)


class RegionOutlines(Drawable):
    """Lines on a `mesh` between its regions, `width` pixels wide at any zoom.

    `labels` has a whole number for each vertex, or with `per="face"`, for each face. `regions`
    lists those to outline; None is all. `color` is one colour, or a `Palette` that gives each its
    own. Lines between vertices are straightened within their triangles, if `smooth`.
    """

    mesh = Setting(checks.instance(Mesh), None, "geometry")
    labels = Setting(_as_labels, None, "geometry")
    per = Setting(checks.choice("vertex", "face"), "vertex", "geometry")
    regions = Setting(checks.optional(checks.several(checks.whole())), None, "geometry")
    color = Setting(_as_ink, BLACK, "geometry")
    width = Setting(checks.number(0, 1024, strict=True), 1.5, "geometry")
    smooth = Setting(checks.flag, True, "geometry")

    def __init__(
        self,
        mesh: Mesh,
        labels: Any,
        color: Any = "black",
        width: float = 1.5,
        *,
        regions: Any = None,
        per: str = "vertex",
        smooth: bool = True,
    ) -> None:
        self.mesh, self.labels = mesh, labels
        self._assign(color=color, width=width, regions=regions, per=per, smooth=smooth)
        for step in mesh.steps or (mesh,):
            self._check(step)

    @property
    def depends_on(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("time",) if self.mesh.steps else ()

    @property  # type: ignore[misc]
    def bounds(self) -> Box | None:
        return self.mesh.bounds

    @property
    def planar(self) -> bool:
        return self.mesh.planar

    def build(self, state: State) -> Drawable | None:
        steps = self.mesh.steps
        self._check(mesh := steps[min(state.time, len(steps) - 1)] if steps else self.mesh)
        points, faces = _vertex_rows(mesh), mesh.geometry.arrays["faces"]
        inset = _INSET * (own := isinstance(self.color, Palette))
        if self.per == "face":
            ends, sides = _between_faces(points, faces, self.labels, inset)
        else:
            ends, sides = _between_vertices(points, faces, self.labels, inset, smooth=self.smooth)
        kept = np.ones(sides.shape, bool) if self.regions is None else np.isin(sides, self.regions)
        if isinstance(self.color, Palette) and self.color.lookup.kind == "labels":
            kept &= np.isin(sides, [label for label, rgba in self.color.colors.items() if rgba[3]])
        kept[1] &= own | ~kept[0]
        if not kept.any():
            return None
        lines = _segments(ends[kept].reshape(-1, points.shape[1]), mesh)
        material = Material("white" if own else self.color, lit=False, line_width=self.width)
        if not own:
            return Painted(lines, material)
        return Painted(
            lines, material, overlays=Overlays(Overlay(sides[kept].repeat(2), self.color))
        )

    def _check(self, mesh: Mesh) -> None:
        geometry, per = mesh.geometry, self.per
        if geometry.corners < 3:
            raise BadValueError(f"RegionOutlines needs a mesh of triangles or quads, not {mesh}.")
        if len(self.labels) != (geometry.vertices if per == "vertex" else geometry.faces):
            raise BadValueError(
                f"RegionOutlines has {len(self.labels):,} labels, one for each {per}, but its mesh "
                f"has {geometry.vertices:,} vertices and {geometry.faces:,} faces. "
                '`per` is "vertex" or "face".'
            )

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        return super()._pieces(replace(walk, overlays=None))  # Those are for the surface.


def _vertex_rows(mesh: Mesh) -> Floats:
    """What lines take from the vertices they lie between: a position, morphs, joints' weights."""
    columns = [points := mesh.geometry.points]
    if mesh.morph_positions is not None:
        columns.append(mesh.morph_positions.reshape(len(points), -1))
    if mesh.joints is not None and mesh.weights is not None:
        columns.append(weights := np.zeros((len(points), int(mesh.joints.max()) + 1)))
        np.add.at(weights, (np.arange(len(points))[:, None], mesh.joints), mesh.weights)
    return np.hstack(columns, dtype=float)


def _segments(rows: Floats, like: Mesh) -> Mesh:
    """From such rows, two for each."""
    rig, targets = dict[str, Any](), 0
    if like.morph_positions is not None:
        targets = like.morph_positions.shape[1]
        rig["morph_positions"] = rows[:, 3 : 3 + 3 * targets].reshape(-1, targets, 3)
    if (weights := rows[:, 3 + 3 * targets :].clip(0)).size:
        rig["joints"] = (-weights).argsort(axis=1, kind="stable")[:, :8]
        rig["weights"] = np.take_along_axis(weights, rig["joints"], axis=1)
    return Mesh(rows[:, : 2 if like.planar else 3], np.arange(len(rows)).reshape(-1, 2), **rig)


def _between_faces(points: Floats, faces: Array, labels: Array, inset: float) -> Lines:
    """The edges that faces of different labels share, for each of the two."""
    welded = np.unique(points[:, :3], axis=0, return_inverse=True)[1].ravel()  # Across seams too.
    edges = np.stack([faces, np.roll(faces, -1, axis=1)], axis=2).reshape(-1, 2)
    codes = np.sort(welded[edges], axis=1) @ (len(points), 1)
    order = codes.argsort()
    pairs = np.array([order[:-1], order[1:]])[:, np.diff(codes[order]) == 0]
    owners = pairs // faces.shape[1]
    differ = labels[owners[0]] != labels[owners[1]]
    ends, owners = points[edges[pairs[:, differ]]], owners[:, differ]
    inward = points[faces[owners]].mean(axis=2, keepdims=True) - ends.mean(axis=2, keepdims=True)
    return ends + 3 * inset * inward, labels[owners]


def _between_vertices(
    points: Floats, faces: Array, labels: Array, inset: float, *, smooth: bool
) -> Lines:
    """Lines that cross the edges whose ends differ. Three regions meet inside a triangle."""
    corners = triangles(faces).astype(np.intp)
    crossed = labels[corners] != labels[np.roll(corners, -1, axis=1)]
    corners, crossed = corners[crossed.any(axis=1)], crossed[crossed.any(axis=1)]
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2)
    # Each edge runs from its lesser label to its greater, whichever triangle it is in.
    edges = np.take_along_axis(edges, labels[edges].argsort(axis=2), axis=2)
    distinct, which = np.unique(edges.reshape(-1, 2), axis=0, return_inverse=True)
    which, junction = which.reshape(-1, 3), crossed.all(axis=1)
    pairs, spokes = which[~junction][crossed[~junction]].reshape(-1, 2), which[junction]
    start, along = points[distinct[:, 0]], points[distinct[:, 1]] - points[distinct[:, 0]]
    fractions = np.full(len(start), 0.5)
    if smooth:
        fractions = _smoothed(start[:, :3], along[:, :3], pairs)
    hubs = (start + fractions[:, None] * along)[spokes].mean(axis=1).repeat(3, axis=0)
    sides = []
    for shift in (-inset, inset):
        at = start + (fractions + shift)[:, None] * along
        sides.append(np.concatenate([at[pairs], np.stack([at[spokes.ravel()], hubs], axis=1)]))
    return np.array(sides), labels[distinct[np.append(pairs[:, 0], spokes)]].T


def _smoothed(start: Floats, along: Floats, pairs: Rows) -> Floats:
    """How far along its edge each point comes nearest to its two neighbours' middle."""
    fractions, lengths = np.full(len(start), 0.5), np.einsum("ni,ni->n", along, along)
    free = (np.bincount(pairs.ravel(), minlength=len(start)) == 2) & (lengths > 0)
    for _ in range(_ROUNDS):
        at, pull = start + fractions[:, None] * along, np.zeros_like(start)
        np.add.at(pull, pairs, at[pairs[:, ::-1]] - at[pairs])
        fractions[free] += np.einsum("ni,ni->n", pull, along)[free] / lengths[free] / 3
        fractions = fractions.clip(0.5 - _REACH, 0.5 + _REACH)
    return fractions
