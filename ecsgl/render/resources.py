"""The app's GPU resources, in the cache, under keys that say what each was built from."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Filter, Image, Wrap
from ecsgl.core.cache import Family, Lease, ResourceCache
from ecsgl.ecs.parts import Array, Part
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.images import FlatImage, PictureImage
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.resources.resource import Mirror, Resource, VertexArrays
from ecsgl.gpu.resources.sampler import Sampler
from ecsgl.render.features.two_d.atlas import Atlas, Cell
from ecsgl.render.features.volumes.voxels import VolumeImage
from ecsgl.shaders.source import ShaderKey

R = TypeVar("R", bound=Resource)
M = TypeVar("M", bound=Mirror)

_PROGRAMS = Family("programs", 128)  # They take no bytes that a budget could count.


class Key(NamedTuple):
    source: Hashable  # A weak reference to a part, or the value that a resource is made from.
    part: str
    variant: Hashable = None

    def describe(self) -> str:
        source = self.source() if isinstance(self.source, weakref.ref) else self.source
        if not isinstance(source, Part):
            return "an asset that has gone" if source is None else str(source)
        return ", ".join(f"{name} {array.shape}" for name, array in source.arrays.items())


class Resources:
    def __init__(self, device: Device, budget: int) -> None:
        self.device = device
        self.cache: ResourceCache[Key, Any] = ResourceCache(lambda value: value.release(), budget)
        self.kept = False  # Whether they outlive their app, to serve the next one.
        self._orphans: list[Key] = []  # Their parts have died. Appended to from finalisers.

    def arrays(self, part: Part, family: Family | None) -> Lease[Key, VertexArrays]:
        return self._mirror(part, None, lambda: VertexArrays(self.device), family)

    def image(self, image: Image, usage: str) -> Lease[Key, FlatImage]:
        if isinstance(image, RenderTexture):
            return self._mirror(image, None, lambda: PictureImage(self.device))
        return self._mirror(image, usage, lambda: FlatImage(self.device, usage))

    def cell(self, atlas: Atlas, image: Image) -> Lease[Key, Cell]:
        source = weakref.ref(image)

        def pixels() -> Array | None:
            return alive.pixels if (alive := source()) else None

        return self._mirror(image, "atlas", lambda: Cell(self.device, atlas, pixels))

    def voxels(self, voxels: Part, family: Family | None) -> Lease[Key, VolumeImage]:
        return self._mirror(voxels, None, lambda: VolumeImage(self.device), family)

    def sampler(self, filter: Filter, wrap: Wrap, anisotropy: int = 1) -> Lease[Key, Sampler]:
        state = filter, wrap, anisotropy if filter == "linear" else 1
        return self._fixed(Key(state, "sampler"), lambda: Sampler(self.device, *state))

    def program(self, key: ShaderKey) -> Lease[Key, Program]:
        key = key.canonical()
        return self._fixed(Key(key, "program"), lambda: Program(self.device, key), _PROGRAMS)

    def tidy(self, *, everything: bool = False) -> None:
        """Free what is over the limits or can never be used again, or else all that is idle."""
        while self._orphans:
            self.cache.discard(self._orphans.pop())
        if everything:
            self.cache.collect()
        self.cache.trim()
        self.device.empty_trash()
        stats, cache = self.device.stats, self.cache
        stats.cache_hits += cache.hits
        stats.evictions += cache.evictions
        stats.gpu_bytes, cache.hits, cache.evictions = cache.bytes, 0, 0

    def vacate(self) -> None:
        """A scene is ending, and its atlas with it."""
        for key in [entry.key for entry in self.cache if isinstance(entry.value, Cell)]:
            self.cache.discard(key)

    def close(self) -> None:
        """Free everything, and the device, unless they are kept."""
        if not self.kept:
            self.cache.close()
            self.tidy()
            self.device.close()

    def _fixed(
        self, key: Key, make: Callable[[], R], family: Family | None = None
    ) -> Lease[Key, R]:
        def build() -> tuple[R, int]:
            resource = make()
            self.device.stats.builds[key.part] += 1
            return resource, resource.size

        return self.cache.acquire(key, build, family)

    def _mirror(
        self, part: Part, variant: Hashable, make: Callable[[], M], family: Family | None = None
    ) -> Lease[Key, M]:
        key, orphans = Key(weakref.ref(part), part.kind, variant), self._orphans

        def build() -> tuple[M, int]:
            mirror = make()
            mirror.source = weakref.ref(part, lambda _: orphans.append(key))
            return mirror, 0

        lease: Lease[Key, M] = self.cache.acquire(key, build, family)
        try:
            if lease.value.sync(part):
                self.device.stats.builds[part.kind] += 1
        except BaseException:
            lease.release()
            self.cache.discard(key)
            raise
        lease.resize(lease.value.size)
        return lease
