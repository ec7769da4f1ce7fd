"""50,000 boids, seen from behind one of them. It needs the extra "spatial".

    python examples/boids.py

Space pauses, the full stop runs one tick, the arrows change the speed of time, N follows another
boid, and C moves the camera out. There are 15 ticks a second; the frames between are interpolated.
"""

import numpy as np

import ecsgl as eg

RATE, SIGHT, SPEED = 15, 1.6, 7.0
NEAR, FAR = (5, 7, 19), (30, 45, 70)
SKY = "#0b1026"
DART = eg.Mesh(
    [(0, 0, -0.45), (-0.26, 0.06, 0.3), (0, -0.06, 0.12), (0.26, 0.06, 0.3)], [(0, 1, 2), (0, 2, 3)]
)


def unit(vectors):
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None].clip(1e-9)


def river(angle):
    """The closed, winding line that the flock streams along."""
    radius = 62 + 14 * np.cos(3 * angle)
    return np.column_stack([radius * np.cos(angle), 16 * np.sin(3 * angle), radius * np.sin(angle)])


def flock(world, dt):
    with world.query(eg.Transform, eg.Velocity) as (t, v):
        here, heading = t.position, v.value
        pairs = eg.Neighbors(here).pairs(SIGHT)
        around = pairs.mean(np.hstack([here, heading]))
        crowd = here - pairs.mean(here, weights=1 / (pairs.distance**2 + 0.01))
        align, cohere, separate = around[:, 3:] - heading, around[:, :3] - here, unit(crowd)
        homeward = river(np.arctan2(here[:, 2], here[:, 0]) + 0.3) - here
        steer = 2.5 * align + 3 * cohere + 0.9 * pairs.counts[:, None] * separate + 0.09 * homeward
        v.value = unit(heading + steer * dt) * SPEED


def build(app, count=50_000, seed=0):
    world, rng, clock, keys = app.world, np.random.default_rng(seed), app.clock, app.input
    angles = rng.uniform(-np.pi, np.pi, count)
    shades = (np.abs(angles) / np.pi + rng.normal(0, 0.09, count)).clip(0, 1)
    colors = eg.Palette(["#38e0ff", "#7f7bff", "#ff5fa2", "#ffc857"]).colors
    boids = world.spawn_batch(
        count,
        eg.Transform.many(position=river(angles) + rng.normal(0, 5, (count, 3))),
        eg.Velocity.many(value=unit(river(angles + 0.1) - river(angles)) * SPEED),
        eg.Tint.many(color=colors[(shades * (len(colors) - 1)).astype(int)]),
        eg.FaceVelocity(),
        DART,
        eg.Material(double_sided=True, flat=True),
    )
    world.spawn(eg.DirectionalLight((0.5, -1, 0.3), intensity=0.8), eg.AmbientLight(intensity=0.3))
    world.spawn(eg.Fog(density=0.012, start=10))
    world.spawn(status := eg.Text("", 15), eg.Hud("top_left"), eg.Transform((16, -14)))
    hint = eg.Text("space pause    . tick    ← → speed    N next boid    C camera", 13)
    world.spawn(hint, eg.Hud("top_left"), eg.Transform((16, -38)), eg.Tint("#b9c3e6"))
    app.view.camera.fov = 55
    world.add(
        app.view.entity, camera := eg.Follow(boids[0], NEAR, lag=0.6, chase=True, clearance=0)
    )
    clock.catch_up = 2 / RATE  # On a slow machine the flock slows down, and frames keep coming.
    app.system(flock, fixed=True)

    @app.system(late=True)
    def control(world, dt):
        clock.paused ^= keys.pressed("space")
        faster = keys.pressed("right") - keys.pressed("left")
        clock.scale = np.clip(clock.scale * 2.0**faster, 1 / 16, 2)
        if keys.pressed("period"):
            clock.single_step()
        if keys.pressed("n"):
            camera.entity = rng.choice(boids)
        if keys.pressed("c"):
            camera.offset = NEAR if camera.offset == FAR else FAR
        pace = "paused" if clock.paused else f"speed {clock.scale:g}"
        status.text = f"{count:,} boids, tick {clock.ticks}, {pace}"

    return camera, status


if __name__ == "__main__":
    with eg.App(title="Boids", background=SKY, fixed_rate=RATE) as app:
        build(app)
        if app.headless:
            app.step(3)
            app.window.save("boids.png")
            print("No display: wrote boids.png")
        else:
            app.run()
