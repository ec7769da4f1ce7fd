"""The light table: the kind and the numbers of each light, worked out when it has changed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.light.lights import Beam, Light
from ecsgl.components.material.texture import Map, Texture
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, GraphicsError
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, RowSignal, never, same, untracked
from ecsgl.ecs.tracked import check_limits
from ecsgl.maths.datum import ORIGIN, Datum
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import NO_ROWS, Rows, grown
from ecsgl.maths.vectors import Y
from ecsgl.render.lights.stacks import EMITTED, LightStack, stacks_of
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable, SlotChanges
from ecsgl.shaders.lights import LightKind


class Caster(NamedTuple):
    """A light that casts shadows."""

    name: tuple[int, int]  # Its entity, and its place among that entity's lights.
    beam: Beam
    size: int
    softness: float
    radius: float = 0  # Of its source, for refined pictures. In radians if its rays are parallel.


@dataclass(eq=False)
class Family:
    """Lights that one loop of a shader can run. Equal families are one object."""

    kind: LightKind
    maps: tuple[Map, ...]  # Samplers cannot be indexed.
    sky_blur: float
    has_range: bool  # Whether each may have one: see `PointLight.uniforms`.


class Lights(NamedTuple):
    """Those of one family."""

    family: Family
    numbers: Floats  # A row for each, with a vec4 for each field of its kind.
    casters: list[Caster]


Entry = tuple[Family, Floats, Caster | None]
_families: WeakValueDictionary[object, Family] = WeakValueDictionary()


def entry(light: Light, pose: Floats, datum: Datum = ORIGIN, name: Any = None) -> Entry:
    """Of one light, or of a stack of lights that cast no shadows."""
    label, stacked = type(light).__name__, pose.ndim == 3
    near = pose.copy()
    near[:, 3].T[...] -= datum if light.relative else ORIGIN
    given = light.uniforms(near)
    maps = {k: v.batch_key for k, v in given.items() if isinstance(v, Texture)}
    values = {k: v if stacked else _floats(label, k, v) for k, v in given.items() if k not in maps}
    caster = None
    if not stacked and light.shadows and (beam := light.beam(pose)) is not None:
        softness = min(light.softness, light.shadow_size / 16)  # The filter must fit in.
        caster = Caster(name, beam, light.shadow_size, softness, light._source_radius)
        values["shadow_"] = [0]
    numbers = np.zeros((len(values), 4, *pose.shape[2:]))
    for row, value in zip(numbers, values.values(), strict=True):
        row[: len(value)] = value
    fields, sky = tuple((field, len(value)) for field, value in values.items()), light.sky_blur
    traits = caster is not None, sky is not None, light.relative
    kind = LightKind(label, light.glsl, fields, 0, tuple(maps), *traits)
    key = kind, tuple(maps.values()), sky or 0, light._stacks and "place" in values and not caster
    flat = checks.as_float32(numbers.reshape(4 * len(values), *pose.shape[2:]).T)
    return _families.setdefault(key, Family(*key)), flat, caster


class LightRows:
    """The lights that views have asked for, counted from one datum. An entity has a seat here,
    with a place for each of its lights."""

    def __init__(self, scene: RenderWorld, datum: Datum) -> None:
        self._scene, self._datum = scene, datum
        self._seat_of, self._slots = np.zeros(0, np.intp), NO_ROWS  # 1 + the seat; by seat.
        self._fresh, self._edited = np.zeros(0, bool), RowSignal()  # By seat; by slot.
        self._families: NDArray[Any] = np.empty((0, 1), object)
        self._casters: NDArray[Any] = np.empty((0, 1), object)
        self._numbers: Floats = np.zeros((0, 1, 0), np.float32)
        # By slot: those that do not stack. They run users' code, which may read anything.
        self._singles: dict[int, Derived[list[Entry]]] = {}
        # The latest slots to be refreshed, as they were sorted: the same ones often change again.
        self._sorted: tuple[Rows, list[LightStack], Rows] = NO_ROWS, [], NO_ROWS
        self._touched = self._moved = False  # Whether any has been edited, or moved, since.
        # The latest slots to be asked for, and the seats and places of each family among them.
        self._listed: tuple[Rows, list[tuple[Family, Rows, Rows, list[Caster]]]] = NO_ROWS, []

    def of(self, slots: Rows) -> list[Lights]:
        """It depends on their edits. The caller must depend on their entities and poses."""
        seats = self._seat(slots)
        if len(stale := slots[~self._fresh[seats]]):
            with untracked(), np.errstate(all="ignore"):
                self._refresh(stale)
        self._edited.track_rows(slots)
        if not same(self._listed[0], slots):
            self._listed = slots, list(self._by_family(seats))
        return [
            Lights(family, self._numbers[seats, places, : 4 * len(family.kind.fields)], casters)
            for family, seats, places, casters in self._listed[1]
        ]

    def update(self, changes: SlotChanges, edited: Rows) -> None:
        if len(moved := changes.moved):
            found = moved.take(moved.searchsorted(self._slots), mode="clip")
            if len(seats := (found == self._slots).nonzero()[0]):
                self._fresh[seats], self._moved = False, True
        if len(slots := self._seated(changes.restructured)):
            self._forget(slots)
        if len(slots := self._seated(edited)):
            self._outdate(slots)

    def release(self) -> None:
        self._forget(self._slots)

    def _seated(self, slots: Rows) -> Rows:
        if not len(slots):
            return slots
        slots = slots[slots < len(self._seat_of)]
        return slots.compress(self._seat_of[slots] != 0)

    def _seat(self, slots: Rows) -> Rows:
        self._seat_of = grown(self._seat_of, self._scene.store.capacity)
        if len(new := slots[self._seat_of[slots] == 0]):
            self._slots = np.concatenate([self._slots, new])
            self._fresh = grown(self._fresh, end := len(self._slots))
            self._reserve(len(self._fresh), 1, 0)
            self._seat_of[new] = np.arange(end - len(new), end) + 1
        return self._seat_of[slots] - 1

    def _reserve(self, *shape: int) -> None:
        old = self._numbers.shape
        if (shape := tuple(map(max, old, shape))) != old:
            families, casters = np.empty(shape[:2], object), np.empty(shape[:2], object)
            numbers, kept = np.zeros(shape, np.float32), tuple(map(slice, old))
            families[kept[:2]], casters[kept[:2]] = self._families, self._casters
            numbers[kept] = self._numbers
            self._families, self._casters, self._numbers = families, casters, numbers

    def _by_family(self, seats: Rows) -> Iterator[tuple[Family, Rows, Rows, list[Caster]]]:
        rows, places = self._families[seats].astype(bool).nonzero()
        families = self._families[seats := seats[rows], places]
        for family in dict.fromkeys(families):
            at = seats[own := families == family], places[own]
            yield family, *at, self._casters[at].tolist() if family.kind.shadows else []

    def _outdate(self, slots: Rows) -> None:
        self._touched = True
        self._fresh[self._seat_of[slots] - 1] = False
        self._edited.notify_rows(slots)

    def _forget(self, slots: Rows) -> None:
        self._sorted, self._listed = (NO_ROWS, [], NO_ROWS), (NO_ROWS, [])
        seats = self._seat_of[slots] - 1
        self._fresh[seats], self._families[seats], self._casters[seats] = False, None, None
        for slot in self._singles.keys() & slots.tolist():
            self._singles.pop(slot).release()

    def _refresh(self, slots: Rows) -> None:
        scene, (known, stacks, singles) = self._scene, self._sorted
        if not same(known, slots) or (self._touched and not all(map(LightStack.follow, stacks))):
            index, self._moved = scene.assets["light"], True
            lights = list(map(index.components.__getitem__, index.of[slots].tolist()))
            stacks, singles = stacks_of(slots, lights, turns=scene.world.up is not Y)
            self._sorted = slots, stacks, singles
        for stack in (one for one in stacks if len(one.slots)):
            if self._moved:
                poses = scene.matrix[stack.slots].transpose(1, 2, 0)
                self._store(stack.slots, [entry(stack.light, poses, self._datum)])
            else:
                self._dim(stack)
        self._touched = self._moved = False
        for slot in singles.tolist():
            one = np.array([slot])
            if slot not in self._singles:
                compute = partial(self._entries, slot)
                self._singles[slot] = Derived(compute, never, partial(self._outdate, one))
            self._store(one, self._singles[slot].get())

    def _dim(self, stack: LightStack) -> None:
        """Lamps flicker and fade, and then the rest of their rows stays."""
        seats = self._seat_of[stack.slots] - 1
        for at, (name, _) in enumerate(self._families[seats[0], 0].kind.fields):
            if name in EMITTED:
                self._numbers[seats, 0, 4 * at : 4 * at + 3] = stack.emitted(name).T
        self._fresh[seats] = True

    def _entries(self, slot: int) -> list[Entry]:
        scene = self._scene
        light, entity = scene.component("light", slot), scene.store.entity_at.item(slot)
        try:
            check_limits([light], scene.store.limits)
        except GraphicsError as error:  # Otherwise it would name whichever entity is lit first.
            error.add_note(f"It arose in the light of entity {entity}.")
            raise
        pose, members = scene.matrix[slot], enumerate(light.members)
        turned = pose if scene.world.up is Y else pose[:, [0, 2, 1, 3]] * (1, 1, -1, 1)
        return [
            entry(one, turned if one.upright else pose, self._datum, (entity, place))
            for place, one in members
        ]

    def _store(self, slots: Rows, entries: list[Entry]) -> None:
        seats, self._listed = self._seat_of[slots] - 1, (NO_ROWS, [])
        self._families[seats] = self._casters[seats] = None
        for place, (family, numbers, caster) in enumerate(entries):
            self._reserve(0, place + 1, width := numbers.shape[-1])
            self._families[seats, place], self._numbers[seats, place, :width] = family, numbers
            self._casters[seats[0], place] = caster
        self._fresh[seats] = True


class LightTable(SceneTable):
    def __init__(self, scene: RenderWorld) -> None:
        self._index = scene.assets["light"]
        self._edits = self._index.changed.reader()
        self.by_datum = Shared(partial(LightRows, scene), LightRows.release)

    def update(self, changes: SlotChanges) -> None:
        links = self._edits.take()
        for rows in self.by_datum.values.values():
            rows.update(changes, self._index.users_of(links.tolist()) if len(links) else NO_ROWS)


def _floats(light: str, name: str, value: object) -> list[float]:
    label = f"{light}'s uniform {name!r}"
    values: list[float] = checks.numbers(label, value).ravel().tolist()
    if not (1 <= len(values) <= 4 and name.isidentifier()):
        raise BadValueError(
            f"{label} must have a GLSL name and 1 to 4 numbers; it has {len(values)}."
        )
    return values
