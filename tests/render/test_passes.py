"""Users' passes: their order, their images, and what they cost."""

import moderngl
import numpy as np
import pytest

import ecsgl as eg
from tests.passes import COPY, Probe, a_pass
from tests.pictures import BLUE, LIME, RED, X, Y, facing, rgb, square
from tests.refusal import refused
from tests.support import assert_near, centre, device_of, face_on, levels, unchecked, unlit

FILL = eg.Shader(uniforms={"value": (0.0,) * 4}, fragment="color = value;")
USUAL = ("ids", "shadow", "opaque", "sky", "transparent", "canvas", "labels", "hud")


def veil(*value, name="Veil"):
    def draw(frame):
        frame.shade(FILL, frame.modify("color"), {"value": value}, blend=True)

    return a_pass(draw, name, modifies=("color",))


def maker(image, value=(1, 0, 0, 1), **options):
    def draw(frame):
        frame.shade(FILL, frame.write(image, **options), {"value": value})

    return a_pass(draw, f"Make{image}", reads=(), writes=(image,))


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("effects", [0, 1])
def test_a_pass_covers_what_came_before_it_and_no_more(make_app, samples, effects):
    app = make_app(samples=samples)
    facing(app, eg.Mesh.quad(2), unlit("red"))
    app.world.spawn(eg.Transform((0, 0, 1)), eg.Mesh.quad(1), unlit(("blue", 0.5)))
    app.view.effects = [eg.Effect("color = color.grba;")] * effects
    for place, light in [
        ({"before": "transparent"}, np.array((0.25, 0.25, 0.5))[[effects, 1 - effects, 2]]),
        ({"after": "hud"}, (0, 0.75, 0.25) if effects else (0.25, 0.5, 0.25)),
    ]:
        app.view.add_pass(green := veil(0, 0.5, 0, 0.5), **place)
        assert_near(centre(app.window), levels(np.array(light)), 1.5)
        app.view.remove_pass(green)


def test_passes_are_listed_where_they_were_put_and_an_apps_reach_every_view(app):
    app.view.effects = [eg.FXAA()]
    app.view.add_pass(veil(0, 0, 0, 0, name="A"), before="sky")
    app.view.add_pass(veil(0, 0, 0, 0, name="B"), after="A")
    assert app.view.passes == (*USUAL[:3], "A", "B", *USUAL[3:6], "FXAA", *USUAL[6:])
    earlier = app.add_window(size=(8, 8))
    assert centre(earlier) != LIME
    app.add_pass(veil(0, 1, 0, 1), after="hud")
    later = app.add_window(size=(8, 8))
    assert later.view.passes == (*USUAL, "Veil")
    assert centre(app.window) == centre(earlier) == centre(later) == LIME


def test_a_pass_stays_inside_its_view(app):
    app.view.background = "red"
    app.window.add_view(viewport=(0.25, 0.25, 0.5, 0.5)).add_pass(veil(0, 0, 1, 1), after="hud")
    assert_near(rgb(app.window), np.where(square(0.5)[..., None], BLUE, RED), 0)


def test_an_image_that_no_one_reads_is_not_made(app):
    facing(unchecked(app), eg.Mesh.quad(2), unlit("red"))
    app.step()
    objects = device_of(app).objects
    app.view.effects = [maker("a"), a_pass(lambda _: 1 / 0, reads=("a", "ids"), writes=("b",))]
    app.step()
    assert (app.stats.draw_calls, device_of(app).objects) == (0, objects)
    assert centre(app.window) == RED
    app.view.effects = [maker("a"), maker("b"), Probe("b")]
    app.step()
    assert app.stats.draw_calls == 2
    app.view.effects = [maker("color", (0, 1, 0, 1))]  # Then not even the scene is needed.
    app.step()
    assert (app.stats.draw_calls, centre(app.window)) == (1, LIME)


def test_a_pass_runs_only_when_something_that_it_read_has_changed(app):
    class Counter(eg.Pass):
        modifies, timed, _runs = ("color",), False, 0

        def draw(self, frame):
            self._runs += 1
            self._time = self.timed and frame.time

    def runs():
        before = counter._runs
        app.step(0.5)
        return counter._runs - before

    facing(unchecked(app), place := eg.Transform(), eg.Mesh.quad())
    app.view.effects = [counter := Counter()]
    assert [runs(), runs()] == [1, 0]
    app.window.pick(3, 3)
    assert counter._runs == 1
    place.x = 0.1
    assert [runs(), runs()] == [1, 0]
    counter.timed = True
    assert [runs(), runs(), counter._time] == [1, 1, 3.0]


def test_a_chain_of_any_length_and_views_of_one_size_share_their_images(app):
    def objects(view, count):
        view.effects = [eg.Effect("color.r += 0.125;") for _ in range(count)]
        assert_near(centre(view.window)[0], levels(count / 8))
        app.step()
        return device_of(app).objects

    other = app.add_window(size=(64, 64)).view
    objects(other, 0)
    three = objects(app.view, 3)
    assert objects(app.view, 7) == three == objects(other, 7)


@pytest.mark.parametrize(
    ("format", "size", "stored"),
    [
        ("r8", (3, 5), [51]),
        ("rg8", (1, 1), [51, 0]),
        ("rg16f", (100, 7), np.float16([0.2, -3])),
        ("rgba32f", None, np.float32([0.2, -3, 1e6, 1])),
    ],
)
def test_a_named_image_has_its_size_and_format(app, format, size, stored):
    make = maker("mine", (0.2, -3, 1e6, 1), size=size, format=format)
    app.view.effects = [make, probe := Probe("mine")]
    found = probe.of(app)
    assert found.shape == (*(size or (64, 64))[::-1], len(stored))
    assert_near(found, stored, 2e-4)


def test_a_snippet_reads_an_image_upright_and_knows_its_size(app):
    ramp = eg.Shader(fragment="color.rg = uv;")
    app.view.effects = [
        a_pass(lambda f: f.shade(ramp, f.write("ramp", (32, 16))), writes=("ramp",)),
        eg.Effect("color.rgb = vec3(ramp(uv).rg, ramp_size.y / ramp_size.x);", reads=["ramp"]),
    ]
    expected = levels(np.dstack([(1 + X) / 2, (1 - Y) / 2, 0 * X + 0.5]))
    assert_near(rgb(app.window)[2:-2, 2:-2], expected[2:-2, 2:-2])


@pytest.mark.parametrize("samples", [1, 4])
def test_ids_normals_and_depth_are_the_scenes(make_app, samples):
    app = make_app(samples=samples)
    entity = facing(app, eg.Transform(rotation=(0, 30, 0)), eg.Mesh.quad())
    snippet = "color.rgb = vec3(ids(uv).x, normals(uv).x, min(depth(uv), 100.0));"
    app.view.effects = [eg.Effect(snippet, reads=["ids", "normals"]), probe := Probe()]
    found, inside = probe.of(app), square(0.35)
    assert_near(found[inside, :2], (entity, 0.5), 1e-3)
    assert_near(found[inside, 2], 5 + X[inside] * np.tan(np.pi / 6), 0.02)
    assert (found[~square(0.55), :3] == (0, 0, 100)).all()


class Swap(eg.Pass):
    """Swaps red and green, with its own GL."""

    def draw(self, frame):
        vertex = """#version 330
            out vec2 uv;
            void main() {
                uv = 2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
                gl_Position = vec4(2.0 * uv - 1.0, 0, 1);
            }"""
        fragment = """#version 330
            uniform sampler2D source; in vec2 uv; out vec4 color;
            void main() { color = texture(source, uv).grba; }"""
        program = frame.keep("program", lambda: frame.gl.program(vertex, fragment))
        triangle = frame.keep("triangle", lambda: frame.gl.vertex_array(program, []))
        frame.draw_into(frame.write("color"))
        frame.read("color").texture.use(0)
        triangle.render(moderngl.TRIANGLES, 3)
        self._program = program


@pytest.mark.parametrize("samples", [1, 4])
def test_a_pass_with_its_own_gl_keeps_its_objects_until_it_is_gone(make_app, samples):
    app = unchecked(make_app(samples=samples))
    # A texture leaves a sampler with mipmaps on the first unit.
    red = eg.Texture(np.full((4, 4, 3), (255, 0, 0), np.uint8))
    facing(app, place := eg.Transform(), eg.Mesh.quad(), unlit(), red)
    app.view.effects = [swap := Swap()]
    assert centre(app.window) == LIME
    program, place.y = swap._program, 0.5
    assert_near(rgb(app.window), square(0.5, y=0.5)[..., None] * LIME, 0)
    assert swap._program is program
    app.view.effects = [swap, other := Swap()]
    assert rgb(app.window)[16, 32].tolist() == list(RED)
    assert other._program is not program
    app.view.effects = []
    app.step()
    assert isinstance(program.mglo, moderngl.InvalidObject)


def test_no_gl_object_outlives_its_pass_its_size_or_its_view(app):
    def use(width):
        window = app.add_window(size=(width, 20))
        face_on(window.view)
        window.view.effects = [eg.Bloom(), Swap(), eg.Effect("color.r = depth(uv);", reads=["ids"])]
        app.step()
        window.size = (20, width)
        app.step()
        window.close()
        app.step()
        return device_of(app).objects

    assert use(33) == use(40)


@pytest.mark.parametrize(
    ("declared", "place", "message"),
    [
        ({"reads": ("normal",)}, "hud", "no pass before it writes.*Did you mean 'normals'"),
        ({"modifies": ("color",)}, "ids", "the images are: ids, normals. Choose from [^w]*$"),
        ({"reads": "depth"}, "hud", "Mine.reads must be a list"),
        ({"writes": ("depth",)}, "hud", "'depth', which only a built-in pass"),
        ({"modifies": ("ids",)}, "hud", "'ids', which only a built-in pass"),
        ({}, "opaque", "must come after 'transparent'"),
        ({}, "hub", "Did you mean 'hud'"),
    ],
)
def test_a_bad_declaration_is_refused_when_it_is_added(app, declared, place, message):
    for owner in (app, app.view):
        with refused((TypeError, ValueError), message):
            owner.add_pass(a_pass(None, **declared), after=place)
    assert app.view.passes == app.add_window(size=(8, 8)).view.passes == USUAL


def test_a_pass_that_another_needs_cannot_be_taken_away(app):
    app.view.effects = effects = (maker("a"),)
    app.view.add_pass(Probe("a"), after="hud")
    with refused(ValueError, "Probe uses the image 'a'"):
        app.view.effects = []
    assert app.view.effects == effects


MISTAKES = {
    "did not call frame.write": lambda f: None,
    "has not declared 'depth'": lambda f: f.read("depth"),
    "cannot draw into 'color'. Give it": lambda f: f.shade(COPY, "color"),
    "only reads 'color'": lambda f: f.draw_into(f.read("color")),
    "drawing into that image": lambda f: f.shade(COPY, one := f.image(), {"same": one}),
    "input 'source' is 'color'": lambda f: f.shade(COPY, f.image(), {"source": "color"}),
    "cannot be 'size'": lambda f: f.shade(COPY, f.image(), {"size": f.read("color")}),
    "need a Texture for 'lut'": lambda f: f.shade(eg.Shader(samplers=["lut"]), f.image()),
    "view's own size": lambda f: f.write("color", (4, 4)),
    "Did you mean 'rgba8'": lambda f: f.image(format="rgb8"),
    "must be at least 1": lambda f: f.image((0, 4)),
    "a hashable key and a function": lambda f: f.keep([], list),
    "must be one moderngl object": lambda f: f.keep("both", tuple),
}


def test_a_mistake_while_drawing_is_named_and_harms_no_later_picture(app):
    facing(app, eg.Mesh.quad(), unlit("red"))
    for message, draw in MISTAKES.items():
        app.view.effects = [a_pass(draw)]
        with refused((TypeError, ValueError), message):
            app.step()
        app.view.effects = []
        assert centre(app.window) == RED


def test_replayed_steps_run_once_for_their_arguments_and_see_the_time(app):
    calls, shader = [], eg.Shader(uniforms={"g": 0.0}, fragment="color = vec4(time, g, 0, 1);")

    def steps(frame, into, green):
        calls.append(green)
        frame.shade(shader, into, {"g": green})

    class Replayed(eg.Pass):
        green = 0.0

        def draw(self, frame):
            frame.replay(steps, frame.write("color"), self.green)

    unchecked(app).view.effects = [own := Replayed()]
    assert tuple(rgb(app.window)[0, 0]) == (0, 0, 0)
    app.step(1)
    assert (tuple(rgb(app.window)[0, 0]), calls) == (RED, [0])
    own.green = 1.0
    assert (tuple(rgb(app.window)[0, 0]), calls) == ((255, 255, 0), [0, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([lambda frame: frame.write("color")], "image 'color' inside frame.replay"),
        ([lambda frame: frame.gl], "own GL inside frame.replay"),
        ([print, [1]], "hashable"),
    ],
)
def test_what_cannot_be_replayed_is_refused(app, arguments, message):
    app.view.effects = [a_pass(lambda frame: frame.replay(*arguments), "Odd")]
    with pytest.raises(eg.EcsglError, match=message):
        app.window.read()


def test_a_views_texture_is_without_its_windows_passes(app):
    other = app.add_window((8, 8), visible=False)
    other.background, other.view.layers = "blue", "none"
    other.add_pass(veil(1, 0, 0, 1))
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(2), unlit(), other.view.texture, eg.Layers("main"))
    for color, seen in (("blue", (0, 0, 255)), ("lime", (0, 255, 0))):
        other.background = color
        assert_near(app.window.read()[32, 32, :3], seen)
        assert_near(other.view.texture.pixels[4, 4, :3], seen)
        assert_near(other.read()[4, 4, :3], (255, 0, 0))
