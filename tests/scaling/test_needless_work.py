"""Work that a game's frame has no use for."""

import numpy as np

import ecsgl as eg
from tests.scaling.counting import assert_flat


def test_a_handler_of_other_events_adds_no_python_to_a_batch_write(make_app):
    def scene(app, count):
        app.world.on(eg.Clicked, lambda event: None)
        for _ in range(count):
            app.world.spawn(eg.PointLight())

        def frame(number):
            with app.world.query(eg.PointLight) as (lights,):
                lights.intensity = np.arange(count) + number / 8

        return frame

    assert_flat(make_app, scene)


def test_keys_that_no_widget_takes_lay_nothing_out(app, monkeypatch):
    from ecsgl.plugins.widgets.tree import WidgetTree

    app.world.spawn(eg.Button("Pause"), eg.Hud())
    app.step(render=False)
    layouts, update = [], WidgetTree.update
    monkeypatch.setattr(WidgetTree, "update", lambda *given: layouts.append(update(*given)))
    app.step(render=False)
    idle = len(layouts)
    app.input.press("f")
    app.input.release("f")
    app.step(render=False)
    assert len(layouts) == 2 * idle > 0
