"""`typing.NamedTuple`, in half the time for each class. A first picture defines some fifty.

typing's compiles the annotation of each field. This keeps them as text, as any other class does.
"""

from collections import namedtuple
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class _Meta(type):
        def __new__(cls, name, bases, body):
            if not bases:
                return super().__new__(cls, name, bases, body)
            # From Python 3.14 on, only a finished class may have its annotations.
            hints = body.get("__annotations__") or type(name, (), body).__annotations__
            defaults = [body[field] for field in hints if field in body]
            made = namedtuple(name, hints, defaults=defaults)
            for member in body.keys() - hints.keys():
                setattr(made, member, body[member])
            made.__annotations__ = made.__new__.__annotations__ = hints
            return made

    class NamedTuple(metaclass=_Meta):
        pass
