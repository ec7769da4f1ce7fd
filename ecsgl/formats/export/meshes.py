"""Meshes as primitives, mended where glTF is stricter than ecsgl."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.material.uv_mapping import UVMapping
from ecsgl.components.mesh.geometry import triangles
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.mesh.mesh_checks import MORPHS
from ecsgl.ecs.parts import Array
from ecsgl.formats.export.document import Document, Json
from ecsgl.formats.export.materials import WrittenMaterial
from ecsgl.imaging.colors import to_linear
from ecsgl.maths.datum import Datum
from ecsgl.maths.linalg import normalized

_MODES = {1: 0, 2: 1, 3: 4, 4: 4}  # By the corners of a face.
_KEYS = {"positions": "POSITION", "normals": "NORMAL", "tangents": "TANGENT"}
_KEYS |= {"colors": "COLOR_0", "uvs": "TEXCOORD_0", "uvs2": "TEXCOORD_1"}


class Surface(NamedTuple):
    mesh: Mesh
    part: int | None  # The number in `face_materials` of the faces that it has, if not all.
    paint: WrittenMaterial


class Rig(NamedTuple):
    """What all the primitives of a mesh must agree on."""

    joints: int  # The joint of this number is for vertices that follow none. 0: it has no skin.
    targets: tuple[str, ...]
    datum: Datum  # Its positions count from here.


class MeshWriter:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._meshes: dict[tuple[Any, ...], int] = {}
        self._shapes: dict[tuple[Any, ...], Json] = {}

    def of(self, surfaces: list[Surface], rig: Rig) -> int:
        primitives = [(self._shape(one, rig), one.paint.number) for one in surfaces]
        if (key := tuple((id(shape), paint) for shape, paint in primitives)) not in self._meshes:
            own: Json = {"primitives": [shape | {"material": paint} for shape, paint in primitives]}
            if rig.targets:
                own["extras"] = {"targetNames": rig.targets}
            self._meshes[key] = self._document.add("meshes", own)
        return self._meshes[key]

    def _shape(self, surface: Surface, rig: Rig) -> Json:
        mesh, part, paint = surface
        flat = paint.material.flat and not paint.aligned
        if paint.material.flat and not flat:
            self._document.lose("Material.flat, where it needs tangents")
        key = *mesh.parts, part, rig, flat, paint.second_uvs, paint.aligned
        if key not in self._shapes:
            self._shapes[key] = self._write(surface, rig, flat=flat)
        return self._shapes[key]

    def _write(self, surface: Surface, rig: Rig, *, flat: bool) -> Json:
        (mesh, part, paint), accessor = surface, self._document.accessor
        arrays = _vertex_arrays(mesh, paint, rig.datum, flat=flat)

        def stored(arrays: dict[str, Array]) -> Json:
            return {
                _KEYS[k]: accessor(a, "vertices", bounded=k == "positions")
                for k, a in arrays.items()
            }

        shape: Json = {"attributes": stored(arrays), "mode": _MODES[mesh.geometry.corners]}
        if mesh.faces is not None:
            faces = mesh.faces if part is None else mesh.faces[mesh.face_materials == part]
            dtype = "<u2" if faces.max() < 65535 else "<u4"
            shape["indices"] = accessor(triangles(faces).ravel(), "indices", dtype)
        if rig.joints:
            joints, weights = _influences(mesh, rig.joints)
            dtype = "<u2" if rig.joints > 255 else "u1"
            for n, four in enumerate(np.arange(joints.shape[1]).reshape(-1, 4)):
                shape["attributes"][f"JOINTS_{n}"] = accessor(joints[:, four], "vertices", dtype)
                shape["attributes"][f"WEIGHTS_{n}"] = accessor(weights[:, four], "vertices")
        if rig.targets:
            morphs = {k: a for k in arrays if (a := getattr(mesh, f"morph_{k}")) is not None}
            still = {"positions": np.zeros_like(arrays["positions"])}
            shape["targets"] = [
                stored({k: a[:, n] for k, a in morphs.items() if n < a.shape[1]} or still)
                for n in range(len(rig.targets))
            ]
        return shape


def target_count(mesh: Mesh) -> int:
    arrays = mesh.texcoords.arrays
    return next((arrays[name].shape[1] for name in MORPHS if name in arrays), 0)


def needs_spare(mesh: Mesh, joints: int) -> bool:
    """Whether any vertex follows none of so many joints."""
    if mesh.joints is None or mesh.weights is None:
        return True
    return not mesh.weights.any(axis=1).all() or bool(mesh.weights[mesh.joints >= joints].any())


def _vertex_arrays(
    mesh: Mesh, paint: WrittenMaterial, datum: Datum, *, flat: bool
) -> dict[str, Array]:
    geometry, arrays = mesh.geometry, {"positions": mesh.positions - datum}
    if mesh.uvs is not None or mesh.uvs2 is not None:
        arrays["uvs"] = np.zeros((geometry.vertices, 2)) if mesh.uvs is None else mesh.uvs
        if mesh.uvs2 is not None or paint.second_uvs:
            arrays["uvs2"] = arrays["uvs"] if mesh.uvs2 is None else mesh.uvs2
    if (colors := mesh.colors) is not None:
        arrays["colors"] = np.column_stack([to_linear(colors[:, :3]), colors[:, 3]]).clip(0, 1)
    if not flat and (geometry.corners > 2 or geometry.normals_given) and mesh.normals is not None:
        arrays["normals"] = _units(mesh.normals)
        tangents = mesh.tangents
        if tangents is None and paint.aligned:
            tangents = _tangents(mesh, arrays, paint.aligned)
        if tangents is not None:
            hands = np.where(tangents[:, 3] < 0, -1, 1)
            arrays["tangents"] = np.column_stack([_units(tangents[:, :3]), hands])
    return arrays


def _units(vectors: Array) -> Array:
    return np.where(
        vectors.any(axis=1, keepdims=True), normalized(vectors.astype(float)), (1, 0, 0)
    )


def _tangents(mesh: Mesh, arrays: dict[str, Array], mapping: UVMapping) -> Array:
    """The way that U grows, over the faces around each vertex."""
    normals, sums = arrays["normals"], np.zeros((len(mesh.positions), 2, 3))
    if mesh.faces is not None and mesh.geometry.corners > 2 and "uvs" in arrays:
        faces, linear = triangles(mesh.faces), np.reshape(mapping.rows, (2, 4))[:, :2]
        uvs = arrays["uvs2" if mapping.second else "uvs"] @ linear.T
        edges, steps = (a[faces[:, 1:]] - a[faces[:, :1]] for a in (mesh.positions, uvs))
        adjugates = steps[:, ::-1, ::-1].swapaxes(1, 2) * [[1, -1], [-1, 1]]
        slopes = np.sign(np.linalg.det(steps))[:, None, None] * adjugates @ edges
        np.add.at(sums, faces, slopes[:, None])
    along = np.cross(normals, np.cross(sums[:, 0], normals))
    hands = -np.einsum("ni,ni->n", np.cross(normals, along), sums[:, 1])  # V grows downwards.
    return np.column_stack([along, hands])


def _influences(mesh: Mesh, spare: int) -> tuple[Array, Array]:
    """Joints and weights, in fours. A vertex names a joint once, and its weights add up to 1."""
    if mesh.joints is None or mesh.weights is None:
        joints, weights = (
            np.zeros((len(mesh.positions), 1), int),
            np.zeros((len(mesh.positions), 1)),
        )
    else:
        joints, weights = mesh.joints.clip(0, spare), mesh.weights.astype(float)
    loose = ~weights.any(axis=1)
    joints[loose, 0], weights[loose, 0] = spare, 1
    for late in range(1, joints.shape[1]):
        for early in range(late):
            again = joints[:, early] == joints[:, late]
            weights[again, early] += weights[again, late]
            weights[again, late] = 0
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    padding = (0, 0), (0, -joints.shape[1] % 4)
    return np.pad(np.where(weights > 0, joints, 0), padding), np.pad(weights, padding)
