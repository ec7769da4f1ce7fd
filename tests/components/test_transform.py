import numpy as np
import pytest
from numpy.testing import assert_allclose

import ecsgl as eg
from ecsgl.components.spatial.transform import basis_of
from tests.refusal import refused

ANGLES = [(90, 0, 0), (0, 180, 0), (10, 90, 30), (-140, 33, 271)]


def turn(axis, degrees):
    """Rodrigues' formula."""
    k, angle = np.cross(np.eye(3), axis / np.linalg.norm(axis)), np.radians(degrees)
    return np.eye(3) + np.sin(angle) * k + (1 - np.cos(angle)) * k @ k


def euler(angles):
    x, y, z = map(turn, np.eye(3), angles)
    return z @ y @ x


def assert_basis(t, expected):
    assert_allclose(np.transpose([t.right, t.up, -t.forward]), expected, atol=1e-12)


@pytest.mark.parametrize("angles", ANGLES)
@pytest.mark.parametrize("local", [False, True])
def test_euler_angles_and_turns_agree_with_matrices_alone_and_in_bulk(world, angles, local):
    alone = eg.Transform(rotation=angles)
    bulk = world.get(world.spawn_batch(1, eg.Transform.many(rotation=[angles]))[0], eg.Transform)
    alone.rotate((1, 2, 3), 40, local=local)
    with world.query(eg.Transform) as (t,):
        t.rotate((1, 2, 3), [40], local=local)
    start, by = euler(angles), turn(np.array([1, 2, 3]), 40)
    expected = start @ by if local else by @ start
    assert_basis(alone, expected)
    assert_basis(bulk, expected)
    scaled = basis_of(np.array([bulk.rotation]), np.array([[1, 2, 3]]))
    assert_allclose(scaled[0], expected @ np.diag([1, 2, 3]), atol=1e-12)


def test_turns_about_the_axes_are_those_of_euler_angles():
    t = eg.Transform()
    t.rotate_x(10)
    t.rotate_y(20)
    t.rotate_z(np.float32(30))
    assert_basis(t, euler((10, 20, 30)))
    assert t.rotation * t.rotation.inverse() == pytest.approx((0, 0, 0, 1))


def test_quaternions_are_xyzw_of_any_length(world):
    (entity,) = world.spawn_batch(1, eg.Transform.many(rotation=[(0, 2, 0, 2)]))
    for t in (eg.Transform(rotation=(0, 2, 0, 2)), world.get(entity, eg.Transform)):
        assert_basis(t, euler((0, 90, 0)))


@pytest.mark.parametrize("way", [*np.eye(3), *-np.eye(3), (1, 2, 3), (0.1, -5, -1)])
def test_look_at_faces_the_target_without_rolling(way):
    t = eg.Transform((4, 5, 6))
    t.look_at(np.add(t.position, way))
    assert_allclose(t.forward, way / np.linalg.norm(way), atol=1e-12)
    assert abs(t.right.y) < 1e-12
    assert t.up.y > -1e-12


@pytest.mark.parametrize(
    "value", [[1, 2, 3], np.eye(3)[0] + [0, 2, 3], np.uint8([3, 2, 1])[::-1], (np.float32(1), 2, 3)]
)
def test_fields_take_what_numpy_users_pass(world, value):
    world.spawn(t := eg.Transform(value, scale=np.float32(2)))
    assert t.scale == (2, 2, 2)
    t.position += value
    t.x += np.int64(1)
    t.scale = value
    assert (t.position, t.scale, type(t.position)) == ((3, 4, 6), (1, 2, 3), eg.Vec3)


@pytest.mark.parametrize(
    ("name", "value", "builtin"),
    [
        ("position", (0.0, np.nan, 0.0), ValueError),
        ("position", (1, 2, 3, 4), ValueError),
        ("position", "abc", TypeError),
        ("x", np.inf, ValueError),
        ("rotation", (0, 0, 0, 0), ValueError),
        ("rotation", 90, ValueError),
        ("scale", np.eye(3), ValueError),
    ],
)
def test_a_bad_value_is_refused_and_the_old_ones_stay(world, name, value, builtin):
    world.spawn(t := eg.Transform((1, 2, 3), (0, 0, 90), 2))
    before = repr(t)
    with refused(builtin, "Transform"):
        setattr(t, name, value)
    assert repr(t) == before


def test_turns_without_a_direction_are_refused():
    with refused(ValueError, "own position"):
        eg.Transform().look_at((0, 0, 0))
    with refused(ValueError, "no direction"):
        eg.Transform().rotate((0, 0, 0), 10)


@pytest.mark.parametrize(
    ("slip", "field"),
    [("postion", "position"), ("pos", "position"), ("roattion", "rotation"), ("scales", "scale")],
)
def test_a_misspelt_field_gets_a_suggestion(slip, field):
    transform = eg.Transform()
    with refused(AttributeError, f"Did you mean '{field}'"):
        setattr(transform, slip, 1)
    with refused(AttributeError, f"Did you mean '{field}'"):
        getattr(transform, slip)
    assert {slip, field} & {*dir(transform), *dir(eg.Transform)} == {field}
