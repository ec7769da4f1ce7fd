"""The particle table: the pool's bounds for all emitters, and its rows for those that are seen.

A particle has two texels: a position in its emitter's space and a size, and a colour. After all of
those come the rotations and the cells of sheets, if there are any.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ecsgl.gpu.table import GpuTable, TableStream
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, grown, merge, ranges
from ecsgl.render.batching.grouping import Groups, Variant
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable, SlotChanges
from ecsgl.render.scene.tracked_array import TrackedArray
from ecsgl.render.views.render_view import RenderView
from ecsgl.world.particles.moment import Moment
from ecsgl.world.particles.pool import ParticlePool

_LEAST_ROOM = 16
_SPARE = 1024  # Drawing so many instances in vain is cheaper than another call.


class ParticleTable(SceneTable):
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._links = scene, scene.assets["instances"]
        self.texels = TableStream(scene.device, "Lower the rates or lifetimes of its emitters.")
        self.spans = GpuTable(scene.device, 1, needed=scene.store.end)  # By slot.
        self._serials = np.zeros(1, np.intp)  # By link: of the member of the pool that fills it.
        self._slots = NO_ROWS  # Those that have such a link,
        self._places = NO_ROWS  # and by slot, its place among the moment's sources; or -1.
        # By slot: its count, rounded up so that it seldom changes; negative if translucent.
        self._rooms = TrackedArray(np.zeros(0, np.intp))
        self._moment: Moment | None = None
        self._relinked, self._sent = False, b""
        self._settled = False  # No moment has come, and no view has split, since the last upload.

    def assets_changed(self, role: str, links: Rows) -> None:
        if role == "instances":
            self._serials = grown(self._serials, len(self._links.components))
            feeds = [one and one.feed for one in map(self._links.components.__getitem__, links)]
            serials = [feed.serial if feed else 0 for feed in feeds]
            self._relinked |= any(serials) or bool(self._serials[links].any())
            self._serials[links] = serials

    def update(self, changes: SlotChanges) -> None:
        if len(self._slots) and len(slots := changes.restructured):
            self._relinked |= bool(self._pooled(slots).any() or np.isin(slots, self._slots).any())

    def measure(self) -> None:
        scene, renewed = self._scene, NO_ROWS
        if self._relinked:
            self._slots = renewed = distinct(
                self._links.users_of(self._serials.nonzero()[0].tolist())
            )
            self._places, self._moment = np.full(scene.store.capacity, -1), None
            self._rooms.reserve(scene.store.capacity)
        if len(slots := self._slots):
            moment = ParticlePool.shown_in(scene.store)
            if moment is not self._moment:
                changed = merge(renewed, self._follow(moment, slots))
                scene.bounds.note(reshaped=changed)
                scene.gpu.shape.notify_rows(changed)
                self._moment, self._sent, self._settled = moment, b"", False
        self._relinked = False

    def split(self, groups: Groups) -> Groups:
        """Variants have the "room" that each emitter takes, and whether they are "translucent"."""
        if not len(self._slots):
            return groups

        def divide(place: int) -> Iterator[tuple[Variant, Rows]]:
            self._settled = False
            rooms = self._rooms[slots := groups.slots(place)]
            for translucent, own in ((False, rooms), (True, -rooms)):
                while (most := own.item(own.argmax())) > 0:
                    some = own[taken := own > 0]
                    if most * len(some) > 2 * some.sum() + _SPARE:
                        taken = own > most // 2
                    yield (("room", most), ("translucent", translucent)), slots[taken]
                    own[taken] = 0

        return groups.split(self._pooled(groups.firsts).nonzero()[0], divide)

    def particles_of(self, slots: Rows) -> tuple[Rows, Floats]:
        """How many each of some slots has, and their positions, in the order of their rows."""
        self._scene.gpu.shape.track_rows(slots)
        moment, places = self._moment, self._places[slots]
        assert moment is not None
        chosen, counts = np.bincount(places, minlength=len(moment.counts)) != 0, moment.counts
        own = ranges(((counts * chosen).cumsum() - counts)[places], counts[places])[0]
        return counts[places], moment.rows(moment.living(chosen).take(own))[:, :3]

    def upload(self) -> None:
        """Those that a view has split its groups by are those that it may draw."""
        if self._moment is None or self._settled:
            return
        if (sent := (slots := self._rooms.signal.tracked_rows).tobytes()) != self._sent:
            self._send(self._moment, distinct(slots))
        self._sent, self._settled = sent, True

    def tidy(self) -> None:
        if self._sent and not len(self._slots):
            self.release()

    def release(self) -> None:
        self._sent, self._settled = b"", False
        self.texels.release()
        self.spans.release()

    def _pooled(self, slots: Rows) -> Rows:
        return self._serials[self._links.of[slots]]

    def _follow(self, moment: Moment, slots: Rows) -> Rows:
        """Returns the slots that have particles, or had."""
        roster = moment.swarm.roster
        if self._moment is None or roster is not self._moment.swarm.roster:
            self._places[slots] = roster.places(self._pooled(slots))
        places = self._places[slots]
        extremes, rooms = moment.extremes.take(places, axis=0), _room(moment.counts[places])
        self._scene.bounds.copies.set(slots, extremes[:, :7])
        changed: Rows = slots[(rooms | self._rooms.raw[slots]) != 0]
        self._rooms.write(slots, np.where(extremes[:, 7] < 1, -rooms, rooms))
        return changed

    def _send(self, moment: Moment, slots: Rows) -> None:
        places = self._places[slots := slots[self._places[slots] >= 0]]
        chosen, counts = np.bincount(places, minlength=len(moment.counts)) != 0, moment.counts
        parts = [moment.rows(own := moment.living(chosen)).reshape(-1, 4)]
        # The first, how many, where the rotations start (negated if aligned), and the cells.
        spans = np.zeros((len(places), 4), np.int32)
        spans[:, 0], spans[:, 1] = ((counts * chosen).cumsum() - counts)[places], counts[places]
        for column, more in enumerate((moment.rotations(own), moment.cells(own)), 2):
            if more is not None:
                spans[:, column] = sum(map(len, parts))
                parts.append(more)
        if (roster := moment.swarm.roster).has_aligned:
            spans[roster.aligns[places], 2] *= -1
        texels = np.concatenate(parts, dtype=np.float32) if parts[1:] else parts[0]
        self.texels.write(texels.ravel().view(np.uint32))
        self.spans.write(slots, spans)
        self.spans.upload()


def _room(counts: Rows) -> Rows:
    """Rounded up by at most an eighth, or to a multiple of the least."""
    step = np.maximum(1 << np.frexp(counts)[1].astype(np.intp) >> 4, _LEAST_ROOM)
    rooms: Rows = -(-counts // step) * step
    return rooms


def split_by_room(view: RenderView, groups: Groups) -> Groups:
    return view.scene.table(ParticleTable).split(groups)
