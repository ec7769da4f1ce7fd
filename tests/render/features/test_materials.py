"""Channels, tables, transparency, levels of detail and events."""

import pickle
import threading
import time

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.refusal import refused
from tests.shading import flat, quad_with, reflected, sheet, unit, work
from tests.support import assert_near, centre, decode, face_on, levels, unlit

Z = np.array([0.0, 0, 1])
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def test_all_channels_and_vertex_colours_combine_as_in_gltf(app):
    material = eg.Material((0.9, 0.9, 1), metallic=0.5, roughness=0.9, emissive=(0.5, 0.5, 0.5))
    sheet(app, material, mesh=quad_with(colors=np.tile((1, 0.8, 0.9), (4, 1))))
    app.world.spawn(eg.DirectionalLight((-1, 0, -2)))
    app.step()
    material.textures = {
        "color": flat(200, 150, 100, dtype=np.uint8),
        "metallic_roughness": flat(9, 153, 204, dtype=np.uint8),
        "emissive": flat(0, 50, 200, dtype=np.uint8),
        "occlusion": flat(0.0),  # It takes nothing from direct light.
    }
    material.emissive_strength = 2
    assert work(app)[1]["image"] == 4
    color = decode((0.9, 0.9, 1)) * decode((1, 0.8, 0.9)) * decode(np.array((200, 150, 100)) / 255)
    glow = 2 * decode(0.5) * decode(np.array((0, 50, 200)) / 255)
    lit = reflected(Z, Z, unit((1, 0, 2)), color, 0.5 * 0.8, 0.9 * 0.6)
    assert_near(rgb(app.window), levels(lit + glow))


def test_occlusion_dims_ambient_light_by_its_red_and_its_strength(app):
    material = eg.Material(textures={"occlusion": flat(51, 255, 255, dtype=np.uint8)})
    sheet(app, material, eg.AmbientLight())
    for material.occlusion_strength in (1, 0.5, 0):
        assert_near(centre(app.window), levels(1 - 0.8 * material.occlusion_strength))


@pytest.mark.parametrize("arrays", [{}, {"tangents": np.tile((1, 0, 0, 1), (4, 1))}])
def test_a_normal_map_has_x_right_and_y_up_on_every_side(app, arrays):
    bump, towards = unit((0.5, 0.3, 0.8)), unit((0.3, 0.6, 1))
    material = eg.Material(double_sided=True, textures={"normal": flat(*(0.5 + 0.5 * bump))})
    entity = sheet(app, eg.Transform(), material, mesh=quad_with(**arrays))
    app.world.spawn(eg.DirectionalLight(-towards))
    x, y, z = bump
    for transform, material.normal_scale, normal in [
        (eg.Transform(), 1, (x, y, z)),
        (eg.Transform(), 0.5, (x / 2, y / 2, z)),
        (eg.Transform(rotation=(0, 0, 90)), 1, (-y, x, z)),
        (eg.Transform(scale=(-1, 1, 1)), 1, (-x, y, z)),
        (eg.Transform(scale=(3, 1, 1)), 1, (x, y, z)),
        (eg.Transform(rotation=(0, 180, 0)), 1, (x, -y, z)),  # The back has the reverse normal.
        (eg.Transform(scale=(1, 1, -1)), 1, (-x, -y, z)),
    ]:
        app.world.add(entity, transform)
        assert_near(rgb(app.window), levels(unit(normal) @ towards))


def test_a_mapping_is_the_matrix_of_khr_texture_transform(app):
    v, u = (np.indices((64, 64)) + 0.5) / 64
    material = unlit(textures={"color": eg.Texture(np.dstack([u, v, 0 * u]), wrap="clamp")})
    sheet(app, material, mesh=quad_with(uvs2=eg.Mesh.quad().uvs[:, ::-1]))
    cosine, sine = np.cos(0.3), np.sin(0.3)
    turn = np.array([(cosine, sine), (-sine, cosine)])
    for second, uv in [(False, (u, v)), (True, (v, u))]:
        material.mappings["color"] = eg.UVMapping((0.1, 0.3), np.degrees(0.3), (0.5, 0.6), second)
        expected = (np.dstack(uv) * (0.5, 0.6)) @ turn.T + (0.1, 0.3)
        assert_near(rgb(app.window)[..., :2], 255 * expected, 1.5)


def test_bodies_come_and_go_and_numbers_change_without_compiling(app):
    face_on(app.view)

    def spawn(share):
        material = eg.Material(metallic=share, roughness=share, emissive="red")
        return app.world.spawn(eg.Mesh.cube(), material)

    material = app.world.get(spawn(0.5), eg.Material)
    app.step()
    entities = [spawn(share) for share in np.linspace(0, 1, 200)]
    assert work(app) == (1, {"material": 200, "drawlist": 1})
    app.world.despawn(entities)
    assert work(app) == (1, {"drawlist": 1})
    for field, value in [("metallic", 1), ("roughness", 0), ("emissive", "blue")]:
        setattr(material, field, value)
        assert work(app) == (1, {"material": 1})


def test_a_hundred_edits_of_a_shared_material_are_one_build_and_one_event(app):
    windows, material, events = (app.window, app.add_window()), unlit(), []
    app.world.spawn_batch(50, eg.Mesh.cube(), material)
    app.world.on(eg.MaterialChanged, lambda event: events.append(event))
    app.step()
    for level in range(101, 201):
        material.color = (level / 255, 0, 0)
    assert work(app) == (2, {"material": 1})
    assert events == [eg.MaterialChanged(material)]
    assert [centre(window) for window in windows] == [(200, 0, 0)] * 2


def test_replacements_are_one_event_and_a_bound_method_can_unsubscribe(app):
    first, last, events = unlit(), unlit("red"), []
    entity = sheet(app, first)
    app.world.on(eg.MaterialReplaced, events.append)
    app.step()
    events.clear()
    for materials in [(unlit(), last), (first, last)]:  # The second ends where it began.
        for material in materials:
            app.world.add(entity, material)
        app.step()
        assert events == [eg.MaterialReplaced(entity, first, last)]
    app.world.off(eg.MaterialReplaced, events.append)
    app.world.add(entity, first)
    app.step()
    assert len(events) == 1


def test_a_waiting_window_sleeps_until_an_edit_wakes_it(display, make_app, monkeypatch):
    monkeypatch.setattr("ecsgl.app.LONGEST_WAIT", 30)
    app, seen = make_app(headless=False), []
    sheet(app, material := unlit())
    events = app._display.frame.world.store.events

    def edit():
        while not events.wake:
            time.sleep(0.01)
        time.sleep(0.1)  # A new window is woken by the server a few times.
        seen.append(app.time)
        time.sleep(0.2)
        seen.append(app.time)
        material.color = "red"

    def changed(_):
        seen.extend([app.time, centre(app.window)])
        app.close()

    app.world.on(eg.MaterialChanged, changed)
    thread = threading.Thread(target=edit, daemon=True)
    thread.start()
    app.run()
    thread.join()
    asleep, still, woken, color = seen
    assert (asleep, color) == (still, RED)
    assert woken < 30


def test_a_table_gives_each_face_its_material_and_follows_their_edits(app):
    face_on(app.view)
    corners = [(x, y, 0) for x in (-1, -0.5, 0, 0.5, 1) for y in (0, 1)]
    faces = [(i, i + 2, i + 3, i + 1) for i in (0, 2, 4, 6)]
    mesh = eg.Mesh(corners, faces, face_materials=[1, 0, 1, 0])
    shared = unlit("red", name="shared")
    tables = eg.MaterialTable([shared, unlit("blue")]), eg.MaterialTable([unlit("#00ff00"), shared])
    for y, table in zip((0, -1), tables, strict=True):
        app.world.spawn(eg.Transform((0, y, 0)), mesh, table, unlit("yellow"))
    assert_near(rgb(app.window)[16::32, 8::16], [[BLUE, RED] * 2, [RED, GREEN] * 2])
    assert [app.window.pick(x, 16).face for x in (8, 24, 40, 56)] == [0, 1, 2, 3]
    tables[0]["shared"].color = "#00ff00"
    assert work(app)[1] == {"material": 1}
    tables[0][1] = unlit("red")
    assert_near(rgb(app.window)[16::32, 8::16], [[RED, GREEN] * 2, [GREEN] * 4])
    with refused(ValueError, "material 1, but its MaterialTable has only 1"):
        app.world.spawn(mesh, eg.MaterialTable([shared]))


@pytest.mark.parametrize("samples", [1, 4])
def test_each_alpha_mode_over_a_box_inside_it(make_app, samples):
    app = make_app(samples=samples)
    face_on(app.view)
    app.world.spawn(eg.Mesh.cube(1.5), material := unlit(("red", 0.4)))
    app.world.spawn(eg.Mesh.cube(0.5), unlit("blue"))
    for material.alpha_mode, material.alpha_cutoff, red, blue in [
        ("auto", 0.5, 0.4, 0.6),
        ("opaque", 0.5, 1, 0),
        ("mask", 0.5, 0, 1),
        ("mask", 0.3, 1, 0),
        ("blend", 0.5, 0.4, 0.6),
        ("additive", 0.5, 0.4, 1),
        ("oit", 0.5, 0.4, 0.6),
    ]:
        expected = levels(np.array([(0, 0, 0), (red, 0, 0), (red, 0, blue)]))
        assert_near(rgb(app.window)[32, [2, 16, 32]], expected)
    app.world.spawn(eg.Transform((0, 0, 2)), eg.Mesh.quad(), unlit("#00ff00"))
    assert centre(app.window) == GREEN


def test_a_tint_fades_an_opaque_material_whose_own_alpha_does_not_count(make_app):
    app = make_app()
    face_on(app.view)
    material = unlit(("white", 0.3), alpha_mode="opaque")
    material.textures["color"] = eg.Texture(np.uint8([[(255, 0, 0, 0)]]))
    root = app.world.spawn(tint := eg.Tint())
    front = app.world.spawn(eg.Parent(root), eg.Transform((0, 0, 1)), eg.Mesh.quad(), material)
    back = app.world.spawn(eg.Mesh.quad(), unlit("blue"))
    for tint.alpha in (1, 0.4, 0, 1):
        assert_near(centre(app.window), levels(np.array([tint.alpha, 0, 1 - tint.alpha])))
        assert app.window.read("entity")[32, 32] == (front if tint.alpha else back)


@pytest.mark.parametrize(
    "style", [{}, {"outline": "lime"}, {"alpha_mode": "auto", "outline": "lime"}]
)
def test_a_model_that_has_barely_begun_to_fade_looks_the_same(make_app, style):
    app = make_app()
    app.view.look_at((4, 0, 5), (-1, 0, 0))
    root = app.world.spawn(tint := eg.Tint())
    style = {"alpha_mode": "opaque"} | style
    app.world.spawn(
        eg.Parent(root), eg.Mesh.sphere(), eg.Transform((-2, 0, 0.6)), unlit("red", **style)
    )
    if "outline" not in style:  # Its middle is nearer than the ball, which is in front of it.
        app.world.spawn(eg.Parent(root), eg.Mesh.quad((8, 3)), unlit("blue", **style))
    before, tint.alpha = rgb(app.window), 0.999
    assert (before == RED).all(axis=-1).sum() > 20
    assert_near(rgb(app.window), before, 4)


def test_a_model_that_has_nearly_faded_leaves_no_hole_in_water(make_app):
    app = make_app()
    face_on(app.view)
    app.world.spawn(eg.Mesh.sphere(), unlit("red", alpha_mode="opaque"), eg.Tint(("white", 0.02)))
    app.world.spawn(eg.Transform((0, 0, 0.1)), eg.Mesh.quad(2), unlit(("blue", 0.8)))
    assert_near(centre(app.window)[2], levels(np.array(0.8)), 3)


def test_a_tint_fades_a_mask_and_cuts_no_more_away(make_app):
    app = make_app()
    face_on(app.view)
    leaf = eg.Texture(np.uint8([[(255, 0, 0, 100), (255, 0, 0, 150)]]), filter="nearest")
    app.world.spawn(eg.Mesh.quad(2), leaf, unlit(alpha_mode="mask"), eg.Tint(("white", 0.3)))
    assert_near(rgb(app.window)[32, [16, 48], 0], levels(np.array([0, 0.3])))


def test_a_normal_that_a_snippet_wrote_is_read_at_unit_length(make_app):
    app = make_app()
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), eg.Material(shader=eg.Shader(surface="normal.y += 0.75;")))
    assert_near(app.window.read("normal")[32, 32], (0, 0.6, 0.8), 0.01)


@pytest.mark.parametrize(("alpha", "shaded"), [(0.6, True), (0.4, False)])
def test_a_faded_opaque_material_casts_a_shadow_by_its_tint_alone(make_app, alpha, shaded):
    app = make_app()
    face_on(app.view)
    app.world.spawn(eg.DirectionalLight((-1, 0, -1), shadows=True))
    app.world.spawn(eg.Mesh.quad(3), eg.Material())
    lit = centre(app.window)[0]
    caster = eg.Material(("white", 0.1), alpha_mode="opaque"), eg.Tint(("white", alpha))
    app.world.spawn(eg.Transform((1, 0, 1)), eg.Mesh.cube(0.4), *caster)
    assert (centre(app.window)[0] < lit - 30) == shaded


@pytest.mark.parametrize("samples", [1, 4])
def test_crossing_sheets_look_the_same_in_either_order(make_app, samples):
    app, pictures = make_app(samples=samples), []
    face_on(app.view)
    for order in (1, -1):
        entities = [
            app.world.spawn(
                eg.Transform(rotation=(0, angle, 0)),
                eg.Mesh.quad(3),
                unlit((color, 0.5), alpha_mode="oit"),
            )
            for color, angle in [("red", 45), ("blue", -45)][::order]
        ]
        pictures.append(rgb(app.window))
        app.world.despawn(entities)
    assert_near(*pictures)
    left, right = decode(pictures[0][32, [4, 59]] / 255)
    assert_near([left.sum(), right.sum()], 0.75, 0.01)
    assert left[0] > left[2]  # The nearer counts for more.
    assert right[2] > right[0]


def test_each_view_draws_the_level_that_its_size_on_screen_calls_for(app):
    def level(color):
        return quad_with(colors=np.tile(color, (4, 1)).astype(np.uint8))

    lod = eg.Lod((level(RED), 40), (level(GREEN), 20), (level(BLUE), 10))
    sheet(app, unlit(), mesh=lod)
    near = app.add_window()
    face_on(near.view)
    for pixels, color in [(41, RED), (39, GREEN), (21, GREEN), (19, BLUE), (9, (0, 0, 0))]:
        face_on(app.view, height=64 * np.sqrt(8) / pixels)
        assert (centre(app.window), centre(near)) == (color, RED)
    app.view.camera = eg.Camera(90)
    app.view.look_at((0, 0, 32 * np.sqrt(8) / 30))
    assert centre(app.window) == GREEN
    with refused(ValueError, "falling sizes"):
        eg.Lod((level(RED), 10), (level(RED), 20))


@eg.component
class Glow:
    level: float = 0.25


def furnish(app):
    """A scene with every kind of component that shading has."""
    shader = eg.Shader(uniforms={"a": Glow.level, "b": 0.0}, surface="color.rg *= vec2(a, b);")
    textured = eg.Material(shader=shader, uniforms={"b": 0.5}, textures={"color": flat(0.8)})
    textured.mappings["color"] = eg.UVMapping(scale=2)
    app.world.spawn(eg.Lod((eg.Mesh.quad(2), 1)), eg.MaterialTable([textured]), Glow())
    app.world.spawn(eg.Transform((0, 0, 1)), eg.Mesh.quad(), unlit("#ff000080", alpha_mode="oit"))
    app.world.spawn(eg.Environment(np.ones((2, 4)), 0.2), eg.Fog("red"), eg.HemisphereLight())
    app.world.spawn(eg.Transform((1, 1, 3)), eg.SpotLight(shadows=True, shadow_size=64))
    app.view.effects = [eg.ToneMap("aces", 2)]


def test_a_pickled_scene_draws_the_same_and_leaves_no_gl_object(make_app):
    app = make_app()
    face_on(app.view, 3)
    app.step()
    empty = app.cache.gl_objects
    furnish(app)
    twin = make_app(pickle.loads(pickle.dumps(app.world)))
    twin.view.effects = pickle.loads(pickle.dumps(app.view.effects))
    face_on(twin.view, 3)
    assert len(np.unique(rgb(app.window))) > 10
    assert_near(rgb(twin.window), rgb(app.window), 0)
    world = twin.world
    twin.close()
    world.close()
    assert twin._display.frame.device.objects == 0
    for cls in (eg.Lod, eg.Mesh, eg.Environment, eg.SpotLight):
        app.world.despawn([entity for entity, _ in app.world.query(cls)])
    app.view.effects = []
    app.step()
    app.cache.collect()
    assert (app.stats.gpu_bytes, app.cache.gl_objects) == (0, empty)
