"""The running mean of a view's drawings, in linear light."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ecsgl.components.material.shader import Shader
from ecsgl.core.signals import Derived, never, untracked
from ecsgl.gpu.target import ColorTarget, FloatTarget, ImageTarget, Target
from ecsgl.imaging.pixels import nearest_to_middle
from ecsgl.render.batching.batch_table import TIMED
from ecsgl.render.passes.context import PassContext, PassServices, Uses
from ecsgl.render.passes.image import COLOR, PassImage
from ecsgl.render.passes.order import plan
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.passes.transparent import TransparentPass
from ecsgl.render.refine.sampled_view import SampledView
from ecsgl.render.refine.samples import Sample
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.shadow_view import ShadowMaps, ViewShadows

_ADD = Shader(
    fragment="""
        ivec2 at = ivec2(gl_FragCoord.xy);
        color = texelFetch(image_drawing, at, 0);
        if (share < 1.0) color = mix(texelFetch(image_mean, at, 0), color, share);
    """,
    uniforms={"share": 1.0},
)
_ADDING = Uses("refine", (), (), (), frozenset(), direct=False)


class Mean:
    """Each drawing runs the passes of the 3D scene, with images and shadow maps of its own."""

    def __init__(
        self, plain: CameraView, passes: Sequence[Pass], background: tuple[float, ...] | None
    ) -> None:
        self.plain, self._passes, self._background = plain, passes, background
        self._view, self._maps = SampledView(plain), ShadowMaps(plain.services)
        self._shadows = ViewShadows(self._maps, self._view)
        self._services = PassServices(plain.services)
        self._maps.users.set((self._shadows,))
        self._targets: list[Target] = []  # The latest drawing, the mean, and the mean before it.
        self._scene, self._drawing = Derived(self._watch, never), Derived(self._draw, never)
        self._count, self._watching = 0, False
        self._watched: object = None  # The groups that `_watch_drawn` saw last.

    @property
    def stale(self) -> bool:
        """Whether the scene may have changed since `of` was called."""
        return self._watching and (self._scene.stale or (self._count > 0 and self._drawing.stale))

    def of(self, count: int, on_drawing: Callable[[], object]) -> PassImage | None:
        """The mean of the first so many. Only those that it lacks are drawn."""
        if self.stale or count < self._count:
            self.restart()
        self._scene.get()
        self._watching = True
        while self._count < count:
            self._view.sample.set(Sample.at(self._count))
            self._drawing.invalidate()
            self._drawing.get()
            self._scene.extend(self._watch_drawn)
            self._count += 1
            on_drawing()
        if not count:
            return None
        self._drawing.outdated()  # It settles what changed while it was drawn.
        return PassImage(self._targets[1])

    def restart(self) -> None:
        self._count, self._watching, self._watched = 0, False, None
        self._scene.invalidate()
        self._view.found_focus.set(None)

    def release(self) -> None:
        for held in self._scene, self._drawing, self._shadows, self._view:
            held.release()
        self._maps.tidy()
        self._drop_targets()

    def _watch(self) -> None:
        """Read all of the 3D scene, since another drawing may see what this one does not."""
        view, scene = self.plain, self.plain.scene
        for read in view.camera, view.lighting, view.fog, view.settings.background:
            read.get()
        if view.queue.get().flags & TIMED:
            scene.time.get()
        for table in scene.gpu.shape, scene.gpu.paint:
            table.track_rows(view.cull_set.get().get().slots)

    def _watch_drawn(self) -> None:
        """Go on reading the assets of this drawing, which may lie outside all the others."""
        with untracked():
            table, groups = self._view.table.get(), self._view.groups.get()
            timed = self._view.queue.get().flags & TIMED
        if groups is not self._watched:
            self.plain.services.tables.lease(table.view_key).require(groups, self.plain.state.get)
            self._watched = groups
        if timed:
            self.plain.scene.time.get()

    def _draw(self) -> None:
        view, size = self._view, self._view.camera.get().size
        if not self._targets or self._targets[0].size != size:
            self._drop_targets()
            self._targets.append(FloatTarget(device := view.scene.device, size, 1))
            self._targets.extend(ImageTarget(device, size, 4, "f4") for _ in range(2))
        self._shadows.maps.get()
        self._maps.arrange()
        view.queue.get()
        frame = PassContext(self._services, self._shadows, self._targets[0], hdr=True)
        frame.background = self._background
        for one, uses in plan(self._passes, COLOR).steps:
            if not one._is_idle(view):
                frame.run(uses, one.draw)
            if isinstance(one, TransparentPass) and not self._count and view.needs_focus:
                view.found_focus.set(self._middle_depth(frame.images[COLOR].target))
        frame.run(_ADDING, self._add)

    def _add(self, frame: PassContext) -> None:
        drawing, mean, spare = map(PassImage, self._targets)
        frame.shade(_ADD, spare, {"drawing": drawing, "mean": mean, "share": 1 / (self._count + 1)})
        self._targets[1:] = spare.target, mean.target

    def _middle_depth(self, target: Target) -> float | None:
        """That of the surface nearest to the middle of the picture."""
        assert isinstance(target, ColorTarget)
        depths = target.read_depth_buffer()
        if (z := nearest_to_middle(depths, depths != 0)) is None:
            return None
        a, b, c, d = self._view.uniforms.get().z_from_depth
        return (b - z * d) / (z * c - a)

    def _drop_targets(self) -> None:
        while self._targets:
            self._targets.pop().release()
