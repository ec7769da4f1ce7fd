"""After an interrupt anywhere in a call, it has happened wholly or not at all."""

import numpy as np
import pytest

import ecsgl as eg
from tests.interrupts import assert_whole, entries
from tests.planar import noise
from tests.support import EFFORT, device_of, face_on, unlit

CALLS = {}


def call(function):
    """`function(stage, on)` goes to one of two states, from either."""
    CALLS[function.__name__] = function
    return function


class Stage:
    def __init__(self, app):
        self.app, self.world = app, app.world
        spawn, quad = self.world.spawn, eg.Mesh.quad()
        self.pose, self.mesh, self.material = eg.Transform((-2, 2, 0)), eg.Mesh.quad(), unlit("red")
        self.hero = spawn(self.pose, self.mesh, self.material, eg.Tint())
        self.texture, self.rows = eg.Texture(noise(4, 4)), eg.Instances([(0, 0, 0)])
        spawn(eg.Transform((0, 2, 0)), quad, self.texture, unlit())
        spawn(eg.Transform((2, 2, 0)), quad, self.rows, unlit("lime"))
        spawn(bar := eg.Rectangle(2), eg.Transform((10, -10)))
        self.bar = bar
        self.images = [eg.Texture(noise(4, 4) // n) for n in (1, 2)]
        spawn(sprite := eg.Sprite(self.images[0]), eg.Transform((-10, -10)))
        self.sprite, self.puppet = sprite, spawn(eg.Transform((2, 0, 0)), quad, unlit("gold"))
        track = eg.Track(0, "position", [0, 1], [(2, 0, 0), (2, -2, 0)])
        spawn(animator := eg.Animator([eg.Clip("drop", [track])], [self.puppet]))
        animator.play()
        animator.pause()
        self.animator = animator
        face_on(app.view, 8)

    def enrich(self):
        """More for a frame to do."""
        spawn = self.world.spawn
        self.volume = eg.Volume(np.arange(27.0).reshape(3, 3, 3))
        self.overlay = eg.Overlay(np.arange(4.0))
        self.text, self.lines = eg.Text("Ab", size=12), eg.DebugLines()
        spawn(eg.Transform((-3, -1, 0), scale=0.4), self.volume)
        spawn(eg.Transform((0, -2, 0)), eg.Mesh.quad(), eg.Overlays(self.overlay), unlit())
        spawn(self.text, eg.Hud("bottom_right"))
        spawn(eg.Mesh.quad(9), eg.Transform((0, 0, -1)))
        spawn(eg.DirectionalLight((1, 1, -2), shadows=True, shadow_size=64))
        return self

    def named(self, name):
        return [e for e, (own,) in self.world.query(eg.Name) if own.text == name]

    def look(self):
        return self.app.window.read().tobytes()


def newcomer():
    return eg.Transform(), eg.Mesh.cube(), unlit("blue"), eg.Name("new"), eg.Tint("cyan")


@call
def spawn(stage, on):
    if not on:
        stage.world.despawn(stage.named("new"))
    elif not stage.named("new"):
        stage.world.spawn(*newcomer())


@call
def spawn_batch(stage, on):
    if not on:
        stage.world.despawn(stage.named("new"))
    elif not stage.named("new"):
        places = eg.Transform.many(position=[(0, 0), (9, 0), (0, -9)])
        stage.world.spawn_batch(3, places, eg.Sprite(stage.images[1]), eg.Name("new"))


@call
def despawn(stage, on):
    if on:
        stage.world.despawn(stage.named("new"))
    elif not stage.named("new"):
        parent = eg.Parent(stage.world.spawn(*newcomer()))
        stage.world.spawn(parent, eg.Transform((8, 0, 0)), eg.Sprite(stage.images[1]))


@call
def add(stage, on):
    stage.world.add(stage.hero, eg.Transform((-2, 2 - on, 0)), unlit(("red", "blue")[on]))


@call
def remove(stage, on):
    if not on:
        stage.world.add(stage.hero, eg.Tint("grey"))
    elif stage.world.has(stage.hero, eg.Tint):
        stage.world.remove(stage.hero, eg.Tint)


@call
def write_a_handle(stage, on):
    stage.pose.x = on - 2


@call
def write_a_batch(stage, on):
    with stage.world.query(eg.Tint) as (tints,):
        tints.color = ("white", "grey")[on]


@call
def swap_a_sprites_texture(stage, on):
    stage.sprite.texture = stage.images[on]


@call
def assign_a_field(stage, on):
    stage.material.color = ("red", "blue")[on]


@call
def resize_a_box(stage, on):
    stage.bar.size = (2 + 4 * on, 2 + 4 * on)


@call
def resize_boxes(stage, on):
    with stage.world.query(eg.Rectangle) as (boxes,):
        boxes.size = 2 + 4 * on


@call
def update_a_mesh(stage, on):
    other = (eg.Mesh.quad(), eg.Mesh.sphere(segments=5))[on]
    stage.mesh.update(
        positions=other.positions, faces=other.faces, uvs=other.uvs, normals=other.normals
    )


@call
def edit_a_texture(stage, on):
    with stage.texture.edit(np.s_[:2]) as pixels:
        pixels[...] = 255 * on


@call
def update_instances(stage, on):
    stage.rows.update(positions=[(0, 0, 0), (0, -1, 0)][: 1 + on], scales=1 - on / 2)


@call
def seek(stage, on):
    stage.animator.seek(on / 2)
    stage.world.sync()


@call
def restore(stage, on):
    if not hasattr(stage, "snapshots"):
        stage.snapshots = [stage.world.snapshot()]
        stage.pose.x, stage.material.color, stage.sprite.texture = 0, "blue", stage.images[1]
        stage.world.add(stage.hero, eg.Name("hero"))
        stage.world.spawn(eg.Parent(stage.hero), eg.Transform((1, 0, 0)), stage.mesh, unlit())
        stage.animator.seek(0.5)
        stage.snapshots.append(stage.world.snapshot())
    stage.world.restore(stage.snapshots[on])


@call
def add_a_view(stage, on):
    for view in stage.app.window.views[1 + on :]:
        view.close()
    if len(stage.app.window.views) <= on:
        stage.app.window.add_view((0, 0, 0.5, 0.5))


@call
def close_a_view(stage, on):
    add_a_view(stage, not on)


@call
def add_a_window(stage, on):
    stage.material.color = ("red", "blue")[on]
    for window in stage.app.windows[1:]:
        window.close()
    stage.app.add_window((8, 8)).read()


def stops(seen, share):
    """The first entry from each line to each function: some of them, and all with effort."""
    firsts = sorted({entry: number for number, entry in list(enumerate(seen))[::-1]}.values())
    return firsts[:: max(1, len(firsts) // (share * EFFORT**2))]


def survive(stage, change, act, share):
    """Interrupt `act`, which follows `change(False)` and is to draw as `change(True)` does."""
    pictures = []
    for on in (True, False, True, False):
        change(on)
        pictures.append(stage.look())
    assert pictures[0] == pictures[2] != pictures[1] == pictures[3]
    seen = entries(act)
    for stop in stops(seen, share):
        change(False)
        assert stage.look() == pictures[1]
        where = entries(act, stop)[: stop + 1][-1]
        assert stage.look() in pictures, where
        assert_whole(stage.world)
        change(True)
        assert stage.look() == pictures[0], where


@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_is_interrupted_leaves_the_world_whole(make_app, name):
    stage = Stage(make_app(size=(32, 32)))
    survive(stage, lambda on: CALLS[name](stage, on), lambda: CALLS[name](stage, True), 8)


def assign_voxels(stage, on):
    stage.volume.voxels = np.arange(27.0 * (1 + on)).reshape(3, 3, 3, -1) % (27 - 20 * on)


def edit_values(stage, on):
    with stage.overlay.edit() as values:
        values[1] = 3 * on


def assign_text(stage, on):
    stage.text.text = ("Ab", "Cd")[on]


@pytest.mark.parametrize("edit", [assign_voxels, edit_values, assign_text])
def test_an_edit_of_data_that_is_interrupted_shows_wholly_or_not_at_all(make_app, edit):
    stage = Stage(make_app(size=(32, 32))).enrich()
    survive(stage, lambda on: edit(stage, on), lambda: edit(stage, True), 4)


@pytest.mark.parametrize("how", ["step", "read", "pick", "collect", "first"])
def test_after_an_interrupt_in_a_frame_the_next_picture_is_right(make_app, how):
    stage = Stage(app := make_app(size=(32, 32))).enrich()
    edits = [spawn, add, update_a_mesh, edit_a_texture, seek, assign_text, assign_voxels]
    draw = {
        "step": lambda: app.step(0.01),
        "read": lambda: app.window.read("depth"),
        "pick": lambda: app.window.pick(16, 16),
        "collect": app.cache.collect,
        "first": lambda: (app._display.frame.start_afresh(), app.step()),
    }[how]
    app.system(lambda world, dt: None, fixed=True)

    def change(on):
        for edit in edits:
            edit(stage, on)

    pictures = {on: (change(on), stage.look())[1] for on in (True, False)}
    change(True)
    for stop in stops(entries(draw), 10):
        change(False)
        assert stage.look() == pictures[False]
        change(True)
        where = entries(draw, stop)[: stop + 1][-1]
        assert stage.look() == pictures[True], where
        assert_whole(stage.world)
    device = device_of(app)
    app.close()
    assert device.objects == 0


def test_an_interrupt_while_the_first_picture_is_framed_leaves_the_camera_right(make_app):
    app = make_app(size=(16, 16))
    app.world.spawn(eg.Mesh.cube())
    expected = app.window.read()
    seen = entries((window := app.add_window()).read)
    window.close()
    for stop, (code, caller, _) in enumerate(seen):
        if "controller" in code.co_filename + caller.co_filename and seen.index(seen[stop]) == stop:
            entries((window := app.add_window()).read, stop)
            assert np.array_equal(window.read(), expected), code
            window.close()
