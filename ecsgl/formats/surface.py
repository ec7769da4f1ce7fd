"""How a mesh looks when its file has no materials."""

from ecsgl.components.material import Material
from ecsgl.components.mesh import Mesh
from ecsgl.core.colors import WHITE, Color
from ecsgl.formats.model import Node

CLAY = Color(0.86, 0.83, 0.78, 1)


def surface(mesh: Mesh) -> Node:
    """Double-sided, since scans have holes and exporters wind faces either way."""
    colored = mesh.colors is not None
    scanned = colored and mesh.faces is None  # Such points' colours hold their light already.
    return Node((mesh, Material(WHITE if colored else CLAY, lit=not scanned, double_sided=True)))
