"""A fountain at night, of some 30,000 drops. Space sends up sparks, and the mouse orbits.

    python examples/fountain.py

Each jet is one entity, and its drops are rows of `Instances`. Nothing here runs for each drop.
"""

import math

import ecsgl as eg

GRAVITY = 9.8
NIGHT = "#070b18"
GLOW = eg.Material(lit=False, alpha_mode="additive")  # Light adds up, so it needs no sorting.
DROP = eg.Mesh(
    [(0, 0, -1.5), (0.5, 0, 1), (-0.25, 0.43, 1), (-0.25, -0.43, 1)],
    [(0, 1, 2), (0, 2, 3), (0, 3, 1), (1, 3, 2)],
)


def jet(world, parent, position, direction, speed, **looks):
    """Its drops last until they have fallen to the pool."""
    rise = speed * eg.Vec3(*direction).normalized().y
    flight = (rise + math.sqrt(rise**2 + 2 * GRAVITY * (position[1] - 0.3))) / GRAVITY
    emitter = eg.Emitter(
        direction=direction,
        speed=(0.96 * speed, speed),
        lifetime=(0.9 * flight, 0.97 * flight),
        acceleration=(0, -GRAVITY, 0),
        size=0.022,
        align=True,
        **looks,
    )
    world.spawn(eg.Transform(position), eg.Parent(parent), DROP, GLOW, emitter)


def build(app, drops=1.0):
    world, stone = app.world, eg.Material("#8a8f9c", roughness=0.7)
    world.spawn(eg.Mesh.plane(80), eg.Material("#343a4a"))
    water = eg.Material("#0b3550", roughness=0.3)
    world.spawn(eg.Transform((0, 0.15, 0)), eg.Mesh.cylinder(4.5, 0.3, 96), water)
    world.spawn(eg.Transform((0, 0.25, 0)), eg.Mesh.torus(4.6, 0.26, 96), stone)
    world.spawn(eg.Transform((0, 0.75, 0)), eg.Mesh.cone(0.55, 1.1), stone)
    world.spawn(eg.Transform((0, 1.15, 0)), eg.Mesh.torus(0.3, 0.12), stone)
    world.spawn(eg.Transform((0, 3, 0)), eg.PointLight(color="#8fd3ff", intensity=14))
    world.spawn(eg.AmbientLight(color="#6f7fbf", intensity=0.25), eg.Fog(start=13, end=26))

    wheel = world.spawn(turning := eg.Transform())
    blue = {"color": ("#d9f4ff", 0.7), "end_color": ("#1f7bff", 0.35)}
    jet(world, wheel, (0, 1.3, 0), (0, 1, 0), 9.6, rate=7000 * drops, spread=6.5, **blue)
    rose = {"color": ("#ffd9a0", 0.7), "end_color": ("#ff3d9a", 0.4)}
    for step in range(12):
        x, z = math.cos(step * math.tau / 12), math.sin(step * math.tau / 12)
        looks = {"rate": 1100 * drops, "spread": 1.3, **(rose if step % 2 else blue)}
        jet(world, wheel, (4.1 * x, 0.3, 4.1 * z), (-x, 2.9, -z), 6.4 + step % 2, **looks)

    mist = eg.Emitter(14, lifetime=(2, 3), speed=(0.3, 0.9), spread=80, radius=1, size=(2, 3.5))
    mist.colors, mist.sizes = [("#4f9dff", alpha) for alpha in (0, 0.12, 0.06, 0)], [0.6, 1.2]
    mist.sheet, mist.angle, mist.spin = 4, (0, 360), (-20, 20)
    puffs = eg.Mesh.quad(), eg.Texture.puff(sheet=4), eg.Billboard()
    world.spawn(eg.Transform((0, 0.8, 0)), *puffs, GLOW, mist)

    sparks = eg.Emitter(0, spread=180, speed=(4, 7), drag=2, acceleration=(0, -2, 0), align=True)
    sparks.lifetime, sparks.color, sparks.end_color = (1, 2), "#fff3b0", ("#ff5a1f", 0)
    sparks.size, sparks.end_size = 0.04, 0.015
    world.spawn(eg.Transform((0, 5.5, 0)), DROP, GLOW, sparks)
    hint = eg.Text("space sparks    drag to orbit", 13)
    world.spawn(hint, eg.Hud("bottom_left"), eg.Transform((16, 14)), eg.Tint("#b9c3e6"))
    app.view.look_at((0, 5, 12), (0, 2.3, 0))
    world.add(app.view.entity, eg.Orbit(speed=4))

    @app.system(fixed=True)
    def play(world, dt):
        turning.rotate_y(3 * dt)
        if app.input.pressed("space"):
            sparks.burst(round(3000 * drops))


if __name__ == "__main__":
    with eg.App(title="Fountain", background=NIGHT) as app:
        build(app)
        if app.headless:
            app.step(2.5)
            app.window.save("fountain.png")
            print("No display: wrote fountain.png")
        else:
            app.run()
