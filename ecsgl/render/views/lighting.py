"""A view's lights: their kinds, which go into program keys, their uniform block and their cells."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ecsgl.components.light.lights import DEFAULT_RIG
from ecsgl.components.material.texture import Map
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.core.errors import BadValueError
from ecsgl.maths.datum import Datum
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.lights.cells import Words, bin_lights
from ecsgl.render.lights.table import Caster, Family, LightTable, entry
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.shaders.lights import BINNED, UNROLLED, LightKind, block_rows, sampler_name

if TYPE_CHECKING:
    from ecsgl.components.light.environment import Fog

MAX_SHADOWED = 32
Group = tuple[LightKind, Family, Floats]  # With a row for each light.
Vary = Callable[[list[Group], list[Caster]], tuple[list[Group], list[Caster]]]


class Lighting(NamedTuple):
    kinds: tuple[LightKind, ...]
    maps: tuple[tuple[str, Map], ...]  # By sampler.
    casters: tuple[Caster, ...]
    block: Floats  # The uniform block `Lights`. Its length follows from `kinds`.
    cells: Words | None = None  # The buffer texture `light_table`.

    @property
    def binned(self) -> bool:
        """Whether it has cells. Only then does it depend on the camera, beyond its datum."""
        return self.cells is not None


def lighting_of(
    scene: RenderWorld,
    layers: Layers | None,
    datum: Datum,
    camera: Callable[[], CameraState],
    vary: Vary | None = None,
) -> Lighting:
    """A view that has no light at all gets the default rig. `vary` may change the lights."""
    if not len(slots := scene.carriers["light"].within(layers)):
        return _pack(*vary(_rig_groups(), []), None) if vary else _default_rig()
    lights = scene.table(LightTable).by_datum.lease(datum).of(_in_effect(scene, slots))
    groups: list[Group] = []
    casters: list[Caster] = []
    for family, rows, own in lights:
        if (kind := family.kind).shadows:
            rows[:, -4] = len(casters) + np.arange(len(rows))
            casters += own
        if family.has_range and np.count_nonzero(ranged := rows[:, 7] > 0) > UNROLLED:
            groups.append((kind._replace(capacity=BINNED), family, rows[ranged]))
            rows = rows[~ranged]
        if len(rows):
            groups.append((kind.holding(len(rows)), family, rows))
    if vary:
        groups, casters = vary(groups, casters)
    groups.sort(key=lambda group: group[0])
    binned = any(kind.capacity == BINNED for kind, _, _ in groups)
    return _pack(groups, casters, (camera(), datum) if binned else None)


def fog_of(scene: RenderWorld, layers: Layers | None) -> Fog | None:
    """That of the newest entity."""
    slots = _in_effect(scene, scene.carriers["fog"].within(layers))
    return scene.component("fog", slots.item(-1)) if len(slots) else None


@cache
def _default_rig() -> Lighting:
    """The shader turns it with the camera, so it is the same for every view."""
    return _pack(_rig_groups(), [], None)


@cache
def _rig_groups() -> list[Group]:
    families, rows, _ = zip(*(entry(light, np.eye(3, 4)) for light in DEFAULT_RIG), strict=True)
    groups = []
    for family in dict.fromkeys(families):
        own = np.array([row for row, its in zip(rows, families, strict=True) if its is family])
        groups.append((family.kind.holding(len(own)), family, own))
    return groups


def _pack(
    groups: list[Group], casters: list[Caster], viewer: tuple[CameraState, Datum] | None
) -> Lighting:
    """As `LightKind.size` describes."""
    kinds = tuple(kind for kind, _, _ in groups)
    parts: list[Floats] = [np.zeros(0)]
    looped: list[Floats] = []
    maps: list[tuple[str, Map]] = []
    cells, end = np.zeros(0, np.uint32), sum(kind.size for kind in kinds)
    for index, (kind, family, rows) in enumerate(groups):
        names = (sampler_name(index, name) for name in kind.samplers)
        maps += zip(names, family.maps, strict=True)
        if viewer and kind.capacity == BINNED:
            with np.errstate(all="ignore"):
                head, words = bin_lights(rows, *viewer, at=len(cells) // 4)
            parts.append(head)
            cells = np.concatenate([cells, words])
        else:
            parts.append(np.array([len(rows), family.sky_blur, end, 0]))
            (parts if kind.unrolled else looped).append(rows)
            end += 0 if kind.unrolled else rows.size // 4
    block = np.zeros(4 * block_rows(kinds), np.float32)
    if 4 * end > len(block) or len(casters) > MAX_SHADOWED:
        counts = ", ".join(f"{len(rows)} of {kind.name}" for kind, _, rows in groups)
        raise BadValueError(
            f"One view has too many lights: {counts}; {len(casters)} with shadows, of at most "
            f"{MAX_SHADOWED}. Hide or despawn some, or give point and spot lights a range."
        )
    with np.errstate(over="ignore"):
        block[: 4 * end] = np.concatenate([*parts, *looped], axis=None)
    return Lighting(kinds, tuple(maps), tuple(casters), block, cells if viewer else None)


def _in_effect(scene: RenderWorld, slots: Rows) -> Rows:
    """Those that are shown and placed, in the order of their entities."""
    if not len(slots):
        return slots
    slots = slots[~scene.hidden[slots] & np.isfinite(scene.matrix[slots]).all(axis=(1, 2))]
    ordered: Rows = slots[scene.entities(slots).argsort()]
    return ordered
