"""What the readers of plain meshes have in common: their look, and clouds of points."""

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.model import Node
from ecsgl.imaging.colors import WHITE, Color

CLAY = Color(0.86, 0.83, 0.78, 1)


def plain(mesh: Mesh, texture: Texture | None = None) -> Material:
    """Double-sided, since scans have holes and exporters wind faces either way."""
    colored = mesh.colors is not None or texture is not None
    scanned = colored and mesh.faces is None  # Such points' colours hold their light already.
    color, textures = WHITE if colored else CLAY, {"color": texture}
    return Material(color, lit=not scanned, double_sided=True, textures=textures)


def surface(mesh: Mesh, texture: Texture | None = None) -> Node:
    return Node((mesh, plain(mesh, texture)))


def cloud(arrays: dict[str, Array]) -> Mesh:
    """Points, less those that are not finite, as a depth camera writes where it saw nothing."""
    if not (seen := np.isfinite(arrays["positions"]).all(axis=1)).any():
        raise BadValueError("None of its points has a finite position.")
    return Mesh(**{name: array[seen] for name, array in arrays.items()})  # type: ignore[arg-type]
