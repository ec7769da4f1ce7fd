"""Colours, vectors and marks."""

import pickle

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.ecs.dirty_set import DirtySet
from tests.refusal import refused
from tests.support import decode

ORANGE = (1, 0.4, 0, 1)
COLOURED = [eg.Material, eg.Tint, eg.AmbientLight]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("#ff6600", ORANGE),
        ("#F60", ORANGE),
        ("#ff660033", (1, 0.4, 0, 0.2)),
        ("Dark_Red", (139 / 255, 0, 0, 1)),
        ("transparent", (0, 0, 0, 0)),
        (("red", np.float32(0.5)), (1, 0, 0, 0.5)),
        ([1, 0.4, 0], ORANGE),
        (np.array([255, 102, 0], np.uint8), ORANGE),
        (np.array([0, 0.4, 1], np.float32)[::-1], ORANGE),
    ],
)
def test_each_spelling_of_a_colour_serves_everywhere(world, given, expected):
    entity = world.spawn_batch(2, eg.Tint.many(color=given))[1]
    for component in [world.get(entity, eg.Tint), *(cls(given) for cls in COLOURED)]:
        assert component.color == pytest.approx(expected)


@pytest.mark.parametrize(
    ("bad", "builtin", "words"),
    [
        ("golld", ValueError, "'gold'"),
        ("#12345", ValueError, "not a colour"),
        ((255, 128, 0), ValueError, "#ff8000"),
        ((np.nan, 0, 0), ValueError, "0 to 1"),
        (("red", 2), ValueError, "alpha"),
        ((0.5, 0.5), ValueError, "r, g, b"),
        (np.zeros((2, 3)), ValueError, "one colour"),
        (None, TypeError, "None"),
    ],
)
def test_a_bad_colour_is_refused_and_the_old_one_stays(bad, builtin, words):
    for component in [cls("blue") for cls in COLOURED]:
        with refused(builtin, words):
            component.color = bad
        assert component.color == (0, 0, 1, 1)


def test_linear_values_follow_the_srgb_curve_and_keep_alpha():
    assert eg.Color(0.02, 0.5, 1, 0.5).linear() == pytest.approx([*decode([0.02, 0.5, 1]), 0.5])


def test_vectors_do_arithmetic_item_by_item():
    v, pair = eg.Vec3(1, 2, 2), (1, 1)
    assert (v + pair, 2 * v, 1 - v, v / [1, 2, 4]) == (
        (2, 3, 2),
        (2, 4, 4),
        (0, -1, -1),
        (1, 1, 0.5),
    )
    assert (v.length, v.dot((1, 0, 2)), v.cross((0, 0, 1))) == (3, 5, (2, -1, 0))
    assert v * np.array(2.0) == v * np.float32(2) == (2, 4, 4)
    assert pickle.loads(pickle.dumps(v)).z == 2
    with refused(AttributeError, "immutable"):
        v.x = 0


def test_a_float32_operand_costs_a_vector_no_precision():
    far, step = eg.Vec3(1e8, 0, 0), np.float32([1, 0, 0])
    assert (far + step).x == 100_000_001
    assert (far + step).dot(step) == 100_000_001


@pytest.mark.parametrize(
    ("operand", "builtin"),
    [((1, 2, 3, 4), ValueError), (np.eye(4), ValueError), ("abc", TypeError)],
)
def test_a_vector_refuses_what_it_cannot_be_combined_with(operand, builtin):
    with refused(builtin):
        eg.Vec3(1, 2, 3) + operand


def test_no_reader_clears_the_marks_of_another():
    marks = DirtySet(8)
    fast, slow = marks.reader(), marks.reader()
    marks.mark(5)
    assert fast.take().tolist() == [5]
    marks.reserve(100)
    marks.mark_many(np.array([99, 1]))
    assert [r.take().tolist() for r in (fast, slow, slow)] == [[1, 99], [1, 5, 99], []]


def test_a_quaternion_turns_a_vector_and_refuses_three_bare_numbers():
    turn = eg.Quat.from_axis((0, 0, 1), 90)
    assert type(turn * eg.Vec3(1, 0, 0)) is eg.Vec3
    assert turn * eg.Vec3(2, 0, 3) == pytest.approx((0, 2, 3))
    assert turn * (0, 0, 0, 2) == pytest.approx(turn)
    with refused(ValueError, "Vec3 to turn.*from_euler"):
        turn * (1, 0, 0)


def test_colours_and_quaternions_do_not_repeat_or_join_as_tuples_do():
    color, turn = eg.Color(*ORANGE), eg.Quat(0, 0, 0, 1)
    for slip in (lambda: color * 2, lambda: 2 * color, lambda: color + color, lambda: 2 * turn):
        with refused(TypeError, "numpy.array"):
            slip()
    assert (color * np.full(4, 0.5)).tolist() == [0.5, 0.2, 0, 0.5]


@pytest.mark.parametrize(
    "colors",
    [
        [("red", 0.5), ("blue", 0.25)],
        (["red", np.float32(0.5)], ["#00f", 0.25]),
        [((1, 0, 0), 0.5), (np.uint8([0, 0, 255]), 0.25)],
        [(1, 0, 0, 0.5), ((0, 0, 1), 0.25)],
        list(zip(np.array(["red", "blue"]), np.array([0.5, 0.25]), strict=True)),
        np.array([("red", 0.5), ("blue", 0.25)], object),
    ],
)
def test_colours_with_alphas_serve_wherever_many_colours_go(world, colors):
    expected, places = [[1, 0, 0, 0.5], [0, 0, 1, 0.25]], np.eye(2, 3)
    assert eg.Mesh(places, colors=colors).colors.tolist() == expected
    assert eg.Instances(places, colors=colors).colors.tolist() == expected
    lines = eg.DebugLines().line(0, places, colors)
    assert lines.meshes()[0].colors[::2].tolist() == expected
    assert np.array_equal(eg.Palette(colors).colors, eg.Palette(expected).colors)
    assert np.array_equal(eg.Palette([colors] * 2).colors[7], eg.Palette(expected).colors)
    world.spawn_batch(2, eg.Tint.many(color=colors))
    with world.query(eg.Tint) as (tints,):
        assert tints.color.tolist() == expected
        tints.color = tuple(colors[1])
        assert tints.color.tolist() == [expected[1]] * 2


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ([("red", 0.5), ("blue", 2)], "alpha"),
        ([("red", 0.5), ("bleu", 1)], "'blue'"),
        ([("red", 0.5), ["red", "blue"]], "one length"),
        ([("red", 0.5), (1, 0)], "r, g, b"),
    ],
)
def test_one_bad_colour_among_many_is_refused(bad, words):
    with refused(ValueError, words):
        eg.Tint.many(color=bad)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
@pytest.mark.parametrize("numbers", [(2.0, 3.0), (2.0, 3.0, 4.0)])
def test_a_flat_array_is_one_scale_unless_it_has_a_number_for_each_row(world, count, numbers):
    each, flat = count == len(numbers), np.array(numbers)
    expected = [[n] * 3 for n in numbers] if each else [[*numbers, 1][:3]] * count
    assert eg.Instances(np.zeros((count, 3)), scales=flat).scales.tolist() == expected
    world.spawn_batch(count, eg.Transform.many(scale=flat))
    with world.query(eg.Transform) as (transforms,):
        assert transforms.scale.tolist() == expected
        transforms.scale = 9
        transforms.scale = flat
        assert transforms.scale.tolist() == expected


def test_a_vector_with_an_array_of_them_gives_an_array():
    vector, rows = eg.Vec3(1, 2, 4), np.array([(1, 1, 1), (2, 4, 8)])
    assert (vector + rows).tolist() == (rows + vector).tolist() == [[2, 3, 5], [3, 6, 12]]
    assert (vector - rows).tolist() == [[0, 1, 3], [-1, -2, -4]]
    assert (vector / rows).tolist() == [[1, 2, 4], [0.5, 0.5, 0.5]]
    assert (vector * rows[:, :1]).tolist() == [[1, 2, 4], [2, 4, 8]]
    assert type(vector + rows[0]) is eg.Vec3
