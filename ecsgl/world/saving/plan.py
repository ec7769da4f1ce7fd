"""The plan of a restore: what a world is to hold, decoded and checked before any of it changes."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.hierarchy import Parent, ValueComponent
from ecsgl.components.spatial.upright import as_up, up_of
from ecsgl.components.spatial.view_state import Plane
from ecsgl.components.two_d.spaces import Camera2D
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.schema import is_users, rebuild
from ecsgl.ecs.columns import Column, Field, from_cells
from ecsgl.ecs.tracked import Tracked, check_limits
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.maths.vectors import Vec3
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.bridge.mirror import Mirror
from ecsgl.world.saving.capture import held_field, unsaved
from ecsgl.world.saving.classes import Classes
from ecsgl.world.saving.decoder import LEFT_OUT, Decoder
from ecsgl.world.saving.encoder import choices_of
from ecsgl.world.saving.snapshot import Node, Snapshot
from ecsgl.world.views import REQUIRED, IsView

_entity = checks.whole(1, 2**62)
_point, _seconds = checks.instance(Vec3), checks.number(0, 1e15)
# The states that an app keeps. Their owners hear too late to refuse them.
_OWN_STATES: dict[str, dict[str, checks.Check[Any]]] = {
    "ecsgl.clock": {
        **dict.fromkeys(("time", "dt", "rate", "scale"), _seconds),
        **dict.fromkeys(("ticks", "skipped"), checks.count),
    },
    "ecsgl.camera": {
        "target": _point,
        "up": checks.optional(_point),
        "chosen": checks.optional(checks.instance(tuple)),
        "faced": checks.optional(checks.instance(Plane)),
        "by_mouse": checks.optional(checks.flag),
        "camera2d": lambda label, values: rebuild(Camera2D, values),
    },
}


class Objects(NamedTuple):
    """Objects, and which of them each entity of a group has. With no rows, all have the one."""

    distinct: list[Any]
    rows: Rows | None = None

    def at(self, rows: Rows) -> list[Any]:
        if self.rows is None:
            return self.distinct * len(rows)
        return list(map(self.distinct.__getitem__, self.rows[rows].tolist()))

    def spread(self, numbers: Rows) -> Rows:
        """From a number for each object, one for each entity."""
        return numbers if self.rows is None else numbers[self.rows]


class Columns(NamedTuple):
    arrays: dict[str, NDArray[Any]]
    held: Objects | None


class Group(NamedTuple):
    entities: Rows
    components: dict[type, Objects | Columns]


class RestorePlan:
    """`kept` entities are left alone. `moves` renumbers those, and views, where it must."""

    def __init__(self, mirror: Mirror, snapshot: Snapshot, classes: Classes) -> None:
        document, store = snapshot._document, mirror.store
        self._store, self._classes, self._trusted = store, classes, store in snapshot._origins
        self._immutable = {} if classes.migrate else snapshot._immutable
        self.next = _entity("The next entity", document["next"])
        self.animation_time = checks.not_negative("The time", document["animation_time"])
        self.up = as_up("Its up", document["up"])
        if self.up != up_of() and not all(view.vacant for view in mirror.views):
            up = document["up"]
            raise BadValueError(
                f'It has {up} up, and this app has not. Make it with App(up="{up}").'
            )
        self.kept, self.handles = unsaved(store), dict[tuple[int, type], Column]()
        self._pair(mirror.views, [_entity("A view", number) for number, _ in document["views"]])
        origins = snapshot._origins.get(store, [])
        self._decoder = decoder = Decoder(snapshot, classes, origins, self._handle)
        self.groups = list(map(self._group, document["groups"]))
        self.states = self._states(document["states"])
        self.view_states = {number: self._states(nodes) for number, nodes in document["views"]}
        self.edits = decoder.edits
        self.objects = [decoder.objects.get(n) for n in range(len(document["objects"]))]
        self.entities = np.concatenate([NO_ROWS, *(group.entities for group in self.groups)])
        check_limits([one for one in decoder.made if isinstance(one, Tracked)], store.limits)
        if not self._trusted:
            self._check_entities()
        self.moves = {old: new for new, old in self._now.items() if old and old != new}
        if self.kept and len(clashes := np.intersect1d(list(self.kept), self.entities)):
            free = max(self.next, int(self.entities.max()) + 1, int(store.entity_at.max()) + 1)
            self.moves |= dict(zip(clashes.tolist(), count(free)))

    def _pair(self, views: list[IsView], saved: list[int]) -> None:
        """Each saved view goes to a live one, or else waits for one to be opened."""
        live = {view.entity: view for view in views if view.entity not in self.kept}
        same = live.keys() <= set(saved) or live.keys() >= set(saved)
        order = saved if same else list(live)
        paired = {new: live[old] for new, old in zip(saved, order, strict=False) if old in live}
        self.views = {new: paired.get(new) or IsView(new, vacant=True) for new in saved}
        self._now = {new: paired[new].entity if new in paired else 0 for new in saved}
        self._not_theirs = live.keys() | self.kept
        self.kept |= {k for k, view in live.items() if not view.vacant} - set(self._now.values())

    def _held(self, entity: int) -> dict[type, Any]:
        """The components that a saved entity has now."""
        own = self._now.get(entity, 0 if entity in self._not_theirs else entity)
        return esper_bridge.entities().get(own, {})

    def _handle(self, entity: int, cls: type[Column]) -> Column:
        if (key := (_entity("An entity", entity), cls)) not in self.handles:
            own = self._held(entity).get(cls)
            self.handles[key] = own or from_cells(cls, {}, [(None,)] if cls.holds else [])
        return self.handles[key]

    def _states(self, nodes: Node) -> dict[str, Any]:
        states = {name: self._decoder.value(node) for name, node in nodes.items()}
        for name in states.keys() & _OWN_STATES.keys():
            for key, check in _OWN_STATES[name].items():
                check(f"The {key} of {name}", states[name][key])
        return states

    def _group(self, node: Node) -> Group:
        entities = self._numbers(node["entities"], None)
        components: dict[type, Objects | Columns] = {}
        for entry in node["components"]:
            if (cls := self._classes.find(entry["class"])) is None:
                continue
            if cls in components:
                raise BadValueError(f"Entity {entities[0]} has two of {cls.__name__}.")
            if issubclass(cls, Column):
                components[cls] = self._columns(cls, entry, entities)
            elif "fields" in entry:
                raise BadValueError(f"{cls.__name__} was saved as a @component. Make it one again.")
            elif values := self._values(cls, entry, entities):
                components[cls] = values
        if entities.item(0) in self.views:
            tags = [self.views[entity] for entity in entities.tolist()]
            components[IsView] = Objects(tags, np.arange(len(tags)))
        return Group(entities, components)

    def _numbers(self, number: int, length: int | None) -> Rows:
        array = self._decoder.array(number)
        shape = (length or array.size or 1,)
        if array.dtype.kind != "i" or array.shape != shape or array.min() < 0:
            raise BadValueError(f"Array {number} should be a list of whole numbers.")
        return array.astype(np.intp, copy=False)

    def _values(self, cls: type, entry: Node, entities: Rows) -> Objects | None:
        nodes, decode = entry["values"], self._decoder.decode
        rows = self._numbers(entry["rows"], len(entities)) if "rows" in entry else None
        if len(nodes) != (1 if rows is None else rows.max() + 1):
            raise BadValueError(f"The values of {cls.__name__} do not match their rows.")
        if issubclass(cls, ValueComponent) and id(nodes) in self._immutable:
            return Objects(self._immutable[id(nodes)], rows)
        users = np.zeros(len(nodes), np.intp)
        users[0 if rows is None else rows] = entities[0] if rows is None else entities
        now = [self._held(entity).get(cls) for entity in users.tolist()]
        if issubclass(cls, Column):
            now = [one and getattr(one, held_field(cls)) for one in now]
        distinct = [
            decode(node, live, self._may_edit) for node, live in zip(nodes, now, strict=True)
        ]
        if any(one is LEFT_OUT for one in distinct):
            return None
        # Plain esper may file a component under another class, but not under one of ecsgl's.
        if issubclass(cls, Column):
            probe = from_cells(cls, {}, [(None,)])
            for one in distinct:
                setattr(probe, held_field(cls), one)
        elif not is_users(cls) or hasattr(cls, "role"):
            for one in {type(one): one for one in distinct}.values():
                checks.instance(cls)(f"A saved {cls.__name__}", one)
        return Objects(distinct, rows)

    def _may_edit(self, live: Any) -> bool:
        """Whether an object is its entity's own state, and no asset that a program may swap in."""
        role = getattr(live, "role", None)
        asset = isinstance(live, Mesh) or role in ("material", "table", "texture")
        return not asset and self._uses[id(live)] == 1

    @cached_property
    def _uses(self) -> Counter[int]:
        listed = (archetype.components for archetype in self._store.archetypes.values())
        return Counter(map(id, chain.from_iterable(listed)))

    def _columns(self, cls: type[Column], entry: Node, entities: Rows) -> Columns:
        if "fields" not in entry:
            raise BadValueError(f"{cls.__name__} was not saved as a @component. Make it as it was.")
        arrays = {
            name: np.broadcast_to(
                np.array(field.default, field.kind.code).reshape(field.kind.shape),
                (len(entities), *field.kind.shape),
            )
            for name, field in cls.fields.items()
        }
        for name, number in entry["fields"].items():
            if target := self._classes.field(entry["class"], name):
                field, array = cls.field(target[0]), self._decoder.array(number)
                convert, names = target[1], entry.get("choices", {}).get(name)
                if names and (convert or names != choices_of(cls).get(field.name)):
                    array = _by_name(field, [names[place] for place in array.tolist()], convert)
                elif convert:
                    rows = map(tuple, array.tolist()) if array.ndim > 1 else array.tolist()
                    array = _cells(field, list(map(convert, rows)))
                arrays[field.name] = self._column(field, array, len(entities))
        held = self._values(cls, entry, entities) if cls.holds else None
        if cls.holds and held is None:
            raise BadValueError(f"A {cls.__name__} needs its {held_field(cls)}, which is left out.")
        return Columns(arrays, held)

    def _column(self, field: Field[Any], array: NDArray[Any], count: int) -> NDArray[Any]:
        if len(array) != count:
            raise BadValueError(f"{field.label} has {len(array)} rows for {count} entities.")
        if array.shape[1:] != field.kind.shape or array.dtype != field.kind.code:
            return _cells(field, array.tolist())
        if not self._trusted:
            field.kind.many(f"The stored {field.label}", array, count)
        return array

    def _check_entities(self) -> None:
        entities = np.sort(self.entities, kind="stable")
        if len(entities) and (entities[0] < 1 or (entities[1:] == entities[:-1]).any()):
            raise BadValueError("Its entities are not distinct numbers from 1.")
        views = [group for group in self.groups if IsView in group.components]
        whole = all(group.components.keys() >= set(REQUIRED) for group in views)
        if not whole or sum(len(group.entities) for group in views) != len(self.views):
            raise BadValueError("A view lacks its entity, Transform, Camera or ViewState.")
        parents = np.full(len(entities) + 1, len(entities))  # The last row stands for none.
        for own, components in self.groups:
            if isinstance(values := components.get(Parent), Objects):
                numbers = np.array([one.entity for one in values.distinct], np.intp)
                places = entities.searchsorted(numbers)
                if (entities.take(places, mode="clip") != numbers).any():
                    raise BadValueError("It has a Parent that is none of its entities.")
                parents[entities.searchsorted(own)] = values.spread(places)
        for _ in range(len(entities).bit_length()):
            parents = parents[parents]
        if len(looped := (parents != len(entities)).nonzero()[0]):
            raise BadValueError(f"The ancestors of entity {entities[looped[0]]} go in a circle.")


def _by_name(field: Field[Any], names: list[str], convert: Any) -> NDArray[Any]:
    """A `Literal` goes by name, since a choice that is added or dropped renumbers the others."""
    if convert:
        return _cells(field, list(map(convert, names)))
    try:
        return _cells(field, names)
    except BadValueError as error:
        way_out = f'To convert each value, pass migrate={{"{field.label}": function}}.'
        raise BadValueError(f"{error} {way_out}") from None


def _cells(field: Field[Any], values: list[Any]) -> NDArray[Any]:
    cells = [field.kind.cell(f"The stored {field.label}", value) for value in values]
    return np.array(cells, field.kind.code).reshape(-1, *field.kind.shape)
