"""Polylines, such as streamlines and tracts, as the arrays of one mesh of lines."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, brief
from ecsgl.ecs.parts import Array
from ecsgl.imaging.colors import as_colors


def polylines(lines: Any, colors: Any, closed: bool) -> dict[str, Any]:
    """The arguments of a `Mesh`."""
    closed = checks.flag("Mesh.polylines' closed", closed)
    positions, counts = _joined(lines)
    line = np.arange(len(counts), dtype=np.int32).repeat(counts)
    ends = counts.cumsum()[counts > 0] - 1
    following = np.arange(1, len(line) + 1, dtype=np.uint32)
    sizes = counts[counts > 0]
    following[ends] = ends - (sizes - 1) * (closed & (sizes > 2))
    starts = (following != np.arange(len(line))).nonzero()[0].astype(np.uint32)
    if isinstance(colors, str) and colors == "direction":
        colors = _directions(positions, following)
    elif colors is not None:
        colors = _spread(as_colors("Mesh.polylines' colors", colors), line, len(counts))
    faces = np.column_stack([starts, following[starts]])
    return {"positions": positions, "faces": faces, "colors": colors, "attributes": {"line": line}}


def _joined(lines: Any) -> tuple[Array, Array]:
    """All their points, and how many each has."""
    checks.not_a_path("Mesh.polylines' lines", lines, "ecsgl.load")
    if not np.iterable(lines):
        raise BadTypeError(f"Mesh.polylines takes a list of (n, 3) arrays, not {brief(lines)}.")
    arrays = [checks.numbers("A line of Mesh.polylines", one) for one in lines]
    filled = [one for one in arrays if one.size] or [np.empty((0, 3), np.float32)]
    shape = (2,) if filled[0].shape[1:] == (2,) else (3,)
    for number, one in enumerate(arrays):
        if one.size and one.shape[1:] != shape:
            hint = " For one line, pass [points]." if one.ndim == 1 else ""
            raise BadValueError(
                f"Mesh.polylines: line {number} must have shape (n, {shape[0]}), "
                f"not {one.shape}.{hint}"
            )
    counts = np.array([one.size for one in arrays], np.intp) // shape[0]
    return checks.all_finite("Mesh.positions", np.concatenate(filled)), counts


def _directions(positions: Array, following: Array) -> Array:
    """Red along X, green along Y and blue along Z, whichever way a line runs."""
    points = positions.astype(np.promote_types(positions.dtype, np.float32), copy=False)
    steps = points.take(following, axis=0) - points
    before = np.arange(len(points), dtype=np.uint32)
    moves = following != before
    before[following[moves]] = before[moves]
    steps += points - points.take(before, axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))[:, None]
    colors = np.zeros((len(points), 3), np.float32)
    np.divide(abs(steps), lengths, out=colors[:, : points.shape[1]], where=lengths > 0)
    return colors


def _spread(colors: Array, line: Array, lines: int) -> Array:
    """A colour for each point."""
    rows = colors.reshape(-1, 4)
    if len(rows) == len(line):
        return rows
    if len(rows) not in (1, lines):
        raise BadValueError(
            f"Mesh.polylines has {len(rows):,} colors, for {lines:,} lines of {len(line):,} points "
            'in all. Give one for each line, one for each point, or "direction".'
        )
    return np.broadcast_to(rows, (lines, 4)).take(line, axis=0)
