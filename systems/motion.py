"""The motion plugin: each tick moves entities, despawns the old, and turns others to face ahead."""

from __future__ import annotations

import numpy as np

from ecsgl.components.spatial.motion import FaceVelocity, Lifetime, Velocity, flight
from ecsgl.components.spatial.transform import Transform
from ecsgl.world.schedule import Host
from ecsgl.world.world import World


def plugin(app: Host) -> None:
    app.system(move, stage="simulate", when=Velocity, name="ecsgl.Velocity")
    app.system(age, stage="simulate", when=Lifetime, name="ecsgl.Lifetime")
    # After the emitters, which emit along the way that their entities faced during the tick.
    app.system(face, stage="simulate", order=1, when=FaceVelocity, name="ecsgl.FaceVelocity")


def move(world: World, dt: float) -> None:
    with world.query(Transform, Velocity) as (t, v), np.errstate(all="ignore"):
        way, v.value = flight(v.value, v.acceleration, v.drag, dt)
        t.position += way


def face(world: World, dt: float) -> None:
    with world.query(Transform, Velocity, FaceVelocity) as (t, v, facing):
        t.look_along(v.value, facing.up)


def age(world: World, dt: float) -> None:
    with world.query(Lifetime) as (life,):
        life.age += dt
        over = life.entities[life.age >= life.seconds - 1e-6 * dt]
    if len(over):
        world.despawn(over)
