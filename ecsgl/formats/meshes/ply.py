"""PLY files: surfaces, wireframes and point clouds, with their normals, UVs and colours."""

from pathlib import Path

import numpy as np

from ecsgl.components.material.material_table import MaterialTable
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.companions import listed, load_texture, warn
from ecsgl.formats.content import content
from ecsgl.formats.meshes.corners import creased_normals, face_areas, split
from ecsgl.formats.meshes.ply_elements import Element, read_elements, texture_names
from ecsgl.formats.model import Node
from ecsgl.formats.polygons import triangulate
from ecsgl.formats.surface import cloud, plain, surface
from ecsgl.maths.rows import ranges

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
_SPLAT = "f_dc_0 f_dc_1 f_dc_2"  # A Gaussian's mean colour, as a spherical harmonic.
_HARMONIC = 0.5 / np.pi**0.5
_SHAPES = ("face", "tristrips", "edge")
_CORNERS = ("vertex_indices", "vertex_index")

Arrays = dict[str, Array]


def read_ply(path: Path) -> Node:
    """Vertices keep the file's order. Copies follow where faces' colours, UVs or creases part."""
    data = content(path)
    elements = read_elements(data)
    if "vertex" not in elements:
        raise BadValueError("It has no vertices.")
    arrays = _vertices(elements["vertex"])
    positions = arrays["positions"]
    if elements.keys() & _SHAPES and not np.isfinite(positions).all():
        row = np.isfinite(positions).all(axis=1).argmin()
        raise BadValueError(f"Vertex {row:,} is at {positions[row].tolist()}, which is not finite.")
    shapes = []
    if "face" in elements:
        shapes.append(_polygons(elements["face"], arrays))
    if "tristrips" in elements:
        shapes.append(arrays | {"faces": _strips(elements["tristrips"], len(positions))})
    if "edge" in elements:
        shapes.append(_edges(elements["edge"], arrays, alone=not shapes))
    shapes = shapes or [arrays]
    names = [name.decode(errors="replace").strip('" \t') for name in texture_names(data)]
    mapped = any("uvs" in shape for shape in shapes)
    textures = [load_texture(path, name) for name in names if mapped]
    if lost := _unread(elements) + ([] if mapped else [f"'{name}' (no UVs)" for name in names]):
        warn(path, f"it is drawn without {listed(lost)}.")
    first, *others = (_textured(dict(shape), textures) for shape in shapes)
    return Node(first.components, tuple(others))


def _unread(elements: dict[str, Element]) -> list[str]:
    """What would have changed its look."""
    lost = [f"its {name} element" for name in ("material", "range_grid") if name in elements]
    vertex, face = elements["vertex"], elements.get("face")
    if face and _names(face, *_COLORS) and _names(vertex, *_COLORS):
        lost.append("its faces' colours, since its vertices have their own")
    if _names(vertex, _SPLAT):
        lost.append("the shapes and opacities of its Gaussian splats")
    return lost


def _edges(edge: Element, arrays: Arrays, *, alone: bool) -> Arrays:
    ends = _indices("An edge", _required(edge, "vertex1 vertex2"), len(arrays["positions"]))
    colors = _colors(edge)
    if alone and colors is None:
        return arrays | {"faces": ends}
    own = {name: arrays[name][ends.ravel()] for name in arrays.keys() & {"positions", "colors"}}
    own |= {} if colors is None else {"colors": colors.repeat(2, axis=0)}
    return own | {"faces": np.arange(ends.size).reshape(-1, 2)}


def _textured(arrays: Arrays, textures: list[Texture | None]) -> Node:
    numbers = arrays.pop("face_materials", None)
    if "uvs" in arrays:  # PLY counts from the bottom left.
        arrays["uvs"] = arrays["uvs"] * (1, -1) + (0, 1)
    else:
        textures = []
    if any(textures):  # MeshLab keeps the colours that it made the textures from.
        arrays.pop("colors", None)
    mesh = Mesh(**arrays) if "faces" in arrays else cloud(arrays)  # type: ignore[arg-type]
    if numbers is None or len(textures) < 2:
        return surface(mesh, *textures[:1])
    mesh.face_materials = numbers.clip(0, len(textures) - 1)
    return Node((mesh, MaterialTable(plain(mesh, texture) for texture in textures)))


def _vertices(vertex: Element) -> Arrays:
    positions, normals = _required(vertex, "x y z", "x y"), _columns(vertex, *_NORMALS)
    if normals is not None:
        seen = normals if np.isfinite(positions).all() else normals[np.isfinite(positions).all(1)]
        if not (seen.any() and np.isfinite(seen).all()):
            normals = None  # Placeholders, for normals that the exporter did not work out.
    if positions.dtype.kind != "f":  # Whole millimetres on a map pass what float32 holds.
        positions = positions.astype(float)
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
    triangles = triangulate(positions, corners, sizes).ravel()
    vertices = corners[triangles]
    if not len(vertices):
        raise BadValueError("None of its faces has three corners.")

    of_corners, of_faces = {}, {}
    if "colors" not in arrays and (colors := _colors(face)) is not None:
        of_corners["colors"] = colors.repeat(sizes, axis=0)[triangles]
    if "texcoord" in face.sizes and face.sizes["texcoord"].any():
        of_corners["uvs"] = _corner_uvs(face, sizes)[triangles]
    if (numbers := _columns(face, "texnumber")) is not None:
        of_faces["face_materials"] = numbers.repeat(np.maximum(sizes - 2, 0))
    if "normals" not in arrays:
        normals, which = creased_normals(face_areas(positions, vertices.reshape(-1, 3)), vertices)
        if of_corners or len(normals) > vertices.max() + 1:
            of_corners["normals"] = normals[which]
        elif len(normals) == len(positions):
            arrays = arrays | {"normals": normals}
    if not of_corners:
        return arrays | of_faces | {"faces": vertices.reshape(-1, 3)}
    chosen, faces = split(vertices, *(key for array in of_corners.values() for key in array.T))
    arrays = {name: array[vertices[chosen]] for name, array in arrays.items()}
    arrays |= {name: array[chosen] for name, array in of_corners.items()}
    return arrays | of_faces | {"faces": faces.reshape(-1, 3)}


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
    nth, owners = ranges(0, np.maximum(sizes - 2, 0))
    firsts = (sizes.cumsum() - sizes)[owners] + nth
    triangles: Array = firsts[:, None] + np.where(nth[:, None] % 2, (1, 0, 2), (0, 1, 2))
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
        splats = _columns(element, _SPLAT)
        return None if splats is None else (0.5 + _HARMONIC * splats).clip(0, 1)
    colors = _fractions(element, names[:3])
    # Tools that paint colours often leave alpha at 0. Only values in between show that it is meant.
    if names[3:] and ((alpha := _fractions(element, names[3:])) % 1 > 0).any():
        return np.hstack([colors, alpha])
    return colors


def _fractions(element: Element, names: list[str]) -> Array:
    """Channels of one range, from 0 to 1."""
    values, kind = _required(element, " ".join(names)), element.properties[names[0]].type
    # Types say little: floats may run to 255, and 16-bit channels often hold 8-bit values.
    top = np.fmax.reduce(values, axis=None)  # A point that was not seen may be all NaN.
    full = 1 if kind in "fd" and top < 2 else 65535 if kind == "H" and top > 255 else 255
    fractions: Array = (values / full).clip(0, 1)
    return fractions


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
