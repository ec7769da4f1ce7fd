"""The particles plugin: born in ticks, they are drawn as `Instances` wherever they have flown."""

from __future__ import annotations

from functools import partial

import numpy as np

from ecsgl.components.animation.particles import Emitter, Particles
from ecsgl.components.mesh.instances import Instances
from ecsgl.maths import linalg
from ecsgl.world.schedule import Host
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World


def plugin(app: Host) -> None:
    for_emitters = partial(app.system, when=Emitter, name="ecsgl.Emitter")
    for_particles = partial(app.system, when=Particles, name="ecsgl.Particles")
    for_emitters(prepare, stage="simulate")
    for_particles(age, stage="simulate")
    for_emitters(emit, stage="simulate")
    for_emitters(prepare, stage="pre_draw")
    for_particles(partial(show, app.transforms), stage="pre_draw")


def age(world: World, dt: float) -> None:
    for _, (own,) in world.query(Particles):
        # Those that die in this tick are kept, since the picture may be up to a tick behind.
        own.rows = own.rows.compress(own.rows["birth"] + own.rows["life"] > own.now)
        own.now, own.ticks = own.now + dt, own.ticks + 1


def emit(world: World, dt: float) -> None:
    found = [(entity, emitter) for entity, (emitter,) in world.query(Emitter)]
    slots = np.array([world.store.slot_of[entity] for entity, _ in found], np.intp)
    births = {emitter: emitter.births(dt) for emitter in dict.fromkeys(one for _, one in found)}
    for (entity, emitter), matrix in zip(found, world.transforms()[slots], strict=True):
        own = world.get(entity, Particles)
        own.align = emitter.align
        if len(ages := births[emitter]):
            rng = np.random.default_rng((emitter.seed, entity, own.ticks))
            own.rows = np.concatenate([own.rows, emitter.newborn(rng, matrix, own.now - ages)])


def prepare(world: World, dt: float) -> None:
    """Without rows, an emitter's mesh would be drawn as itself until the first tick."""
    for entity, (emitter,) in world.query(Emitter):
        own, rows = world.get(entity, Particles, None), world.get(entity, Instances, None)
        if rows is None:
            own = own or Particles(Instances([]))
            own.instances, own.shown = own.instances or Instances([]), None
            world.add(entity, own, own.instances)
        else:  # Plain esper calls are not checked.
            emitter.check_beside({Particles: own, Instances: rows})


def show(drawn: DrawnTransforms, world: World, dt: float) -> None:
    drawn.update()
    behind = drawn.behind
    for entity, (own, instances) in world.query(Particles, Instances):
        if not own.fills(instances):  # Its emitter has gone, and a program has other plans.
            continue
        matrix = drawn[[world.store.slot_of[entity]]]
        if (shown := (own.now - behind, matrix.tobytes())) != own.shown:
            with np.errstate(all="ignore"):
                instances.update(**own.at(own.now - behind, linalg.inverse(matrix)[0]))
            own.shown = shown
