"""Which views can be drawn together, and what each of them brings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ecsgl.components.spatial.view_state import State
from ecsgl.gpu.target import Rect
from ecsgl.imaging.colors import Color
from ecsgl.maths.datum import ORIGIN
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.lights.table import Caster
from ecsgl.render.views import shadow_cameras
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.lighting import lighting_of

MOST_ENTITIES = 4096  # For each tile. Past that, a view's own Python is the lesser cost.


class ShadowKey(NamedTuple):
    """Of a light that casts shadows."""

    side: int
    softness: float
    radial: int  # How many maps it has, unless its rays are parallel.


class TileKey(NamedTuple):
    """What the tiles of one multiview have in common."""

    view_key: ViewKey
    state: State
    size: tuple[int, int]
    pixel_ratio: float
    background: Color
    fog: tuple[float, ...] | None
    perspective: bool
    near: float | None
    far: float | None
    shadows: tuple[ShadowKey, ...]


class ViewTile(NamedTuple):
    key: TileKey
    slot: int
    rect: Rect
    extent: tuple[float, float, float, float]
    layers: Rows | None  # The links that it shows.
    lights: Floats
    beams: tuple[Floats, ...]  # For each of `key.shadows`.


def tile_of(view: CameraView) -> ViewTile | None:
    """None if it needs a pass of its own. It does not read the camera's pose."""
    scene, settings, layers, state = view.scene, view.settings, view.layers.get(), view.state.get()
    if scene.gpu.has_datums.get() or state.cutting_plane or settings.picture.get():
        return None
    if settings.whole.get() or settings.enlarged.get() != 1:
        return None
    if any(len(scene.drawn[space].within(layers)) for space in scene.keys.spaces_2d.get()):
        return None
    lighting = lighting_of(scene, layers, ORIGIN, view.camera.get)
    if any(not kind.unrolled for kind in lighting.kinds):
        return None
    slot, rect = scene.store.slot_of[settings.tag.entity], settings.rect.get()
    camera, fog, background = (
        scene.component("camera", slot),
        view.fog.get(),
        settings.background.get(),
    )
    shadows = [_shadow_of(caster) for caster in lighting.casters]
    key = TileKey(
        ViewKey(state.mode, None, lighting.kinds, lighting.maps, fog is not None),
        state,
        rect[2:],
        view.pixel_ratio(),
        background,
        fog.numbers(background) if fog else None,
        camera.perspective,
        camera.near,
        camera.far,
        tuple(key for key, _ in shadows),
    )
    links = None if layers is None else scene.layer_index.shown(layers)
    beams = tuple(beam for _, beam in shadows)
    return ViewTile(key, slot, rect, camera.extent(rect[2:]), links, lighting.block, beams)


def _shadow_of(caster: Caster) -> tuple[ShadowKey, Floats]:
    """With a sun's axes, or 0 if it has no direction; or the axes, eye and slope of each map."""
    side, direction = shadow_cameras.side_of(caster), caster.beam.direction
    if caster.beam.origin is None:
        axes = shadow_cameras.axes_along(direction) if np.any(direction) else np.zeros((3, 3))
        return ShadowKey(side, caster.softness, 0), np.array(axes)
    maps = shadow_cameras.radial(caster, side)
    beams = np.array([[*one.axes, one.eye, [one.extent[1]] * 3] for one in maps])
    return ShadowKey(maps[0].size[0], caster.softness, len(maps)), beams
