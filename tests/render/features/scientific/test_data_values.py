"""NaN and infinity, and numbers that float32 cannot tell apart."""

import itertools

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import BLUE, LIME, RED, X, Y, block, built, facing, rgb, shown, slice_at
from tests.support import assert_near, face_on, unlit

NOISE = np.random.default_rng(0).random((8, 8, 8))
HOLED = np.where(NOISE[::-1] < 0.4, np.resize([np.nan, np.inf, -np.inf], NOISE.shape), NOISE)
AFFINE = np.array([(0.25, 0, 0, -0.875), (0, 0.25, 0, -0.875), (0, 0, 0.25, -0.875), (0, 0, 0, 1)])
RAMP = np.indices((8, 8, 8))[0]
CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (-1, 1, 0)])
QUAD = eg.Mesh.quad(2)
# Each maps small whole numbers to values that are all the same in float32.
CROWDED = {
    "seconds": lambda n: 1.7e9 + n,
    "tiny": lambda n: n * 1e-320,
    "huge": lambda n: (n - 4) * 4e307,
    "int32": lambda n: np.int32(-(2**31)) + np.int32(n),
    "nanoseconds": lambda n: 1_700_000_000_000_000_001 + np.int64(n),
    "uint64": lambda n: np.uint64(2**64 - 9) + np.uint64(n),
}
crowded = pytest.mark.parametrize("spread", CROWDED.values(), ids=CROWDED)


def grey():
    return eg.Palette("gray", (0, 1))


def assert_mixed(picture, values, weights, where=True):
    """Each pixel has the weighted mean of its finite values, unless the weightiest is not one."""
    good, ranked = np.isfinite(values) * weights, np.sort(weights)
    own = np.take_along_axis(good, weights.argmax(axis=-1)[..., None], -1)
    level = 255 * (good * np.where(good > 0, values, 0)).sum(-1) / good.sum(-1).clip(1e-9)
    sure = where & (ranked[..., -1] - ranked[..., -2] > 0.01)
    assert 0.1 < (own[sure] > 0).mean() < 0.9
    assert_near(picture[sure], np.where(own > 0, level[..., None], BLUE)[sure], 2)


@pytest.mark.parametrize("overlaid", [False, True])
def test_a_gap_in_a_volume_hides_only_its_own_voxel(make_app, overlaid):
    app, volume = make_app(background="blue"), eg.Volume(HOLED, AFFINE, palette=grey())
    if overlaid:
        facing(
            app, QUAD, eg.Transform((0, 0, 0.06)), unlit("blue"), eg.Overlays(eg.Overlay(volume))
        )
        points = np.dstack([X, Y, 0 * X + 0.06])
    else:
        app.world.spawn(volume)
        points = slice_at(app.view, np.array([0, 0, 0.06]), (1, 2, 6), 1.4)
    ijk = ((points + 0.875) * 4).clip(0, 7)[:, :, None]
    around = np.floor(ijk) + list(itertools.product((0, 1), repeat=3))
    values = HOLED[tuple(np.moveaxis(around.clip(0, 7).astype(int), -1, 0))]
    assert_mixed(rgb(app.window), values, (1 - abs(ijk - around)).prod(axis=-1))


@pytest.mark.parametrize("filter", ["linear", "nearest"])
@pytest.mark.parametrize("rendering", ["composite", "maximum"])
def test_a_gap_changes_no_other_ray_nor_its_shading(app, rendering, filter):
    volume = eg.Volume(0.2 + RAMP / 10, AFFINE, palette=grey(), rendering=rendering, filter=filter)
    facing(app, volume)
    whole = rgb(app.window)
    with volume.edit(np.s_[:, 5:6]) as sheet:  # The values do not change across it.
        sheet[...] = np.nan
    assert_near(rgb(app.window), np.where(abs(Y - 0.375)[..., None] < 0.125, 0, whole))
    assert app.window.pick(40, 24).voxel[:2] == (5, 4)


def test_beside_a_gap_a_slope_is_shaded_from_its_other_side(app):
    volume = eg.Volume(0.5 + RAMP / 16, AFFINE, palette=grey(), filter="nearest")
    facing(app, volume)
    whole = rgb(app.window)
    with volume.edit(np.s_[3:4]) as sheet:
        sheet[...] = np.inf
    assert_near(rgb(app.window), np.where(abs(X + 0.125)[..., None] < 0.125, 0, whole))


@pytest.mark.parametrize("offset", [0.0, 1.7e9])
def test_the_first_gap_shows_and_goes_and_uploads_one_voxel(make_app, offset):
    app, volume = make_app(background="blue"), eg.Volume(np.tile(RAMP, (1, 1, 9)) + offset, AFFINE)
    app.world.spawn(volume)
    slice_at(app.view, np.array([0, 0, 0.125]), (0, 0, 1))
    for value in np.nan, offset + 4, np.nan:  # The first edit gives it voxels of its own.
        with volume.edit(np.s_[4, 4, 4]) as voxel:
            voxel[...] = value
        app.step()
        assert app.stats.uploaded_bytes < 100 or np.isnan(value)
        assert shown(app.window, BLUE).sum() == 64 * np.isnan(value)


@pytest.mark.parametrize("gap", [np.nan, np.inf])
@pytest.mark.parametrize("paired", [False, True])
def test_a_gap_at_a_vertex_hides_the_part_of_a_face_that_is_nearest(make_app, gap, paired):
    app, values = make_app(background="blue"), np.array([gap, 0.1, 0.9])
    overlay = eg.Overlay(values, grey())
    if paired:
        grid = eg.Palette([["black", "black"], ["white", "white"]], (0, 1))
        overlay.update(np.column_stack([np.ones(3), values]), grid)
    mesh = eg.Mesh(CORNERS, [(0, 1, 2)])
    entity = facing(app, mesh, unlit("blue"), eg.Overlays(overlay))
    weights = np.dstack([-X - Y, X + 1, Y + 1]) / 2
    assert_mixed(rgb(app.window), values, weights, X + Y < -0.05)

    app.world.remove(entity, eg.Mesh)
    row = 52  # Its contour along a row of pixels has the same colours.
    app.world.add(entity, eg.Slice(mesh, ((0, Y[row, 0], 0), (0, 1, 0))))
    assert_mixed(rgb(app.window)[row], values, weights[row], (X + Y)[row] < -0.05)


def test_the_values_of_a_contour_are_nan_only_near_one():
    mesh, overlays = eg.Mesh(CORNERS, [(0, 1, 2)]), eg.Overlays(eg.Overlay([np.nan, 1, 3]))
    for y, expected in (0.5, [2.5, 3]), (-0.5, [1.5, np.nan]):
        values = mesh.arrays(eg.ViewState("slice", plane=((0, y, 0), (0, 1, 0))), overlays).values
        np.testing.assert_array_equal(np.sort(values), expected)


def test_data_without_gaps_is_left_to_the_hardware(app):
    quad = app.world.spawn(QUAD, eg.Overlays(eg.Overlay([0, 1, 2, 3]), eg.Overlay(block())))
    app.view.look_at((0, 0, 5))
    glsl = app.view.glsl(quad)
    assert "voxel(voxels_1" in glsl
    assert "array_faces" not in glsl


@crowded
def test_crowded_voxels_are_drawn_thresholded_and_picked(make_app, spread):
    app, series = make_app(background="blue"), spread(np.stack([RAMP // 2, RAMP], axis=-1))
    app.world.spawn(volume := eg.Volume(series, AFFINE, filter="nearest"))
    slice_at(app.view, np.zeros(3), (0, 0, 1))
    assert_near(rgb(app.window)[9, 4::8, 0], np.arange(8) // 2 * 255 / 7)
    app.view.state.time = 1
    assert_near(rgb(app.window)[9, 4::8, 0], np.arange(8) * 255 / 7)
    values = series[:, 0, 0, 1].tolist()
    assert (app.window.pick(28, 9).value, volume.value_range) == (values[3], (values[0], values[7]))
    volume.palette.range, volume.palette.threshold = (values[6], values[1]), values[3]
    assert_near(rgb(app.window)[9, 4::8, 0], [0, 0, 0, 153, 102, 51, 0, 0])
    assert (shown(app.window, BLUE) == (X < -0.25)).all()


@crowded
def test_crowded_values_at_vertices_are_drawn_and_read_back(app, spread):
    values = spread(np.where(QUAD.positions[:, 0] < 0, 0, 7))
    entity = facing(app, QUAD, unlit("blue"), eg.Overlays(overlay := eg.Overlay(values, "gray")))
    assert overlay.values.tolist() == values.tolist()
    assert_near(rgb(app.window)[..., 0], (X + 1) * 127.5)
    app.world.remove(entity, eg.Mesh)
    app.world.add(entity, eg.Slice(QUAD, ((0, Y[20, 0], 0), (0, 1, 0))))
    assert_near(rgb(app.window)[20, :, 0], (X[20] + 1) * 127.5, 5)  # Caps stretch a line.


def test_each_value_of_a_pair_keeps_its_own_detail(app):
    pairs = QUAD.positions[:, :2] * np.array([1, 1e-60]) + (1e12, 0)
    grid = [["black", "red"], ["lime", "yellow"]]
    facing(app, QUAD, unlit("blue"), eg.Overlays(eg.Overlay(pairs, grid)))
    assert_near(rgb(app.window), np.dstack([X + 1, Y + 1, 0 * X]) * 127.5)


def test_a_palette_finds_detail_far_above_a_background_of_zeros(make_app):
    app = make_app(background="blue")
    volume = eg.Volume(np.where(RAMP > 0, 1.7e9 + RAMP, 0), AFFINE, filter="nearest")
    app.world.spawn(volume)
    slice_at(app.view, np.zeros(3), (0, 0, 1))
    volume.palette.threshold = 1.7e9 + 4
    assert (shown(app.window, BLUE) == (X < 0)).all()
    volume.palette = eg.Palette("gray", (1.7e9, 1.7e9 + 7))
    assert_near(rgb(app.window)[9, 4::8, 0], np.arange(8) * 255 / 7)
    volume.palette.range = (1.7e9 + 1, 1.7e9 + 7.5)
    assert (built(app), app.stats.uploaded_bytes) == ({}, 0)


@pytest.mark.parametrize(("first", "dtype"), [(614_454_277, "u4"), (2**62, "i8"), (2**40, "f8")])
def test_large_labels_are_exact(make_app, first, dtype):
    app, labels = make_app(background="blue"), (first + RAMP).astype(dtype)
    palette = eg.Palette.labels({first + 2: "lime", -5: "white", first + 1: "red"})
    assert list(palette.colors) == [-5, first + 1, first + 2]
    app.world.spawn(eg.Volume(labels, AFFINE, palette=palette))
    slice_at(app.view, np.zeros(3), (0, 0, 1))
    assert_near(rgb(app.window)[9, 4:32:8], [BLUE, RED, LIME, BLUE], 0)
    palette.threshold = first + 2
    assert_near(rgb(app.window)[9, 4:32:8], [BLUE, BLUE, LIME, BLUE], 0)


def test_small_points_take_the_colours_of_their_labels(app):
    face_on(app.view)
    classes = eg.Overlay([0, 1], {0: "red", 1: "lime"})
    app.world.spawn(eg.Mesh([(-0.5, 0, 0), (0.5, 0, 0)]), eg.Overlays(classes))
    assert app.window.read()[32, [16, 48], :3].tolist() == [[255, 0, 0], [0, 255, 0]]


def test_what_a_masked_array_hides_is_a_gap():
    values = np.ma.masked_equal([280, 285, 290, -9999], -9999)
    assert eg.Overlay(values).value_range == (280, 290)
    assert eg.Overlay([values, values]).value_range == (280, 290)
    assert eg.Volume(values.reshape(4, 1, 1)).value_range == (280, 290)
    assert eg.Palette("gray")(values)[:, 3].tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize("fill", [-1e20, np.iinfo(np.int64).min, np.longdouble(-1)])
def test_a_far_fill_value_leaves_the_colours_of_the_others(fill):
    greys = [eg.Palette("gray", span)([fill, 5, 10, 99])[:, 0] for span in ((0, 10), (10, 0))]
    assert_near(greys, [(0, 0.5, 1, 1), (1, 0.5, 0, 0)], 0.01)


def test_stops_keep_their_values_when_centred_or_assigned():
    palette = eg.Palette.stops({-50: "blue", 0: "white", 400: "red"}, centered=True)
    colors = [(0, 0, 1, 1), (1, 1, 1, 1), (1, 0, 0, 1)]
    assert_near(palette([-50, 0, 400]), colors, 0.01)
    palette.range = None
    palette.colors = [(-10, "blue"), (0, "white"), (5, "red")]
    assert_near(palette([-10, 0, 5]), colors, 0.01)
