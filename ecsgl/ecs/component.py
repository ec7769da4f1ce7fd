"""The `@component` decorator, which makes a column component of an annotated class."""

import inspect
import typing
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar, dataclass_transform

from ecsgl.core.errors import BadTypeError
from ecsgl.core.schema import unaliased
from ecsgl.ecs.column_batches import ColumnBatch
from ecsgl.ecs.columns import Column, Field
from ecsgl.ecs.field_types import BY_ANNOTATION, annotated

T = TypeVar("T")


@dataclass_transform(eq_default=False)
def component(cls: type[T]) -> type[T]:
    """Make a class's annotated fields numpy columns, which `world.query` hands out in bulk.

    A field is a `float`, `int`, `bool`, `Vec2`, `Vec3`, `Vec4`, `Quat` or `Color`; a `Literal` of
    strings; or a number with a range, as in `Annotated[float, checks.positive]`.
    """
    body = {k: v for k, v in vars(cls).items() if k not in ("__dict__", "__weakref__")}
    if cls.__init__ is not object.__init__ or "__post_init__" in body:
        raise BadTypeError(
            f"{cls.__name__}: @component makes the constructor, so leave out __init__, "
            "__post_init__ and @dataclass. A classmethod can make one in other ways."
        )
    try:
        hints = typing.get_type_hints(cls, include_extras=True)
    except NameError as error:
        raise BadTypeError(f"{cls.__name__}: {error}. Import it at the module's top.") from None
    for name, hint in hints.items():
        if typing.get_origin(hint := unaliased(hint)) is ClassVar:
            continue
        if typing.get_origin(hint) is typing.Annotated and not annotated(hint):
            hint = typing.get_args(hint)[0]
        if (kind := annotated(hint)) is None:
            known = ", ".join(one.__name__ for one in BY_ANNOTATION if isinstance(one, type))
            raise BadTypeError(
                f"{cls.__name__}.{name} cannot be a column of {hint!r}. Use one of "
                f"{known}, or leave out "
                "@component: any plain object can be a component."
            )
        if name.startswith("_") or hasattr(Column, name) or hasattr(ColumnBatch, name):
            raise BadTypeError(f"{cls.__name__}.{name}: that name is taken. Choose another.")
        default = body.pop(name, getattr(cls, name, None))
        if default is not None:
            kind.cell(f"{cls.__name__}.{name}", default)  # `type` would wrap the error.
        body[name] = Field(kind, default)
    bases = (*(base for base in cls.__bases__ if base is not object), Column)
    made = type(cls.__name__, bases, body | {"__slots__": (), "__qualname__": cls.__qualname__})
    _adopt(body.values(), cls, made)
    return made


def _adopt(members: Iterable[Any], old: type, new: type) -> None:
    """Point `super()` at the new class: methods hold the one they were written in, in a cell."""
    found = list(members)
    for member in found:
        if isinstance(member, property):
            found += [member.fget, member.fset, member.fdel]
        elif inspect.isfunction(function := inspect.unwrap(member)):
            cells = dict(
                zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            )
            if "__class__" in cells and cells["__class__"].cell_contents is old:
                cells["__class__"].cell_contents = new
