"""Radiance maps: equirectangular images of light, prefiltered for rough surfaces.

The top row is straight up, and the middle column looks along -Z.
"""

from functools import cache

import numpy as np

from ecsgl.maths.linalg import Floats, normalized

BLURS = 6  # Rows of the atlas for roughness 1/6 to 1. A last one is for matt surfaces.
BLUR_HEIGHT = 80


def directions(height: int) -> Floats:
    """(height, 2 * height, 3): the direction at the centre of each pixel."""
    down = (np.arange(height)[:, None] + 0.5) * np.pi / height
    around = (np.arange(2 * height) + 0.5) * np.pi / height - np.pi
    x, z = np.sin(down) * np.sin(around), -np.sin(down) * np.cos(around)
    return np.stack([x, np.broadcast_to(np.cos(down), x.shape), z], axis=-1)


def resampled(image: Floats, height: int) -> Floats:
    """Each new pixel is the mean of what it covers, so that no small sun is lost."""
    for axis, size in enumerate((height, 2 * height)):
        edges = np.linspace(0, image.shape[axis], size + 1)
        starts = np.arange(image.shape[axis])
        shares = (
            np.minimum(edges[1:, None], starts + 1) - np.maximum(edges[:-1, None], starts)
        ).clip(0)
        shares = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
        image = np.moveaxis(np.tensordot(shares, image, (1, axis)), 0, axis)
    return image


def blurred(image: Floats) -> Floats:
    """The image under GGX lobes of rising roughness, and then a cosine one, top to bottom.

    A lobe is the same at every longitude, so each row is a sum of circular convolutions.
    """
    towards = directions(BLUR_HEIGHT)
    cosines = np.einsum("oc,ijc->oij", towards[:, 0], towards).clip(0, 1).astype(np.float32)
    weights = cosines * np.hypot(towards[:, :1, 0], towards[:, :1, 2]).astype(np.float32)
    spectrum = np.fft.rfft(resampled(image, BLUR_HEIGHT), axis=1)
    rows = []
    for level in range(1, BLURS + 2):
        alpha2 = min(level / BLURS, 1) ** 4  # At 1, the lobe is the cosine alone.
        lobe = weights / ((1 + cosines) / 2 * (alpha2 - 1) + 1) ** 2
        lobe /= lobe.sum(axis=(1, 2), keepdims=True)
        rows.append(
            np.fft.irfft(np.einsum("oik,ikc->okc", np.fft.rfft(lobe).real, spectrum), axis=1)
        )
    return np.concatenate(rows).clip(0).astype(np.float32)


@cache
def reflectance(size: int = 32, samples: int = 32) -> Floats:
    """What glTF's BRDF returns of even light, by roughness (rows) and the root of N.V (columns).

    The channels: the specular part that scales with F0; the rest of it; a white dielectric's
    diffuse part, held down where the specification's model would return more than it got; and how
    far the lobe's mean direction lies along the line from the mirror's direction to the normal.
    """
    steps = np.linspace(0, 1, size, dtype=np.float32)
    alpha, nv = (steps**2).clip(1e-3)[:, None, None], (steps**2).clip(1e-3, 0.999)[:, None]
    u, turn = (
        a.ravel().astype(np.float32) for a in (np.indices((samples, samples // 2)) + 0.5) / samples
    )
    across, side = np.cos(2 * np.pi * turn), np.sqrt(1 - nv**2)
    u, stretch = 1 - (1 - u) ** 2, 2 * (1 - u)  # More samples in the lobe's long tail.
    nh = np.sqrt((1 - u) / (1 + (alpha**2 - 1) * u))
    sideways = np.sqrt(1 - nh**2) * across  # Of the halfway vector, towards the eye.
    vh = (side * sideways + nv * nh).clip(0, 1)
    nl = (2 * vh * nh - nv).clip(0)
    masking = nv * np.sqrt(alpha**2 + (1 - alpha**2) * nl**2)
    masking += nl * np.sqrt(alpha**2 + (1 - alpha**2) * nv**2)
    weight, grazing = stretch * 2 * nl * vh / (masking * nh), (1 - vh) ** 5
    scale, bias = (weight * (1 - grazing)).mean(axis=2), (weight * grazing).mean(axis=2)
    excess = np.maximum(scale + bias, 1)
    scale, bias = scale / excess, bias / excess

    half = np.sqrt((1 + side * np.sqrt(u) * across + nv * np.sqrt(1 - u)) / 2)
    diffuse = 0.96 * (stretch * (1 - (1 - half) ** 5)).mean(axis=1)
    diffuse = np.minimum(diffuse, 1 - 0.04 * scale - bias)

    away, up = (weight * (side - 2 * vh * sideways)).sum(axis=2), (weight * nl).sum(axis=2)
    past_mirror = up * side.T - away * nv.T
    lean = (past_mirror / (past_mirror + away)).clip(0, 1)
    return np.dstack([scale, bias, diffuse, lean]).astype(np.float32)


@cache
def studio() -> Floats:
    """A studio: a pale floor, dark walls, a warm key, a cool fill, a rim and a top light."""
    towards = directions(256)
    up = towards[..., 1:2]
    sweep = np.interp(up, (-1, -0.25, -0.02, 0.02, 0.35, 1), (0.62, 0.5, 0.3, 0.08, 0.3, 0.45))
    image: Floats = sweep * (1 + 0.3 * towards[..., 2:]) * (0.98, 0.99, 1.03)
    for centre, half_size, color in (
        ((-0.6, 0.55, 0.7), (0.36, 0.3), (7.0, 6.6, 6.0)),
        ((1, 0.25, 0.25), (0.14, 0.55), (3.4, 3.8, 4.4)),
        ((-0.3, 0.4, -1), (0.7, 0.1), (4.0, 4.0, 4.2)),
        ((0.1, 1, -0.1), (0.3, 0.3), (2.5, 2.5, 2.5)),
    ):
        axis = normalized(np.array(centre, float))
        right = normalized(np.cross(axis, (0, 1, 0)))
        offsets = towards @ np.array([right, np.cross(right, axis)]).T
        inside = (
            np.array(half_size) - abs(offsets) / (towards @ axis).clip(1e-6)[..., None]
        ) / 0.04
        image += inside.clip(0, 1).prod(axis=-1, keepdims=True) * color
    return image.astype(np.float32)
