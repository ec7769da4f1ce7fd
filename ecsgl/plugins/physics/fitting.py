"""Fitting: from what an entity draws to the shapes of its collider."""

from __future__ import annotations

import itertools
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg
from ecsgl.plugins.physics import shapes, tiles
from ecsgl.plugins.physics.components import Character, Collider, RigidBody
from ecsgl.plugins.physics.poses import ORIGIN, Ancestry, Floats, Pose
from ecsgl.plugins.physics.shapes import SubShape
from ecsgl.plugins.physics.space import Space
from ecsgl.toolkit import Internal, errors, posed_positions

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
_HALVES, _NO_FACES = np.array([(0, 1, 2), (2, 3, 0)]), np.zeros((0, 3), int)


class Figure(NamedTuple):
    """The triangles of one drawable."""

    points: Floats
    faces: NDArray[Any]
    source: Any
    digest: int


class Fitter:
    """Fits colliders as the world stands. Entities that share a drawable share the work."""

    def __init__(self, tree: Ancestry, up: eg.Vec3) -> None:
        self._tree, self._world, self._up = tree, tree.world, up
        self._figures: dict[eg.Drawable, Figure] = {}
        self._parts: dict[tuple[Any, ...], list[SubShape]] = {}
        self._outlines: dict[tuple[Any, ...], eg.Drawable] = {}

    def planar(self, entity: int) -> bool:
        """Whether it is 2D, by the first of its family that shows it."""
        for one in self._tree.family(entity, _ON_SCREEN):
            collider = self._world.get(one, Collider, None)
            if collider and len(collider.size or ()) > 1:
                return len(collider.size or ()) == 2
            if drawn := self._drawn(one, collider):
                return is_planar(drawn[0])
        return self._world.has(entity, eg.TiledObject)

    def members(self, entity: int, collider: Collider, planar: bool) -> list[tuple[int, Figure]]:
        """What a collider is fitted to. A descendant with physics of its own is left out."""
        if collider.size and collider.shape in ("auto", "box", "sphere", "capsule"):
            return []
        family = self._tree.family(entity, APART) if collider.mesh is None else [entity]
        drawn = [(one, self._drawn(one, collider if one == entity else None)) for one in family]
        found = [(e, self._figure(d)) for e, own in drawn for d in own if is_planar(d) == planar]
        if not (found := [(one, figure) for one, figure in found if len(figure.points)]):
            owner = "Collider" if self._world.has(entity, Collider) else "Character"
            raise errors.StateError(
                f"The {owner} of entity {entity} has nothing to fit. Give that entity a "
                f"{'2D' if planar else '3D'} drawable, or a Collider('box', size=...)."
            )
        return found

    def parts(
        self,
        entity: int,
        collider: Collider,
        members: list[tuple[int, Figure]],
        space: Space,
        scale: eg.Vec3,
        motion: str,
    ) -> list[SubShape]:
        """`motion` is "fixed", "kinematic", "dynamic" or "character". Each instance has its own."""
        if not space.planar and (rows := self._world.get(entity, eg.Instances, None)) is not None:
            places = [Pose(scale=scale).then(row) for row in _poses(rows)]
        else:
            places = [Pose(scale=scale)]
        figures = [self._placed(entity, one, figure) for one, figure in members]
        placed = tuple((figure.digest, pose) for figure, pose in figures)
        up = 1 if space.planar else self._upright(entity if motion == "character" else None)
        asked = collider.shape, collider.size, collider.center, collider.trigger
        found = []
        for place in places:
            if not (place.sound and all(place.scale[: 2 if space.planar else 3])):
                continue
            if (key := (*asked, space, motion, placed, up, place.scale)) not in self._parts:
                try:
                    self._parts[key] = self._fit(collider, figures, space, place.scale, motion, up)
                except errors.BadValueError as error:
                    raise errors.StateError(f"The Collider of entity {entity} {error}") from None
            frame = space.isometry(place)
            found += [part._replace(pose=frame * part.pose) for part in self._parts[key]]
        return found

    def _placed(self, entity: int, member: int, figure: Figure) -> tuple[Figure, Pose]:
        """In the space of `entity`. A skinned mesh is where its joints put it."""
        world, pose = self._world, self._tree.pose(member, entity)
        skin = world.get(member, eg.Skin, None)
        meshes = figure.source.meshes() if skin and len(figure.faces) else ()
        if skin is None or all(mesh.joints is None for mesh in meshes):
            return figure, pose
        there = [joint in world for joint in skin.joints]
        own, *joints = world.matrix([entity, *itertools.compress(skin.joints, there)])
        palette = np.tile(np.eye(4), (len(there), 1, 1))
        palette[there, :3] = skin.binds[there]
        palette[there] = np.reshape(joints, (-1, 4, 4)) @ palette[there]
        palette = (np.linalg.pinv(np.nan_to_num(own)) @ palette)[:, :3]
        points = np.vstack(
            [
                pose.points(_points(mesh.positions))
                if mesh.joints is None
                else posed_positions(mesh, palette, None, _points(mesh.positions))
                for mesh in meshes
            ]
        )
        digest = zlib.crc32(points.tobytes(), figure.digest)
        return figure._replace(points=points.astype(float), digest=digest), ORIGIN

    def _upright(self, entity: int | None) -> int:
        """Which of an entity's own axes is nearest to the world's up."""
        return int(np.abs(self._tree.pose(entity).rotation.inverse().apply(self._up)).argmax())

    def _fit(
        self,
        collider: Collider,
        figures: list[tuple[Figure, Pose]],
        space: Space,
        scale: eg.Vec3,
        motion: str,
        up: int,
    ) -> list[SubShape]:
        shape, factor = collider.shape, np.array(scale) / space.unit
        maps = [(f.source, pose) for f, pose in figures if isinstance(f.source, eg.TileMap)]
        if shape == "tiles" or (shape == "auto" and maps):
            if not maps:
                raise errors.BadValueError("has the shape 'tiles', but no TileMap.")
            whole = Pose(scale=scale).then(Pose(collider.center or ORIGIN.position))
            return [part for one, at in maps for part in tiles.parts(one, whole.then(at), space)]
        points, faces = _joined(figures)
        if collider.size or collider.center is not None:
            low, high = points.min(axis=0), points.max(axis=0)
            points = points - (middle := (low + high) / 2)
            if collider.size:
                points *= np.resize(collider.size, 3) / np.where(high > low, high - low, 1)
            points += middle if collider.center is None else np.array(collider.center)
        if shape == "auto":
            shape = _suited(figures, points * factor, space.planar, motion)
            if shape == "mesh" and collider.trigger and shapes.is_convex(points, faces):
                shape = "hull"  # A mesh is hollow, and would lose what is wholly inside it.
        return shapes.make(shape, points * factor, faces, space.planar, up)

    def _drawn(self, entity: int, collider: Collider | None) -> list[Any]:
        if collider and collider.mesh is not None:
            return [collider.mesh]
        if (thing := self._world.get(entity, eg.TiledObject, None)) and (
            outlines := [self._outline(shape) for shape in thing.shapes if _is_extended(shape)]
        ):
            return outlines
        return [c for c in self._world.components(entity) if isinstance(c, eg.Drawable | eg.Sprite)]

    def _outline(self, shape: eg.TileShape) -> eg.Drawable:
        if (key := (shape.kind, shape.points)) not in self._outlines:
            kind = eg.Polyline if shape.kind == "polyline" else eg.Polygon
            self._outlines[key] = kind(shape.points)
        return self._outlines[key]

    def _figure(self, drawn: Any) -> Figure:
        if isinstance(drawn, eg.Sprite):
            return _figure(drawn)
        if drawn not in self._figures:
            self._figures[drawn] = _figure(drawn)
        return self._figures[drawn]


_ON_SCREEN = (eg.Label, eg.Hud, Internal)
UNFITTED = (eg.Instances, eg.Emitter, eg.Billboard, *_ON_SCREEN)
APART = (Collider, RigidBody, Character, *UNFITTED)


def is_planar(drawn: Any) -> bool:
    return isinstance(drawn, eg.Sprite) or bool(drawn.planar)


def digest(rows: eg.Instances | None) -> int:
    arrays = () if rows is None else (rows.positions, rows.rotations, rows.scales)
    return zlib.crc32(b"".join(array.tobytes() for array in arrays if array is not None))


def _is_extended(shape: eg.TileShape) -> bool:
    """Tiled also has points, and rectangles of no size."""
    return len(set(shape.points)) > (1 if shape.kind == "polyline" else 2)


def _figure(drawn: Any) -> Figure:
    more = type(drawn).__name__.encode()
    if isinstance(drawn, eg.Sprite):
        points, faces = (_SQUARE - (*drawn.anchor, 0)) * (*drawn.extent, 0), _HALVES
    elif isinstance(drawn, eg.TileMap | eg.Text | eg.GLDrawable | eg.Volume):
        low, high = np.zeros((2, 3)) if drawn.bounds is None else drawn.bounds
        points, faces = (_CORNERS + 0.5) * (high - low) + low, _NO_FACES
        more += tiles.content(drawn) if isinstance(drawn, eg.TileMap) else b""
    else:
        own = [Figure(_points(m.positions), _triangles(m.faces), m, 0) for m in drawn.meshes()]
        points, faces = _joined([(one, ORIGIN) for one in own]) if own else (_SQUARE[:0], _NO_FACES)
    return Figure(points, faces, drawn, zlib.crc32(points.tobytes() + faces.tobytes() + more))


def _points(positions: NDArray[Any]) -> Floats:
    return np.pad(positions.astype(float), ((0, 0), (0, 3 - positions.shape[1])))


def _triangles(faces: Any) -> NDArray[Any]:
    if faces is None or faces.shape[1] < 3:
        return _NO_FACES
    return np.vstack([faces[:, [0, at - 1, at]] for at in range(2, faces.shape[1])]).astype(int)


def _joined(figures: list[tuple[Figure, Pose]]) -> tuple[Floats, NDArray[Any]]:
    if not figures:
        return _CORNERS, _NO_FACES
    points = [one.points if pose is ORIGIN else pose.points(one.points) for one, pose in figures]
    starts = itertools.accumulate(map(len, points), initial=0)
    faces = [one.faces + start for (one, _), start in zip(figures, starts, strict=False)]
    return np.concatenate(points), np.concatenate(faces)


def _suited(figures: list[tuple[Figure, Pose]], points: Floats, planar: bool, motion: str) -> str:
    """The simplest shape that is true to the points. What forces move has to be convex."""
    if motion == "character":
        return "box" if planar else "capsule"
    low, high = points.min(axis=0), points.max(axis=0)
    half = (high - low) / 2
    away = abs(points - low - half)
    sides = half[:2] if planar else half
    if planar and len(figures) == 1 and isinstance(figures[0][0].source, eg.Circle):
        return "sphere"
    if np.allclose(away, half, 1e-5, 1e-9) and len(np.unique(points > low + half, axis=0)) >= 2 ** (
        np.count_nonzero(half)
    ):
        return "box"
    radii = np.linalg.norm(away, axis=1)
    if len(points) > 40 and radii.min() > 0.99 * radii.max() and sides.min() > 0.95 * radii.max():
        return "sphere"
    if motion == "dynamic" or not any(len(figure.faces) for figure, _ in figures):
        return "hull"
    return "mesh"


def _poses(rows: eg.Instances) -> list[Pose]:
    count = len(rows.positions)
    turns = np.broadcast_to((0, 0, 0, 1) if rows.rotations is None else rows.rotations, (count, 4))
    scales = np.broadcast_to(1 if rows.scales is None else rows.scales, (count, 3))
    arrays = (array.astype(float).tolist() for array in (rows.positions, turns, scales))
    return [
        Pose(eg.Vec3.of(p), eg.Quat.of(q), eg.Vec3.of(s)) for p, q, s in zip(*arrays, strict=True)
    ]
