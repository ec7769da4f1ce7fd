"""Cull: find the entities that each view can see, and how near and far they are."""

from __future__ import annotations

import esper
import numpy as np

from ecsgl.components.hierarchy import Layers
from ecsgl.core.maths import Floats
from ecsgl.core.rows import Rows, as_index
from ecsgl.gpu.device import Device
from ecsgl.systems.lens import Lens
from ecsgl.systems.scene import Scene
from ecsgl.systems.viewpoint import Viewpoint


class CullSystem(esper.Processor):
    def __init__(self, scene: Scene, device: Device) -> None:
        self._scene = scene
        self._least_near = least_near(device)
        self._epochs: object = None
        self._by_layers: dict[Layers | None, tuple[Rows, Floats]] = {}

    def process(self, views: list[Viewpoint]) -> None:
        scene = self._scene
        scene.refresh_bounds()
        for view in views:
            slot = scene.store.slot_of[view.tag.entity]
            view.lens = Lens.of(scene.links["camera"].at(slot), scene.matrix[slot], view.rect[2:])
            view.state = scene.links["state"].at(slot).look
            view.layers = scene.links["layers"].at(slot)
            margin = scene.materials.widest * view.pixel_ratio / 2
            inputs = (view.lens, margin, view.layers, scene.epochs.bins, scene.epochs.places)
            if inputs != view.culling.inputs:
                with np.errstate(all="ignore"):
                    self._cull(view, view.lens, margin)
                view.culling.inputs = inputs

    def _cull(self, view: Viewpoint, lens: Lens, margin: float) -> None:
        scene = self._scene
        slots, spheres = self._candidates(view.layers)
        planes = lens.planes(margin).astype(np.float32)
        # Not `@`: its worker threads would go on spinning, on the cores that draw the frame.
        distances = np.einsum("pi,in->pn", planes[:, :3], spheres[:3])
        distances += planes[:, 3:]
        depths = distances[4]
        radii = spheres[3] + np.float32(1e-6 * lens.eye.length)  # Room for rounding in 32 bits.
        inside = distances.min(axis=0) + radii >= 0
        if lens.far is not None:
            inside &= depths - radii <= lens.far
        if not inside.all():
            depths, radii = depths[inside], radii[inside]
        view.depth_range = depth_range(depths, radii, self._least_near)
        if scene.bounds.unknown:
            inside |= ~scene.bounds.known[scene.links["drawable"].of[slots]]
        visible = slots if inside.all() else slots[inside]
        view.culled = len(slots) - len(visible)
        if visible is not view.visible and not np.array_equal(visible, view.visible):
            view.visible = visible
            view.culling.epoch += 1

    def _candidates(self, layers: Layers | None) -> tuple[Rows, Floats]:
        """The drawn slots in some layers, and their spheres."""
        scene = self._scene
        epochs = (scene.epochs.bins, scene.epochs.places)
        if epochs != self._epochs or len(self._by_layers) > len(scene.links["camera"]):
            self._epochs, self._by_layers = epochs, {}
        if layers not in self._by_layers:
            slots, spheres = scene.in_layers(scene.bins.drawn, layers), scene.bounds.spheres
            index = as_index(slots)
            own = spheres[:, index] if isinstance(index, slice) else spheres.take(index, axis=1)
            self._by_layers[layers] = slots, own
        return self._by_layers[layers]


def least_near(device: Device) -> float:
    return 1e-6 if device.precise_depth else 1e-4


def depth_range(depths: Floats, radii: Floats, least: float) -> tuple[float, float] | None:
    """What spheres span. One that holds the eye is cut at `least` times its own far side."""
    backs = depths + radii
    if not len(backs):
        return None
    return float(np.maximum(depths - radii, backs * least).min()), float(backs.max())
