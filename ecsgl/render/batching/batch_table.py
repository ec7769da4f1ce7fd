"""The table of draws that views with one view key share: a row for each draw spec.

Python runs for each batch that is built or dropped. All else that a view asks of it is numpy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from itertools import count, repeat

import numpy as np

from ecsgl.components.mesh.lod import MAX_LEVELS
from ecsgl.components.spatial.view_state import State
from ecsgl.core.errors import EcsglError
from ecsgl.core.memory.allocator import Allocator
from ecsgl.core.memory.refcounts import Interner, Shared
from ecsgl.core.signals import Derived, RowSignal, never, on_release, untracked
from ecsgl.gpu.draws import Draw
from ecsgl.maths.records import Records
from ecsgl.maths.rows import Rows, grown
from ecsgl.render.batching.batch import BatchInputs, DrawBatch, SpecBuilder
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.batching.grouping import GroupKey, Groups, unpack
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.shaders.key import PassKey

# Render phases, in order: opaque surfaces, opaque lines and points, then the translucent.
PHASES = OPAQUE, THIN, OIT, BLENDED = range(4)
# Flags of a row, and of a batch that has such a row.
TIMED, PAINTED, INEXACT, RESTS, GROUND, SORTED, SIDED, SECTION, UNTILED = (1 << i for i in range(9))
TRANSMITS, READS_DEPTHS, RAY_CAST, SORTS_ROWS = (UNTILED << i for i in (1, 2, 3, 4))

_serials = count(1)


class BatchTable:
    def __init__(self, tables: BatchTables, view_key: ViewKey) -> None:
        self._tables, self.view_key = tables, view_key
        self.batches = Records(first=int, rows=int, flags=int, fullness=float)
        # `serial` is never used again. The last four are for static batching.
        self.rows = Records(
            serial=int,
            batch=int,
            phase=np.uint8,
            flags=int,
            kind=int,
            size=int,
            pool=int,
            member=int,
        )
        self.specs: dict[int, DrawSpec] = {}  # By row.
        self.nodes: dict[int, Derived[DrawBatch]] = {}  # By the batch's number.
        self._numbers, self._row_numbers = Allocator(first=1), Allocator(first=1)
        self._kinds: Interner[Hashable] = Interner()
        # The numbers of current batches: by code if they hold for any view state, and the others.
        self._plain = np.zeros(8, np.intp)
        self._variants: dict[GroupKey, int] = {}
        self._by_state: dict[GroupKey, list[int]] = {}
        self._keys: dict[int, GroupKey] = {}
        self._draws: dict[tuple[PassKey, bool], dict[int, Draw]] = defaultdict(dict)
        self._in_use = RowSignal()  # Views track the numbers of their batches.
        self._stale: list[int] = []

    def __getitem__(self, number: int) -> DrawBatch:
        return self.nodes[number].latest  # type: ignore[return-value]

    def require(self, groups: Groups, state: Callable[[], State], *, build: bool = True) -> Rows:
        """The number of each group's batch, which the caller comes to depend on and keeps alive.

        Without `build`, those that are missing are 0.
        """
        self.retire_stale()
        self._note()
        on_release(self._note)
        self._plain = grown(self._plain, len(self._tables.scene.keys) * MAX_LEVELS)
        numbers = self._plain.take(groups.codes)
        if variants := groups.variants:
            keys = zip(groups.codes[list(variants)].tolist(), variants.values(), strict=True)
            numbers[list(variants)] = list(map(self._variants.get, keys, repeat(0)))
        if len(missing := (numbers == 0).nonzero()[0].tolist()):
            now = state()
            with untracked():
                for place in missing:
                    number = self._find(groups.key(place), now)
                    numbers[place] = number or (build and self._add(groups, place, now))
        self._in_use.track_rows(numbers)
        return numbers

    def draws(self, rows: list[int], writes: PassKey, *, rests: bool) -> list[Draw]:
        """They are made when a pass first asks for them, and belong to their batches."""
        made, resources = self._draws[writes, rests], self._tables.resources

        def make(row: int) -> None:
            made[row] = self.specs[row].draw(resources, writes, rests=rests)
            on_release(partial(made.pop, row))

        for row in sorted(set(rows).difference(made)):
            self.extend(row, partial(make, row))
        return list(map(made.__getitem__, rows))

    def extend(self, row: int, work: Callable[[], object]) -> None:
        """Do some work on behalf of a row's batch, which will own what that acquires."""
        self.nodes[self.rows["batch"][row]].extend(work)

    def retire_stale(self) -> None:
        """Stop handing out the batches that are out of date, and tell the views that have them."""
        if self._stale:
            stale, self._stale = self._stale, []
            numbers = [n for n in dict.fromkeys(stale) if n in self._keys and self._is_outdated(n)]
            for number in numbers:
                self._unlist(number)
            self._in_use.notify_rows(np.array(numbers, np.intp))

    def sweep(self) -> None:
        """Release the batches that no view has, which leaves their resources idle."""
        unused = self.batches["first"] > 0
        unused[self._in_use.tracked_rows] = False
        for number in unused.nonzero()[0].tolist():
            self._remove(number)

    def release(self) -> None:
        for number in list(self.nodes):
            self._remove(number)

    def _note(self) -> None:
        self._tables.touched[self] = None

    def _on_stale(self, number: int) -> None:
        self._stale.append(number)
        self._note()

    def _is_outdated(self, number: int) -> bool:
        with untracked():
            return self.nodes[number].outdated()

    def _find(self, key: GroupKey, state: State) -> int:
        for number in self._by_state.get(key, ()):
            if all(getattr(state, name) == value for name, value in self[number].state.items()):
                return number
        return 0

    def _add(self, groups: Groups, place: int, state: State) -> int:
        key, number = groups.key(place), self._numbers.take(1)
        node = Derived(partial(self._build, key, state), never, partial(self._on_stale, number))
        try:
            batch = node.get()
        except EcsglError as error:
            # This is far from the line that caused it, so say whose it is.
            entity = self._tables.scene.entities(groups.slots(place)).min()
            error.add_note(f"It arose in drawing entity {entity}.")
            self._numbers.free(number, 1)
            raise
        self.nodes[number], self._keys[number] = node, key
        if batch.state:
            self._by_state.setdefault(key, []).append(number)
        elif key[1]:
            self._variants[key] = number
        else:
            self._plain[key[0]] = number
        self._add_rows(number, batch)
        return number

    def _build(self, key: GroupKey, state: State) -> DrawBatch:
        scene, resources, build = self._tables.scene, self._tables.resources, self._tables.build
        batch_key, variant, number = unpack(scene.keys, key)
        inputs = BatchInputs(scene, resources, batch_key, self.view_key, variant, number)
        return DrawBatch(inputs, state, build)

    def _add_rows(self, number: int, batch: DrawBatch) -> None:
        first, every = self._row_numbers.take(len(batch.specs)), 0
        self.batches.reserve(number + 1)
        self.rows.reserve(first + len(batch.specs))
        for row, spec in enumerate(batch.specs, first):
            phase, flags = _classify(spec, casting=bool(self.view_key.casting))
            kind, size = (self._kinds.hold(spec.kind), spec.member.size) if spec.member else (0, 0)
            self.rows.put(row, next(_serials), number, phase, flags, kind, size)
            self.specs[row], every = spec, every | flags
        if not all(spec.section for spec in batch.specs):
            every &= ~SECTION
        fullness = batch.fullness if every & SORTED else 0
        self.batches.put(number, first, len(batch.specs), every, fullness)

    def _unlist(self, number: int) -> None:
        code, _ = key = self._keys.pop(number)
        if self._plain[code] == number:
            self._plain[code] = 0
        elif self._variants.get(key) == number:
            del self._variants[key]
        elif number in (others := self._by_state.get(key, [])):
            others.remove(number)
            if not others:
                del self._by_state[key]

    def _remove(self, number: int) -> None:
        if number in self._keys:
            self._unlist(number)
        self.nodes.pop(number).release()
        first, rows = self.batches["first"].item(number), self.batches["rows"].item(number)
        for row in range(first, first + rows):
            del self.specs[row]
            self._kinds.release(self.rows["kind"].item(row))
        self.rows.zero(slice(first, first + rows))
        self.batches.zero(number)
        self._row_numbers.free(first, rows)
        self._numbers.free(number, 1)


def _classify(spec: DrawSpec, *, casting: bool) -> tuple[int, int]:
    pipeline = spec.inputs.pipeline
    phase = THIN if spec.can_rest else OPAQUE
    if (pipeline.blended or pipeline.transmits) and not casting:
        phase = OIT if pipeline.oit else BLENDED
    return phase, (
        TIMED * spec.timed
        | PAINTED * (not casting or spec.shadow_reads_material)
        | INEXACT * (pipeline.blended or any(pipeline.offset))  # Its depths are not the true ones.
        | RESTS * spec.can_rest
        | GROUND * (phase == OPAQUE)  # Lines and points may rest on it.
        | SORTED * (phase == BLENDED)
        | TRANSMITS * pipeline.transmits
        | READS_DEPTHS * pipeline.reads_depths
        | RAY_CAST * pipeline.ray_cast
        | SORTS_ROWS * pipeline.sorts_rows
        | SIDED * spec.sided
        | SECTION * spec.section
        | UNTILED * (phase != OPAQUE or not spec.tiles)
    )


class BatchTables(Shared[ViewKey, BatchTable]):
    """A table for each view key that is in use."""

    def __init__(self, scene: RenderWorld, resources: Resources, build: SpecBuilder) -> None:
        super().__init__(partial(BatchTable, self), BatchTable.release)
        self.scene, self.resources, self.build = scene, resources, build
        self.touched: dict[BatchTable, None] = {}  # Since they were last swept.

    def retire_stale(self) -> None:
        for table in list(self.touched):
            table.retire_stale()

    def sweep(self) -> None:
        for table in list(self.touched):
            table.sweep()
            table.retire_stale()
        self.touched.clear()
