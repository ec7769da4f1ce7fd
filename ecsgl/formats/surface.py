"""What the readers of plain meshes have in common: their look, and where they are placed."""

import numpy as np

from ecsgl.components.material import Material
from ecsgl.components.mesh import Mesh
from ecsgl.components.texture import Texture
from ecsgl.components.transform import Transform
from ecsgl.core.colors import WHITE, Color
from ecsgl.core.errors import BadValueError
from ecsgl.core.parts import Array
from ecsgl.formats.model import Node

CLAY = Color(0.86, 0.83, 0.78, 1)
_FAR = 100  # This many times its own size from the origin, a model has lost two of seven digits.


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


def recentred(positions: Array) -> tuple[Array, Array | None]:
    """Positions that 32 bits can hold, and where they count from, if they had to be moved."""
    finite = np.isfinite(positions)
    axes = np.ascontiguousarray((positions if finite.all() else positions[finite.all(axis=1)]).T)
    if positions.itemsize < 8 or not axes.size or abs(axes).max() > 1e30:
        return positions, None
    low, high = axes.min(axis=1), axes.max(axis=1)
    if not 0 < _FAR * (high - low).max() < abs(low).max():
        return positions, None
    origin = ((low + high) / 2).astype(np.float32)  # So that a Transform holds it exactly.
    return positions - origin, origin


def placed(node: Node, origin: Array | None) -> Node:
    """Below the root, whose own Transform is the user's to replace."""
    if origin is None:
        return node
    return Node(children=(Node((Transform(origin), *node.components), node.children),))
