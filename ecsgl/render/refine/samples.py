"""The numbers of each drawing. They depend on its index alone, and any first few spread evenly."""

from __future__ import annotations

import math
from typing import NamedTuple

Pair = tuple[float, float]
_PLASTIC = 1.324717957244746  # Its powers spread points over a square evenly.
_GOLDEN = (math.sqrt(5) - 1) / 2  # And its multiples, over a line.


class Sample(NamedTuple):
    """The first is in the middle of its pixel, its lens and its lights."""

    pixel: Pair  # From -0.5 to 0.5.
    lens: Pair  # In the unit disc, as is:
    light: Pair
    sky: Pair  # From 0 to 1: down from the zenith, and around it.
    cutoff: float  # From 0 to 1. So glass casts as often as the share of light that it stops.

    @classmethod
    def at(cls, index: int) -> Sample:
        x, y = ((0.5 + index / _PLASTIC**power) % 1 - 0.5 for power in (1, 2))
        lens = _in_disc(index * math.sqrt(2) % 1, index * math.sqrt(3) % 1)
        light = _in_disc(_radical_inverse(index, 3), _radical_inverse(index, 5))
        # Opposite ways by turns, so that of an even sky no surface gets more than its reverse.
        pair, opposite = divmod(index, 2)
        down, around = _sobol(pair)
        sky = (1 - down / 2, (around + 0.5) % 1) if opposite else (down / 2, around)
        return cls((x, y), lens, light, sky, (0.5 + index * _GOLDEN) % 1)


def _sobol(index: int) -> Pair:
    """Sobol's first two dimensions, with their bits flipped so that no point is on an edge."""
    x, y, column = 0x55555555, 0x33333333, 1 << 31
    for bit in range(index.bit_length()):
        if index >> bit & 1:
            x, y = x ^ 1 << 31 - bit, y ^ column
        column ^= column >> 1
    return x / 2**32, y / 2**32


def _radical_inverse(index: int, base: int) -> float:
    """Its digits, mirrored about the point."""
    return (index % base + _radical_inverse(index // base, base)) / base if index else 0.0


def _in_disc(area: float, turn: float) -> Pair:
    radius, angle = math.sqrt(area), 2 * math.pi * turn
    return radius * math.cos(angle), radius * math.sin(angle)
