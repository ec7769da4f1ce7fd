"""The schema of a component or an asset: its named, typed fields, however its class keeps them.

A field is a `Declared` descriptor, a `declared` property, or in a user's class an annotation or an
attribute. One whose name starts with an underscore is state to save, and not to show.

A class whose fields are not simply its attributes has `_field_values()`, for the values that are
not read by name, and `_from_fields(values)`.
"""

from __future__ import annotations

import dataclasses
import enum
import inspect
import math
import sys
import types
import typing
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING
from typing import Annotated, Any, Generic, Literal, NamedTuple, NewType, Self, TypeVar, overload

from ecsgl.core.checks import Check
from ecsgl.core.errors import BadTypeError, suggest_field

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
Entity = NewType("Entity", int)  # As an annotation, it marks a reference to an entity.


class Domain(NamedTuple):
    """The values that a field takes, as far as that is known."""

    type: Any = object
    optional: bool = False  # Whether None is one of them.
    low: float = -math.inf
    high: float = math.inf
    strict: bool = False  # Whether the two ends are left out.
    choices: tuple[Any, ...] = ()
    entity: bool = False  # Whether it is the number of an entity.
    item: Domain | None = None  # Of a sequence's items, or a mapping's values.


class FieldInfo(NamedTuple):
    name: str
    domain: Domain
    default: Any = MISSING  # As in `dataclasses`, if it has none.
    writable: bool = True


class Declared:
    """The base of descriptors that declare a field."""

    def describe(self, name: str) -> FieldInfo:
        raise NotImplementedError


class Attribute(Declared, Generic[T]):
    """A field that is kept as a plain attribute, and so costs nothing to read."""

    def __init__(self, check: Check[T], default: Any = MISSING) -> None:
        self._check, self._default = check, default

    def describe(self, name: str) -> FieldInfo:
        return FieldInfo(name, domain_of(self._check), self._default, writable=False)

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else self._default

    if typing.TYPE_CHECKING:

        def __set__(self, instance: object, value: T) -> None: ...


def declared(getter: F, hint: Any = None) -> F:
    """Under `@property`, makes that a field. Its type is the one that the getter returns."""
    vars(getter)["declared"] = hint
    return getter


def is_declared(member: object) -> bool:
    return isinstance(member, property) and hasattr(member.fget, "declared")


def declared_members(cls: type) -> dict[str, Any]:
    """The descriptors of its fields, for those who need no schema of them."""
    members = (one for base in reversed(cls.__mro__) for one in vars(base).items())
    return {k: v for k, v in members if isinstance(v, Declared) or is_declared(v)}


def is_users(cls: type) -> bool:
    return cls.__module__.partition(".")[0] != "ecsgl"


_schemas: weakref.WeakKeyDictionary[type, dict[str, FieldInfo]] = weakref.WeakKeyDictionary()


def schema(of: Any) -> Mapping[str, FieldInfo]:
    """The fields of a class; or of an instance, which may have attributes of its own besides."""
    cls = of if isinstance(of, type) else type(of)
    if cls not in _schemas:
        _schemas[cls] = _class_fields(cls)
    fields = _schemas[cls]
    own = {} if of is cls else _own_values(of)
    more = {k: FieldInfo(k, Domain(type(v))) for k, v in own.items() if k not in fields}
    return types.MappingProxyType(fields | more if more else fields)


def field_values(component: Any) -> dict[str, Any]:
    """What `rebuild` needs to make its equal. Assets that it holds are not copied."""
    own = _own_values(component)
    names = [*schema(type(component)), *own]
    if is_users(type(component)):  # An annotation may never have been given a value.
        names = [k for k in names if k in own or hasattr(component, k)]
    values = {k: own[k] if k in own else getattr(component, k) for k in names}
    return {k: dict(v) if isinstance(v, Mapping) and k not in own else v for k, v in values.items()}


def rebuild(cls: type[T], values: Mapping[str, Any]) -> T:
    """An instance with these fields, checked, and defaults for the rest. No user's code runs."""
    fields = schema(cls)
    for name in () if is_users(cls) or not fields else values.keys() - fields.keys():
        raise no_field(cls, name)
    given = {name: values[name] for name in fields if name in values} | dict(values)
    for name, field in getattr(cls, "__dataclass_fields__", {}).items():
        if name not in given and field.default_factory is not MISSING:
            given[name] = field.default_factory()
    if make := getattr(cls, "_from_fields", None):
        return typing.cast(T, make(given))
    if issubclass(cls, tuple):
        return cls(**given)
    made = object.__new__(cls)
    for name, value in given.items():
        if isinstance(member := getattr(cls, name, None), Attribute):
            value = member._check(f"{cls.__name__}.{name}", value)
        object.__setattr__(made, name, value)
    return made


def renumbered(component: T, entities: Mapping[int, int]) -> T:
    """A copy whose references are to other entities. None stays None."""
    fields, values = schema(component), field_values(component)
    values = {k: remapped(v, fields[k].domain, entities.__getitem__) for k, v in values.items()}
    return rebuild(type(component), values)


def remapped(value: Any, domain: Domain, new: Callable[[int], int]) -> Any:
    """A field's value, with a `new` number for each entity in it."""
    if value is None or not (domain.entity or domain.item):
        return value
    if domain.item is None:
        return new(value)
    if isinstance(value, Mapping):
        return {key: remapped(item, domain.item, new) for key, item in value.items()}
    return type(value)(remapped(item, domain.item, new) for item in value)


def no_field(cls: type, name: str, kind: type[Exception] = BadTypeError) -> Exception:
    known = [one for one in schema(cls) if one[0] != "_"]
    return kind(f"{cls.__name__} has no field {name!r}.{suggest_field(cls, name, known)}")


def shown(component: Any, *, defaults: bool = True, show: Callable[[Any], str] = repr) -> str:
    """`Class(field=value, ...)`, for a `repr`."""
    fields = schema(component)
    pairs = (
        f"{name}={show(value)}"
        for name, value in field_values(component).items()
        if name[0] != "_" and (defaults or show(value) != show(fields[name].default))
    )
    return f"{type(component).__name__}({', '.join(pairs)})"


def domain_of(check: Callable[..., Any]) -> Domain:
    """From the facts that a check was `described` with, or else from the type that it returns."""
    facts = dict(getattr(check, "facts", {}))
    if "item" in facts:
        facts["item"] = domain_of(facts["item"])
    if "like" in facts:
        return domain_of(facts.pop("like"))._replace(**facts)
    return Domain(**facts) if facts else _hinted(_returns(check))


def unaliased(hint: Any) -> Any:
    """What the name of a `type` statement stands for. A new numpy's `NDArray` is one."""
    while hasattr(alias := typing.get_origin(hint) or hint, "__value__"):
        hint = alias.__value__
    return hint


def _hinted(hint: Any, outer: tuple[Any, ...] = ()) -> Domain:
    if (hint := unaliased(hint)) in outer:  # An alias may name itself.
        return Domain()
    origin, parts, outer = typing.get_origin(hint), typing.get_args(hint), (*outer, hint)
    if hint is Entity:
        return Domain(int, low=0, entity=True)
    if origin is Annotated:
        checks = (domain_of(one) for one in parts[1:] if hasattr(one, "facts"))
        return next(checks, _hinted(parts[0], outer))
    if origin is Literal:
        return Domain(type(parts[0]), choices=parts)
    if origin in (typing.Union, types.UnionType):
        rest = [one for one in parts if one is not type(None)]
        domain = Domain() if rest[1:] else _hinted(rest[0], outer)
        return domain._replace(optional=len(rest) < len(parts))
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return Domain(dict, item=_hinted(parts[-1], outer))
    if origin in (tuple, list, set, frozenset) and len(set(parts) - {...}) == 1:
        return Domain(origin, item=_hinted(parts[0], outer))
    if isinstance(hint, enum.EnumType):
        return Domain(hint, choices=tuple(hint))
    known = isinstance(origin or hint, type) and hint is not Any
    return Domain(origin or hint) if known else Domain()


def _returns(function: Callable[..., Any]) -> Any:
    function = inspect.unwrap(function)
    return _resolved(function.__annotations__.get("return"), function.__globals__)


def _resolved(hint: Any, scope: dict[str, Any]) -> Any:
    """One by one, so that a name which only a type checker knows spoils no other field."""
    holder = types.SimpleNamespace(__annotations__={"it": hint or Any})
    try:
        return typing.get_type_hints(holder, scope, include_extras=True)["it"]
    except (NameError, TypeError):
        return Any


def _class_fields(cls: type) -> dict[str, FieldInfo]:
    fields: dict[str, FieldInfo] = {}
    for base in reversed(cls.__mro__):
        fields |= {info.name: info for info in _annotated(base) if info.name not in fields}
        for name, member in vars(base).items():
            if isinstance(member, Declared):
                fields[name] = member.describe(name)
            elif is_declared(member):
                domain = _hinted(member.fget.declared or _returns(member.fget))
                fields[name] = FieldInfo(name, domain, writable=member.fset is not None)
    return fields


def _annotated(cls: type) -> Iterator[FieldInfo]:
    record = dataclasses.is_dataclass(cls) or issubclass(cls, tuple)
    if not (record or is_users(cls)):
        return
    scope = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", issubclass(cls, tuple))
    defaults = {k: v for k, v in vars(cls).items() if not hasattr(v, "__get__")}
    defaults |= getattr(cls, "_field_defaults", {})
    defaults |= {k: f.default for k, f in getattr(cls, "__dataclass_fields__", {}).items()}
    for name, hint in inspect.get_annotations(cls).items():
        if not any(word in str(hint) for word in ("ClassVar", "InitVar", "KW_ONLY")):
            domain = _hinted(_resolved(hint, scope))
            yield FieldInfo(name, domain, defaults.get(name, MISSING), not frozen)


def _own_values(component: Any) -> dict[str, Any]:
    own = getattr(component, "_field_values", None)
    return own() if own else getattr(component, "__dict__", {})
