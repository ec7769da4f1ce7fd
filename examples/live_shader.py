"""Your own GLSL, reloaded whenever live_shader.glsl is saved. A broken save says why.

    python examples/live_shader.py

All the blobs are one draw call: each has its own colour, and a column feeds their phases.
"""

from pathlib import Path

import numpy as np

import ecsgl as eg


@eg.component
class Wobble:
    phase: float = 0


def build(app, source=Path(__file__).with_suffix(".glsl")):  # noqa: B008
    shader = eg.Shader.load(
        source,
        uniforms={"amount": 0.09, "trim": "#ffd48a", "phase": Wobble.phase},
        varyings={"height": "float"},
        reach=0.2,
    )
    world, ball = app.world, eg.Mesh.sphere(segments=64)
    colors = eg.Palette(["#0f766e", "#1d4ed8", "#6d28d9", "#be185d"]).colors
    for index, (x, z) in enumerate(np.ndindex(5, 3)):
        material = eg.Material(colors[16 * index], shader=shader)
        world.spawn(
            eg.Transform((1.4 * (x - 2), 0.62, 1.4 * (z - 1))), ball, material, Wobble(index)
        )
    world.spawn(eg.Mesh.plane(40), eg.Material("#555a66"))
    world.spawn(eg.Environment(intensity=0.5, sky=False), eg.Fog(start=9, end=15))
    world.spawn(eg.DirectionalLight((0.6, -1, -0.4), intensity=0.7, shadows=True))
    app.view.camera.fov = 37
    app.view.look_at((0, 5.9, 6.2), (0, 0.35, 0.15))
    app.view.orbit = True
    return shader


if __name__ == "__main__":
    with eg.App(title="Edit live_shader.glsl") as app:
        build(app)
        if app.headless:
            app.window.save("live-shader.png")
            print("No display: wrote live-shader.png")
        else:
            app.run()
