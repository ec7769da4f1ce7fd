"""OBJ files. All faces make one mesh, with a table of materials; lines and points get their own."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ecsgl.components.material.material_table import MaterialTable
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.companions import warn
from ecsgl.formats.content import content
from ecsgl.formats.meshes.corners import creased_normals, face_areas, shared_normals, split
from ecsgl.formats.meshes.mtl import MaterialLibrary
from ecsgl.formats.meshes.obj_statements import Elements, Statements
from ecsgl.formats.model import Node
from ecsgl.formats.polygons import triangulate
from ecsgl.formats.surface import cloud, plain, surface
from ecsgl.maths.rows import ranges

_KINDS = {b"v": "vertex", b"vt": "UV", b"vn": "normal"}  # In the order of a corner's numbers.
_FLAT, _BY_ANGLE = 0, 1  # Smoothing: turned off, or never mentioned. Groups follow.


def read_obj(path: Path) -> Node:
    return _Obj(path).read()


class _Obj:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = file = Statements(data := content(path))
        if b"\n#MRGB " in data:
            warn(path, "its ZBrush polypaint (#MRGB) is left out.")
        vertices = file.table(b"v", 3, 8)
        if not len(vertices):
            raise BadValueError("It has no vertices: no line begins with 'v'.")
        self._positions = vertices[:, :3]
        self._colors = _colors(vertices)
        if vertices.shape[1] == 7 and ((vertices[:, 6] < 1) & (vertices[:, 6] > 0)).any():
            warn(path, "the seventh number of its vertices, an alpha, is left out.")
        self._normals = file.table(b"vn", 3, 3)
        given = np.nan_to_num(file.table(b"vt", 1, 2), posinf=0, neginf=0)
        self._uvs = np.zeros((len(given) + 1, 2))  # The last is for the corners that have none.
        self._uvs[:-1, : given.shape[1]] = given
        self._uvs[:, 1] = 1 - self._uvs[:, 1]  # OBJ counts from the bottom left.

    def read(self) -> Node:
        file = self._file
        shapes = [shape for shape in (self._faces(), self._lines(), self._points()) if shape]
        if len(file.lines(b"surf")) or len(file.lines(b"curv")):
            if not shapes:
                raise BadValueError("It holds only free-form shapes. Export it as polygons.")
            warn(self._path, "its free-form curves and surfaces are left out.")
        if not shapes:
            return self._cloud()
        library = MaterialLibrary(self._path, file.texts(b"mtllib")[1])
        nodes = [node for arrays, lines in shapes for node in self._dressed(arrays, lines, library)]
        return Node(nodes[0].components, tuple(nodes[1:]))

    def _cloud(self) -> Node:
        if len(self._uvs) > 1:
            raise BadValueError("It is cut short: it has vertices and UVs, but no faces.")
        arrays = {"positions": self._positions}
        if self._colors is not None:
            arrays["colors"] = self._colors
        if len(self._normals) == len(self._positions) and _usable(self._normals).all():
            arrays["normals"] = self._normals
        return surface(cloud(arrays))

    def _faces(self) -> tuple[dict[str, Array], Array] | None:
        """Their arrays, and the line that each face came from."""
        lines, sizes, corners = self._elements(b"f", least=3)
        if not len(lines):
            return None
        triangles = triangulate(self._positions, corners[:, 0], sizes).ravel()
        lines = lines.repeat(np.maximum(sizes - 2, 0))
        vertices, uvs, given = (column.take(triangles) for column in corners.T)
        normals, which = self._shading(vertices, given, lines)
        corners, faces = split(vertices, uvs, which)
        arrays = self._vertices(vertices[corners]) | {"normals": normals[which[corners]]}
        if uvs.max() >= 0:
            arrays["uvs"] = self._uvs[uvs[corners]]
        return arrays | {"faces": faces.reshape(-1, 3)}, lines

    def _lines(self) -> tuple[dict[str, Array], Array] | None:
        lines, sizes, corners = self._elements(b"l", least=2)
        if not len(lines):
            return None
        counts = np.maximum(sizes - 1, 0)
        firsts = ranges(sizes.cumsum() - sizes, counts)[0]
        vertices = corners[firsts[:, None] + (0, 1), 0].ravel()
        corners, faces = split(vertices)
        arrays = self._vertices(vertices[corners]) | {"faces": faces.reshape(-1, 2)}
        return arrays, lines.repeat(counts)

    def _points(self) -> tuple[dict[str, Array], Array] | None:
        lines, sizes, corners = self._elements(b"p", least=1)
        return (self._vertices(corners[:, 0]), lines.repeat(sizes)) if len(lines) else None

    def _vertices(self, vertices: Array) -> dict[str, Array]:
        colors = {} if self._colors is None else {"colors": self._colors[vertices]}
        return {"positions": self._positions[vertices]} | colors

    def _elements(self, keyword: bytes, least: int) -> Elements:
        """With numbers that count from 0, and -1 for none."""
        file = self._file
        lines, sizes, corners = file.elements(keyword)
        if not len(lines):
            return Elements(lines, sizes, corners)
        # Exporters leave collapsed faces among the others, but a last one is a sign of damage.
        last = corners[len(corners) - sizes[-1] :] != 0
        if sizes[-1] < least or (last < last[0]).any():
            raise file.error(lines[-1], "is cut short")
        owners = lines.repeat(sizes)
        for column, (kind, name) in zip(corners.T, _KINDS.items(), strict=True):
            declared = file.lines(kind)
            if not len(declared):  # Exporters that were told to leave them out still number them.
                column[:] = -1
                continue
            index, given = column - 1, (column != 0) | (kind == b"v")
            index[column < 0] += declared.searchsorted(owners[column < 0]) + 1
            if (wrong := given & ((index < 0) | (index >= len(declared)))).any():
                at = wrong.argmax()
                count = declared.searchsorted(owners[at]) if column[at] < 0 else len(declared)
                raise file.error(
                    owners[at], f"uses {name} {column[at]}, but there are {count}, numbered from 1"
                )
            column[:] = index
        if not np.isfinite(self._positions).all():
            finite = np.isfinite(self._positions[corners[:, 0]]).sum(axis=1) == 3
            file.require(file.lines(b"v")[corners[:, 0]], finite, "is not a finite position")
        return Elements(lines, sizes, corners)

    def _shading(self, vertices: Array, given: Array, lines: Array) -> tuple[Array, Array]:
        """Normals, and which each corner has: the file's, or else as its smoothing groups say."""
        normals = self._normals
        missing = ~np.append(_usable(normals), False)[given].reshape(-1, 3).all(axis=1)
        if not missing.any():
            return normals, given
        changes, words = self._file.texts(b"s")
        known = {b"": _FLAT, b"0": _FLAT, b"off": _FLAT, None: _BY_ANGLE}
        groups = [known.setdefault(w.partition(b"#")[0].strip().lower(), len(known)) for w in words]
        group = np.array([_BY_ANGLE, *groups])[changes.searchsorted(lines)]
        which = given.copy()
        for by_angle in (True, False):
            if not (chosen := missing & ((group == _BY_ANGLE) == by_angle)).any():
                continue
            corners = chosen.repeat(3)
            areas = face_areas(self._positions, vertices[corners].reshape(-1, 3))
            if by_angle:
                made, index = creased_normals(areas, vertices[corners])
            else:  # A flat face is a group of its own.
                keys = np.where(group == _FLAT, len(known) + lines, group)[chosen]
                index = split(vertices[corners], keys.repeat(3))[1]
                made = shared_normals(areas, index)
            which[corners] = len(normals) + index
            normals = np.concatenate([normals, made])
        return normals, which

    def _dressed(
        self, arrays: dict[str, Array], lines: Array, library: MaterialLibrary
    ) -> list[Node]:
        changes, names = self._file.texts(b"usemtl")
        runs, every = changes.searchsorted(lines), [b"", *names]
        table: dict[bytes, int] = {}
        numbers = np.zeros(len(every), np.int32)
        for run in np.flatnonzero(np.bincount(runs)):
            numbers[run] = table.setdefault(every[run], len(table))
        found = [library.material(name, textured="uvs" in arrays) for name in table]
        if not any(found):
            return [surface(Mesh(**arrays))]  # type: ignore[arg-type]
        if "faces" in arrays:
            mesh = Mesh(**arrays, face_materials=numbers[runs])  # type: ignore[arg-type]
            return [Node((mesh, MaterialTable(material or plain(mesh) for material in found)))]
        order = numbers[runs].argsort(kind="stable")  # Points have no faces to take a table.
        clouds = [
            cloud({name: array[rows] for name, array in arrays.items()})
            for rows in np.split(order, np.bincount(numbers[runs]).cumsum()[:-1])
        ]
        return [Node((mesh, own or plain(mesh))) for mesh, own in zip(clouds, found, strict=True)]


def _usable(normals: Array) -> Array:
    """Zeros and NaN stand for normals that the exporter did not work out."""
    return np.asarray(np.isfinite(normals).all(axis=1) & normals.any(axis=1))


def _colors(vertices: Array) -> Array | None:
    """`x y z r g b`, up to 1 or up to 255. A fourth number alone is a weight, for curves."""
    if vertices.shape[1] < 6:
        return None
    colors = vertices[:, 3:6].copy()
    colors[~np.isfinite(colors).all(axis=1)] = np.nan
    colors /= 255 if (colors >= 2).any() else 1
    return np.nan_to_num(colors, nan=1).clip(0, 1)
