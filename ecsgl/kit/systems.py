"""The built-in systems, in the order that they run."""

from functools import partial

from ecsgl.kit import cameras, motion, particles
from ecsgl.windows.display import Display
from ecsgl.world.schedule import BuiltIn


def built_in(display: Display) -> list[BuiltIn]:
    return [
        BuiltIn(motion.Velocity, motion.move, fixed=True),
        BuiltIn(motion.Lifetime, motion.age, fixed=True),
        BuiltIn(particles.Emitter, particles.prepare, fixed=True),
        BuiltIn(particles.Particles, particles.age, fixed=True),
        BuiltIn(particles.Emitter, particles.emit, fixed=True),
        BuiltIn(motion.FaceVelocity, motion.face, fixed=True),
        BuiltIn(cameras.Fly, partial(cameras.fly, display), fixed=False),
        BuiltIn(cameras.Orbit, partial(cameras.orbit, display), fixed=False),
        BuiltIn(cameras.Follow, partial(cameras.follow, display), fixed=False),
        BuiltIn(particles.Emitter, particles.prepare, fixed=False),
        BuiltIn(particles.Particles, partial(particles.show, display), fixed=False),
    ]
