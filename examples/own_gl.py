"""A component that draws with its own moderngl calls, among ecsgl's meshes, with bloom.

    python examples/own_gl.py

The ribbons are hidden by the pillars, sorted with the glass, and can be clicked.
"""

import moderngl
import numpy as np

import ecsgl as eg

VERTEX = """
    in vec2 place;  // Along the ribbon, and across it.
    uniform float turns;
    out vec2 along;
    void main() {
        float angle = 6.2832 * place.x * turns + seconds();
        float radius = 0.62 + 0.25 * sin(3.1416 * place.x);
        float height = 2.0 * place.x + 0.06 * place.y;
        along = place;
        gl_Position = to_clip(vec3(radius * cos(angle), height, radius * sin(angle)));
    }
"""
FRAGMENT = """
    in vec2 along;
    void main() {
        float fade = sin(3.1416 * along.x) * (1.0 - along.y * along.y);
        emit(vec4(vec3(9.0), fade));
    }
"""


class Ribbon(eg.GLDrawable):
    """A glowing spiral, two units tall. Its entity's Tint colours it."""

    blended = True

    def __init__(self, turns=3.0):
        self.turns = turns
        self.bounds = (-0.9, -0.1, -0.9), (0.9, 2.1, 0.9)

    def prepare(self, gpu):
        program = gpu.program(VERTEX, FRAGMENT)
        places = [(along, across) for along in np.linspace(0, 1, 400) for across in (-1, 1)]
        buffer = gpu.own(gpu.gl.buffer(np.float32(places)))
        strip = gpu.own(gpu.gl.vertex_array(program, [(buffer, "2f", "place")]))

        def draw():
            program["turns"] = self.turns  # All ribbons share the program.
            strip.render(moderngl.TRIANGLE_STRIP)

        return draw


def build(app):
    world, pillar = app.world, eg.Mesh.cylinder(0.35, 2)
    stone, ribbons = eg.Material("#aab0c0", roughness=0.4), {}
    for x, color, turns in [(-2.1, "#ff7038", 2.0), (0, "#38c8ff", 3.0), (2.1, "#b860ff", 4.0)]:
        world.spawn(eg.Transform((x, 1, 0)), pillar, stone)
        world.spawn(eg.Transform((x, 0.9, 1.1)), eg.PointLight(color, 0.9))
        ribbon = Ribbon(turns)
        ribbons[world.spawn(eg.Transform((x, 0, 0)), ribbon, eg.Tint(color))] = ribbon
    glass = eg.Material(("#38507a", 0.6), lit=False)
    world.spawn(eg.Transform((1.1, 0.5, 1.6), scale=(2.2, 1, 0.04)), eg.Mesh.cube(), glass)
    world.spawn(eg.Mesh.plane(40), eg.Material("#4a5064", roughness=0.6))
    world.spawn(eg.HemisphereLight(intensity=0.25), eg.Fog(start=8, end=16))
    app.view.camera.fov = 36
    app.view.look_at((0.8, 2.6, 7), (0, 0.9, 0))
    app.view.orbit = True
    app.view.effects = [eg.Bloom(), eg.ToneMap(), eg.FXAA()]

    @world.on(eg.Clicked)
    def wind(click):
        if (hit := click.hit) and hit.entity in ribbons:
            ribbons[hit.entity].turns += 1

    return ribbons


if __name__ == "__main__":
    with eg.App(title="Click a ribbon") as app:
        build(app)
        if app.headless:
            app.window.save("own-gl.png")
            print("No display: wrote own-gl.png")
        else:
            app.run()
