"""A mesh's joints, weights and morph targets: for the vertex shader, and applied."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ecsgl.components.material.texture import Image
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.mesh.mesh_checks import MORPHS
from ecsgl.ecs.parts import Array
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats

WIDTH = 2048  # Of the image, as in pose.glsl.


class Rigging(NamedTuple):
    """Each vertex has a run of texels in `image`: a pair for every four joints with their weights,
    then for each target one for each of `morphs`."""

    image: Image
    sets: int
    targets: int
    morphs: tuple[str, ...]

    @classmethod
    def of(cls, mesh: Mesh) -> Rigging | None:
        part = mesh.texcoords
        return part.fact("rigging", lambda: _pack(part.arrays))


def _pack(arrays: dict[str, Array]) -> Rigging | None:
    texels, sets = [], 0
    if "joints" in arrays:
        count, influences = arrays["joints"].shape
        padding, sets = ((0, 0), (0, -influences % 4)), -(-influences // 4)
        pair = arrays["joints"].astype(np.float32), _shares(arrays["weights"])
        fours = [np.pad(array, padding).reshape(count, sets, 4) for array in pair]
        texels.append(np.stack(fours, axis=2).reshape(count, 2 * sets, 4))
    morphs = tuple(name for name in MORPHS if name in arrays)
    count, targets, _ = arrays[morphs[0]].shape if morphs else (0, 0, 3)
    if morphs:
        deltas = np.zeros((count, targets, len(morphs), 4), np.float32)
        for index, name in enumerate(morphs):
            deltas[:, :, index, : MORPHS[name]] = arrays[name]
        texels.append(deltas.reshape(count, targets * len(morphs), 4))
    if not texels:
        return None
    flat = np.concatenate(texels, axis=1).reshape(-1, 4)
    # As integers, which are uploaded bit for bit and get no mipmaps.
    pixels = np.pad(flat, ((0, -len(flat) % WIDTH), (0, 0))).view(np.int32).reshape(-1, WIDTH, 4)
    return Rigging(Image.of({"pixels": pixels}), sets, targets, morphs)


def _shares(weights: Array) -> Array:
    """Weights that add up to 1, or to 0 for a vertex that follows no joint."""
    sums = weights.sum(axis=1, keepdims=True)
    shares: Array = weights / np.where(sums > 0, sums, np.float32(1))
    return shares


def posed_positions(
    mesh: Mesh, palette: Floats | None, weights: Floats | None, rest: Floats | None = None
) -> Floats:
    """What the vertex shader does, given (joints, 3, 4) matrices and a weight for each target.

    `rest` takes the place of the mesh's own positions.
    """
    arrays = mesh.texcoords.arrays
    positions = mesh.geometry.arrays["positions"] if rest is None else rest
    if weights is not None and (deltas := arrays.get("morph_positions")) is not None:
        count = min(len(weights), deltas.shape[1])
        positions = positions + np.einsum("t,vti->vi", weights[:count], deltas[:, :count])
    if palette is None or "joints" not in arrays:
        return positions
    shifts = np.concatenate([palette - linalg.IDENTITY, np.zeros((1, 3, 4))])
    points, moved = np.column_stack([positions, np.ones(len(positions))]), positions.astype(float)
    for joints, shares in zip(arrays["joints"].T, _shares(arrays["weights"]).T, strict=True):
        moved += np.einsum("v,vij,vj->vi", shares, shifts[joints.clip(0, len(palette))], points)
    return moved
