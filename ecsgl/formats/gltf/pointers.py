"""What animations can move: the field of a track for each JSON pointer, to read and to write."""

from __future__ import annotations

import math
from typing import NamedTuple

from ecsgl.components.material.channels import CHANNELS

POINTER, VISIBILITY = "KHR_animation_pointer", "KHR_node_visibility"
LIGHTS, TRANSFORM = "KHR_lights_punctual", "KHR_texture_transform"
STRENGTH, INSTANCING = "KHR_materials_emissive_strength", "EXT_mesh_gpu_instancing"
INTERPOLATIONS = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}
_DEGREES = 180 / math.pi


class Moved(NamedTuple):
    field: str
    scale: float = 1.0  # From the file's unit to the track's.


# Each by its path from the object, with dots.
NODE = {
    "translation": Moved("position"),
    "rotation": Moved("rotation"),
    "scale": Moved("scale"),
    f"extensions.{VISIBILITY}.visible": Moved("visible"),
}
LIGHT = {
    "color": Moved("light.color"),
    "intensity": Moved("light.intensity", 1 / math.pi),
    "range": Moved("light.range"),
    "spot.innerConeAngle": Moved("light.inner_angle", _DEGREES),
    "spot.outerConeAngle": Moved("light.angle", _DEGREES),
}
CAMERA = {
    "perspective.yfov": Moved("camera.fov", _DEGREES),
    "perspective.znear": Moved("camera.near"),
    "perspective.zfar": Moved("camera.far"),
    "orthographic.ymag": Moved("camera.height", 2),
    "orthographic.znear": Moved("camera.near"),
    "orthographic.zfar": Moved("camera.far"),
}
MATERIAL = {
    "pbrMetallicRoughness.baseColorFactor": Moved("material.color"),
    "alphaCutoff": Moved("material.alpha_cutoff"),
    "emissiveFactor": Moved("material.emissive"),
    f"extensions.{STRENGTH}.emissiveStrength": Moved("material.emissive_strength"),
    **{
        one.path: Moved(f"material.{one.field}", _DEGREES if one.kind == "radians" else 1)
        for channel in CHANNELS.values()
        for one in channel.gltf_factors
    },
    **{
        f"{channel.gltf}.extensions.{TRANSFORM}.{key}": Moved(f"material.mappings.{name}.{key}", by)
        for name, channel in CHANNELS.items()
        for key, by in (("offset", 1), ("rotation", _DEGREES), ("scale", 1))
    },
}
