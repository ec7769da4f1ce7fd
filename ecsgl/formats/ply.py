"""PLY files: surfaces, wireframes and point clouds, with their normals, UVs and colours."""

from pathlib import Path

import numpy as np

from ecsgl.components.geometry import vertex_normals
from ecsgl.components.mesh import Mesh
from ecsgl.core.errors import BadValueError
from ecsgl.core.parts import Array
from ecsgl.formats.content import content
from ecsgl.formats.model import Node
from ecsgl.formats.ply_elements import Element, read_elements
from ecsgl.formats.polygons import ranks, triangulate
from ecsgl.formats.surface import surface

# What exporters call each thing.
_NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLORS = (
    "red green blue alpha",
    "red green blue",
    "diffuse_red diffuse_green diffuse_blue diffuse_alpha",
    "diffuse_red diffuse_green diffuse_blue",
    "r g b a",
    "r g b",
)
_CORNERS = ("vertex_indices", "vertex_index")

Arrays = dict[str, Array]


def read_ply(path: Path) -> Node:
    """Vertices keep the file's order, unless faces have colours or UVs of their own."""
    elements = read_elements(content(path))
    if "vertex" not in elements:
        raise BadValueError("It has no vertices.")
    arrays = _vertices(elements["vertex"])
    if "face" in elements:
        arrays = _polygons(elements["face"], arrays)
    elif "tristrips" in elements:
        arrays["faces"] = _strips(elements["tristrips"], len(arrays["positions"]))
    elif "edge" in elements:
        ends = _required(elements["edge"], "vertex1 vertex2")
        arrays["faces"] = _indices("An edge", ends, len(arrays["positions"]))
    if "uvs" in arrays:  # PLY counts from the bottom left.
        arrays["uvs"] = arrays["uvs"] * (1, -1) + (0, 1)
    return surface(Mesh(**arrays))  # type: ignore[arg-type]


def _vertices(vertex: Element) -> Arrays:
    positions, normals = _required(vertex, "x y z", "x y"), _columns(vertex, *_NORMALS)
    if not (finite := np.isfinite(positions).all(axis=1)).all():
        row = finite.argmin()
        raise BadValueError(f"Vertex {row:,} is at {positions[row].tolist()}, which is not finite.")
    if normals is not None and not (normals.any() and np.isfinite(normals).all()):
        normals = None  # Placeholders, for normals that the exporter did not work out.
    arrays = {
        "positions": np.pad(positions, ((0, 0), (0, 3 - positions.shape[1]))),
        "normals": normals,
        "uvs": _columns(vertex, *_UVS),
        "colors": _colors(vertex),
    }
    return {name: array for name, array in arrays.items() if array is not None}


def _polygons(face: Element, arrays: Arrays) -> Arrays:
    positions, (corners, sizes) = arrays["positions"], _corners(face)
    corners = _indices("A face", corners, len(positions))
    triangles = triangulate(positions, corners, sizes)

    of_corners = {}
    if "colors" not in arrays and (colors := _colors(face)) is not None:
        of_corners["colors"] = colors.repeat(sizes, axis=0)
    if "texcoord" in face.sizes and face.sizes["texcoord"].any():
        of_corners["uvs"] = _corner_uvs(face, sizes)
    if not of_corners:
        return arrays | {"faces": corners[triangles]}
    if "normals" not in arrays and "colors" not in of_corners:  # Seams of UVs are not creases.
        arrays = arrays | {"normals": vertex_normals(positions, corners[triangles])}
    unshared = {name: array[corners] for name, array in arrays.items()}
    return unshared | of_corners | {"faces": triangles}


def _corner_uvs(face: Element, sizes: Array) -> Array:
    given = face.sizes["texcoord"]
    if (wrong := (given != 2 * sizes) & (given != 0)).any():
        row = wrong.argmax()
        raise BadValueError(f"Face {row:,} has {sizes[row]} corners but {given[row]} texcoords.")
    uvs = np.zeros((sizes.sum(), 2))
    uvs[(given != 0).repeat(sizes)] = face.columns["texcoord"].reshape(-1, 2)
    return uvs


def _strips(strips: Element, count: int) -> Array:
    """A strip ends with its row, or at a -1."""
    corners, sizes = _corners(strips)
    corners = np.insert(corners.astype(float), sizes.cumsum(), -1)
    ends = corners == -1
    sizes = np.diff(np.flatnonzero(ends), prepend=-1) - 1
    counts = np.maximum(sizes - 2, 0)
    rank = ranks(counts)
    firsts = (sizes.cumsum() - sizes).repeat(counts) + rank
    triangles: Array = firsts[:, None] + np.where(rank[:, None] % 2, (1, 0, 2), (0, 1, 2))
    return _indices("A strip", corners[~ends], count)[triangles]


def _corners(element: Element) -> tuple[Array, Array]:
    for name in _CORNERS:
        if name in element.sizes:
            return element.columns[name], element.sizes[name]
    raise BadValueError(f"Its {element.name} element has no list named {_CORNERS[0]}.")


def _indices(user: str, values: Array, count: int) -> Array:
    valid = (values >= 0) & (values < count) & (values == values.round())
    if not valid.all():
        raise BadValueError(
            f"{user} uses vertex {values[~valid][0]:.12g}, "
            f"but the vertices are numbered from 0 to {count - 1}."
        )
    return values.astype(np.intp)


def _colors(element: Element) -> Array | None:
    if not (names := _names(element, *_COLORS)):
        return None
    colors, kind = _required(element, " ".join(names)), element.properties[names[0]].type
    # Types say little: floats may run to 255, and 16-bit channels often hold 8-bit values.
    top = colors[:, :3].max()
    full = 1 if kind in "fd" and top < 2 else 65535 if kind == "H" and top > 255 else 255
    colors = (colors / full).clip(0, 1)
    # Tools that paint colours often leave alpha at 0. Only values in between show that it is meant.
    return colors if (colors[:, 3:] % 1).any() else colors[:, :3]


def _names(element: Element, *spellings: str) -> list[str]:
    """The first of several groups of properties that the element has."""
    scalars = element.columns.keys() - element.sizes.keys()
    return next((names for names in map(str.split, spellings) if scalars >= set(names)), [])


def _columns(element: Element, *spellings: str) -> Array | None:
    names = _names(element, *spellings)
    return np.column_stack([element.columns[name] for name in names]) if names else None


def _required(element: Element, *spellings: str) -> Array:
    if (columns := _columns(element, *spellings)) is None:
        raise BadValueError(f"Its {element.name} element lacks the properties {spellings[0]}.")
    return columns
