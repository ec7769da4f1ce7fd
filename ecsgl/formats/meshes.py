"""PLY and STL files, through trimesh."""

from pathlib import Path

from ecsgl.components.material import Material
from ecsgl.components.mesh import Mesh
from ecsgl.formats.model import Node


def read_ply(path: Path) -> Node:
    import trimesh

    loaded = trimesh.load_mesh(path, process=False)
    return Node((Mesh(loaded.vertices, loaded.faces), Material(double_sided=True)))


read_stl = read_ply
