"""How loud each voice is in each ear, by its distance and its side from the view."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg
from ecsgl.plugins.audio.speakers import is_2d_scene
from ecsgl.plugins.audio.voices import AS_THE_SCENE, IN_2D, IN_3D, UNPLACED

Floats = NDArray[np.float64]
_NEAR, _FAR_3D, _FAR_2D = 2.0, 50, 6  # In units; and `far`, in multiples of `near`.
_SIDES = np.array([-1.0, 1.0])
_WIDTH = 0.8  # Of the pan. What is beside one ear still reaches the other.


def gains(app: eg.App, view: eg.View, voices: NDArray[Any]) -> Floats:
    """(n, 2), for rows of the table."""
    gain, pan = voices["volume"].copy(), voices["pan"].copy()
    if np.count_nonzero(voices["space"] != UNPLACED):
        _place(app, view, voices, gain, pan)
    ears: Floats = gain[:, None] * np.minimum(np.maximum(1 + pan[:, None] * _SIDES, 0), 1)
    return ears


def _place(app: eg.App, view: eg.View, voices: NDArray[Any], gain: Floats, pan: Floats) -> None:
    """Turn down and pan, in place, those that come from a point."""
    space = voices["space"].copy()
    points, carried = voices["position"].copy(), voices["entity"] != 0
    if carried.any():
        points[carried] = app.drawn_matrix(voices["entity"][carried])[:, :3, 3]
    if (undecided := space == AS_THE_SCENE).any():
        space[undecided] = IN_2D if is_2d_scene(app.world) else IN_3D
    for kind in set(space.tolist()) - {UNPLACED}:
        rows = space == kind
        with np.errstate(all="ignore"):  # What is nowhere is silent.
            place = _in_2d(view, points[rows]) if kind == IN_2D else _in_3d(app, view, points[rows])
            distance, side, usual, reach = place
            near, far = voices["near"][rows], voices["far"][rows]
            near = np.where(near > 0, near, np.where(far > 0, np.minimum(usual, far / 2), usual))
            far = np.where(far > 0, far, near * reach)
            edge = ((far - distance) / (far - near).clip(1e-9)).clip(0, 1)
            gain[rows] *= np.nan_to_num(edge * near / np.maximum(distance, near))
            pan[rows] += np.nan_to_num(_WIDTH * side.clip(-1, 1))


def _in_3d(app: eg.App, view: eg.View, points: Floats) -> tuple[Floats, Floats, float, float]:
    eye = app.drawn_matrix(view.entity)
    way, right = points - eye[:3, 3], eye[:3, 0] / np.linalg.norm(eye[:3, 0])
    distance = np.sqrt(np.einsum("ni,ni->n", way, way))
    return distance, np.einsum("ni,i->n", way, right) / distance.clip(0.25), _NEAR, _FAR_3D


def _in_2d(view: eg.View, points: Floats) -> tuple[Floats, Floats, float, float]:
    """The side is by the place across the picture."""
    camera = view.camera2d
    (x, y), turn = (points[:, :2] - camera.position).T, np.radians(camera.rotation)
    half = max(view.hud_size.x, 1) / 2 / camera.zoom
    return np.hypot(x, y), (x * np.cos(turn) + y * np.sin(turn)) / half, half / 2, _FAR_2D
