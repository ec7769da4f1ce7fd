"""Failures at the GL calls of each feature. With effort: every feature, call and compile."""

import moderngl
import numpy as np
import pytest

import ecsgl as eg
from tests.gpu.test_faults import chosen, faults, pin_programs, survive, survive_compiles, unload  # noqa: F401
from tests.planar import noise
from tests.support import EFFORT, device_of, unchecked, unlit

FEATURES = {}
GAS = np.random.default_rng(0).random((4, 4, 4, 3))


def feature(function):
    """It adds to a scene, and returns a field to edit: the object, the name and two values."""
    FEATURES[function.__name__] = function
    return function


class Scene:
    """A cube before a wall, and one feature."""

    def __init__(self, app, name):
        self.app, self.world, self.view = unchecked(app), app.world, app.view
        self.spawn = app.world.spawn
        self.spawn(eg.Mesh.quad(3), eg.Transform((0, 0, -1)), eg.Texture(noise(4, 4)))
        self.place = eg.Transform(rotation=(20, 30, 0))
        self.cube = self.spawn(eg.Mesh.cube(), self.place)
        self.view.look_at((0, 0.5, 4))
        self.read = app.window.read
        self.field = FEATURES[name](self) or (self.place, "x", 0, 0.4)

    def edit(self, step):
        setattr(*self.field[:2], self.field[2 + step])

    def look(self):
        return self.read()


@feature
def glass(s):
    s.world.add(s.cube, material := eg.Material(transmission=1, roughness=0.3, thickness=0.5))
    s.spawn(eg.Mesh.quad(), eg.Transform((0.5, 0, 1)), unlit("#ff000080"))
    return material, "roughness", 0.3, 0.6


@feature
def lobes(s):
    s.world.add(s.cube, eg.Material(sheen="pink", clearcoat=1, iridescence=1, anisotropy=0.5))
    s.spawn(eg.Environment(eg.Texture(noise(8, 16))))


@feature
def occlusion(s):
    s.spawn(eg.AmbientLight())
    s.view.effects = [eg.AmbientOcclusion()]


@feature
def eye_dome_and_bloom(s):
    s.view.effects = [eg.EyeDome(), eg.Bloom(), eg.ToneMap(), eg.FXAA()]


@feature
def sky(s):
    s.spawn(sky := eg.Sky())
    return sky, "elevation", 40, 10


@feature
def lamps(s):
    for x in np.linspace(-1, 1, 12):
        s.spawn(eg.Transform((x, 0, 1)), lamp := eg.PointLight(intensity=0.2, range=2))
    return lamp, "range", 2, 3


@feature
def refine(s):
    s.spawn(eg.DirectionalLight(shadows=True, shadow_size=32), eg.AmbientLight())
    s.view.camera.aperture = 0.2
    s.read = lambda: s.app.window.read(refine=2)


@feature
def refine_while_idle(s):
    def at_rest():
        for _ in range(7):  # A failure starts it again.
            s.app.step(0)
        return s.app.window.read()

    s.spawn(eg.AmbientLight())
    s.view.refine, s.read = 2, at_rest


@feature
def lens(s):
    s.read = lambda: np.dstack([s.app.window.read(what) for what in ("color", "depth", "entity")])
    return s.view.camera, "distortion", (-0.3, 0.1, 0, 0), (0.2, 0, 0, 0)


@feature
def annotations(s):
    s.spawn(eg.Mesh.quad(0.4), eg.Instances([(0, 0, 1), (0.2, 0, 1.2)]))
    s.read = lambda: np.array([(*a.box, a.visible) for a in s.app.window.annotations()])


@feature
def flow(s):
    s.read = lambda: np.dstack([s.app.window.read(what) for what in ("flow", "normal", "radiance")])


@feature
def sensors(s):
    s.spawn(eg.DirectionalLight(shadows=True, shadow_size=32))
    cameras = s.app.add_sensors(8, size=(8, 8))
    for x, view in enumerate(cameras.views):
        view.look_at((x / 4, 0, 4))
    s.read = lambda: np.concatenate([cameras.read(), cameras.read("depth")[..., None]], -1)


@feature
def lights_2d(s):
    s.spawn(eg.Sprite(eg.Texture(noise(6, 6)), (30, 30), border=2), eg.AmbientLight2D("navy"))
    s.spawn(light := eg.Light2D("red", radius=20))
    return light, "radius", 20, 9


@feature
def tile_maps(s):
    sheet, grid = eg.Texture(noise(8, 8)), eg.TileGrid((6, 4), "isometric")
    s.spawn(eg.TileMap([[0, 1]], sheet, 4, grid=grid), eg.YSort(), eg.Transform((9, 9)))
    s.spawn(tiles := eg.TileMap([[0]], sheet, 4))
    return tiles, "indices", [[0, 1]], [[2, 3], [1, 0]]


@feature
def billboards_and_particles(s):
    s.spawn(eg.Mesh.quad(), eg.Billboard(), eg.Transform((1, 0, 1), (0, 90, 0)), unlit("red"))
    s.spawn(eg.Transform((-1, 0, 1)), eg.Emitter(200, colors=["red", "blue"], size=0.3))
    s.app.step(0.1, render=False)


@feature
def labels(s):
    s.spawn(text := eg.Text("Ab"), eg.Label(occluded=True), eg.Transform((0.5, 0, 0)))
    s.spawn(eg.Axes(), eg.Transform())
    s.spawn(eg.ColorBar(eg.Palette(range=(0, 1)), size=(30, 5)), eg.Hud("bottom"))
    return text, "text", "Ab", "Cd"


@feature
def joint_volumes(s):
    s.spawn(eg.Volume(GAS, rgb=True), eg.Transform((-1, -1, 0), scale=0.4))
    s.spawn(gas := eg.Volume(GAS[..., 0]), eg.Transform((-0.5, -0.5, 0.2), scale=0.4))
    s.spawn(eg.Volume(GAS[..., 1], rendering="isosurface"), eg.Transform(scale=0.4))
    s.spawn(eg.Mesh.quad(), eg.Transform((0, 0, 0.8)), unlit("#ff000080"))
    return gas, "voxels", GAS[..., 0], GAS[..., 2]


@feature
def spheres_and_tubes(s):
    s.spawn(dots := eg.Mesh(GAS[0, 0]), eg.Material(point_shape="sphere", world_size=0.5))
    s.spawn(
        eg.Mesh(GAS[1, 0] - 1, [(0, 1), (1, 2)]), eg.Material(line_shape="tube", world_size=0.2)
    )
    return dots, "positions", GAS[0, 0], GAS[2, 0]


@feature
def widgets(s):
    menu = s.spawn(eg.Stack(size=(0, 40), padding=2), eg.Hud())
    for widget in (button := eg.Button("Go"), eg.Slider(0.5), eg.Toggle("a")):
        s.spawn(widget, eg.Parent(menu))
    return button, "text", "Go", "Stop"


@feature
def panels(s):
    note = eg.Text("Ab")
    s.app.panel("Panel", position=(0, 0))(lambda ui: ui.text(note.text))
    return note, "text", "Ab", "Xyz"


def each(*always):
    return pytest.mark.parametrize("name", FEATURES if EFFORT > 1 else always)


@each("annotations", "panels")
@pytest.mark.parametrize("phase", ["loading", "editing"][: 1 + (EFFORT > 1)])
def test_after_a_failure_at_any_call_the_next_picture_is_right_and_nothing_leaks(
    make_app,
    faults,  # noqa: F811
    name,
    phase,
):
    scene = Scene(app := make_app(samples=4 if phase == "editing" else 1), name)
    pictures = []
    for step in (0, 1):
        scene.edit(step)
        pictures.append(scene.look())
    assert not np.array_equal(*pictures)
    pin_programs(app)

    def set_up():
        faults.arm(())
        unload(app)
        if phase == "editing":
            scene.edit(0)
            scene.look()
            scene.edit(1)
        faults.arm(())

    set_up()
    assert np.array_equal(scene.look(), pictures[1])
    calls = faults.calls
    faults.arm(())
    unload(app)
    before = device_of(app).objects, faults.census(app)
    for turn, number in enumerate(chosen(calls)):
        for raising in (False, True) if EFFORT > 1 else (turn % 3 == 0,):
            set_up()
            survive(scene, faults, number, pictures[1], raising=raising)
    unload(app)
    assert (device_of(app).objects, faults.census(app)) == before


@each("panels")
def test_each_compile_may_fail(app, faults, monkeypatch, name):  # noqa: F811
    (scene := Scene(app, name)).edit(1)
    assert survive_compiles(scene, faults, monkeypatch) > 1


def test_a_recording_drops_a_buffer_that_it_had_no_memory_for(app, faults, tmp_path):  # noqa: F811
    unchecked(app).step()
    with app.record(tmp_path / "a.gif") as recording:
        faults.arm([0])
        with pytest.raises(MemoryError):
            app.step()
        assert [type(one.mglo) for one in faults.spoiled] == [moderngl.InvalidObject]
        app.step()
    assert recording.frames == 1
