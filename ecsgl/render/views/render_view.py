"""What the systems keep for each view and each window between frames."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.components.two_d.spaces import Camera2D
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import DrawList
from ecsgl.gpu.target import Rect, Target
from ecsgl.imaging.colors import BLACK
from ecsgl.imaging.pixels import Bytes
from ecsgl.maths.datum import Datum
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.render.batching.static_batching import Merges
from ecsgl.render.passes.effects import Effect
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.cull_set import VisibilityCache
from ecsgl.render.views.lighting import Lighting
from ecsgl.world.views import IsView

if TYPE_CHECKING:
    from ecsgl.render.batching.batch import DrawBatch, Group
    from ecsgl.render.passes.whole_view import Passes


class Stage:
    """Remembers what a step last worked from, so that it runs again only when that has changed."""

    def __init__(self) -> None:
        self.epoch = 0  # Rises whenever the step's outcome changes.
        self.inputs: object = None  # Set last, so that a step that fails is tried again.


class RenderView:
    """One view as the systems see it. Each group of attributes is written by the step named."""

    def __init__(self, device: Device, tag: IsView | None) -> None:
        self.tag = tag  # None for a shadow map or a 2D layer.
        self.space = ""  # For a 2D layer: its name, and how it meets the pixels.
        self.snap, self.magnification = False, 1.0
        self.casting = ""  # For a shadow map: whether its light's rays are "parallel" or "radial".
        # The window.
        self.rect: Rect = (0, 0, 1, 1)
        self.pixel_ratio = 1.0
        self.background = BLACK
        self.camera2d = Camera2D()
        self.effects: tuple[Effect, ...] = ()
        self.picture: RenderTexture | None = None  # If a texture shows this view.
        self.drawings = 0  # How often its colours, or a shadow map's depths, may have changed.
        self.reset(device)

    def reset(self, device: Device) -> None:
        """Forget all that the steps have worked out. It frees nothing on the GPU."""
        self.overlays: dict[str, RenderView] = {}
        # Cull.
        self.culling = Stage()
        self.lens: CameraState | None = None
        self.state = State()
        self.layers: Layers | None = None
        self.visible: Rows = NO_ROWS
        self.levels: Rows | None = None  # Of detail, for each visible slot.
        self.culled = 0
        self.sighting: VisibilityCache | None = None
        self.lighting = Lighting()
        self.shadow_maps: list[tuple[Hashable, RenderView]] = []
        self.depth_range: tuple[float, float] | None = None
        # Prepare.
        self.grouping, self.batching = Stage(), Stage()
        self.order: Rows = NO_ROWS  # The visible slots, group after group.
        self.groups: dict[Group, tuple[int, int]] = {}  # Start and stop in `order`.
        self.batches: dict[Group, DrawBatch] = {}
        self.planar = False  # Whether any group's state has a plane.
        self.sinks: dict[Group, int] = {}
        self.passes: Passes | None = None
        # Queue.
        self.sorting, self.queueing, self.aiming = Stage(), Stage(), Stage()
        self.structure_seen = 0
        self.last_sort: tuple[Any, ...] = ()  # Its keys, and the order that they gave.
        self.sequence: list[
            tuple[DrawBatch, int, int, int]
        ] = []  # DrawBatch, piece, first and count.
        self.blended: list[Group] = []
        self.opaque_runs = self.weighted_runs = 0  # Where each kind ends in `sequence`.
        self.timed = self.shapes_only = False
        self.depths_exact = False  # Whether all that it draws leaves its true depth in the buffer.
        self.z_from_depth: tuple[float, ...] = ()  # As in view.glsl.
        self.unbounded: list[Group] = []
        self.merges = Merges()
        self.block: list[float] = []  # The uniform block `View`.
        self.draw_list = DrawList(device)
        # Render.
        self.drawn: dict[str, object] = {}  # What each output was last drawn from.
        self.numbers_drawn: dict[str, int] = {}
        self.atlas: Target | None = None  # For a shadow map: what holds it at its `rect`.

    def clip_from(self, datum: Datum) -> Floats:
        """The matrix from the world, counted from a datum, to clip space."""
        assert self.lens is not None
        clip = np.reshape(self.block[:16], (4, 4)).T
        clip[:, 3] -= clip[:, :3] @ (np.subtract(self.lens.datum, datum) + self.block[24:27])
        return clip

    @property
    def settings(self) -> object:
        """All that is set on the view itself, and that its picture depends on."""
        revisions = [effect.revision for effect in self.effects]
        camera = self.camera2d
        return (
            self.rect,
            self.pixel_ratio,
            self.background,
            self.effects,
            revisions,
            camera,
            camera.revision,
            self.picture,
        )

    @property
    def animated(self) -> bool:
        """Whether the passing of time alone changes its picture."""
        parts = (*self.overlays.values(), *(shadow for _, shadow in self.shadow_maps))
        return self.timed or bool(self.passes and self.passes.timed) or any(p.timed for p in parts)

    def clear(self) -> None:
        """Let go of all leases. The next frame takes those that it needs."""
        while self.overlays:
            self.overlays.popitem()[1].release()
        self.merges.release()
        for batch in self.batches.values():
            batch.release()
        self.batches, self.draw_list.runs = {}, {}
        if self.passes is not None:
            self.passes.release()
        self.sequence, self.passes, self.shadow_maps, self.draw_list.effects = [], None, [], []
        self.batching.inputs = None
        self.batching.epoch += 1

    def release(self) -> None:
        """Free all that it has on the GPU."""
        self.clear()
        self.draw_list.release()


class WindowTargets:
    """One window as the systems see it."""

    def __init__(self, samples: int) -> None:
        self.samples = samples
        self.size = (1, 1)  # In pixels.
        self.background = BLACK
        self.views: list[RenderView] = []
        self.stamp: Bytes | None = None  # RGBA that covers its top left corner.
        self.targets: dict[str, Target] = {}
        self.layouts: dict[str, object] = {}  # What each target was last laid out for.
        self._tiling: tuple[list[Rect], bool] = ([], True)
        self.current: dict[str, object] = {}  # What each output is known to be up to date with.
        self.animated = False
        self.pictures = 0  # How often the colours have been drawn.

    @property
    def tiled(self) -> bool:
        """Whether no two views overlap."""
        rects = [view.rect for view in self.views]
        if rects != self._tiling[0]:
            x, y, width, height = np.array(rects).reshape(-1, 4).T
            starts = (x[:, None] < x + width) & (y[:, None] < y + height)
            self._tiling = rects, bool((starts & starts.T).sum() == len(rects))
        return self._tiling[1]

    def reset(self) -> None:
        self.targets, self.layouts, self.current = {}, {}, {}

    def release(self) -> None:
        self.current.clear()
        while self.targets:
            self.targets.popitem()[1].release()
