"""Mapping fields of assets, whose item assignments are checked and tracked like any other."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from functools import partial
from types import MappingProxyType
from typing import Any, Generic, Self, TypeVar, overload

from ecsgl.core.checks import Check
from ecsgl.core.errors import NotFoundError, suggest
from ecsgl.core.schema import Declared, FieldInfo
from ecsgl.ecs.tracked import Setting, Tracked

V = TypeVar("V")


class Items(MutableMapping[str, V]):
    """A live view: every change assigns a whole new mapping to the field."""

    def __init__(
        self, label: str, read: Callable[[], Mapping[str, V]], write: Callable[[Any], None]
    ) -> None:
        self._label, self._read, self._write = label, read, write

    def __getitem__(self, key: str) -> V:
        items = self._read()
        if key not in items:
            raise NotFoundError(f"{self._label} has no {key!r}.{suggest(key, items)}")
        return items[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._write({**self._read(), key: value})

    def __delitem__(self, key: str) -> None:
        self[key]
        self._write({name: value for name, value in self._read().items() if name != key})

    def __contains__(self, key: object) -> bool:
        return key in self._read()

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())

    def __repr__(self) -> str:
        return repr(dict(self._read()))


class ItemsSetting(Declared, Generic[V]):
    """A `Setting` that holds a mapping, and reads as `Items`."""

    default = None

    def __init__(self, check: Check[Mapping[str, V]], part: str) -> None:
        self._setting = Setting(check, MappingProxyType({}), part)

    def __set_name__(self, owner: type, name: str) -> None:
        self._label = f"{owner.__name__}.{name}"
        self._setting.__set_name__(owner, name)

    def describe(self, name: str) -> FieldInfo:
        return self._setting.describe(name)

    def stored(self, asset: Tracked) -> Mapping[str, V]:
        return self._setting.__get__(asset, type(asset))

    @overload
    def __get__(self, asset: None, owner: type) -> Self: ...
    @overload
    def __get__(self, asset: Tracked, owner: type) -> Items[V]: ...
    def __get__(self, asset: Tracked | None, owner: type) -> Any:
        if asset is None:
            return self
        return Items(self._label, partial(self.stored, asset), partial(self.__set__, asset))

    def __set__(self, asset: Tracked, value: Any) -> None:
        self._setting.__set__(asset, value)
