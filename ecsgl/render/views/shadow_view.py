"""Shadow maps: views from lights, in one atlas, shared by the views that see the same things."""

from __future__ import annotations

import math
from collections.abc import Hashable

import esper
import numpy as np

from ecsgl.core.checks import as_float32
from ecsgl.gpu.device import Device
from ecsgl.gpu.target import ShadowAtlas
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.maths.vectors import Vec3, X, Y, Z
from ecsgl.render.scene.bounds import spheres_around
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views import shadow_cameras
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.lighting import MAX_SHADOWED, Caster
from ecsgl.render.views.render_view import RenderView
from ecsgl.systems.cull import CullSystem
from ecsgl.systems.render import RenderSystem

MAX_ATLAS = 8192  # Along a side. If the maps need more, all of them are made coarser.


class ShadowSystem(esper.Processor):
    def __init__(
        self, scene: RenderWorld, device: Device, cull: CullSystem, views: list[RenderView]
    ) -> None:
        """`views` is the live list of all the app's views."""
        self._scene, self._device, self._cull, self._views = scene, device, cull, views
        self._maps: dict[Hashable, RenderView] = {}
        self._atlas: ShadowAtlas | None = None
        self._size = (0, 0)

    def plan(self, views: list[RenderView]) -> list[RenderView]:
        """Aim the maps that these views need, and return them. Those that no view needs go."""
        for view in views:
            view.shadow_maps, view.draw_list.shadow_atlas = [], None
            for caster in view.lighting.casters:
                self._aim(view, caster)
            if not view.shadow_maps:
                view.draw_list.shadows.release()
        if not self._maps:
            return []
        used = {key for view in self._views for key, _ in view.shadow_maps}
        for key in self._maps.keys() - used:
            self._maps.pop(key).release()
        self._lay_out()
        return list({shadow: None for view in views for _, shadow in view.shadow_maps})

    def process(self, views: list[RenderView], render: RenderSystem) -> None:
        """Draw the maps that are stale, and tell each view where its own are."""
        if self._atlas is None:
            self._atlas = ShadowAtlas(self._device, self._size, 1)
        for view in (view for view in views if view.lighting.casters):
            render.render_shadows([shadow for _, shadow in view.shadow_maps], self._atlas)
            view.draw_list.shadow_atlas = self._atlas
            view.draw_list.shadows.write(self._block(view))

    def _aim(self, view: RenderView, caster: Caster) -> None:
        assert view.lens is not None
        side = 1 << (caster.size - 1).bit_length()
        if caster.beam.origin is None:
            casting, found = "parallel", self._cull.candidates(view.layers)
            spheres = self._casting(view, found.slots, found.spheres_of(found.slots))
            near, whole = shadow_cameras.parallel(caster, side, spheres, view.lens)
            # With nothing to cast a shadow, there is still a map for the shader to look in.
            lenses = near + (whole or [_NOWHERE])
            owners = [view] * len(near) + [self._twin(view)] * (len(lenses) - len(near))
        else:
            casting, lenses = "radial", shadow_cameras.radial(caster, side)
            owners = [self._twin(view)] * len(lenses)
        for index, (owner, lens) in enumerate(zip(owners, lenses, strict=True)):
            key = (caster.name, len(lenses) - index, owner)
            if key not in self._maps:
                self._maps[key] = RenderView(self._device, None)
            shadow = self._maps[key]
            shadow.lens, shadow.casting = lens, casting
            # A map that read the view's own picture would leave the view stale for ever.
            shadow.state, shadow.layers, shadow.picture = view.state, view.layers, view.picture
            view.shadow_maps.append((key, shadow))

    def _casting(self, view: RenderView, slots: Rows, spheres: Floats) -> Floats:
        """The spheres of those that cast shadows, measured where they are not known."""
        scene = self._scene
        casts = scene.bins.casts[scene.bins.of[slots]]
        slots, spheres = slots[casts], spheres[:, casts]
        unbounded = scene.unbounded(slots)
        for place in () if unbounded is None else unbounded.nonzero()[0]:
            matrix = scene.matrix[slots[place : place + 1]]
            if (box := scene.measure(slots[place], view.state)) is not None:
                offsets, radii = spheres_around(box, matrix)
                spheres[:, place] = (*(offsets[0] + matrix[0, :, 3]), radii[0])
        return spheres

    def _twin(self, view: RenderView) -> RenderView:
        """The first view that shows the same entities in the same state, with the same textures."""
        links, slot_of = self._scene.links, self._scene.store.slot_of
        slots = ((other, slot_of[other.tag.entity]) for other in self._views if other.tag)
        return next(
            other
            for other, slot in slots
            if (links["state"].at(slot).batch_key, links["layers"].at(slot))
            == (view.state, view.layers)
            and other.picture is view.picture
        )

    def _lay_out(self) -> None:
        """Squares with sides that are powers of two pack tightly on a Z curve, largest first."""
        wanted = {shadow: shadow.lens.size[0] for shadow in self._maps.values() if shadow.lens}
        area = sum(side**2 for side in wanted.values())
        limit, shrink = min(MAX_ATLAS, self._device.max_size), 1
        while area > (limit * shrink) ** 2:
            shrink *= 2
        filled = 0
        for shadow in sorted(wanted, key=lambda shadow: -wanted[shadow]):
            side = max(1, wanted[shadow] // shrink)
            x, y = (int(f"{filled:032b}"[start::2], 2) for start in (1, 0))
            if shadow.rect != (x, y, side, side):
                shadow.rect, shadow.atlas = (x, y, side, side), None
            filled += side**2
        bits = max(filled - 1, 0).bit_length()
        size = (1 << math.ceil(bits / 2), 1 << bits // 2) if filled else (0, 0)
        if size != self._size and self._atlas is not None:
            self._atlas.release()
            self._atlas = None
            for view in self._views:
                view.draw_list.shadow_atlas = None
        self._size = size

    def _block(self, view: RenderView) -> Floats:
        """The uniform block `Shadows`."""
        assert view.lens is not None
        heads, datum = np.zeros((MAX_SHADOWED, 4)), view.lens.datum
        rows: list[object] = []
        z = (1, 0) if self._device.precise_depth else (0.5, 0.5)
        to_unit = np.array([(0.5, 0, 0, 0.5), (0, 0.5, 0, 0.5), (0, 0, *z), (0, 0, 0, 1)])
        for head, caster in zip(heads, view.lighting.casters, strict=False):
            own = [shadow for key, shadow in view.shadow_maps if key[0] == caster.name]  # type: ignore[index]
            head[:3] = MAX_SHADOWED + len(rows), len(own), caster.softness
            for shadow in own:
                assert shadow.lens is not None
                x, y, side, _ = shadow.rect
                place = (x, y, side, 2 * shadow.lens.extent[1] / side)
                rows += [*(to_unit @ shadow.clip_from(datum)).T, place]
        return as_float32(np.concatenate([heads, np.array(rows).reshape(-1, 4)]))


_NOWHERE = CameraState(
    Vec3(0, 0, 0), (X, Y, Z), False, (-1e-9, 1e-9, -1e-9, 1e-9), (16, 16), None, None
)
