"""The decoder: nodes to values. It reuses live objects, but changes none: it lists the edits."""

from __future__ import annotations

import enum
import random
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING
from functools import cache, partial, reduce
from itertools import chain, repeat
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.animation.particles import Particles
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.instances import Instances
from ecsgl.core.errors import BadValueError, brief
from ecsgl.core.schema import is_users, schema
from ecsgl.ecs.columns import Column, is_bound
from ecsgl.maths.vectors import Numbers
from ecsgl.world.saving import archive, names, objects
from ecsgl.world.saving.classes import Classes
from ecsgl.world.saving.encoder import PATHS, SEQUENCES, SMALL
from ecsgl.world.saving.snapshot import Node, Snapshot

LEFT_OUT: Any = object()  # In place of an object whose class `migrate` leaves out.
_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class Decoder:
    """`handle(entity, cls)` is the column component that an entity is going to have."""

    def __init__(
        self,
        snapshot: Snapshot,
        classes: Classes,
        origins: list[Any],
        handle: Callable[[int, Any], Column],
    ) -> None:
        self._snapshot, self._classes, self._handle = snapshot, classes, handle
        self._records = snapshot._document["objects"]
        self._origins = dict(enumerate(origins))
        self._claimed = set(map(id, origins))  # A live object stands for one saved one at most.
        self._is_plain: Callable[[type], bool] = cache(objects.is_plain)
        self._copies: dict[int, NDArray[Any]] = {}
        self._budget = archive.ALLOWANCE + 4 * sum(one.nbytes for one in snapshot._arrays)
        self.objects: dict[int, Any] = {}
        self.made: list[Any] = []
        self.edits: list[tuple[Any, objects.Fields, Any]] = []  # For `objects.overwrite`.

    def array(self, number: int) -> NDArray[Any]:
        array = self._snapshot._arrays[number]
        self._budget -= array.nbytes * (array.nbytes > SMALL)
        if self._budget < 0:
            raise BadValueError("It uses its arrays so often that they would fill the memory.")
        return array

    def value(self, node: Node, live: Any = None) -> Any:
        found = self.decode(node, live)
        return None if found is LEFT_OUT else found

    def decode(
        self, node: Node, live: Any = None, may_edit: Callable[[Any], bool] | None = None
    ) -> Any:
        """`live` is what is in this place now. It stays if it is equal, or if one `may_edit` it."""
        if type(node) is list:
            return self._items(node, live)
        if type(node) is not dict:
            return node
        ((tag, content),) = node.items()
        if tag == "object":
            return self._object(content, live, may_edit)
        if tag in SEQUENCES:
            return SEQUENCES[tag](self._items(content, live))
        if tag == "dict":
            now = live if isinstance(live, Mapping) else {}
            found = {(key := self.decode(k)): self.decode(v, now.get(key)) for k, v in content}
            return {k: v for k, v in found.items() if k is not LEFT_OUT and v is not LEFT_OUT}
        if tag in ("record", "vector", "enum", "handle", "field"):
            cls = self._classes.find(content[0])
            return LEFT_OUT if cls is None else self._typed(tag, cls, content, live)
        return self._leaf(tag, content)

    def _items(self, nodes: list[Node], live: Any) -> list[Any]:
        now: Iterable[Any] = live if isinstance(live, tuple | list) else ()
        found = map(self.decode, nodes, chain(now, repeat(None)))
        return [item for item in found if item is not LEFT_OUT]

    def _typed(self, tag: str, cls: Any, node: Node, live: Any) -> Any:
        content = node[1]
        if tag == "record" and names.is_record(cls):
            now = objects.fields_of(live) if type(live) is cls and isinstance(live, tuple) else {}
            return objects.make(cls, self._fields(cls, node, now))
        if tag == "vector" and issubclass(cls, Numbers) and len(content) == cls.width:
            return cls.of(map(float, self._items(content, None)))
        if tag == "enum" and issubclass(cls, enum.Flag):
            bits, *members = content if type(content) is list else [content]
            return reduce(or_, map(partial(self._classes.member, cls), members), cls(bits))
        if tag == "enum" and issubclass(cls, enum.Enum):
            return self._classes.member(cls, content)
        if tag == "handle" and issubclass(cls, Column):
            return self._handle(content, cls)
        if tag == "field" and issubclass(cls, Column):
            return cls.field(self._classes.renamed(node[0], content) or content)
        raise BadValueError(f"It has {brief(content)} for a {cls.__name__}.")

    def _leaf(self, tag: str, content: Any) -> Any:
        match tag:
            case "float":
                return float(content)
            case "constant":
                return self.array(content)
            case "array":
                if content not in self._copies:
                    self._copies[content] = self.array(content).copy()
                return self._copies[content]
            case "bytes":
                return self.array(content).tobytes()
            case "scalar":
                return self.array(content)[0]
            case "deque":
                return deque(self._items(content[0], None), content[1])
            case _ if tag in PATHS:
                return PATHS[tag](content)
            case "foreign":
                return self._snapshot._foreign[content]
            case "random":
                (made := random.Random()).setstate(self.value(content))
                return made
            case "generator" if (state := self.value(content))["bit_generator"] in _GENERATORS:
                bits = getattr(np.random, state["bit_generator"])(0)
                bits.state = state
                return np.random.Generator(bits)
        raise BadValueError(f"It has a value of the unknown kind {brief(tag)}.")

    def _object(self, number: int, live: Any, may_edit: Callable[[Any], bool] | None) -> Any:
        if number in self.objects:
            return self.objects[number]
        if type(record := self._records[number]) is dict:
            return self._generator(number, record)
        if (cls := self._classes.find(record[0])) is None:
            return LEFT_OUT
        if type(origin := self._origins.get(number)) is cls and self._is_untouched(origin, record):
            return self._keep(number, origin)
        if cls.__module__ == "builtins":
            raise BadValueError(f"It has fields for a {cls.__name__}.")
        if is_origin := type(origin) is cls:
            live = origin
        elif type(live) is not cls or id(live) in self._claimed:
            live = None
        if _is_lent(live):
            live = None
        elif _shows_a_view(live) or (is_origin and _never_changes(cls)):
            return self._keep(number, live)
        self._claimed.add(id(live))
        edited = live is not None and objects.is_mutable(cls)
        edited = edited and (is_origin or (may_edit is not None and may_edit(live)))
        if plain := objects.is_plain(cls):  # Before its fields, which may lead back to it.
            self.objects[number] = live if edited else object.__new__(cls)
        now = {} if live is None else objects.fields_of(live)
        values = self._fields(cls, record, now)
        if live is not None and not objects.differing(values, now):
            return self._keep(number, live)
        made = object.__new__(cls) if plain and edited else self.objects.get(number)
        if plain:
            objects.fill(made, values)
        else:
            self.made.append(made := objects.make(cls, values))
        if edited:
            self.edits.append((live, values, made))
        return self._keep(number, live if edited else made)

    def _generator(self, number: int, node: Node) -> Any:
        ((tag, content),) = node.items()
        made, origin = self._leaf(tag, content), self._origins.get(number)
        if type(origin) is type(made) and isinstance(made, objects.GENERATORS):
            self.edits.append((origin, {}, made))
            return self._keep(number, origin)
        return self._keep(number, made)

    def _is_untouched(self, origin: Any, record: Node) -> bool:
        """Whether it holds the numbers and texts that were saved, and nothing else."""
        if (
            self._classes.migrate
            or hasattr(origin, "__slots__")
            or not self._is_plain(type(origin))
        ):
            return False
        own, saved = vars(origin), record[1]
        simple = own.keys() == saved.keys() and {list, dict}.isdisjoint(map(type, saved.values()))
        return simple and all(map(objects.equal, map(own.get, saved), saved.values()))

    def _keep(self, number: int, one: Any) -> Any:
        self._claimed.add(id(one))
        self.objects[number] = one
        return one

    def _fields(self, cls: type, record: Node, now: objects.Fields) -> objects.Fields:
        name, nodes = record
        if not (is_users(cls) or self._classes.migrate):
            return {key: self.value(node, now.get(key)) for key, node in nodes.items()}
        values, fields = {}, schema(cls)
        for key, node in nodes.items():
            if own := self._classes.field(name, key):
                new, convert = own
                if new not in fields:
                    objects.check_name(cls, new)
                value = self.value(node, now.get(new))
                values[new] = convert(value) if convert else value
        for key in self._classes.added(name) if objects.is_plain(cls) else ():
            values.setdefault(key, _default(cls, key))
        return values


def _default(cls: type, name: str) -> Any:
    field = getattr(cls, "__dataclass_fields__", {}).get(name)
    if field and field.default_factory is not MISSING:
        return field.default_factory()
    if (default := schema(cls)[name].default) is MISSING:
        raise BadValueError(
            f"{cls.__name__}.{name} has been added since it was saved. Give that field a default."
        )
    return default


def _never_changes(cls: type) -> bool:
    """As clips and fonts, which are costly to compare."""
    return cls.__module__.startswith("ecsgl.") and cls.__name__ in ("Clip", "Font")


def _is_lent(live: Any) -> bool:
    """Whether its values are kept elsewhere: in the particle pool, or in an entity's row."""
    if isinstance(live, Column):
        return is_bound(live)
    return isinstance(live, Particles) or (isinstance(live, Instances) and live.feed is not None)


def _shows_a_view(live: Any) -> bool:
    """It goes on doing so. What was saved is a still picture."""
    return isinstance(live, Texture) and isinstance(live._image, RenderTexture)
