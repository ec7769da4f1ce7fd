"""Contours: the lines in which a plane meets a mesh."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.geometry import Geometry, VertexAttributes
from ecsgl.components.scientific.cutting import Cut, cut_mesh
from ecsgl.components.spatial.view_state import DEFAULT_PLANE, State


class Contour(Drawable):
    """What a mesh builds in slice mode. The mesh makes a new one whenever it is edited."""

    depends_on = ("plane",)

    def __init__(
        self, parts: tuple[Geometry, VertexAttributes], make: Callable[..., Drawable]
    ) -> None:
        self._parts, self._make = parts, make

    def build(self, state: State) -> Drawable | None:
        geometry, texcoords = self._parts
        if geometry.corners == 1:
            return None
        arrays = geometry.arrays
        cut = cut_mesh(geometry.points, arrays["faces"], state.plane or DEFAULT_PLANE)
        shape = {"positions": cut.sample(geometry.points)}
        if geometry.corners > 2:
            shape["faces"] = np.arange(len(cut.start), dtype=np.uint32).reshape(-1, 2)
            if "face_materials" in arrays:
                shape["face_materials"] = arrays["face_materials"][cut.faces]
        carried = {name: cut.sample(array) for name, array in texcoords.arrays.items()}
        return _Lines(self._make(Geometry.of(shape), VertexAttributes.of(carried)), cut)


class _Lines(Drawable):
    """A contour's mesh, with the way back to its source's vertices that overlays need."""

    def __init__(self, mesh: Drawable, cut: Cut) -> None:
        self._mesh, self._cut = mesh, cut

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        return self._mesh._pieces(replace(walk, cut=self._cut))
