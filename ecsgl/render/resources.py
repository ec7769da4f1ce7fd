"""The app's GPU resources, in the cache, under keys that say what each was built from."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.shader import confirm
from ecsgl.components.material.texture import Filter, Image, Map, Wrap
from ecsgl.core.errors import ShaderError
from ecsgl.core.memory.cache import Lease, ResourceCache, VariantFamily
from ecsgl.core.signals import Derived, on_release, untracked
from ecsgl.ecs.parts import Part
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import Sampled
from ecsgl.gpu.resources import images
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.resources.resource import PartCopy, Resource, VertexArrays
from ecsgl.gpu.resources.sampler import Sampler
from ecsgl.shaders.source import ShaderKey

R = TypeVar("R", bound=Resource)
M = TypeVar("M", bound=PartCopy)

_PROGRAMS = VariantFamily("programs", 128)  # They take no bytes that a budget could count.


class Key(NamedTuple):
    source: Hashable  # A weak reference to a part, or the value that a resource is made from.
    part: str
    variant: Hashable = None

    def describe(self) -> str:
        source = self.source() if isinstance(self.source, weakref.ref) else self.source
        if not isinstance(source, Part):
            return "an asset that has gone" if source is None else str(source)
        return ", ".join(f"{name} {array.shape}" for name, array in source.arrays.items())


class _LiveImage(NamedTuple):
    """The GPU's copy of an image, which takes its edits when a draw binds it."""

    copy: images.FlatImage
    image: Image

    @property
    def texture(self) -> Any:
        with untracked():
            _sync(self.copy, self.image)
        return self.copy.texture


class Resources:
    """What it hands out is leased to the derived value that is being computed, which so also
    comes to depend on the part that it was made from."""

    def __init__(self, device: Device, budget: int) -> None:
        self.device = device
        self.cache: ResourceCache[Key, Any] = ResourceCache(lambda value: value.release(), budget)
        self.kept = False  # Whether they outlive their app, to serve the next one.
        self._orphans: list[Key] = []  # Their parts have died. Appended to from finalisers.

    def arrays(self, part: Part, family: VariantFamily | None = None) -> VertexArrays:
        return self.mirror(part, None, partial(VertexArrays, self.device), family)

    def image(
        self, image: Image, filter: Filter, wrap: Wrap, usage: str = "color", anisotropy: int = 1
    ) -> Sampled:
        held: images.FlatImage
        if isinstance(image, RenderTexture):
            held = self.mirror(image, None, partial(images.RenderTextureImage, self.device))
        else:
            held = self.mirror(image, usage, partial(images.FlatImage, self.device, usage))
        return self.sampled(held, "nearest" if usage == "integer" else filter, wrap, anisotropy)

    def map(self, map: Map, usage: str, *, tiles: bool, channel: bool = False) -> Sampled:
        """`tiles`: it may be sampled outside the image. `channel`: it is a material's map."""
        wrap, anisotropy = self._sampling(map, tiles=tiles, channel=channel)
        return self.image(map.image, map.filter, wrap, usage, anisotropy)

    def stack(self, maps: Sequence[Map], usage: str, *, tiles: bool) -> Sampled:
        """A material's maps as the layers of one texture, which is sampled as the first is."""
        first, layers = maps[0], [one.image.pixels for one in maps]
        sources = tuple((weakref.ref(one.image), one.image.revision) for one in maps)
        form = usage, first.crisp
        stack = self._fixed(Key(sources, "image", form), images.ImageStack, (layers, *form))
        return self.sampled(stack, first.filter, *self._sampling(first, tiles=tiles, channel=True))

    def live_map(self, map: Map, usage: str, *, tiles: bool) -> Sampled:
        """A material's map that is no dependency. The caller must watch its image's shape."""
        node = Derived(partial(self.map, map, usage, tiles=tiles, channel=True))
        on_release(node.release)
        with untracked():
            copy, sampler = node.get()
        return Sampled(_LiveImage(copy, map.image), sampler)

    def sampled(
        self, image: Any, filter: Filter = "nearest", wrap: Wrap = "clamp", anisotropy: int = 1
    ) -> Sampled:
        """Anything that has a `texture`, with a sampler."""
        state = filter, wrap, anisotropy if filter == "linear" else 1
        return Sampled(image, self._fixed(Key(state, "sampler"), Sampler, state))

    def as_is(self, texture: Any, filter: Filter = "nearest") -> Sampled:
        """A target's texture, with a sampler."""
        return self.sampled(SimpleNamespace(texture=texture), filter)

    def program(self, key: ShaderKey) -> Program:
        canonical = key.canonical()
        try:
            # Named tuples of different types can be equal.
            entry = Key(canonical, "program", type(canonical))
            program = self._fixed(entry, Program, (canonical,), _PROGRAMS)
        except ShaderError as error:
            error.code = key.code  # The whole of it, where this program takes only some snippets.
            raise
        if key.code is not None and canonical.code == key.code:
            confirm(key.code)
        return program

    def mirror(
        self,
        part: Part,
        variant: Hashable,
        make: Callable[[], M],
        family: VariantFamily | None = None,
    ) -> M:
        """The GPU's copy of a part, up to date."""
        key, orphans = Key(weakref.ref(part), part.kind, variant), self._orphans

        def build() -> tuple[M, int]:
            mirror = make()
            mirror.source = weakref.ref(part, lambda _: orphans.append(key))
            return mirror, 0

        lease: Lease[Key, M] = self.cache.acquire(key, build, family)
        try:
            _sync(lease.value, part)
        except BaseException:
            lease.release()
            self.cache.discard(key)
            raise
        lease.resize(lease.value.size)
        on_release(partial(_end, lease, part))
        return lease.value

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

    def close(self) -> None:
        """Free everything, and the device, unless they are kept."""
        if not self.kept:
            self.cache.close()
            self.tidy()
            self.device.close()

    def _sampling(self, map: Map, *, tiles: bool, channel: bool) -> tuple[Wrap, int]:
        wrap = map.wrap if map.wrap != "auto" else "repeat" if tiles else "clamp"
        # Anisotropy is slow in software, and llvmpipe 22 blurs with it.
        return wrap, map.anisotropy or (8 if channel and not self.device.software else 1)

    def _fixed(
        self, key: Key, cls: Callable[..., R], arguments: Any, family: VariantFamily | None = None
    ) -> R:
        def build() -> tuple[R, int]:
            resource = cls(self.device, *arguments)
            self.device.stats.builds[key.part] += 1
            return resource, resource.size

        lease: Lease[Key, R] = self.cache.acquire(key, build, family)
        on_release(lease.release)
        return lease.value


def _sync(mirror: PartCopy, part: Part) -> None:
    if mirror.sync(part):
        mirror.device.stats.builds[part.kind] += 1


def _end(lease: Lease[Key, Any], part: Part) -> None:
    """It has kept the part alive until now, since a part's copy goes when the part does."""
    lease.release()
