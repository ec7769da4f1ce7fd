"""Cut-outs, the two sides of a face, lines on surfaces, decals, and the order of blending."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.refusal import refused
from tests.shading import quad_with, sheet, work
from tests.support import assert_near, centre, face_on, levels, unlit

RED, GREEN, BLUE = np.eye(3)


def leaves(seed=0, alpha=255):
    """Green blocks of 4 texels on clear black, which cover a fifth."""
    blocks = np.random.default_rng(seed).permutation(1024).reshape(32, 32) < 205
    return eg.Texture(np.kron(blocks, np.ones((4, 4)))[..., None] * (0, 1, 0, alpha / 255))


def fence():
    """Wires of one texel in eight, a period that pixels could keep in step with."""
    return eg.Texture((np.indices((256, 256))[1] % 8 == 0)[..., None] * (0.0, 1, 0, 1))


def tiled(times):
    return quad_with(uvs=eg.Mesh.quad().uvs * times)


@pytest.mark.parametrize(
    ("texture", "cutoff", "cover"),
    [(leaves(), 0.5, 0.2), (leaves(alpha=100), 0.2, 0.2), (fence(), 0.5, 0.125)],
)
def test_a_cutout_keeps_its_cover_and_colour_at_any_distance(app, texture, cutoff, cover):
    entity = sheet(app, texture, unlit(alpha_mode="mask", alpha_cutoff=cutoff))
    for times in (2, 3.7, 8.3, 61.7):
        app.world.add(entity, tiled(times))
        green = rgb(app.window)[..., 1]
        assert_near((green > 0).mean(), cover, 0.03)
        assert green[green > 0].min() > 245


def test_a_shrunk_cutout_has_a_clean_edge(app):
    y, x = np.indices((1024, 1024)) - 511.5
    sheet(app, eg.Texture((np.hypot(x, y) < 400)[..., None] * np.ones(4)), unlit(alpha_mode="mask"))
    radii, seen = np.hypot(*np.indices((64, 64)) - 31.5), rgb(app.window)[..., 0] > 0
    assert seen[radii < 24.8].all()
    assert not seen[radii > 25.2].any()


def test_merged_cutouts_keep_their_cover_and_colour(app):
    face_on(app.view, 8)
    for i in range(64):
        place = eg.Transform((i % 8 - 3.5, i // 8 - 3.5, 0))
        texture = eg.Texture((leaves(i).pixels * 255).astype(np.uint8))
        app.world.spawn(place, eg.Mesh.quad(), texture, unlit(alpha_mode="mask"))
    assert work(app)[0] == 1
    green = rgb(app.window)[..., 1]
    assert_near((green > 0).mean(), 0.2, 0.03)
    assert green[green > 0].min() > 245


def shade_of(app, *caster):
    """Spawns a caster out of sight, and returns what tells the share of light that it takes."""
    sheet(app, eg.Material())
    app.world.spawn(eg.Transform((3, 0, 3)), *caster)
    app.world.spawn(
        eg.DirectionalLight((-1, 0, -1), intensity=2**0.5, shadows=True, shadow_size=128)
    )
    return lambda: 1 - ((rgb(app.window)[8:-8, 8:-8, 0] / 255) ** 2.2).mean()


def test_a_shrunk_cutout_keeps_its_shadow(app):
    shade = shade_of(app, tiled(16), leaves(), eg.Material(alpha_mode="mask"))
    assert_near(shade(), 0.2, 0.04)


@pytest.mark.parametrize("source", ["texture", "map", "table", "vertices", "rows"])
def test_a_shadow_follows_alpha_that_is_edited_in_place(app, source):
    texture = eg.Texture(np.full((300, 300, 4), 255, np.uint8))  # Too large to be shared.
    quad, mapped = eg.Mesh.quad(2), eg.Material(textures={"color": texture})
    mesh = eg.Mesh(np.resize(quad.positions, (20_000, 3)), quad.faces, colors=np.ones((20_000, 4)))
    rows = eg.Instances([(0, 0, 0)], colors="white")
    caster, editing = {
        "texture": ([quad, texture], texture.edit()),
        "map": ([quad, mapped], texture.edit()),
        "table": ([quad, eg.MaterialTable([mapped])], texture.edit()),
        "vertices": ([mesh], mesh.edit("colors")),
        "rows": ([quad, rows], rows.edit("colors")),
    }[source]
    shade = shade_of(app, *caster)
    assert shade() > 0.99
    with editing as values:
        values[..., 3] = 0
    assert shade() < 0.01


def test_painting_an_opaque_texture_draws_no_shadow_again(app):
    texture = eg.Texture(np.full((300, 300, 4), 255, np.uint8))
    shade_of(app, eg.Mesh.quad(2), texture)()
    with texture.edit() as pixels:
        pixels[..., 0] = 0
    assert work(app) == (0, {})


def test_a_subclass_gives_defaults_that_are_checked_and_tracked(app):
    class Paint(eg.Material):
        color, lit, shader = "red", False, eg.Shader()

    class Bad(Paint):
        roughness = 7

    sheet(app, paint := Paint())
    app.world.spawn(eg.AmbientLight("black"))
    assert centre(app.window) == (255, 0, 0)
    paint.shader.fragment = "color.b = 1.0;"
    assert centre(app.window) == (255, 0, 255)
    assert Paint("blue", lit=True).lit
    with refused(ValueError, "Bad.roughness"):
        Bad()


def test_a_two_sided_face_is_lit_by_the_side_that_is_seen(app):
    """Normals bent up, as those of grass are; then normals against the winding."""
    app.world.spawn(card := eg.Mesh.quad(4), eg.Material(double_sided=True))
    app.world.spawn(eg.DirectionalLight((0, -1, 0)), eg.AmbientLight(intensity=0))
    app.world.spawn(eg.DirectionalLight((0, 1, 0), intensity=0.25))
    for normal, z, light in [((0, 1, 0), 2, 1), ((0, 1, 0), -2, 0.25), ((0, 0.6, -0.8), -2, 0.6)]:
        card.normals = [normal] * 4
        app.view.look_at((0, 0, z))
        assert_near(rgb(app.window), levels(light))


def green(app):
    return rgb(app.window)[..., 1] > 100


def marks(kind, width):
    """On the plane y = 0."""
    ends = [(-3, 0, 0), (3, 0, 0.5), (1, 0, -3), (0.5, 0, 3), (-2, 0, 2), (-1, 0, -2)]
    faces = {"points": None, "wireframe": [(0, 1, 2)]}.get(kind, [(0, 1), (2, 3), (4, 5)])
    color = ("lime", 0.5 if kind == "translucent" else 1)
    sizes = {"line_width": width, "point_size": width}
    return eg.Mesh(ends, faces), unlit(color, wireframe=kind == "wireframe", **sizes)


@pytest.mark.parametrize(
    ("kind", "width", "samples"),
    [
        *[("lines", width, samples) for width, samples in [(1.5, 4), (3, 1), (16, 1)]],
        *[("points", 4, 1), ("points", 12, 1), ("wireframe", 5, 1), ("translucent", 8, 1)],
    ],
)
def test_what_lies_in_a_surface_shows_whole_at_any_slant(make_app, kind, width, samples):
    app = make_app(samples=samples)
    entity = app.world.spawn(*marks(kind, width))
    for camera in (eg.Camera(), eg.Camera.orthographic(8)):
        for eye in [(0.01, 9, 0.01), (3, 4, 7), (1, 0.6, 8)]:
            app.view.camera = camera
            app.view.look_at(eye)
            alone, ids = green(app), app.window.read("entity")
            floor = app.world.spawn(eg.Mesh.plane(60), unlit("black"))
            assert alone.any()
            assert green(app)[alone].mean() > 0.99, (camera, eye)
            assert (app.window.read("entity")[ids == entity] == entity).mean() > 0.98
            app.world.despawn(floor)


@pytest.mark.parametrize("kind", ["lines", "points", "translucent"])
def test_what_lies_in_a_surface_is_hidden_by_what_is_in_front(app, kind):
    app.world.spawn(*marks(kind, 6))
    app.world.spawn(eg.Mesh.plane(60), unlit("black"))
    app.view.look_at((3, 4, 7))
    assert green(app).any()
    # So high that the far half of a line, which stands up from the floor, is under it too.
    app.world.spawn(eg.Transform((0, 0.5, 0)), eg.Mesh.plane(60), unlit("red"))
    assert not green(app).any()


def test_a_wide_line_stays_behind_a_wall_and_its_silhouette(app):
    face_on(app.view)
    app.world.spawn(eg.DebugLines(20).line((-1, 0, -0.02), (1, 0, -0.02), "lime"))
    app.world.spawn(eg.Transform((0, -1.125, 0)), eg.Mesh.quad(2), unlit("red"))
    assert green(app)[:, 32].nonzero()[0].tolist() == list(range(22, 36))


def test_a_wide_line_shows_in_the_plane_of_a_slice(app):
    app.world.spawn(eg.DebugLines(20).line((-1, 0, 0), (1, 0, 0), "lime"))
    app.view.look_at((0, 5, 1.5))
    alone = green(app)
    volume = eg.Volume(np.zeros((9, 9, 9)), palette=eg.Palette(["red", "red"]))
    app.world.spawn(eg.Transform((-4, -4, -4)), eg.Slice(volume, ((0, 0, 4), (0, 0, 1))))
    assert (rgb(app.window)[..., 0] == 255).any()
    assert green(app)[alone].all()


def test_a_translucent_line_crosses_an_opaque_one_on_a_floor_evenly(app):
    app.view.look_at((1, 3, 7))
    app.world.spawn(eg.DebugLines(12).line((-3, 0, -2), (3, 0, 2), ("lime", 0.5)))
    alone = green(app)
    app.world.spawn(eg.DebugLines(8).grid(6, 3, "red"))
    app.world.spawn(eg.Mesh.plane(60), unlit("black"))
    assert green(app)[alone].all()


def test_a_decal_shows_and_keeps_its_true_depth(app):
    turn = (-50, 20, 10)
    material = unlit("lime", depth_offset=1)
    decal = app.world.spawn(eg.Transform(rotation=turn), eg.Mesh.quad(1.7), material)
    app.view.look_at((0.3, 0.2, 3))
    alone, depths = green(app), app.window.read("depth")
    app.world.spawn(eg.Transform(rotation=turn), eg.Mesh.quad(9), unlit("red"))
    assert (green(app) == alone).all()
    assert_near(app.window.read("depth")[alone], depths[alone], 1e-5)
    hit = app.window.pick(32, 32)
    assert hit.entity == decal
    normal = eg.Transform(rotation=turn).forward
    assert_near(np.dot(hit.position, normal), 0, 1e-3)
    material.depth_offset = -1
    assert not green(app).any()


@pytest.mark.parametrize("samples", [1, 4])
def test_translucent_lines_are_even_and_entities_still_add_up(make_app, samples):
    app = make_app(samples=samples)
    face_on(app.view)
    angles = np.linspace(0, 2 * np.pi, 200)
    knot = np.column_stack([np.sin(2 * angles), np.sin(3 * angles), np.cos(angles)]) * 0.8
    curve, clear = eg.Mesh(knot, [(i, i + 1) for i in range(199)]), ("white", 0.3)
    for shape in [
        (curve, unlit(clear, line_width=6)),
        (eg.Mesh.sphere(0.8), unlit(clear, line_width=4, wireframe=True)),
        (eg.Mesh.sphere(0.8), unlit("black", line_width=4, edges=clear)),
        (eg.Mesh.sphere(0.8), unlit("black", outline_width=4, outline=clear)),
    ]:
        entities = []
        for light in (0.3, 0.51):
            entities.append(app.world.spawn(*shape))
            assert_near(rgb(app.window).max(), levels(light), 1.5)
        app.world.despawn(entities)


def test_a_translucent_line_hides_nothing_and_is_hidden_as_usual(app):
    face_on(app.view)
    lines = eg.DebugLines(8).line((-1, 0, 1), (1, 0, 1), ("red", 0.5))
    app.world.spawn(lines.line((0, -1, 1), (0, 1, 1), "white"))
    app.world.spawn(eg.Transform((-0.6, 0, 2)), eg.Mesh.quad(0.4), unlit("blue"))
    app.world.spawn(eg.Transform((0.6, 0, 0)), eg.Mesh.quad(0.4), unlit(("lime", 0.5)))
    expected = levels(np.array([BLUE, (1, 1, 1), RED / 2 + GREEN / 4]))
    assert_near(rgb(app.window)[32, [12, 32, 51]], expected)


def over(*layers):
    """Of colours at half alpha, the farthest first."""
    light = np.zeros(3)
    for color in layers:
        light = (light + color) / 2
    return levels(light)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("two_sided", [False, True])
def test_nested_shapes_blend_from_the_inside_out(app, order, two_sided):
    shapes = [(RED, (1.8, 1.8, 6), 0), (GREEN, 1, 2), (BLUE, 0.4, 2.2)]
    for color, size, z in shapes[::order]:
        material = unlit((*color, 0.5), double_sided=two_sided)
        app.world.spawn(eg.Transform((0, 0, z), scale=size), eg.Mesh.cube(), material)
    face_on(app.view)
    backs = (RED, GREEN, BLUE) if two_sided else ()
    for z in (9, -9):
        app.view.look_at((0, 0, z))
        assert_near(centre(app.window), over(*backs, BLUE, GREEN, RED), 1.5)
    app.view.look_at((0, 1, 9))
    assert work(app)[0] == 1


def test_what_is_beside_a_ball_or_above_a_sheet_is_not_inside_it(app):
    face_on(app.view)
    app.view.look_at((5, 5, 5))
    app.world.spawn(eg.Transform((0.8, 0.8, 0.8)), eg.Mesh.cube(0.2), unlit((*BLUE, 0.5)))
    for mesh in (eg.Mesh.sphere(1), eg.Mesh.plane(20)):
        entity = app.world.spawn(mesh, unlit((*RED, 0.5)))
        assert_near(centre(app.window), over(RED, BLUE))
        app.world.despawn(entity)


@pytest.mark.parametrize("shape", ["quad", "slab", "waves", "two pieces"])
def test_a_sheet_that_lies_aslant_in_its_box_holds_nothing(app, shape):
    sheet = (
        eg.Mesh.cube((4, 0.01, 4))
        if shape == "slab"
        else eg.Mesh.plane(4, 1 + 63 * (shape == "waves"))
    )
    if shape == "waves":
        sheet.positions = sheet.positions + np.sin(5 * sheet.positions[:, :1]) * (0, 0.1, 0)
    sheet = sheet.transformed(rotation=(45, 0, 0))
    app.world.spawn(
        eg.Compound(sheet, eg.Mesh.quad(0.01)) if " " in shape else sheet, unlit((*RED, 0.5))
    )
    app.world.spawn(eg.Transform((0, 0, 0.6)), eg.Mesh.quad(0.1), unlit((*BLUE, 0.5)))
    face_on(app.view, 0.2)
    assert_near(app.window.read()[32, 40, :3], over(RED, BLUE)[:3])


def test_the_far_side_of_a_shape_is_blended_before_the_near_one(app):
    cube = eg.Mesh.cube()
    cube.colors = np.where(cube.positions[:, 2:] > 0, (*RED, 0.5), (*BLUE, 0.5))
    app.world.spawn(cube, unlit(double_sided=True))
    for z, layers in [(5, (BLUE, RED)), (-5, (RED, BLUE))]:
        app.view.look_at((0, 0, z))
        assert_near(centre(app.window), over(*layers))
        assert app.window.pick(32, 32).depth == pytest.approx(4.5)


def on_black(rgba):
    return levels(((rgba[:3] / 255 + 0.055) / 1.055) ** 2.4 * (rgba[:3] > 0) * rgba[3] / 255)


@pytest.mark.parametrize("effects", [[], [eg.FXAA()], [eg.ToneMap()]])
def test_additive_light_survives_a_clear_background(app, effects):
    sheet(app, unlit("#c06030", alpha_mode="additive"))
    app.view.effects = effects
    opaque = centre(app.window)
    app.window.background = app.view.background = "transparent"
    pixel = app.window.read()[32, 32]
    assert_near(pixel[3], 255 * 0.527, 1)  # Its red, in linear light.
    mapped = any(isinstance(effect, eg.ToneMap) for effect in effects)  # Not linearly.
    assert_near(on_black(pixel), opaque, 20 if mapped else 1)


def test_additive_light_survives_in_a_views_texture(app):
    source = app.add_window().view
    source.background, source.layers = "transparent", "glow"
    face_on(source)
    app.world.spawn(eg.Mesh.quad(2), unlit("#c06030", alpha_mode="additive"), eg.Layers("glow"))
    app.view.layers = "room"
    sheet(app, unlit(), source.texture, eg.Layers("room"))
    assert_near(centre(app.window), (0xC0, 0x60, 0x30))


def test_rounding_does_not_pass_for_additive_light(app):
    app.window.background = app.view.background = "transparent"
    face_on(app.view)
    ramp = np.full((64, 64, 4), 255, np.uint8)
    ramp[..., 3] = np.arange(64 * 64).reshape(64, 64) % 256
    sheet(app, unlit(), eg.Texture(ramp, filter="nearest"))
    assert_near(app.window.read()[..., 3], ramp[..., 3], 0)
