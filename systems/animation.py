"""The animation plugin: each step advances the clips of animators, and flipbooks."""

from ecsgl.components.animation.animator import Animator
from ecsgl.components.two_d.sprite import Flipbook
from ecsgl.world.schedule import Host
from ecsgl.world.world import World


def plugin(app: Host) -> None:
    # An animator that has come to rest lets the app idle, so the app asks `world.animating`.
    app.system(play, stage="animate", when=Animator, keep_awake=False, name="ecsgl.Animator")
    app.system(flip, stage="post_update", when=Flipbook, name="ecsgl.Flipbook")


def play(world: World, dt: float) -> None:
    world.animate(dt)


def flip(world: World, dt: float) -> None:
    with world.query(Flipbook) as (books,):
        books.time += dt
