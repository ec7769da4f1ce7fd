"""Classes by name: which can be saved, and finding one among those that are already loaded.

ecsgl's go by their bare names, and users' by "module:name". No name leads to an import but of
ecsgl's own modules, or to a class whose instances could act by themselves.
"""

from __future__ import annotations

import dataclasses
import enum
import inspect
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module

from ecsgl.components.animation.particles import Particles
from ecsgl.components.spatial.hierarchy import ValueComponent
from ecsgl.core.schema import is_users, schema
from ecsgl.ecs.columns import Column
from ecsgl.ecs.tracked import Tracked
from ecsgl.maths.vectors import Numbers

# Plain esper takes any of the first as a component. The last is one that ecsgl adds by itself.
_KNOWN: dict[str, type] = {
    cls.__name__: cls for cls in (bool, int, float, str, bytes, tuple, list, dict, set, Particles)
}
_HEAP_TYPE = 1 << 9


def name_of(cls: type) -> str:
    own = is_users(cls) and cls not in _KNOWN.values()
    return f"{cls.__module__}:{cls.__qualname__}" if own else cls.__name__


def bare(name: str) -> str:
    """As messages and `migrate` spell it. Namesakes in one world are numbered after a #."""
    return name.partition("#")[0].rpartition(":")[2].rpartition(".")[2]


def stand_in(cls: type) -> str | None:
    """For a user's subclass of an asset, such as a material: the class that can be drawn for it."""
    base = next(one for one in cls.__mro__ if not is_users(one) or one is object)
    abstract = base.__name__ in ("Tracked", "Drawable", "GLDrawable", "Light", "Pass")
    return base.__name__ if is_users(cls) and issubclass(base, Tracked) and not abstract else None


def is_record(cls: type) -> bool:
    """Whether it is saved by value, since equal ones are interchangeable."""
    return issubclass(cls, ValueComponent) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def is_saveable(cls: type) -> bool:
    if hasattr(cls, "__del__"):
        return False
    if cls in _KNOWN.values() or is_record(cls):
        return True
    if issubclass(cls, Column | Tracked | Numbers | enum.Enum):
        return True
    # A base that is written in C has state that no attribute shows.
    if not all(_is_python(base) for base in cls.__mro__[:-1]):
        return False
    if dataclasses.is_dataclass(cls):
        return True
    return not _is_library(cls.__module__) if is_users(cls) else bool(schema(cls))


class Finder:
    def load(self, name: str) -> None:
        """A public class of ecsgl's, which brings the internal ones of its fields with it."""
        if name in (public := import_module("ecsgl")).__all__:
            getattr(public, name)

    def find(self, name: str) -> type | None:
        name = name.partition("#")[0]
        module, _, own = name.rpartition(":")
        found: object = _KNOWN.get(name)
        if not module and own in (public := import_module("ecsgl")).__all__:
            found = getattr(public, own)
        elif module in sys.modules:
            found = getattr(sys.modules[module], "__dict__", {}).get(own)
        if isinstance(found, type) and name_of(found) == name and is_saveable(found):
            return found
        if own and not module and own not in self._loaded:  # An internal one, of an unused plugin.
            for one in import_module("ecsgl").__all__:
                self.load(one)
            del self._loaded
        namesakes = [cls for cls in self._loaded.get(own, ()) if is_saveable(cls)]
        exact = [cls for cls in namesakes if name_of(cls) == name]
        # It may have moved, as a script's classes do when the script is imported.
        moved = [cls for cls in namesakes if is_users(cls) and not _is_library(cls.__module__)]
        fitting = exact or (moved if module else [])
        return fitting[-1] if len({cls.__module__ for cls in fitting}) == 1 else None

    @cached_property
    def _loaded(self) -> dict[str, list[type]]:
        """By qualified name. Of those that were defined again, the latest is last."""
        found = defaultdict(list)
        for cls in _subclasses():
            found[cls.__qualname__].append(cls)
        return found


def _subclasses() -> Iterator[type]:
    seen, ahead = set[int](), list[type]([object])
    for base in ahead:
        own: list[type] = type.__subclasses__(base)
        for cls in own:
            if id(cls) not in seen:
                seen.add(id(cls))
                ahead.append(cls)
                yield cls


def _is_python(cls: type) -> bool:
    new = vars(cls).get("__new__")
    return bool(cls.__flags__ & _HEAP_TYPE) and not inspect.isbuiltin(new)


def _is_library(module: str) -> bool:
    if module == "__main__":
        return False
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or ""
    if not file:
        return module.partition(".")[0] in sys.stdlib_module_names
    return file.startswith(sysconfig.get_path("stdlib")) or "-packages" in file
