"""Effects over a view's picture, and that picture as a texture."""

import pickle

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.refusal import refused
from tests.shading import pixel_points, sheet, work
from tests.support import assert_near, centre, decode, face_on, levels, unlit

QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]], np.uint8)


def neutral(color):
    least, start = color.min(axis=2, keepdims=True), 0.8 - 0.04
    color = color - np.where(least <= 0.08, least - least**2 / 0.16, 0.04)
    peak = color.max(axis=2, keepdims=True).clip(start)
    new = 1 - (1 - start) ** 2 / (peak + 1 - 2 * start)
    kept = 1 / (0.15 * (peak - new) + 1)
    return color * new / peak * kept + new * (1 - kept)


def aces(color):
    into = [(0.59719, 0.35458, 0.04823), (0.076, 0.90834, 0.01566), (0.0284, 0.13383, 0.83777)]
    back = [(1.60475, -0.53108, -0.07367), (-0.10208, 1.10813, -0.00605)]
    v = color @ np.transpose(into)
    v = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081)
    return v @ np.transpose([*back, (-0.00327, -0.07276, 1.07602)])


def test_tone_curves_follow_their_formulas_and_cost_nothing_once_gone(app):
    sheet(app, unlit(shader=eg.Shader(fragment="color.rgb = vec3(8.0 * uv * uv, 0.3);")))
    uv = 0.5 + pixel_points()[..., :2] * (0.5, -0.5)
    light = np.dstack([8 * uv**2, np.full((64, 64), 0.3)])
    for curve in (neutral, aces):
        app.view.effects = [effect := eg.ToneMap(curve.__name__)]
        assert_near(rgb(app.window), levels(curve(light)), 1.5)
        effect.exposure = 0.25
        assert work(app) == (2, {})
        assert_near(rgb(app.window), levels(curve(light / 4)), 1.5)
        assert work(app) == (0, {})
    app.view.effects = None
    assert work(app) == (1, {})
    assert_near(rgb(app.window), levels(light))


@pytest.mark.parametrize("samples", [1, 4])
def test_a_tone_map_leaves_the_background_as_given_unless_fog_fades_into_it(make_app, samples):
    app, grey = make_app(samples=samples), np.full((1, 1, 3), 0.25)
    sheet(app, material := unlit(levels(grey[0, 0]) / 255), mesh=eg.Mesh.quad())
    app.view.effects = [eg.ToneMap("aces", exposure=2), eg.FXAA()]
    for color in [(255, 255, 255, 255), (255, 0, 0, 128), (0, 0, 0, 0), (24, 27, 80, 255)]:
        app.view.background = np.array(color, np.uint8)
        assert_near(app.window.read()[2, 2], color)
        assert_near(centre(app.window), levels(aces(2 * grey)))
    background = decode(np.array([[color[:3]]]) / 255)
    material.alpha_mode = "additive"
    assert_near(centre(app.window), levels(aces(2 * grey) + background))
    material.alpha_mode = "opaque"
    app.world.spawn(eg.Fog(end=1))
    assert_near(rgb(app.window), levels(aces(2 * background)))


def test_fxaa_brings_an_edge_nearer_to_its_true_coverage(app):
    sheet(app, eg.Transform(rotation=(0, 0, 12), scale=0.6), unlit())
    cosine, sine = np.cos(np.radians(12)), np.sin(np.radians(12))
    inside = abs(pixel_points(512)[..., :2] @ [(cosine, -sine), (sine, cosine)]).max(axis=2) < 0.6
    coverage = inside.reshape(64, 8, 64, 8).mean(axis=(1, 3))
    errors = []
    for app.view.effects in ([], [eg.FXAA()]):
        picture = decode(rgb(app.window)[..., 0] / 255)
        errors.append(((picture - coverage) ** 2).sum())
        assert (picture[0, 0], picture[32, 32]) == (0, 1)
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("samples", [1, 4])
def test_users_effects_run_in_order_within_their_own_viewport(make_app, samples):
    app = make_app(samples=samples)
    sheet(app, unlit(), eg.Texture(QUARTERS, filter="nearest"))
    plain, corner = rgb(app.window), app.window.add_view(viewport=(0.5, 0, 0.5, 0.5))
    face_on(corner)
    corner.effects = [
        eg.Effect("color = picture(vec2(1.0 - uv.x, uv.y));"),
        eg.Effect("if (pixel.y < size.y / 2.0) color.rgb *= by;", uniforms={"by": 0.5}),
        eg.Effect("if (uv.x < 0.5) color.b = depth(uv) / 10.0;"),
    ]
    expected = decode(plain[::2, ::-2] / 255)
    expected[:16] *= 0.5
    expected[:, :16, 2] = 0.5
    plain = plain.astype(float)
    plain[:32, 32:] = levels(expected)
    assert_near(rgb(app.window), plain)


def studio(app, name, *components):
    """An unseen window on a quad of its own."""
    view = app.add_window((16, 16), visible=False).view
    face_on(view)
    view.layers = name
    app.world.spawn(eg.Mesh.quad(2), eg.Layers(name), *components)
    return view


def test_a_chain_of_views_is_upright_current_and_outlives_them(app):
    last = studio(app, "b", material := unlit())
    first = studio(app, "a", unlit(), source := eg.Texture(QUARTERS, filter="nearest"))
    material.textures["color"], app.view.layers = first.texture, "c"
    sheet(app, unlit(), texture := last.texture, eg.Layers("c"))
    assert_near(rgb(app.window)[16::32, 16::32], QUARTERS)
    assert work(app) == (0, {})
    source.pixels = QUARTERS[::-1]
    assert work(app)[0] == 3
    assert_near(rgb(app.window)[16::32, 16::32], QUARTERS[::-1])
    assert_near(pickle.loads(pickle.dumps(texture)).pixels[4::8, 4::8, :3], QUARTERS[::-1])
    with refused(RuntimeError, "copy"):
        texture.pixels = QUARTERS
    last.window.close()
    source.pixels = QUARTERS
    assert_near(rgb(app.window)[16::32, 16::32], QUARTERS[::-1])


def test_a_view_leaves_its_own_picture_out_and_comes_to_rest(app):
    sheet(app, unlit("red"), app.view.texture)
    assert centre(app.window) == (255, 0, 0)
    app.step()
    assert work(app) == (0, {})


def test_an_effect_can_show_another_views_picture(app):
    view = studio(app, "a", material := unlit("red"))
    app.view.layers = "b"
    app.view.effects = eg.Effect("color = texture(other, uv);", textures={"other": view.texture})
    assert centre(app.window) == (255, 0, 0)
    material.color = "blue"
    assert centre(app.window) == (0, 0, 255)


def test_a_views_picture_can_be_the_sky_of_another_but_not_its_own(app):
    view = studio(app, "a", material := unlit("red"))
    app.view.layers = "b"
    app.world.spawn(sky := eg.Environment(view.texture), eg.Layers("b"))
    assert centre(app.window) == (255, 0, 0)
    sky.image = app.view.texture
    with refused(RuntimeError, "that same view"):
        app.step()
    sky.image, material.color = view.texture, "blue"
    assert centre(app.window) == (0, 0, 255)
