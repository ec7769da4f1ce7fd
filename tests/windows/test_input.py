"""Injected keys and mouse, as systems see them."""

import pytest

import ecsgl as eg
from tests.refusal import refused


def states(app, key):
    app.step()
    return app.input.pressed(key), app.input.held(key), app.input.released(key)


def test_a_key_is_pressed_for_one_step_held_and_released_for_one(app):
    app.input.press("left_shift")
    assert states(app, "shift") == (True, True, False)
    assert states(app, "shift") == (False, True, False)
    app.input.release("shift")
    assert states(app, "shift") == (False, False, True)
    assert states(app, "shift") == (False, False, False)


@pytest.mark.parametrize("dt", [1 / 240, 1 / 10])
def test_a_short_tap_is_seen_by_one_step_and_one_fixed_tick(app, dt):
    steps, ticks = [], []
    app.system(lambda world, dt: steps.append(app.input.pressed("space")))
    app.system(lambda world, dt: ticks.append(app.input.pressed("space")), fixed=True)
    app.input.press("space")
    app.input.release("space")
    for _ in range(8):
        app.step(dt)
    assert (sum(steps), sum(ticks)) == (1, 1)


def test_the_mouse_has_a_position_and_each_steps_motion(app):
    app.input.move(5, 5)
    app.step()
    app.input.move(8, 1)
    app.step()
    assert (app.input.mouse, app.input.mouse_delta) == ((8, 1), (3, -4))
    app.step()
    assert app.input.mouse_delta == (0, 0)


def test_a_drag_may_outlast_its_window(app):
    second = app.add_window()
    app.input.move(5, 5, second)
    app.input.press("mouse_left")
    app.input.move(9, 9)
    second.close()
    app.input.move(20, 20)
    assert states(app, "mouse_left")[0]


def test_a_misspelt_key_is_refused_with_the_right_name(app):
    with pytest.raises(eg.EcsglError, match="space"):
        app.input.held("spcae")


def test_injected_input_refuses_what_is_no_window(app):
    with refused(TypeError, "must be a Window"):
        app.input.move(1, 2, app.view)
    with refused(TypeError, "must be a Window"):
        app.input.drop("a.obj", window=app.view)
    assert (app.input.window, app.input.mouse) == (app.window, (0, 0))


def test_dropped_files_reach_a_handler_once(app, tmp_path):
    drops = []
    app.world.on(eg.FilesDropped, drops.append)
    app.input.drop(tmp_path / "a.obj", str(tmp_path))
    app.step()
    app.step()
    assert drops == [eg.FilesDropped(app.window, (tmp_path / "a.obj", tmp_path))]


def test_typed_text_is_seen_by_one_step_and_presses_no_key(app):
    app.input.type("añ")
    app.input.type("😀")
    app.step()
    assert (app.input.text, app.input.pressed("a")) == ("añ😀", False)
    app.step()
    assert app.input.text == ""


def test_a_captured_mouse_gives_motion_but_stays_put_until_escape(app):
    input, clicks = app.input, []
    app.world.spawn(eg.Mesh.cube())
    app.world.on(eg.Clicked, clicks.append)
    input.move(10, 20)
    app.step()
    pose = app.view.transform.position
    input.captured = True
    input.press("mouse_left")
    input.move_by(500, 0)
    input.move_by(500, -3)
    input.release("mouse_left")
    app.step()
    assert (input.mouse, input.mouse_delta) == ((10, 20), (1000, -3))
    assert (input.pressed("mouse_left"), clicks, app.view.transform.position) == (True, [], pose)
    input.press("escape")
    input.move(11, 20)
    app.step()
    assert (input.captured, input.mouse, input.mouse_delta) == (False, (11, 20), (1, 0))


def test_closing_its_window_frees_a_captured_mouse(app):
    app.add_window()
    app.input.captured = True
    app.window.close()
    assert not app.input.captured


def test_the_way_to_the_click_that_captures_the_mouse_turns_no_camera(app):
    app.view.look_at((0, 0, 5))
    app.world.add(app.view.entity, eg.Fly())
    app.system(lambda world, dt: setattr(app.input, "captured", True), order=-1)
    app.input.move(40, 30)
    app.step()
    assert app.view.transform.forward == pytest.approx((0, 0, -1))
