"""The ink and the paper of legends and guides: black or white, to suit each view's background."""

from __future__ import annotations

from copy import copy

from ecsgl.components.material.material import Material
from ecsgl.imaging.colors import Color

_OPACITY = 0.98
_BLACK, _WHITE = (Material((level,) * 3, lit=False) for level in (0.0, 1.0))
_DARK, _LIGHT = (Material((level, level, level, _OPACITY), lit=False) for level in (0.0, 1.0))
_INK, _PAPER = copy(_WHITE), copy(_DARK)
BACKING = Material((0.25,) * 3, lit=False)  # It shows where a palette is clear.
# What takes their place on a light background.
ON_LIGHT = {_INK: _BLACK, _PAPER: _LIGHT, BACKING: Material((0.78,) * 3, lit=False)}


def is_light(color: Color) -> bool:
    return 0.3 * color.r + 0.6 * color.g + 0.1 * color.b >= 0.45


def ink(color: Color | None) -> Material:
    return _INK if color is None else Material(color, lit=False)


def paper(color: Color | None) -> Material:
    """What sets off that ink."""
    return _PAPER if color is None else _DARK if is_light(color) else _LIGHT
