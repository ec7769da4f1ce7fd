"""What reads the scene's depths finds the right ones, whatever else is translucent."""

import ecsgl as eg
from tests.support import centre, face_on, unchecked, unlit


def pane(world, z):
    world.spawn(eg.Mesh.quad(2), eg.Transform((0, 0, z)), eg.Material(transmission=1))


def test_only_opaque_surfaces_hide_a_label(app):
    world = unchecked(app).world
    for z in (1, 2):
        pane(world, z)
    face_on(app.view)
    world.spawn(eg.Rectangle((8, 8)), unlit("red"), eg.Label(occluded=True, margin=0.1))
    assert centre(app.window) == (255, 0, 0)
    world.spawn(eg.Mesh.quad(0.5), eg.Transform((0, 0, 3)), unlit("blue"))
    assert centre(app.window) == (0, 0, 255)


def test_glass_hides_the_part_of_a_nearer_translucent_line_that_is_behind_it(app):
    pane(world := unchecked(app).world, 0)
    face_on(app.view)
    bare = app.window.read()
    line = eg.Mesh([(-1, 0, -1), (1, 0, 2)], [(0, 1)])
    world.spawn(line, unlit("#ff000080", line_width=4))
    changed = (app.window.read() != bare).any(axis=2)[32]
    assert not changed[:18].any()
    assert changed[25:].all()
