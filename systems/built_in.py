"""The built-in systems, in the order that they run."""

from functools import partial

from ecsgl.components.two_d.sprite import Flipbook
from ecsgl.systems import cameras, motion, particles
from ecsgl.windows.display import Display
from ecsgl.world.schedule import BuiltIn
from ecsgl.world.world import World


def built_in(display: Display) -> list[BuiltIn]:
    return [
        BuiltIn(motion.Velocity, motion.move, "tick"),
        BuiltIn(motion.Lifetime, motion.age, "tick"),
        BuiltIn(particles.Emitter, particles.prepare, "tick"),
        BuiltIn(particles.Particles, particles.age, "tick"),
        BuiltIn(particles.Emitter, particles.emit, "tick"),
        BuiltIn(motion.FaceVelocity, motion.face, "tick"),
        BuiltIn(Flipbook, _flip, "step"),
        BuiltIn(cameras.Fly, partial(cameras.fly, display), "end"),
        BuiltIn(cameras.Orbit, partial(cameras.orbit, display), "end"),
        BuiltIn(cameras.Follow, partial(cameras.follow, display), "end"),
        BuiltIn(particles.Emitter, particles.prepare, "end"),
        BuiltIn(particles.Particles, partial(particles.show, display), "end"),
    ]


def _flip(world: World, dt: float) -> None:
    with world.query(Flipbook) as (books,):
        books.time += dt
