"""Scenes for the tests of physics."""

import ecsgl as eg


def spawn(world, position, *components):
    """The entity, its transform, and those of its components that are physical."""
    entity = world.spawn(transform := eg.Transform(position), *components)
    own = [one for one in components if "physics" in type(one).__module__]
    return entity, transform, *own[: 1 if isinstance(own[0] if own else 0, eg.RigidBody) else None]


def floor(world, **fields):
    return world.spawn(eg.Transform((0, -0.5, 0)), eg.Collider("box", (400, 1, 400), **fields))


def run(world, physics, seconds):
    for _ in range(round(60 * seconds)):
        physics.step(1 / 60)
    world.store.events.deliver()
