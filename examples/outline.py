"""A render pass of your own: ink outlines, from the ids and the normals.

    python examples/outline.py

The pass names the images that it reads, and so has them drawn. Click a shape to ink it in gold.
"""

import ecsgl as eg

INK = eg.Shader(
    uniforms={"width": 1.5, "chosen": 0, "ink": "#1b1d2b", "gold": "#ffc233"},
    fragment="""
        uint own = ids(uv).x;
        float edge = 0.0, glow = 0.0;
        for (int i = 0; i < 8; i++) {
            vec2 way = vec2(cos(i * 0.785398), sin(i * 0.785398)) * width / size;
            bool crease = own != 0u && dot(normals(uv + way), normals(uv)) < 0.7;
            if (ids(uv + way).x != own || crease) edge += 0.4;
            if (chosen != 0 && own != uint(chosen) && ids(uv + 3.0 * way).x == uint(chosen))
                glow += 0.4;
        }
        color = mix(mix(color, gold, min(glow, 1.0)), ink, min(edge, 1.0));
    """,
)


class Outline(eg.Pass):
    reads = ("color", "ids", "normals")
    writes = ("color",)

    def __init__(self, width=1.5):
        self.width, self.chosen = width, 0  # Assigning either draws the view again.

    def draw(self, frame):
        inputs = {
            "picture": frame.read("color"),
            "ids": frame.read("ids"),
            "normals": frame.read("normals"),
            "width": self.width,
            "chosen": self.chosen,
        }
        frame.shade(INK, frame.write("color"), inputs)


def build(app):
    world, outline = app.world, Outline()
    shapes = [eg.Mesh.cube(), eg.Mesh.torus(), eg.Mesh.cone(), eg.Mesh.sphere(), eg.Mesh.cylinder()]
    colors = ["#ef767a", "#7d7abc", "#23c9a4", "#6cb4ee", "#f6ae7a"]
    entities = []
    for index, (mesh, color) in enumerate(zip(shapes, colors, strict=True)):
        rest = -mesh.bounds[0][1]
        place = eg.Transform((1.3 * (index - 2), rest, 0.9 * (index % 2)), rotation=(0, 25, 0))
        entities.append(world.spawn(place, mesh, eg.Material(color)))
    world.spawn(eg.Mesh.plane(60), eg.Material("#f4efe6"))
    world.spawn(eg.HemisphereLight(intensity=0.6))
    world.spawn(eg.DirectionalLight((-0.6, -1, -0.5), intensity=0.55, shadows=True))
    app.view.camera.fov = 30
    app.view.look_at((1.5, 4.6, 7.4), (0, 0.3, 0.3))
    app.view.orbit = True
    app.view.effects = [outline, eg.FXAA()]
    outline.chosen = entities[2]

    @world.on(eg.Clicked)
    def choose(click):
        outline.chosen = hit.entity if (hit := click.hit) and hit.entity in entities else 0

    return outline


if __name__ == "__main__":
    with eg.App(title="Click a shape") as app:
        build(app)
        if app.headless:
            app.window.save("outline.png")
            print("No display: wrote outline.png")
        else:
            app.run()
