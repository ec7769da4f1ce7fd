"""Widgets, driven by injected input and by a real mouse and keyboard."""

import pickle
import random

import numpy as np
import pytest

import ecsgl as eg
from tests.interrupts import entries
from tests.planar import box, solid
from tests.scaling.counting import assert_flat
from tests.support import assert_near, face_on, unchecked
from tests.windows.test_desktop import open_app, step_until, use, xdotool  # noqa: F401

RED, BLUE = eg.Texture(solid((255, 0, 0), 20, 10)), eg.Texture(solid((0, 0, 255), 10, 20))


@pytest.fixture
def app(make_app):
    """One test below has the checking mode, which would compile each program twice."""
    return unchecked(make_app(size=(200, 200)))


def menu(world, *items, stack=None, on=None):
    root = world.spawn(stack or eg.Stack(), *(on or [eg.Hud()]))
    return root, [world.spawn(item, eg.Parent(root)) for item in items]


def step(app):
    app.step(render=False)


def tap(app, *keys):
    """Each is a key, or several joined by "+"."""
    for chord in keys:
        for act in (app.input.press, app.input.release):
            for key in chord.split("+"):
                act(key)
    step(app)


def click(app, x, y):
    app.input.move(x, y)
    tap(app, "mouse_left")


def test_a_button_shows_its_states_and_keeps_its_click_from_the_game(app):
    calls, input, theme = [], app.input, eg.Theme(control="#202020", accent="lime", text="white")
    button = eg.Button("", lambda: calls.append("click"), size=(60, 40))
    app.world.spawn(button, theme, eg.Hud())
    app.world.on(eg.Clicked, lambda click: calls.append("world"))
    app.system(lambda world, dt: input.pressed("mouse_left") and calls.append("tick"), fixed=True)
    face_on(app.view)
    app.view.orbit = True

    def face():
        app.step()
        return app.window.read()[100, 100, :3]

    assert box(app.window.read()[..., 0] > 0) == (70, 80, 130, 120)  # With no step.
    input.move(100, 100)
    assert_near(face(), 32 + 0.12 * 223)
    assert (button.hovered, input.over_ui) == (True, True)
    input.press("mouse_left")
    assert_near(face(), (0, 255, 0))
    input.move(10, 10), input.release("mouse_left")  # It slid off.
    assert_near(face(), 32)
    assert (calls, input.over_ui, app.view.transform.position) == ([], False, (0, 0, 5))
    click(app, 100, 100), tap(app, "space")
    assert input.pressed("space")
    button.disabled = True
    click(app, 100, 100)
    assert_near(face(), 0.4 * 32)
    click(app, 10, 10)
    assert calls == ["click", "tick", "world"]


@pytest.mark.parametrize("space", ["world", "hud", "label", "scaled", "parallax"])
def test_the_mouse_finds_a_widget_wherever_it_is_drawn(make_app, space):
    app = unchecked(make_app(size=(100, 100), pixel_ratio=2))
    face_on(app.view)
    app.view.camera2d = eg.Camera2D((10, 5), zoom=1.5, rotation=90)
    app.view.resolution = (50, 40) if space == "scaled" else None
    places = {"world": [], "label": [eg.Label((5, -9))], "parallax": [eg.Parallax((0.5, -1))]}
    place = places.get(space, [eg.Hud("top_left")])
    moved = eg.Transform((0.5, 0.2) if space == "label" else (8, -6))
    toggle = eg.Button("", size=(20, 10), anchor="top_left")
    app.world.spawn(toggle, eg.Theme(radius=0), moved, *place)
    left, top, right, bottom = np.array(box(app.window.read()[..., 2] > 40)) / 2
    for margin, inside in ((1, True), (-1, False)):
        for at in (
            (left + margin, top + 2),
            (right - 2, bottom - margin),
            (right - margin, top + 2),
        ):
            app.input.move(*at), step(app)
            assert app.input.over_ui == toggle.hovered == inside


@pytest.mark.parametrize(("offset", "front"), [(0, 0), (-20, 1), (None, 1)])
def test_the_mouse_finds_the_widget_that_sorting_by_y_puts_in_front(app, offset, front):
    buttons = [eg.Button("", size=(40, 40), color=color) for color in ("red", "lime")]
    for button, y, own in zip(buttons, (-5, 5), (0, offset), strict=True):
        walker = app.world.spawn(eg.Transform((0, y)), *([] if own is None else [eg.YSort(own)]))
        app.world.spawn(eg.Parent(walker), eg.Transform((0, 0, y / 5 * (own == 0))), button)
    assert app.window.read()[100, 100, :3].argmax() == front
    app.input.move(100, 100), step(app)
    assert [button.hovered for button in buttons] == [front == 0, front == 1]


def test_hidden_widgets_and_those_under_a_panel_or_a_handler_take_nothing(app):
    world, (under, over) = app.world, (eg.Toggle(), eg.Toggle())
    menu(world, under)
    top, _ = menu(world, over)
    click(app, 100, 100)
    world.add(top, eg.Hidden())
    assert (under.value, over.value) == (False, True)
    click(app, 100, 100)
    assert (under.value, over.value, under.hovered) == (True, True, True)
    app.input.add_handler(lambda events: True, order=1), step(app)
    assert not under.hovered


def test_a_slider_follows_a_drag_beyond_its_ends_during_a_pause(app):
    seen, app.clock.paused = [], True
    slider = eg.Slider(0, (0, 1), step=0.1, size=(118, 20), on_change=seen.append)
    app.world.spawn(slider, eg.Hud())  # Its knob is 18 wide, and so travels from 50 to 150.
    app.input.move(81, 100), app.input.press("mouse_left"), app.input.move(199, 5), step(app)
    assert (app.input.over_ui, slider.pressed) == (True, True)
    app.input.release("mouse_left"), app.input.move(100, 100), tap(app, "down", "left")
    slider.value = 0.2
    step(app)
    assert seen == [0.3, 1, 0.9]


def test_stacks_place_rows_columns_and_grids_by_their_content(app):
    stack = eg.Stack(gap=4, padding=6, align="start", color="lime")
    _, (first, _, _) = menu(app.world, eg.Sprite(RED), eg.Sprite(BLUE), eg.Sprite(RED), stack=stack)

    def boxes():
        picture = app.window.read()
        return [box(picture[..., channel] > 200) for channel in (1, 2)]

    assert boxes() == [(84, 70, 116, 130), (90, 90, 100, 110)]
    stack.direction = "row"
    assert boxes() == [(65, 84, 135, 116), (95, 90, 105, 110)]
    stack.columns = 2
    assert boxes() == [(77, 77, 123, 123), (107, 83, 117, 103)]
    app.world.get(first, eg.Sprite).size = 30, 0
    assert boxes() == [(72, 77, 128, 123), (112, 83, 122, 103)]
    app.world.add(first, eg.Hidden())
    assert boxes() == [(77, 84, 123, 116), (83, 90, 93, 110)]


def test_a_long_stack_scrolls_by_wheel_bar_and_focus_and_hides_the_rest(app):
    stack, buttons = eg.Stack(size=(100, 100), gap=0, panel=False), []
    buttons += [eg.Button("", size=(0, 40)) for _ in range(10)]
    menu(app.world, *buttons, stack=stack)
    assert box(app.window.read()[..., 2] > 0)[1::2] == (50, 150)
    app.input.move(100, 160), step(app)
    assert not app.input.over_ui
    app.input.move(100, 60), app.input.scroll_by(-1), step(app)
    assert (stack.scroll, buttons[1].hovered, app.input.scroll) == (51, True, 0)
    click(app, 145, 149)
    assert stack.scroll == 300
    tap(app, "tab")
    assert stack.scroll == 0
    tap(app, "up")
    assert (stack.scroll, buttons[-1].focused) == (300, True)
    stack.size, stack.scroll = (100, 0), 0  # It still keeps inside the view.
    assert box(app.window.read()[..., 2] > 0)[1::2] == (16, 184)


def test_keys_and_a_gamepad_move_the_focus_and_leave_a_running_game_alone(app):
    toggles = [eg.Toggle() for _ in range(6)]
    root, _ = menu(app.world, *toggles, stack=eg.Stack(columns=2))
    toggles[2].disabled = True

    def after(*keys):
        tap(app, *keys)
        return [at for at, one in enumerate(toggles) if one.focused], app.input.pressed(
            keys[-1].split("+")[-1]
        )

    assert after("down") == ([], True)
    assert after("tab", "pad_down") == ([4], False)
    assert after("right", "up", "shift+tab", "pad_a") == ([1], False)
    assert after("w") == ([1], True)
    app.input.set_axis("left_y", -1)
    assert (after("enter"), app.input.axis("left_y")) == (([3], False), 0)
    assert [at for at, one in enumerate(toggles) if one.value] == [1, 3]
    assert after("escape") == ([], True)
    toggles[5].focused = True
    app.world.add(root, eg.Hidden())
    assert after("space") == ([5], True)


def test_a_text_field_edits_selects_and_uses_the_clipboard(app):
    sent, input = [], app.input
    field = eg.TextField("one two", size=(180, 40), max_length=16, on_submit=sent.append)
    app.world.spawn(field, eg.Hud())
    click(app, 180, 100)
    for keys, typed, text in [
        (["left", "left"], "X", "one tXwo"),
        (["backspace", "ctrl+backspace", "delete"], "", "one o"),
        (["home", "ctrl+shift+right", "ctrl+x", "end", "ctrl+v", "ctrl+v"], "", " ooneone"),
        (["ctrl+a"], "e\u0301\nb", "e\u0301 b"),
        (["home", "delete"], "x" * 20, "x" * 14 + " b"),
    ]:
        tap(app, *keys), input.type(typed), step(app)
        assert (field.text, input.text) == (text, "")
    input.press("backspace")
    for _ in range(5):
        app.step(0.11, render=False)
    input.release("backspace"), tap(app, "enter")
    assert sent == ["x" * 11 + " b"]
    field.text = "iiii WWWW"
    input.move(22 + eg.Text("iiii ", 17).extent.x, 100), input.press("mouse_left")
    input.move(0, 0), input.release("mouse_left"), tap(app, "ctrl+c", "escape", "a")
    assert (input.clipboard, field.focused, input.pressed("a")) == ("iiii ", False, True)


def test_carets_lie_between_graphemes_and_follow_the_direction_of_reading():
    assert list(eg.Text("ae\u0301b").carets) == [0, 1, 3, 4]
    assert eg.Text("Hi ").carets[3] == pytest.approx(eg.Text("Hi ").extent.x)
    places = eg.Text("\u202eab").carets
    assert places[3] == 0 < places[2] < places[1]


def test_after_any_edits_the_picture_is_that_of_a_fresh_app(make_app):
    app, pick = make_app(size=(200, 200)), random.Random(1).choice
    world = app.world
    kinds = [lambda: eg.Button("Go"), eg.Toggle, eg.Slider, eg.Stack, lambda: eg.TextField("a")]
    kinds += [lambda: eg.Text("Hi"), lambda: eg.Caption("Yo"), lambda: eg.ProgressBar(0.4)]
    root, own = menu(world, *(kind() for kind in kinds), stack=(stack := eg.Stack()))
    world.spawn(theme := eg.Theme(text_size=8, padding=6, gap=2))

    def replace(entity):
        for cls in (
            eg.Button,
            eg.Toggle,
            eg.Slider,
            eg.Stack,
            eg.TextField,
            eg.Text,
            eg.Caption,
            eg.ProgressBar,
        ):
            if world.has(entity, cls):
                world.remove(entity, cls)
        world.add(entity, pick(kinds)())

    edits = [
        lambda: own.append(world.spawn(pick(kinds)(), eg.Parent(pick([root, *own])))),
        lambda: world.despawn(pick(own[4:])),
        lambda: world.add(pick(own), eg.Hidden()),
        lambda: world.add(pick(own[4:]), eg.Parent(pick([root, own[3]]))),
        lambda: replace(pick(own)),
        lambda: world.add(own[0], eg.Transform((9, 9), scale=0.9)),
        lambda: setattr(
            stack, *pick([("columns", 2), ("size", (0, 60)), ("size", 0), ("scroll", 9)])
        ),
        lambda: setattr(stack, "disabled", not stack.disabled),
        lambda: setattr(theme, *pick([("button_image", RED), ("radius", 0), ("text_size", 10)])),
        lambda: world.add(root, eg.Hud(pick(["center", (0.4, 0.6)]))),
    ]
    for edit in edits * 3:
        edit(), step(app)
        own[:] = filter(world.__contains__, own)
        if edit is edits[-1]:
            fresh = unchecked(make_app(pickle.loads(pickle.dumps(world)), size=(200, 200)))
            assert np.array_equal(app.window.read(), fresh.window.read())
            assert len(list(world)) == len(list(fresh.world))


def test_of_a_stacks_children_that_overlap_the_later_is_in_front_whenever_it_was_drawn(app):
    first, second = (eg.Button("", size=(40, 20), color=color) for color in ("red", "lime"))
    _, (entity, _) = menu(app.world, eg.Caption(""), second)
    step(app)
    app.world.remove(entity, eg.Caption)
    app.world.add(entity, first, eg.Transform(scale=(1, 4, 1)))
    app.input.move(100, 115), step(app)
    assert (app.window.read()[115, 100, :3].argmax(), second.hovered) == (1, True)


def test_a_layout_that_is_interrupted_is_made_again(app):
    root, _ = menu(app.world, eg.Slider(), eg.Text("a"))

    def change(stop_at=None):
        extra = app.world.spawn(eg.Button("New"), eg.Parent(root))
        seen = entries(app._schedule.lay_out, stop_at)
        found = app.window.read().tobytes(), len(list(app.world))
        app.world.despawn(extra), step(app)
        return len(seen), found

    step(app)
    count, expected = change()
    for stop_at in range(0, count, count // 20):
        assert change(stop_at)[1] == expected


def test_widgets_go_through_a_restore_and_an_unsaved_menu_is_left_alone(app):
    calls = []
    menu(app.world, eg.Button("a", lambda: calls.append(1)), on=[eg.Hud(), eg.Unsaved()])
    bar = app.world.spawn(eg.ProgressBar(0.3), eg.Transform((0, 80)))
    before, count, snapshot = app.window.read(), len(list(app.world)), app.world.snapshot()
    for spoil in (
        lambda: setattr(app.world.get(bar, eg.ProgressBar), "value", 1),
        lambda: app.world.despawn(bar),
    ):
        spoil(), step(app), app.world.restore(snapshot)
        assert np.array_equal(app.window.read(), before)
        assert len(list(app.world)) == count
    click(app, 100, 100)
    assert calls == [1]


def test_a_menu_keeps_its_order_when_a_save_takes_some_of_its_numbers(app, world):
    _, own = menu(app.world, *map(eg.Button, "ABC"), on=[eg.Hud(), eg.Unsaved()])
    world.despawn([one for one in world.spawn_batch(9, eg.Name("a")) if one != own[1]])
    before = app.window.read()
    assert own[1] in app.world.restore(world.snapshot())
    assert np.array_equal(app.window.read(), before)


def test_a_snapshot_from_before_a_layout_is_laid_out_when_restored(app):
    menu(app.world, eg.Button("a"), eg.Text("b"), stack=(stack := eg.Stack()))
    for stack.gap in (0, 30):
        snapshot, before = app.world.snapshot(), app.window.read()
        app.world.restore(snapshot)
        assert np.array_equal(app.window.read(), before)


def test_a_thousand_widgets_are_one_draw_and_untouched_draw_nothing(app):
    menu(app.world, *(eg.Button(str(i)) for i in range(1000)), stack=eg.Stack(columns=40))
    app.input.move(100, 100), app.step()
    assert app.stats.draw_calls == 1
    app.input.move_by(1, 0), app.step()
    assert (app.stats.draw_calls, app.stats.uploaded_bytes) == (0, 0)
    assert not app._expects_change()


@pytest.mark.parametrize("stacked", [False, True])
def test_a_hover_runs_no_python_for_the_other_widgets(make_app, stacked):
    def scene(app, count):
        buttons = [eg.Button("", size=20) for _ in range(count)]
        if stacked:
            menu(app.world, *buttons, stack=eg.Stack("row", gap=0, padding=0))
        for at, button in enumerate([] if stacked else buttons):
            app.world.spawn(button, eg.Transform((20 * at - 10, 0)))

        def frame(number):
            app.input.move(22 + 20 * (number % 2), 32), app.step()
            assert app.stats.draw_calls == 1

        return frame

    assert_flat(make_app, scene, few=20)


def test_a_real_mouse_and_keyboard_work_a_menu(open_app):  # noqa: F811
    app, sent = unchecked(open_app(size=(200, 100))), []
    field, button = eg.TextField(size=(180, 40)), eg.Button("OK", lambda: sent.append(field.text))
    menu(app.world, field, button, stack=eg.Stack(panel=False))
    use(app, 100, 25)
    xdotool("click", 1, "type", "Hey")
    xdotool("key", "BackSpace", "ctrl+a", "ctrl+c", "End", "ctrl+v", "Tab", "Return")
    step_until(app, lambda: sent == ["HeHe"])
    xdotool("mousemove_relative", 0, 50, "click", 1)
    step_until(app, lambda: len(sent) == 2)
    xdotool("mousemove", 0, 0)
    step_until(app, lambda: not (button.hovered or app.input.over_ui))


def test_nothing_is_hovered_before_the_mouse_has_moved(app):
    app.world.spawn(button := eg.Button("Go", anchor="center"), eg.Hud("top_left"))
    app.step()
    app.step()
    assert not button.hovered
    app.input.move(2, 2)
    app.step()
    assert button.hovered
