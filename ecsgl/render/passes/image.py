"""The images that passes read and write, and the pool that they come from."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from ecsgl.core.memory.refcounts import Shared
from ecsgl.gpu.device import Device
from ecsgl.gpu.target import Rect, Target
from ecsgl.render.passes.scene_depths import SceneDepths

# The images of the built-in passes.
SHADOWS, COLOR, DEPTH, IDS, NORMALS = BUILT_IN = "shadows", "color", "depth", "ids", "normals"
RADIANCE = "radiance"  # An output: "color" as the scene leaves it, with no limit of 1.
TargetSpec = tuple[Any, ...]  # The class of a target, its size, and its other arguments.


class PassImage:
    """An image that passes hand on. Its bottom row is first, as GL has it."""

    def __init__(
        self, target: Target, rect: Rect | None = None, kind: str = COLOR, texture: Any = None
    ) -> None:
        self.target, self.rect = target, rect  # A rectangle is a view's part of its window.
        self.kind = kind  # The built-in image that it is read like.
        self.has_depths = False  # Whether the 3D scene is still being drawn into it.
        self.depths: SceneDepths | None = None  # Where its texture comes from, if it is those.
        self._texture = texture

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) in pixels."""
        return self.rect[2:] if self.rect else self.target.size

    @property
    def texture(self) -> Any:
        """The moderngl texture of an image that has been read."""
        return self._texture or self.target.textures[2 if self.kind == NORMALS else 0]

    @property
    def key(self) -> Hashable:
        """Equal for images that are read and drawn into by the same GL calls."""
        return self.target, self.rect, self.kind, self.has_depths, self._texture

    def use(self) -> None:
        if self.has_depths:
            self.target.begin(self.rect, None)
        else:
            self.target.overwrite(self.rect)

    def make_readable(self) -> None:
        if self.kind == DEPTH and self.depths:
            self._texture = self._texture or self.depths.so_far()
        elif self.has_depths:
            self.target.resolve()


class ImagePool:
    """Views are drawn one at a time, so those of one size share their images."""

    def __init__(self, device: Device) -> None:
        self.targets = Shared[tuple[TargetSpec, Hashable], Target](
            self._make, lambda one: one.release()
        )
        self._device = device
        self._taken, self._specs = Counter[TargetSpec](), dict[Target, TargetSpec]()
        self._spare: dict[TargetSpec, list[Target]] = defaultdict(list)

    def start(self) -> None:
        """Another view's picture begins."""
        if self._taken:
            self._taken, self._specs, self._spare = Counter(), {}, defaultdict(list)

    def take(self, *spec: Any) -> Target:
        if self._spare[spec]:
            target = self._spare[spec].pop()
        else:
            self._taken[spec] += 1
            target = self.targets.lease((spec, self._taken[spec]))
        self._specs[target] = spec
        return target

    def keep_only(self, images: list[PassImage]) -> None:
        """The others may be handed out again."""
        kept = {image.target for image in images}
        for target in [target for target in self._specs if target not in kept]:
            self._spare[self._specs.pop(target)].append(target)

    def _make(self, key: tuple[TargetSpec, Hashable]) -> Target:
        (cls, *arguments), _ = key
        return cls(self._device, *arguments)  # type: ignore[no-any-return]
