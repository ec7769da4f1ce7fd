"""How a volume is shown when nobody has chosen its palette."""

import numpy as np

import ecsgl as eg
from ecsgl.ecs.parts import Array
from ecsgl.maths.linalg import CORNERS, transform_points

_CROWDED = 0.85  # Signal in this much of its box leaves a volume no outside to look at.


def presented(volume: eg.Volume) -> tuple[eg.Volume, eg.Mesh | None]:
    """A copy, cut to its signal and with a palette that spans that; and any shape, as points."""
    voxels = np.asarray(volume.voxels)
    first = volume.steps.at(0).values
    first = first[..., :3].max(axis=3) if volume.rgb else first
    values = first[np.isfinite(first) & (first != 0)]
    if not len(values):
        return volume, None
    low, high = np.percentile(values[:: len(values) // 10**6 + 1].astype(float), (1, 99.5))
    rim = np.nan_to_num(np.concatenate([first[[0, -1]].ravel(), first[:, [0, -1]].ravel()]))
    air = low if np.median(rim) < low / 2 < 0 else 0  # In a CT scan, it is about -1000.
    if volume.rgb:  # Colours are shown as they are.
        palette, signal = eg.Palette("gray"), first > 0
    elif not air and -low > high / 2:  # Both signs matter, as in a map of statistics.
        reach = max(-low, high)
        palette = eg.Palette("coolwarm", (-reach, reach), centered=True, threshold=0.3 * reach)
        signal = abs(first) >= 0.3 * reach
    else:
        high = high if high > air else 0
        palette = eg.Palette("gray", (air, high), threshold=air + 0.2 * (high - air))
        signal = first >= air + 0.2 * (high - air)
    if not signal.any():
        return volume, None
    box = tuple(_span(signal, axis) for axis in range(3))
    affine = volume.affine.copy()
    affine[:, 3] = volume.affine @ (*(span.start for span in box), 1)
    shown = eg.Volume(
        voxels[box],
        affine,
        palette=palette,
        density=0.5,
        rgb=volume.rgb,
        anatomical=volume.anatomical,
    )
    if min(first.shape) == 1 or signal.mean() > _CROWDED:
        shown.palette.threshold = None
        return shown, None
    places = np.flatnonzero(signal)
    inside = np.column_stack(np.unravel_index(places[:: len(places) // 20_000 + 1], signal.shape))
    around = (inside[:, None] + CORNERS - 0.5).reshape(-1, 3)
    return shown, eg.Mesh(transform_points(volume.affine[:3], around))


def cross_sections(volume: eg.Volume) -> eg.Drawable:
    """Three slices through its middle, each along its voxels."""
    middle = volume.corners.mean(axis=0)
    normals = np.linalg.inv(volume.affine[:3, :3])
    return eg.Compound(*(eg.Slice(volume, (middle, normal)) for normal in normals))


def _span(signal: Array, axis: int) -> slice:
    """With a voxel to spare at each end."""
    found = np.flatnonzero(signal.any(axis=tuple({0, 1, 2} - {axis})))
    return slice(max(0, found[0] - 1), found[-1] + 2)
