"""Sensors, the labels and normals that they read, and OpenCV's matrices."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import assert_near, device_of, face_on, unlit

OUTPUTS = ("color", "depth", "entity", "label", "normal")
SIZE = WIDTH, HEIGHT = 61, 45
K = np.array([(70, 0, 24.25), (0, 55, 26.5), (0, 0, 1)])


def pose(vector, shift):
    """OpenCV's [R | t], from a rotation vector by Rodrigues' formula."""
    angle = np.linalg.norm(vector)
    cross = np.cross(np.eye(3), np.divide(vector, angle))
    matrix = np.eye(4)
    matrix[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    matrix[:3, 3] = shift
    return matrix


POSE = pose((2.5, 0.4, -0.7), (0.2, -0.1, 3))


def unproject(depth, intrinsics, extrinsics):
    """The point of the world behind each pixel that is not empty."""
    v, u = np.nonzero(np.isfinite(depth))
    seen = np.linalg.solve(intrinsics, [u, v, np.ones_like(u)]) * depth[v, u]
    return (seen.T - extrinsics[:3, 3]) @ extrinsics[:3, :3]


def still_life(world):
    world.spawn(eg.Transform((0, -0.5, 0)), eg.Mesh.plane(5), eg.ClassLabel(1))
    world.spawn(eg.Transform((-0.8, 0, 0)), eg.Mesh.sphere(), eg.Material("red"), eg.ClassLabel(2))
    world.spawn(eg.Transform((0.7, 0, 0), (0, 30, 0)), eg.Mesh.cube(), eg.Material("gold"))
    world.spawn(eg.Transform((0, 0, 1), scale=0.5), eg.Mesh.cube(), eg.Material(("blue", 0.5)))
    world.spawn(eg.DirectionalLight((-1, -2, -1), shadows=True))


def aim(view, index):
    lenses = eg.Camera(50), eg.Camera.orthographic(3), eg.Camera.from_intrinsics(K)
    view.camera = lenses[index % 3]
    view.look_at((4 * np.sin(index + 0.3), 2, 4 * np.cos(index + 0.3)))


@pytest.mark.parametrize("samples", [1, 4])
def test_each_sensor_reads_what_a_window_with_its_camera_reads(make_app, samples):
    app = make_app(size=SIZE, samples=samples, background="navy")
    still_life(app.world)
    sensors = app.add_sensors(7, size=SIZE)
    for index, view in enumerate(sensors.views):
        aim(view, index)
    stacks = {what: sensors.read(what) for what in OUTPUTS}
    assert np.unique(stacks["label"]).tolist() == [0, 1, 2]
    unlike = np.zeros((7, HEIGHT, WIDTH), bool)
    for index in range(7):
        aim(app.view, index)
        for what, stack in stacks.items():
            alone = app.window.read(what)
            assert (stack.shape, stack.dtype) == ((7, *alone.shape), alone.dtype)
            alike = np.isclose(stack[index], alone, rtol=0, atol=1 if what == "color" else 2e-3)
            unlike[index] |= ~alike.reshape(HEIGHT, WIDTH, -1).all(axis=2)
    assert unlike.sum() <= 2  # Of 19,215. A vertex rounds to the subpixel grid by its tile's place.


@pytest.mark.parametrize("samples", [1, 4])
def test_depth_unprojected_with_the_cameras_matrices_lands_on_the_surface(make_app, samples):
    app = make_app(samples=samples)
    app.world.spawn(eg.Mesh.cube(), eg.Transform((0.1, 0.2, 0.3)), unlit())
    calibrated, plain = (sensors := app.add_sensors(2, size=SIZE)).views
    calibrated.intrinsics, calibrated.extrinsics = K, POSE
    plain.look_at((-2, 1.5, 2))
    for view, depth, normals in zip(
        sensors.views, sensors.read("depth"), sensors.read("normal"), strict=True
    ):
        points = unproject(depth, view.intrinsics, view.extrinsics) - (0.1, 0.2, 0.3)
        normals, empty = normals[np.isfinite(depth)], normals[np.isinf(depth)]
        assert len(points) > 300
        assert_near(abs(points).max(axis=1), 0.5, 1e-3)  # Half a pixel off would be 0.02.
        assert_near((points * normals).sum(axis=1), 0.5, 1e-3)
        assert not empty.any()


def test_opencv_matrices_round_trip_and_agree_with_a_pinhole(make_app):
    app = make_app(size=SIZE)
    view = app.view
    view.intrinsics, view.extrinsics = K, POSE[:3]
    assert_near(view.intrinsics, K, 1e-9)
    assert_near(view.extrinsics, POSE, 1e-6)
    for u, v, z in [(0, 0, 2), (60, 44, 5), (13, 31, 3)]:
        point = np.linalg.solve(POSE, [*np.linalg.solve(K, (u * z, v * z, z)), 1])[:3]
        speck = app.world.spawn(eg.Transform(point, scale=z / 400), eg.Mesh.cube(), unlit())
        assert np.argwhere(app.window.read("entity") == speck).tolist() == [[v, u]]
        assert_near(view.project(point), (u + 0.5, v + 0.5), 1e-4)


def test_a_plain_camera_gives_the_matrices_of_the_textbook(make_app):
    view = make_app().add_sensors(3, size=(80, 60)).views[2]
    view.camera = eg.Camera(90)
    view.look_at((1, 2, 5), (1, 2, 0))
    assert_near(view.intrinsics, [(30, 0, 39.5), (0, 30, 29.5), (0, 0, 1)], 1e-9)
    assert_near(view.extrinsics[:3], [(1, 0, 0, -1), (0, -1, 0, 2), (0, 0, -1, 5)], 1e-6)


def test_a_calibration_scales_from_its_size_and_ends_with_a_new_fov():
    camera = eg.Camera.from_intrinsics([(500, 0, 299.5), (0, 400, 239.5), (0, 0, 1)], (640, 480))
    assert_near(camera.intrinsics((64, 48)), [(50, 0, 29.5), (0, 40, 23.5), (0, 0, 1)], 1e-9)
    assert (pickle.loads(pickle.dumps(camera)).intrinsics(SIZE) == camera.intrinsics(SIZE)).all()
    camera.fov = 90
    assert_near(camera.intrinsics((64, 48)), [(24, 0, 31.5), (0, 24, 23.5), (0, 0, 1)], 1e-9)


def test_a_camera_rides_on_an_entity(app):
    world, sensors = app.world, app.add_sensors(2, size=(9, 9))
    north, west = (world.spawn(eg.Transform(p), eg.Mesh.cube()) for p in [(0, 1, -5), (-8, 1, 0)])
    robot = world.spawn(body := eg.Transform())
    for view in sensors.views:
        view.look_at((0, 1, 0), (0, 1, -1))
    world.add(sensors.views[0].entity, eg.Parent(robot))
    assert sensors.read("entity")[:, 4, 4].tolist() == [north, north]
    body.rotate_y(90)
    body.x = -1
    assert sensors.read("entity")[:, 4, 4].tolist() == [west, north]
    assert_near(sensors.read("depth")[:, 4, 4], (6.5, 4.5), 1e-4)
    assert_near(np.linalg.inv(sensors.views[0].extrinsics)[:3, 3], (-1, 1, 0), 1e-6)
    world.despawn(robot)  # The view outlives what it rode on.
    assert sensors.read("entity")[:, 4, 4].tolist() == [north, north]


@pytest.mark.parametrize(
    "place",
    [
        lambda app, view: setattr(view, "extrinsics", np.diag([1, -1, -1, 1])),
        lambda app, view: view.look_at((0, 0, 0), (0, 0, -1)),
        lambda app, view: app.world.add(view.entity, eg.Parent(app.world.spawn(eg.Transform()))),
    ],
    ids=["extrinsics", "look_at", "parent"],
)
def test_a_camera_placed_at_the_origin_stays_there(app, place):
    app.world.spawn(eg.Transform((0, 0, -7)), eg.Mesh.cube())
    sensors = app.add_sensors(1, size=(9, 9))
    place(app, sensors.views[0])
    assert_near(sensors.read("depth")[0, 4, 4], 6.5, 1e-4)


def test_hundreds_of_environments_share_one_place_and_only_those_that_change_are_drawn(app):
    sensors, world = app.add_sensors(300, size=(8, 8)), app.world
    wall = world.spawn(eg.Transform((0, 0, -3), scale=9), eg.Mesh.quad(), unlit("gray"))
    colors = np.random.default_rng(0).integers(0, 256, (300, 3), np.uint8)
    rooms, cards = [], []
    for index, view in enumerate(sensors.views):
        rooms.append(world.spawn(eg.Transform(), eg.Layers(f"room {index}"), eg.ClassLabel(index)))
        cards.append(world.spawn(eg.Parent(rooms[-1]), eg.Mesh.quad(), unlit(colors[index])))
        view.layers = f"room {index}"
        face_on(view)
    assert (sensors.read()[:, 4, 4, :3] == colors).all()
    assert sensors.read("label")[:, 4, 4].tolist() == list(range(300))
    assert sensors.read("entity")[:, 4, 4].tolist() == cards
    assert (sensors.read("entity")[:, 0, 0] == wall).all()

    world.get(rooms[7], eg.Transform).z = 1
    app.step(render=False)
    assert_near(sensors.read("depth")[6:9, 4, 4], (5, 4, 5), 1e-4)
    assert app.stats.drawn <= 2
    assert 0 < app.stats.draw_calls <= 2


def test_a_light_in_a_layer_lights_only_that_environment(app):
    sensors = app.add_sensors(2, size=(8, 8))
    app.world.spawn(eg.Mesh.quad(), eg.Material("white"))
    for view, name in zip(sensors.views, ("red", "blue"), strict=True):
        app.world.spawn(eg.DirectionalLight((0, 0, -1), name), eg.Layers(name))
        view.layers = name
        face_on(view)
    assert_near(sensors.read()[:, 4, 4, :3], [(255, 0, 0), (0, 0, 255)])


def test_tiles_in_several_columns_keep_their_order(app):
    height = device_of(app).max_size // 3
    sensors = app.add_sensors(5, size=(2, height))
    for index, view in enumerate(sensors.views):
        view.background = np.array((50 * index, 0, 0), np.uint8)
    reds = sensors.read()[..., 0]
    assert reds.shape == (len(sensors), height, 2)
    assert (reds.T == [0, 50, 100, 150, 200]).all()


def test_sensors_are_drawn_when_read_and_give_fresh_arrays(app):
    app.world.spawn(eg.Mesh.cube(), paint := unlit("red"))
    sensors = app.add_sensors(4, size=(8, 8))
    app.step()
    assert (app.stats.draw_calls, len(app.windows)) == (1, 1)
    first = sensors.read()
    sensors.read()[:] = 0
    assert app.stats.draw_calls == 5
    paint.color = "blue"
    assert (sensors.read()[:, 4, 4] == (0, 0, 255, 255)).all()
    assert (first[:, 4, 4] == (255, 0, 0, 255)).all()


def test_a_label_passes_down_and_an_edit_of_it_draws_nothing(app):
    world = app.world
    face_on(app.view)
    root = world.spawn(label := eg.ClassLabel(-3))
    limb = world.spawn(eg.Parent(root))
    leaf = world.spawn(eg.Parent(limb), eg.Mesh.quad())
    assert app.window.read("label")[[32, 0], 32].tolist() == [-3, 0]
    app.step(render=False)
    label.value = 2**31 - 1
    assert app.window.read("label")[32, 32] == 2**31 - 1
    assert app.stats.draw_calls == 0
    world.add(limb, eg.ClassLabel(5))
    assert app.window.read("label")[32, 32] == 5
    world.remove(limb, eg.ClassLabel)
    world.remove(root, eg.ClassLabel)
    assert app.window.read("label")[32, 32] == 0
    world.add(leaf, eg.ClassLabel(9))
    world.despawn(root)
    world.spawn_batch(3, eg.Mesh.quad())  # In the same slots.
    assert not app.window.read("label").any()


def test_an_entity_spawned_long_after_the_last_label_has_none(app):
    face_on(app.view)
    app.world.spawn(eg.ClassLabel(4))
    app.world.spawn_batch(5000, eg.Transform())
    app.world.spawn(eg.Mesh.quad())
    assert app.window.read("entity").any()
    assert not app.window.read("label").any()


@pytest.mark.parametrize("material", [unlit(), eg.Material()], ids=["unlit", "lit"])
def test_normals_are_those_of_the_stretched_surface_in_the_world(app, material):
    face_on(app.view)
    app.world.spawn(eg.Transform(scale=(2, 1, 1)), eg.Mesh.sphere(), material)
    normals = app.window.read("normal")
    for row, column in [(32, 32), (24, 48), (40, 14)]:
        x, y = (column + 0.5) / 32 - 1, 1 - (row + 0.5) / 32
        gradient = np.array((x / 4, y, np.sqrt(0.25 - x * x / 4 - y * y)))
        assert_near(normals[row, column], gradient / np.linalg.norm(gradient), 0.02)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "count of sensors", lambda app: app.add_sensors(0)),
        (ValueError, "4,?096", lambda app: app.add_sensors(5000)),
        (TypeError, "count of sensors", lambda app: app.add_sensors("2")),
        (ValueError, "height", lambda app: app.add_sensors(2, size=(8, 0))),
        (ValueError, "size", lambda app: app.add_sensors(2, size=8)),
        (ValueError, "4,096 sensors of 640x480.*fewer", lambda a: a.add_sensors(4096, (640, 480))),
        (ValueError, "2 sensors of 8x99999.*smaller", lambda app: app.add_sensors(2, (8, 99999))),
        (ValueError, "'normal'", lambda app: app.add_sensors(1).read("normals")),
        (ValueError, "fx, 0, cx", lambda app: eg.Camera.from_intrinsics(K.T)),
        (ValueError, "K", lambda app: eg.Camera.from_intrinsics(np.eye(4))),
        (ValueError, "K", lambda app: eg.Camera.from_intrinsics(K * np.nan)),
        (ValueError, "size", lambda app: eg.Camera.from_intrinsics(K, (640, 0))),
        (ValueError, "size", lambda app: eg.Camera().intrinsics((640, 0))),
        (ValueError, "perspective", lambda app: eg.Camera.orthographic(2).intrinsics(SIZE)),
        (ValueError, "rotation", lambda app: setattr(app.view, "extrinsics", 2 * POSE)),
        (ValueError, "rotation", lambda app: setattr(app.view, "extrinsics", POSE * (1, 1, -1, 1))),
        (ValueError, "3x4", lambda app: setattr(app.view, "extrinsics", np.eye(3))),
        (ValueError, "transpose", lambda app: setattr(app.view, "extrinsics", POSE.T)),
        (TypeError, "ClassLabel", lambda app: eg.ClassLabel("cat")),
        (ValueError, "ClassLabel", lambda app: eg.ClassLabel(2**40)),
        (ValueError, "ClassLabel", lambda app: eg.ClassLabel.many(value=[1, -(2**40)])),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing_behind(app, error, words, call):
    with refused(error, words):
        call(app)
    assert app.view.transform.scale == (1, 1, 1)
    assert app.window.read().shape == (64, 64, 4)


def test_a_sensor_keeps_its_tile(app):
    sensors = app.add_sensors(2, size=(8, 8))
    sensors.views[1].viewport = (0, 0, 1, 1)
    with refused(RuntimeError, r"views\[1\].*viewport"):
        sensors.read()


def test_closed_sensors_say_so_and_free_their_views(app):
    sensors = app.add_sensors(3)
    sensors.read()
    sensors.close()
    sensors.close()
    assert len(list(app.world.query(eg.Camera))) == 1
    with refused(RuntimeError, "sensors were closed.*add_sensors"):
        sensors.read()


@pytest.mark.parametrize("what", OUTPUTS)
def test_another_thread_is_refused_whether_or_not_the_picture_is_stale(app, what):
    app.world.spawn(eg.Mesh.cube(), eg.ClassLabel(1), unlit())
    sensors = app.add_sensors(2, size=(8, 8))
    with ThreadPoolExecutor(1) as pool:
        for _ in ("stale", "current"):
            with refused(RuntimeError, "thread that made it.*render_map"):
                pool.submit(sensors.read, what).result(10)
            assert (sensors.read(what)[:, 4, 4] != sensors.read(what)[:, 0, 0]).any()
        with refused(RuntimeError, "thread that made it"):
            pool.submit(app.add_sensors, 2).result(10)
    assert len(list(app.world.query(eg.Camera))) == 3
