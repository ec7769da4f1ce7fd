"""The part of a volume that shows, for framing."""

from __future__ import annotations

import numpy as np

from ecsgl.components.scientific.volume import Volume
from ecsgl.ecs.parts import Array
from ecsgl.maths import linalg

_FAINT = 0.02  # Of its palette's range. Less is the noise around a scan.


def shown_corners(volume: Volume) -> linalg.Floats:
    """The outer corners of the first and the last voxel that ever shows, in each row."""
    shown = np.zeros(volume.shape[:3], bool)
    for part in volume.steps.parts:
        shown |= _shows(volume, part.values)
    i, j = np.nonzero(shown.any(axis=2))
    first, beyond = (
        shown.argmax(axis=2)[i, j],
        shown.shape[2] - shown[..., ::-1].argmax(axis=2)[i, j],
    )
    corners = [(i + di, j + dj, k) for k in (first, beyond) for di in (0, 1) for dj in (0, 1)]
    return linalg.transform_points(volume.affine[:3], np.hstack(corners).T - 0.5)


def _shows(volume: Volume, values: Array) -> Array:
    if values.ndim == 4:  # Colours.
        return values[..., 3] > 0 if values.shape[3] == 4 else np.any(values, axis=3)
    if volume.rendering == "isosurface" and volume.level is not None:
        # In a field of distances, the low values are inside.
        above_level: Array = values >= volume.level
        return ~above_level if above_level[0, 0, 0] else above_level
    palette, (above, below) = volume.palette, volume.palette.hidden
    shows: Array = np.isfinite(values) & ~((values > above) & (values < below))
    if palette.lookup.kind == "labels":
        listed = [label for label, color in palette.colors.items() if color[3]]
        return shows & np.isin(np.rint(values) if values.dtype.kind == "f" else values, listed)
    ((low, high),) = palette.spans_of(volume.steps)
    faint = _FAINT * (high - low)
    if palette.centered:
        return shows & ((values > abs(faint) / 2) | (values < -abs(faint) / 2))
    edge = low * (high / low) ** _FAINT if palette.is_log else low + faint
    return shows & (values > edge if high > low else values < edge)
