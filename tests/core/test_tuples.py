"""ecsgl's NamedTuple makes the same classes as typing's."""

import inspect
import pickle
import typing

import pytest

from ecsgl.core.tuples import NamedTuple


class Span(NamedTuple):
    """From here to there."""

    start: "float"
    stop: int = 2

    @property
    def length(self):
        return self.stop - self.start

    @classmethod
    def unit(cls):
        return cls(0, 1)

    def __str__(self):
        return f"{self.start} to {self.stop}"


def test_it_has_its_fields_defaults_and_members():
    assert Span(0.5) == (0.5, 2) == Span.unit()._replace(start=0.5, stop=2)
    assert (Span(0.5).length, str(Span(0)), repr(Span(0))) == (
        1.5,
        "0 to 2",
        "Span(start=0, stop=2)",
    )
    with pytest.raises(AttributeError):
        Span(0).other = 1


def test_it_can_be_inspected_and_pickled():
    assert Span.__doc__ == "From here to there."
    assert typing.get_type_hints(Span) == {"start": float, "stop": int}
    assert str(inspect.signature(Span)) == "(start: 'float', stop: int = 2)"
    assert type(pickle.loads(pickle.dumps(Span(1)))) is Span
