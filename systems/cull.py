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
        self._by_layers: dict[tuple[Layers | None, str], tuple[Rows, Floats]] = {}

    def process(self, views: list[Viewpoint]) -> None:
        scene = self._scene
        scene.refresh_bounds()
        for view in views:
            if view.tag is not None:  # Shadow maps and 2D layers have been aimed already.
                slot = scene.store.slot_of[view.tag.entity]
                view.lens = Lens.of(
                    scene.links["camera"].at(slot), scene.matrix[slot], view.rect[2:]
                )
                view.state = scene.links["state"].at(slot).look
                view.layers = scene.links["layers"].at(slot)
                view.lighting.update(scene, view.lens, view.layers)
            assert view.lens is not None
            margin = scene.materials.widest * view.pixel_ratio / 2
            inputs = (view.lens, margin, view.layers, scene.epochs.bins, scene.epochs.places)
            if inputs != view.culling.inputs:
                with np.errstate(all="ignore"):
                    self._cull(view, view.lens, margin)
                view.culling.inputs = inputs

    def _cull(self, view: Viewpoint, lens: Lens, margin: float) -> None:
        scene = self._scene
        slots, spheres = self.candidates(view.layers, view.space)
        planes = lens.planes(margin).astype(np.float32)
        if view.space:  # Any z is drawn; and the HUD and labels are not where their spheres are.
            planes[4 if view.space == "canvas" else 0 :] = (0, 0, 0, 1.5)
        # Not `@`: its worker threads would go on spinning, on the cores that draw the frame.
        distances = np.einsum("pi,in->pn", planes[:, :3], spheres[:3])
        distances += planes[:, 3:]
        depths = distances[4]
        radii = spheres[3] + np.float32(1e-6 * lens.eye.length)  # Room for rounding in 32 bits.
        inside = distances.min(axis=0) + radii >= 0
        if lens.far is not None and not view.space:
            inside &= depths - radii <= lens.far
        unbounded, sizes = scene.unbounded(slots), None
        if scene.bins.sizes.any():
            sizes = _sizes(lens, spheres) / view.pixel_ratio
            if unbounded is not None:
                sizes[unbounded & (spheres[3] == 0)] = np.inf
            if not view.casting:  # What is small in a shadow map may be large on the screen.
                inside &= sizes >= scene.bins.least_size[scene.bins.of[slots]]
        if not inside.all():
            depths, radii = depths[inside], radii[inside]
        view.depth_range = depth_range(depths, radii, self._least_near)
        if unbounded is not None:
            inside |= unbounded & np.isfinite(spheres).all(axis=0)
        visible, levels = slots if inside.all() else slots[inside], None
        if sizes is not None:
            bins = scene.bins.of[visible]
            levels = (
                sizes[inside, None].clip(scene.bins.least_size[bins, None]) < scene.bins.sizes[bins]
            ).sum(axis=1)
        view.culled = len(slots) - len(visible)
        if not (_same(visible, view.visible) and _same(levels, view.levels)):
            view.visible, view.levels = visible, levels
            view.culling.epoch += 1

    def candidates(self, layers: Layers | None, space: str = "") -> tuple[Rows, Floats]:
        """The drawn slots in some layers, and their spheres."""
        scene = self._scene
        epochs = (scene.epochs.bins, scene.epochs.places)
        if epochs != self._epochs or len(self._by_layers) > 4 * len(scene.links["camera"]):
            self._epochs, self._by_layers = epochs, {}
        if (layers, space) not in self._by_layers:
            slots, spheres = scene.drawn_in(space, layers), scene.bounds.spheres
            index = as_index(slots)
            own = spheres[:, index] if isinstance(index, slice) else spheres.take(index, axis=1)
            self._by_layers[layers, space] = slots, own
        return self._by_layers[layers, space]


def _same(a: Rows | None, b: Rows | None) -> bool:
    return a is b or (a is not None and b is not None and np.array_equal(a, b))


def _sizes(lens: Lens, spheres: Floats) -> Floats:
    """How many pixels across each sphere is. Turning the camera does not change that."""
    _, _, bottom, top = lens.extent
    sizes: Floats = spheres[3] * (2 * lens.size[1] / (top - bottom))
    if lens.perspective:
        sizes = sizes / np.linalg.norm(spheres[:3].T - lens.eye, axis=1)
    return np.nan_to_num(sizes)


def least_near(device: Device) -> float:
    return 1e-6 if device.precise_depth else 1e-4


def depth_range(depths: Floats, radii: Floats, least: float) -> tuple[float, float] | None:
    """What spheres span. One that holds the eye is cut at `least` times its own far side."""
    backs = depths + radii
    if not len(backs):
        return None
    return float(np.maximum(depths - radii, backs * least).min()), float(backs.max())
