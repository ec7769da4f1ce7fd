"""The two parts of a mesh: its geometry, and its other vertex attributes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ecsgl.components.mesh.mesh_checks import RIGGING
from ecsgl.ecs.parts import Array, Part, Region
from ecsgl.imaging.colors import linear_rgba
from ecsgl.maths import linalg
from ecsgl.maths.datum import Datum, datum_of_box
from ecsgl.maths.rows import runs

DERIVED = ("grouped",)  # The faces by material.
_QUAD = [0, 1, 2, 2, 3, 0]  # In both triangles, the last edge is the diagonal.


class Geometry(Part):
    """`positions`, and perhaps `faces`, `normals`, `face_materials` and `weld`.

    Normals that were not given are worked out when first needed, and again after the shape
    changes. Vertices of one `weld` number get one normal, which hides the seams of a primitive.
    """

    kind = "geometry"

    def __init__(self, arrays: dict[str, Array], *, shared: bool = False) -> None:
        super().__init__(arrays, shared=shared)
        self.normals_given = "normals" in arrays
        self._settled = False

    @property
    def corners(self) -> int:
        """How many vertices a face has: 1 for points, 2 for lines, 3 or 4."""
        return int(self.arrays["faces"].shape[1]) if "faces" in self.arrays else 1

    @property
    def vertices(self) -> int:
        return len(self.arrays["positions"])

    @property
    def planar(self) -> bool:
        return bool(self.arrays["positions"].shape[1] == 2)

    @property
    def points(self) -> Array:
        """The positions, with a z even if they are 2D."""
        positions = self.arrays["positions"]
        return np.pad(positions, ((0, 0), (0, 1))) if self.planar else positions

    @property
    def bounds(self) -> linalg.Box | None:
        return self.fact("bounds", lambda: linalg.box_of(self.points))

    @property
    def datum(self) -> Datum:
        return self.fact("datum", lambda: datum_of_box(self.bounds), of="positions")

    @property
    def faces(self) -> int:
        """How many faces, or points, there are."""
        return len(self.arrays.get("faces", self.arrays["positions"]))

    @property
    def order(self) -> Array | None:
        """The faces as they are drawn, by material, if that is not as they are listed."""
        numbers = self.arrays.get("face_materials")
        if numbers is None:
            return None
        return self.fact(
            "order",
            lambda: numbers.argsort(kind="stable") if (np.diff(numbers) < 0).any() else None,
        )

    @property
    def ranges(self) -> dict[int, tuple[int, int]]:
        """The first face and the number of faces that each material has, in that order."""

        def work_out() -> dict[int, tuple[int, int]]:
            numbers = np.sort(self.arrays["face_materials"])
            return {int(numbers[start]): (start, stop - start) for start, stop in runs(numbers)}

        return (
            self.fact("ranges", work_out)
            if "face_materials" in self.arrays
            else {0: (0, self.faces)}
        )

    @property
    def encloses(self) -> bool:
        """Whether it is closed, and all its faces turn away from its middle, as a convex shape's
        do. Then a ray from outside meets the front of a face first."""
        solid = self.corners >= 3 and self.faces > 0
        return solid and self.fact("encloses", lambda: _encloses(self.points, self.arrays["faces"]))

    def defining(self) -> dict[str, Array]:
        derived = DERIVED if self.normals_given else (*DERIVED, "normals")
        return {name: array for name, array in self.arrays.items() if name not in derived}

    def holds(self, name: str, values: Array | None, region: Region = ()) -> bool:
        if name == "normals" and not self.normals_given:
            return values is None  # Even equal ones are a change: they no longer follow the shape.
        return super().holds(name, values, region)

    def write(self, name: str, values: Array | None, region: Region = ()) -> None:
        if name == "normals":
            if region:
                self.settle()
            self.normals_given = values is not None
        self._settled = False
        super().write(name, values, region)

    def lend(self, name: str) -> Array | None:
        if name == "normals":
            self.settle()
        return super().lend(name)

    def settle(self) -> None:
        if self._settled:
            return
        arrays, order, surface = self.arrays, self.order, self.corners >= 3 and not self.planar
        if not self.normals_given:
            normals = None
            if surface:
                normals = vertex_normals(arrays["positions"], arrays["faces"], arrays.get("weld"))
            super().write("normals", normals)
        super().write("grouped", None if order is None else arrays["faces"][order])
        self._settled = True

    def for_gpu(self) -> dict[str, Array]:
        self.settle()
        names = ("positions", "normals", "grouped" if "grouped" in self.arrays else "faces")
        return {name: self.arrays[name] for name in names if name in self.arrays}

    def encode(self, name: str, rows: Array) -> Array:
        quads = name in ("faces", "grouped") and rows.shape[1] == 4
        return rows[:, _QUAD] if quads else super().encode(name, rows)


class VertexAttributes(Part):
    """`uvs`, `colors`, the rigging and the user's attributes: whichever of them a mesh has."""

    kind = "texcoords"

    @property
    def translucent(self) -> bool:
        colors = self.arrays.get("colors")
        return colors is not None and self.fact("alpha", lambda: bool((colors[:, 3] < 1).any()))

    @property
    def tiles(self) -> bool:
        """Whether any UV lies outside the image."""
        uvs = self.arrays.get("uvs")
        return uvs is not None and self.fact("tiles", lambda: bool((abs(uvs - 0.5) > 0.5001).any()))

    def for_gpu(self) -> dict[str, Array]:
        return {name: array for name, array in self.arrays.items() if name not in RIGGING}

    def encode(self, name: str, rows: Array) -> Array:
        return linear_rgba(rows) if name == "colors" else rows


def triangles(faces: Array) -> Array:
    """Triangles or quads, as triangles."""
    return faces[:, _QUAD].reshape(-1, 3) if faces.shape[1] == 4 else faces


def vertex_normals(positions: Array, faces: Array, weld: Array | None = None) -> Array:
    """Unit normals. A face counts by its area, so that bevels do not bend large flat sides.

    In a welded mesh it counts by Max's weights instead, which are exact on a sphere.
    """
    index = triangles(faces).T.astype(np.intp, order="C")
    corners = positions.T.astype(float, order="C").take(index, axis=1)  # Axis, corner, triangle.
    edges = np.roll(corners, -1, axis=1) - corners
    (ax, ay, az), (bx, by, bz) = edges[:, 0], edges[:, 1]
    areas = (ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
    weights: Any = np.ones((3, 1))
    if weld is not None:
        squares = np.einsum("act,act->ct", edges, edges)
        products = squares * np.roll(squares, 1, axis=0)
        weights, index = 1 / np.where(products > 0, products, np.inf), weld[index]
    sums = np.column_stack(
        [np.bincount(index.ravel(), (area * weights).ravel(), len(positions)) for area in areas]
    ).astype(float, copy=False)
    sums[~sums.any(axis=1)] = (0, 0, 1)  # In no face, or in none with an area.
    return linalg.normalized(sums if weld is None else sums[weld]).astype(np.float32)


def _encloses(points: Array, faces: Array) -> bool:
    offsets = points - points.mean(axis=0, dtype=float)
    if not 0 < (reach := abs(offsets).max()) < np.inf:
        return False
    offsets /= reach
    faces = triangles(faces)
    volumes = np.linalg.det(offsets[faces])
    if volumes.min() < -1e-12 or volumes.max() < 1e-12:
        return False
    # Vertices along a seam are one, and each edge must then be run as often each way.
    cells = np.rint(offsets * 2**19).astype(np.int64) @ (1 << 42, 1 << 21, 1)
    starts = np.unique(cells, return_inverse=True)[1].astype(np.int64)[faces]
    ends = starts[:, [1, 2, 0]]
    return np.array_equal(np.sort(starts << 32 | ends, None), np.sort(ends << 32 | starts, None))
