"""Axes, scale bars, orientation letters and titles, as each view draws them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from tests.pictures import built, rgb, shown
from tests.planar import box
from tests.refusal import refused
from tests.scaling.counting import assert_flat
from tests.support import assert_near, face_on, unlit

FAR = np.array([512_000, 5_412_000, 0])


def words(view):
    """Each text that the view's guides have, and where it is."""
    view.window.read()
    (hud,) = view.tile.view.views_2d.get()
    sketches = [one for own in hud.groups.get().variants.values() for one in dict(own)["sketches"]]
    return {word.text: word.at for _, sketch in sketches for word in sketch.words}


def test_ticks_lie_at_their_values_in_map_coordinates(make_app):
    app = make_app(size=(400, 200))
    app.view.camera = eg.Camera.orthographic(200)
    app.view.look_at(FAR + np.array([0, 0, 5]), FAR)
    app.world.spawn(eg.Mesh.quad((250, 110)), eg.Transform(FAR), unlit("black"))
    app.world.spawn(axes := eg.Axes(titles=("East", "North", "Up")))
    ink = shown(app.window)
    assert_near(np.flatnonzero(ink[157]), [100, 200, 300])
    assert_near(np.flatnonzero(ink[:150, 72]), [50, 100, 149])
    assert ink[154:156, 76:324].any(axis=0).all()
    found = words(app.view)
    assert {"East", "North", "5412000"} <= found.keys()
    assert "Up" not in found
    assert_near([found["511900"].x, found["512100"].x], [100, 300], 0.01)
    axes.format, axes.box = "{:,.0f}", FAR + np.outer((-1, 1), (130, 60, 0))
    assert_near(words(app.view)["512,000"].x, 200, 0.01)
    assert not built(app)


def test_in_perspective_axes_keep_outside_their_box_and_inside_the_view(make_app):
    app = make_app(size=(360, 260))
    cube = app.world.spawn(eg.Mesh.cube((40, 20, 30)), unlit("red"))
    axes = app.world.spawn(eg.Axes())
    ink = rgb(app.window)[..., 2] > 0
    assert {"x", "y", "z"} <= words(app.view).keys()
    assert min(*box(ink)[:2], 360 - box(ink)[2], 260 - box(ink)[3]) > 0
    app.world.add(axes, eg.Hidden())
    solid = app.window.read("entity") == cube
    for shift in [(2, 2), (2, -2), (-2, 2), (-2, -2)]:
        solid = solid & np.roll(solid, shift, (0, 1))
    assert solid.sum() > 3000
    assert not ink[solid].any()


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_scale_bar_is_as_long_as_it_says(make_app, ratio):
    app = make_app(size=(200, 100), pixel_ratio=ratio)
    face_on(app.view, 50)
    app.world.spawn(bar := eg.ScaleBar("mm"), place := eg.Transform((7, 7, 7)))

    def length():
        ink = shown(app.window)
        return ink[box(ink)[3] - 1].sum() / ratio - 1, *words(app.view)

    assert length() == (40, "20 mm")
    app.view.camera.height = 0.25
    assert length() == (40, "0.1 mm")
    bar.length, place.scale = 0.1, 2
    assert length() == (80, "0.1 mm")
    app.view.camera, place.scale, bar.length = eg.Camera(90), 1, 3
    app.world.spawn(eg.Mesh.cube(0.1), unlit("black"))
    assert length() == (30, "3 mm")  # At a depth of 5, a unit is 10 pixels.


def test_a_scale_bar_far_longer_than_the_view_starts_at_its_corner(make_app):
    app = make_app(size=(200, 100))
    face_on(app.view, 50)
    app.world.spawn(eg.ScaleBar(length=50_000))
    left, _, right, bottom = box(shown(app.window))
    assert_near([left, right, bottom], [13, 200, 87], 1)


def test_fit_leaves_room_for_a_scale_bar(make_app):
    app = make_app(size=(200, 100))
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), unlit("red"))
    app.world.spawn(eg.ScaleBar("mm"))
    app.view.fit(margin=0)
    red, _, blue = rgb(app.window).transpose(2, 0, 1)
    assert box((red == 255) & (blue == 0))[3] <= box(blue > 0)[1]


def test_letters_are_where_their_axes_point(make_app):
    app = make_app(size=(100, 100), up="z")
    app.world.spawn(eg.OrientationLetters(), place := eg.Transform())

    def sides():
        found = words(app.view)
        orders = (sorted(found, key=lambda letter: found[letter][axis]) for axis in (0, 1))
        return "".join(order[0] + order[-1] for order in orders), len(found)

    app.view.look_at((-1, 0, 0))
    assert sides() == ("APIS", 4)
    assert shown(app.window)[40:60, :18].any()
    assert not shown(app.window)[25:75, 25:75].any()
    app.view.look_at((0, 0, 1), up=(0, 1, 0))
    assert sides() == ("LRPA", 4)
    place.scale = (-1, 1, 1)
    assert sides() == ("RLPA", 4)


def test_a_title_is_its_own_views_alone_and_suits_the_background(make_app):
    app, plain = make_app(size=(128, 64)), make_app()
    left, right = app.window.grid(1, 2)
    right.title = "Hi"
    plain.world.spawn(eg.Text("Hi", 16, offset=(0, -4)), eg.Hud("top"))
    assert not shown(app.window)[:, :64].any()
    assert_near(rgb(app.window)[:, 64:], rgb(plain.window))
    right.background = "white"
    assert rgb(app.window)[:24, 64:].min() < 30
    right.title = eg.Title("Hi", text_color="red")
    assert rgb(app.window)[:, 64:, 0].min() == 255 > rgb(app.window)[:, 64:, 1].min()
    assert (left.title, right.title) == ("", "Hi")
    app.world.add(right.entity, eg.ScaleBar(length=1))
    before, snapshot = rgb(app.window), app.world.snapshot()
    right.title = None
    assert rgb(app.window)[:24, 64:].min() == 255
    app.world.restore(snapshot)
    assert_array_equal(rgb(app.window), before)


def test_axes_run_no_python_for_each_entity_in_their_box(make_app):
    def scene(app, count):
        app.world.spawn_batch(count, eg.Mesh.cube(), eg.Transform())
        app.world.spawn(eg.Axes())

        def frame(number):
            app.view.look_at((2, 2, 3 + number / 100))
            app.step()

        return frame

    assert_flat(make_app, scene, few=100)


def test_bad_guides_are_refused(world):
    for match, make in [
        ("three texts", lambda: eg.Axes(titles=["x"])),
        ("write a number", lambda: eg.Axes(format="{} {}")),
        ("RLAPSI", lambda: eg.OrientationLetters("RAS")),
        ("entity of its own", lambda: world.spawn(eg.Mesh.cube(), eg.Axes())),
    ]:
        with refused(ValueError, match):
            make()


@pytest.mark.parametrize("camera", [eg.Camera, lambda: eg.Camera.orthographic(1)])
@pytest.mark.parametrize("corner", [0, 1e6])
def test_fit_leaves_axes_the_room_that_their_numbers_take(make_app, camera, corner):
    app = make_app(size=(230, 400))
    app.world.spawn(eg.Transform((corner,) * 3), eg.Mesh.cube(4), unlit("red"))
    app.world.spawn(eg.Axes())
    app.view.camera = camera()
    app.view.look_at(np.add((1, 1, 6), corner), (corner,) * 3)
    app.view.fit(margin=0)
    left, _, right, _ = box(shown(app.window))
    assert 0 < left < 20
    assert 210 < right < 230
