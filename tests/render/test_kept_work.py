"""What a frame keeps from the last one while things move, and that none of it goes stale."""

from collections import Counter

import numpy as np

import ecsgl as eg
from ecsgl.render.passes.context import PassContext
from ecsgl.render.scene.oriented_boxes import OrientedBoxes
from ecsgl.render.views import render_view
from tests.pictures import rgb
from tests.support import centre, unchecked


def test_a_mover_and_a_camera_repeat_no_work_that_they_leave_alone(app, monkeypatch):
    calls = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.update([name]) or real(*given))

    count(PassContext, "fullscreen")
    count(OrientedBoxes, "_find")
    count(render_view, "graded")
    world = unchecked(app).world
    world.spawn(eg.DirectionalLight(shadows=True))
    world.spawn(floor := eg.Transform(), eg.Mesh.plane(20))
    world.spawn(eg.Transform((1, 0.5, 0)), eg.Lod((eg.Mesh.cube(), 1)))
    world.spawn(mover := eg.Transform((-1, 0.5, 0)), eg.Mesh.cube())
    app.view.effects = [eg.ToneMap()]
    app.view.look_at((0, 4, 6), (0, 0, 0))
    before = rgb(app.window)
    assert len(calls) == 3
    calls.clear()
    mover.y = 0.6
    app.view.look_at((0.01, 4, 6), (0, 0, 0))
    assert (rgb(app.window) != before).any()
    assert not calls
    floor.y = -0.1
    rgb(app.window)
    assert calls["_find"]


def test_replayed_draws_follow_the_textures_that_they_read(app):
    shader = eg.Shader(samplers=["map"], fragment="color = texture(map, uv);")
    texture = eg.Texture(np.full((1, 1, 3), (255, 0, 0), np.uint8))

    def steps(frame, into):
        frame.shade(shader, into, {"map": texture})

    class Replayed(eg.Pass):
        def draw(self, frame):
            frame.replay(steps, frame.write("color"))

    for effect in Replayed(), eg.Effect(shader, textures={"map": texture}):
        app.view.effects = [effect]
        for side, color in (1, (0, 255, 0)), (1, (0, 0, 255)), (2, (255, 0, 0)):
            texture.pixels = np.full((side, side, 3), color, np.uint8)
            assert centre(app.window) == color
