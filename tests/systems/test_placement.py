"""Where things land in the picture: transforms, the hierarchy, points, and near and far."""

from functools import reduce

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import ecsgl as eg
from tests.support import EFFORT, assert_near, centre, decode, face_on, levels, run_python, unlit


def box_of(window, entity):
    """Left, top, right and bottom of an entity's pixels."""
    rows, columns = (window.read("entity") == entity).nonzero()
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def test_a_child_is_scaled_turned_and_moved_by_its_ancestors(app):
    face_on(app.view, height=64)
    root = app.world.spawn(top := eg.Transform((10, 0, 0), (0, 0, 90), 2))
    joint = app.world.spawn(eg.Parent(root))
    leaf = app.world.spawn(eg.Transform((5, 0, 0), scale=(4, 2, 1)), eg.Mesh.quad())
    assert box_of(app.window, leaf) == (35, 31, 39, 33)
    app.world.add(leaf, eg.Parent(joint))
    assert box_of(app.window, leaf) == (40, 18, 44, 26)
    top.y -= 20
    assert box_of(app.window, leaf) == (40, 38, 44, 46)


def test_tints_multiply_and_hiding_passes_down(app):
    face_on(app.view)
    root = app.world.spawn(tint := eg.Tint((0.5, 1, 1)))
    joint = app.world.spawn(eg.Parent(root))
    app.world.spawn(eg.Parent(joint), eg.Tint((0.5, 0.5, 1)), eg.Mesh.quad(), unlit())
    assert_near(centre(app.window), levels(decode(0.5) ** np.array([2, 1, 0])))
    tint.color = (1, 1, 1, 0.5)
    assert_near(centre(app.window), levels(decode((0.5, 0.5, 1)) / 2))
    app.world.add(root, eg.Hidden())
    assert not app.window.read("entity").any()
    app.world.remove(joint, eg.Parent)
    assert_near(centre(app.window), (127.5, 127.5, 255))


@pytest.mark.parametrize("double_sided", [False, True])
def test_a_mirrored_entity_shows_its_outside_rightly_lit(app, double_sided):
    face_on(app.view)
    app.world.spawn(eg.DirectionalLight((0, 0, -1)))
    root = app.world.spawn(outer := eg.Transform())
    material = eg.Material(double_sided=double_sided)
    app.world.spawn(inner := eg.Transform(), eg.Parent(root), eg.Mesh.cube(), material)
    for transform, scale in [(inner, (-1, 1, 1)), (outer, (1, 1, -1)), (inner, 1)]:
        transform.scale = scale
        assert centre(app.window) == (255,) * 3
        assert app.window.pick(32, 32).depth == pytest.approx(4.5)


@pytest.mark.parametrize("field", ["position", "scale"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize("color", ["red", "#ff000080"])
def test_a_nan_in_one_transform_never_blanks_the_others(app, field, bad, color):
    good = app.world.spawn(eg.Transform(), eg.Mesh.cube(), unlit(color))
    broken = app.world.spawn(eg.Transform(), eg.Mesh.cube(), unlit(color))
    child = app.world.spawn(eg.Transform((0, 0, 1)), eg.Parent(broken), eg.Mesh.cube())
    with app.world.query(eg.Transform) as (batch,):
        getattr(batch, field)[1] = bad
    assert set(np.unique(app.window.read("entity"))) == {0, good}
    setattr(app.world.get(broken, eg.Transform), field, (1, 1, 1) if field == "scale" else (0, 0))
    assert child in app.window.read("entity")


@pytest.mark.parametrize("ratio", [1, 2])
def test_points_have_their_size_in_units_their_colours_and_their_numbers(make_app, ratio):
    app = make_app(pixel_ratio=ratio)
    face_on(app.view, height=64)
    cloud = eg.Mesh([(-10, 0, 0), (10, 20, 0)], colors=[(1.0, 0, 0), (0, 0, 1.0)])
    entity = app.world.spawn(cloud, eg.Material(point_size=4))
    assert box_of(app.window, entity) == tuple(ratio * np.array([20, 10, 44, 34]))
    assert app.window.read()[12 * ratio, 42 * ratio].tolist() == [0, 0, 255, 255]
    assert (app.window.pick(22, 32).face, app.window.pick(42, 12).face) == (0, 1)


@pytest.mark.parametrize("camera", [eg.Camera(90), eg.Camera.orthographic(4)], ids=repr)
def test_nothing_behind_the_eye_is_drawn(app, camera):
    app.view.camera = camera
    app.view.look_at((0, 0, 0), (0, 0, -1))
    material = unlit(double_sided=True)
    app.world.spawn(eg.Transform((0, 0, 0.01)), eg.Mesh.quad(9), material)
    assert not app.window.read("entity").any()
    app.world.spawn(eg.Transform((0, -1, 0), (60, 0, 0)), eg.Mesh.plane(20), material)
    depth = app.window.read("depth")
    assert depth.min() > 0
    assert np.isfinite(depth[:8]).all()


def test_near_and_far_cut_where_they_are_given(app):
    app.view.look_at((0, 0, 0), (0, 0, -1))
    quads = [app.world.spawn(eg.Transform((0, 0, -z)), eg.Mesh.quad(9)) for z in (1, 2, 3)]
    app.view.camera.near = 1.5
    assert app.window.pick(32, 32).entity == quads[1]
    app.view.camera.far = 1.9
    assert app.window.pick(32, 32) is None


def check_depth_at_every_scale():
    """A sheet a thousandth of its size in front of another wins, whichever is drawn first."""
    for size, side in [(1e-3, 1), (1e-3, -1), (1e4, 1), (1e4, -1)]:
        with eg.App(headless=True, size=(64, 64), samples=1) as app:
            places = [eg.Transform((0, 0, z * side * size / 1000)) for z in (0, 1)]
            sheets = [app.world.spawn(place, eg.Mesh.quad(size)) for place in places]
            assert set(np.unique(app.window.read("entity"))) >= {0, sheets[side > 0]}
            assert (app.window.read("entity") == sheets[side < 0]).sum() < 8
    with eg.App(headless=True, size=(64, 64), samples=1) as app:  # On foot, on 10 km of ground.
        ground = app.world.spawn(eg.Mesh.plane(10_000))
        wall = app.world.spawn(eg.Transform((0, 0, -4000)), eg.Mesh.quad(3000))
        app.world.spawn(eg.Transform((0, 0, -4020)), eg.Mesh.quad(3000))
        app.view.look_at((0, 0.3, 0), (0, 0.3, -1))
        entities = app.window.read("entity")
        assert (entities[32:] == ground).all()
        assert (entities[10:32, 10:54] == wall).all()
        part = app.world.spawn(eg.Transform((0, 0.3, -0.004)), eg.Mesh.cube(0.001))
        assert app.window.pick(32, 32).entity == part
        assert app.window.pick(32, 32).depth == pytest.approx(0.0035, rel=1e-3)


def test_near_and_far_suit_a_millimetre_part_and_ten_kilometres_of_ground():
    check_depth_at_every_scale()


def test_near_and_far_suit_them_without_clip_control_too():
    code = f"""
import ecsgl as eg, tests.support, tests.systems.test_placement as tests_
assert not tests.support.device_of(eg.App(headless=True)).precise_depth
tests_.{check_depth_at_every_scale.__name__}()
"""
    result = run_python("-c", code, MESA_EXTENSION_OVERRIDE="-GL_ARB_clip_control")
    assert result.returncode == 0, result.stderr


def test_a_scene_far_from_the_origin_is_drawn_as_near_it(app):
    entity = app.world.spawn(place := eg.Transform(), eg.Mesh.cube())
    app.view.look_at((0, 0, 3))
    near = box_of(app.window, entity)
    place.position = (1e6, 1e6, 0)
    app.view.look_at((1e6, 1e6, 3), place.position)
    assert box_of(app.window, entity) == near


def local_matrix(position, axis, angle, scale):
    """By Rodrigues's formula."""
    cross = np.cross(np.eye(3), axis / np.linalg.norm(axis))
    turn = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return np.vstack([np.column_stack([turn * scale, position]), (0, 0, 0, 1)])


def test_any_history_of_a_hierarchy_gives_the_products_of_its_matrices(app):
    world, scene = app.world, app._display.frame.scene

    @settings(max_examples=10 * EFFORT, phases=[Phase.generate])
    @given(st.integers(0, 2**32))
    def check(seed):
        rng, matrices, parents = np.random.default_rng(seed), {}, {}

        def lineage(entity):
            return [*(lineage(parents[entity]) if entity in parents else ()), entity]

        def spawn(_):
            matrices[entity := world.spawn(eg.Mesh.quad())] = np.eye(4)
            adopt(entity)

        def place(entity):
            position, axis, scale = rng.uniform(-2, 2, (3, 3))
            matrices[entity] = local_matrix(position, axis, angle := rng.uniform(0, 6), scale)
            if not world.has(entity, eg.Transform):
                world.add(entity, eg.Transform())
            own = world.get(entity, eg.Transform)
            own.position, own.scale = position, scale
            own.rotation = eg.Quat.from_axis(axis, np.degrees(angle))

        def move(entity):
            if world.has(entity, eg.Transform):
                world.get(entity, eg.Transform).position = matrices[entity][:3, 3] = rng.random(3)

        def unplace(entity):
            if world.has(entity, eg.Transform):
                world.remove(entity, eg.Transform)
                matrices[entity] = np.eye(4)

        def adopt(entity):
            if entity not in lineage(parent := int(rng.choice(list(matrices)))):
                parents[entity] = parent
                world.add(entity, eg.Parent(parent))

        def disown(entity):
            if parents.pop(entity, None):
                world.remove(entity, eg.Parent)

        def despawn(entity):
            world.despawn(entity)
            for gone in [one for one in matrices if entity in lineage(one)]:
                del matrices[gone]

        edits = [spawn] * 3 + [place] * 4 + [move, adopt] * 2 + [unplace, disown, despawn]
        for edit in rng.choice(edits, 80):
            while len(matrices) < 6:
                spawn(None)
            edit(int(rng.choice(list(matrices))))
            if rng.integers(2):
                app.step(render=False)
                app._display.frame.update()
                for entity in matrices:
                    expected = reduce(np.matmul, map(matrices.get, lineage(entity)))[:3]
                    drawn = scene.matrix[scene.store.slot_of[entity]]
                    assert_near(drawn, expected, 1e-5 * (1 + abs(expected).max()))
        world.despawn(list(matrices))

    check()


def test_a_move_uploads_16_bytes_and_a_turn_48(app):
    face_on(app.view)
    app.world.spawn(transform := eg.Transform(), eg.Mesh.quad())
    app.view.camera.near, app.view.camera.far = 0.1, 100  # Else they follow what is seen.
    app.step()
    transform.x = 0.25
    app.step()
    assert app.stats.uploaded_bytes == 16
    transform.rotate_z(10)
    app.step()
    assert app.stats.uploaded_bytes == 48
