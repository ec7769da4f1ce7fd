"""MujocoScene, against MuJoCo's own rays and values worked out by hand."""

import runpy
import sys

import mujoco
import numpy as np
import pytest

import ecsgl as eg
from tests.scaling.counting import assert_flat
from tests.support import ROOT, assert_near, levels, run_python, unchecked

EXAMPLE = str(ROOT / "examples" / "robots.py")
SHAPES = [
    'type="sphere" size=".4"',
    'type="capsule" size=".25 .3"',
    'type="ellipsoid" size=".4 .2 .3"',
    'type="cylinder" size=".3 .3"',
    'type="box" size=".3 .2 .4"',
    'type="mesh" mesh="m"',
    'type="hfield" hfield="h"',
    'size=".4" group="3"',
    'size=".4" rgba="1 1 1 0"',
]
ASSETS = """<mesh name="m" vertex="0 0 0 .6 0 0 0 .5 0 0 0 .7"/>
    <hfield name="h" nrow="3" ncol="4" size=".4 .3 .3 .1" elevation="0 1 0 .5 0 1 1 .2 0 1 0 1"/>"""
LENS = 'resolution="64 48" sensorsize=".4 .3" focal=".35 .3" principal=".03 .02"'
FLAT = '<visual><headlight ambient="1 1 1" diffuse="0 0 0"/></visual>'
ABOVE = '<camera name="above" pos="0 0 3"/>'


def compiled(body, assets="", head=""):
    text = f"<mujoco>{head}<asset>{assets}</asset><worldbody>{body}</worldbody></mujoco>"
    return mujoco.MjModel.from_xml_string(text)


def states(model, count):
    made, rng = [mujoco.MjData(model) for _ in range(count)], np.random.default_rng(0)
    for data in made:
        data.qpos += rng.uniform(-0.4, 0.4, model.nq)
        mujoco.mj_forward(model, data)
    return made


def cast(model, data, origins, rays):
    """Distances, geoms, and the cosines at which they are met."""
    found, geom, normal = [], np.zeros(1, np.int32), np.zeros(3)
    groups = np.array([1, 1, 1, 0, 0, 0], np.uint8)
    for origin, ray in zip(*np.broadcast_arrays(origins, rays), strict=True):
        far = mujoco.mj_ray(model, data, origin, ray, groups, True, -1, geom, normal)
        found.append((far, geom[0], abs(normal @ ray) / np.linalg.norm(ray)))
    return np.array(found).T


@pytest.mark.parametrize("lens", ['fovy="50"', 'projection="orthographic" fovy="4"', LENS])
def test_depth_and_labels_agree_with_mujocos_rays(app, lens):
    bodies = "".join(
        f'<body pos="{k % 3 - 1} {k // 3 - 1} .8" euler="20 {10 * k} 30"><joint axis="0 1 1"/>'
        f"<geom {shape}/></body>"
        for k, shape in enumerate(SHAPES)
    )
    rig = f'<camera name="eye" pos="0 -2 4" euler="30 0 0" {lens}/><geom size=".01" group="3"/>'
    floor = '<geom type="plane" size="0 0 1"/>'
    model = compiled(f'{floor}{bodies}<body><joint type="slide"/>{rig}</body>', ASSETS)
    scene, datas = eg.MujocoScene(app, model, 8), states(model, 8)
    sensors = scene.add_sensors("eye", size=(64, 48))
    scene.update(datas)
    depths, labels = sensors.read("depth"), sensors.read("label")
    for env in (0, 7):
        data, view = datas[env], mujoco.MjvScene(model, 100)
        camera = mujoco.MjvCamera()
        camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, 0, view)
        gl = view.camera[0]
        v, u = (np.indices((48, 64)).reshape(2, -1) + 0.5) / [[48], [64]]
        height = gl.frustum_top - gl.frustum_bottom
        x = gl.frustum_center + (2 * u - 1) * (gl.frustum_width or height * 2 / 3)
        right, up, back = data.cam_xmat.reshape(3, 3).T
        across = np.outer(x, right) + np.outer(gl.frustum_top - v * height, up)
        ways = (across, -back) if gl.orthographic else (0, across / gl.frustum_near - back)
        far, geoms, cosines = cast(model, data, data.cam_xpos + ways[0], ways[1])
        same = labels[env].ravel() - 1 == geoms
        assert same.mean() > 0.99
        assert set(geoms[same]) == set(range(8))
        off, curved = abs(depths[env].ravel() - far), np.isin(geoms, range(1, 5))
        assert np.quantile(off[same & ~curved], 0.999) < 1e-4
        assert np.quantile((off * cosines)[same & curved], 0.98) < 0.013 * 0.4


def test_each_environment_has_its_own_colours_textures_and_lights(app):
    paint = """<texture name="t" type="cube" builtin="flat" width="4" rgb1="0 1 1" rgb2="0 1 1"/>
        <material name="m" texture="t" rgba="1 1 0 1"/>"""
    body = f'{ABOVE}<light directional="true" diffuse="0 0 0"/>'
    model = compiled(body + '<geom name="a" type="box" size="1 1 1" material="m"/>', paint, FLAT)
    scene, shades = eg.MujocoScene(app, model, 8), np.linspace(0.1, 1, 8)
    sensors = scene.add_sensors("above", size=(4, 4))

    def seen():
        return sensors.read()[:, 2, 2, :3]

    assert_near(seen(), [(0, 255, 0)] * 8)
    scene.set_colors(np.outer(shades, (1, 1, 1)), "a")
    assert_near(seen(), np.outer(shades, (0, 255, 255)))
    scene.set_colors(np.ones((8, 1, 3)))
    scene.set_textures([eg.Texture([[(shade, 0, 0)]]) for shade in shades], [0])
    assert_near(seen(), np.outer(shades, (255, 0, 0)))
    scene.set_textures(None)
    for sun, (_, ambient), shade in zip(scene.lights[:, 0], scene.headlights, shades, strict=True):
        sun.color, sun.direction, ambient.intensity = "white", (np.sqrt(1 - shade**2), 0, -shade), 0
    scene.update(states(model, 1)[0])
    assert_near(seen()[:, 1], levels(shades))


def test_textures_lie_as_in_mujoco_and_the_sky_is_above(app):
    paint = """<texture name="t" type="2d" builtin="flat" width="32" height="32"/>
        <texture type="skybox" builtin="gradient" width="8" rgb1="0 0 1" rgb2="1 0 0"/>
        <material name="m" texture="t"/>"""
    cameras = f'{ABOVE}<camera name="zenith" pos="0 0 1" euler="180 0 0"/>'
    model = compiled(f'{cameras}<geom type="plane" size="1 1 1" material="m"/>', paint, FLAT)
    image = model.tex_data[: 32 * 32 * 3].reshape(32, 32, 3)
    image[:], image[:16, :16] = 0, (0, 255, 0)
    scene = eg.MujocoScene(app, model)
    scene.look_through("above")
    assert app.window.read()[[20, 20, 44], [20, 44, 20], 1].tolist() == [255, 0, 0]
    scene.look_through("zenith")
    assert_near(app.window.read()[32, 32, :3], (0, 0, 255), 12)


@pytest.mark.parametrize(
    ("shape", "low", "high"),
    [
        ('type="sphere" size="3"', (0, 0), (6, 6)),
        ('type="cylinder" size="3 5"', (0, 0), (6, 6)),
        ('type="plane" size="3 5 1"', (0, 0), (6, 10)),
        ('type="hfield" hfield="h"', (0.1, 0.2), (0.9, 0.8)),  # Around the texture's middle.
    ],
)
def test_a_uniform_texture_repeats_as_in_mujoco(app, shape, low, high):
    paint = """<texture name="t" type="2d" builtin="flat" width="4" height="4"/>
        <material name="u" texture="t" texuniform="true" texrepeat="2 2"/>"""
    scene = eg.MujocoScene(app, compiled(f'<geom {shape} material="u"/>', ASSETS + paint))
    uvs = app.world.get(scene.geoms[0, 0], eg.Mesh).uvs
    assert_near([uvs.min(axis=0), uvs.max(axis=0)], [low, high], 0.1)


def test_the_free_camera_has_the_models_lens(app):
    eg.MujocoScene(app, compiled('<geom size="1"/>', head='<visual><global fovy="20"/></visual>'))
    assert app.view.camera.fov == 20


def test_a_spot_light_rides_on_its_body_and_casts_shadows(app):
    dark = '<visual><headlight active="0"/></visual>'
    lamp = '<light diffuse="1 1 1" exponent="0" cutoff="20"/><geom size=".05" pos="0 0 -1"/>'
    floor = '<geom type="plane" size="9 9 1" rgba="1 1 1 1"/>'
    arm = f'<body pos="0 0 2"><joint type="slide" axis="1 0 0"/>{lamp}</body>'
    scene = eg.MujocoScene(app, model := compiled(ABOVE + floor + arm, head=dark))
    (data := mujoco.MjData(model)).qpos = 0.7
    mujoco.mj_forward(model, data)
    scene.update(data)
    scene.look_through("above")
    assert_near(app.window.read()[32, [20, 40, 50], 0], (0, 253, 0), 2)


def test_a_urdf_file_is_shown_and_can_be_closed(app, tmp_path):
    box = '<collision><geometry><box size="1 2 3"/></geometry></collision>'
    (file := tmp_path / "a.urdf").write_text(f'<robot name="a"><link name="b">{box}</link></robot>')
    scene = eg.MujocoScene(app, file, 2)
    assert app.window.pick(32, 32).entity == scene.geoms[0, 0]
    app.world.despawn(scene.geoms[0])
    scene.update(states(scene.model, 2))
    scene.close()
    assert (list(app.world), app.view.layers) == ([], None)


def test_a_frame_runs_no_python_for_each_environment(make_app):
    sky = '<texture type="skybox" builtin="gradient" width="4"/>'
    ball = f'<body><joint type="slide"/><geom size=".5"/>{ABOVE}</body>'
    model = compiled(f'<light directional="true"/>{ball}', sky)

    def environments(app, count):
        scene, datas = eg.MujocoScene(app, model, count), states(model, count)
        sensors = scene.add_sensors(0, size=(4, 4))
        return lambda number: (scene.update(datas[:: (-1) ** number]), sensors.read())

    assert_flat(make_app, environments, few=10)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda app, s: eg.MujocoScene(app, 3), "MjModel"),
        (lambda app, s: eg.MujocoScene(app, "none.xml"), "cannot read"),
        (lambda app, s: eg.MujocoScene(app, s.model, 0), "count"),
        (lambda app, s: s.update(states(s.model, 3)), "2 environments"),
        (lambda app, s: s.update(mujoco.MjData(s.model)), "mj_forward"),
        (lambda app, s: s.update(states(compiled('<geom size="1"/>' * 2), 2)), "scene.model"),
        (lambda app, s: s.update(None), "MjData"),
        (lambda app, s: s.add_sensors("abov"), "above"),
        (lambda app, s: s.set_colors(np.ones((3, 3))), "not 3 colours"),
        (lambda app, s: s.set_colors("red", "leg"), "no geom 'leg'"),
        (lambda app, s: s.set_textures([None]), "1 textures"),
        (lambda app, s: (s.close(), s.add_sensors()), "closed"),
    ],
)
def test_mistakes_are_named(app, use, message):
    scene = eg.MujocoScene(app, compiled(f'{ABOVE}<geom size="1"/>'), 2)
    with pytest.raises(eg.EcsglError, match=message):
        use(app, scene)


def test_the_example_shows_ants_that_all_differ(make_app):
    unchecked(app := make_app(size=(48, 36), up="z"))
    runpy.run_path(EXAMPLE)["build"](app, side=3, size=(16, 12))
    app.step()
    assert len(np.unique(app.window.read()[5::12, 8::16].reshape(9, 4), axis=0)) == 9


def test_the_example_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(SystemExit, match="pip install"):
        runpy.run_path(EXAMPLE)


def test_a_window_may_have_no_view(app):
    app.add_window((8, 8)).view.close()
    assert eg.MujocoScene(app, compiled('<geom size="1"/>'), 2).layers[0] in app.view.layers.names


def test_a_geom_glows_in_the_colour_that_it_has_now(app):
    dark, led = '<visual><headlight active="0"/></visual>', '<material name="led" emission="1"/>'
    model = compiled(f'<geom size="1" material="led" rgba=".5 0 0 1"/>{ABOVE}', led, dark)
    sensors = (scene := eg.MujocoScene(app, model)).add_sensors("above", (8, 8))
    assert_near(sensors.read()[0, 4, 4, :3], (128, 0, 0))
    scene.set_colors((0, 1, 0))
    assert_near(sensors.read()[0, 4, 4, :3], (0, 255, 0))


def test_lights_and_cameras_follow_an_update_after_a_restore(app):
    body = f'<joint type="slide" axis="1 0 0"/><geom size=".1"/><light pos="0 0 1"/>{ABOVE}'
    scene = eg.MujocoScene(app, model := compiled(f"<body>{body}</body>"))
    sensors, start, (data,) = (
        scene.add_sensors("above", (8, 8)),
        app.world.snapshot(),
        states(model, 1),
    )
    for _ in range(2):
        scene.update(data)
        lamp = next(e for e in app.world if scene.lights[0, 0] in app.world.components(e))
        assert app.world.matrix(lamp)[0, 3] == pytest.approx(data.qpos[0])
        app.world.restore(start)
    scene.look_through("above")
    assert sensors.poses[0, 0, 3] == 0


def test_a_state_with_nan_is_refused_whole(app):
    scene = eg.MujocoScene(app, model := compiled('<body><freejoint/><geom size="1"/></body>'), 2)
    good, bad = states(model, 2)
    bad.geom_xpos[:] = np.nan
    with pytest.raises(eg.EcsglError, match="environment 1 has poses that are not finite"):
        scene.update([good, bad])
    assert not app.world.matrix(scene.geoms[0, 0])[:3, 3].any()


def test_a_saved_scene_opens_in_another_process_and_a_new_one_keeps_apart(app, tmp_path):
    eg.MujocoScene(app, compiled('<geom size="1"/><light/>'))
    app.world.save(tmp_path / "robot")
    code = f"""
import mujoco, ecsgl as eg
app = eg.App(eg.World.load({str(tmp_path / "robot")!r}), headless=True, size=(8, 8))
print(eg.MujocoScene(app, mujoco.MjModel.from_xml_string("<mujoco/>")).layers[0])
"""
    assert run_python("-c", code).stdout.strip() == "mujoco 2.0"


def test_depth_is_as_true_among_many_environments(make_app):
    app = make_app(up="z")
    camera = '<camera name="low" pos="0 0 .5" xyaxes="0 -1 0 .3 0 1" fovy="70"/>'
    model = compiled(f'<geom type="plane" size="5 5 1"/>{camera}')
    depths = eg.MujocoScene(app, model, 256).add_sensors("low", (64, 64)).read("depth")
    down = (np.arange(64) - 31.5) / 32 * np.tan(np.radians(35))
    true = 0.5 * np.hypot(1, 0.3) / (down + 0.3)
    near = (true > 0) & (true < 2)
    assert abs(depths[:, near] - true[near, None]).max() < 1e-4
