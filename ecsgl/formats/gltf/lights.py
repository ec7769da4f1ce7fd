"""The lights of KHR_lights_punctual, with the exposure that suits them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ecsgl.components.light.lights import (
    DirectionalLight,
    HemisphereLight,
    Light,
    PointLight,
    SpotLight,
)
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.materials import srgb
from ecsgl.formats.model import FILL_NAME, Model, Node
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats

_KINDS: dict[str, type[Light]] = {
    "directional": DirectionalLight,
    "point": PointLight,
    "spot": SpotLight,
}
WELL_EXPOSED = (0.5, 1.25)
FILL = 0.25
_SAMPLES = 4096


def read_light(entry: Entry) -> Light:
    kind, spot = entry.option("type", _KINDS), entry.child("spot")
    settings: dict[str, Any] = {
        "color": srgb(entry.numbers("color", (1, 1, 1))),
        "intensity": entry.number("intensity", 1) / math.pi,
    }
    if kind is DirectionalLight:
        settings["direction"] = (0, 0, -1)
    else:
        settings["range"] = entry.number("range", 0) or None
    if kind is SpotLight:
        settings["inner_angle"] = math.degrees(spot.number("innerConeAngle", 0))
        settings["angle"] = math.degrees(spot.number("outerConeAngle", math.pi / 4))
    with entry.blamed():
        return kind(**settings)


def exposed(root: Node) -> tuple[Node, float]:
    """Scale all lights alike, as a camera's exposure would, and fill in where they do not reach.

    A file has no exposure: the same sun is 1 lux from one exporter and 100,000 from another.
    The factor comes with the new root.
    """
    model = Model("", root)
    if not (lights := model.placed(Light)) or not (drawn := model.points_drawn(_SAMPLES)).size:
        return root, 1.0
    received = sum(_received(light, pose, drawn) for light, pose in lights)
    reached = np.extract(np.isfinite(received) & (np.asarray(received) > 0), received)
    bright = float(np.percentile(reached, 90)) if len(reached) else 0.0
    exposure = 1 / bright if bright and not WELL_EXPOSED[0] <= bright <= WELL_EXPOSED[1] else 1.0
    if exposure != 1:
        nodes = [root]
        for node in nodes:  # Hidden lights too, for when they are shown.
            nodes += node.children
            if light := node.get(Light):
                light.intensity *= exposure
    fill = Node((FILL_NAME, HemisphereLight(intensity=FILL if bright else 1)))
    return replace(root, children=(*root.children, fill)), exposure


def _received(light: Light, pose: Floats, points: Floats) -> Floats:
    """By a surface at each point that faces the light."""
    received = np.full(len(points), max(light.emitted(light.color)))
    if isinstance(light, PointLight):
        rays = points - pose[:, 3]
        squared = np.einsum("ni,ni->n", rays, rays)
        received *= (1 - (squared / (light.range or math.inf) ** 2) ** 2).clip(0) / squared
        if isinstance(light, SpotLight):
            along = linalg.normalized(rays) @ light.beam(pose).direction
            received *= along > math.cos(math.radians(light.angle))
    return received
