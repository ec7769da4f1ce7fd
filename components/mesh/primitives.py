"""Primitives: the arrays of cubes, spheres and the like. All are centred, and face outwards."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.maths.linalg import Floats

Arrays = dict[str, Array]  # positions, faces, uvs and weld.

_segments = checks.whole(3, 2048)
_cells = checks.by_axis(checks.whole(1, 2048))
_two_sides, _three_sides = checks.by_axis(checks.positive), checks.by_axis(checks.positive, 3)


def _sheet(points: Floats, v: Floats | None = None, *, closed: bool = False) -> Arrays:
    """A grid of (rows, columns, 3) points that run down and to the right, seen from outside."""
    rows, columns = points.shape[:2]
    number = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]
    faces = np.stack([a, b, c, c, d, a], axis=-1).reshape(-1, 3)
    uvs = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows) if v is None else v)
    weld = number.copy()
    if closed:
        weld[:, -1] = weld[:, 0]
    positions = points.reshape(-1, 3)
    first, second, third = positions[faces.T]
    flat = (first == second).all(1) | (second == third).all(1) | (third == first).all(1)
    return {
        "positions": positions,
        "faces": faces[~flat],
        "uvs": np.stack(uvs, axis=-1).reshape(-1, 2),
        "weld": weld.ravel(),
    }


def _lathe(profile: Floats, segments: int, *, round_poles: bool = True) -> Arrays:
    """A line of (radius, y), from top to bottom, turned about the Y axis. The seam is at -Z."""
    radius, y = profile.T[..., None]
    segments = _segments("segments", segments)
    turn = 2 * np.pi * (np.arange(segments + 1) % segments) / segments
    points = np.stack(np.broadcast_arrays(-radius * np.sin(turn), y, -radius * np.cos(turn)), -1)
    length = np.cumsum(np.hypot(*np.diff(profile, axis=0, prepend=profile[:1]).T))
    sheet = _sheet(points, length / length[-1], closed=True)
    weld = sheet["weld"].reshape(len(profile), -1)
    if round_poles:
        poles = radius[:, 0] == 0
        weld[poles] = weld[poles, :1]
    if (points[0] == points[-1]).all():
        weld[-1] = weld[0]
    return sheet


def _cap(radius: float, y: float, segments: int) -> Arrays:
    cap = _lathe(np.array([(0, y), (radius, y)])[:: 1 if y > 0 else -1], segments)
    cap["uvs"] = 0.5 + cap["positions"][:, ::2] * (1, np.sign(y)) / (2 * radius)
    return cap


def _arc(radius: float, start: float, stop: float, steps: int) -> Floats:
    """(radius, y) points on a circle, by angles in degrees from its top."""
    angles = np.radians(np.linspace(start, stop, steps + 1))
    circle: Floats = np.column_stack([np.sin(angles), np.cos(angles)]).round(15)
    return radius * circle


def _join(sheets: Sequence[Arrays]) -> Arrays:
    starts = np.cumsum([0, *(len(sheet["positions"]) for sheet in sheets)])
    return {
        name: np.concatenate(
            [
                sheet[name] + (start if name in ("faces", "weld") else 0)
                for sheet, start in zip(sheets, starts, strict=False)
            ]
        )
        for name in sheets[0]
    }


def _rectangle(right: Any, up: Any, cells: Sequence[int] = (1, 1)) -> Arrays:
    across, down = (np.linspace(-0.5, 0.5, n + 1) for n in cells)
    return _sheet(0 + across[:, None] * right - down[:, None, None] * up)  # 0 + -0.0 is 0.0.


def cube(size: Any) -> Arrays:
    x, y, z = np.diag(_three_sides("size", size))
    sides = [(x, y, z), (-x, y, -z), (-z, y, x), (z, y, -x), (x, -z, y), (x, z, -y)]
    square = _rectangle(*np.eye(3)[:2])
    u, v, _ = square["positions"].T[..., None]
    return _join([square | {"positions": out / 2 + u * right + v * up} for right, up, out in sides])


def quad(size: Any) -> Arrays:
    x, y, _ = np.diag([*_two_sides("size", size), 0])
    return _rectangle(x, y)


def plane(size: Any, segments: Any) -> Arrays:
    width, depth = _two_sides("size", size)
    x, _, z = np.diag([width, 0, depth])
    return _rectangle(x, -z, cells=_cells("segments", segments))


def sphere(radius: float, segments: int) -> Arrays:
    rings = max(2, _segments("segments", segments) // 2)
    return _lathe(_arc(checks.positive("radius", radius), 0, 180, rings), segments)


def cylinder(radius: float, height: float, segments: int) -> Arrays:
    radius, top = checks.positive("radius", radius), checks.positive("height", height) / 2
    side = _lathe(np.array([(radius, top), (radius, -top)]), segments)
    return _join([side, _cap(radius, top, segments), _cap(radius, -top, segments)])


def cone(radius: float, height: float, segments: int) -> Arrays:
    radius, top = checks.positive("radius", radius), checks.positive("height", height) / 2
    # Rings near the tip keep its single normals from streaking the whole side.
    down = np.array([0, 1 / 16, 1 / 4, 1])
    profile = np.column_stack([radius * down, top - 2 * top * down])
    return _join([_lathe(profile, segments, round_poles=False), _cap(radius, -top, segments)])


def capsule(radius: float, height: float, segments: int) -> Arrays:
    radius = checks.positive("radius", radius)
    shift = checks.positive("height", height) / 2 - radius
    if shift < 0:
        raise BadValueError(f"A capsule of radius {radius:g} must be at least {2 * radius:g} high.")
    if not shift:
        return sphere(radius, segments)
    rings, up = max(1, _segments("segments", segments) // 4), np.array([0, shift])
    ends = _arc(radius, 0, 90, rings) + up, _arc(radius, 90, 180, rings) - up
    return _lathe(np.concatenate(ends), segments)


def torus(radius: float, tube: float, segments: int) -> Arrays:
    steps = max(3, _segments("segments", segments) // 2)
    ring = _arc(checks.positive("tube", tube), -90, 270, steps)
    return _lathe(ring + np.array([checks.positive("radius", radius), 0]), segments)
