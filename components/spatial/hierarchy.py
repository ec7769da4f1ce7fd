"""`Parent`, and the components that pass down from an entity to its descendants."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from ecsgl.core import checks
from ecsgl.core.errors import BadAttributeError
from ecsgl.core.schema import Attribute, shown
from ecsgl.ecs import field_types
from ecsgl.ecs.column_batches import ColumnBatch
from ecsgl.ecs.columns import Column, Field
from ecsgl.ecs.tracked import Immutable


class ValueComponent(Immutable):
    """An immutable component. Equal ones are interchangeable, and entities may share one."""

    __slots__ = ()
    role: ClassVar[str]

    def __init__(self) -> None:
        """So that a stray keyword is refused by name."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        cls = type(self).__name__
        raise BadAttributeError(f"A {cls} is immutable. Use world.add(entity, {cls}(...)).")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), *vars(self).values()))

    def __repr__(self) -> str:
        return shown(self)

    @classmethod
    def combine(cls, components: tuple[ValueComponent, ...]) -> ValueComponent:
        return components[-1]


@dataclass(eq=False, repr=False)
class Each:
    """One component for each entity, for `spawn_batch`."""

    components: list[Any]


class Parent(ValueComponent):
    """Places an entity relative to another, and has it despawned with that one.

    `entity` is that other one. To change it, add a new `Parent`.
    """

    role: ClassVar[str] = "parent"
    entity = Attribute(checks.entity)

    def __init__(self, entity: int) -> None:
        vars(self)["entity"] = checks.entity("The entity of a Parent", entity)

    @classmethod
    def many(cls, entity: Any) -> Each:
        """For `spawn_batch`: a parent for each entity."""
        return Each([cls(one) for one in checks.numbers("Parent.entity", entity).ravel().tolist()])


class Hidden(ValueComponent):
    """Keeps an entity and its descendants out of every picture, and turns their lights off."""

    role: ClassVar[str] = "hidden"


class InstanceRoot(ValueComponent):
    """Makes an entity and its descendants one object in `read("instance")`, as a model's are."""

    role: ClassVar[str] = "instance_root"


class Unsaved(ValueComponent):
    """Has saving leave out an entity and its descendants, and restoring leave them alone."""

    role: ClassVar[str] = ""


class Internal:
    """The base of a plugin's mark for the entities that it derives, such as a widget's parts.

    They are drawn, but `world.children` leaves them out, as does a query that does not name it.
    """


def _as_names(label: str, value: Any) -> frozenset[str]:
    return frozenset(checks.several(checks.text)(label, value))


class Layers(ValueComponent):
    """A view with layers shows an entity with layers only if they have a name in common.

    Without any, an entity is in every view, and a view shows every entity. Descendants have their
    nearest ancestor's, unless they have their own. `names` are those of one entity or view.
    """

    role: ClassVar[str] = "layers"
    names = Attribute(_as_names, frozenset())

    def __init__(self, *names: str) -> None:
        vars(self)["names"] = _as_names("The names of Layers", names)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.names))

    def __repr__(self) -> str:
        return f"Layers({', '.join(map(repr, self))})"


class Name(ValueComponent):
    """What `world.find` knows an entity by. Several entities may have the same.

    `text` is the name.
    """

    role: ClassVar[str] = "name"
    text = Attribute(checks.text)

    def __init__(self, text: str) -> None:
        vars(self)["text"] = checks.text("The text of a Name", text)


class TintBatch(ColumnBatch):
    """The tints that a query found: `color` and `alpha`, as arrays."""

    __slots__ = ()

    @property
    def alpha(self) -> Any:
        return self.color[:, 3]

    @alpha.setter
    def alpha(self, values: Any) -> None:
        colors = self.color.copy()
        colors[:, 3] = field_types.BY_ANNOTATION[float].many("Tint.alpha", values, len(self))
        self.color: Any = colors


class Tint(Column):
    """A colour that multiplies those of an entity and its descendants. Alpha below 1 blends.

    Its one field is `color`, and `alpha` is the last number of that.
    """

    __slots__ = ()
    batch_type = TintBatch
    color = Field(field_types.COLOR)

    @property
    def alpha(self) -> float:
        return self.color.a

    @alpha.setter
    def alpha(self, value: float) -> None:
        self.color = (*self.color[:3], checks.fraction("Tint.alpha", value))

    if TYPE_CHECKING:

        def __init__(self, color: Any = ...) -> None: ...
