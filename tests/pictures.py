"""What the pixels of a 64x64 window seen `face_on` stand for, and resampling in plain numpy."""

import itertools

import numpy as np

import ecsgl as eg
from tests.support import face_on

X, Y = np.meshgrid((np.arange(64) + 0.5) / 32 - 1, 1 - (np.arange(64) + 0.5) / 32)
RED, LIME, BLUE, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255,) * 3, (0,) * 3


def facing(app, *components):
    """Spawn one entity, and look at it so that the window spans -1 to 1."""
    face_on(app.view)
    return app.world.spawn(*components)


def rgb(window):
    return window.read()[..., :3].astype(int)


def shown(window, color=None):
    """Where a colour is, or else where the picture is not black."""
    return rgb(window).any(axis=2) if color is None else (rgb(window) == color).all(axis=2)


def square(half, x=0, y=0):
    return np.maximum(abs(X - x), abs(Y - y)) < half


def built(app):
    """The parts that the next step builds."""
    app.step()
    return {part: count for part, count in app.stats.builds.items() if count}


def block(value=1.0, size=1.0, **settings):
    """A cube of equal voxels around the origin, with a palette that spans 0 to 1."""
    affine = np.diag([size / 8] * 3 + [1])
    affine[:3, 3] = -3.5 * size / 8
    settings.setdefault("palette", eg.Palette("gray", (0, 1)))
    return eg.Volume(np.full((8, 8, 8), value), affine, **settings)


def resample(voxels, affine, points, filter="linear"):
    """The values at points, NaN outside; and which are too near a step in them to be sure."""
    ijk = (points - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T
    last = np.subtract(voxels.shape, 1)
    beyond = (abs(ijk - last / 2) - (last + 1) / 2).max(axis=-1)

    def at(index):
        return voxels[tuple(np.moveaxis(np.clip(index, 0, last).astype(int), -1, 0))].astype(float)

    if filter == "nearest":
        values, unsure = at(np.round(ijk)), (abs(ijk % 1 - 0.5) < 0.01).any(axis=-1)
    else:
        corners = [np.floor(ijk) + corner for corner in itertools.product((0, 1), repeat=3)]
        values, unsure = sum(at(c) * (1 - abs(ijk - c)).prod(axis=-1) for c in corners), False
    return np.where(beyond < 0, values, np.nan), unsure | (abs(beyond) < 0.03)


def slice_at(view, point, normal, height=2, up=(0, 1, 0)):
    """Face a plane in slice mode. Returns the position of each pixel."""
    normal = np.divide(normal, np.linalg.norm(normal))
    right = np.cross(up, normal) / np.linalg.norm(np.cross(up, normal))
    view.state = eg.ViewState("slice", plane=(point, normal))
    view.camera = eg.Camera.orthographic(height)
    view.look_at(point + normal * height * 2, point, up)
    return point + (X[..., None] * right + Y[..., None] * np.cross(normal, right)) * height / 2
