"""A mesh for each kind of MuJoCo geom, in the geom's own frame and at its true size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg

Floats = NDArray[Any]
_CREASE = 0.8  # The cosine below which a corner takes its face's normal, as in MuJoCo.
_UPRIGHT = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
_SEAM_AT_X = np.array([(0, -1, 0), (0, 0, 1), (-1, 0, 0)])  # Where MuJoCo's round shapes have it.


def shape(model: Any, geom: int, kind: str, repeat: Floats) -> eg.Mesh:
    """`kind` is a name of `mjtGeom`, and `repeat` how often a texture fits along U and V."""
    mesh = _SHAPES[kind](model, geom)
    # What is projected from above has the texture's middle at the origin, however often it repeats.
    middle = 0.5 * _is_projected(model, geom, kind)
    mesh.uvs = (np.asarray(mesh.uvs) - middle) * repeat + middle
    return mesh


def _is_projected(model: Any, geom: int, kind: str) -> bool:
    if _SHAPES[kind] is _mesh:
        return bool(model.mesh_texcoordadr[model.geom_dataid[geom]] < 0)
    return kind == "mjGEOM_HFIELD" or (
        kind == "mjGEOM_PLANE" and min(model.geom_size[geom, :2]) <= 0
    )


def _plane(model: Any, geom: int) -> eg.Mesh:
    """An endless side has cells that grow outwards, so that depth is precise near the model."""
    halves, rings = model.geom_size[geom, :2], model.stat.extent * 4.0 ** np.arange(1, 7)
    endless = np.concatenate([-rings[::-1], rings])
    x, y = np.meshgrid(*((-half, half) if half > 0 else endless for half in halves))
    points = np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3)
    return eg.Mesh(points, _cells(*x.shape), uvs=_from_above(points, halves))


def _height_field(model: Any, geom: int) -> eg.Mesh:
    field = model.hfield(model.geom_dataid[geom])
    (*halves, top, base), (rows, columns) = field.size, field.data.shape
    x, y = np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows))
    grid = np.stack([x, y, field.data], axis=-1) * (*halves, top)
    edges = grid[0], grid[:, -1], grid[-1, ::-1], grid[::-1, 0]
    walls = [np.stack([edge * (1, 1, 0) - (0, 0, base), edge]) for edge in edges]
    bottom = grid[[-1, 0]][:, [0, -1]] * (1, 1, 0) - (0, 0, base)
    sheets = [grid, *walls, bottom]
    starts = np.cumsum([0, *(sheet[..., 0].size for sheet in sheets)])
    faces = [_cells(*sheet.shape[:2]) + at for sheet, at in zip(sheets, starts, strict=False)]
    points = np.concatenate([sheet.reshape(-1, 3) for sheet in sheets])
    return eg.Mesh(points, np.concatenate(faces), uvs=_from_above(points, halves))


def _ellipsoid(model: Any, geom: int) -> eg.Mesh:
    radii = model.geom_aabb[geom, 3:]
    return _along_z(eg.Mesh.sphere(1, model.vis.quality.numslices), radii)


def _capsule(model: Any, geom: int) -> eg.Mesh:
    """Its two ends and its side each have the whole texture."""
    radius, half, _ = model.geom_size[geom]
    mesh = _along_z(eg.Mesh.capsule(radius, 2 * (half + radius), model.vis.quality.numslices))
    end = np.pi / 4 * radius / (np.pi / 2 * radius + half)
    u, v = np.asarray(mesh.uvs).T
    mesh.uvs = np.column_stack([u, np.interp(v, (0, end, 1 - end, 1), range(4))])
    return mesh


def _cylinder(model: Any, geom: int) -> eg.Mesh:
    radius, half, _ = model.geom_size[geom]
    mesh = _along_z(eg.Mesh.cylinder(radius, 2 * half, model.vis.quality.numslices))
    caps = abs(np.asarray(mesh.normals)[:, 2:]) > 0.5
    mesh.uvs = np.where(caps, _from_above(np.asarray(mesh.positions), radius), np.asarray(mesh.uvs))
    return mesh


def _box(model: Any, geom: int) -> eg.Mesh:
    return _along_z(eg.Mesh.cube(2), model.geom_size[geom], _UPRIGHT)


def _mesh(model: Any, geom: int) -> eg.Mesh:
    """MuJoCo indexes positions, normals and UVs apart: a vertex is made for each combination."""
    one = model.geom_dataid[geom]
    own = slice(start := model.mesh_faceadr[one], start + model.mesh_facenum[one])
    points = model.mesh_vert[model.mesh_face[own] + model.mesh_vertadr[one]]
    normals = model.mesh_normal[model.mesh_facenormal[own] + model.mesh_normaladr[one]]
    if (first := model.mesh_texcoordadr[one]) >= 0:
        uvs = model.mesh_texcoord[model.mesh_facetexcoord[own] + first]
    else:
        uvs = _from_above(points, model.geom_size[geom, :2])
        flat = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])[:, None]
        flat /= np.linalg.norm(flat, axis=2, keepdims=True) + 1e-30
        normals = np.where((normals * flat).sum(axis=2, keepdims=True) < _CREASE, flat, normals)
    corners = np.concatenate([points, normals, uvs], axis=2, dtype=np.float32).reshape(-1, 8)
    _, kept, faces = np.unique(corners.view("V32"), return_index=True, return_inverse=True)
    positions, normals, uvs = np.split(corners[kept], (3, 6), axis=1)
    return eg.Mesh(positions, faces.reshape(-1, 3), normals=normals, uvs=uvs)


def _along_z(mesh: eg.Mesh, scale: Any = 1, turn: Floats = _SEAM_AT_X) -> eg.Mesh:
    """ecsgl's primitives stand along Y."""
    normals = np.asarray(mesh.normals) @ turn / scale
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points = np.asarray(mesh.positions) @ turn * scale
    return eg.Mesh(points, mesh.faces, normals=normals, uvs=mesh.uvs)


def _from_above(points: Floats, halves: Any) -> Floats:
    """UVs that span a rectangle once, or 2 units along a side that has no end."""
    uvs: Floats = 0.5 + points[..., :2] / np.where(np.greater(halves, 0), halves, 1) * (0.5, -0.5)
    return uvs


def _cells(rows: int, columns: int) -> NDArray[np.intp]:
    """The triangles of a grid, split along the diagonal that MuJoCo's rays meet."""
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    corners: NDArray[np.intp] = first + np.array([0, 1, columns + 1, 0, columns + 1, columns])
    return corners.reshape(-1, 3)


_SHAPES: dict[str, Callable[[Any, int], eg.Mesh]] = {
    "mjGEOM_PLANE": _plane,
    "mjGEOM_HFIELD": _height_field,
    "mjGEOM_SPHERE": _ellipsoid,
    "mjGEOM_CAPSULE": _capsule,
    "mjGEOM_ELLIPSOID": _ellipsoid,
    "mjGEOM_CYLINDER": _cylinder,
    "mjGEOM_BOX": _box,
    "mjGEOM_MESH": _mesh,
    "mjGEOM_SDF": _mesh,
}
