"""Poses as matrices, against scipy's rotations."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import ecsgl as eg


def poses(count, scale=1):
    turns = Rotation.random(count, rng=0).as_matrix()
    turns[:3] = 2 * np.eye(3)[:, None] * np.eye(3)[..., None] - np.eye(3)  # Half turns.
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = turns * scale, np.arange(3 * count).reshape(-1, 3)
    return matrices


@pytest.mark.parametrize("scale", [1, (2, 3, 4), (1, -2, 1), (1, 0, 2), 0])
@pytest.mark.parametrize("count", [3, 20])
def test_a_matrix_comes_back_alone_and_in_bulk(world, count, scale):
    matrices = poses(count, np.array(scale))
    assert np.allclose([eg.Transform(matrix=one).matrix for one in matrices], matrices)
    entities = world.spawn_batch(count, eg.Transform.many(matrix=matrices))
    assert np.allclose([world.matrix(entity) for entity in entities], matrices)
    with world.query(eg.Transform) as (transforms,):
        transforms.matrix = matrices[::-1]
        assert np.allclose(transforms.matrix, matrices[::-1])
        transforms.matrix = matrices[1]
        assert np.allclose(transforms.matrix, matrices[1])


def test_a_rotation_is_a_matrix_unless_it_is_three_rows_of_angles(world):
    turns = poses(5)[2:, :3, :3]
    assert np.allclose(eg.Transform(rotation=turns[1]).right, turns[1, :, 0])
    world.spawn_batch(3, eg.Transform.many(rotation=turns))
    with world.query(eg.Transform) as (transforms,):
        assert np.allclose(transforms.matrix[:, :3, :3], turns)
        transforms.rotation = turns[2]
        assert np.allclose(transforms.matrix[:, :3, :3], turns[2])
        transforms.rotation = 180 * np.eye(3)
        assert np.allclose(transforms.matrix[:, :3, :3], poses(3)[:, :3, :3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"matrix": poses(3)[1].T}, "transpose"),
        ({"matrix": np.triu(np.ones((4, 4)))}, "shears"),
        ({"matrix": np.eye(3)}, "goes in `rotation`"),
        ({"matrix": np.full((4, 4), np.nan)}, "finite"),
        ({"matrix": poses(3)}, "one matrix"),
        ({"matrix": np.eye(4), "scale": 2}, "alone"),
        ({"rotation": -np.eye(3)}, "mirror"),
    ],
)
def test_what_is_no_pose_is_refused(arguments, message):
    with pytest.raises(eg.EcsglError, match=message):
        eg.Transform(**arguments)


def test_sensors_poses_are_in_the_world(app):
    app.world.spawn(eg.Mesh.cube())
    sensors, wanted = app.add_sensors(5, size=(8, 8)), poses(5)
    assert np.linalg.norm(sensors.poses[:, :3, 3], axis=1).min() > 1  # They have framed the cube.
    for _ in range(2):
        sensors.poses = wanted
        assert np.allclose(sensors.poses, wanted)
        extrinsics = np.array([view.extrinsics for view in sensors.views])
        assert np.allclose(extrinsics @ wanted, np.diag([1, -1, -1, 1]))
        arm = app.world.spawn(eg.Transform((1, 2, 3), (10, 20, 30), (1, 2, 3)))
        app.world.add(sensors.views[3].entity, eg.Parent(arm))
    with pytest.raises(ValueError, match="needs 5 matrices"):
        sensors.poses = wanted[:2]
    with pytest.raises(ValueError, match="cannot scale"):
        sensors.poses = poses(5, 2)
