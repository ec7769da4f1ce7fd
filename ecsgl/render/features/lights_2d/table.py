"""The 2D lights of a world, and each view's light map: their sum at every point of its picture.

A light's row is 12 floats: its centre and its two half axes in clip space, its colour, and half of
its angle.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.two_d.lights import AmbientLight2D, Light2D
from ecsgl.components.two_d.spaces import Parallax
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import RowSignal, apart, same
from ecsgl.gpu.draws import BLEND, Draw, Inputs
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.table import TableStream
from ecsgl.imaging.colors import linear_rgba
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, merge
from ecsgl.render.passes.context import PassContext
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable, SlotChanges
from ecsgl.render.scene.selection import Selection
from ecsgl.render.views.render_view import RenderView
from ecsgl.shaders.fullscreen import FilesKey

_BRIGHTEST = 1000  # So that many together stay within a half float.
_PROGRAM = FilesKey(__file__, "light_fragment", "light_vertex")


class Lights2D(SceneTable):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources, device = scene, resources, scene.device
        self._carriers = {cls: Selection(scene.layer_index) for cls in (Light2D, AmbientLight2D)}
        tables = map(scene.store.table, self._carriers)
        self._readers = [marks.reader() for table in tables for marks in table.written]
        self._written, self._stream = RowSignal(), TableStream(device)
        quad = Inputs(3, BLEND, faces=(0, 2))  # Its alpha is 0, so lights add up.
        self._draws = Shared[Program, Draw](lambda one: Draw(device, one, quad), Draw.release)

    def update(self, changes: SlotChanges) -> None:
        scene = self._scene
        self._written.notify_rows(merge(*(reader.take() for reader in self._readers)))
        if len(slots := changes.restructured):
            lit = False
            for cls, selection in self._carriers.items():
                own = (one.slots for one in scene.store.archetypes.values() if cls in one.types)
                carriers = np.frombuffer(b"".join(own), np.int32)
                selection.update(slots, np.isin(slots, carriers), scene.layers)
                lit |= len(carriers) > 0
            scene.lit_2d.set(lit)

    def release(self) -> None:
        self._stream.release()

    def draw(self, frame: PassContext, view: RenderView) -> None:
        """Make a view's light map, with a texel for each unit of the screen, and bind it."""
        # Apart, so that a light out of view draws nothing.
        (ambient, words), renderer = apart(partial(self._seen, view), same), view.services.renderer
        image = frame.image([-(-side // max(1, view.pixel_ratio())) for side in frame.size])
        image.target.begin(None, (*ambient, 1))
        if len(words):
            draw = self._draws.lease(self._resources.program(_PROGRAM))
            renderer.bind_texture("light_table", self._stream.write(words))
            renderer.draw(image.target, [(draw, 0, len(words) // 12)], Stream(self._scene.device))
        renderer.bind_texture("light_map", image.texture)

    def _seen(self, view: RenderView) -> tuple[tuple[float, ...], NDArray[np.uint32]]:
        """The ambient light, and the rows of the lights that reach the view."""
        slots, colors = self._shown(AmbientLight2D, view)
        ambient = tuple(colors.sum(axis=0).tolist()) if len(slots) else (1.0, 1.0, 1.0)
        slots, colors = self._shown(Light2D, view)
        if not len(slots):
            return ambient, NO_ROWS.view(np.uint32)
        scene, camera = self._scene, view.camera.get()
        radii, angles = (array[slots] for array in scene.store.table(Light2D).arrays[2:])
        links, which = np.unique(scene.spaces[slots], return_inverse=True)
        spaces = map(scene.assets["space"].components.__getitem__, links.tolist())
        factors = np.array([one.factor if isinstance(one, Parallax) else (1, 1) for one in spaces])
        low, high = np.reshape(camera.extent, (2, 2)).T
        to_clip = np.array(camera.axes)[:2, :2].T * 2 / (high - low)
        with np.errstate(all="ignore"):
            offsets = scene.matrix.origins[slots][:, :2] - factors[which] * camera.eye[:2]
            centres = offsets @ to_clip - (high + low) / (high - low)
            axes = (
                scene.matrix.bases[slots][:, :2, :2].swapaxes(1, 2) @ to_clip * radii[:, None, None]
            )
            within = (abs(centres) < 1 + abs(axes).sum(axis=1)).all(axis=1) & colors.any(axis=1)
            columns = centres, centres, axes.reshape(-1, 4), colors, np.radians(angles) / 2
            rows = np.column_stack(columns)[within].astype(np.float32)
        return ambient, rows[np.isfinite(rows).all(axis=1)].reshape(-1).view(np.uint32)

    def _shown(self, cls: type[Light2D | AmbientLight2D], view: RenderView) -> tuple[Rows, Floats]:
        """The slots of a view's lights of a type, and their linear colours."""
        scene, slots = self._scene, self._carriers[cls].within(view.layers.get())
        scene.restructured.track_rows(slots)
        self._written.track_rows(slots := slots[~scene.hidden[slots]])
        colors, intensities = (array[slots] for array in scene.store.table(cls).arrays[:2])
        strengths = np.nan_to_num(intensities).clip(0, _BRIGHTEST)
        return slots, linear_rgba(colors)[:, :3] * strengths[:, None]
