"""Change tracking: assets report their own changes, through reverse links, to their users."""

from __future__ import annotations

import functools
import reprlib
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import MISSING
from itertools import chain, repeat
from types import MappingProxyType, MemberDescriptorType
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ecsgl.core import schema
from ecsgl.core.checks import Check
from ecsgl.core.errors import BadAttributeError, BadTypeError, EcsglError, brief, suggest_field
from ecsgl.core.limits import Limits
from ecsgl.core.memory.refcounts import RefCounts
from ecsgl.core.signals import Signal, track
from ecsgl.maths.rows import read_only

T = TypeVar("T")


class Watcher(Protocol):
    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        """`part` of `origin` changed. That is `watched` itself, or something that it holds."""

    def partners(self, role: str, of: Tracked | None = None) -> Iterator[Any]:
        """The components in a role on the entities that use `of`."""


class Immutable:
    """The base of records that never change, so that assigning an equal one is no edit."""

    __slots__ = ()


class Tracked:
    """The base of assets. A change reaches every watcher, and whatever has read a field.

    An asset watches the assets that it holds, so a change travels up to the worlds that use it.
    Watchers are held weakly, and there is no flag to clear.
    """

    role: ClassVar[str | None] = None  # What the frame takes a component of this type for.
    own_part: ClassVar[str] = "data"  # The part that the attributes of a user's subclass make up.

    may_be_large = False  # Whether it has an image, or has held another asset, which may have.
    _watchers: RefCounts[weakref.ref[Watcher]] | None = None
    _signal: Signal | None = None
    _telling = False

    def __init_subclass__(cls) -> None:
        """An asset is told from others by identity, and has no slots, even as a dataclass."""
        if "__eq__" not in vars(cls):
            cls.__eq__ = cls.__eq__  # type: ignore[method-assign]
        cls.__hash__ = object.__hash__  # type: ignore[method-assign]
        for name, member in list(vars(cls).items()):
            if isinstance(member, MemberDescriptorType):
                delattr(cls, name)
            elif schema.is_declared(member):
                setattr(cls, name, member.getter(_tracking(member.fget)))
        if schema.is_users(cls) and cls.__getattribute__ is object.__getattribute__:
            cls.__getattribute__ = _read_attribute  # type: ignore[method-assign, assignment]

    @property
    def batch_key(self) -> Hashable:
        """Entities whose components have equal batch keys can be drawn together."""
        return self

    @classmethod
    def combine(cls, components: tuple[Any, ...]) -> Tracked:
        """What stands for several components of one role on one entity."""
        return components[-1]  # type: ignore[no-any-return]

    def watch(self, watcher: Watcher) -> None:
        ref, watchers = weakref.ref(watcher), self._watchers
        if watchers is None:
            if type(self).__setattr__ is not Tracked.__setattr__:  # As in a frozen dataclass.
                Tracked.__setstate__(self, {k: v for k, v in vars(self).items() if k[0] != "_"})
            watchers = self.__dict__["_watchers"] = RefCounts()
        watchers.hold(ref)
        if len(watchers) >= self.__dict__.get("_crowded", 16):
            live = RefCounts({ref: times for ref, times in watchers.items() if ref() is not None})
            self.__dict__.update(_watchers=live, _crowded=2 * len(live) + 16)

    @property
    def watched(self) -> bool:
        return any(ref() is not None for ref in self._watchers or ())

    def unwatch(self, watcher: Watcher) -> None:
        if self._watchers and (ref := weakref.ref(watcher)) in self._watchers:
            self._watchers.release(ref)

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        state = self.__dict__
        if self._signal is not None:
            self._signal.notify()
        if not self._watchers or self._telling:  # A drawable and what it builds watch each other.
            return
        state["_telling"] = True
        try:
            for ref in list(self._watchers):
                if (watcher := ref()) is not None:
                    watcher.notice(self, origin, part)
        finally:
            del state["_telling"]

    def partners(self, role: str, of: Tracked | None = None) -> Iterator[Any]:
        """The components in a role on the entities that use this asset, however indirectly."""
        for watcher in self._live_watchers():
            yield from watcher.partners(role, self)

    def _live_watchers(self) -> list[Any]:
        return [watcher for ref in list(self._watchers or ()) if (watcher := ref()) is not None]

    def _limits(self) -> set[Limits]:
        """Those of the apps that draw it, however indirectly."""
        found, ahead, seen = set[Limits](), [self], set[int]()
        for user in ahead:
            if not isinstance(user, Tracked):
                found.update(user.limits)
            elif id(user) not in seen:
                seen.add(id(user))
                ahead += user._live_watchers()
        return found

    def _check_size(self, limits: Limits) -> None:
        """Refuse its own image, if it has one that is too large."""

    def _changed(self, part: str) -> None:
        self.notice(self, self, part)

    def _commit(self, part: str, write: Callable[[], object]) -> None:
        """Make an edit that is safe to repeat, and report it if it returns true.

        If it is cut short, it is finished, so that no watcher misses it or sees half of it.
        """
        try:
            if write():
                self._changed(part)
        except EcsglError:
            raise
        except BaseException:
            write()
            self._changed(part)
            raise

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        if _same(value, old):
            return
        if assets := _assets_in(value):
            check_limits(assets, self._limits())
            self.__dict__["may_be_large"] = True
        for asset in assets:
            asset.watch(self)
        try:
            self.__dict__[name] = value
            self._changed(part)
        except BaseException:
            self._changed(part)
            raise
        for asset in _assets_in(old):
            asset.unwatch(self)

    def _assign(self, **values: Any) -> None:
        """For constructors: set the fields that are not at their defaults."""
        cls = type(self)
        for name, value in values.items():
            field: Any = getattr(cls, name, None)
            if not hasattr(field, "default"):
                known = [n for n in schema.schema(cls) if n[0] != "_" and n != name]
                raise BadTypeError(
                    f"{cls.__name__} takes no {name!r}.{suggest_field(cls, name, known)}"
                )
            if value is not field.default:
                field.__set__(self, value)

    def __setattr__(self, name: str, value: Any) -> None:
        cls = type(self)
        declared = getattr(cls, name, None)
        if isinstance(declared, property) and declared.fset is None:
            raise BadAttributeError(f"{cls.__name__}.{name} cannot be assigned.")
        if name.startswith("_") or hasattr(declared, "__set__"):
            object.__setattr__(self, name, value)
        elif schema.is_users(cls):
            self._store(name, _frozen(value), self.__dict__.get(name, _UNSET), self.own_part)
        else:
            known = [n for n in dir(cls) if n[0] != "_" and hasattr(getattr(cls, n), "__set__")]
            raise BadAttributeError(
                f"{cls.__name__} has no field {name!r}.{suggest_field(cls, name, known)}"
            )

    def _field_values(self) -> dict[str, Any]:
        """For the schema: the attributes of a user's subclass."""
        cls = type(self)
        own = vars(self) if schema.is_users(cls) else {}
        return {
            name: getattr(self, name)
            for name in own
            if name[0] != "_"
            and name not in _MACHINERY
            and not isinstance(getattr(cls, name, None), schema.Declared)
        }

    @classmethod
    def _from_fields(cls, values: dict[str, Any]) -> Self:
        asset = cls.__new__(cls)
        asset._restore(values)
        return asset

    def _restore(self, values: dict[str, Any]) -> None:
        """Set its fields in place of `__init__`. A subclass first takes out those of its parts."""
        for name, value in values.items():
            if value is not getattr(getattr(type(self), name, None), "default", _UNSET):
                Tracked.__setattr__(self, name, value)

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        return schema.shown(self, defaults=False, show=brief)

    def _copy_with(self, **own: Any) -> Self:
        """A copy of all its fields, but for the private ones that it must not share."""
        copy = type(self).__new__(type(self))
        copy.__setstate__(self.__getstate__() | own)
        return copy

    def _take_over(self, twin: Self) -> None:
        """Have the fields of another, which is then dropped. It may be run twice."""
        own, old = self.__dict__, tuple(self.__dict__.values())
        for name in self.__getstate__():
            own.pop(name, None)
        self.__setstate__(twin.__getstate__())
        for asset in _assets_in(old):
            asset.unwatch(self)
        if hasattr(self, "_restyles"):
            own["_restyles"] = self._restyles + 1
        self._changed(self.own_part)

    def __getstate__(self) -> dict[str, Any]:
        return {k: _thawed(v) for k, v in self.__dict__.items() if k not in _TRANSIENT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            self.__dict__[name] = value = (
                _frozen(value) if name[0] != "_" or type(value) is dict else value
            )
            for asset in _assets_in(value):
                asset.watch(self)


class Setting(schema.Declared, Generic[T]):
    """A checked field of an asset, and the part that a change to it rebuilds."""

    def __init__(self, check: Check[T], default: Any, part: str) -> None:
        self.check, self.default, self.part = check, default, part

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def with_default(self, owner: type, value: Any) -> Setting[T]:
        """For a subclass."""
        own = type(self).__new__(type(self))
        vars(own).update(vars(self))
        own.default = self.check(f"{owner.__name__}.{self.name}", value)
        return own

    def values(self, assets: Iterable[Tracked]) -> list[Any]:
        """Of many assets, with no Python call for each. It is no dependency."""
        return list(map(dict.get, map(vars, assets), repeat(self.name), repeat(self.default)))

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        """Of one value, as an array."""
        if self.default is None and (width := getattr(self.describe("").domain.type, "width", 0)):
            return (width,)
        return tuple(np.shape(self.default))

    def gather(self, assets: Iterable[Tracked]) -> NDArray[np.float64]:
        return self.stacked(self.values(assets))

    def stacked(self, values: list[Any]) -> NDArray[np.float64]:
        """As floats, with a row for each value. None is NaN."""
        if shape := self.shape:
            return np.fromiter(chain.from_iterable(values), float).reshape(-1, *shape)
        return np.array(values, float)

    def describe(self, name: str) -> schema.FieldInfo:
        domain = schema.domain_of(self.check)
        required = self.default is None and not domain.optional
        return schema.FieldInfo(name, domain, MISSING if required else self.default)

    @overload
    def __get__(self, asset: None, owner: type) -> Self: ...
    @overload
    def __get__(self, asset: Tracked, owner: type) -> T: ...
    def __get__(self, asset: Tracked | None, owner: type) -> Any:
        if asset is None:
            return self
        track(asset)
        return asset.__dict__.get(self.name, self.default)

    def __set__(self, asset: Tracked, value: Any) -> None:
        name = self.name
        checked = self.check(f"{type(asset).__name__}.{name}", value)
        asset._store(name, checked, asset.__dict__.get(name, self.default), self.part)


_UNSET = object()
_TRANSIENT = frozenset(
    {"_watchers", "_crowded", "_signal", "_telling", "_variants", "_typeset", "_restyles"}
    | {"_rescaled", "_row", "_sole"}
)
_MACHINERY = frozenset(vars(Tracked)) - {"batch_key"}


def is_machinery(name: str) -> bool:
    """Whether an attribute is change tracking's own, and so can be no field."""
    return name in _TRANSIENT or name in _MACHINERY


def _tracking(getter: Callable[[Any], T]) -> Callable[[Any], T]:
    @functools.wraps(getter)
    def read(asset: Tracked) -> T:
        track(asset)
        return getter(asset)

    return read


def _read_attribute(asset: Tracked, name: str) -> Any:
    """In a user's subclass, any public attribute may be a field, now or once it is assigned."""
    if name[0] != "_" and name not in _MACHINERY:
        track(asset)
    return object.__getattribute__(asset, name)


def check_limits(assets: Iterable[Tracked], limits: Iterable[Limits]) -> None:
    """Refuse assets that have an image too large for some device, or hold one that has."""
    ahead, seen = list(assets) if limits else [], set[int]()
    for asset in ahead:
        if asset.may_be_large and id(asset) not in seen:
            seen.add(id(asset))
            for one in limits:
                asset._check_size(one)
            if "may_be_large" in vars(asset):
                ahead += _assets_in(tuple(vars(asset).values()))


def held_by(asset: Tracked) -> list[Tracked]:
    """It, and the assets that it holds or has built, however indirectly."""
    found, seen = [asset], {id(asset)}
    for holder in found:
        own = vars(holder)
        fields = own.values() if "may_be_large" in own else ()
        for held in _assets_in((*fields, *own.get("_variants", {}).values())):
            if id(held) not in seen:
                seen.add(id(held))
                found.append(held)
    return found


def _assets_in(value: Any) -> list[Tracked]:
    if type(value) is tuple:
        return [asset for item in value for asset in _assets_in(item)]
    if type(value) is MappingProxyType:
        return _assets_in(tuple(value.values()))
    return [value] if isinstance(value, Tracked) else []


def _same(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b)
    if isinstance(a, Tracked):
        return a is b
    if type(a) is tuple:
        return len(a) == len(b) and all(map(_same, a, b))
    if type(a) is MappingProxyType:
        return tuple(a) == tuple(b) and _same(tuple(a.values()), tuple(b.values()))
    if isinstance(a, Immutable):
        return _same(tuple(vars(a).values()), tuple(vars(b).values()))
    # Any other object may have been changed inside since it was last assigned.
    return isinstance(a, _IMMUTABLE) and bool(a == b)


_IMMUTABLE = (property, tuple, frozenset, str, bytes, int, float, np.generic, type(None))


def _frozen(value: Any) -> Any:
    """A copy that cannot be changed in place, where no watcher would see it."""
    if isinstance(value, np.ndarray):
        return read_only(value.copy())
    if type(value) in (list, tuple):
        return tuple(map(_frozen, value))
    if type(value) is dict:
        return MappingProxyType({key: _frozen(item) for key, item in value.items()})
    return frozenset(value) if type(value) is set else value


def _thawed(value: Any) -> Any:
    """The value in a form that pickles."""
    if type(value) is MappingProxyType:
        return {key: _thawed(item) for key, item in value.items()}
    return tuple(map(_thawed, value)) if type(value) is tuple else value
