"""Palettes, stacked overlays and drawing modes."""

import cmap
import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import BLUE, LIME, RED, WHITE, X, Y, built, facing, rgb, shown, square
from tests.refusal import refused
from tests.support import assert_near, centre, decode, face_on, levels, unlit

QUAD = eg.Mesh.quad(2)
XS = QUAD.positions[:, 0]


def paint(app, *overlays, color="blue"):
    facing(app, QUAD, unlit(color), eg.Overlays(*overlays))
    return rgb(app.window)


@pytest.mark.parametrize(
    ("options", "span", "hidden"),
    [
        ({}, (-1, 3), X > 9),
        ({"range": (0, 1)}, (0, 1), X > 9),
        ({"range": (2, 0)}, (2, 0), X > 9),
        ({"centered": True}, (-3, 3), X > 9),
        ({"threshold": 1}, (-1, 3), X < 0),
        ({"threshold": 0.5, "centered": True}, (-3, 3), abs(2 * X + 1) < 0.5),
    ],
)
def test_a_palette_spans_its_range_and_changing_it_uploads_nothing(app, options, span, hidden):
    paint(app, overlay := eg.Overlay(2 * XS + 1, "gray"))
    for name, value in options.items():
        setattr(overlay.palette, name, value)
    assert (built(app), app.stats.uploaded_bytes) == ({}, 0)
    grey = 255 * np.clip((2 * X + 1 - span[0]) / (span[1] - span[0]), 0, 1)
    assert_near(rgb(app.window), np.where(hidden[..., None], BLUE, grey[..., None]))


@pytest.mark.parametrize("colors", ["viridis", "coolwarm_r", ["red", "lime", "blue"]])
def test_values_are_interpolated_before_they_are_coloured(app, colors):
    paint(app, overlay := eg.Overlay(XS, "gray"))
    overlay.palette = colors
    assert built(app) == {"image": 1}
    assert_near(rgb(app.window), 255 * cmap.Colormap(colors)((X + 1) / 2, N=4096)[..., :3], 3)


def test_nan_is_transparent_and_left_out_of_the_range(app):
    paint(app, overlay := eg.Overlay([[np.nan] * 4, [2] * 4, [4] * 4, [3] * 4], "gray"))
    assert shown(app.window, BLUE).all()
    app.view.state.time = 3
    assert_near(rgb(app.window), 127.5)
    with overlay.edit(np.s_[:4], time=2) as values:
        values[:] = 3
    assert shown(app.window, WHITE).all()


def test_labels_are_exact_and_never_mixed(app):
    palette = eg.Palette.labels({-3: "#123456", 2: "lime", 70_000: "red"})
    picture = paint(app, eg.Overlay(np.where(XS < 0, -3, 70_000), palette))
    assert set(map(tuple, picture.reshape(-1, 3).tolist())) == {(0x12, 0x34, 0x56), RED}
    assert (picture[X > 0.4] == RED).all()


def test_a_two_dimensional_palette_takes_pairs(app):
    picture = paint(app, eg.Overlay(QUAD.positions[:, :2], [["black", "red"], ["lime", "yellow"]]))
    assert_near(picture, np.dstack([X + 1, Y + 1, 0 * X]) * 127.5)


@pytest.mark.parametrize("textured", [False, True])
@pytest.mark.parametrize("mode", ["replace", "modulate", "blend", "add", "decal"])
def test_layers_stack_in_linear_space(app, mode, textured):
    colors = np.uint8([(40, 90, 160, 255), (200, 120, 30, 255), (90, 180, 140, 153)])
    (base, below, top), alpha = decode(colors[:, :3] / 255), 0.6
    source = (eg.Texture(colors[None, 2:]),) if textured else (np.ones(4), {1: colors[2]})
    layer = eg.Overlay(*source, mode=mode)
    paint(app, eg.Overlay(np.ones(4), {1: colors[1]}), layer, color=colors[0])
    full = {
        "replace": top * alpha + base * (1 - alpha),
        "modulate": below * (top * alpha + 1 - alpha),
        "add": below + top * alpha,
    }.get(mode, top * alpha + below * (1 - alpha))
    for layer.rate in (1, 0.25, 0):
        assert_near(centre(app.window), levels(below + (full - below) * layer.rate), 1.5)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("width", [2, 6, 20])
def test_lines_and_points_are_as_wide_as_asked(make_app, width, samples):
    app, material = make_app(samples=samples), unlit(line_width=width, point_size=width)
    entity = facing(app, eg.Mesh([(-3, 0, 0), (3, 0, 0)], [(0, 1)]), material)
    assert (shown(app.window) == (abs(Y) < width / 64)).all()
    app.world.add(entity, eg.Mesh([(0, 0, 0)]))
    assert (shown(app.window) == square(width / 64)).all()
    assert ((app.window.read("entity") == entity) == square(width / 64)).all()


def test_a_wireframe_edges_and_an_outline_follow_a_quads_sides_and_not_its_diagonal(app):
    quad = eg.Mesh([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)], [(0, 1, 2, 3)])
    entity = facing(app, quad, material := unlit("red", wireframe=True, line_width=2))
    ring = square(17 / 32) & ~square(15 / 32)
    assert (shown(app.window, RED) == ring).all()
    material.wireframe, material.edges = False, "lime"
    assert (shown(app.window, LIME) == ring).all()
    assert (shown(app.window, RED) == square(15 / 32)).all()
    app.world.add(entity, eg.Mesh.sphere(0.5, 64), unlit("red", outline="blue", outline_width=4))
    radius = np.hypot(X, Y) * 32
    for scale in (1, (-1, 1, 1)):
        app.world.add(entity, eg.Transform(scale=scale))
        assert shown(app.window, RED)[radius < 15.5].all()
        assert shown(app.window, BLUE)[abs(radius - 18) < 1.7].all()
        assert not shown(app.window)[radius > 20.3].any()


def test_flat_shading_lights_a_face_by_its_own_normal(app):
    mesh = eg.Mesh(QUAD.positions, QUAD.faces, normals=[(0.75**0.5, 0, 0.5)] * 4)
    facing(app, mesh, material := eg.Material())
    app.world.spawn(eg.DirectionalLight((0, 0, -1)))
    assert_near(rgb(app.window), levels(0.5))
    material.flat = True
    assert_near(rgb(app.window), 255)


def test_clip_planes_cut_colour_and_ids_in_the_world(app):
    material = unlit(clip_planes=[((0, 0, 0), (1, 0, 0))])
    facing(app, eg.Mesh.quad(9), eg.Transform((1, 0, 0)), material)
    assert (shown(app.window) == (X > 0)).all()
    material.clip_planes = [((0.5, 0, 0), (-1, 0, 0)), ((0, 0.25, 0), (0, 2, 0))]
    assert (shown(app.window) == (X < 0.5) & (Y > 0.25)).all()
    assert (shown(app.window) == (app.window.read("entity") > 0)).all()


@pytest.mark.parametrize(
    ("wrap", "row"), [("repeat", [0, 1, 0, 1]), ("mirror", [0, 1, 1, 0]), ("clamp", [0, 1, 1, 1])]
)
def test_wraps(app, wrap, row):
    texture = eg.Texture([[0.0, 1.0]], filter="nearest", wrap=wrap)
    facing(app, eg.Mesh(QUAD.positions, QUAD.faces, uvs=QUAD.uvs * 2), unlit(), texture)
    assert (shown(app.window) == np.repeat(row, 16)).all()


def triangle_and_overlay():
    return eg.Mesh(np.eye(3), [(0, 1, 2)]), eg.Overlay([1, 1, 1], eg.Palette("gray", (0, 1)))


SQUARE = {"positions": eg.Mesh.quad().positions, "faces": eg.Mesh.quad().faces}


@pytest.mark.parametrize("shown", [lambda mesh: mesh, lambda mesh: eg.Mesh.series([mesh])])
def test_a_mesh_is_not_resized_until_its_overlays_are_taken_off(app, shown):
    face_on(app.view)
    mesh, overlay = triangle_and_overlay()
    entity = app.world.spawn(drawable := shown(mesh), unlit(), eg.Overlays(overlay))
    before = app.window.read()
    with refused(ValueError, "3 values, but its mesh has 4"):
        mesh.update(**SQUARE)
    with refused(ValueError, "3 values, but its mesh has 4"):
        drawable.steps = [eg.Mesh.quad()]
    assert (app.window.read() == before).all()
    overlays = app.world.remove(entity, eg.Overlays)
    mesh.update(**SQUARE)
    overlay.values = [1, 1, 1, 1]
    app.world.add(entity, overlays)
    assert centre(app.window) == (255, 255, 255)


def test_a_mesh_resized_inside_another_drawable_is_named_until_the_values_follow(app):
    face_on(app.view)
    mesh, overlay = triangle_and_overlay()
    entity = app.world.spawn(eg.Compound(mesh), unlit(), eg.Overlays(overlay))
    app.step()
    mesh.update(**SQUARE)
    for _ in range(2):
        with refused(ValueError, rf"(?s)3 values, but its mesh has 4.*entity {entity}\."):
            app.step()
    overlay.values = [1, 1, 1, 1]
    assert centre(app.window) == (255, 255, 255)
