"""The particles plugin: born in ticks, they are drawn wherever they have flown since."""

from __future__ import annotations

from functools import partial

from ecsgl.components.animation.particles import Emitter, Particles
from ecsgl.world.particles.pool import ParticlePool
from ecsgl.world.schedule import Host
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World


def plugin(app: Host) -> None:
    for_emitters = partial(app.system, when=Emitter, name="ecsgl.Emitter")
    for_particles = partial(app.system, when=Particles, name="ecsgl.Particles")
    for_emitters(prepare, stage="simulate")
    for_particles(tick, stage="simulate")
    for stage in ("pre_draw", "layout"):  # A read may follow a restore or a move, with no step.
        for_emitters(prepare, stage=stage)
        for_particles(partial(show, app.transforms), stage=stage)


def prepare(world: World, dt: float) -> ParticlePool:
    """It gives new emitters the `Particles` that the other systems wait for."""
    pool = ParticlePool.of(world.store)
    pool.catch_up(world)
    return pool


def tick(world: World, dt: float) -> None:
    prepare(world, dt).tick(dt)


def show(drawn: DrawnTransforms, world: World, dt: float) -> None:
    prepare(world, dt).show(drawn)
