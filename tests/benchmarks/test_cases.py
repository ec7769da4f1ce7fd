"""Each case of ecsgl and the floor, once, at a tiny size."""

from contextlib import closing
from functools import cache

import numpy as np
import pytest

from benchmarks import scenes
from benchmarks.case import Case
from benchmarks.peers.ecsgl import Shared
from benchmarks.pictures import covered, decode, mismatch
from benchmarks.routes import ROUTES, belongs

N = 100
CASES = [
    (row, workload)
    for row, route in ROUTES.items()
    for workload in route.workloads.split()
    if belongs(row, "ecsgl", "floor") and row not in ("floor-merged", "ecsgl-pbr")
]


def draw(row, workload):
    case = Case(ROUTES[row].target, workload, N)
    with closing(case.peer):
        if isinstance(case.peer, Shared):  # Reading would draw what the timed frame had left out.
            assert case.peer.app.stats.draw_calls
        return case.picture()


@cache
def floor(workload):
    return draw("floor-merged", workload)


@pytest.mark.parametrize(("row", "workload"), CASES)
def test_a_row_draws_what_the_floor_draws(row, workload):
    assert mismatch(draw(row, workload), floor(workload), workload) is None


@pytest.mark.parametrize("workload", ["static", "unique"])
@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (np.zeros_like, "coverage"),
        (lambda picture: np.roll(picture, 1, axis=1), "coverage"),
        (lambda picture: picture[..., ::-1], "colour"),
        (lambda picture: (0.8 * picture).astype(np.uint8), "colour"),
        (lambda picture: picture[1:], "shape"),
    ],
)
def test_a_spoilt_picture_does_not_match(workload, spoil, fault):
    picture = floor(workload)
    assert fault in mismatch(spoil(picture), picture, workload)


def test_sprites_that_are_a_pixel_off_or_blended_in_another_space_do_not_match():
    picture = floor("sprites")
    for spoilt in (np.roll(picture, 1, axis=1), decode(picture), np.zeros_like(picture)):
        assert "colour" in mismatch(spoilt, picture, "sprites")


def test_a_row_that_leaves_out_the_sparse_moves_does_not_match():
    assert covered(floor("static")).any()
    assert "coverage" in mismatch(floor("static"), floor("sparse"))


def test_the_pbr_wall_is_in_shadow_where_a_ball_hides_the_sun():
    """This workload has no floor, so rays from the wall to the sun stand in for one."""
    case = Case(ROUTES["ecsgl-pbr"].target, "pbr", 4 * N)
    with closing(case.peer) as peer:
        red, depth = case.picture()[..., 0], peer.window.read("depth")
        on_wall = peer.window.read("entity") == peer.entities[0]
        centres = np.array([transform.position for transform in peer.transforms[1:]])
    rows, columns = on_wall.nonzero()
    pitch = np.tan(np.radians(scenes.FOV_Y / 2)) / 180
    rays = np.column_stack([(columns - 319.5) * pitch, (179.5 - rows) * pitch, -np.ones(len(rows))])
    pose = scenes.camera_pose(peer.scene.eyes(case.frames - 1)[0])
    points = (rays * depth[on_wall, None]) @ pose[:3, :3].T + pose[:3, 3]
    misses = np.linalg.norm(np.cross(centres - points[:, None], scenes.TO_LIGHT), axis=2)
    miss = misses.min(axis=1) / peer.scene.meshes[1].positions.max()
    shaded, lit = red[on_wall][miss < 0.9], red[on_wall][miss > 1.1]
    assert min(len(shaded), len(lit)) > 1000
    # A rough dielectric is within a few levels of a matt surface.
    np.testing.assert_allclose(shaded, 255 * 0.6 * scenes.AMBIENT, atol=5)
    sun = scenes.DIFFUSE * scenes.TO_LIGHT[2]
    np.testing.assert_allclose(lit, 255 * 0.6 * (scenes.AMBIENT + sun), atol=8)
