"""Taking a snapshot: a group of arrays for each archetype, and Python only for each object."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from ecsgl.components.spatial.hierarchy import Parent, Unsaved, ValueComponent
from ecsgl.components.spatial.upright import up_of
from ecsgl.core import collector
from ecsgl.core.errors import BadTypeError, EcsglError
from ecsgl.core.schema import schema
from ecsgl.ecs.columns import Column
from ecsgl.maths.rows import Rows
from ecsgl.world.animation.player import Player
from ecsgl.world.archetype import Archetype, role_of
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.bridge.mirror import Mirror
from ecsgl.world.saving import names
from ecsgl.world.saving.encoder import Encoder, Purpose, Unsaveable, choices_of, types_of
from ecsgl.world.saving.snapshot import FORMAT, Node, Snapshot, identities
from ecsgl.world.saving.states import States
from ecsgl.world.store import Store
from ecsgl.world.views import IsView


def capture(mirror: Mirror, player: Player, states: States, purpose: Purpose) -> Snapshot:
    """Its esper world must be current, and the store up to date."""
    store, left_out = mirror.store, unsaved(mirror.store)
    views = [view for view in mirror.views if view.entity not in left_out]
    own, *of_views = [states.save(), *(view.states.save() for view in views)]
    store.flush()
    encoder, excluded = Encoder(store, purpose, left_out), np.fromiter(left_out, np.intp)
    with collector.paused():
        found = [(one, _places(store, one, excluded)) for one in store.archetypes.values()]
        found = [(one, places) for one, places in found if len(places)]
        found.sort(key=lambda pair: store.entity_at[pair[0].slots[pair[1][0]]])
        document = {
            "format": FORMAT,
            "ecsgl": import_module("ecsgl").__version__,
            "next": esper_bridge.next_number(),
            "up": "y" if up_of().y else "z",
            "animation_time": player.now,
        }
        mirror.probe.reset()  # Reading esper's counter replaces it, as `clear_database` does.
        document["groups"] = [_group(store, encoder, *pair) for pair in found]
        document["views"] = [
            [view.entity, _states(encoder, data)]
            for view, data in zip(views, of_views, strict=True)
        ]
        document["states"] = _states(encoder, own)
    document["classes"] = {name: types_of(cls) for cls, name in encoder.names.items()}
    bases = {name: names.stand_in(cls) for cls, name in encoder.names.items()}
    document["bases"] = {name: base for name, base in bases.items() if base}
    document |= {"objects": encoder.objects, "arrays": len(encoder.arrays)}
    classes = {name: cls for cls, name in encoder.names.items()}
    snapshot = Snapshot(document, encoder.arrays, classes, encoder.foreign, encoder.immutable)
    snapshot._origins[store] = encoder.origins
    return snapshot


def unsaved(store: Store) -> set[int]:
    """The entities that are `Unsaved`, and their descendants."""
    found, parents = set[int](), store.links["parent"]
    ahead = list(esper_bridge.by_type().get(Unsaved, ()))
    for entity in ahead:
        if entity not in found and (number := parents.number(Parent(entity))):
            ahead += store.entity_at[parents.users_of([number])].tolist()
        found.add(entity)
    return found


def held_field(cls: type[Column]) -> str:
    """The name of the asset that a column component `holds`."""
    return next(name for name in schema(cls) if name not in cls.fields)


def _places(store: Store, archetype: Archetype, excluded: Rows) -> Rows:
    """Those of an archetype's entities that are saved, by ascending number."""
    entities = store.entity_at[np.array(archetype.slots, np.intp)]
    order = entities.argsort(kind="stable")
    return order[~np.isin(entities[order], excluded)] if len(excluded) else order


def _group(store: Store, encoder: Encoder, archetype: Archetype, places: Rows) -> Node:
    slots = np.array(archetype.slots, np.intp)[places]
    entities = store.entity_at[slots]
    group: Node = {"entities": encoder.add(entities), "components": []}
    # The order of those that share a role is that in which they are drawn.
    turns = sorted(enumerate(archetype.types), key=lambda x: role_of(x[1]) or names.name_of(x[1]))
    for at, cls in turns:
        if cls is IsView:
            continue
        entry: Node = {}
        if issubclass(cls, Column):
            table = store.table(cls)
            arrays = zip(cls.fields, table.arrays, strict=True)
            entry["fields"] = {name: encoder.add(one.take(slots, axis=0)) for name, one in arrays}
            if choices := choices_of(cls):
                entry["choices"] = choices
            if cls.holds:
                held = list(map(table.held, slots.tolist()))
                entry |= _values(encoder, cls, held, np.arange(len(held)), entities)
        else:
            own = archetype.components[at :: archetype.width]
            entry |= _values(encoder, cls, own, places, entities)
        with _blaming(f"The {cls.__name__} of entity {entities[0]}"):
            group["components"].append({"class": encoder.name(cls)} | entry)
    return group


def _values(encoder: Encoder, cls: type, own: list[Any], places: Rows, entities: Rows) -> Node:
    """The distinct ones, and if there are several, which each entity has."""
    _, firsts, rows = np.unique(identities(own)[places], return_index=True, return_inverse=True)
    order, values, first = firsts.argsort(), [], 0
    try:
        for first in firsts[order].tolist():
            values.append(encoder.encode(own[places.item(first)]))
    except (EcsglError, RecursionError):
        with _blaming(f"Entity {entities[first]}'s {cls.__name__}", entity=True):
            raise
    if issubclass(cls, ValueComponent):
        encoder.immutable[id(values)] = list(map(own.__getitem__, places[firsts[order]].tolist()))
    return {"values": values} | ({"rows": encoder.add(order.argsort()[rows])} if values[1:] else {})


def _states(encoder: Encoder, states: dict[str, Any]) -> Node:
    nodes = {}
    for name in sorted(states):
        with _blaming(f"The state {name!r}"):
            nodes[name] = encoder.encode(states[name])
    return nodes


@contextmanager
def _blaming(where: str, *, entity: bool = False) -> Iterator[None]:
    way_out = " To leave that entity and its children out, add Unsaved() to it." * entity
    try:
        yield
    except Unsaveable as error:
        raise BadTypeError(
            f"{where}{error.path} cannot be saved: it has {error}. Only plain data, assets and "
            f"dataclasses of those can be.{way_out}"
        ) from None
    except RecursionError:
        raise BadTypeError(f"{where} is nested too deeply, or holds itself.{way_out}") from None
    except EcsglError as error:
        raise BadTypeError(f"{where} cannot be saved. {error}{way_out}") from error
