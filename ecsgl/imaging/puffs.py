"""Puffs: white images with a soft or ragged alpha, for flames, smoke, dust and glows."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

_WAVES = 64


def puffs(side: int, ragged: float, columns: int, rows: int, seed: int) -> NDArray[np.uint8]:
    """A sheet of RGBA frames, which billow in a loop."""
    dice, count = np.random.default_rng(seed), columns * rows
    # Noise as a sum of waves, the short ones weaker. Each turns a whole number of times.
    lengths = np.geomspace(3, 26, _WAVES)
    ways = lengths * np.exp(2j * np.pi * dice.random(_WAVES))
    turns = dice.random(_WAVES) + np.outer(np.arange(count) / count, dice.choice([-1, 1], _WAVES))
    axis = (np.arange(side) + 0.5) * 2 / side - 1
    down, across = (np.exp(1j * np.outer(axis, part)) for part in (ways.imag, ways.real))
    weights = np.exp(2j * np.pi * turns) * lengths**-0.8
    noise = ((down * weights[:, None]) @ across.T).real / np.linalg.norm(weights[0])
    inside = (1 - np.hypot(axis, axis[:, None]) ** 2).clip(0)
    density = (inside * (1 + ragged * (0.5 * noise - 0.1)) - 0.25 * ragged * (1 - inside)).clip(0)
    alpha = density**2 * (1 - ragged) + ragged * np.tanh(density**2)
    frames = np.full((count, side, side, 4), 255, np.uint8)
    frames[..., 3] = (255 * alpha.clip(0, 1)).round()
    sheet = frames.reshape(rows, columns, side, side, 4).swapaxes(1, 2)
    return sheet.reshape(rows * side, columns * side, 4)
