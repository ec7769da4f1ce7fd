"""Matrices as poses: checked, and split into positions, quaternions and scales."""

from __future__ import annotations

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.maths.linalg import Floats, matrix_quaternions, skew_and_hand

SLACK = 2e-3  # Of a matrix that was printed to three places, and read back.


def split(label: str, value: object) -> tuple[Floats, Floats, Floats]:
    """Of a 4x4 or 3x4 matrix, or of a stack of them. A mirror has a negative scale along X."""
    matrix = checks.numbers(label, value).astype(float)
    if matrix.ndim > 3 or matrix.shape[-2:] not in ((4, 4), (3, 4)):
        raise BadValueError(
            f"{label} must be 4x4, or in bulk (n, 4, 4), not of shape {matrix.shape}. "
            "A 3x3 matrix goes in `rotation`."
        )
    checks.all_finite(label, matrix)
    if (abs(matrix[..., 3:, :] - (0, 0, 0, 1)) > SLACK).any():
        raise BadValueError(
            f"{label} must end with the row (0, 0, 0, 1): {brief(value)}. "
            "If the translation is there, transpose the matrix."
        )
    basis = matrix[..., :3, :3]
    scale = np.sqrt(np.einsum("...ij,...ij->...j", basis, basis))
    turn = basis / np.where(scale > 0, scale, 1)[..., None, :]
    if not scale.all():  # An axis that is scaled to nothing may point any way.
        left, _, right = np.linalg.svd(turn)
        turn = np.where(scale[..., None, :] > 0, turn, left @ right)
    skew, hand = skew_and_hand(turn)
    if skew > SLACK:
        raise BadValueError(
            f"{label} shears, which no position, rotation and scale can do: {brief(value)}. "
            "Apply it to the mesh's positions instead."
        )
    hand = np.sign(hand)
    scale[..., 0] *= hand
    turn[..., 0] *= hand[..., None]
    return matrix[..., :3, 3], matrix_quaternions(turn), np.where(abs(scale - 1) < 1e-9, 1.0, scale)


def without_shear(matrix: Floats) -> Floats:
    """The nearest 4x4 that has the same origin, and axes as long."""
    basis, result = matrix[:3, :3], matrix.copy()
    lengths = np.linalg.norm(basis, axis=0)
    left, _, right = np.linalg.svd(basis / np.where(lengths > 0, lengths, 1))
    result[:3, :3] = left @ right * lengths
    return result


def is_rotation(matrices: Floats) -> bool:
    with np.errstate(all="ignore"):
        skew, hand = skew_and_hand(matrices)
    return bool(skew <= SLACK and (hand > 0).all())


def rotations(label: str, matrices: Floats) -> Floats:
    """Quaternions, of a 3x3 matrix or of a stack of them."""
    if not is_rotation(matrices := matrices.astype(float, copy=False)):
        raise BadValueError(
            f"{label} must be a rotation, with no scale, shear or mirror: {brief(matrices)}. "
            "A Transform's `matrix` takes a 4x4 that also scales."
        )
    return matrix_quaternions(matrices)


def joined(bases: Floats, origins: Floats) -> Floats:
    """(n, 4, 4) from (n, 3, 3) and (n, 3)."""
    matrices = np.zeros((len(bases), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = bases, origins, 1
    return matrices
