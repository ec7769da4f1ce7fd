"""Antialiased 2D shapes. They are white: colour them with a `Tint` or a `Material`.

Each is a mesh whose vertices carry three vec4s for the vertex shader. `c` is the way to move the
vertex by a pixel, to make room for the soft edge; the kind of shape; and a number that it uses.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.ecs.pool import Packed, Pool, Pooled
from ecsgl.ecs.tracked import Setting
from ecsgl.maths.datum import as_positions
from ecsgl.maths.linalg import Floats, normalized
from ecsgl.maths.rows import Rows, read_only
from ecsgl.maths.vectors import Vec2

_POLYGON, _BOX, _SEGMENT = range(3)
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_LONGEST_MITRE = 3
_BOXES = Pool(4)  # Width, height, radius and stroke.
_NUMBERS, _ALONE = _BOXES.numbers, _BOXES.alone
_NOTHING = Mesh(np.zeros((0, 2)), np.zeros((0, 3), int))
_sides = checks.by_axis(checks.not_negative)


class Shape(Drawable):
    """Shapes that are equal are drawn together; scale them by their transforms."""

    planar = True

    @property
    def batch_key(self) -> Drawable:
        return self._variant(State(), 1)[0]

    def build(self, state: State) -> Drawable:
        if not len(getattr(self, "points", [0])):
            return _NOTHING
        positions, faces, *values = self._outline()
        a, b, c = (np.broadcast_to(np.asarray(v, float), (len(positions), 4)) for v in values)
        low, size = positions.min(axis=0), np.ptp(positions, axis=0)
        uvs = (0, 1) + (1, -1) * (positions - low) / np.where(size > 0, size, 1)
        mesh = Mesh(positions, faces, uvs=uvs, attributes={"a_": a, "b_": b, "c_": c}).batch_key
        twin = _twins.get(mesh)
        if twin is None:
            twin = _twins[mesh] = (_Line if c[0, 2] == _SEGMENT and len(faces) > 2 else _Outline)(
                mesh
            )
        return twin

    def _outline(self) -> tuple[Any, ...]:
        """Positions, faces, a, b and c."""
        raise NotImplementedError


class _Outline(Drawable):
    planar, crosses = True, False

    def __init__(self, mesh: Drawable) -> None:
        self._mesh, self.bounds = mesh, mesh.bounds

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        return self._mesh._pieces(replace(walk, figure="shape", crosses=self.crosses))


class _Line(_Outline):
    """It has segments that are not neighbours."""

    crosses = True


_twins: weakref.WeakValueDictionary[Drawable, _Outline] = weakref.WeakValueDictionary()


def _box(half: Any, radius: float, stroke: float | None) -> tuple[Any, ...]:
    c = np.hstack([_CORNERS, np.tile((_BOX, 0), (4, 1))])
    return _CORNERS * half, [(0, 1, 2), (2, 3, 0)], (*half, min(radius, *half), stroke or 0), 0, c


def _as_size(label: str, value: Any) -> Vec2:
    return Vec2.of(_sides(label, value))


class _Box(Shape, Pooled):
    _pool = _BOXES

    def _variant(self, state: State, memory: int) -> tuple[Drawable, ...]:
        _ALONE[self._row] = False  # An edit has to drop what is built.
        return super()._variant(state, memory)


class Rectangle(_Box):
    """Centred, with corners of `radius`. With `stroke`, only a border that wide.

    `size` is (width, height).
    """

    size = Packed(_as_size, None, "geometry", 0, Vec2)
    radius = Packed(checks.not_negative, 0.0, "geometry", 2)
    stroke = Packed(checks.optional(checks.positive), None, "geometry", 3)

    def __init__(self, size: Any, radius: float = 0.0, *, stroke: float | None = None) -> None:
        self.size, self.radius, self.stroke = size, radius, stroke
        if not np.iterable(size) and self.radius > self.size.x / 2:
            raise BadValueError(
                f"A square of side {self.size.x:g} cannot have corners of radius {self.radius:g}. "
                f"For a width and a height, write Rectangle(({self.size.x:g}, {self.radius:g}))."
            )

    def __setattr__(self, name: str, value: Any) -> None:
        """The commonest edit is quick: two plain numbers, for one that is alone."""
        if name == "size" and type(value) is tuple and len(value) == 2 and (sole := self._sole):
            x, y = value
            row, ref = sole
            if (  # A float compares quickest with a float, and an int with a small int.
                _ALONE[row]
                and (0.0 <= x < 1e300 if type(x) is float else type(x) is int and 0 <= x < 10**9)
                and (0.0 <= y < 1e300 if type(y) is float else type(y) is int and 0 <= y < 10**9)
            ):
                row *= 4
                try:
                    if x != _NUMBERS[row] or y != _NUMBERS[row + 1]:
                        _NUMBERS[row], _NUMBERS[row + 1] = x, y
                        if (watcher := ref()) is not None:
                            watcher.notice(self, self, "geometry")
                except BaseException:
                    super().__setattr__(name, value)
                    self._changed("geometry")
                    raise
                return
        super().__setattr__(name, value)

    def _outline(self) -> tuple[Any, ...]:
        return _box(self.size / 2, self.radius, self.stroke)


class Circle(_Box):
    """With `stroke`, only a ring that wide, inside its edge.

    It is centred, and its `radius` is in units of the 2D world.
    """

    radius = Packed(checks.not_negative, None, "geometry", 2)
    stroke = Packed(checks.optional(checks.positive), None, "geometry", 3)

    def __init__(self, radius: float, *, stroke: float | None = None) -> None:
        self.radius, self.stroke = radius, stroke

    def _outline(self) -> tuple[Any, ...]:
        return _box((self.radius, self.radius), self.radius, self.stroke)


def box_numbers(rows: Rows) -> Floats:
    """For rows of the pool: the half size, the radius of the corners, and the stroke or 0."""
    numbers = np.ascontiguousarray(_BOXES.read(rows).T)
    sides, radii = numbers[:2], numbers[2]
    sides /= 2
    np.copyto(sides, radii, where=np.isnan(sides))  # A circle has no size.
    np.fmax(numbers[2:], 0, out=numbers[2:])
    np.minimum(radii, np.minimum(*sides), out=radii)
    return numbers.T


def _as_points(label: str, value: Any) -> Floats:
    points = checks.numbers(label, value)
    if points.shape in ((0,), (0, 2)):
        return read_only(np.zeros((0, 2)))
    if points.ndim != 2 or points.shape[1] != 2:
        raise BadValueError(f"{label} must be a list of (x, y), not {brief(value)}.")
    checks.all_finite(label, checks.as_float32(points))
    return read_only(as_positions(points).astype(float))


def _without_repeats(points: Floats, *, closed: bool) -> Floats:
    fresh = (points != np.roll(points, 1, axis=0)).any(axis=1)
    fresh[0] |= not (closed and fresh.any())
    return points.compress(fresh, axis=0)


class Polyline(Shape):
    """A line through points, `width` units wide, with round joints and ends.

    If it is `closed`, the last of its `points` joins the first. With none, it shows nothing.
    """

    points = Setting(_as_points, None, "geometry")
    width = Setting(checks.positive, 1.0, "geometry")
    closed = Setting(checks.flag, False, "geometry")

    def __init__(self, points: Any = (), width: float = 1.0, *, closed: bool = False) -> None:
        self.points, self.width, self.closed = points, width, closed

    def _outline(self) -> tuple[Any, ...]:
        points, half = _without_repeats(self.points, closed=self.closed), self.width / 2
        closed = self.closed and len(points) > 2
        # Each segment knows its neighbours, and leaves them the pixels that are nearer to them.
        line = np.pad(
            points,
            ((1, 2 if closed or len(points) < 2 else 1), (0, 0)),
            "wrap" if closed else "edge",
        )
        before, start, stop, after = (line[i : len(line) - 3 + i] for i in range(4))
        along = normalized(stop - start) if len(points) > 1 else np.array([(1.0, 0.0)])
        out = _CORNERS[:, :1] * along[:, None] + _CORNERS[:, 1:] * (along[:, None, ::-1] * (-1, 1))
        positions = (np.stack([start, stop, stop, start], axis=1) + half * out).reshape(-1, 2)
        c = np.hstack([out.reshape(-1, 2), np.tile((_SEGMENT, half), (len(positions), 1))])
        datum = np.tile(Mesh(positions).geometry.datum[:2], 2)  # As the GPU has the positions.
        pairs = (start, stop), (before, after)
        a, b = ((np.hstack(pair) - datum).repeat(4, axis=0) for pair in pairs)
        return positions, np.arange(len(positions)).reshape(-1, 4), a, b, c


def separate_lines(ends: Floats, width: float) -> Mesh:
    """The mesh of the figure "shape" for (n, 2, 2) segments, which are not joined."""
    along = normalized(ends[:, 1] - ends[:, 0])[:, None]
    out = (_CORNERS[:, :1] * along + _CORNERS[:, 1:] * (along[..., ::-1] * (-1, 1))).reshape(-1, 2)
    positions = ends[:, (0, 1, 1, 0)].reshape(-1, 2) + width / 2 * out
    a = ends.reshape(-1, 4).repeat(4, axis=0)
    c = np.hstack([out, np.tile((_SEGMENT, width / 2), (len(out), 1))])
    faces = np.arange(len(out)).reshape(-1, 4)
    return Mesh(positions, faces, attributes={"a_": a, "b_": a, "c_": c})


class Polygon(Shape):
    """Filled, concave or not, and wound either way. `holes` is a list of lists of points.

    `points` is its outline.
    """

    points = Setting(_as_points, None, "geometry")
    holes = Setting(checks.several(_as_points), (), "geometry")

    def __init__(self, points: Any, holes: Any = ()) -> None:
        self.points, self.holes = points, holes

    def _outline(self) -> tuple[Any, ...]:
        import mapbox_earcut

        given = filter(len, (self.points, *self.holes))
        rings = [_without_repeats(ring, closed=True) for ring in given]
        points, ends = np.concatenate(rings), np.cumsum([len(ring) for ring in rings])
        inside = mapbox_earcut.triangulate_float64(
            points.astype(float), ends.astype(np.uint32)
        ).reshape(-1, 3)
        # A band one pixel wide straddles each edge, and fades from the inside out.
        outward = np.concatenate([_mitres(ring) * (-1 if i else 1) for i, ring in enumerate(rings)])
        here, count = np.arange(len(points)), len(points)
        next_ = np.concatenate([np.roll(ring, -1) for ring in np.split(here, ends[:-1])])
        band = np.stack([here, next_, next_ + count, next_ + count, here + count, here], axis=1)
        c = [
            np.hstack([side * outward, np.tile((_POLYGON, side < 0), (count, 1))])
            for side in (-0.5, 0.5)
        ]
        return np.tile(points, (2, 1)), np.vstack([inside, band.reshape(-1, 3)]), 0, 0, np.vstack(c)


def _mitres(ring: Floats) -> Floats:
    """How to move each corner so that both of its edges move out by 1."""
    edges, ring = np.roll(ring, -1, axis=0) - ring, ring - ring[0]
    turn = np.sign((ring[:, 0] * edges[:, 1] - ring[:, 1] * edges[:, 0]).sum())
    after = normalized(edges[:, ::-1] * (turn, -turn))
    middle = normalized(after + np.roll(after, 1, axis=0))
    mitres: Floats = middle / (middle * after).sum(axis=1, keepdims=True).clip(1 / _LONGEST_MITRE)
    return mitres
