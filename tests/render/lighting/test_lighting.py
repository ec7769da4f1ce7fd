"""Lights, the sky and fog, against numpy."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.refusal import refused
from tests.shading import dot, pixel_points, reflected, sheet, unit, work
from tests.support import assert_near, centre, decode, face_on, levels, unlit

Z = np.array([0.0, 0, 1])
COLOR, WARM = (0.9, 0.6, 0.3), (1, 0.9, 0.7)
METALLIC, ROUGHNESS = np.meshgrid([0, 0.3, 0.7, 1], [0.15, 0.4, 0.7, 1])


def tiles(app, color=COLOR, normal=Z):
    """Four by four materials that fill the view. Returns each pixel's metallic and roughness."""
    face_on(app.view)
    quad = eg.Mesh.quad(0.5)
    mesh = eg.Mesh(quad.positions, quad.faces, normals=np.tile(normal, (4, 1)))
    for (row, column), metallic in np.ndenumerate(METALLIC):
        material = eg.Material(color, metallic=metallic, roughness=ROUGHNESS[row, column])
        app.world.spawn(eg.Transform((column / 2 - 0.75, 0.75 - row / 2, 0)), mesh, material)
    return (np.kron(grid, np.ones((16, 16)))[..., None] for grid in (METALLIC, ROUGHNESS))


def sphere_of_directions(height):
    """Of an equirectangular image whose middle is -Z, and the solid angle of each pixel."""
    latitude = np.pi * (0.5 - (np.arange(height)[:, None] + 0.5) / height)
    longitude = np.pi * ((np.arange(2 * height) + 0.5) / height - 1)
    ring = np.cos(latitude)
    parts = ring * np.sin(longitude), np.sin(latitude), -ring * np.cos(longitude)
    return np.dstack(np.broadcast_arrays(*parts)), ring[..., None] * (np.pi / height) ** 2


def test_directional_point_and_spot_lights_follow_the_brdf(app):
    normal, points, place = unit((0.2, 0.1, 1)), pixel_points(), np.array([0.4, 0.3, 1.5])
    metallic, roughness = tiles(app, normal=normal)
    app.view.camera = eg.Camera(np.degrees(2 * np.arctan(1 / 5)))
    towards, squared = unit(place - points), dot(place - points, place - points)
    inner, outer = np.cos(np.radians([15, 40]))
    cone = ((dot(towards, Z) - outer) / (inner - outer)).clip(0, 1) ** 2
    window = (1 - (squared / 2.2**2) ** 2).clip(0, 1)
    for light, direction, share in [
        (eg.DirectionalLight((-1, -0.5, -2), WARM, 0.8), unit((1, 0.5, 2)), 1),
        (eg.PointLight(WARM, 0.8), towards, 1 / squared),
        (eg.PointLight(WARM, 0.8, range=2.2), towards, window / squared),
        (eg.SpotLight(WARM, 0.8, angle=40, inner_angle=15), towards, cone / squared),
    ]:
        entity = app.world.spawn(eg.Transform(place), light)
        brdf = reflected(
            normal, unit(5 * Z - points), direction, decode(COLOR), metallic, roughness
        )
        assert_near(rgb(app.window), levels(0.8 * decode(WARM) * share * brdf), 2)
        app.world.despawn(entity)


@pytest.mark.parametrize("normal", [Z, unit((0.6, 0.5, 0.7)), unit((0, -0.7, 0.7))])
def test_light_from_all_around_follows_the_integral_of_the_brdf(app, normal):
    tiles(app, normal=normal)
    directions, areas = sphere_of_directions(128)
    gentle = 0.4 + directions @ np.diag([0.1, 0.15, 0.1])
    # The sky under which a matt surface gets 1 if it faces up, and the ground's if it faces down.
    sky = (0.5 + 0.75 * directions[..., 1:2]) * (1 - decode(0.8)) + decode(0.8)
    for light, radiance in [
        (eg.AmbientLight(intensity=0.6), 0.6),
        (eg.Environment(np.full((8, 16, 3), 0.6)), 0.6),
        (eg.Environment(gentle), gentle),
        (eg.HemisphereLight("white", (0.8, 0.8, 0.8), 0.6), 0.6 * sky),
    ]:
        entity = app.world.spawn(light)
        picture = rgb(app.window)[8::16, 8::16]
        for at in list(np.ndindex(4, 4))[4:]:  # The sum is too coarse for the smoothest.
            brdf = reflected(normal, Z, directions, decode(COLOR), METALLIC[at], ROUGHNESS[at])
            integral = (brdf * radiance * areas).sum(axis=(0, 1)) / np.pi
            assert_near(picture[at], levels(integral), 2)
        app.world.despawn(entity)


def test_an_antialiased_silhouette_has_no_bright_dots(make_app):
    def ball(size, samples):
        app = make_app(size=(size, size), samples=samples)
        face_on(app.view, height=1.1)
        app.world.spawn(eg.Mesh.sphere(), eg.Material("black", roughness=0.1), eg.AmbientLight())
        return decode(rgb(app.window)[..., 0] / 255)

    exact = ball(64 * 6, 1).reshape(64, 6, 64, 6).mean(axis=(1, 3))
    assert exact.max() > 0.2
    assert (ball(64, 4) - exact).max() < 0.15


def test_an_antialiased_edge_is_the_same_whichever_surface_is_drawn_first(make_app):
    def picture(order):
        app = make_app(size=(24, 24), samples=4)
        face_on(app.view, height=1.1)
        ball = eg.Mesh.sphere(), eg.Material("gold", metallic=1, roughness=0.3)
        card = eg.Mesh.quad(0.5), unlit(), eg.Transform((0, 0, 1), (0, 0, 30))
        for components in [ball, card][::order]:
            app.world.spawn(*components)
            app.step()
        return app.window.read()

    np.testing.assert_array_equal(picture(1), picture(-1))


def test_a_white_furnace_gains_no_energy(app):
    face_on(app.view, height=1)
    app.world.spawn(eg.Mesh.sphere(), material := eg.Material(roughness=1))
    app.world.spawn(eg.Environment(np.full((8, 16, 3), 0.5)))
    for material.metallic, material.roughness in zip(METALLIC.flat, ROUGHNESS.flat, strict=True):
        picture = rgb(app.window)
        assert picture.max() <= levels(0.5) + 1
        if material.metallic == 0 or material.roughness < 0.2:
            assert picture[16:48, 16:48].min() >= levels(0.47)


def test_64_point_lights_add_up_and_their_edits_compile_nothing(app):
    sheet(app, material := eg.Material())
    rng = np.random.default_rng(0)
    places, colors = rng.uniform((-1, -1, 0.5), 1, (64, 3)), rng.random((64, 3))
    lights = [eg.PointLight(color, 0.02) for color in colors]
    entities = [app.world.spawn(eg.Transform(p), x) for p, x in zip(places, lights, strict=True)]

    def expected(count):
        apart = places[:count, None, None] - pixel_points()
        shares = apart[..., 2:] / dot(apart, apart) ** 1.5
        return levels((0.02 * decode(colors)[:count, None, None] * shares).sum(axis=0))

    assert_near(rgb(app.window), expected(64))
    app.world.get(entities[0], eg.Transform).position = places[0] = (0, 0, 0.2)
    lights[1].color = colors[1] = (1, 0, 0)
    lights[62].intensity = 0
    app.world.despawn(entities[63])
    assert work(app) == (1, {})
    assert_near(rgb(app.window), expected(62))
    material.lit = False
    assert work(app) == (1, {"program": 1})
    material.lit = True
    assert work(app) == (1, {})
    assert app.stats.cache_hits


def test_more_lights_than_fit_are_refused_until_some_go(app):
    sheet(app)
    lights = app.world.spawn_batch(5000, eg.AmbientLight())
    with refused(ValueError, "too many lights: 5000 of AmbientLight"):
        app.step()
    app.world.despawn(lights[1:])
    assert centre(app.window) == (255, 255, 255)


class Stripes(eg.Light):
    glsl = """
        direction = vec3(0, 0.6, 0.8);
        radiance = color * step(0.5, fract(position.x * FOG + first.x)) * texture(s, vec2(0)).r;
    """
    mask = eg.Texture([[1.0]])

    def uniforms(self, pose):
        return {**super().uniforms(pose), "FOG": 2, "first": pose[:, 3], "s": self.mask}


def test_a_users_own_kind_of_light_shines_beside_the_built_in_ones(app):
    sheet(app)
    app.world.spawn(place := eg.Transform(), Stripes("red"), eg.AmbientLight("blue"))
    for place.x, Stripes.mask.pixels in [(0, [[0.5]]), (0.25, [[0.5]]), (0.25, [[0.25]])]:
        stripes = (2 * pixel_points()[..., :1] + place.x) % 1 >= 0.5
        assert_near(rgb(app.window), levels(stripes * Stripes.mask.pixels * (0.8, 0, 0) + Z))
    with refused(ValueError, "no beam"):
        Stripes(shadows=True)


@pytest.mark.parametrize(
    ("glsl", "uniforms", "match"),
    [
        ("\nambient = colour;", {}, r"Mine.glsl, line 2: .*colour.*\n +ambient = colour;"),
        ("", {"many": range(5)}, "Mine's uniform 'many'"),
        ("", {"direction": (0, 0, 1)}, "Mine's uniform 'direction'"),
    ],
)
def test_a_fault_in_a_users_light_is_named(app, glsl, uniforms, match):
    mine = type("Mine", (eg.Light,), {"glsl": glsl, "uniforms": lambda *_: uniforms})
    sheet(app, mine())
    with pytest.raises(eg.EcsglError, match=match):
        app.step()


def test_the_sky_has_minus_z_in_its_middle_and_turns_with_its_entity(app):
    directions, _ = sphere_of_directions(64)
    app.world.spawn(turn := eg.Transform(), sky := eg.Environment(0.5 + 0.4 * directions))
    app.view.camera = eg.Camera(90)
    x, y, z = np.moveaxis(unit(pixel_points() - Z), -1, 0)
    for target, up, rays in [
        ((0, 0, -1), (0, 1, 0), (x, y, z)),
        ((0, 0, 1), (0, 1, 0), (-x, y, -z)),
        ((0, 1, 0), (0, 0, 1), (x, -z, y)),
    ]:
        app.view.look_at((0, 0, 0), target, up)
        assert_near(rgb(app.window), levels(0.5 + 0.4 * np.dstack(rays)), 2)
    app.view.look_at((0, 0, 0), (-1, 0, 0))
    turn.rotation = (0, 90, 0)
    assert_near(rgb(app.window), levels(0.5 + 0.4 * np.dstack([x, y, z])), 2)
    assert np.isinf(app.window.read("depth")).all()
    sky.sky = False
    assert not rgb(app.window).any()


def test_an_edit_of_the_skys_image_shows(app):
    app.world.spawn(eg.Environment(image := eg.Texture(np.full((4, 8), 100, np.uint8))))
    assert_near(centre(app.window), 100)
    image.pixels = np.full((4, 8), 200, np.uint8)
    assert_near(centre(app.window), 200)


def test_fog_fades_by_distance_and_its_numbers_compile_nothing(app):
    sheet(app, unlit("red"), fog := eg.Fog("blue", 0.2, start=1))

    def faded(left, to=Z):
        return levels(left * np.array([1, 0, 0]) + (1 - left) * to)

    assert_near(rgb(app.window), faded(np.exp(-0.2 * 4)))
    app.view.camera, fog.end = eg.Camera(90), 2
    app.view.look_at((0, 0, 1))
    assert work(app) == (1, {})
    left = 2 - np.linalg.norm(pixel_points() - Z, axis=2, keepdims=True)
    assert_near(rgb(app.window), faded(left))
    fog.color, app.view.background = None, "#00ff00"
    assert_near(rgb(app.window), faded(left, np.array([0, 1, 0])))
    with refused(ValueError, "beyond start"):
        fog.start = 3
