"""A failure at any allocation, upload or compile loses nothing and leaks nothing."""

import moderngl
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.core.errors import GpuMemoryError
from tests.gpu.faults import Faults
from tests.planar import noise
from tests.support import EFFORT, centre, device_of, face_on, unchecked, unlit

EVERY = range(10**9)


@pytest.fixture
def faults(monkeypatch):
    return Faults(monkeypatch)


@eg.component
class Glow:
    value: float = 0.7


class Rich:
    """A scene with some of everything, and edits that can be made and undone."""

    def __init__(self, app):
        self.app = unchecked(app)
        world, quad, places = self.app.world, eg.Mesh.quad(), iter(np.ndindex(8, 8))

        def put(*components, scale=0.8):
            row, column = next(places)
            return world.spawn(eg.Transform((column - 3.5, row - 3.5, 0), scale=scale), *components)

        def square(size=1, **arrays):
            return eg.Mesh(quad.positions * size, quad.faces, uvs=quad.uvs, **arrays)

        for number in range(40):
            put(square(1 - number / 100), eg.Texture(noise(4, 4) // 2 + number), unlit())
        self.mesh, self.texture = eg.Mesh.sphere(), eg.Texture(noise(200, 200))
        self.volume = eg.Volume(np.arange(27.0).reshape(3, 3, 3))
        self.rows, self.text = eg.Instances([(0, 0, 0)]), eg.Text("Ab", size=12)
        self.sprite, self.joint = eg.Texture(noise(6, 6)), eg.Transform()
        put(self.mesh, self.texture, eg.Material(roughness=0.5))
        put(self.volume, scale=0.25)
        put(quad, self.rows, unlit("red"), scale=0.4)
        rigged = square(joints=[[0]] * 4, weights=[[1]] * 4)
        put(rigged, eg.Skin([world.spawn(self.joint)]), unlit("lime"))
        put(quad, unlit((0, 0, 1, 0.5), alpha_mode="oit", edges="white"))
        glow = eg.Shader(uniforms={"glow": Glow.value}, fragment="color.g *= glow;")
        put(quad, Glow(), unlit(shader=glow))
        put(rigged, unlit("gold"))
        world.spawn(eg.Mesh.quad(8), eg.Transform((0, 0, -1)))
        world.spawn(eg.DirectionalLight((1, 1, -2), shadows=True, shadow_size=64))
        world.spawn(eg.Sprite(self.sprite), eg.Transform((20, 26)))
        world.spawn(self.text, eg.Hud("top_left"))
        screen = self.app.add_window((8, 8), visible=False).view
        screen.layers, screen.background = "nothing", "orange"
        face_on(screen, 1)
        screen.look_at((50, 0, 5), (50, 0, 0))
        put(quad, screen.texture, unlit())
        self.app.view.effects = [eg.ToneMap()]
        face_on(self.app.view, 8)
        self.edit(0)

    def edit(self, step):
        with self.mesh.edit("positions") as positions:
            positions[0] = (0, 0.5 + step, 0)
        with self.texture.edit() as pixels:
            pixels[50:150, 20:80] = 255 * step
        with self.volume.edit() as voxels:
            voxels[1, 1, 2] = 26 * step
        self.rows.positions = [(0, 0, 0), (0, 1, 0)][: 1 + step]
        self.sprite.pixels = noise(*((6, 6), (4, 300))[step])
        self.text.text, self.joint.x = ("Ab", "Cd")[step], step / 2

    def look(self):
        return np.dstack([self.app.window.read(), self.app.window.read("entity")])


def unload(app):
    """Leave the GPU with nothing of the scene."""
    app._display.drawing.start_afresh()


def pin_programs(app):
    """Compiles take most of the time, and have a test of their own."""
    app._display.frame.resources.cache.collect = lambda: None


def chosen(calls):
    """The last call of each kind, and more with effort: from 10 on, all of them."""
    lasts = {name: number for number, name in enumerate(calls)}.values()
    return sorted({*lasts, *range(0, len(calls), max(1, 199 // EFFORT**2))})


def survive(rich, faults, number, expected, *, raising):
    faults.arm([number], raising=raising)
    reported = False
    try:
        picture = rich.look()
    except eg.EcsglError as error:
        reported = "an injected fault" in str(error)
        picture = rich.look()
    label = f"call {number}, {faults.calls[number]}"
    assert reported == (raising and not faults.calls[number].startswith("Raw")), label
    assert np.array_equal(picture, expected), label
    for spoiled in faults.spoiled:
        assert isinstance(spoiled.mglo, moderngl.InvalidObject), label


@pytest.mark.parametrize("phase", ["loading", "editing"])
def test_after_a_failure_at_any_call_the_next_frame_is_right_and_nothing_leaks(
    make_app, faults, phase
):
    rich = Rich(app := make_app(samples=4 if phase == "editing" and EFFORT > 1 else 1))
    for step in (1, 0):
        rich.edit(step)
        rich.look()
    pin_programs(app)

    def set_up():
        faults.arm(())
        unload(app)
        if phase == "editing":
            rich.edit(0)
            rich.look()
            rich.edit(1)
        faults.arm(())

    set_up()
    expected, calls = rich.look(), faults.calls
    assert len(np.unique(expected[..., 4])) > 45
    assert "merged" in {entry.key.part for entry in app._display.frame.resources.cache}
    faults.arm(())
    unload(app)
    objects, census = device_of(app).objects, faults.census(app)
    for turn, number in enumerate(chosen(calls)):
        for raising in (False, True) if EFFORT > 1 else (turn % 3 == 0,):
            set_up()
            survive(rich, faults, number, expected, raising=raising)
    unload(app)
    assert (device_of(app).objects, faults.census(app)) == (objects, census)


def survive_compiles(scene, faults, monkeypatch):
    """Each compile fails once. The picture is right, and nothing leaks. Returns how many did."""
    app, compile, refused = scene.app, moderngl.Context.program, set()
    before, errors = faults.census(app), []

    def fail_once(gl, vertex, fragment):
        if (vertex, fragment) not in refused:
            refused.add((vertex, fragment))
            fragment += "\n#error an injected fault"  # So the driver itself refuses it.
        return compile(gl, vertex, fragment)

    monkeypatch.setattr(moderngl.Context, "program", fail_once)
    for _ in range(50):
        try:
            picture = scene.look()
            break
        except eg.EcsglError as error:
            errors.append(str(error))
    assert len(errors) == len(refused)
    assert all("an injected fault" in error for error in errors)
    monkeypatch.setattr(moderngl.Context, "program", compile)
    unload(app)
    assert (device_of(app).objects, faults.census(app)) == (0, before)
    assert np.array_equal(picture, scene.look())
    return len(refused)


def test_each_compile_may_fail(app, faults, monkeypatch):
    assert survive_compiles(Rich(app), faults, monkeypatch) > 15


def test_a_want_of_memory_frees_what_is_idle_and_tries_again(app, faults):
    idle = eg.Texture(noise(256, 256))
    entity = app.world.spawn(eg.Mesh.quad(), idle, unlit())
    face_on(app.view)
    app.step()
    app.world.add(entity, eg.Texture(np.full((1, 1), 50, np.uint8)))
    app.step()
    assert app.stats.gpu_bytes > 4 * 256 * 256
    app.world.add(entity, eg.Texture(np.full((1, 1), 99, np.uint8)))
    faults.arm([0])
    app.step()
    assert app.stats.gpu_bytes < 1000
    assert centre(app.window) == (99,) * 3


def test_a_lasting_want_of_memory_is_reported_and_loses_nothing(app, faults):
    app.world.spawn(eg.Mesh.quad(), unlit("red"))
    face_on(app.view)
    faults.arm(EVERY)
    for _ in range(2):
        with pytest.raises(GpuMemoryError, match=r"too little memory.*Show less"):
            app.step()
    assert device_of(app).objects == 0
    faults.arm(())
    assert centre(app.window) == (255, 0, 0)


def test_a_failure_in_a_view_whose_pixels_a_frame_is_waiting_for(app, faults):
    view = app.add_window((8, 8), visible=False).view
    view.layers, app.view.layers = "a", "b"
    app.world.spawn(eg.Mesh.quad(9), material := unlit(), eg.Layers("a"))
    app.world.spawn(eg.Environment(view.texture), eg.Layers("b"))
    app.world.spawn(eg.Mesh.quad(), app.view.texture, eg.Layers("c"))  # So it is drawn first.
    face_on(view)
    app.step()
    material.color = "blue"
    unload(app)
    faults.arm([0])
    assert centre(app.window) == (0, 0, 255)


def test_no_picture_depends_on_new_memory_being_clear(app, monkeypatch):
    clean = (rich := Rich(app)).look()
    pin_programs(app)
    unload(app)
    Faults(monkeypatch)
    assert np.array_equal(rich.look(), clean)
