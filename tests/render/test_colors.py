"""Colour, light, textures and blending, against values worked out by hand."""

import itertools

import numpy as np
import pytest

import ecsgl as eg
from tests.support import assert_near, centre, decode, face_on, levels, unlit

QUARTERS = np.uint8([(255, 0, 0), (0, 255, 0), (0, 0, 255), (255,) * 3])


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("source", ["material", "tint", "vertices", "texture"])
def test_all_256_greys_read_back_as_given(make_app, source, samples):
    app = make_app(size=(256, 1), samples=samples, background="red")
    face_on(app.view, height=1)
    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(256, 3)
    if source == "texture":
        app.world.spawn(eg.Mesh.quad((256, 1)), unlit(), eg.Texture(greys[None]))
    for x, grey in enumerate(greys if source != "texture" else ()):
        mesh, material = eg.Mesh.quad(), unlit(grey if source == "material" else "white")
        mesh.colors = np.tile(grey, (4, 1)) if source == "vertices" else None
        tint = eg.Tint(grey if source == "tint" else "white")
        app.world.spawn(eg.Transform((x - 127.5, 0, 0)), mesh, material, tint)
    assert np.array_equal(app.window.read()[0, :, :3], greys)


@pytest.mark.parametrize("samples", [1, 4])
def test_all_256_greys_read_back_as_backgrounds(make_app, samples):
    window = make_app(size=(2, 2), samples=samples).window
    for level in range(256):
        window.background = np.uint8([level] * 3)
        assert centre(window) == (level,) * 3


@pytest.mark.parametrize(
    ("lights", "linear"),
    [
        ([eg.DirectionalLight((0, 0, -1))], 1),
        ([eg.DirectionalLight((0, -(3**0.5), -1))], 0.5),
        ([eg.DirectionalLight((0, 0, 1))], 0),
        ([eg.DirectionalLight((0, 0, -1), "#ff8000", 0.5)], 0.5 * decode((1, 128 / 255, 0))),
        ([eg.AmbientLight(intensity=0.2), eg.DirectionalLight((0, 0, -1), intensity=0.3)], 0.5),
        ([eg.DirectionalLight((0, 0, -1), intensity=0.1)] * 7, 0.7),
        ([eg.HemisphereLight("white", "black")], 0.5),
    ],
)
def test_lights_add_in_linear_space_and_replace_the_rig(app, lights, linear):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad())
    rig = centre(app.window)
    entities = [app.world.spawn(light) for light in lights]
    assert_near(centre(app.window), levels(linear))
    app.world.despawn(entities)
    assert centre(app.window) == rig
    assert min(rig) > 150


def test_a_light_turns_with_its_parent_and_hides_with_it(app):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), eg.Material("#808080"))
    arm = app.world.spawn(turn := eg.Transform())
    app.world.spawn(eg.DirectionalLight((0, 0, -1)), eg.Parent(arm))
    assert centre(app.window) == (128,) * 3
    turn.rotate_y(60)
    assert_near(centre(app.window), levels(decode(128 / 255) / 2))
    app.world.add(arm, eg.Hidden())
    assert centre(app.window) == (0, 0, 0)


@pytest.mark.parametrize("size", [1e-12, 1e-6, 1, 1e6, 1e12])
def test_normals_stay_square_to_a_stretched_surface_at_any_scale(app, size):
    face_on(app.view, height=size, distance=9 * size)
    slope = eg.Mesh([(-1, -1, 1), (1, -1, -1), (0, 1, 0)], [(0, 1, 2)])  # It faces (1, 0, 1).
    app.world.spawn(eg.Transform(scale=(size, size, 3 * size)), slope)
    app.world.spawn(eg.DirectionalLight((0, 0, -1)))
    assert_near(centre(app.window), levels(10**-0.5))


def test_a_back_face_is_drawn_and_lit_only_if_double_sided(app):
    face_on(app.view)
    app.world.spawn(eg.Transform(rotation=(0, 180, 0)), eg.Mesh.quad(), material := eg.Material())
    app.world.spawn(eg.DirectionalLight((0, 0, -1)))
    assert app.window.pick(32, 32) is None
    material.double_sided = True
    assert centre(app.window) == (255,) * 3


def test_the_first_texel_is_at_the_top_left_and_an_entitys_texture_wins(app):
    face_on(app.view, height=1)
    material = unlit(textures={"color": eg.Texture(QUARTERS.reshape(2, 2, 3), filter="nearest")})
    entity = app.world.spawn(eg.Mesh.quad(), material)
    assert np.array_equal(app.window.read()[::63, ::63, :3].reshape(4, 3), QUARTERS)
    app.world.add(entity, eg.Texture([[(0, 255, 0)]]))
    assert (app.window.read()[..., :3] == (0, 255, 0)).all()


@pytest.mark.parametrize(
    ("wrap", "texels"),
    [("auto", "0101"), ("repeat", "0101"), ("clamp", "0111"), ("mirror", "0110")],
)
def test_a_texture_wraps_as_asked(app, wrap, texels):
    face_on(app.view, height=1)
    mesh = eg.Mesh.quad()
    mesh.uvs = mesh.uvs * 2
    app.world.spawn(mesh, unlit(), eg.Texture([[0, 255]], filter="nearest", wrap=wrap))
    assert app.window.read()[0, 8::16, 0].tolist() == [255 * int(texel) for texel in texels]


def test_a_distant_texture_is_averaged_in_linear_space_also_after_an_edit(app):
    face_on(app.view, height=1)
    texture = eg.Texture(np.tile([[1.0, 0, 0, 0]], (512, 128)))
    app.world.spawn(eg.Mesh.quad(), unlit(), texture)
    assert_near(app.window.read()[..., :3], levels(0.25), 2)
    with texture.edit(np.s_[:256, :]) as pixels:
        pixels[:, 1::4] = 1
    assert_near(app.window.read()[:30, :, :3], levels(0.5), 2)
    assert_near(app.window.read()[34:, :, :3], levels(0.25), 2)


def test_transparent_texels_leave_no_dark_rim_and_have_no_id(make_app):
    app = make_app(background="white")
    face_on(app.view, height=1)
    quad = app.world.spawn(eg.Mesh.quad(), unlit(), eg.Texture([[(255,) * 4, (0,) * 4]]))
    assert app.window.read().min() >= 254
    assert app.window.read("entity")[0, ::63].tolist() == [quad, 0]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_blended_quads_are_sorted_across_batches_from_both_sides(app, order):
    for index in order:  # The middle one has another mesh, and so another batch.
        material = unlit((*np.eye(3)[index], 0.5), double_sided=True)
        app.world.spawn(eg.Transform((0, 0, index - 1)), eg.Mesh.quad(1 + index % 2), material)
    for distance, linear in [(5, (1 / 8, 1 / 4, 1 / 2)), (-5, (1 / 2, 1 / 4, 1 / 8))]:
        face_on(app.view, distance=distance)
        assert_near(centre(app.window), levels(linear), 1.5)


def test_blended_ties_go_by_entity_and_opaque_surfaces_hide_blended_ones(app):
    face_on(app.view)
    spare = app.world.spawn()
    app.world.spawn(eg.Mesh.quad(), unlit((1, 0, 0, 0.5)))
    app.world.despawn(spare)  # The next entity takes an earlier slot.
    app.world.spawn(eg.Mesh.quad(), unlit((0, 1, 0, 0.5)))
    assert_near(centre(app.window), levels((0.25, 0.5, 0)), 1.5)
    app.world.spawn(eg.Transform((0, 0, 1)), eg.Mesh.quad(), unlit("blue"))
    assert centre(app.window) == (0, 0, 255)


@pytest.mark.parametrize("samples", [1, 4])
def test_a_transparent_background_gives_straight_alpha(make_app, samples):
    app = make_app(background=(0, 0, 0, 0), samples=samples)
    face_on(app.view)
    app.world.spawn(eg.Transform(rotation=(0, 0, 20)), eg.Mesh.quad(), material := unlit("#ff8000"))
    picture = app.window.read()
    assert picture[0, 0].tolist() == [0, 0, 0, 0]
    assert_near(picture[picture[..., 3] > 0, :3], (255, 128, 0), 2)
    assert (len(np.unique(picture[..., 3])) > 2) == (samples > 1)
    material.color = "#ff800080"
    assert_near(app.window.read()[32, 32], (255, 128, 0, 128))
