"""A render view: the chain of derived values from a camera to a list of draw commands.

    camera, layers -> visibility -> groups -> batches -> queue -> commands
                                 \\-> uniforms

Each is computed again only if something that it read has changed. Cameras, shadow maps and 2D
spaces are its three kinds.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from operator import eq
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, never, same, untracked
from ecsgl.gpu.draws import Command, Draw
from ecsgl.gpu.renderer import Renderer
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.target import Target
from ecsgl.maths.linalg import Box, Floats
from ecsgl.maths.rows import Rows, narrowed
from ecsgl.render.batching import draw_queue
from ecsgl.render.batching.batch import DrawBatch, SpecBuilder
from ecsgl.render.batching.batch_table import (
    OPAQUE,
    PAINTED,
    SECTION,
    SORTED,
    SORTS_ROWS,
    THIN,
    TIMED,
    BatchTable,
    BatchTables,
)
from ecsgl.render.batching.draw_queue import Blended, Queue
from ecsgl.render.batching.grouping import Groups, group
from ecsgl.render.batching.static_batching import StaticBatcher
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.cull_set import CullSet, Planes
from ecsgl.render.views.culling import Visibility, cull, graded, levels_of_detail
from ecsgl.render.views.view_uniforms import ViewUniforms, near_and_far
from ecsgl.shaders.key import PassKey

T = TypeVar("T")
Splitter = Callable[["RenderView", Groups], Groups]


class Expander(Protocol):
    """A feature's state for one view, by which an entity is drawn as several instances."""

    def expand(self, queue: Queue) -> Queue: ...
    def trim(self) -> None: ...
    def release(self) -> None: ...


class Sorter(Protocol):
    """A feature's state for one 2D view, by which its entities go by more than their z."""

    def in_order(self, blended: Blended, nearness: Floats) -> tuple[Rows, Rows] | None: ...
    def bind(self) -> None: ...
    def release(self) -> None: ...


class RowSorter(Protocol):
    """A feature's state for one 3D view, by which the rows of each entity go back to front."""

    def bind(self, *, whole: bool) -> None: ...
    def release(self) -> None: ...


class ViewHooks:
    """What the features that have started add to views and passes. feature.py describes each."""

    def __init__(self, split: Splitter) -> None:
        self.split = split
        self.expanders: list[Callable[[Any], Expander]] = []
        self.sorter: Callable[[Any], Sorter] | None = None
        self.row_orders: list[Callable[[Any], RowSorter]] = []
        self.preparers: list[Callable[..., None]] = []
        self.compositor: Callable[..., bool] | None = None
        self.room: Callable[..., object] | None = None


class ViewServices:
    """What all of an app's render views share."""

    def __init__(
        self, scene: RenderWorld, resources: Resources, build: SpecBuilder, hooks: ViewHooks
    ) -> None:
        self.scene, self.resources, self.hooks = scene, resources, hooks
        self.cull_sets = Shared(self._cull_set, Derived.release)
        self.tables = BatchTables(scene, resources, build)
        self.static_batcher = StaticBatcher(resources, self.tables)
        self.renderer = Renderer(resources.device, scene.gpu.tables)

    def commands(
        self, table: BatchTable, queue: Queue, writes: PassKey, owner: Hashable
    ) -> list[list[Command]]:
        """A queue's draws in a pass, by phase."""
        rows, firsts, counts, starts = queue.rows, queue.firsts, queue.counts, list(queue.starts)
        merged: list[Command] = []
        if writes.depth_only and not table.view_key.casting:  # A prepass, of opaque surfaces alone.
            starts = [min(start, starts[THIN]) for start in starts]
            rows, firsts, counts = (one[: starts[-1]] for one in (rows, firsts, counts))
        if not writes.ids and self.static_batcher.may_merge(starts[THIN]):
            alone = (counts[: starts[THIN]] == 1).nonzero()[0]
            entries = queue.entries[firsts[alone]]
            draws, taken = self.static_batcher.merge(table, rows[alone], entries, writes, owner)
            if merged := [(draw, 0, 1) for draw in draws]:
                left = np.ones(len(rows), bool)
                left[alone[taken]] = False
                starts[THIN:] = (start - len(alone[taken]) for start in starts[THIN:])
                rows, firsts, counts = rows[left], firsts[left], counts[left]
        draws = table.draws(rows.tolist(), writes, rests=queue.rests)
        every = list(zip(draws, firsts.tolist(), counts.tolist(), strict=True))
        phases = list(map(every.__getitem__, map(slice, starts, starts[1:])))
        phases[OPAQUE][:0] = merged
        return phases

    def _cull_set(self, key: tuple[Layers | None, str, bool]) -> Derived[CullSet]:
        slots = Derived(partial(self._members, *key), same)
        members = Derived(lambda: CullSet(slots.get(), self.scene.bounds), never)
        return Derived(lambda: members.get().sync(), never)

    def _members(self, layers: Layers | None, space: str, casting: bool) -> Rows:
        slots, keys = self.scene.drawn[space].within(layers), self.scene.keys
        return slots[keys.casts[keys.of[slots]]] if casting else slots


class RenderView(ABC):
    space = ""  # Of the entities that it shows: the 3D scene, or one of the 2D spaces.
    casting = ""  # As in its view key.

    def __init__(self, services: ViewServices) -> None:
        self.services, self.scene = services, services.scene
        self._nodes: list[Derived[Any]] = []
        self.camera = self._derive(self._camera)
        self.layers = self._derive(self._layers)
        self.state = self._derive(self._state)
        self.cull_set = self._derive(self._cull_set)
        self._culled = self._derive(self._cull, never)
        self._in_view = self._derive(lambda: self._culled.get().slots, same)
        self._graded = self._derive(lambda: graded(self.scene, self._in_view.get()), never)
        self._detail = self._derive(self._levels_of_detail, never)
        self.visibility = self._derive(self._visibility, never)
        self._visible = self._derive(lambda: self.visibility.get()[:2], same)
        self._by_key = self._derive(lambda: group(self.scene.keys, *self._visible.get())[0], never)
        self.groups = self._derive(lambda: services.hooks.split(self, self._by_key.get()), same)
        self.table = self._derive(lambda: services.tables.lease(self._view_key()))
        self.batches = self._derive(self._batches, never)
        self._unsorted = self._derive(self._unsorted_queue, never)
        self._sort_inputs = self._derive(self._blended, same)
        self._nesting = self._derive(self._find_nesting, same)
        self._sorted = self._derive(self._sort, same)
        self.queue = self._derive(self._queue, same)
        self.uniforms = self._derive(self._uniforms)
        self._sorters = Shared[Any, RowSorter](lambda make: make(self), lambda one: one.release())
        self._row_orders = self._derive(self._lease_row_orders)
        self._commands: dict[PassKey, Derived[list[list[Command]]]] = {}
        self._entries, self._block = Stream(self.scene.device), Stream(self.scene.device)
        self._chosen = Stream(self.scene.device)
        self._listed: tuple[Any, Any] = None, None
        self._packed: tuple[Any, Any] = None, None  # What its block was made from, and that block.

    @abstractmethod
    def pixel_ratio(self) -> float: ...
    @abstractmethod
    def _camera(self) -> CameraState: ...
    @abstractmethod
    def _layers(self) -> Layers | None: ...
    @abstractmethod
    def _state(self) -> State: ...
    @abstractmethod
    def _view_key(self) -> ViewKey: ...

    def commands(self, writes: PassKey) -> list[list[Command]]:
        """By phase. They are no dependency: a picture is the same however its queue is merged."""
        if writes not in self._commands:
            self._commands[writes] = self._derive(partial(self._make_commands, writes), never)
        with untracked():
            return self._commands[writes].get()

    def draw(
        self,
        target: Target,
        writes: PassKey,
        phases: Iterable[int],
        *,
        hdr: bool = False,
        only: NDArray[np.bool_] | None = None,
        where: Callable[[Draw], bool] | None = None,
    ) -> None:
        """Draw some phases into a target that is in use, and depend on all that they show.

        `only` chooses among the queue's entries, and `where` among its draws.
        """
        queue, commands, renderer = self.queue.get(), self.commands(writes), self.services.renderer
        self.bind(timed=bool(queue.flags & TIMED), hdr=hdr)
        if queue.flags & SORTS_ROWS or self._sorters.values:
            for order in self._row_orders.get():
                order.bind(whole=only is None)
        entries = self._entries if only is None else self._chosen
        entries.write(queue.entries if only is None else queue.entries[only])
        if only is not None:
            commands = [own and _narrowed(own, only) for own in commands]
        for phase in phases:
            if phase == THIN and queue.rests:
                renderer.bind_texture("ground", target.copy_depths("ground"))
                renderer.uniforms["view_rect"] = target.framebuffer.viewport
            if (
                own := [one for one in commands[phase] if where(one[0])]
                if where
                else commands[phase]
            ):
                renderer.draw(target, own, entries)
        slots, gpu = self._visible.get()[0], self.scene.gpu
        gpu.shape.track_rows(slots)
        if queue.flags & PAINTED:
            gpu.paint.track_rows(slots)

    def bind(self, *, timed: bool, hdr: bool, **blocks: Stream) -> None:
        """Make it the view that shaders see."""
        uniforms, time = self.uniforms.get(), self.scene.time.get() if timed else 0
        if (uniforms, time, hdr) != self._packed[0]:
            self._packed = (uniforms, time, hdr), uniforms.block(time, hdr=hdr)
        self._block.write(self._packed[1])
        self.scene.upload()
        self.services.renderer.bind(View=self._block, **blocks)

    def batch_of(self, slot: int) -> DrawBatch | None:
        """What draws a slot, if it is in view."""
        table, groups, numbers = self._listing()
        places = groups.starts.searchsorted(np.flatnonzero(groups.order == slot), "right") - 1
        return table[numbers[places[0]]] if len(places) else None

    def rest(self) -> None:
        """Let go of its batches."""
        for node in self._commands.values():
            node.release()
        self.batches.release()

    def trim(self) -> None:
        """Let go of the batches that its next picture will not need, and build none."""
        if self.batches.latest is not None and self.batches.outdated():
            self.rest()
            table, groups = self.table.get(), self.groups.get()
            self.batches.extend(partial(table.require, groups, self.state.get, build=False))

    def release(self) -> None:
        """Give up all that it holds. It can be drawn again."""
        for node in reversed(self._nodes):
            node.release()
        self._entries.release()
        self._chosen.release()
        self._block.release()

    def _derive(
        self, compute: Callable[[], T], equal: Callable[[Any, Any], bool] = eq
    ) -> Derived[T]:
        self._nodes.append(node := Derived(compute, equal))
        return node

    def _planes(self, margin: float) -> Planes:
        return self.camera.get().planes(margin)

    def _nearness(self, blended: Blended) -> Floats:
        """Blended entities are drawn in ascending order of this."""
        table, back = self.table.get(), self.camera.get().axes[2]
        nearness: Floats = np.einsum("i,in->n", back, self.scene.bounds.spheres(blended.slots)[:3])
        sections = table.batches["flags"].take(blended.batches) & SECTION != 0
        for number in np.unique(blended.batches[sections]).tolist() if sections.any() else ():
            if plane := (table[number].key.state or self.state.get()).cutting_plane:
                nearness[blended.batches == number] = plane.point.dot(back)  # On one, they tie.
        return nearness

    def _cull_set(self) -> Derived[CullSet]:
        return self.services.cull_sets.lease((self.layers.get(), self.space, bool(self.casting)))

    def _visibility(self) -> Visibility:
        found = self._culled.get()
        if not (self.scene.keys.has_levels and (detail := self._detail.get())):
            return found
        slots, levels = detail
        culled = found.culled + len(found.slots) - len(slots)
        return found._replace(slots=slots, levels=levels, culled=culled)

    def _levels_of_detail(self) -> tuple[Rows, Rows] | None:
        if (own := self._graded.get()) is None:
            return None
        camera, slots, casting = self.camera.get(), self._in_view.get(), bool(self.casting)
        return levels_of_detail(slots, own, camera, self.pixel_ratio(), casting=casting)

    def _cull(self) -> Visibility:
        among, camera, casting = self.cull_set.get().get(), self.camera.get(), bool(self.casting)
        with np.errstate(all="ignore"):
            return cull(
                self.scene, among, camera, self._planes, self.pixel_ratio(), self, casting=casting
            )

    def _batches(self) -> Rows:
        return self.table.get().require(self.groups.get(), self.state.get)

    def _listing(self) -> tuple[BatchTable, Groups, Rows]:
        return self.table.get(), self.groups.get(), self.batches.get()

    def _unsorted_queue(self) -> tuple[Queue, Blended | None]:
        queue = draw_queue.unsorted_queue(*(listing := self._listing()))
        return queue, draw_queue.blended_entities(*listing) if queue.flags & SORTED else None

    def _blended(self) -> Floats | None:
        """Apart from the queue, so that a move that changes no depth sorts nothing."""
        blended = self._unsorted.get()[1]
        return blended and self._nearness(blended)

    def _find_nesting(self) -> tuple[Rows, Rows] | None:
        blended = None if self.space else self._unsorted.get()[1]
        return blended and draw_queue.nested_pairs(self.scene, self.table.get(), blended)

    def _in_order(self, blended: Blended, nearness: Floats) -> tuple[Rows, Rows]:
        table, solids = self.table.get(), self._nesting.get()
        return draw_queue.back_to_front(self.scene, table, blended, nearness, solids)

    def _sort(self) -> tuple[Rows, Rows] | None:
        """Apart from the queue too, since most moves change no order."""
        blended, nearness = self._unsorted.get()[1], self._sort_inputs.get()
        return self._in_order(blended, nearness) if blended and nearness is not None else None

    def _queue(self) -> Queue:
        queue = self._unsorted.get()[0]
        if ordered := self._sorted.get():
            queue = draw_queue.with_blended(queue, self.table.get(), *ordered)
        with untracked():
            members, entries = self.cull_set.get().get(), queue.entries
        if members is not self._listed[0] and not same(entries, self._listed[1]):
            self.scene.device.stats.builds["drawlist"] += 1  # Seeing others is no rebuild.
        self._listed = members, entries
        return queue

    def _lease_row_orders(self) -> list[RowSorter]:
        wanted = self.services.hooks.row_orders if self.queue.get().flags & SORTS_ROWS else ()
        return list(map(self._sorters.lease, wanted))

    def _make_commands(self, writes: PassKey) -> list[list[Command]]:
        return self.services.commands(self.table.get(), self.queue.get(), writes, self)

    def _uniforms(self) -> ViewUniforms:
        camera, device = self.camera.get(), self.scene.device
        near, far = camera.near, camera.far
        if not (near and far):
            near, far = near_and_far(self.scene, camera, self.visibility.get(), self._built)
        projection = camera.view_block(near, far, zero_to_one=device.precise_depth)
        has_datums = self.scene.gpu.has_datums.get()
        return ViewUniforms(projection, camera.datum, camera.size, self.pixel_ratio(), has_datums)

    def _built(self, slots: Rows) -> Iterator[tuple[Rows, Box | None]]:
        if len(slots):
            table, groups, numbers = self._listing()
            for place in np.isin(groups.firsts, slots).nonzero()[0].tolist():
                yield groups.slots(place), table[numbers[place]].box


def _narrowed(commands: list[Command], only: NDArray[np.bool_]) -> list[Command]:
    """The commands for a list of just some of the entries."""
    draws, firsts, counts = zip(*commands, strict=True)
    starts, kept = narrowed(np.array(firsts), np.array(counts), only)
    return [one for one in zip(draws, starts.tolist(), kept.tolist(), strict=True) if one[2]]
