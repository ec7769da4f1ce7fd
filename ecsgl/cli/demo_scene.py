"""The demo: an orrery above a sea of pillars. It uses only what any program can."""

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg

Floats = NDArray[np.float64]

NIGHT = (0.035, 0.04, 0.09)
# From the troughs of the waves to their crests.
TIDE = np.array(
    [
        (0.10, 0.12, 0.36),
        (0.10, 0.30, 0.58),
        (0.10, 0.62, 0.70),
        (0.55, 0.86, 0.76),
        (1.00, 0.86, 0.58),
        (1.00, 0.55, 0.36),
    ]
)
PILLARS, SHORE = 2600, 20.0
SUN = (0, 9.6, 0)
# Radius, tilt in Euler degrees, degrees a second, and the colour of its planet.
ORBITS = (
    (3.2, (32, 0, 30), 42, "#ff7a5c"),
    (5.2, (10, 0, -20), -27, "#7fe3d0"),
    (7.6, (-4, 0, 9), 16, "#c9b6ff"),
)


@eg.component
class Pillar:
    reach: float = 0.0  # From 0 in the middle of the sea to 1 at its shore.
    bearing: float = 0.0


@eg.component
class Spin:
    speed: float = 0.0  # Degrees a second, about the entity's own Y.


def build(app: eg.App) -> None:
    """Spawn the scene, place the camera, and add the systems that move it all."""
    rng = np.random.default_rng(7)
    _light(app.world)
    _sea(app.world)
    _orrery(app.world, rng)
    app.window.background = NIGHT
    app.view.camera = eg.Camera(34)
    app.view.look_at((0, 20, 40), (0, 3.3, 0))
    app.view.orbit = True

    @app.system
    def spin(world: eg.World, dt: float) -> None:
        with world.query(eg.Transform, Spin) as (transforms, spins):
            transforms.rotate((0, 1, 0), spins.speed * dt, local=True)

    @app.system
    def swell(world: eg.World, dt: float) -> None:
        with world.query(eg.Transform, eg.Tint, Pillar) as (transforms, tints, pillars):
            reach = pillars.reach
            wave = 0.5 + 0.5 * np.sin(15 * reach + 3 * pillars.bearing - 1.3 * app.time)
            level = wave * (1 - 0.55 * reach**2) * np.minimum(1, 0.4 + 3 * reach)
            transforms.scale[:, 1] = 0.2 + 2.6 * level * (1 - reach**4)
            dusk = np.clip(3.2 * (1 - reach), 0.05, 1)[:, None]
            tints.color = NIGHT + (_shade(level) - NIGHT) * dusk


def _shade(level: Floats) -> Floats:
    stops = np.linspace(0, 0.95, len(TIDE))
    return np.column_stack([np.interp(level, stops, channel) for channel in TIDE.T])


def _light(world: eg.World) -> None:
    world.spawn(eg.DirectionalLight((0.6, -0.75, -0.4), "#fff1dc", 0.9))
    world.spawn(eg.HemisphereLight("#c3ceff", "#b0607a", 0.36))


def _sea(world: eg.World) -> None:
    """Pillars stand as the seeds of a sunflower do, which packs them evenly."""
    number = np.arange(PILLARS)
    reach, bearing = np.sqrt((number + 0.5) / PILLARS), number * np.pi * (3 - np.sqrt(5))
    # A box that stands on its origin and darkens towards its foot, as if its neighbours shaded it.
    pillar = eg.Mesh.cube((0.46, 1, 0.46))
    pillar.positions = np.add(pillar.positions, (0, 0.5, 0))
    pillar.colors = np.where(pillar.positions[:, 1:2] > 0.5, (1, 1, 1), (0.12, 0.14, 0.3))
    world.spawn_batch(
        PILLARS,
        eg.Transform.many(
            position=_around(SHORE * reach, bearing),
            rotation=np.outer(-np.degrees(bearing), (0, 1, 0)),
        ),
        Pillar.many(reach=reach, bearing=bearing % (2 * np.pi)),  # type: ignore[attr-defined]
        eg.Tint(),
        pillar,
    )


def _orrery(world: eg.World, rng: np.random.Generator) -> None:
    """Only the pivots are turned. Dust, planets and moons follow as their descendants."""
    ball, grain = eg.Mesh.sphere(1, segments=24), eg.Mesh.cube()
    sun = eg.Mesh.sphere(1.7, segments=48)
    glow = sun.positions[:, 1:2] / 3.4 + 0.5
    sun.colors = (1 - glow) * (1, 0.25, 0.25) + glow * (1, 0.95, 0.6)
    centre = world.spawn(eg.Transform(SUN), sun, eg.Material(lit=False))
    for radius, tilt, speed, color in ORBITS:
        pivot = world.spawn(eg.Parent(centre), eg.Transform(rotation=tilt), Spin(speed))
        count = round(55 * radius)
        # The dust trails behind the planet, and thins out as a comet's tail does.
        lag, start = np.linspace(0.02, 1, count), 0.5 * radius**2
        bearing = start + np.sign(speed) * 5.9 * lag
        world.spawn_batch(
            count,
            eg.Parent(pivot),
            eg.Transform.many(
                position=_around(radius, bearing) + rng.normal(0, 0.07, (count, 3)),
                rotation=rng.uniform(0, 360, (count, 3)),
                scale=np.outer(0.15 - 0.11 * lag, (1, 1, 1)),
            ),
            eg.Tint(color),
            grain,
        )
        place = eg.Transform(_around(radius, np.array([start]))[0], scale=0.3 + 0.06 * radius)
        planet = world.spawn(eg.Parent(pivot), place, Spin(110), eg.Material(color), ball)
        moon = eg.Transform((1.6, 0.6, 0), scale=0.25)
        world.spawn(eg.Parent(planet), moon, eg.Material("ivory"), ball)


def _around(radius: float | Floats, bearing: Floats) -> Floats:
    """Places on the ground, from polar coordinates."""
    return np.column_stack([radius * np.cos(bearing), 0 * bearing, radius * np.sin(bearing)])
