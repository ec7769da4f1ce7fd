"""Drawing many entities in one call, though each has a small mesh and a texture of its own.

Their parts stay in the cache as they are, so an edit still rebuilds one part, and ids are drawn
entity by entity. What is merged is a copy, and a cache entry like any other. An edited mesh leaves
it; newcomers are drawn by themselves until there are enough to make it afresh.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ecsgl.core.cache import Lease
from ecsgl.gpu.draws import Draw, Sampled
from ecsgl.gpu.resources.merged import MergedDraw, MergedMeshes
from ecsgl.gpu.table import GpuTable
from ecsgl.imaging import pixels
from ecsgl.render.batching.draw_spec import DrawSpec, Member
from ecsgl.render.resources import Key, Resources
from ecsgl.render.views.view_key import PASS_KEYS

if TYPE_CHECKING:
    from ecsgl.render.batching.batch import DrawBatch

T = TypeVar("T")
Run = tuple[
    "DrawBatch", int, int, int
]  # Which of its recipes, the first in the list, and how many.

MERGED_OUTPUTS = ("color", "shadow")
FEWEST = 32  # That are worth merging.
_MOST_LAYERS = 256  # That every driver allows an array of textures.


@dataclass(eq=False, repr=False)
class Pool:
    """What a `MergedMeshes` holds: each member's number there, and its image's layer."""

    kind: Hashable
    members: dict[Member, tuple[int, int]]
    images: list[Any]
    users: int = 0


class Pools:
    """The latest pool of each kind, which all views share."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self._latest: dict[Hashable, Pool] = {}

    def choose(self, kind: Hashable, wanted: list[Member], held: Pool | None) -> Pool | None:
        """A pool that has most of the members; a new one if none has, and the budget has room."""
        if self.overdrawn:
            return None
        layers = {member.image: None for member in wanted if member.image is not None}
        numbers = {image: number for number, image in enumerate(list(layers)[:_MOST_LAYERS])}
        fitting = [member for member in wanted if member.image is None or member.image in numbers]
        for pool in (self._latest.get(kind), held):
            if pool is not None:
                gain = len(fitting) - sum(member in pool.members for member in wanted)
                wasteful = len(pool.members) > 8 * len(wanted)
                if gain < max(FEWEST, len(fitting) // 4) and not wasteful:
                    return pool
        size = sum(member.size for member in fitting)
        size += sum(6 * image.size[0] * image.size[1] for image in numbers)
        if len(fitting) < FEWEST or self._pinned + size > self.resources.cache.budget // 2:
            return None
        members = {m: (i, numbers[m.image] if m.image else 0) for i, m in enumerate(fitting)}
        return Pool(kind, members, list(numbers))

    @property
    def overdrawn(self) -> bool:
        """Whether what is in use alone is over the budget. Copies are then the first to go."""
        cache = self.resources.cache
        return cache.bytes > cache.budget and self._pinned > cache.budget

    @property
    def _pinned(self) -> int:
        return sum(entry.size for entry in self.resources.cache if entry.users)

    def lease(self, pool: Pool) -> Lease[Key, MergedMeshes]:
        def build() -> tuple[MergedMeshes, int]:
            arrays = [member.arrays() for member in pool.members]
            images = [pixels.to_rgba8(image.pixels) for image in pool.images]
            if next(iter(pool.members)).premultiplied:
                images = list(map(pixels.premultiplied, images))
            meshes = MergedMeshes(self.resources.device, arrays, images)
            return meshes, meshes.size

        lease = self.resources.cache.acquire(_key(pool), build)
        if not pool.users:
            self._latest[pool.kind] = pool
        pool.users += 1
        return lease

    def release(self, pool: Pool, lease: Lease[Key, MergedMeshes]) -> None:
        """A pool that no view uses goes at once: it keeps its members' parts alive."""
        lease.release()
        pool.users -= 1
        if not pool.users:
            self.resources.cache.discard(_key(pool))
            self._latest = {kind: own for kind, own in self._latest.items() if own is not pool}


def _key(pool: Pool) -> Key:
    return Key(f"{len(pool.members)} small meshes", "merged", pool)


class _Merge:
    """One view's use of one pool."""

    def __init__(self, pools: Pools, pool: Pool, recipe: DrawSpec, output: str) -> None:
        resources = pools.resources
        self._pools, self.pool = pools, pool
        self._table = GpuTable(resources.device, texels=1)
        self._meshes_lease = pools.lease(pool)
        self._meshes = self._meshes_lease.value
        self._leases: list[Lease[Key, Any]] = []
        self.draw: MergedDraw | None = None
        try:
            key = recipe.program_key(PASS_KEYS[output], merged=True)
            self._program = self._hold(resources.program(key))
            self._sampler = self._hold(resources.sampler("nearest", "clamp"))
        except BaseException:
            self.release()
            raise

    def show(self, recipe: DrawSpec, slots: dict[Member, int]) -> Draw:
        """`recipe` is that of any of the members, which has the textures that all of them read."""
        device = self._pools.resources.device
        numbers, layers = np.array([self.pool.members[member] for member in slots]).T
        rows = np.zeros((len(self.pool.members), 4), np.uint32)
        rows[numbers, :2] = np.column_stack([list(slots.values()), layers])
        self._table.write(np.arange(len(rows)), rows)
        self._table.upload()
        textures = recipe.inputs.textures | {"merged_table": Sampled(self._table, self._sampler)}
        if "color_map" in textures:
            textures["color_map"] = textures["color_map"]._replace(image=self._meshes)
        inputs = replace(recipe.inputs, textures=textures)
        if self.draw is not None:
            self.draw.release()
            self.draw = None
        self.draw = MergedDraw(device, self._program, inputs, self._meshes)
        self.draw.choose(np.sort(numbers))
        return self.draw

    def release(self) -> None:
        if self.draw is not None:
            self.draw.release()
        self._table.release()
        for lease in self._leases:
            lease.release()
        self._pools.release(self.pool, self._meshes_lease)

    def _hold(self, lease: Lease[Key, T]) -> T:
        self._leases.append(lease)
        return lease.value


class Merges:
    """One view's merged draws."""

    def __init__(self) -> None:
        self._merges: dict[Hashable, _Merge] = {}

    def __len__(self) -> int:
        return len(self._merges)

    def apply(
        self, pools: Pools, runs: list[Run], order: Any, output: str
    ) -> tuple[list[Draw], list[Run]]:
        """Returns the merged draws, and the runs that are left to draw by themselves."""
        draws: dict[Hashable, Draw] = {}
        merged: set[Run] = set()
        for kind, members in _mergeable(runs).items():
            old = self._merges.get(kind)
            pool = pools.choose(kind, list(members), old.pool if old else None)
            taken = {one: run for one, run in members.items() if pool and one in pool.members}
            if pool and taken:
                batch, piece, _, _ = next(iter(taken.values()))
                recipe = batch.recipes[piece]
                if old is None or old.pool is not pool:
                    self._replace(kind, _Merge(pools, pool, recipe, output))
                slots = {member: order[first] for member, (_, _, first, _) in taken.items()}
                draws[kind] = self._merges[kind].show(recipe, slots)
                merged.update(taken.values())
        for kind in self._merges.keys() - draws.keys():
            self._merges.pop(kind).release()
        return list(draws.values()), [run for run in runs if run not in merged] if merged else runs

    def _replace(self, kind: Hashable, merge: _Merge) -> None:
        old, self._merges[kind] = self._merges.get(kind), merge
        if old is not None:
            old.release()

    def release(self) -> None:
        while self._merges:
            self._merges.popitem()[1].release()


def _mergeable(runs: list[Run]) -> dict[Hashable, dict[Member, Run]]:
    """The runs of one entity each, by kind, where a kind has enough of them."""
    kinds: dict[Hashable, dict[Member, Run]] = defaultdict(dict)
    for run in runs if len(runs) >= FEWEST else ():
        batch, piece, _, count = run
        recipe = batch.recipes[piece]
        if count == 1 and recipe.member is not None:
            kinds[recipe.kind].setdefault(recipe.member, run)
    return {kind: members for kind, members in kinds.items() if len(members) >= FEWEST}
