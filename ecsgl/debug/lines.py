"""Lines, arrows, boxes, axes and grids, to see what a program is doing."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.mesh.compounds import Painted
from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.schema import declared
from ecsgl.ecs import field_types
from ecsgl.ecs.tracked import Setting
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats

_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
_BARBS = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]) * 0.07 + (0, 0, 0.2)
_AXIS_COLORS = ("#f0484f", "#6fd648", "#4a8cff")


class DebugLines(Drawable):
    """Unlit lines, `width` pixels wide, all in one draw call. They stay until `clear`.

    Each argument of a shape is one value, or an array that makes many. Those with a NaN are left
    out. Each method returns the drawable. If `planar`, they are in the 2D world.
    """

    width = Setting(checks.number(0, 1024, strict=True), 1.5, "geometry")

    planar = Setting(checks.flag, False, "geometry")

    def __init__(self, width: float = 1.5, *, planar: bool = False) -> None:
        self._assign(width=width, planar=planar)
        self._shapes: list[tuple[Floats, Floats]] = []  # The two ends of lines, and their colours.

    def clear(self) -> Self:
        """Remove all the lines. Like the shapes, it returns this object, for chaining."""
        if self._shapes:
            self._become([])
        return self

    def line(self, start: Any, end: Any, color: Any = "white") -> Self:
        """Add a line, or one for each row of arrays."""
        starts, ends, colors = _rows(start=start, end=end, color=color)
        return self._add(np.stack([starts, ends], axis=1), colors)

    def arrow(self, start: Any, vector: Any, color: Any = "white") -> Self:
        """From `start` to `start + vector`."""
        starts, vectors, colors = _rows(start=start, vector=vector, color=color)
        turns = linalg.looking_quaternions(vectors, np.array([(0.0, 1, 0)]))
        barbs = _BARBS @ linalg.rotation_matrices(turns).swapaxes(1, 2)
        barbs *= np.linalg.norm(vectors, axis=1)[:, None, None]
        tips = (starts + vectors)[:, None]
        tails = np.hstack([starts[:, None], tips + barbs])
        return self._add(np.stack(np.broadcast_arrays(tails, tips), axis=2), colors)

    def box(
        self, center: Any = 0, size: Any = 1, color: Any = "white", rotation: Any = (0, 0, 0)
    ) -> Self:
        """Add the edges of a box, or of one for each row of arrays."""
        centers, sizes, colors, turns = _rows(
            center=center, size=size, color=color, rotation=rotation
        )
        corners = (linalg.CORNERS - 0.5) * sizes[:, None]
        corners = corners @ linalg.rotation_matrices(turns).swapaxes(1, 2) + centers[:, None]
        return self._add(corners[:, _EDGES], colors)

    def axes(self, origin: Any = 0, size: Any = 1, rotation: Any = (0, 0, 0)) -> Self:
        """Arrows along X, Y and Z, in red, green and blue."""
        origins, sizes, turns = _rows(origin=origin, size=size, rotation=rotation)
        vectors = linalg.rotation_matrices(turns) * sizes[:, None]
        for axis, color in enumerate(_AXIS_COLORS):
            self.arrow(origins, vectors[..., axis], color)
        return self

    def grid(self, size: float = 10, cells: int = 10, color: Any = "#5a6070", y: float = 0) -> Self:
        """A level square around the Y axis, with `cells` along each side."""
        half = checks.positive("The size of a grid", size) / 2
        steps = np.linspace(-half, half, checks.whole(1, 100_000)("The cells of a grid", cells) + 1)
        level = checks.finite("The y of a grid", y)
        starts = np.column_stack(np.broadcast_arrays(steps, level, -half))
        ends = starts * (1, 1, -1)
        return self.line(starts, ends, color).line(starts[:, ::-1], ends[:, ::-1], color)

    def build(self, state: State) -> Drawable | None:
        if not self._shapes:
            return None
        ends, colors = map(np.concatenate, zip(*self._shapes, strict=True))
        faces = np.arange(2 * len(ends)).reshape(-1, 2)
        mesh = Mesh(ends.reshape(-1, 3), faces, colors=colors.repeat(2, axis=0))
        material = Material(lit=False, line_width=self.width, casts_shadows=False)
        return Painted(mesh, material=material)

    @property
    @declared
    def _lines(self) -> tuple[tuple[Floats, Floats], ...]:
        return tuple(self._shapes)

    def _restore(self, values: dict[str, Any]) -> None:
        self._shapes = list(values.pop("_lines", ()))
        super()._restore(values)

    def _become(self, shapes: list[tuple[Floats, Floats]], kept: int = 0) -> None:
        def write() -> bool:
            self._shapes[kept:] = shapes
            return True

        self._commit("geometry", write)

    def _add(self, shapes: Floats, colors: Floats) -> Self:
        """`shapes` is (n, ..., 2, 3), and `colors` has a row for each."""
        ends = shapes.reshape(-1, 2, 3)
        if (sound := np.isfinite(checks.as_float32(ends)).all(axis=(1, 2))).any():
            colors = colors.repeat(len(ends) // len(colors), axis=0)
            self._become([(ends[sound], colors[sound])], kept=len(self._shapes))
        return self


def _rows(**arguments: Any) -> list[Floats]:
    """Each argument with a row for each shape."""
    special: dict[str, Any] = {
        "color": field_types.COLOR,
        "size": field_types.SCALE,
        "rotation": field_types.QUAT,
    }

    def rows(name: str, value: Any) -> Floats:
        return np.atleast_2d(special.get(name, field_types.VEC3).many(f"The {name}", value))

    arrays = {name: rows(name, value) for name, value in arguments.items()}
    if field_types.SCALE.undecided(size := arguments.get("size")):
        others = {len(array) for name, array in arrays.items() if name != "size"} - {1}
        arrays["size"] = rows("size", field_types.SCALE.settled(size, max(others, default=1)))
    if len(counts := {len(array) for array in arrays.values()} - {1}) > 1:
        found = ", ".join(f"{len(array)} of {name}" for name, array in arrays.items())
        raise BadValueError(f"Give one of each, or equally many; not {found}.")
    count = max(counts, default=1)
    return [np.broadcast_to(array, (count, array.shape[1])) for array in arrays.values()]
