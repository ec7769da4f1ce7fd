"""Isosurfaces, lit volumes, colour voxels and compositing by depth, against arithmetic."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import BLUE, LIME, RED, X, Y, block, built, facing, rgb, shown, slice_at
from tests.refusal import refused
from tests.support import assert_near, centre, levels, unlit

SIDE = 24
AFFINE = np.array([[2 / SIDE * (i == j) for j in range(3)] + [1 / SIDE - 1] for i in range(3)])
RADII = np.linalg.norm((np.indices((SIDE,) * 3) + 0.5) * 2 / SIDE - 1, axis=0)
OFF_AXIS = np.hypot(X, Y)


def ball(radius=0.75, **settings):
    return eg.Volume(2 - RADII, AFFINE, rendering="isosurface", level=2 - radius, **settings)


def gas(color, density, size=1.0, **settings):
    return block(size=size, palette=eg.Palette([color] * 2, (0, 1)), density=density, **settings)


def composited(*layers):
    """Of colours and alphas, from the front, over black."""
    light, left = np.zeros(3), 1
    for color, alpha in layers:
        light, left = light + left * alpha * np.divide(color, 255), left * (1 - alpha)
    return levels(light)


def test_an_isosurface_has_a_spheres_depths_normals_ids_and_light(app):
    entity = facing(app, volume := ball(), eg.Material("red"))
    wall = app.world.spawn(eg.Mesh.quad(4), eg.Transform((0, 0, 0.3)), unlit("blue"))
    app.world.spawn(eg.DirectionalLight((-3, 0, -4), intensity=1))
    for radius in 0.75, 0.5:
        volume.level = 2 - radius
        assert "image" not in built(app) or radius == 0.75
        z = np.sqrt(np.maximum(radius**2 - OFF_AXIS**2, 0))
        on, off, normals = z > 0.32, z < 0.28, np.dstack([X, Y, z]) / radius
        assert_near(app.window.read("depth")[on], 5 - z[on], 0.01)
        assert_near(app.window.read("normal")[on], normals[on], 0.02)
        assert_near(
            rgb(app.window)[on][:, 0] / 255,
            levels((normals[on] @ (0.6, 0, 0.8)).clip(0)) / 255,
            0.06,
        )
        assert shown(app.window, BLUE)[off].all()
        assert (app.window.pick(32, 32).entity, app.window.pick(1, 1).entity) == (entity, wall)


def test_an_isosurface_casts_a_shadow_of_its_own_shape(app):
    facing(app, ball(0.3), eg.Transform((0.5, 0, 1)))
    app.world.spawn(eg.Mesh.quad(2))
    app.world.spawn(eg.DirectionalLight((-1, 0, -1), shadows=True))
    away, dark = np.hypot((X + 0.5) / 2**0.5, Y), rgb(app.window)[..., 0] < 20
    assert dark[away < 0.25].all()
    assert not dark[(away > 0.35) & (X < 0.15)].any()
    assert not dark[np.hypot(X - 0.6, Y) < 0.15].any()  # It does not shadow itself.


def test_a_clip_plane_caps_an_isosurface_with_its_voxels(app):
    palette = eg.Palette(["black", "lime"], (1, 2))
    facing(app, ball(palette=palette), unlit("red", clip_planes=[((0, 0, 0.5), (0, 0, -1))]))
    radii = np.hypot(OFF_AXIS, 0.5)
    assert_near(rgb(app.window)[..., 1][radii < 0.73], 255 * (1 - radii[radii < 0.73]), 3)
    assert shown(app.window, RED)[(radii > 0.77) & (OFF_AXIS < 0.72)].all()
    assert_near(app.window.pick(32, 32).position.z, 0.5, 1e-3)


def test_the_isosurface_of_labels_has_their_colours_and_picks_them(app):
    labels = np.where(RADII < 0.7, np.where(np.indices(RADII.shape)[0] < 12, 3, 8), 0)
    volume = eg.Volume(labels, AFFINE, palette={3: "red", 8: "lime"}, rendering="isosurface")
    facing(app, volume, unlit("white"))
    assert (rgb(app.window) == np.where(X[..., None] < 0, RED, LIME))[OFF_AXIS < 0.6].all()
    assert [app.window.pick(x, 32).value for x in (20, 44)] == [3, 8]


def test_a_composite_is_lit_by_the_views_lights_unless_its_material_is_unlit(app):
    palette = eg.Palette(["white"] * 2, (1.25, 1.3), threshold=1.25)
    facing(app, eg.Volume(2 - RADII, AFFINE, palette=palette, density=1), material := eg.Material())
    app.world.spawn(eg.DirectionalLight((-3, 0, -4), "red", intensity=1))
    on, z = OFF_AXIS < 0.4, np.sqrt(np.maximum(0.7**2 - OFF_AXIS**2, 0))
    assert_near(rgb(app.window)[on][:, 0], levels((0.6 * X + 0.8 * z)[on] / 0.7), 10)
    assert not rgb(app.window)[..., 1:].any()
    material.lit = False
    assert rgb(app.window)[on].min() > 250


@pytest.mark.parametrize("perspective", [False, True])
def test_volumes_that_overlap_mix_and_hide_each_other_by_depth(app, perspective):
    facing(app, gas("lime", 0.1))
    app.world.spawn(gas("red", 0.1, 0.5), place := eg.Transform(), material := eg.Material())
    if perspective:
        app.view.camera = eg.Camera(20)
    mixed = np.add(LIME, np.multiply(RED, 2)) / 3, 1 - 0.9**12
    for place.z, before in (0.125, 1), (-0.25, 4):
        layers = (LIME, 1 - 0.9**before), mixed, (LIME, 1 - 0.9 ** (4 - before))
        assert_near(centre(app.window), composited(*layers), 2)
    material.clip_planes = [((0, 0, 9), (0, 0, 1))]
    assert_near(centre(app.window), composited((LIME, 1 - 0.9**8)), 2)


def test_a_maximum_lies_at_its_voxel_among_the_volumes_of_one_entity(app):
    peak = gas("red", 0.1, rendering="maximum")
    with peak.edit(np.s_[:, :, 2:3]) as voxels:
        voxels[:] = 2
    facing(app, eg.Compound(gas("lime", 0.1), peak))
    assert_near(centre(app.window), composited((LIME, 1 - 0.9**5), (RED, 1)), 2)


@pytest.mark.parametrize(("mode", "samples"), [("blend", 1), ("blend", 4), ("oit", 1)])
def test_translucent_meshes_in_a_volume_are_composited_at_each_pixels_depth(
    make_app, mode, samples
):
    app = make_app(samples=samples)
    facing(app, gas("lime", 0.15))
    slope = eg.Mesh([(-1, -1, -0.5), (1, -1, 0.5), (1, 1, 0.5), (-1, 1, -0.5)], [(0, 1, 2, 3)])
    app.world.spawn(slope, unlit((1.0, 0, 0, 0.5), alpha_mode=mode))
    app.world.spawn(eg.Mesh.quad(4), eg.Transform((0, 0, 0.375)), unlit((0, 0, 1.0, 0.25)))
    for column in 18, 32, 45:
        z = X[0, column] / 2
        between, behind = (1 - 0.85 ** (8 * depth) for depth in (0.375 - z, z + 0.5))
        layers = (LIME, 0.15), (BLUE, 0.25), (LIME, between), (RED, 0.5), (LIME, behind)
        assert_near(rgb(app.window)[32, column], composited(*layers), 2)


def test_a_lit_2d_world_over_a_cut_volume_keeps_its_own_programs(app):
    facing(app, gas("lime", 0.15))
    app.world.spawn(eg.Mesh.quad(4), unlit((0, 0, 1.0, 0.25)))
    corner = rgb(app.window)[20, 20]
    app.world.spawn(eg.Rectangle((8, 8)), eg.AmbientLight2D(intensity=0))
    app.world.spawn(eg.Light2D(color="red", radius=5000))
    assert_near(centre(app.window), RED, 2)
    assert_near(rgb(app.window)[20, 20], corner)


def test_glass_in_a_volume_refracts_the_part_behind_it(app):
    facing(app, gas("lime", 0.9, 2))
    glass = eg.Material(transmission=1, roughness=0, thickness=3, specular=0)
    app.world.spawn(eg.Mesh.sphere(0.3), glass, eg.Transform((0, 0, 0.95)))
    assert rgb(app.window)[OFF_AXIS < 0.25][:, 1].min() > 220


def test_a_thousand_translucent_meshes_in_a_volume_take_a_few_draws(app):
    facing(app, gas("lime", 0.15))
    quad, material = eg.Mesh.quad(0.02), unlit((1.0, 0, 0, 0.5))
    for position in np.random.default_rng(0).uniform(-0.5, 0.5, (1000, 3)):
        app.world.spawn(quad, material, eg.Transform(position))
    app.step()
    assert 12 < app.stats.draw_calls < 60


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_colour_voxels_are_sliced_picked_edited_and_ray_cast(app, dtype):
    colors = np.random.default_rng(0).integers(0, 256, (8, 8, 8, 2, 3))
    voxels = colors.astype(dtype) if dtype == "u1" else colors.astype(dtype) / 255
    volume = eg.Volume(voxels, block(size=2).affine, rgb=True, filter="nearest", density=0.1)
    app.world.spawn(volume)
    slice_at(app.view, np.array([0, 0, 0.1]), (0, 0, 1))
    for app.view.state.time in 0, 1:
        expected = colors[:, ::-1, 4, app.view.state.time].swapaxes(0, 1)
        assert_near(rgb(app.window)[4::8, 4::8], expected, 1)
    assert app.window.pick(20, 60).value == tuple(voxels[2, 0, 4, 1])
    with volume.edit(np.s_[2:6, 2:6], time=1) as part:
        part[...] = volume.value_range[1], 0, 0
    assert centre(app.window) == RED
    app.view.state = eg.ViewState(time=1)
    assert_near(centre(app.window), composited((RED, 1 - 0.9**8)), 2)


def test_the_alpha_of_a_colour_voxel_is_its_opacity(app):
    app.world.spawn(eg.Volume(np.full((2, 2, 2, 4), (0, 0, 255, 51)), rgb=True))
    slice_at(app.view, np.zeros(3), (0, 0, 1))
    assert_near(centre(app.window), composited((BLUE, 0.2)), 1)


def test_rgb_says_what_the_last_axis_is():
    volume = eg.Volume(np.zeros((2, 2, 2, 3)))
    assert (volume.rgb, len(volume.steps)) == (False, 3)
    volume.rgb = True
    assert (volume.shape, len(volume.steps), volume.voxels.shape) == ((2, 2, 2), 1, (2, 2, 2, 3))
    with refused(ValueError, "3 or 4.*rgb be False"):
        volume.voxels = np.zeros((2, 2, 2))
    with refused(ValueError, "need rgb=True"):
        eg.Volume(np.zeros((2, 2, 2, 5, 3)))


@pytest.mark.parametrize(("channels", "times"), [("RGB", ()), ("RGBA", (2,))])
def test_a_nifti_file_of_colours_is_read(tmp_path, channels, times):
    import nibabel

    colors = np.random.default_rng(0).integers(0, 256, (2, 3, 4, *times, len(channels)), np.uint8)
    packed = colors.view([(name, "u1") for name in channels])[..., 0]
    nibabel.save(nibabel.Nifti1Image(packed, np.eye(4)), tmp_path / "a.nii")
    volume = eg.load_volume(tmp_path / "a.nii")
    assert volume.rgb
    assert np.array_equal(volume.voxels, colors)


def test_a_pick_gives_the_value_of_each_fused_volume(app):
    layers = eg.Overlays(eg.Overlay(block(7, 0.5)), eg.Overlay(block(9, 4)))
    fused = app.world.spawn(block(3, 2), layers, eg.Transform((0.5, 0, 0)))
    slice_at(app.view, np.zeros(3), (0, 0, 1))
    assert [app.window.pick(x, 32).values for x in (48, 32)] == [(3, 7, 9), (3, None, 9)]
    app.world.despawn(fused)
    app.view.state = eg.ViewState()
    app.world.spawn(eg.Mesh.quad(4), layers, eg.Transform((0.5, 0, 0)))
    assert [app.window.pick(x, 32).values for x in (48, 32)] == [(None, 9), (7, 9)]
