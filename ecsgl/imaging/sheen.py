"""The albedo of the sheen lobe, which says how much light is left for the layers under it."""

from functools import cache

import numpy as np

from ecsgl.maths.linalg import Floats

# Conty and Kulla's fit of Smith's lambda for fibres, at alphas of 1 and of 0.
_ROUGH = np.array((21.5473, 3.82987, 0.19823, -1.97760, -4.32054), np.float32)
_SMOOTH = np.array((25.3245, 3.32435, 0.16801, -1.27393, -4.85967), np.float32)


@cache
def albedo(size: int = 32, samples: int = 32) -> Floats:
    """What white fibres return of even light, by roughness (rows) and the root of N.V (columns).

    It is held to 1, which the fit passes at the most grazing angles.
    """
    steps = np.linspace(0, 1, size, dtype=np.float32)
    alpha, nv = steps.clip(0.07)[:, None, None] ** 2, (steps**2).clip(1e-3)[:, None]
    root, turn = (np.indices((samples, samples // 2), np.float32).reshape(2, -1) + 0.5) / samples
    nl = root**2  # More samples near the horizon, where smooth fibres shine.
    between = nl * nv + np.sqrt((1 - nl**2) * (1 - nv**2)) * np.cos(2 * np.pi * turn)
    sine2 = (1 - (nl + nv) ** 2 / (2 + 2 * between)).clip(1e-9)
    fibres = (2 + 1 / alpha) * sine2 ** (0.5 / alpha)
    masking = 1 + _lambda(nv, alpha) + _lambda(nl, alpha)
    shares: Floats = (2 * root * fibres / (4 * nv * masking)).mean(axis=2).clip(0, 1)
    return shares.astype(np.float32)


def _lambda(cosine: Floats, alpha: Floats) -> Floats:
    a, b, c, d, e = np.moveaxis(_ROUGH + (_SMOOTH - _ROUGH) * (1 - alpha[..., None]) ** 2, -1, 0)
    own, middle = (a / (1 + b * x**c) + d * x + e for x in (np.minimum(cosine, 1 - cosine), 0.5))
    hidden: Floats = np.exp(np.where(cosine < 0.5, own, 2 * middle - own))
    return hidden
