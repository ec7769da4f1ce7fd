"""Slices, contours and ray casting, against numpy."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import (
    BLUE,
    LIME,
    RED,
    WHITE,
    X,
    Y,
    block,
    built,
    facing,
    resample,
    rgb,
    shown,
    slice_at,
    square,
)
from tests.refusal import refused
from tests.support import ASSETS, assert_near, centre, device_of, face_on, levels, unlit

VOXELS = np.random.default_rng(0).random((7, 6, 5))
SKEWED = np.array([[-0.2, 0.03, 0, 0.5], [0.02, 0.25, 0.04, -0.7], [0, 0, 0.3, -0.6], [0, 0, 0, 1]])
ORIGIN, Z = np.zeros(3), (0, 0, 1)


def assert_resampled(window, voxels, affine, points, filter="linear", span=(0, 1)):
    values, unsure = resample(voxels, affine, points, filter)
    grey = 255 * (values - span[0]) / (span[1] - span[0])
    expected = np.where(np.isnan(grey)[..., None], BLUE, grey[..., None])
    assert np.nanstd(grey) > 10
    assert_near(rgb(window)[~unsure], expected[~unsure], 2)


def grey_noise(**settings):
    return eg.Volume(VOXELS, SKEWED, palette=eg.Palette("gray", (0, 1)), **settings)


@pytest.mark.parametrize("filter", ["linear", "nearest"])
def test_dragging_an_oblique_plane_resamples_and_uploads_no_voxels(make_app, filter):
    app = make_app(background="blue")
    app.world.spawn(grey_noise(filter=filter))
    for i, normal in enumerate([Z, (1, 2, 3), (-1, 0.1, 0.2)]):
        points = slice_at(app.view, ORIGIN + 0.04, normal)
        assert ("image" in built(app)) == (i == 0)
        assert_resampled(app.window, VOXELS, SKEWED, points, filter)


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.7, 1.2, 2), (-1, 1, 1)])
def test_a_slice_follows_its_entitys_transform(make_app, scale):
    app = make_app(background="blue")
    quarter_turn = (0, 0, 0.5**0.5, 0.5**0.5)
    app.world.spawn(grey_noise(), transform := eg.Transform((0, 0.1, 0), quarter_turn, scale))
    points = slice_at(app.view, ORIGIN, (1, 2, 3))
    for z in (0, 0.2):
        transform.z = z
        matrix = np.array([[0, -1, 0, 0], [1, 0, 0, 0.1], [0, 0, 1, z], [0, 0, 0, 1]])
        assert_resampled(app.window, VOXELS, matrix @ np.diag([*scale, 1]) @ SKEWED, points)


@pytest.mark.assets
@pytest.mark.parametrize(
    ("name", "normal"), [("anatomical", Z), ("example4d", (1, 2, 6)), ("mni", (1, 0, 0))]
)
def test_slices_of_real_volumes_equal_a_resampling(make_app, name, normal):
    import nibabel

    app, path = make_app(background="blue"), next((ASSETS / "brain").glob(f"{name}*"))
    image, volume = nibabel.load(path), eg.load_volume(path)
    voxels = image.get_fdata().reshape(*image.shape[:3], -1)
    app.world.spawn(volume)
    points = slice_at(app.view, volume.bounds.mean(axis=0) + 0.3, normal, np.ptp(volume.corners))
    app.view.state.time = 1
    span = voxels.min(), voxels.max()
    assert_resampled(app.window, voxels[..., -1], image.affine, points, span=span)


def test_a_flipped_axis_is_not_mirrored_and_pick_gives_the_voxel_and_its_value(app):
    voxels = np.array([[[[7, 9]]], [[[0, 1]]]], np.int16)
    affine = np.diag([-1.0, 1, 1, 1])
    affine[0, 3] = 0.5
    entity = app.world.spawn(eg.Volume(voxels, affine, filter="nearest"))
    slice_at(app.view, ORIGIN, Z)
    for time, value in [(0, 7), (1, 9), (5, 9)]:
        app.view.state.time = time
        assert_near(rgb(app.window)[32, 50], 255 * value / 9)
        hit = app.window.pick(50, 32)
        assert (hit.entity, hit.voxel, hit.value) == (entity, (0, 0, 0), value)
        assert_near(hit.position, (X[32, 50], Y[32, 50], 0), 1e-3)
    assert (app.window.pick(10, 32).voxel, app.window.pick(10, 2)) == ((1, 0, 0), None)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("separate", [False, True])
def test_fused_volumes_keep_their_own_grids_and_palettes(make_app, separate, samples):
    app = make_app(samples=samples)
    palette = eg.Palette(["red", "red"], threshold=0.5)
    top = eg.Volume(VOXELS, SKEWED, palette=palette, filter="nearest")
    entity = app.world.spawn(block(size=8))
    app.world.spawn(top) if separate else app.world.add(entity, eg.Overlays(eg.Overlay(top)))
    values, unsure = resample(VOXELS, SKEWED, slice_at(app.view, ORIGIN, (1, 2, 3)), "nearest")
    unsure |= np.hypot(*np.gradient(np.isnan(values) * 1.0)) > 0  # An antialiased border.
    expected = np.where((values >= 0.5)[..., None], RED, WHITE)
    assert (rgb(app.window) == expected)[~unsure].all()
    palette.threshold = 2
    assert "image" not in built(app)
    assert shown(app.window, WHITE).all()


def test_a_region_of_one_step_is_uploaded_alone(app):
    volume = block(0)
    volume.voxels = np.zeros((48, 48, 48, 2), np.float32)
    app.world.spawn(volume)
    slice_at(app.view, ORIGIN + 0.01, Z)
    app.view.state.time = 1
    app.step()
    with volume.edit(np.s_[2:6, 2:6, 2:6], time=1) as voxels:
        voxels[:] = 1
    assert (built(app)["image"], app.stats.uploaded_bytes) == (1, 4**3 * 4)
    assert centre(app.window) == WHITE


def test_a_volume_past_the_devices_limit_is_refused_and_nothing_is_lost(app):
    facing(app, volume := block(rendering="maximum"))
    limit = device_of(app).info["GL_MAX_3D_TEXTURE_SIZE"]
    face_on(app.view, 4)
    with refused(RuntimeError, f"at most {limit}"):
        volume.voxels = np.ones((limit + 1, 1, 1))
    assert centre(app.window) == WHITE


def test_a_contour_follows_its_mesh_and_plane_and_lies_over_sections(app):
    mesh = eg.Mesh.sphere(0.8, 64)
    overlay = eg.Overlay(mesh.positions[:, 0], eg.Palette(["red", "lime"], (-1e-4, 1e-4)))
    entity = app.world.spawn(mesh, eg.Overlays(overlay), eg.Material(line_width=4))
    app.world.spawn(block(size=4))
    for z, scale, radius in [(0, 1, 0.8), (0.64, 1, 0.48), (0, 0.5, 0.4)]:
        mesh.positions = mesh.positions * scale
        slice_at(app.view, np.array([0, 0, z]), Z)
        off = abs(np.hypot(X, Y) - radius) * 32
        assert (shown(app.window, WHITE)[off > 2.2]).all()
        on_line = (off < 1.8) & (abs(X) > 3 / 32)  # Round ends overlap where the colour changes.
        assert (rgb(app.window) == np.where(X[..., None] < 0, RED, LIME))[on_line].all()
    hit = app.window.pick(44, 32)
    assert hit.entity == entity
    assert_near(mesh.positions[mesh.faces[hit.face]].mean(axis=0), (0.4, 0, 0), 0.12)


@pytest.mark.parametrize("thickness", [1, 0])
def test_a_flattened_entity_is_cut_where_the_plane_meets_it(app, thickness):
    app.world.spawn(eg.Mesh.quad(1.5), eg.Transform(scale=(1, 1, thickness)), unlit("red"))
    points = slice_at(app.view, np.array([0, 0, 0.5]), (1, 0, 1))
    on_line = shown(app.window)
    assert on_line.any()
    assert_near(points[on_line][:, [0, 2]], (0.5, 0), 0.05)


def test_a_pinned_state_or_a_slice_shows_a_section_in_a_3d_view(app):
    facing(app, block(size=0.5), eg.Transform((-0.5, 0, 0)), state := eg.ViewState("slice"))
    facing(app, eg.Slice(block(size=0.5), ((0, 0, 0.1), Z)), eg.Transform((0.5, 0, 0)))
    assert (shown(app.window, WHITE) == square(0.25, -0.5) | square(0.25, 0.5)).all()
    assert_near(app.window.read("depth")[32, [16, 48]], (5, 4.9), 1e-3)
    state.plane = ((0, 0, 3), Z)
    assert (shown(app.window) == square(0.25, 0.5)).all()
    app.view.state.time, app.view.state.plane = 3, (ORIGIN, (1, 0, 0))
    assert "geometry" not in built(app)


def test_a_slice_without_a_plane_follows_the_views(app):
    facing(app, eg.Slice(block()), eg.Transform((0, 0, 1)))
    for z in (0.7, 1.2):
        app.view.state.plane = ((0, 0, z), Z)
        assert_near(app.window.read("depth")[32, 32], 5 - z, 1e-3)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("perspective", [False, True])
def test_a_ray_gathers_colour_from_the_eye_or_the_box_as_far_as_a_mesh(
    make_app, samples, perspective
):
    app = make_app(samples=samples)
    facing(app, block(density=0.1))
    wall = app.world.spawn(place := eg.Transform(), eg.Mesh.quad(9), unlit("red"))
    if perspective:
        app.view.camera = eg.Camera(20)
    for eye, z, voxels in [(5, -1, 8), (5, 0, 4), (5, 0.3, 1.6), (5, 1, 0), (0.25, -0.25, 4)]:
        app.view.look_at((0, 0, eye), (0, 0, -1))
        place.z, haze = z, 1 - 0.9**voxels
        assert_near(centre(app.window), levels([1, haze, haze]), 2)
        assert (app.window.pick(32, 32).entity == wall) == (haze < 0.5)


def test_maximum_intensity_shows_and_picks_the_greatest_voxel_on_each_ray(app):
    voxels, volume = np.random.default_rng(1).random((8, 8, 8)) ** 6, block(size=2)
    volume.voxels, volume.rendering, volume.filter = voxels, "maximum", "nearest"
    facing(app, volume)
    expected = np.kron(voxels.max(axis=2).T[::-1], np.ones((8, 8)))
    assert_near(rgb(app.window)[..., 0], 255 * expected, 2)
    hit = app.window.pick(20, 60)
    assert (hit.voxel, hit.value) == ((2, 0, voxels[2, 0].argmax()), voxels[2, 0].max())


def test_clip_planes_cut_a_ray_cast_volume(app):
    facing(app, block(density=0.1), eg.Material(clip_planes=[(ORIGIN, (0, 0, -1))]))
    assert_near(centre(app.window), levels(1 - 0.9**4), 2)


@pytest.mark.parametrize("local", [False, True])
def test_an_overlay_samples_a_volume_at_a_meshs_surface(app, local):
    layers = eg.Overlays(eg.Overlay(grey_noise(), local=local))
    facing(app, eg.Mesh.quad(4), eg.Transform((0.2, 0, 0.1)), unlit("blue"), layers)
    points = np.dstack([X, Y, 0 * X + 0.1]) - np.multiply(local, (0.2, 0, 0.1))
    assert_resampled(app.window, VOXELS, SKEWED, points)


@pytest.mark.parametrize("perspective", [False, True])
@pytest.mark.parametrize("plane", ["near", "far"])
def test_the_cameras_planes_shorten_rays(app, plane, perspective):
    facing(app, block(density=0.1), eg.Transform(scale=(-1, 1, 1)))
    app.view.camera.projection = "perspective" if perspective else "orthographic"
    setattr(app.view.camera, plane, 5)
    assert_near(centre(app.window), levels(1 - 0.9**4), 2)
    assert (app.window.pick(32, 32).depth > 5) == (plane == "near")


def test_an_overlay_limits_the_idle_steps_of_its_volume(app):
    overlay = eg.Overlay(eg.Volume(np.arange(8).reshape(1, 1, 1, 8)))
    facing(app, eg.Mesh.quad(), eg.Overlays(overlay))
    overlay.state_memory = 2
    for app.view.state.time in range(8):
        app.step()
    assert sum(entry.source == "values (1, 1, 1)" for entry in app.cache) == 3


@pytest.mark.parametrize(
    ("normal", "turn", "given", "up"),
    [
        ((1, 0, 0), 0, None, Z),
        ((0, -1, 0), 0, None, Z),
        ((0, 0, -1), 0, None, (0, 1, 0)),
        ((0, 0.6, 0.8), 0, None, (0, 0.8, -0.6)),
        ((0, 1, 0), -90, None, (0, 0, -1)),  # Stood upright in a world whose Y is up.
        ((1, 0, 0), 0, (0, 1, 0), (0, 1, 0)),
    ],
)
def test_a_view_stands_the_slice_of_a_body_upright(app, normal, turn, given, up):
    scan = eg.Compound(block(anatomical=True))
    app.world.spawn(eg.Mesh.cube())
    app.world.spawn(scan, eg.Transform(rotation=(turn, 0, 0)))
    if given:
        app.view.look_at((0, 0, 5), up=given)
        app.view.fit()
    app.view.state = eg.ViewState("slice", plane=(ORIGIN, normal))
    app.step()
    assert_near(app.view.transform.forward, np.negative(normal), 1e-5)
    assert_near(app.view.transform.up, up, 1e-5)


def test_a_slice_between_two_layers_shows_and_picks_the_second(app):
    affine = np.diag([2.0, 2, 2, 1])
    affine[:3, 3] = -109
    volume = eg.Volume(np.indices((20, 20, 20))[2], affine, palette={9: "red", 10: "lime"})
    app.world.spawn(eg.Slice(volume, ((-90, -90, -90), Z)))
    app.view.look_at((-66, -74, -26), (-90, -90, -90))
    seen = app.window.read("entity") > 0
    assert seen.sum() > 1000
    assert (rgb(app.window)[seen] == LIME).all()
    assert {app.window.pick(x, y).value for y, x in np.argwhere(seen)[::50]} == {10}


def test_a_pick_on_the_isosurface_of_a_mask_is_in_the_mask(app):
    ball = np.linalg.norm(np.indices((16,) * 3) - 7.5, axis=0) < 6
    app.world.spawn(eg.Volume(ball, rendering="isosurface"))
    app.view.look_at((20, 18, 35), (7.5,) * 3)
    hits = [app.window.pick(x, y) for y, x in np.argwhere(app.window.read("entity"))[::15]]
    assert len(hits) > 30
    for hit in hits:
        assert hit.value
        assert ball[hit.voxel]
        assert abs(np.array(hit.position) - hit.voxel).max() < 1


def test_true_is_full_brightness_in_colour_voxels():
    assert eg.Volume(np.array([[[(True, False, True)]]]), rgb=True).voxels.tolist() == [
        [[[255, 0, 255]]]
    ]


def test_a_slice_through_the_centres_of_a_layer_has_nothing_of_the_next(app):
    face_on(app.view)
    volume = eg.Volume(np.tile([0.5, -9999], (3, 3, 1)), palette=eg.Palette("gray", (0, 1)))
    app.world.spawn(eg.Slice(volume, (ORIGIN, Z)))
    assert_near(centre(app.window), 128)
