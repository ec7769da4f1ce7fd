"""Drawables with their own GL are drawn as meshes are."""

import moderngl
import numpy as np
import pytest

import ecsgl as eg
from tests.own_gl import VERTEX, Card
from tests.pictures import BLACK, LIME, RED, WHITE, X, facing, rgb, shown, square
from tests.refusal import refused
from tests.shading import work
from tests.support import assert_near, centre, device_of, face_on, levels, unchecked, unlit


def card(color="vec4(1)", declared="", **attributes):
    fragment = f"{declared} void main() {{ emit({color}); }}"
    return type("Card", (Card,), {"fragment": fragment, **attributes})()


def test_it_is_placed_depth_tested_and_picked(app):
    entity = facing(app, eg.Transform((0.25, 0, 0), scale=(-1, 1, 1)), Card())
    assert np.array_equal(shown(app.window, WHITE), square(0.5, 0.25))
    slope = app.world.spawn(eg.Transform(rotation=(0, 45, 0)), eg.Mesh.quad(4), unlit("red"))
    seen = square(0.5, 0.25) & (X > 0)
    assert np.array_equal(shown(app.window, WHITE), seen)
    assert np.array_equal(app.window.read("entity"), np.where(seen, entity, slope))
    hit = app.window.pick(40, 32)
    assert hit.entity == entity
    assert_near(hit.position, (8.5 / 32, -0.5 / 32, 0), 1e-4)


def test_its_normals_and_depths_are_its_planes(app):
    facing(app, eg.Transform(rotation=(0, 30, 0)), Card())
    inside = square(0.4)
    assert_near(app.window.read("normal")[inside], (0.5, 0, 0.75**0.5), 1e-3)
    assert_near(app.window.read("depth")[inside], 5 + X[inside] * np.tan(np.pi / 6), 1e-3)


def test_it_is_sorted_with_translucent_meshes(app):
    facing(app, eg.Transform((0, 0, -1)), eg.Mesh.quad(), unlit(("red", 0.5)))
    app.world.spawn(eg.Transform((0, 0, 1)), eg.Mesh.quad(), unlit(("blue", 0.5)))
    app.world.spawn(place := eg.Transform(), card("vec4(0, 1, 0, 0.5)", blended=True))
    for place.z, eighths in [(-2, (2, 1, 4)), (0, (1, 2, 4)), (2, (1, 4, 2))]:
        assert_near(centre(app.window), levels(np.divide(eighths, 8)), 1.5)


def test_it_is_tinted_faded_and_fogged(app):
    entity = facing(app, card("vec4(1, 1, 0.5, 0.1)"))
    assert_near(centre(app.window), levels(np.array((1, 1, 0.5))))  # Its alpha does not count.
    app.world.despawn(entity)
    app.world.spawn(Card(), tint := eg.Tint("lime"))
    assert centre(app.window) == LIME
    tint.color = ("lime", 0.5)
    assert_near(centre(app.window), levels(np.array((0, 0.5, 0))))
    app.world.spawn(eg.Fog(start=2, end=6))
    assert_near(centre(app.window), levels(np.array((0, 0.5 / 4, 0))))


@pytest.mark.parametrize("blended", [False, True])
def test_it_casts_a_shadow_unless_it_is_blended(app, blended):
    facing(app, eg.Mesh.quad(2), eg.Material("white"))
    app.world.spawn(eg.DirectionalLight((1, 0, -1), shadows=True))
    app.world.spawn(eg.Transform((-2, 0, 2)), card(blended=blended))  # Out of view.
    lit = levels(0.5**0.5)
    assert_near(rgb(app.window)[~square(0.6)], lit)
    assert_near(rgb(app.window)[square(0.4)], lit * blended)


def test_it_is_exact_far_from_the_origin(app):
    far = np.array((1e9, -3e8, 7e7))
    facing(app, eg.Transform(far + np.array((0.25, 0, 0))), Card())
    app.view.look_at(far + np.array((0, 0, 5)), far)
    assert np.array_equal(shown(app.window), square(0.5, 0.25))


def test_it_is_drawn_again_only_if_it_asks_for_the_time_or_is_edited(app):
    entity = facing(app, still := Card())
    app.step(0.25)
    assert work(app) == (0, {})
    still.half = 0.25
    assert np.array_equal(shown(app.window), square(0.25))
    app.world.despawn(entity)
    app.world.spawn(card("vec4(seconds() / 4.0)"))
    for seconds in (1, 2):
        app.step(1)
        assert_near(centre(app.window), levels((0.25 + 1 / 60 + seconds) / 4))


def test_entities_share_one_preparation_which_is_freed_when_no_longer_needed(app):
    made = []

    class Owner(Card):
        def prepare(self, gpu):
            made.append(gpu.own(gpu.gl.buffer(reserve=4)))
            return super().prepare(gpu)

    def alive():
        app.step()
        return [not isinstance(one.mglo, moderngl.InvalidObject) for one in made]

    shared, places = Owner(0.25), [eg.Transform((x, 0, 0)) for x in (-0.5, 0.5)]
    entities = [facing(unchecked(app), place, shared) for place in places]
    assert alive() == [True]
    assert np.array_equal(shown(app.window), square(0.25, -0.5) | square(0.25, 0.5))
    objects, shared.half = device_of(app).objects, 0.125
    assert (alive(), device_of(app).objects) == ([False, True], objects)
    for entity in entities:
        app.world.despawn(entity)
    assert alive() == [False, False]


class Painted(Card):
    """Its colour comes from an attribute, a uniform and a texture."""

    def prepare(self, gpu):
        program = gpu.program(
            "in float red; out float r;" + VERTEX.replace("{", "{ r = red;"),
            """in float r; uniform float green, alpha; uniform sampler2D blue;
            void main() { emit(vec4(r, green, texture(blue, vec2(0.5)).r, alpha)); }""",
        )
        rows = np.float32([(x, y, 0.25) for y in (-0.5, 0.5) for x in (-0.5, 0.5)])
        content = [(gpu.own(gpu.gl.buffer(rows)), "2f 1f", "corner", "red")]
        strip = gpu.own(gpu.gl.vertex_array(program, content))
        texture = gpu.own(gpu.gl.texture((2, 1), 1, bytes((255, 51))))
        texture.filter = moderngl.NEAREST, moderngl.NEAREST

        def draw():
            program["green"], program["alpha"], program["blue"] = 0.5, 1, 0
            texture.use(0)
            strip.render(moderngl.TRIANGLE_STRIP)

        return draw


def test_what_only_decides_its_colour_is_there_in_every_pass(app):
    facing(app, eg.Transform((0, 0, -1)), eg.Mesh.quad(2), eg.Texture(np.ones((4, 4, 3))))
    app.world.spawn(eg.DirectionalLight((1, 0, -1), shadows=True))
    entity = app.world.spawn(Painted())
    assert_near(centre(app.window), levels(np.array((0.25, 0.5, 0.2))))
    assert app.window.pick(32, 32).entity == entity
    assert_near(app.window.read("normal")[32, 32], (0, 0, 1), 1e-3)


MISTAKES = {
    "Card.prepare returned None": lambda self, gpu: None,
    "vertex shader of Card must call to_clip": lambda self, gpu: gpu.program("", ""),
    "fragment shader of Card, line 2: .*\n *emit": lambda self, gpu: gpu.program(
        VERTEX, "void main() {\n emit(1, 2); }"
    ),
    "gives gpu.own must be one moderngl object": lambda self, gpu: gpu.own([]),
    "prepare assigned self.strip": lambda self, gpu: setattr(self, "strip", object()),
}


def test_a_mistake_is_named_and_harms_no_later_picture(app):
    facing(app, eg.Mesh.quad(), unlit("red"))
    cases = {message: [card(prepare=prepare)] for message, prepare in MISTAKES.items()}
    cases["Card has no bounds"] = [card(__init__=lambda self: None)]
    cases["or a Billboard"] = [Card(), eg.Billboard()]
    cases["cannot be 2D or have Instances"] = [Card(), eg.Instances(np.zeros((2, 3)))]
    for message, components in cases.items():
        entity = app.world.spawn(*components)
        with refused(Exception, message):
            app.step()
        app.world.despawn(entity)
        assert (centre(app.window), tuple(rgb(app.window)[0, 0])) == (RED, BLACK)


@pytest.mark.parametrize("alpha", [0.6, 0.4])
def test_a_tint_alone_fades_one_that_is_not_blended_and_takes_its_shadow_half_way(app, alpha):
    class Solid(Card):
        fragment = "void main() { emit(vec4(1, 1, 1, 0.2)); }"

    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(0.4), eg.Material())
    app.world.spawn(eg.DirectionalLight((-1, 0, -1), shadows=True))
    lit = centre(app.window)[0]
    app.world.spawn(eg.Transform((0.75, 0, 0.75)), Solid(0.2), eg.Tint(("white", alpha)))
    assert_near(app.window.read()[32, 56, 0], levels(np.array(alpha)))
    assert (centre(app.window)[0] < lit - 30) == (alpha > 0.5)
