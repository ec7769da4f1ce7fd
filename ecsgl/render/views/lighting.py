"""The lights of one view: the kinds, which go into program keys, and the block of numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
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
from ecsgl.world.asset_index import AssetIndex

MAX_SHADOWED = 32


class Caster(NamedTuple):
    """A light that casts shadows."""

    name: tuple[int, int]  # Its entity, and its place among that entity's lights.
    beam: Beam
    size: int
    softness: float


class Lighting:
    def __init__(self) -> None:
        self.kinds: tuple[LightKind, ...] = ()
        self.block = np.zeros((0, 4), np.float32)
        self.maps: tuple[tuple[str, Map, int], ...] = ()  # Sampler, texture and its revision.
        self.casters: list[Caster] = []
        self.fog: Fog | None = None
        self._inputs: object = None
        self._textures: list[tuple[Texture, int]] = []  # With the revisions that were packed.
        self._on_camera = True  # Whether the default rig is in use.

    def update(self, scene: RenderWorld, lens: CameraState, layers: Layers | None) -> None:
        links, fogs = scene.links["light"], scene.links["fog"]
        self.fog = None
        if len(fogs) and len(slots := _on(scene, _slots(scene, fogs, layers))):
            self.fog = fogs.at(slots[-1])
        inputs = (scene.epochs.lights, links.departures, layers, datum := lens.datum)
        edited = any(texture.revision != revision for texture, revision in self._textures)
        if (inputs, self._on_camera and lens.axes) == self._inputs and not edited:
            return
        slots = _slots(scene, links, layers)
        self._on_camera = not len(slots)
        if self._on_camera:
            pose = lens.pose
            self._pack(datum, (((0, 0), light, pose) for light in DEFAULT_RIG))
        else:
            _check_images(scene, slots := _on(scene, slots))
            lights = (
                ((int(scene.store.entity_at[slot]), place), light, scene.matrix[slot])
                for slot in slots
                for place, light in enumerate(links.at(slot).members)
            )
            self._pack(datum, lights)
        self._inputs = inputs, self._on_camera and lens.axes

    def _pack(self, datum: Datum, lights: Iterable[tuple[tuple[int, int], Light, Floats]]) -> None:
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
            kind = LightKind(
                label, light.glsl, fields, 0, tuple(textures), beam is not None, sky is not None
            )
            kind = kind._replace(relative=light.relative)
            # Samplers cannot be indexed, so a light with textures is a kind by itself.
            key = kind, name if textures or kind.sky else ()
            padded = [number for value in values.values() for number in (*value, 0, 0, 0)[:4]]
            by_kind[key].append(padded)
            extras[key] = textures, sky or 0
        kinds, numbers, maps = [], [], []
        for index, key in enumerate(sorted(by_kind, key=lambda key: key[0])):
            members, (textures, blur) = by_kind[key], extras[key]
            kinds.append(key[0]._replace(capacity=LightKind.capacity_for(len(members))))
            own = [len(members), blur, 0, 0, *(number for member in members for number in member)]
            numbers += own + [0] * (4 * kinds[-1].size - len(own))
            for field, texture in textures.items():
                maps.append(
                    (
                        sampler_name(index, field),
                        texture.batch_key,
                        texture.batch_key.image.revision,
                    )
                )
        if 4 * len(numbers) > BLOCK_BYTES or len(casters) > MAX_SHADOWED:
            counts = ", ".join(f"{len(own)} of {kind.name}" for (kind, _), own in by_kind.items())
            raise BadValueError(
                f"One view has too many lights: {counts}; {len(casters)} with shadows, of at most "
                f"{MAX_SHADOWED}. Hide or despawn some."
            )
        self.kinds, self.maps, self.casters = tuple(kinds), tuple(maps), casters
        self._textures = [(t, t.revision) for own, _ in extras.values() for t in own.values()]
        self.block = checks.as_float32(np.array(numbers))


def _slots(scene: RenderWorld, links: AssetIndex, layers: Layers | None) -> Rows:
    return scene.in_layers(links.users_of(links.numbers()), layers)


def _on(scene: RenderWorld, slots: Rows) -> Rows:
    """Those that are in effect, in the order of their entities."""
    slots = slots[~scene.hidden[slots] & np.isfinite(scene.matrix[slots]).all(axis=(1, 2))]
    return slots.take(scene.store.entity_at[slots].argsort())


def _check_images(scene: RenderWorld, slots: Rows) -> None:
    """Otherwise the error would name whichever entity is lit first."""
    for slot in slots.tolist():
        if (light := scene.links["light"].at(slot)).may_be_large:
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
