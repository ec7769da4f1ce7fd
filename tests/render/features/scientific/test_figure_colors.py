"""Kinds of palette, their colour bars, values for faces, and outlines of regions."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from tests.pictures import X, Y, built, facing, rgb, shown
from tests.refusal import refused
from tests.render.features.scientific.test_color_bar import texts
from tests.support import assert_near, centre, unlit

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def sheet(cells):
    """It fills the view, and faces +Z."""
    plane = eg.Mesh.plane(2, cells)
    return eg.Mesh(plane.positions[:, (0, 2, 1)] * (1, -1, 1), plane.faces)


def labels_of(bar):
    return " ".join(text.text for text in texts(bar))


def test_stops_lie_at_their_positions(app):
    quad = eg.Mesh.quad(2)
    facing(app, quad, unlit(), eg.Overlays(layer := eg.Overlay(quad.positions[:, 0])))
    expected = np.interp(X[32], (-1, 0.5, 1), (0, 255, 0))
    for layer.palette in (
        eg.Palette.stops({1: "black", -1: "black", 0.5: "red"}),
        [(0, "black"), (0.75, (1, 0, 0)), (1, "black")],
        {0.0: "black", 0.75: "red", 1.0: "black"},
    ):
        assert_near(rgb(app.window)[32, :, 0], expected, 1.5)
    assert eg.Palette.stops({-5: "red", 20: "blue"}).range == (-5, 20)
    decades = eg.Palette.stops({1: "black", 10: "red", 100: "black"}, scale="log").colors
    assert_near(decades[len(decades) // 2, :3], RED)


def test_a_dict_that_could_be_either_kind_is_refused():
    for make in (
        lambda: eg.Palette({0.0: "blue", 1.0: "red"}),
        lambda: eg.Palette({0: "blue", 100: "red"}, (0, 100)),
        lambda: eg.Overlay([0.2, 0.9], {0: "blue", 1: "red"}),
        lambda: setattr(eg.Overlay([0.2, 0.9]), "palette", eg.Palette({0: "blue", 1: "red"})),
        lambda: eg.Overlay(eg.Volume(np.full((1, 1, 1), 0.5)), {0: "blue", 1: "red"}),
        lambda: eg.Volume(np.full((1, 1, 1), 0.5), palette={0: "blue", 1: "red"}),
    ):
        with refused(ValueError, "Palette.stops.*Palette.labels"):
            make()
    assert list(eg.Overlay([1.0, np.nan], {1: "red"}).palette.colors) == [1]
    assert list(eg.Overlay([0.9], eg.Palette.labels({1.0: "red"})).palette.colors) == [1]


def test_a_colour_map_is_sampled_with_its_hard_edges():
    class Listed:  # What ecsgl asks of matplotlib's.
        N = 2

        def __call__(self, places):
            return np.array([(1.0, 0, 0, 1), (0, 0, 1, 1)])[(places >= 0.5).astype(int)]

    assert np.unique(eg.Palette(Listed()).colors[:, :3], axis=0).tolist() == [[*BLUE], [*RED]]


def test_a_log_scale_spans_the_positive_values_and_hides_the_rest(app):
    values, palette = (
        [1e-60, 1e-45, 1, 0, -3, 1e-30, 1, 1],
        eg.Palette(["black", "red"], scale="log"),
    )
    mesh = sheet((4, 1))
    layer = eg.Overlay(values[: len(mesh.faces)], palette, per="face")
    entity = facing(app, mesh, unlit("blue"), eg.Overlays(layer))
    faces = [app.window.pick(x, 32).face for x in (3, 19, 35, 51, 60)]
    expected = np.array([(0, 0, 0), (64, 0, 0), RED, BLUE, BLUE, (128, 0, 0), RED, RED])
    assert_near(rgb(app.window)[32, (3, 19, 35, 51, 60)], expected[faces])
    assert labels_of(eg.ColorBar(layer)).split()[::3] == ["1e-60", "1"]
    app.world.despawn(entity)
    quad = eg.Mesh.quad(2)
    entity = facing(
        app, quad, unlit("blue"), eg.Overlays(eg.Overlay(quad.positions[:, 0], palette))
    )
    assert_near(rgb(app.window)[32, (20, 44)], [BLUE, RED])  # A vertex hides only its own part.
    app.world.despawn(entity)
    voxels = np.array([0, 1, 10, 100], np.uint8).reshape(4, 1, 1)
    affine = [(0.5, 0, 0, -0.75), (0, 2, 0, 0), (0, 0, 1, 0)]
    app.world.spawn(eg.Volume(voxels, affine, palette=palette, filter="nearest"))
    app.view.state.mode, app.window.background = "slice", "blue"
    assert_near(rgb(app.window)[32, 8::16], [BLUE, (0, 0, 0), (128, 0, 0), RED])
    with refused(ValueError, "above 0"):
        palette.range = (0, 1)


def test_a_bar_marks_its_ends_and_its_threshold(make_app):
    palette = eg.Palette("coolwarm", (-7.94, 7.94), centered=True, threshold=3.1)
    bar = eg.ColorBar(palette, (200, 10))
    assert labels_of(bar) == "-7.94 -3.1 0 3.1 7.94"
    app = make_app(size=(260, 64), background="white")
    app.world.spawn(bar)
    ticks = np.flatnonzero(rgb(app.window)[39].max(axis=1) < 99)
    assert_near(ticks, 129.5 + np.array([-7.94, -3.1, 0, 3.1, 7.94]) / 7.94 * 100)
    assert rgb(app.window)[22, 60:200].min() == 255  # No dark panel.
    bar.format = "{:+.1f} mm"
    assert labels_of(bar).startswith("-7.9 mm")
    bar.format, bar.ticks = None, [-99, 0.125, 5]
    assert labels_of(bar) == "0.125 5"
    bar.ticks = {-7: "low", 7: "high"}
    assert labels_of(bar) == "low high"
    assert labels_of(eg.ColorBar(eg.Palette(range=(1, 1e4), scale="log"))) == "1 10 100 1000 10000"
    named = eg.ColorBar(eg.Palette.labels({2: "red", 5: "blue", 9: "lime"}, {2: "CSF", 9: "WM"}))
    assert labels_of(named) == "CSF 5 WM"
    named.ticks = [9]
    assert labels_of(named) == "WM"


@pytest.mark.parametrize("material", [(), (eg.Material("gray", roughness=0.3),)])
def test_under_the_default_light_a_face_on_overlay_has_its_palettes_colour(app, material):
    palette, place = eg.Palette(["#3080c0", "white"], (0, 1)), eg.Transform()
    facing(app, eg.Mesh.quad(2), place, eg.Overlays(eg.Overlay([0] * 4, palette)), *material)
    assert_near(rgb(app.window), (0x30, 0x80, 0xC0))
    place.rotation = (0, 60, 0)
    assert 0x90 < centre(app.window)[2] < 0xB0
    app.world.spawn(eg.AmbientLight("white", 0.1))
    assert centre(app.window)[2] < 0x60


def test_each_face_has_its_own_value(app):
    positions = [(x, y, 0) for x in (-1, -0.5, 0.5, 1) for y in (-1, 1)]
    mesh = eg.Mesh(positions, [(i, i + 2, i + 3, i + 1) for i in (0, 2, 4)])
    layer = eg.Overlay([[0, 1, 2], [2, np.nan, 0]], ["red", "lime", "blue"], per="face")
    entity = facing(app, mesh, unlit(), eg.Overlays(layer))
    assert_near(rgb(app.window), np.repeat([RED, GREEN, BLUE], (16, 32, 16), axis=0))
    mesh.face_materials = [1, 0, 0]  # They are drawn in another order.
    app.world.add(entity, eg.MaterialTable([unlit(), unlit()]))
    with layer.edit(slice(1, 2)) as values:
        values[:] = 0
    assert_near(rgb(app.window)[9, (8, 32, 56)], [RED, RED, BLUE])
    app.view.state.time = 1
    assert_near(rgb(app.window)[9, (8, 32, 56)], [BLUE, (255, 255, 255), RED])
    cut = mesh.arrays(eg.ViewState("slice", plane=((0.7, 0, 0), (1, 0, 0))), eg.Overlays(layer))
    assert cut.values.tolist() == [2] * len(cut.positions)
    with refused(ValueError, "3 faces"):
        layer.values = [1, 2]
    with refused(ValueError, "2 faces"):
        mesh.update(faces=mesh.faces[:2], face_materials=None)


@pytest.mark.parametrize("per", ["vertex", "face"])
def test_outlines_run_between_regions(app, per):
    mesh = sheet(15 if per == "vertex" else 16)
    x, y, _ = (mesh.positions if per == "vertex" else mesh.positions[mesh.faces].mean(axis=1)).T
    labels = np.where(x < 0, 7, np.where(y < 0, 1, 2))
    lines = eg.RegionOutlines(mesh, labels, "red", 2, per=per, smooth=False)
    facing(
        app,
        mesh,
        lines,
        unlit("black"),
        eg.Overlays(eg.Overlay(mesh.positions[:, 0], ["black"] * 2)),
    )
    upright, level, away = abs(X) < 1 / 32, (abs(Y) < 1 / 32) & (X > 0), np.hypot(X, Y) > 0.15
    assert_array_equal(shown(app.window, RED)[away], (upright | level)[away])
    lines.regions = [7]
    assert_array_equal(shown(app.window, RED)[away], upright[away])
    assert not built(app)
    lines.regions, lines.color = None, eg.Palette.labels({7: "blue", 1: "lime"})
    assert X[shown(app.window, BLUE)].mean() < 0 < X[shown(app.window, GREEN) & (Y < -0.5)].min()
    assert not shown(app.window)[Y > 0.2][X[Y > 0.2] > 0.05].any()
    with refused(ValueError, "3 labels"):
        eg.RegionOutlines(mesh, [1, 2, 3])


def test_smoothing_brings_an_outline_nearer_to_the_true_border():
    mesh = sheet(30)
    inside = np.linalg.norm(mesh.positions, axis=1) < 0.7

    def length(**options):
        line = eg.RegionOutlines(mesh, inside, **options).arrays()
        assert not line.positions[:, 2].any()
        return np.linalg.norm(np.subtract(*line.positions[line.faces.T]), axis=1).sum()

    assert length() < 1.03 * 1.4 * np.pi < length(smooth=False)
