"""Rotations, matrices and boxes, on whole arrays. Matrices are (..., 3, 4): basis, then offset."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.maths.vectors import Vec3, Y, quaternion_product

Floats = NDArray[np.floating[Any]]
Box = Floats  # (2, 3): the low corner, then the high one.

IDENTITY = np.eye(3, 4)
CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T.astype(bool)  # Which end of each axis.
# Of each cofactor's four terms, the places in a flat (3, 4) matrix.
_COFACTORS = np.array(
    [
        [[4 * ((j + down) % 3) + (i + right) % 3 for j in range(3)] for i in range(3)]
        for down, right in ((1, 1), (2, 2), (2, 1), (1, 2))
    ]
)
_DIAGONALS = np.array([(0, 4, 8), (1, 5, 6), (2, 3, 7), (2, 4, 6), (1, 3, 8), (0, 5, 7)])
_DIAGONAL_SIGNS = np.array([1.0, 1, 1, -1, -1, -1])


def multiply_quaternions(a: Floats, b: Floats) -> Floats:
    return np.stack(quaternion_product(a.T, b.T), axis=-1)


def _rotation_terms() -> Floats:
    """How each of the 16 products of a quaternion's items adds to its rotation matrix."""
    a, axis, b = (np.eye(4)[index] for index in np.indices((4, 3, 4)).reshape(3, -1))
    turned = multiply_quaternions(multiply_quaternions(a, axis), b * (-1, -1, -1, 1))
    return turned[:, :3].reshape(4, 3, 4, 3).transpose(0, 2, 3, 1).reshape(16, 9)


_ROTATION_TERMS = _rotation_terms()
_ON_ONE_THREAD = 1024  # Rows. With more, BLAS wakes threads that then spin beside the frame.


def rotation_matrices(quaternions: Floats) -> Floats:
    """(n, 3, 3) from (n, 4). Lengths do not matter; a zero quaternion gives NaN."""
    products = np.einsum("ni,nj->nij", quaternions, quaternions).reshape(-1, 16)
    matrices = np.empty((len(products), 9))
    for start in range(0, len(products), _ON_ONE_THREAD):
        rows = slice(start, start + _ON_ONE_THREAD)
        np.matmul(products[rows], _ROTATION_TERMS, out=matrices[rows])
    matrices /= np.einsum("ni,ni->n", quaternions, quaternions)[:, None]
    return matrices.reshape(-1, 3, 3)


def matrix_quaternions(matrices: Floats) -> Floats:
    """(..., 4) from (..., 3, 3) rotations."""
    xx, xy, xz, yx, yy, yz, zx, zy, zz = _by_item(matrices).reshape(9, -1)
    a, b, c, d, e, f = xy + yx, xz + zx, yz + zy, zy - yz, xz - zx, yx - xy
    own = np.array([1 + xx - yy - zz, 1 - xx + yy - zz, 1 - xx - yy + zz, 1 + xx + yy + zz])
    # Each row of the table is the quaternion times one of its items. The largest is the surest.
    table = np.array([(own[0], a, b, d), (a, own[1], c, e), (b, c, own[2], f), (d, e, f, own[3])])
    rows = table[own.argmax(axis=0), :, np.arange(len(xx))]
    return normalized(rows).reshape(*matrices.shape[:-2], 4)


def skew_and_hand(matrices: Floats) -> tuple[float, Floats]:
    """How far the worst of (..., 3, 3) matrices is from orthonormal, and each one's determinant."""
    x, y, z = items = _by_item(matrices)
    products = np.einsum("ikn,iln->kln", items, items) - np.eye(3)[..., None]
    hand = sum(x[i] * (y[i - 2] * z[i - 1] - y[i - 1] * z[i - 2]) for i in range(3))
    return abs(products).max(initial=0), np.reshape(hand, matrices.shape[:-2])


def _by_item(matrices: Floats) -> Floats:
    """(3, 3, n). Numpy is many times as quick along the long axis."""
    return np.ascontiguousarray(matrices.reshape(-1, 3, 3).transpose(1, 2, 0))


def axis_quaternions(axes: Floats, degrees: Floats) -> Floats:
    half = np.radians(degrees)[..., None] / 2
    vector = normalized(axes) * np.sin(half)
    return np.concatenate([vector, np.broadcast_to(np.cos(half), (*vector.shape[:-1], 1))], -1)


def slerp(a: Floats, b: Floats, t: Floats) -> Floats:
    """Between unit quaternions: the short way round, at an even pace."""
    cosine = np.einsum("...i,...i->...", a, b)[..., None]
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-9)
    turned: Floats = np.sin((1 - t) * angle) * a + np.copysign(np.sin(t * angle), cosine) * b
    turned /= np.sin(angle)
    return turned


def euler_quaternions(degrees: Floats) -> Floats:
    """Turns about the fixed X, then Y, then Z axis."""
    x, y, z = (axis_quaternions(axis, degrees[..., i]) for i, axis in enumerate(np.eye(3)))
    return multiply_quaternions(z, multiply_quaternions(y, x))


def looking_quaternions(directions: Floats, ups: Floats | Vec3) -> Floats:
    """(n, 4) turns that point -Z along `directions`, with +Y near `ups`. NaN for a zero one."""
    with np.errstate(all="ignore"):
        x, y, z = directions.T
        level, halves = np.sqrt(x * x + z * z), np.empty((2, len(x)))
        np.arctan2(-x, -z, out=halves[0])
        np.arctan2(y, level, out=halves[1])
        halves /= 2
        (sy, sp), (cy, cp) = np.sin(halves), np.cos(halves)
        turns = np.array([cy * sp, sy * cp, -sy * sp, cy * cp]).T.copy()
        if ups is not Y and np.not_equal(ups, Y).any():  # So far the horizon is level.
            across, above, _ = np.einsum("nij,ni->jn", rotation_matrices(turns), np.atleast_2d(ups))
            roll = axis_quaternions(np.eye(3)[2], np.degrees(np.arctan2(-across, above)))
            turns = multiply_quaternions(turns, roll)
        if np.count_nonzero(level) < len(level):
            turns[(x == 0) & (y == 0) & (z == 0)] = np.nan
    return turns


def normalized(vectors: Floats) -> Floats:
    """Rows of length 1. Zero rows stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    unit: Floats = vectors / np.where(lengths > 0, lengths, 1)
    return unit


def compose(outer: Floats, inner: Floats) -> Floats:
    """The matrices that apply `inner`, then `outer`."""
    result = outer[..., :3] @ inner
    result[..., 3] += outer[..., 3]
    return result


def determinants(bases: Floats) -> Floats:
    """Of (n, 3, 3) matrices. Numpy's own takes long to start."""
    terms = np.multiply.reduce(bases.reshape(-1, 9).take(_DIAGONALS, axis=1), axis=2)
    found: Floats = terms @ _DIAGONAL_SIGNS
    return found


def inverse(matrices: Floats) -> Floats:
    """Of (n, 3, 4) matrices. A flat one gives infinities or NaN."""
    a, b, c, d = matrices.reshape(-1, 12).take(_COFACTORS, axis=1).transpose(1, 0, 2, 3)
    basis = a * b - c * d
    basis /= np.einsum("ni,ni->n", basis[:, 0], matrices[..., 0])[:, None, None]
    return np.concatenate([basis, -basis @ matrices[..., 3:]], axis=2)


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """(..., n, 3) points through (..., 3, 4) matrices."""
    return points @ matrix[..., :3].swapaxes(-1, -2) + matrix[..., None, :, 3]


def box_of(points: Floats) -> Box | None:
    """The box around (n, 3) points, or None if there are none."""
    if not len(points):
        return None
    columns = np.ascontiguousarray(points.T)  # Reducing along rows of three is slow.
    return np.array([columns.min(axis=1), columns.max(axis=1)], float)


def thinned(points: Floats, most: int = 2**17) -> Floats:
    """About `most` of (n, 3) points, which have nearly the same hull as all of them.

    They are an even sample, and the outermost along each axis and each diagonal of a cube.
    """
    if len(points) <= 2 * most:
        return points
    kept = [np.arange(0, len(points), len(points) // most | 1)]
    for start in range(0, len(points), most // 4):  # Small enough for the processor's cache.
        x, y, z = np.ascontiguousarray(points[start : start + most // 4].T)
        a, b = x + y, x - y
        ways = x, y, z, a + z, a - z, b + z, b - z
        kept.append(start + np.array([(way.argmin(), way.argmax()) for way in ways]).ravel())
    return points[np.concatenate(kept)]


def box_corners(box: Box) -> Floats:
    """(..., 8, 3) from (..., 2, 3)."""
    return np.where(CORNERS, box[..., 1:, :], box[..., :1, :])


def union(boxes: list[Box | None]) -> Box | None:
    return box_of(np.concatenate([np.empty((0, 3)), *(box for box in boxes if box is not None)]))


def z_codes(points: Floats, side: float) -> NDArray[np.intp]:
    """Morton codes of (3, n) points in a cube from the origin: mostly close where those are."""
    cells = (points * (1023 / (side or 1))).clip(0, 1023).astype(np.intp)
    spread = sum(((np.arange(1024) >> bit) & 1) << 3 * bit for bit in range(10))
    x, y, z = np.take(spread, cells)
    codes: NDArray[np.intp] = x | y << 1 | z << 2
    return codes
