"""The arrays of a drawable in a view state, for reading without GL."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array


@dataclass(frozen=True)
class Arrays:
    """In the entity's own space. A volume's `uvs` are (i, j, k), from 0 to 1 across its box.

    `positions`, `normals` and `faces` are as in a `Mesh`. `values` are the data that it shows, and
    `value_range` is their (low, high).
    """

    positions: Array
    normals: Array | None = None
    faces: Array | None = None
    uvs: Array | None = None
    values: Array | None = None  # Of the lowest overlay: one for each vertex, or each face.
    value_range: tuple[float, float] | None = None  # Of the volume, or else of that overlay.

    @classmethod
    def joined(cls, parts: list[Arrays]) -> Arrays:
        """An array that any part lacks is None."""
        if len(parts) <= 1:
            return parts[0] if parts else cls(np.empty((0, 3), np.float32))
        faces = [part.faces for part in parts]
        corners = {None if rows is None else rows.shape[1] for rows in faces}
        if len(corners) > 1 or len({part.positions.shape[1] for part in parts}) > 1:
            raise BadValueError(
                "This drawable mixes points, lines and surfaces, or 2D and 3D, which make no one "
                "set of arrays. Read each of drawable.meshes(state)."
            )
        starts = np.cumsum([0, *(len(part.positions) for part in parts)]).tolist()
        ranges = [part.value_range for part in parts if part.value_range]
        return cls(
            np.concatenate([part.positions for part in parts]),
            _join([part.normals for part in parts]),
            _join([f if f is None else f + start for f, start in zip(faces, starts, strict=False)]),
            _join([part.uvs for part in parts]),
            _join([part.values for part in parts]),
            (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None,
        )


def _join(arrays: list[Array | None]) -> Array | None:
    present = [array for array in arrays if array is not None]
    alike = len(present) == len(arrays) and len({array.shape[1:] for array in present}) == 1
    return np.concatenate(present) if alike else None
