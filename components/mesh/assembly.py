"""New meshes from old ones: moved, or joined. These work on a mesh's arrays, by name."""

from typing import Any

import numpy as np

from ecsgl.components.mesh.geometry import Geometry, VertexAttributes, triangles
from ecsgl.components.mesh.mesh_checks import as_array
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.maths import linalg

Parts = tuple[Geometry, VertexAttributes]


def transformed(parts: Parts, pose: Any) -> dict[str, Array]:
    matrix = pose.matrix if isinstance(pose, Transform) else pose
    matrix = checks.all_finite("The matrix", checks.numbers("The matrix", matrix, (4, 4)))
    if not np.allclose(matrix[3], (0, 0, 0, 1)):
        raise BadValueError("The matrix must end with the row (0, 0, 0, 1). Pass its transpose.")
    arrays, basis = _arrays(parts), matrix[:3, :3].astype(float)
    hand = -1 if np.linalg.det(basis) < 0 else 1
    # The inverse's transpose, but for a factor: this one survives a scale of 0.
    across = np.cross(basis[[1, 2, 0]], basis[[2, 0, 1]]) * hand
    across /= abs(across).max() or 1
    points = linalg.transform_points(matrix[:3].astype(float), parts[0].points)
    arrays["positions"] = points[:, : arrays["positions"].shape[1]]
    if "morph_positions" in arrays:
        arrays["morph_positions"] = arrays["morph_positions"] @ basis.T
    if (offsets := arrays.get("morph_normals")) is not None:
        arrays["morph_normals"] = _moved_offsets(offsets, parts[0].lend("normals"), across)
    if (offsets := arrays.get("morph_tangents")) is not None:
        arrays["morph_tangents"] = _moved_offsets(offsets, arrays.get("tangents"), basis)
    if "normals" in arrays:
        arrays["normals"] = linalg.normalized(arrays["normals"] @ across.T)
    if (old := arrays.get("tangents")) is not None:
        arrays["tangents"] = np.c_[linalg.normalized(old[:, :3] @ basis.T), old[:, 3] * hand]
    if hand < 0 and (corners := parts[0].corners) > 2:  # A mirror turns faces inside out.
        arrays["faces"] = arrays["faces"][:, -np.arange(corners)]
    return _stored(arrays)


def _moved_offsets(offsets: Array, directions: Array | None, basis: Array) -> Array:
    """Morph offsets of directions, each scaled as its direction is to be of length 1 again."""
    moved: Array = offsets @ basis.T
    if directions is not None:
        lengths = np.linalg.norm(directions[:, :3] @ basis.T, axis=1)
        moved /= np.where(lengths > 0, lengths, 1)[:, None, None]
    return moved


def merged(meshes: list[Parts]) -> dict[str, Array]:
    shapes, each = [parts[0] for parts in meshes], list(map(_arrays, meshes))
    if len({(one.planar, min(one.corners, 3)) for one in shapes}) != 1:
        raise BadValueError(
            "Mesh.merge takes one or more meshes of one kind: points, lines or faces; 2D or 3D. "
            "Put unlike ones in a Compound."
        )
    # Normals can follow the shape only if every mesh works them out in one way.
    pinned = len({"normals" in own or 2 * ("weld" in own) for own in each}) > 1
    mixed, first = len({one.corners for one in shapes}) > 1, 0
    for shape, own in zip(shapes, each, strict=True):
        if pinned:
            own |= {} if (normals := shape.lend("normals")) is None else {"normals": normals}
        if mixed and shape.corners == 4:
            own["faces"] = triangles(own["faces"])
            if "face_materials" in own:
                own["face_materials"] = own["face_materials"].repeat(2)
        for name in own.keys() & {"faces", "weld"}:
            own[name] = own[name] + first
        first += shape.vertices
    samples = {name: array for own in each for name, array in own.items()}
    for name in ("tangents", "weld"):  # Zeros cannot stand in for these.
        if not all(name in own for own in each):
            samples.pop(name, None)
    return _stored({name: _joined(name, like, each) for name, like in samples.items()})


def _joined(name: str, like: Array, each: list[dict[str, Array]]) -> Array:
    """A mesh that lacks an array is white, or has zeros."""
    rows = "faces" if name == "face_materials" else "positions"
    shapes = [(len(own[rows]), *like.shape[1:]) for own in each]
    arrays = [
        own[name] if name in own else np.full(shape, name == "colors", like.dtype)
        for own, shape in zip(each, shapes, strict=True)
    ]
    if len(widths := {array.shape[1:] for array in arrays}) > 1:
        raise BadValueError(f"Mesh.{name} must have one width in all that merge: {sorted(widths)}.")
    return np.concatenate(arrays)


def _arrays(parts: Parts) -> dict[str, Array]:
    return parts[0].defining() | parts[1].defining()


def _stored(arrays: dict[str, Array]) -> dict[str, Array]:
    return {k: a.copy() if k == "weld" else as_array(k, a) for k, a in arrays.items()}
