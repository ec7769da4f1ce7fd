"""Drawables, overlays and palettes without GL."""

import copy
import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import block, facing, rgb
from tests.refusal import refused
from tests.support import assert_near

SLICE = eg.ViewState("slice", time=1, plane=((0, 0, 0.25), (0, 0, 1)))


def test_arrays_are_read_for_a_view_state():
    cube, quad = eg.Mesh.cube(), eg.Mesh.quad()
    series = eg.Mesh.series([quad, cube])
    assert (series.arrays().normals == (0, 0, 1)).all()
    assert np.array_equal(series.arrays(eg.ViewState(time=7)).uvs, cube.uvs)
    contour = series.arrays(SLICE, eg.Overlays(eg.Overlay(cube.positions[:, 0] * 2)))
    assert_near(contour.positions[:, 2], 0.25, 1e-6)
    assert_near(contour.values, contour.positions[:, 0] * 2, 1e-6)
    assert_near(
        np.linalg.norm(np.diff(contour.positions[contour.faces], axis=1), axis=2).sum(), 4, 1e-5
    )
    both = eg.Compound(quad, cube).arrays()
    assert (len(both.positions), both.faces.shape, both.faces.max()) == (28, (14, 3), 27)
    section = block(3).arrays(SLICE)
    assert_near(section.uvs, section.positions + 0.5, 1e-6)
    assert (contour.value_range, section.value_range) == ((-1, 1), (3, 3))


@pytest.mark.parametrize("times", [(), (2,)])
@pytest.mark.parametrize("length", [4, 100_000])
def test_a_ranged_edit_after_an_assignment_leaves_arrays_read_before_alone(times, length):
    overlay, volume = (
        eg.Overlay(np.zeros((*times, length))),
        eg.Volume(np.zeros((length, 1, 1, *times))),
    )
    for asset, name in [(overlay, "values"), (volume, "voxels")]:
        setattr(asset, name, getattr(asset, name) + 1)
        before = getattr(asset, name)
        with asset.edit(np.s_[1:3]) as values:
            values[:] = 2
        assert (before == 1).all()
        assert getattr(asset, name).sum() == before.size + 2


def test_bad_values_are_refused_and_nothing_is_lost(world):
    state, volume, overlay = copy.copy(SLICE), block(), eg.Overlay(np.arange(4), "gray")
    entity = world.spawn(eg.Mesh.quad(), eg.Overlays(overlay))
    for asset, name, value, message in [
        (state, "plane", ((0, 0, 0), (0, 0, 0)), "normal"),
        (volume, "affine", np.diag([1, 0, 1, 1]), "singular"),
        (volume, "voxels", np.ones((2, 2)), "shape"),
        (overlay, "values", np.arange(5), "5 values, but its mesh has 4"),
        (overlay, "values", np.ones((4, 3)), "values.T"),
        (overlay, "palette", "virdis", "viridis"),
        (overlay, "palette", [[]], "Palette"),
        (overlay, "palette", [["red", "blue"], ["red"]], "Palette"),
        (overlay.palette, "range", (1, 1), "different"),
    ]:
        before = getattr(asset, name)
        with refused(Exception, message):
            setattr(asset, name, value)
        assert np.all(getattr(asset, name) == before)
    with refused(ValueError, "24 vertices"):
        world.add(entity, eg.Mesh.cube())
    assert len(world.get(entity, eg.Mesh).positions) == 4


def test_a_pickled_world_draws_the_same_and_still_follows_edits(make_app):
    first, quad, volume = make_app(), eg.Mesh.quad(0.5), block(0.5, 0.5)
    layers = eg.Overlays(eg.Overlay([[0, 1, 2, 3]] * 2), eg.Overlay(volume, mode="add"))
    painted = eg.Painted(eg.Mesh.series([quad]), eg.Material(edges="red"), overlays=layers)
    entity = facing(first, volume, eg.Transform((0.5, 0.5, 0)), copy.copy(SLICE), eg.Layers("a"))
    facing(first, eg.Compound(painted, eg.Slice(eg.Mesh.sphere(0.9), SLICE.plane)))
    before = rgb(first.window)
    second = make_app(world := pickle.loads(pickle.dumps(first.world)))
    facing(second)
    assert (rgb(second.window) == before).all()
    volume.palette.range = world.get(entity, eg.Volume).palette.range = (0, 9)
    assert (rgb(second.window) == rgb(first.window)).all()
    assert (rgb(second.window) != before).any()
    second.close()
    world.close()


@pytest.mark.parametrize("step", [3e-4, 300])
def test_half_precision_polylines_are_coloured_by_direction(step):
    line = np.array([(0, 0, 0), (step, 0, 0)], np.float16)
    assert eg.Mesh.polylines([line], colors="direction").colors.tolist() == [[1, 0, 0, 1]] * 2


def test_joined_quads_keep_their_values_for_each_face():
    strip = eg.Mesh([(x, y, 0) for x in range(3) for y in range(2)], [(0, 2, 3, 1), (2, 4, 5, 3)])
    overlays = eg.Overlays(eg.Overlay([5, 7], per="face"))
    assert strip.arrays(overlays=overlays).values.tolist() == [5, 7]
    both = eg.Compound(strip, strip).arrays(overlays=overlays)
    assert both.faces.shape == (8, 3)
    assert both.values.tolist() == [5, 5, 7, 7] * 2


def test_2d_and_3d_meshes_make_no_one_set_of_arrays():
    both = eg.Compound(eg.Mesh([(0, 0), (1, 0), (0, 1)], [(0, 1, 2)]), eg.Mesh.cube())
    with refused(ValueError, "2D and 3D"):
        both.arrays()


def test_a_mesh_is_no_step_of_itself():
    mesh = eg.Mesh.cube()
    with refused(ValueError, "its own steps"):
        mesh.steps = [mesh, eg.Mesh.quad()]
    assert mesh.steps == ()
