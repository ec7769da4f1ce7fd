"""Bloom moves light about, and neither adds nor loses any."""

import numpy as np
import pytest

import ecsgl as eg
from tests.passes import Probe, a_pass
from tests.pictures import facing, rgb, square
from tests.shading import work
from tests.support import assert_near, levels, unchecked, unlit

SPOT = eg.Shader(
    uniforms={"at": (0.0, 0.0), "light": 1000.0},
    fragment="color = vec4(vec3(floor(pixel) == at ? light : 0.0), 1);",
)


def bloom_of_spot(app, strength=0.5):
    """A function from a pixel to the light that spreads from 1,000 there."""
    app.view.effects = [spot := eg.Effect(SPOT), eg.Bloom(strength), probe := Probe()]

    def at(x, y):
        spot.uniforms["at"] = x, y
        return probe.of(app)[..., 0]

    return at


def lamp(app, light, size=0.25, **place):
    shader = eg.Shader(uniforms={"light": light}, fragment="color.rgb = vec3(light);")
    facing(app, eg.Transform(**place), eg.Mesh.quad(size), unlit(shader=shader))


@pytest.mark.parametrize("size", [(64, 64), (67, 35), (129, 97), (33, 200), (1, 1)])
def test_a_small_light_keeps_its_energy_wherever_it_is(make_app, size):
    at, last = bloom_of_spot(unchecked(make_app(size=size))), np.subtract(size, 1)
    places = [(0, 0), last, last * (1, 0), last // (2, 1), last // 2]
    for x, y in [*places, *np.random.default_rng(0).integers(0, size, (6, 2))]:
        assert at(x, y).sum() == pytest.approx(1000, rel=0.02), (x, y)


def test_the_glow_is_its_share_of_the_light_and_falls_away_on_all_sides(make_app):
    at = bloom_of_spot(make_app(size=(128, 128)), 0.25)
    for x, y in [(64, 64), (61, 70)]:
        light = at(x, y)
        assert 750 < light[y, x] < 760
        light[y, x] = 0
        rows, columns = np.indices(light.shape)
        assert_near([np.average(one, weights=light) for one in (columns, rows)], (x, y), 0.1)
        for ray in (light[y, x + 2 :], light[y, x - 2 :: -1], light[y + 2 :, x]):
            assert (np.diff(ray[:25]) < 0).all()


def test_it_works_on_a_chain_of_halved_images(make_app):
    sizes = set()

    class Watched(eg.Bloom):
        def draw(self, frame):
            shade = frame.shade
            frame.shade = lambda *given: (sizes.add(given[1].size), shade(*given))
            super().draw(frame)

    app = make_app(size=(101, 70))
    app.view.effects = [Watched()]
    app.step()
    assert sizes == {(101, 70), (51, 35), (26, 18), (13, 9)}


def test_an_even_picture_is_unchanged(make_app):
    app = make_app(size=(67, 35), background=(0.2, 0.5, 0.8))
    plain = rgb(app.window)
    app.view.effects = [eg.Bloom(1)]
    assert_near(rgb(app.window), plain)


def test_with_antialiasing_the_light_is_that_of_the_area_covered(make_app):
    app = make_app(samples=4)
    lamp(app, 50.0, 0.3, rotation=(0, 0, 20))
    app.view.effects = [before := Probe(), eg.Bloom(0.5), after := Probe()]
    sharp, soft = before.of(app)[..., 0], after.of(app)[..., 0]
    assert {0, 25, 50} <= set(np.unique(sharp)) <= {0, 12.5, 25, 37.5, 50}
    assert soft.sum() == pytest.approx(50 * (0.3 * 32) ** 2, rel=0.02)
    assert soft[32, 48] > 0.02


def test_on_a_clear_background_the_glow_is_seen_as_it_is_on_black(make_app):
    clear, black = make_app(background=(0, 0, 0, 0)), make_app()
    for app in (clear, black):
        lamp(app, 8.0)
        app.view.effects = [eg.Bloom(0.3), Probe()]
    found, opaque = (app.view.effects[-1].of(app) for app in (clear, black))
    assert found[32, 40, 0] > 0.02
    assert_near(levels(found[..., :3]), levels(opaque[..., :3]), 1.5)
    clear.view.effects = clear.view.effects[:-1]
    straight = clear.window.read().astype(float)
    assert straight[32, 32].tolist() == [*rgb(black.window)[32, 32], 255]
    assert straight[0, 0, 3] == 0
    assert_near(straight[32, 40, 3], 255 * opaque[32, 40, 0], 2)  # The least that carries it.
    clear.view.effects = [*clear.view.effects, eg.ToneMap()]
    assert_near(clear.window.read()[..., 3], straight[..., 3], 2)


def test_before_a_tone_map_it_leaves_the_background_and_a_dull_scene_alone(make_app):
    app = make_app(background="#e0f0ff")
    lamp(app, 0.0)
    app.view.effects = [eg.Bloom(), eg.ToneMap("aces")]
    assert_near(rgb(app.window)[~square(0.6)], (0xE0, 0xF0, 0xFF))


def test_it_is_free_while_nothing_changes(app):
    lamp(app, 8.0)
    app.view.effects = [bloom := eg.Bloom()]
    glowing = rgb(app.window)
    assert work(app) == (0, {})
    bloom.strength = 0
    assert work(app) == (7, {})  # The lamp, and three images down and up.
    assert glowing[32, 40].all()
    assert_near(rgb(app.window), 255 * square(0.125)[..., None], 0)


@pytest.mark.parametrize("bits", ["0x7fc00000u", "0x7f800000u", "0xff800000u"])
def test_a_pixel_that_is_no_number_does_not_spread(app, bits):
    bad = f"floor(pixel) == vec2(20) ? uintBitsToFloat({bits}) : 0.5"
    shader = eg.Shader(fragment=f"color = vec4(vec3({bad}), 1);")
    fill = a_pass(lambda frame: frame.shade(shader, frame.write("color")))
    app.view.effects = [fill, eg.Bloom(), probe := Probe()]
    light = probe.of(app)[..., 0]
    light[20, 20] = 0.5
    assert np.isfinite(light).all()
    assert light.min() > 0.45
    assert_near(light[60:, 60:], 0.5, 0.01)
