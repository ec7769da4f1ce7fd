"""Panels and the inspector, driven by injected input and by a real mouse and keyboard."""

import enum
import gc
import runpy
from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated, Literal

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.plugins.panels import board, context, plugin
from ecsgl.plugins.panels.fields import _euler
from ecsgl.plugins.panels.plots import Curve
from ecsgl.plugins.panels.tree import EntityTree
from ecsgl.toolkit import Tracked, checks
from tests.ecs.test_schema import samples  # noqa: F401
from tests.interrupts import entries
from tests.scaling.counting import assert_flat
from tests.support import ROOT, assert_near, face_on, unchecked, unlit
from tests.windows.test_desktop import assert_on_screen, open_app, step_until, use, xdotool  # noqa: F401

LEFT, RIGHT = 140, 294  # Of the controls in a first panel.


def row(number):
    return 58 + 28 * number


class Gait(enum.Enum):
    WALK, RUN = 1, 2


@dataclass
class Settings:
    rate: Annotated[float, checks.fraction] = 0.5
    on: bool = False
    name: str = ""
    count: int = 3
    limit: float | None = None
    gait: Gait = Gait.WALK
    side: Literal["a", "b"] = "a"


@pytest.fixture
def app(make_app):
    return unchecked(make_app(size=(400, 320), background="black"))


def step(app):
    app.step(render=False)


def tap(app, *keys):
    for key in keys:
        app.input.press(key)
    for key in keys[::-1]:
        app.input.release(key)


def click(app, x, y, *keys):
    app.input.move(x, y), tap(app, *keys, "mouse_left"), step(app)


def enter(app, x, y, text):
    click(app, x, y, "ctrl")
    tap(app, "ctrl", "a"), app.input.type(text), tap(app, "enter"), step(app)


def is_red(app):
    r, g, b, _ = app.window.read().astype(int).transpose(2, 0, 1)
    return ((r > 200) & (g < 130) & (b < 130)).any()


def swatch(app, color, **options):
    @app.panel("Swatch", **options)
    def panel(ui):
        ui.get_foreground_draw_list().add_rect_filled((20, 40), (40, 50), color[0])

    return panel


@pytest.mark.parametrize(("ratio", "msaa"), [(1, 4), (1.5, 1)])
def test_colours_are_srgb_in_units_over_all_views_and_never_stale(make_app, ratio, msaa):
    app = make_app(size=(100, 80), pixel_ratio=ratio, samples=msaa, background="blue")
    app.view.viewport, other = (0, 0, 0.3, 1), app.window.add_view((0.3, 0, 0.7, 1))
    bare, color = app.window.read(), [0xFF2080C0]  # ImGui's order is ABGR.
    panel = swatch(app, color, position=(50, 50), size=(40, 20))
    found = np.argwhere((app.window.read() == (0xC0, 0x80, 0x20, 255)).all(axis=2))
    assert [*found.min(0), *found.max(0) + 1] == [ratio * side for side in (40, 20, 50, 40)]
    color[0], y = 0x80FFFFFF, round(45 * ratio)
    assert_near(app.window.read()[y, round(25 * ratio)], (128, 128, 255, 255))
    other.background = "black"
    both = app.window.read()[y, [round(25 * ratio), round(35 * ratio)]]
    assert_near(both, [(128, 128, 255, 255), (128, 128, 128, 255)])
    other.background, panel.shown = None, False
    assert (app.window.read() == bare).all()


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_text_is_drawn_for_the_pixel_ratio_and_on_whole_rows(make_app, ratio):
    app = unchecked(make_app(size=(60, 60), pixel_ratio=ratio, background="black"))

    @app.panel("A", position=(100, 100))
    def letters(ui):
        for at in range(2):  # At 1.25, one of them starts between two rows.
            ui.get_foreground_draw_list().add_text((4 + 20 * at, 1 + at), 0xFFFFFFFF, "E")

    grey, width = app.window.read()[: round(20 * ratio), :, 0], round(20 * ratio)
    one, other = (part[part.any(axis=1)] for part in (grey[:, :width], grey[:, width : 2 * width]))
    assert_near(one, other)
    assert abs(len(one) - 0.727 * 13.2 * ratio) < 1.5  # Inter's capitals, in ems.
    assert one[-1].max() > 200  # The baseline is a sharp edge.


def test_a_panel_is_only_in_the_colours_and_untouched_draws_nothing(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    face_on(app.view), app.world.spawn(eg.Mesh.quad(), unlit())
    sensors, calls = app.add_sensors(1, (16, 16)), []
    before = [app.window.read(what) for what in ("entity", "depth")] + [sensors.read()]
    app.tune(settings := Settings()).plot("rate", lambda: settings.rate)(calls.append)
    app.step(10), app.step(10), calls.clear()
    after = [app.window.read("entity"), sensors.read()]
    assert not calls
    assert all(map(np.array_equal, before, [after[0], app.window.read("depth"), after[1]]))
    pictures = app.window.targets.pictures
    app.input.move(390, 5), app.step(10)
    assert (app.window.targets.pictures, app._expects_change()) == (pictures, False)
    app.input.move(200, row(0)), app.step()
    assert (app.window.targets.pictures, app.stats.draw_calls) == (pictures + 1, 0)
    assert not list(tmp_path.iterdir())


def test_tune_has_a_control_for_each_type(app):
    app.tune(settings := Settings(), count=(1, 9))
    app.clock.paused = True
    click(app, RIGHT, row(0)), click(app, LEFT + 5, row(1)), click(app, RIGHT, row(3))
    click(app, LEFT + 5, row(4))
    click(app, RIGHT, row(5)), click(app, 200, row(5) + 52)
    app.input.clipboard = "é"
    click(app, 200, row(2))
    app.input.type("ab"), tap(app, "backspace"), tap(app, "ctrl", "v")
    tap(app, "ctrl", "a"), tap(app, "ctrl", "c"), step(app)
    assert settings == Settings(1.0, True, "aé", 9, 0.0, Gait.RUN)
    assert app.input.clipboard == "aé"
    app.input.clipboard = "copied elsewhere"
    tap(app, "ctrl", "c"), step(app)
    assert app.input.clipboard == "aé"


def test_a_map_coordinate_keeps_its_digits(app):
    app.tune(place := {"north": 5412345.678})
    click(app, 200, row(0)), tap(app, "ctrl", "a"), tap(app, "ctrl", "c"), step(app)
    assert app.input.clipboard == "5412345.678"
    app.input.type("5412345.25"), step(app), tap(app, "enter"), step(app)
    assert place == {"north": 5412345.25}


def test_where_imgui_has_the_desktops_clipboard_it_is_not_written_back(app, monkeypatch):
    monkeypatch.setattr(board, "_HAS_CLIPBOARD", True)
    app.panel("Paste")(lambda ui: ui.set_clipboard_text("rich text, as plain text"))
    click(app, 200, 20)
    assert app.input.over_ui
    assert not app.input.clipboard


def test_a_bad_value_shows_its_error_in_place_and_changes_nothing(app):
    app.tune(settings := Settings(), "rate")
    assert not is_red(app)
    enter(app, 200, row(0), "7")
    assert (settings.rate, is_red(app)) == (0.5, True)
    enter(app, 200, row(0), "0.125")
    assert (settings.rate, is_red(app)) == (0.125, False)


def test_a_set_is_typed_as_python(app):
    app.tune(tagged := SimpleNamespace(tags={"a"}))
    enter(app, 200, row(0), "{'b'")
    assert (tagged.tags, is_red(app)) == ({"a"}, True)
    enter(app, 200, row(0), "{'b'}")
    assert tagged.tags == {"b"}


def test_an_edit_of_one_axis_leaves_the_others_to_their_last_bit(app):
    app.tune(place := eg.Transform((1e9 + 0.1, 0, 0)))
    enter(app, 215, row(0), "0.1"), enter(app, 215, row(1), "100"), enter(app, 160, row(1), "5")
    assert tuple(place.position) == (1e9 + 0.1, 0.1, 0)
    assert_near(place.rotation, eg.Quat.from_euler(5, 100, 0), 1e-9)
    for angles in [(10, 20, 30), (-170, -80, 100), (25, 90, 0), (25, -90, 0)]:
        assert_near(_euler(eg.Quat.from_euler(*angles)), angles, 1e-6)


def test_what_a_panel_takes_reaches_nothing_else(app):
    heard, input = [], app.input
    app.world.on(eg.Clicked, heard.append)
    app.world.spawn(eg.Button("", lambda: heard.append("widget"), size=100), eg.Hud())
    app.view.look_at((0, 0, 5))
    app.view.orbit = True
    app.tune(Settings())
    input.move(200, row(3)), input.press("mouse_left"), input.scroll_by(1), step(app)
    assert (input.over_ui, input.pressed("mouse_left"), input.scroll) == (True, False, 0)
    input.move(390, 300), step(app)
    assert input.over_ui
    input.release("mouse_left"), click(app, 170, row(4) - 14), tap(app, "w"), step(app)
    assert input.pressed("w")
    click(app, 200, row(2)), tap(app, "w"), input.type("w"), tap(app, "escape"), step(app)
    assert not any([input.pressed("w"), input.text, input.pressed("escape"), heard])
    assert tuple(app.view.transform.position) == (0, 0, 5)
    click(app, 390, 300), tap(app, "w"), step(app)
    assert (len(heard), input.over_ui, input.pressed("w")) == (1, False, True)
    input.press("mouse_left"), input.move(200, row(0)), step(app)  # An orbit may cross a panel.
    assert (input.over_ui, app.view.transform.x != 0) == (False, True)


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt, None])
def test_an_exception_in_a_panel_leaves_all_usable(app, error):
    app.tune(settings := Settings(), "on")
    failing = [False]

    @app.panel("Bad")
    def bad(ui):
        ui.begin_child("child", (0, 150)), ui.push_style_var(ui.StyleVar.ALPHA, 0.5)
        plotting = ui.plot.begin_plot("plot")
        if failing[0]:
            if error:
                raise error
            return
        plotting and ui.plot.end_plot()
        ui.pop_style_var(), ui.end_child()

    good, failing[0] = app.window.read(), True
    for cause in (app.window.read, lambda: click(app, 390, 5)):
        with pytest.raises(error or eg.EcsglError, match=None if error else "'Bad'"):
            cause()
    failing[0] = False
    assert (app.window.read() == good).all()
    assert board.implot.get_current_context() in [plots for _, plots in context._alive.values()]
    click(app, LEFT + 5, row(0))
    assert settings.on


def test_apps_and_windows_have_their_own_panels(app, make_app):
    other, second = unchecked(make_app(size=(400, 100))), app.add_window((400, 100))
    ours, theirs, beside = Settings(), Settings(), Settings()
    other.tune(theirs, "on"), app.panel("A", window=second).tune(beside, "on")
    app.panel("A")(lambda ui: other.window.read()).tune(ours, "on")  # One frame within another.
    click(other, LEFT + 5, row(0))
    assert (ours.on, theirs.on, beside.on) == (False, True, False)
    click(app, LEFT + 5, row(0))
    assert (ours.on, theirs.on, beside.on) == (True, True, False)
    app.input.move(0, 0, second), click(app, LEFT + 5, row(0))
    assert (ours.on, beside.on) == (True, True)
    second.close(), app.panel("A").tune(ours, "on"), step(app), gc.collect()
    app.input.move(0, 0, app.window), click(app, LEFT + 5, row(0))
    assert not ours.on


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda app: app.tune(Settings(), rat=(0, 1)), "'rate'"),
        (lambda app: app.tune(Settings(), rate=(1, 0)), "low, high"),
        (lambda app: app.tune(Settings), "instance"),
        (lambda app: app.tune(eg.Name("a")), "no field to tune"),
        (lambda app: app.panel(lambda ui: 0), "title"),
        (lambda app: app.panel("A")(lambda: 0), r"\(ui\)"),
        (lambda app: app.panel("A").plot("a", 3), "function"),
        (lambda app: setattr(app, "inspected", 99), "99"),
        (lambda app: app.window.add_pass(eg.FXAA()), "modifies"),
    ],
)
def test_a_mistake_is_refused_at_its_line(app, call, words):
    with pytest.raises(eg.EcsglError, match=words):
        call(app)


def test_a_plot_draws_its_number_over_time(app):
    app.panel("A").plot("ramp", lambda: app.time, color="#ff00ff", seconds=10)
    for _ in range(40):
        app.step(0.5, render=False)
    y, x = (app.window.read()[..., :3].astype(int) @ (1, -2, 1) > 400).nonzero()
    assert np.ptp(x) > 200
    assert np.corrcoef(x, y)[0, 1] < -0.999


def test_a_curve_keeps_its_span_and_its_peaks_and_goes_back_with_the_clock():
    curve = Curve("", float, None, 5000)
    for time in range(8000):
        curve.add(time, time == 7001)
    times, values = curve.points()
    assert (times[0], len(times), values.max()) == (2999, 1000, 1)
    curve.add(3001, 2)
    assert (list(curve.times), curve.values[-1]) == ([2999, 3000, 3001], 2)


def test_the_tree_follows_parents_and_finds_names_types_and_numbers(world):
    root, loner = world.spawn(eg.Name("Robot")), world.spawn(Settings())
    arm = world.spawn(eg.Parent(root), eg.Name("Left arm"))
    hand, tree = world.spawn(eg.Parent(arm)), EntityTree(world)

    def rows(search=""):
        tree.search = search
        tree.update()
        return tree.entities.tolist()

    assert rows() == [root, loner]
    tree.reveal(hand)
    assert (rows(), tree.depths.tolist()) == ([root, arm, hand, loner], [0, 1, 2, 0])
    assert [rows("ARM"), rows("setti"), rows(str(hand))] == [[arm], [loner], [hand]]
    world.add(arm, eg.Parent(loner), eg.Name("Leg"))
    assert (rows("arm"), rows(), tree.family(loner).tolist()) == ([], [root, loner], [2, 3, 4])


def test_the_inspector_selects_outlines_edits_and_pauses(make_app):
    app = unchecked(make_app(size=(460, 480), background="black"))
    face_on(app.view, height=480)
    place = eg.Transform((-180, 0, 0), scale=40)
    root = app.world.spawn(eg.Name("a"), settings := Settings())
    card = app.world.spawn(place, eg.Mesh.quad(), unlit("blue"), eg.Parent(root))
    app.world.spawn_batch(1500, eg.Parent(root))  # More than a row of the outline's table.
    bare, app.inspector = app.window.read(), True

    def edge():
        return app.window.read()[240, 27:32, :3].tolist()

    click(app, 50, 240)
    outlined = [[0, 0, 0], [255, 181, 46], [255, 181, 46], [0, 0, 255], [0, 0, 255]]
    assert (app.inspected, edge()) == (card, outlined)
    click(app, 50, 20)
    assert (app.inspected, edge()[1]) == (None, [0, 0, 0])
    click(app, 250, 172)
    assert (app.inspected, edge()) == (root, outlined)
    click(app, 400, 347), app.input.type("b"), tap(app, "enter"), click(app, 425, 409)
    assert (app.world.find("ab"), settings.rate > 0.9) == (root, True)
    click(app, 150, 56)
    ticks = app.clock.ticks
    click(app, 220, 56), step(app), step(app)
    assert (app.clock.paused, app.clock.ticks) == (True, ticks + 1)
    pictures = app.step() or app.window.targets.pictures
    assert (app.step(1) or app.window.targets.pictures) == pictures
    for x in (210, 265):
        before = app.window.read()
        click(app, x, 86)
        assert (app.window.read() != before)[110:].any()
    app.world.despawn(root), click(app, 438, 22)
    assert (app.inspector, app.inspected, "selection" in app.view.passes) == (False, None, False)
    assert (app.window.read() == bare[0, 0]).all()


def test_every_kind_of_component_can_be_shown_and_is_left_as_it_is(app, samples):  # noqa: F811
    kinds = {type(one): one for one in samples if isinstance(one, Tracked | eg.Transform)}
    before, shown = list(map(repr, kinds.values())), []

    @app.panel("All", size=(300, 300))
    def panel(ui):
        for number, one in enumerate(kinds.values()):
            ui.set_cursor_pos_y(30), ui.push_id(number), ui.edit(one), ui.pop_id()
            shown.append(one)

    click(app, 390, 5)
    assert (len(shown) > 50, list(map(repr, kinds.values()))) == (True, before)


def test_panels_stack_until_one_is_dragged_and_can_be_widened(app):
    boxes = {}
    for title in "AB":
        app.panel(title)(
            lambda ui, title=title: (
                ui.dummy((1, 20)),
                boxes.update({title: (*ui.get_window_pos(), *ui.get_window_size())}),
            )
        )

    def drag(start, end):
        app.input.move(*start), app.input.press("mouse_left"), app.input.move(*end)
        app.input.release("mouse_left"), step(app)

    click(app, 390, 5)
    assert boxes == {"A": (10, 10, 300, 64), "B": (10, 84, 300, 64)}
    drag((100, 20), (120, 210)), drag((310, 40), (360, 40))
    assert (boxes["A"], boxes["B"][:2]) == ((30, 200, 300, 64), (10, 10))
    assert abs(boxes["B"][2] - 350) < 3


def test_after_an_interrupt_anywhere_the_next_picture_is_right(make_app):
    app, color = unchecked(make_app(size=(50, 60))), [0x80FFFFFF]
    swatch(app, color)
    right = app.window.read()

    def change():
        color[0] = 0x800000FF
        app.window.read()

    count = len(entries(change))
    for stop in range(0, count, count // 12):
        color[0] = 0x80FFFFFF
        assert (app.window.read() == right).all(), stop
        entries(change, stop)


def test_the_inspector_runs_no_python_for_entities_out_of_sight(make_app):
    def scene(app, count):
        app.window.size, app.inspector = (360, 300), True
        root = app.world.spawn(eg.Name("a"))
        app.inspected = int(app.world.spawn_batch(count, eg.Name("b"), eg.Parent(root))[0])

        def frame(number):
            app.world.spawn(eg.Name("c"), eg.Parent(root))
            app.input.move(1, number), step(app)

        return frame

    assert_flat(make_app, scene)


def test_the_epidemic_spreads_and_its_panel_works(app):
    path = ROOT / "examples" / "epidemic.py"
    assert len(path.read_text().splitlines()) < 80
    disease, state = runpy.run_path(str(path))["build"](app)
    app.step(0.7, render=False)
    assert (len(state), (state == 1).sum() > 20) == (20_000, True)
    click(app, 134, row(0)), click(app, 150, 174)
    assert (disease.infection, (state > 0).sum() <= 5) == (0, True)


def test_a_real_mouse_and_keyboard_work_a_panel(open_app, monkeypatch):  # noqa: F811
    app, settings = unchecked(open_app(size=(320, 150))), Settings()
    app.tune(settings, "rate", "on", "name")
    use(app, 200, row(2))
    xdotool("click", 1, "type", "Hey")
    xdotool("key", "BackSpace", "ctrl+a", "ctrl+c", "End", "ctrl+v", "Return")
    step_until(app, lambda: settings.name == "HeHe")
    xdotool("mousemove_relative", "--", 0, -56, "mousedown", 1, "mousemove_relative", 110, 0)
    xdotool("mouseup", 1)
    step_until(app, lambda: settings.rate == 1 and app.input.over_ui)
    xdotool("mousemove", 0, 0)
    step_until(app, lambda: not app.input.over_ui)
    assert_on_screen(app, app.window)

    doubles, clock = [], SimpleNamespace(monotonic=lambda: now)
    app.panel("Clicks")(lambda ui: doubles.append(ui.is_mouse_double_clicked(ui.MouseButton.LEFT)))
    start = now = plugin.time.monotonic()
    monkeypatch.setattr(plugin, "time", clock)
    for seconds, double in ((1, False), (1.4, False), (1.5, True)):  # Slept through, in no step.
        now = start + seconds
        click(app, 200, 20)
        assert any(doubles) == double


def test_a_dict_is_tuned_in_place(app):
    settings = {"rate": 0.5, "on": False, "lanes": 2}
    assert app.tune(settings, rate=(0, 1), lanes=range(1, 4)).title == "Settings"
    step(app), enter(app, LEFT + 20, row(0), "0.25"), click(app, LEFT + 5, row(1))
    assert settings == {"rate": 0.25, "on": True, "lanes": 2}


def test_a_dict_within_is_edited_in_place_too(app):
    settings = {"stock": (stock := defaultdict(float, wood=5.0))}
    app.tune(settings)
    step(app), click(app, 40, row(0)), enter(app, LEFT + 40, row(1), "50")
    assert settings["stock"] is stock
    assert stock == {"wood": 50}


def test_panels_keep_apart_and_inside_a_window_that_shrinks_and_return_as_it_grows(app):
    boxes = {}

    def note(title, ui):
        ui.dummy((10, 150))
        boxes[title] = np.cumsum([ui.get_window_pos(), ui.get_window_size()], axis=0).tolist()

    options = {"d": {"position": (-10, 10), "size": (100, 100)}}
    options["e"] = {"position": (800, 250), "size": (100, 50)}
    for title in "abcde":
        app.panel(title, **options.get(title, {}))(lambda ui, title=title: note(title, ui))

    def laid_out(size):
        app.window.size = size
        app.window.read()
        low, high = np.array(list(boxes.values())).transpose(1, 0, 2)
        assert ((low >= 0) & (high <= size)).all()
        assert ((low[:, None] < high) & (high[:, None] > low)).all(axis=2).sum() == 5  # Itself.
        return dict(boxes)

    first = laid_out((1100, 320))
    laid_out((360, 200))
    assert laid_out((1100, 320)) == first
    app.input.move(850, 258), app.input.press("mouse_left"), step(app)
    app.input.move(950, 258), step(app), app.input.release("mouse_left"), step(app)
    assert laid_out((1100, 320))["e"][0] == [900, 250]
    assert laid_out((360, 200))["e"][0] == [260, 150]
