"""A view's lights: their kinds, which go into program keys, and their uniform block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ecsgl.components.light.environment import Fog
from ecsgl.components.light.lights import DEFAULT_RIG, Beam, Light
from ecsgl.components.material.texture import Map, Texture
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, GraphicsError
from ecsgl.ecs.tracked import check_limits
from ecsgl.gpu.draws import BLOCK_BYTES
from ecsgl.maths.datum import ORIGIN, Datum
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.shaders.lights import LightKind, sampler_name

MAX_SHADOWED = 32


class Caster(NamedTuple):
    """A light that casts shadows."""

    name: tuple[int, int]  # Its entity, and its place among that entity's lights.
    beam: Beam
    size: int
    softness: float


class Lighting(NamedTuple):
    kinds: tuple[LightKind, ...]
    maps: tuple[tuple[str, Map], ...]  # By sampler.
    casters: tuple[Caster, ...]
    block: Floats  # The uniform block `Lights`.


def lighting_of(
    scene: RenderWorld, layers: Layers | None, datum: Datum, camera: Callable[[], CameraState]
) -> Lighting:
    """A view that has no light at all gets the default rig, which is fixed to its camera."""
    if not len(slots := scene.carriers["light"].within(layers)):
        pose = camera().pose
        return _pack(datum, (((0, 0), light, pose) for light in DEFAULT_RIG))
    _check_images(scene, slots := _in_effect(scene, slots))
    owners = zip(slots.tolist(), scene.entities(slots).tolist(), scene.matrix[slots], strict=True)
    lights = (
        ((entity, place), light, pose)
        for slot, entity, pose in owners
        for place, light in enumerate(scene.component("light", slot).members)
    )
    return _pack(datum, lights)


def fog_of(scene: RenderWorld, layers: Layers | None) -> Fog | None:
    """That of the newest entity."""
    slots = _in_effect(scene, scene.carriers["fog"].within(layers))
    return scene.component("fog", slots.item(-1)) if len(slots) else None


def _pack(datum: Datum, lights: Iterable[tuple[tuple[int, int], Light, Floats]]) -> Lighting:
    by_kind: dict[tuple[LightKind, object], list[list[float]]] = defaultdict(list)
    extras: dict[tuple[LightKind, object], tuple[dict[str, Texture], float]] = {}
    casters: list[Caster] = []
    key: tuple[LightKind, object]
    for name, light, pose in lights:
        near = light.relative and datum != ORIGIN
        label = type(light).__name__
        given = light.uniforms(np.c_[pose[:, :3], pose[:, 3] - datum] if near else pose)
        textures = {k: v for k, v in given.items() if isinstance(v, Texture)}
        values = {k: _floats(label, k, v) for k, v in given.items() if k not in textures}
        beam = light.beam(pose) if light.shadows else None
        if beam is not None:
            values["shadow_"] = [len(casters)]
            softness = min(light.softness, light.shadow_size / 16)  # The filter must fit in.
            casters.append(Caster(name, beam, light.shadow_size, softness))
        fields = tuple((field, len(value)) for field, value in values.items())
        sky = light.sky_blur
        traits = beam is not None, sky is not None, light.relative
        kind = LightKind(label, light.glsl, fields, 0, tuple(textures), *traits)
        # Samplers cannot be indexed, so a light with textures is a kind by itself.
        key = kind, name if textures or kind.sky else ()
        by_kind[key].append([x for value in values.values() for x in (*value, 0, 0, 0)[:4]])
        extras[key] = textures, sky or 0
    kinds, numbers, maps = [], [], []
    for index, key in enumerate(sorted(by_kind, key=lambda key: key[0])):
        members, (textures, blur) = by_kind[key], extras[key]
        kinds.append(key[0]._replace(capacity=LightKind.capacity_for(len(members))))
        own = [len(members), blur, 0, 0, *(number for member in members for number in member)]
        numbers += own + [0] * (4 * kinds[-1].size - len(own))
        maps += [(sampler_name(index, field), one.batch_key) for field, one in textures.items()]
    if 4 * len(numbers) > BLOCK_BYTES or len(casters) > MAX_SHADOWED:
        counts = ", ".join(f"{len(own)} of {kind.name}" for (kind, _), own in by_kind.items())
        raise BadValueError(
            f"One view has too many lights: {counts}; {len(casters)} with shadows, of at most "
            f"{MAX_SHADOWED}. Hide or despawn some."
        )
    block = checks.as_float32(np.array(numbers))
    return Lighting(tuple(kinds), tuple(maps), tuple(casters), block)


def _in_effect(scene: RenderWorld, slots: Rows) -> Rows:
    """Those that are shown and placed, in the order of their entities."""
    if not len(slots):
        return slots
    slots = slots[~scene.hidden[slots] & np.isfinite(scene.matrix[slots]).all(axis=(1, 2))]
    ordered: Rows = slots[scene.entities(slots).argsort()]
    return ordered


def _check_images(scene: RenderWorld, slots: Rows) -> None:
    """Otherwise the error would name whichever entity is lit first."""
    for slot in slots.tolist():
        if (light := scene.component("light", slot)).may_be_large:
            try:
                check_limits([light], scene.store.limits)
            except GraphicsError as error:
                error.add_note(f"It arose in the light of entity {scene.store.entity_at[slot]}.")
                raise


def _floats(light: str, name: str, value: object) -> list[float]:
    label = f"{light}'s uniform {name!r}"
    values: list[float] = checks.numbers(label, value).ravel().tolist()
    if not (1 <= len(values) <= 4 and name.isidentifier()):
        raise BadValueError(
            f"{label} must have a GLSL name and 1 to 4 numbers; it has {len(values)}."
        )
    return values
