"""Widgets among the other parts of a game: bulk queries, physics, and an inventory's gamepad."""

import numpy as np
import pytest

import ecsgl as eg
from tests.planar import box, solid
from tests.plugins.test_widgets import menu, step, tap
from tests.scaling.counting import assert_flat
from tests.support import unchecked


@pytest.fixture
def app(make_app):
    return unchecked(make_app(size=(200, 200)))


def test_a_bulk_write_does_not_reach_the_parts_of_widgets(app):
    world = app.world
    root, own = menu(world, eg.Button("Go"), eg.Slider(0.5, size=(90, 0)))
    before = app.window.read()
    assert list(world) == [root, *own]
    assert world.children(root) == own
    for cls in (eg.Tint, eg.Text, eg.Rectangle, eg.Unsaved):
        assert not len(world.query(cls))
    with world.query(eg.Transform) as (transforms,):
        transforms.x += 30
    assert (app.window.read() == before).all()


def test_a_health_bar_is_no_part_of_a_fitted_collider(app):
    hero = app.world.spawn(eg.Rectangle((10, 10)), eg.Collider())
    app.world.spawn(eg.ProgressBar(1, size=(40, 4)), eg.Transform((0, 20)), eg.Parent(hero))
    step(app), step(app)
    assert app.physics.raycast((0, 50), (0, -1)).position[1] == pytest.approx(5, abs=0.01)


def test_the_focus_passes_on_from_an_item_that_is_used_up(app):
    world, buttons = app.world, [eg.Button(name) for name in "abcd"]
    root, own = menu(world, *buttons)
    other = eg.Button("elsewhere")
    menu(world, other)

    def focus():
        step(app)
        return [one.text for _, (one,) in world.query(eg.Button) if one.focused]

    buttons[1].focused, buttons[1].on_click = True, lambda: world.despawn(own[1])
    tap(app, "pad_a")
    assert focus() == ["c"]
    buttons[2].disabled = True
    assert focus() == ["d"]
    world.despawn(own[3])
    assert focus() == ["a"]
    world.despawn(root)
    assert focus() == []


def test_scrolled_content_stays_within_the_frame_of_a_nine_slice_panel(app):
    frame = eg.Theme(panel_image=eg.Texture(solid((0, 0, 255), 30, 30)), border=(2, 6, 10, 12))
    stack = eg.Stack(size=(100, 100), scroll=100)
    _, (item,) = menu(app.world, eg.Rectangle((20, 400)), stack=stack, on=[eg.Hud(), frame])
    app.world.add(item, eg.Tint("red"))
    picture = app.window.read()
    assert box(picture[..., 0] == 255) == (90, 56, 110, 138)
    assert (picture[50:150, 140:150, :3] == (0, 0, 255)).all()  # Nor does its bar cover that.


def test_the_icons_of_a_list_line_up_whatever_stands_beside_them(app):
    world = app.world
    _, rows = menu(world, eg.Stack("row"), eg.Stack("row"))
    icons = [world.spawn(eg.Circle(5), eg.Parent(row)) for row in rows]
    for row, name in zip(rows, ("Axe", "Potion of healing"), strict=True):
        world.spawn(eg.Button(name), eg.Parent(row))
    step(app)
    assert np.ptp(world.matrix(icons)[:, 0, 3]) == 0


def test_a_format_in_the_style_of_printf_is_refused():
    with pytest.raises(ValueError, match=r"must be like .*'%.2f'"):
        eg.Slider(format="%.2f")


def test_two_widgets_on_one_entity_are_refused_until_one_goes(app):
    both = app.world.spawn(eg.Stack(), eg.Button("Go"))
    with pytest.raises(eg.EcsglError, match=rf"a Stack and a Button.*Parent\({both}\)"):
        step(app)
    app.world.remove(both, eg.Stack)
    step(app)


def test_scrolling_runs_no_python_for_each_row(make_app):
    def scene(app, count):
        menu = app.world.spawn(stack := eg.Stack(size=(50, 60)), eg.Theme(gap=2), eg.Hud())
        last = [app.world.spawn(eg.Rectangle(8), eg.Parent(menu)) for _ in range(count)][-1]
        app.step()
        place = app.world.get(last, eg.Transform)
        start = place.y

        def frame(number):
            stack.scroll = 10 * number
            app.step()
            assert place.y == start + 10 * number

        return frame

    assert_flat(make_app, scene, few=20)


def test_scroll_says_how_far_a_stack_has_scrolled(app):
    stack = eg.Stack(size=(100, 100), gap=0, panel=False, scroll=1e9)
    _, rows = menu(app.world, *(eg.Rectangle((20, 80)) for _ in range(3)), stack=stack)
    step(app), step(app)
    assert stack.scroll == 140
    app.world.despawn(rows[1:])
    step(app)
    assert stack.scroll == 0


def test_a_stack_with_a_label_is_refused_until_that_goes(app):
    root, _ = menu(app.world, eg.Button("Go"), on=[eg.Label()])
    with pytest.raises(eg.EcsglError, match=rf"Stack of entity {root} is under a Label"):
        step(app)
    app.world.remove(root, eg.Label)
    step(app)


@pytest.mark.parametrize("kind", [eg.Button, eg.Toggle, eg.Slider, eg.Caption])
def test_long_text_ends_within_its_widget(app, kind):
    stack = eg.Stack(size=(120, 0), panel=False)
    menu(app.world, kind(text="A very long caption indeed, and more"), stack=stack)
    ink = app.window.read()[..., 0] > 150
    left, _, right, _ = box(ink)
    assert 40 <= left < 55
    assert 130 < right <= 160


def test_an_assigned_focus_is_the_only_one_in_its_menu_and_is_scrolled_to(app):
    stack = eg.Stack(size=(100, 100), gap=0, panel=False)
    buttons = [eg.Button("", size=(0, 40), focused=at == 1) for at in range(10)]
    menu(app.world, *buttons, stack=stack)
    menu(app.world, other := eg.Button("", focused=True))
    step(app)
    buttons[9].focused = True
    step(app)
    assert (stack.scroll, buttons[1].focused, other.focused) == (300, False, True)
    stack.scroll = 20
    step(app)
    snapshot = app.world.snapshot()
    buttons[0].focused = True
    step(app)
    assert stack.scroll == 0
    app.world.restore(snapshot)
    step(app)
    assert (stack.scroll, buttons[9].focused) == (20, True)


def test_a_child_may_become_the_parent_of_its_parent_within_a_step(app):
    outer, (inner,) = menu(app.world, eg.Stack(size=(40, 40)))
    step(app)
    app.world.remove(inner, eg.Parent)
    app.world.add(outer, eg.Parent(inner))
    step(app)
    assert app.world.children(inner) == [outer]
