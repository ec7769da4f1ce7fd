"""The outlines of objects: from their positions, not yet turned, and with +Y down."""

from __future__ import annotations

from xml.etree.ElementTree import Element

import numpy as np

from ecsgl.formats.tiled.documents import number, pair
from ecsgl.maths.linalg import Floats

_SHAPES = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
_ANGLES = np.radians([start + step for start in (180, 270, 0, 90) for step in range(0, 91, 15)])
_ARCS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(12)
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def shape_of(element: Element) -> str:
    if int(element.get("gid", 0)):
        return "tile"
    return next((child.tag for child in element if child.tag in _SHAPES), "rectangle")


def outline(element: Element) -> Floats:
    shape, size = shape_of(element), np.array(pair(element, "width", "height"))
    if shape in ("polygon", "polyline"):
        text = element.findall(shape)[0].get("points", "")
        return np.array(text.replace(",", " ").split(), float).reshape(-1, 2)
    if shape == "point":
        return np.zeros((1, 2))
    if shape not in ("ellipse", "capsule"):
        return _CORNERS * size  # type: ignore[no-any-return]
    radii = size / 2 if shape == "ellipse" else size.min() / 2
    points: Floats = (radii + _CORNERS * (size - 2 * radii)).repeat(7, axis=0) + _ARCS * radii
    return points[~np.isclose(points, np.roll(points, 1, axis=0)).all(axis=1) | (not size.any())]


def placed_outline(element: Element) -> Floats:
    """Turned, and at its position."""
    turn = np.radians(number(element, "rotation"))
    axes = np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))])
    points: Floats = outline(element) @ axes.round(12) + pair(element, "x", "y")
    return points
