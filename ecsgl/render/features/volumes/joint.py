"""The joint march: volumes that overlap are cast as one, by a program that has all their layers."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ecsgl.gpu.draws import BLEND, Inputs
from ecsgl.maths import linalg
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.volumes.key import VolumeKey
from ecsgl.render.features.volumes.ray_key import MediumKey, RayKey
from ecsgl.render.views.camera_view import CameraView
from ecsgl.shaders.key import ShadingKey
from ecsgl.shaders.program_key import ProgramKey

MAX_LAYERS = 6  # Each takes two of the sixteen textures that every driver allows.


class JointVolume(NamedTuple):
    """One ray-cast volume of one entity."""

    slot: int
    matrix: linalg.Floats
    spec: DrawSpec


def medium_of(spec: DrawSpec) -> MediumKey:
    return next(key.media[0] for key in spec.features if isinstance(key, RayKey))


def joint_march(
    view: CameraView, members: tuple[JointVolume, ...], box: linalg.Box
) -> tuple[ProgramKey, Inputs]:
    """`box` holds them all, in the world."""
    middle, inputs = box.mean(axis=0), Inputs(3, BLEND)
    inputs.uniforms["middle"] = tuple((middle - view.camera.get().eye).tolist())
    inputs.uniforms["reach"] = float(np.linalg.norm(box[1] - middle))
    first, shading = 0, ShadingKey()
    for slot, matrix, spec in members:
        own, placing = spec.inputs, np.eye(4)
        placing[:3, :3] = inverse = np.linalg.pinv(matrix[:, :3])
        placing[:3, 3] = inverse @ (middle - matrix[:, 3]) - own.datum
        inputs.textures |= {_shifted(name, first): one for name, one in own.textures.items()}
        inputs.uniforms |= {_shifted(name, first): one for name, one in own.uniforms.items()}
        inputs.uniforms[f"placing_{first}"] = tuple(placing.T.ravel().tolist())
        inputs.uniforms[f"owner_{first}"] = slot, own.uniforms.get("own_material", -1)
        if spec.shading.lit:
            shading = ShadingKey(lit=True, lights=spec.shading.lights)
        first += len(medium_of(spec).layers)
    media = tuple(medium_of(member.spec) for member in members)
    layers = VolumeKey(tuple(layer for medium in media for layer in medium.layers), "composite")
    return ProgramKey(shading=shading, features=(layers, RayKey(media))), inputs


def _shifted(name: str, first: int) -> str:
    """A layer's inputs end in its number."""
    return re.sub(
        r"^((?!light_)\w+_)(\d+)$", lambda found: f"{found[1]}{int(found[2]) + first}", name
    )
