"""Instances, their boxes and their visible fractions."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.formats.model import Node
from tests.interrupts import entries
from tests.support import face_on, gl_error, unchecked, unlit


@pytest.fixture
def app(make_app):
    """Ten pixels to a unit."""
    app = make_app(size=(60, 40))
    face_on(app.view, 4)
    return app


def quad(x, y, z=0.0):
    return eg.Transform((x, y, z)), eg.Mesh.quad(), unlit()


def pair():
    return eg.Model("pair", Node(children=(Node(quad(0, 0)), Node(quad(0.5, 0, 0.1)))))


def test_a_model_is_one_object_and_each_row_another(app):
    world, model = app.world, pair()
    first = model.spawn(world, eg.Transform((-2, 1, 0)), eg.ClassLabel(7))
    held = model.spawn(world, eg.Parent(first), eg.Transform((0, -2, 0)))
    plain = world.spawn(eg.Parent(world.spawn()), *quad(-1, 1, 1))
    rows = eg.Instances([(0, 0, 0), (0.3, 0, 1), (0.3, 0, -1), (0, 2, 0), (90, 0, 0)])
    pile = world.spawn(*quad(1, -1), rows, eg.ClassLabel(2))
    other = world.spawn(*quad(2.8, 1), eg.Instances([(0, 0, 0)]))
    found = app.window.annotations()
    assert found == [
        eg.Annotation(first, first, None, 7, (5, 5, 10, 10), 100, (5, 5, 15, 10), 100 / 150),
        eg.Annotation(held, held, None, 7, (5, 25, 15, 10), 150, (5, 25, 15, 10), 1),
        eg.Annotation(plain, plain, None, 0, (15, 5, 10, 10), 100, (15, 5, 10, 10), 1),
        eg.Annotation(2**31, pile, 0, 2, (35, 25, 3, 10), 30, (35, 25, 10, 10), 0.3),
        eg.Annotation(2**31 + 1, pile, 1, 2, (38, 25, 10, 10), 100, (38, 25, 10, 10), 1),
        eg.Annotation(2**31 + 3, pile, 3, 2, (35, 5, 10, 10), 100, (35, 5, 10, 10), 1),
        eg.Annotation(2**31 + 5, other, 0, 0, (53, 5, 7, 10), 70, (53, 5, 7, 10), 1),
    ]
    expected = np.zeros((40, 60), np.uint32)
    for one in found:
        x, y, width, height = one.box
        expected[y : y + height, x : x + width] = one.instance
    np.testing.assert_array_equal(app.window.read("instance"), expected, strict=True)
    world.remove(held, eg.InstanceRoot)
    assert app.window.read("instance")[30, 10] == first
    assert gl_error(app) == "GL_NO_ERROR"


@pytest.mark.parametrize("distortion", [None, (-0.3, 0.1, 0, 0)])
def test_fractions_are_those_of_each_object_drawn_alone(app, distortion):
    world, rng = app.world, np.random.default_rng(1)
    places = rng.uniform(-1, 1, (6, 3))
    things = [world.spawn(eg.Transform(one, 90 * one), eg.Mesh.cube(), unlit()) for one in places]
    sensors = app.add_sensors(8, size=(32, 32))
    for angle, view in enumerate(sensors.views):
        view.look_at((4 * np.sin(angle), 1, 4 * np.cos(angle)))
        view.camera.distortion = distortion
    found, shown = sensors.annotations(), sensors.read("instance")
    assert min(one.visible for own in found for one in own) < 0.3
    unchecked(app)
    for thing in things:
        world.add(thing, eg.Hidden())
    for thing in things:
        world.remove(thing, eg.Hidden)
        for own, among, alone in zip(found, shown, sensors.read("instance"), strict=True):
            area = (among == thing).sum()
            expected = [area / (alone == thing).sum()] if area else []
            assert [one.visible for one in own if one.entity == thing] == pytest.approx(expected)
        world.add(thing, eg.Hidden())


def test_views_count_from_the_window_and_an_interrupt_harms_nothing(app):
    unchecked(app).world.spawn(*quad(0, 0))
    face_on(app.window.add_view((0.5, 0, 0.5, 1)), 4)
    boxes, picture = [(25, 15, 5, 10), (40, 15, 10, 10)], app.window.read()
    assert [one.box for one in app.window.annotations()] == boxes
    for stop in np.linspace(1, len(entries(app.window.annotations)) - 1, 12, dtype=int):
        entries(app.window.annotations, stop_at=stop)
        assert [one.box for one in app.window.annotations()] == boxes
        np.testing.assert_array_equal(app.window.read(), picture)


def test_a_copy_of_a_model_is_edited_on_its_own(app):
    material, mesh = unlit("red"), eg.Mesh.quad()
    parts = [Node((eg.Transform((0, y, 0)), mesh, material)) for y in (-1, 1)]
    model = eg.Model("two", Node(children=tuple(parts)))
    copy = model.copy()
    (own_material,), (own_mesh,) = copy.materials, copy.meshes
    assert np.shares_memory(own_mesh.positions, mesh.positions)
    own_material.color, own_mesh.positions = "blue", mesh.positions * 0.4
    for x, one in ((-1, model), (1, copy)):
        one.spawn(app.world, eg.Transform((x, 0, 0)))
    assert app.window.read()[10, [20, 40], :3].tolist() == [[255, 0, 0], [0, 0, 255]]
    assert [one.area for one in app.window.annotations()] == [200, 32]


@pytest.mark.parametrize("distortion", [None, (-0.3, 0.1, 0, 0)])
def test_labels_and_the_hud_are_picked_but_are_no_objects_and_hide_none(app, distortion):
    world, window = app.world, app.window
    app.view.camera = eg.Camera(50, distortion=distortion)
    world.spawn(*quad(0, 0), eg.ClassLabel(3))
    world.spawn(eg.Transform((-20, 0)), eg.Rectangle(6))
    before = window.annotations(), window.read("instance"), window.read("label")
    assert len(before[0]) == 2
    tag = world.spawn(eg.Transform((0, 0, 1)), eg.Label(), eg.Rectangle(4))
    bar = world.spawn(eg.Hud("top"), eg.Rectangle((60, 34)))
    assert window.annotations() == before[0]
    np.testing.assert_array_equal([window.read("instance"), window.read("label")], before[1:])
    assert [window.pick(30, y).entity for y in (20, 16)] == [tag, bar]
    assert window.read("entity")[[20, 16], 30].tolist() == [tag, bar]


def test_a_volume_is_where_it_is_half_opaque_whatever_is_behind_it(app):
    world, window = app.world, app.window
    voxels = np.ones((2, 2, 8))
    voxels[0, :, 1:] = 0  # So the left half stops 0.2 of the light, and the right 1 - 0.8 ** 8.
    volume = eg.Volume(voxels, palette=eg.Palette("gray", (0, 1)), filter="nearest")
    smoke = world.spawn(eg.Transform((-0.5, -0.5, -2), scale=(1, 1, 0.1)), volume, eg.ClassLabel(5))
    assert window.pick(25, 20).entity == smoke
    assert window.pick(25, 20).face == window.pick(35, 20).face
    for _ in range(2):
        box = (30, 10, 10, 20)
        assert window.annotations()[0] == eg.Annotation(smoke, smoke, None, 5, box, 200, box, 1)
        assert (window.read("instance") == smoke).sum() == (window.read("label") == 5).sum() == 200
        world.spawn(eg.Transform((0, 0, -3)), eg.Mesh.quad(9), unlit())
