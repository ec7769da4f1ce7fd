"""`@component`, with annotations as strings. tests/world/test_query.py has them as classes."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused


@eg.component
class Body:
    gravity: ClassVar[float] = 10.0
    mass: float = 2.0
    hits: int
    awake: bool = True
    uv: eg.Vec2 = (1, 2)
    velocity: eg.Vec3 = (0, 0, 1)
    plane: eg.Vec4
    spin: eg.Quat
    glow: eg.Color = "red"

    def weight(self):
        return self.mass * self.gravity


DEFAULTS = [2, 0, True, (1, 2), (0, 0, 1), (0, 0, 0, 0), (0, 0, 0, 1), (1, 0, 0, 1)]
OTHERS = [
    np.float32(3),
    np.int8(4),
    np.False_,
    [3, 4],
    (1, 2, 3),
    (1, 2, 3, 4),
    (1, 0, 0, 0),
    (0,) * 4,
]


@pytest.mark.parametrize(
    ("name", "default", "other"), list(zip(Body.fields, DEFAULTS, OTHERS, strict=True))
)
def test_each_kind_of_field_reads_and_writes_by_handle_and_in_bulk(world, name, default, other):
    world.spawn(body := Body())
    world.spawn_batch(2, Body.many(**{name: np.asfortranarray([other, default])}))
    assert getattr(body, name) == default
    setattr(body, name, other)
    with world.query(Body) as (bodies,):
        assert np.array_equal(getattr(bodies, name), [other, other, default])
        setattr(bodies, name, default)
    assert [getattr(body, name) for _, (body,) in world.query(Body)] == [default] * 3


def test_a_component_keeps_its_methods_and_pickles(world):
    world.spawn(body := Body(3, hits=7))
    twin = pickle.loads(pickle.dumps(body))
    body.mass = 1
    assert (body.weight(), twin.weight(), twin.hits) == (10, 30, 7)


@pytest.mark.parametrize(
    ("make", "builtin", "words"),
    [
        (lambda: Body(mas=1), TypeError, "'mass'"),
        (lambda: Body.many(mas=[1]), TypeError, "'mass'"),
        (lambda: Body(1, mass=1), TypeError, "once each"),
        (lambda: Body(hits=1.5), TypeError, "whole"),
        (lambda: Body.many(hits=[1.5]), TypeError, "whole"),
        (lambda: Body(awake="no"), TypeError, "True or False"),
        (lambda: Body.many(velocity=np.zeros((5, 4))), ValueError, r"\(n, 3\)"),
        (lambda: type("Heavy", (Body,), {}), TypeError, "exact types"),
    ],
)
def test_bad_values_are_refused(make, builtin, words):
    with refused(builtin, words):
        make()


@pytest.mark.parametrize(
    ("fields", "body", "builtin", "words"),
    [
        ({"name": "str"}, {}, TypeError, "plain object"),
        ({"a": "Missing"}, {}, TypeError, "Missing"),
        ({"entities": "int"}, {}, TypeError, "taken"),
        ({"a": "eg.Vec2"}, {"a": (1, 2, 3)}, ValueError, "Bad.a"),
    ],
)
def test_a_bad_declaration_is_refused(fields, body, builtin, words):
    with refused(builtin, words):
        eg.component(type("Bad", (), {"__annotations__": fields, "__module__": __name__} | body))


def test_a_constructor_that_could_not_work_is_refused():
    with refused(TypeError, "dataclass"):

        @eg.component
        @dataclass
        class Both:
            mass: float = 1.0


def test_super_works_in_every_kind_of_method():
    @eg.component
    class Plain:
        n: int = 1

        def __repr__(self):
            return f"<{super().__repr__()}>"

    @eg.component
    class Counted:
        n: int = 1

        @classmethod
        def many(cls):
            return super().many(n=[2, 3])

    @eg.component
    class Twinned:
        n: int = 1

        @property
        def twin(self):
            return super().copy()

    assert repr(Plain()) == "<Plain(n=1)>"
    assert Counted.many().arrays["n"].tolist() == [2, 3]
    assert Twinned(4).twin.n == 4
