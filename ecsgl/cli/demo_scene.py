"""The demo: a fire and its planets above a sea of pillars. It uses only what any program can."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecsgl as eg

Floats = NDArray[np.float64]

DEEP = (0.06, 0.1, 0.22)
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
FIRE = (0, 6, 0)
ORBIT, MENU_WIDTH = 7.0, 150
PLANETS: tuple[dict[str, Any], ...] = (
    {"color": "#ffd890", "metallic": 1, "roughness": 0.2},
    {"color": "#b01020", "metallic": 0.5, "roughness": 0.45, "clearcoat": 1},
    {"color": "#b0b0b0", "metallic": 1, "roughness": 0.15, "iridescence": 1},
    {"color": "#281060", "roughness": 1, "sheen": "#e0a0ff"},
    {"color": "#e0e4ea", "metallic": 1, "roughness": 0.25, "anisotropy": 0.9},
)


@eg.component
class Pillar:
    reach: float = 0.0  # From 0 in the middle of the sea to 1 at its shore.
    bearing: float = 0.0


@eg.component
class Spin:
    speed: float = 0.0  # Degrees a second, about the entity's own Y.


def build(app: eg.App, *, lavish: bool = False) -> None:
    """Spawn the scene and its menu. What a CPU draws slowly starts off, unless it is `lavish`."""
    sky = eg.Sky(elevation=4, azimuth=318, clouds=0.35, ground="#2a4a78")
    app.world.spawn(sky)
    _sea(app.world)
    _fire(app.world)
    if lavish:
        app.world.spawn(eg.Transform(np.add(FIRE, (0, 1.8, 0))), eg.PointLight("#ff9a40", 25))
    crystal = eg.Material("#d8f4ff", roughness=0, thickness=2)
    _planets(app.world, [crystal, *(eg.Material(**fields) for fields in PLANETS)])
    _menu(app, sky, crystal, lavish=lavish)
    app.view.camera = eg.Camera(40)
    app.view.look_at((0, 7, 26), (0, 6.2, 0))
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
            tints.color = DEEP + (_shade(level) - DEEP) * dusk


def _shade(level: Floats) -> Floats:
    stops = np.linspace(0, 0.95, len(TIDE))
    return np.column_stack([np.interp(level, stops, channel) for channel in TIDE.T])


def _menu(app: eg.App, sky: eg.Sky, crystal: eg.Material, *, lavish: bool) -> None:
    def choose(_: object = None) -> None:
        sky.shadows, crystal.transmission = shadows.value, 1 if glass.value else None
        effects: list[eg.Pass] = [eg.AmbientOcclusion(1.5)] if occlusion.value else []
        app.view.effects = [*effects, eg.Bloom(0.12)] if bloom.value else effects

    height = partial(setattr, sky, "elevation")
    sun = eg.Slider(sky.elevation, (-20, 90), text="Sun", format="{:.0f}°", on_change=height)
    shadows, occlusion, glass, bloom = (
        eg.Toggle(text, lavish, on_change=choose)
        for text in ("Shadows", "Occlusion", "Glass", "Bloom")
    )
    pause = eg.Toggle("Pause", on_change=partial(setattr, app.clock, "paused"))
    theme = eg.Theme(text_size=13, gap=5, padding=12, accent="#ffa050")
    corner = eg.Hud("top_left"), eg.Transform((12, -12))
    menu = app.world.spawn(eg.Stack(anchor="top_left", size=(MENU_WIDTH, 0)), *corner, theme)
    for widget in sun, shadows, occlusion, glass, bloom, pause:
        app.world.spawn(widget, eg.Parent(menu))
    if app.window.size[0] < 3 * MENU_WIDTH:
        app.world.add(menu, eg.Hidden())
    choose()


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


def _fire(world: eg.World) -> None:
    """Flames and sparks, in a bronze bowl on a column."""
    bowl = eg.Mesh.cone(1.5, 1.1).transformed(position=(0, -0.6, 0), rotation=(180, 0, 0))
    stem, rim = (
        eg.Mesh.cylinder(0.3, 5).transformed(position=(0, -3.5, 0)),
        eg.Mesh.torus(1.5, 0.13),
    )
    bronze = eg.Material("#a06c3c", metallic=1, roughness=0.35)
    world.spawn(eg.Transform(FIRE), eg.Mesh.merge([bowl, stem, rim]), bronze)
    flames = eg.Emitter(
        45,
        lifetime=(0.7, 1.3),
        speed=(0.8, 1.6),
        acceleration=(0, 4, 0),
        radius=0.7,
        size=(1.6, 2.6),
    )
    flames.sheet, flames.angle, flames.spin = 4, (0, 360), (-60, 60)
    flames.sizes = {0: 0.5, 0.2: 1, 1: 0.2}
    flames.colors = {0: ("#ffc060", 0), 0.1: "#ff9a30", 0.5: ("#ff4a10", 0.8), 1: ("#801505", 0)}
    sparks = eg.Emitter(50, lifetime=(1, 2), speed=(2, 4), spread=25, radius=0.8, size=0.14)
    sparks.colors = ["#ffd27a", "#ff7a20", ("#ff3000", 0)]
    glow = eg.Mesh.quad(), eg.Material(lit=False, alpha_mode="additive")
    for emitter, puff in (flames, eg.Texture.puff(sheet=4)), (sparks, eg.Texture.puff(0)):
        world.spawn(
            eg.Transform(np.add(FIRE, (0, 0.4, 0))), *glow, eg.Billboard(softness=0), emitter, puff
        )


def _planets(world: eg.World, materials: list[eg.Material]) -> None:
    """Only the pivot is turned. The planets and their dust follow as its children."""
    rng, ball, count = np.random.default_rng(7), eg.Mesh.sphere(1), 600
    pivot = world.spawn(eg.Transform(np.add(FIRE, (0, 1, 0)), rotation=(20, 0, 7)), Spin(14))
    bearings = np.linspace(0, 2 * np.pi, len(materials), endpoint=False) + 0.3
    for place, material in zip(_around(ORBIT, bearings), materials, strict=True):
        world.spawn(eg.Parent(pivot), eg.Transform(place, scale=1.15), ball, material)
    world.spawn_batch(
        count,
        eg.Parent(pivot),
        eg.Transform.many(
            position=_around(rng.normal(ORBIT + 2, 0.2, count), rng.uniform(0, 2 * np.pi, count)),
            rotation=rng.uniform(0, 360, (count, 3)),
        ),
        eg.Tint("#ffe0b0"),
        eg.Mesh.cube(0.08),
    )


def _around(radius: float | Floats, bearing: Floats) -> Floats:
    """Places on the ground, from polar coordinates."""
    return np.column_stack([radius * np.cos(bearing), 0 * bearing, radius * np.sin(bearing)])
