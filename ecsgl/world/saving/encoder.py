"""The encoder: values and objects, to nodes of JSON and a list of arrays."""

from __future__ import annotations

import enum
import inspect
import math
import random
from collections import deque
from collections.abc import Hashable
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadTypeError, brief
from ecsgl.core.schema import is_users, schema
from ecsgl.ecs.choice_array import ChoiceArray
from ecsgl.ecs.columns import Column, Field, table_of
from ecsgl.ecs.tracked import Tracked
from ecsgl.maths.vectors import Numbers
from ecsgl.world.saving import names, objects
from ecsgl.world.saving.snapshot import Node
from ecsgl.world.store import Store

# What is not data: a file refuses it, a snapshot keeps functions, and a pickle keeps the rest.
Purpose = Literal["file", "snapshot", "pickle"]
SMALL = 4096  # Arrays up to this many bytes are stored once for each content.
SEQUENCES: dict[str, Any] = {cls.__name__: cls for cls in (tuple, set, frozenset)}
# A `Path` comes back as one of the system that loads it.
PATHS: dict[str, Any] = {"path": type(Path()), "posix": PurePosixPath, "windows": PureWindowsPath}
_PICKLING = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")


class Unsaveable(BadTypeError):
    """`path` gathers the fields that lead to the value, as the error goes up."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.path = ""


def types_of(cls: type) -> dict[str, str]:
    """The declared fields of a class, by which a change to it is noticed."""
    return {name: info.domain.type.__name__ for name, info in schema(cls).items()}


def choices_of(cls: type[Column]) -> dict[str, list[str]]:
    """For each `Literal` column, the names that its numbers stand for."""
    domains = ((name, schema(cls)[name].domain) for name in cls.fields)
    return {name: sorted(own.choices) for name, own in domains if own.type is str}


def _flags(value: enum.Flag) -> list[Any]:
    """0 and the names of its members; or its number, if they do not make up all of that."""
    held = [one for one in type(value) if one.value & value.value]
    whole = sum(one.value for one in held) == value.value
    return [0, *(one.name for one in held)] if whole else [value.value]


class Encoder:
    def __init__(self, store: Store, purpose: Purpose, left_out: set[int]) -> None:
        self._store, self._purpose, self._left_out = store, purpose, left_out
        self.arrays: list[NDArray[Any]] = []
        self.objects: list[Node] = []
        self.origins: list[Any] = []  # For each of those, what it was made from.
        self.foreign: list[Any] = []
        self.immutable: dict[int, list[Any]] = {}
        self.names: dict[type, str] = {}
        self._numbers: dict[int, int] = {}  # Of objects, by id.
        self._known: dict[Hashable, tuple[int, object]] = {}  # Arrays, kept so that ids last.

    def name(self, cls: type) -> str:
        if cls not in self.names:
            if self._purpose != "pickle" and not names.is_saveable(cls):
                raise Unsaveable(f"a {cls.__name__}")
            name = names.name_of(cls)
            taken = name in self.names.values()
            self.names[cls] = f"{name}#{len(self.names)}" if taken else name
        return self.names[cls]

    def add(self, array: NDArray[Any]) -> int:
        """Take over an array that no one will change."""
        array.flags.writeable = False
        self.arrays.append(array)
        return len(self.arrays) - 1

    def encode(self, value: Any, *, lent: bool = False) -> Node:
        """With `lent`, read-only arrays are an asset's, which copies one before it writes."""
        cls = type(value)
        if cls is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if value is None or cls in (bool, int, str):
            return value
        encode = partial(self.encode, lent=lent)
        if cls is list:
            return list(map(encode, value))
        if cls is tuple:
            return {"tuple": list(map(encode, value))}
        if cls in (set, frozenset):
            return {cls.__name__: sorted(map(encode, value), key=repr)}
        if cls in (dict, MappingProxyType):
            return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
        if cls in (np.ndarray, ChoiceArray) and not value.dtype.hasobject:
            return self._array(value, lent)
        if isinstance(value, Numbers):
            return {"vector": [self.name(cls), list(map(encode, map(float, value)))]}
        if isinstance(value, enum.Enum):
            own = _flags(value) if isinstance(value, enum.Flag) else value.name
            return {"enum": [self.name(cls), own]}
        if names.is_record(cls):
            return {"record": self._record(value)}
        if number := self._entity_of(value):
            return {"handle": [self.name(cls), number]}
        if id(value) in self._numbers or self._takes_apart(cls):
            return {"object": self._object(value)}
        return self._rare(value)

    def _rare(self, value: Any) -> Node:
        cls = type(value)
        if cls is bytes:
            return {"bytes": self._array(np.frombuffer(value, np.uint8), True)["constant"]}
        if isinstance(value, np.generic) and not value.dtype.hasobject:
            return {"scalar": self._array(np.frombuffer(value, value.dtype), False)["constant"]}
        if cls is deque:
            return {"deque": [self.encode(list(value)), value.maxlen]}
        for tag, own in PATHS.items():
            if cls is own:
                return {tag: value.as_posix()}
        if cls is Field:
            return {"field": [self.name(value.owner), value.name]}
        if self._purpose == "pickle":
            return self._keep(value)
        if cls is np.random.Generator:
            state = self.encode(value.bit_generator.state)
            return {"object": self._listed(value, {"generator": state})}
        if cls is random.Random:
            return {"object": self._listed(value, {"random": self.encode(value.getstate())})}
        function = inspect.isroutine(value) or isinstance(value, partial | type)
        if function and self._purpose == "snapshot":
            return self._keep(value)
        label = getattr(value, "__qualname__", None) or brief(value)
        raise Unsaveable(f"the function {label}" if function else f"{label}, a {cls.__name__}")

    def _listed(self, value: Any, node: Node) -> int:
        """Put it among the objects, so that all who hold it go on sharing it."""
        number = self._numbers[id(value)] = len(self.objects)
        self.objects.append(node)
        self.origins.append(value)
        return number

    def _keep(self, value: Any) -> Node:
        self.foreign.append(value)
        return {"foreign": len(self.foreign) - 1}

    def _takes_apart(self, cls: type) -> bool:
        if cls.__module__ == "builtins" or not (cls in self.names or names.is_saveable(cls)):
            return False
        if self._purpose == "pickle" and objects.is_plain(cls):
            return all(getattr(cls, k, None) is getattr(object, k, None) for k in _PICKLING)
        return self._purpose != "pickle" or not hasattr(cls, "__del__")

    def _array(self, array: NDArray[Any], lent: bool) -> Node:
        constant = not array.flags.writeable
        key: Hashable = id(array)
        if constant and array.nbytes <= SMALL:
            key = array.dtype, array.shape, array.tobytes()
        if key not in self._known:
            self._known[key] = (
                self.add(array if constant and lent else np.array(array, order="C")),
                array,
            )
        return {"constant" if constant else "array": self._known[key][0]}

    def _entity_of(self, value: Any) -> int:
        """The saved entity whose row this is a handle on, or 0."""
        table = table_of(value) if isinstance(value, Column) else None
        if table is None or table is not self._store.tables.get(table.type):
            return 0
        entity: int = self._store.entity_at.item(value._slot)
        return 0 if entity in self._left_out else entity

    def _object(self, value: Any) -> int:
        if (number := self._numbers.get(id(value))) is None:
            number = self._listed(value, None)
            self.objects[number] = self._record(value)
        elif self.objects[number] is None and not objects.is_plain(type(value)):
            raise Unsaveable(f"the {type(value).__name__} that holds it")
        return number

    def _record(self, value: Any) -> Node:
        cls, fields = type(value), {}
        own, ours = self.name(cls), isinstance(value, Tracked) and not is_users(cls)
        for name, item in objects.fields_of(value).items():
            try:
                fields[name] = self.encode(item, lent=ours)
            except Unsaveable as error:
                error.path = f".{name}{error.path}"
                raise
        return [own, fields]
