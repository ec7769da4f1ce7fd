"""Cull: find the entities that each view can see, and how near and far they are."""

from __future__ import annotations

import esper
import numpy as np

from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.gpu.device import Device
from ecsgl.maths.datum import FAR
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, merge
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.cull_set import CullSet, Planes, margins
from ecsgl.render.views.render_view import RenderView

WIDEST = 1024  # The most pixels that a point, a line or an outline may reach past its vertex.
_EVERYWHERE: Planes = [(0.0, 0.0, 0.0, 0.0, 1.0)]


class CullSystem(esper.Processor):
    def __init__(self, scene: RenderWorld, device: Device) -> None:
        self._scene = scene
        self._least_near = least_near(device)
        self._membership: object = None
        self._candidates: dict[tuple[Layers | None, str], CullSet] = {}

    def process(self, views: list[RenderView]) -> None:
        scene = self._scene
        links, epochs = scene.links, scene.epochs
        scene.refresh_bounds()
        special = scene.bins.has_levels or scene.has_unbounded
        with np.errstate(all="ignore"):
            for view in views:
                if view.tag is not None:  # Shadow maps and 2D layers have been aimed already.
                    slot = scene.store.slot_of[view.tag.entity]
                    view.lens = CameraState.of(
                        links["camera"].at(slot), scene.matrix, slot, view.rect[2:]
                    )
                    view.state, view.layers = (
                        links["state"].at(slot).batch_key,
                        links["layers"].at(slot),
                    )
                    view.lighting.update(scene, view.lens, view.layers)
                assert view.lens is not None
                margin = scene.materials.widest * view.pixel_ratio / 2
                inputs = (view.lens, margin, view.layers, epochs.bins, epochs.structure)
                if (inputs, self._places(view)) != view.culling.inputs:
                    self._cull(view, view.lens, margin, special=special)
                    view.culling.inputs = inputs, self._places(view)

    def _places(self, view: RenderView) -> int:
        """A view with nothing to choose from, as in a 2D program, need not heed what moves."""
        return (view.culled or len(view.visible)) and self._scene.epochs.places

    def _cull(self, view: RenderView, lens: CameraState, margin: float, *, special: bool) -> None:
        scene, candidates = self._scene, self.candidates(view.layers, view.space)
        visible, view.sighting = candidates.find(_planes(view, lens, margin), view.sighting)
        if scene.bounds.unforeseen.any() and not view.casting:
            visible = merge(visible, self._within_reach(view, lens, candidates.slots))
        levels = None
        if not (lens.near and lens.far):
            spheres = candidates.spheres_of(visible)
            depths = np.einsum("i,in->n", np.array(lens.axes[2]), spheres[:3])
            radii = spheres[3] + 1e-6 * min(lens.eye.length, FAR)
            ahead = lens.eye.dot(lens.axes[2]) - depths
            view.depth_range = depth_range(ahead, radii, self._least_near)
        if special:
            visible, levels = self._refine(view, lens, candidates, visible)
        view.culled = len(candidates.slots) - len(visible)
        if not (_same(visible, view.visible) and _same(levels, view.levels)):
            view.visible, view.levels = visible, levels
            view.culling.epoch += 1

    def _within_reach(self, view: RenderView, lens: CameraState, slots: Rows) -> Rows:
        """Those whose materials are not known until they are built, and could reach the view."""
        bounds = self._scene.bounds
        slots = slots[bounds.unforeseen[self._scene.links["drawable"].of[slots]]]
        spheres = np.vstack([bounds.spheres[:, slots], np.ones(len(slots))])
        return slots[margins(_planes(view, lens, WIDEST * view.pixel_ratio), spheres) >= 0]

    def _refine(
        self, view: RenderView, lens: CameraState, candidates: CullSet, visible: Rows
    ) -> tuple[Rows, Rows | None]:
        """Add those that are never culled, and choose levels of detail."""
        scene, bins = self._scene, self._scene.bins
        if (unbounded := scene.unbounded(candidates.slots)) is not None:
            slots = candidates.slots[unbounded]
            visible = merge(visible, slots[np.isfinite(scene.bounds.spheres[:, slots]).all(axis=0)])
        if not bins.has_levels:
            return visible, None
        spheres = candidates.spheres_of(visible)
        sizes = np.where(spheres[3] == 0, np.inf, _sizes(lens, spheres) / view.pixel_ratio)
        least = bins.least_size[bins.of[visible]]
        if not view.casting:  # What is small in a shadow map may be large on the screen.
            kept = sizes >= least
            visible, sizes, least = visible[kept], sizes[kept], least[kept]
        too_small = np.maximum(sizes, least)[:, None] < bins.sizes[bins.of[visible]]
        return visible, too_small.sum(axis=1)

    def candidates(self, layers: Layers | None, space: str = "") -> CullSet:
        """The drawn slots in some layers, and their spheres."""
        scene = self._scene
        membership = (scene.epochs.bins, scene.epochs.structure)
        if membership != self._membership or len(self._candidates) > 4 * len(scene.links["camera"]):
            self._membership, self._candidates = membership, {}
        found = self._candidates.get((layers, space))
        if found is None:
            found = CullSet(scene.drawn_in(space, layers), scene.bounds)
            self._candidates[layers, space] = found
        found.sync()
        return found


def _planes(view: RenderView, lens: CameraState, margin: float) -> Planes:
    if view.space:  # Any z is drawn; and the HUD and labels are not where their spheres are.
        return lens.planes(margin)[:4] if view.space == "canvas" else _EVERYWHERE
    return lens.planes(margin)


def _same(a: Rows | None, b: Rows | None) -> bool:
    if a is b or a is None or b is None:
        return a is b
    return len(a) == len(b) and a.tobytes() == b.tobytes()


def _sizes(lens: CameraState, spheres: Floats) -> Floats:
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
