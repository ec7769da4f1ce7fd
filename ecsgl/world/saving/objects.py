"""Saved objects: reading one's fields, making one from them, and giving them to one that lives."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from types import MemberDescriptorType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ecsgl.components.spatial.hierarchy import Parent
from ecsgl.core.errors import BadValueError, EcsglError
from ecsgl.core.schema import field_values, is_users, rebuild, schema
from ecsgl.ecs.columns import Column, from_cells
from ecsgl.ecs.tracked import Setting, Tracked, is_machinery
from ecsgl.world.saving.names import is_record

Fields = dict[str, Any]
GENERATORS = random.Random, np.random.Generator
_inherited: WeakKeyDictionary[type, set[str]] = WeakKeyDictionary()


def is_plain(cls: type) -> bool:
    """Whether its fields are simply its attributes."""
    return is_users(cls) and not (hasattr(cls, "_from_fields") or is_record(cls))


def is_mutable(cls: type) -> bool:
    frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    return issubclass(cls, Tracked) or (is_plain(cls) and not frozen)


def fields_of(one: Any) -> Fields:
    """The schema's, and the private attributes and the slots that a user's class keeps besides."""
    cls, values = type(one), field_values(one)
    if is_plain(cls):
        return values | {name: getattr(one, name) for name in _slots(cls) if hasattr(one, name)}
    if is_users(cls) and isinstance(one, Tracked):
        if cls not in _inherited:
            _inherited[cls] = set(vars(rebuild(cls, values)))
        private = {k: v for k, v in one.__getstate__().items() if k[0] == "_" and k not in values}
        ours = [base for base in cls.__mro__ if not is_users(base)]
        for name in private.keys() - _inherited[cls]:
            if not any(name in vars(base) for base in ours):
                values[name] = getattr(one, name)
    return values


def make(cls: type, values: Fields) -> Any:
    """An instance of a class that is not plain. The values are checked, and then kept exactly."""
    if issubclass(cls, Column) and not cls.holds:
        cls(**values)
        return from_cells(
            cls, {k: v if isinstance(v, tuple) else (v,) for k, v in values.items()}, []
        )
    if cls is Parent:  # The one that comes in hundreds of thousands.
        return Parent(**values)
    made: Any = rebuild(cls, values)
    if isinstance(made, Tracked):  # A direction that is normalised again may lose its last bit.
        for name, own in list(vars(made).items()):
            if isinstance(getattr(cls, name, None), Setting) and _rounded(own, values.get(name)):
                vars(made)[name] = values[name]
    return made


def check_name(cls: type, name: str) -> None:
    """An attribute from a file must not replace a method, or go through a property."""
    member = getattr(cls, name, None)
    special = name.startswith("__") or (issubclass(cls, Tracked) and is_machinery(name))
    if special or isinstance(member, property):
        raise BadValueError(f"{cls.__name__}.{name} is no field.")


def fill(one: Any, values: Fields) -> None:
    """Give a plain object these attributes and no others. None of its own code runs."""
    slots = _slots(type(one))
    for name, slot in slots.items():
        if name in values:
            slot.__set__(one, values[name])
        elif hasattr(one, name):
            slot.__delete__(one)
    if (rest := {k: v for k, v in values.items() if k not in slots}) or hasattr(one, "__dict__"):
        object.__setattr__(one, "__dict__", rest)


def overwrite(live: Any, values: Fields, twin: Any) -> None:
    """Give an object the fields that `twin` was made from. It may be run twice."""
    if isinstance(live, Tracked):
        _overwrite_asset(live, values, twin)
    elif type(live) is random.Random:
        live.setstate(twin.getstate())
    elif type(live) is np.random.Generator:
        live.bit_generator.state = twin.bit_generator.state
    else:
        fill(live, values)


def _overwrite_asset(live: Tracked, values: Fields, twin: Any) -> None:
    fields, names = schema(live), differing(values, fields_of(live))
    if all(k in fields and k in values and fields[k].writable and k[0] != "_" for k in names):
        with suppress(EcsglError):  # Some fields are valid only together.
            for name in names:
                Tracked.__setattr__(live, name, values[name])  # Only what differs is uploaded.
        names = differing(values, fields_of(live))
    if names:
        live._take_over(twin)


def differing(a: Fields, b: Fields) -> list[str]:
    return [k for k in a | b if k not in a or k not in b or not equal(a[k], b[k])]


def equal(a: Any, b: Any) -> bool:
    """Bit for bit. Objects are equal only to themselves."""
    if a is b:
        return True
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return equal(tuple(a.items()), tuple(b.items()))
    if type(a) is not type(b):
        return False
    if isinstance(a, np.ndarray | np.generic):
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return False
        return bool(a.__array_interface__ == b.__array_interface__ or a.tobytes() == b.tobytes())
    if isinstance(a, tuple | list):
        return len(a) == len(b) and all(map(equal, a, b))
    if isinstance(a, PurePath):
        return str(a) == str(b)
    if isinstance(a, float):
        return a.hex() == float.hex(b)
    by_value = isinstance(a, int | str | bytes | complex | set | frozenset) or is_record(type(a))
    return by_value and bool(a == b)


def _rounded(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_rounded, a, b))
    return type(a) is float and math.isclose(a, b, rel_tol=1e-14)


def _slots(cls: type) -> dict[str, Any]:
    members = (item for base in cls.__mro__[:-1] for item in vars(base).items())
    return {name: one for name, one in members if type(one) is MemberDescriptorType}
