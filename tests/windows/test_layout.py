"""Grids of views, framing what shows, and saving at any size."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import ecsgl as eg
from ecsgl.windows import poster
from tests.interrupts import entries
from tests.pictures import rgb, shown
from tests.planar import box
from tests.refusal import refused
from tests.support import assert_near, device_of, face_on, unchecked, unlit


def test_a_grid_fills_its_area_row_by_row(make_app):
    app = make_app(size=(64, 48))
    first, views = app.view, app.window.grid(2, [3, 1], area=(0, 0, 1, 0.75), gap=4)
    assert views == app.window.views
    assert views[0] is first
    colors = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)]
    for view, color in zip(views, colors, strict=True):
        view.background = np.divide(color, 255)
    expected = [(0, 0, 45, 16), (49, 0, 64, 16), (0, 20, 45, 36), (49, 20, 64, 36)]
    assert [box(shown(app.window, color)) for color in colors] == expected
    with refused(ValueError, "no room"):
        app.window.grid(1, 3, gap=40)
    assert app.window.grid(1, 2) == views[:2]


@pytest.mark.parametrize("camera", [eg.Camera, lambda: eg.Camera.orthographic(1)])
def test_fit_frames_an_entity_and_its_children_below_the_title(make_app, camera):
    app = make_app(size=(100, 100))
    app.view.camera = camera()
    app.view.look_at((0, 0, 1))
    quad, parent = eg.Mesh.quad(2), app.world.spawn(eg.Transform((9, 0, 0)))
    stray = eg.Mesh([*quad.positions, (50, 50, 0)], quad.faces)  # In no face.
    app.world.spawn(stray, unlit("red"), eg.Parent(parent))
    app.world.spawn(quad, eg.Transform((-30, 0, 0)))
    app.view.fit(parent, margin=0.2)
    assert box(shown(app.window, (255, 0, 0))) == (20, 20, 80, 80)
    app.view.title = title = eg.Title("A")
    app.view.fit([parent], margin=0)
    side = title.headroom
    assert_near(box(shown(app.window, (255, 0, 0))), (side / 2, side, 100 - side / 2, 100))
    with refused(ValueError, "draws nothing"):
        app.view.fit(app.world.spawn(eg.Transform()))
    with refused(KeyError, "does not exist"):
        app.view.fit(999)


def test_fit_frames_the_voxels_that_show(app):
    voxels = np.random.default_rng(0).uniform(0, 0.01, (20, 20, 4))
    voxels[2:6, 11:13] = 1
    app.world.spawn(volume := eg.Volume(voxels, filter="nearest"))
    app.view.state.mode = "slice"
    face_on(app.view)
    app.view.fit(margin=0.125)
    assert box(rgb(app.window)[..., 0] > 200) == (8, 20, 56, 44)
    volume.voxels, volume.palette = (voxels > 0.5) * 7, eg.Palette.labels({0: "#0000", 7: "red"})
    app.view.fit(margin=0.25)
    assert box(shown(app.window)) == (16, 24, 48, 40)
    volume.voxels, volume.rendering, volume.level, volume.palette = (
        -voxels,
        "isosurface",
        -0.5,
        "gray",
    )
    app.view.fit(margin=0.25)
    assert app.view.camera.height == pytest.approx(8)


def figure(app):
    left, right = app.window.grid(1, 2)
    app.world.spawn(eg.Mesh.cube(), eg.Material("orange", edges="blue"))
    app.world.spawn(eg.Text("a", 12), eg.Label((3, 3)))
    app.world.spawn(eg.Circle(5), eg.Transform((6, -9)))
    app.world.spawn(eg.Text("b", 12), eg.Hud("bottom_right"))
    left.title, right.camera = "T", eg.Camera.orthographic(3)
    left.look_at((2, 2, 3))
    right.look_at((3, 1, 2))
    return app


def test_a_larger_picture_is_that_of_a_denser_screen_even_in_tiles(make_app, tmp_path, monkeypatch):
    app, file = figure(make_app(size=(80, 50))), tmp_path / "a.png"
    before, dense = rgb(app.window), rgb(figure(make_app(size=(80, 50), pixel_ratio=3)).window)
    for options in ({"dpi": 288}, {"size": 240}, {"size": (240, 150), "dpi": 600}):
        app.window.save(file, **options)
        with Image.open(file) as image:
            assert_array_equal(np.asarray(image)[..., :3], dense)
            assert round(image.info.get("dpi", (0,))[0]) == options.get("dpi", 0)
    with monkeypatch.context() as patch:
        patch.setattr(poster, "_AT_ONCE", 0)
        patch.setattr(poster, "_TILE", 96)
        app.window.save(file, size=240)
    with Image.open(file) as image:
        wrong = abs(np.asarray(image)[..., :3] - dense).max(axis=2) > 2
    assert wrong.sum() < 12  # Where an edge passes through a pixel's centre.
    assert app.window.size == (80, 50)
    assert_array_equal(rgb(app.window), before)


VIGNETTE = "color.rgb = picture(uv + 2.0 / size).rgb * (1.0 - length(uv - 0.4)) * pixel.x / 320.0;"


@pytest.mark.parametrize(
    ("effect", "tolerance"),
    [
        (lambda: eg.Effect(VIGNETTE), 2),
        (lambda: eg.Bloom(0.5), 2),
        (lambda: eg.AmbientOcclusion(8), 6),
        (None, 8),
    ],
    ids=["a vignette", "bloom", "ambient occlusion", "depth of field"],
)
def test_tiles_leave_no_seams(make_app, tmp_path, monkeypatch, effect, tolerance):
    app = unchecked(make_app(size=(160, 32)))
    light = eg.AmbientLight() if effect else eg.DirectionalLight()
    app.world.spawn(eg.Transform((0, 0, -2)), eg.Mesh.quad(40), eg.Material("gray"), light)
    glowing = eg.Material(emissive="white", emissive_strength=300)
    for x, z in ((0, 0), (2.4, -1.2), (-2.6, -1.2), (5, -1.2)):
        app.world.spawn(eg.Transform((x, 0, z)), eg.Mesh.cube(), glowing)
    app.view.look_at((0, 0, 3))
    app.view.effects = [effect()] if effect else []
    app.view.camera.aperture = 0.5

    def saved():
        app.window.save(tmp_path / "a.png", size=320, refine=None if effect else 4)
        with Image.open(tmp_path / "a.png") as image:
            return np.asarray(image).astype(int)

    whole = saved()
    monkeypatch.setattr(poster, "_AT_ONCE", 0)
    monkeypatch.setattr(poster, "_TILE", 128)
    assert (abs(saved() - whole).max(axis=2) > tolerance).mean() < 0.005


def test_a_picture_may_be_wider_than_the_device_draws(make_app, tmp_path):
    app = unchecked(make_app(size=(2000, 1)))
    width = device_of(app).max_size + 1000
    face_on(app.view, 4)
    app.world.spawn(eg.Mesh.quad((width - 200, 9)), unlit())
    app.window.save(tmp_path / "a.png", size=(width, 4))
    with Image.open(tmp_path / "a.png") as image:
        assert box(np.asarray(image)[..., 0] > 0) == (100, 0, width - 100, 4)


def test_a_camera_matrix_sees_the_same_at_any_size(app, tmp_path):
    app.view.intrinsics = [[32, 0, 15.5], [0, 32, 31.5], [0, 0, 1]]
    app.view.look_at((0, 0, 4))
    app.world.spawn(eg.Mesh.quad(2), unlit())
    app.window.save(tmp_path / "a.png", size=128)
    with Image.open(tmp_path / "a.png") as image:
        assert box(np.asarray(image)[..., 0] > 0) == (16, 48, 48, 80)


def test_an_interrupted_save_leaves_the_window_as_it_was(make_app, tmp_path, monkeypatch):
    monkeypatch.setattr(poster, "_AT_ONCE", 0)
    monkeypatch.setattr(poster, "_TILE", 128)
    app = unchecked(make_app(size=(64, 32)))
    app.window.grid(1, 2)[1].background = "red"
    before = rgb(app.window)

    def save():
        app.window.save(tmp_path / "a.png", size=128)

    save()
    for stop in np.linspace(0, len(entries(save)) - 1, 24).astype(int):
        entries(save, stop)
        assert_array_equal(rgb(app.window), before)
