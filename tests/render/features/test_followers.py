"""What is derived from another thing keeps to it as that turns, bends or plays."""

import numpy as np
import pytest

import ecsgl as eg
from tests.planar import solid
from tests.support import centre, face_on


def test_a_crop_cuts_a_turned_child_along_its_own_edges(app):
    crop = app.world.spawn(eg.Crop((20, 10), offset=(4, 0)), eg.Transform((0, 2), (0, 0, 90)))
    app.world.spawn(eg.Rectangle(60), eg.Transform((3, 1), (0, 0, 40)), eg.Parent(crop))
    expected = np.zeros((64, 64), bool)
    expected[16:36, 27:37] = True
    assert ((app.window.read()[..., 0] > 0) == expected).all()


def test_a_map_with_a_grid_plays_its_frames_inside_another_drawable(app):
    sheet = eg.Texture(np.hstack([solid((255, 0, 0), 8, 8), solid((0, 0, 255), 8, 8)]))
    tiles = {0: eg.Tile(frames=[(0, 1), (1, 1)])}
    app.world.spawn(eg.Compound(eg.TileMap([[0]], sheet, 8, tiles=tiles, grid=eg.TileGrid((8, 8)))))
    for dt, color in ((0.5, [255, 0, 0]), (1, [0, 0, 255])):
        app.step(dt)
        assert list(centre(app.window)) == color


@pytest.mark.parametrize("per", ["vertex", "face"])
def test_outlines_follow_morphs_and_skins(app, per):
    world, mesh = app.world, eg.Mesh.quad()
    right = mesh.positions[:, 0] > 0
    labels = right.astype(int) if per == "vertex" else [0, 1]
    mesh.update(joints=[[0]] * 4, weights=[[1]] * 4, morph_positions=[[(0.25, 0, 0)]] * 4)
    rig = eg.Skin([world.spawn(joint := eg.Transform())])
    morph = eg.Morph([world.spawn(weight := eg.MorphWeight())])
    world.spawn(eg.RegionOutlines(mesh, labels, "white", 2, per=per), rig, morph)
    face_on(app.view)
    before = app.window.read()
    weight.value, joint.y = 1, 0.125
    assert before[..., 0].any()
    assert (app.window.read() == np.roll(before, (-4, 8), axis=(0, 1))).all()


def test_a_turned_crop_stays_within_the_one_around_it(app):
    outer = app.world.spawn(eg.Crop((32, 32)))
    pose = eg.Transform((14, 0.25), (0, 0, 45))
    app.world.spawn(eg.Parent(outer), pose, eg.Crop((20, 20)), eg.Rectangle(60))
    x, y = np.meshgrid(np.arange(64) - 31.5, 31.5 - np.arange(64))
    expected = (abs(x - 14) + abs(y - 0.25) < 10 * 2**0.5) & (x < 16)
    assert ((app.window.read()[..., 0] > 0) == expected).all()
