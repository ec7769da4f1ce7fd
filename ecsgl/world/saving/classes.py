"""Saved classes and fields, matched with today's, and the changes that `migrate` asks for."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from typing import Any

from ecsgl.core.errors import BadTypeError, BadValueError, brief, suggest
from ecsgl.core.schema import is_users, schema
from ecsgl.world.saving import names
from ecsgl.world.saving.encoder import types_of
from ecsgl.world.saving.snapshot import Snapshot

Migrate = Mapping[str, Any]
Target = tuple[str, Callable[[Any], Any] | None]  # A field's name now, and its conversion.


def checked(migrate: Migrate | None) -> Migrate:
    if not isinstance(migrate, Mapping | None):
        raise BadTypeError(
            f'migrate is a dict, such as {{"Unit.hp": "health"}}, not {brief(migrate)}.'
        )
    for key, value in (migrate or {}).items():
        of_field = isinstance(key, str) and "." in key
        fits = isinstance(value, str) or callable(value) if of_field else isinstance(value, type)
        if not isinstance(key, str) or not (fits or value is None):
            raise BadTypeError(
                f"migrate cannot take {brief(key)}: {brief(value)}. A class takes a class or "
                'None, and "Class.field" takes a new name, a function or None.'
            )
    return migrate or {}


class Classes:
    """A pickle is `lenient`: it takes no `migrate`, so the fields' own checks convert or refuse."""

    def __init__(self, snapshot: Snapshot, migrate: Migrate, *, lenient: bool = False) -> None:
        self.migrate, self._lenient = migrate, lenient
        self._given, self._saved = snapshot._classes, snapshot._document["classes"]
        self.unknown: list[str] = []  # Those that "*" has left out.
        self._bases, self._stand_ins = snapshot._document.get("bases", {}), set[str]()
        self._finder = names.Finder()
        self._found: dict[str, type | None] = {}
        self._targets: dict[tuple[str, str], Target | None] = {}
        self._added: dict[str, list[str]] = {}
        for name in self._saved:
            self._finder.load(name)

    def find(self, name: str) -> Any:
        """None if it is to be left out."""
        if name not in self._found:
            own = names.bare(name)
            if own in self.migrate:
                self._found[name] = self.migrate[own]
            elif cls := self._given.get(name) or self._finder.find(name):
                self._found[name] = cls
            elif "*" in self.migrate:
                self._found[name] = self._finder.find(self._bases.get(name, ""))
                self._stand_ins.add(name)
                self.unknown.append(own)
            else:
                raise BadValueError(
                    f"It has the class {name}, which this program has not defined as data. Import "
                    f'it first; or if it was renamed, pass migrate={{"{own}": NewClass}}; or to '
                    f'leave it out, migrate={{"{own}": None}}.'
                )
        return self._found[name]

    def renamed(self, name: str, field: str) -> str | None:
        change = self._change(name, field)
        return change if isinstance(change, str | None) else field

    def field(self, name: str, field: str) -> Target | None:
        """Where a saved field's values go. None if nowhere."""
        if (name, field) not in self._targets:
            problems = []  # Those of the whole class, so that one edit of `migrate` mends all.
            for own in dict.fromkeys((field, *self._saved[name])):
                try:
                    self._targets[name, own] = self._target(name, own)
                except BadValueError as error:
                    problems.append(str(error))
            news = [one[0] for own in self._saved[name] if (one := self._targets.get((name, own)))]
            problems += [
                f"migrate gives {names.bare(name)}.{new} the values of two saved fields. "
                "Rename one, or leave it out with None."
                for new in sorted({one for one in news if news.count(one) > 1})
            ]
            if problems:
                raise BadValueError(" ".join(problems))
        return self._targets[name, field]

    def added(self, name: str) -> list[str]:
        if name not in self._added:
            known = {self.renamed(name, field) for field in self._saved[name]}
            self._added[name] = [key for key in schema(self.find(name)) if key not in known]
        return self._added[name]

    def member(self, cls: type[enum.Enum], name: str) -> enum.Enum:
        new = self.migrate.get(key := f"{cls.__name__}.{name}", name)
        if new not in cls.__members__:
            raise BadValueError(
                f'It has {key}, which is no longer a member. Pass migrate={{"{key}": "NEW_NAME"}}.'
            )
        return cls[new]

    def _change(self, name: str, field: str) -> Any:
        """By the name that the class had, or has."""
        now = self.migrate.get(f"{self.find(name).__name__}.{field}", field)
        return self.migrate.get(f"{names.bare(name)}.{field}", now)

    def _target(self, name: str, field: str) -> Target | None:
        if (new := self.renamed(name, field)) is None:
            return None
        cls, key = self.find(name), f"{names.bare(name)}.{field}"
        convert = change if callable(change := self._change(name, new)) else None
        was, now = self._saved[name].get(field), types_of(cls).get(new)
        if now is None and name in self._stand_ins:
            return None
        if now is None and was and new != field:
            raise BadValueError(
                f"migrate renames {key} to {new!r}, but {cls.__name__} has no such field."
                f"{suggest(new, schema(cls))}"
            )
        if was and now is None:
            raise BadValueError(
                f"The saved {names.bare(name)} has a field {field!r}, which the class no longer "
                f'has. If it was renamed, pass migrate={{"{key}": "new_name"}} to World.load or '
                f'restore; to leave it out, migrate={{"{key}": None}}.'
            )
        retyped = was and was != now and "object" not in (was, now)
        if retyped and is_users(cls) and not (convert or self._lenient):
            raise BadValueError(
                f"{key} was saved as {was}, and is now {now}. To convert each value, pass "
                f'migrate={{"{names.bare(name)}.{new}": function}}; for the default, '
                f'migrate={{"{key}": None}}.'
            )
        return new, convert
