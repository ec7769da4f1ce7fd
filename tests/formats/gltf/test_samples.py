"""Files that other programs wrote."""

import json

import numpy as np
import pytest

import ecsgl as eg
from tests.formats.gltf.specification import Reference, local
from tests.support import ASSETS, assert_near

pytestmark = pytest.mark.assets
FOLDER = ASSETS / "gltf"
FOX, INTERPOLATIONS = "Fox.glb", "InterpolationTest/InterpolationTest.gltf"
POSES = [
    ("simple_skin.gltf", 0, 0.8),
    ("simple_skin.gltf", 0, 3.7),
    *((FOX, clip, 0.43) for clip in range(3)),
    ("AnimatedMorphCube/AnimatedMorphCube.gltf", 0, 1.31),
    ("AnimatedMorphCube/AnimatedMorphCube.gltf", 0, 2.9),
    ("MorphStressTest/MorphStressTest.gltf", 1, 0.9),
    *((INTERPOLATIONS, clip, 1.13) for clip in range(9)),
]


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.gl*")), ids=lambda path: path.name)
def test_a_sample_has_the_expected_counts_and_bounds(path):
    expected = json.loads((ASSETS / "expected.json").read_bytes())[
        path.relative_to(ASSETS).as_posix()
    ]
    model = eg.load(path)
    bounds = expected.get("bounds", [(-0.5, 0, 0), (0.5, 2, 0)])
    assert (model.triangles, model.points) == (expected["triangles"], 0)
    assert len(model.animations) == expected["animations"]
    assert_near(model.bounds, bounds, 1e-4 * np.ptp(bounds, axis=0).max())


@pytest.mark.parametrize("name", list(dict.fromkeys(name for name, _, _ in POSES)))
def test_poses_in_mid_animation_are_those_of_the_specification(name, app):
    reference, model, world = Reference(FOLDER / name), eg.load(FOLDER / name), app.world
    size = np.ptp(model.bounds, axis=0).max()
    for _, clip, time in (pose for pose in POSES if pose[0] == name):
        corners = reference.triangles(clip, time).reshape(-1, 3)
        world.spawn(eg.Mesh(corners, np.arange(len(corners)).reshape(-1, 3)))
        app.view.fit()
        expected = app.window.read("depth")
        world.despawn(list(world))

        animator = world.get(root := model.spawn(world), eg.Animator)
        at_rest = app.window.read("depth")
        animator.play(clip)
        animator.seek(time)
        # A pixel's centre may lie on an edge.
        assert np.isclose(app.window.read("depth"), expected, 0, 2e-4 * size).mean() > 0.999
        assert (
            np.isclose(at_rest, expected, 0, 2e-4 * size).mean() < 0.999 or name == INTERPOLATIONS
        )
        for node in reference.nodes(clip, time):
            if "name" in node and "matrix" not in node:
                t = world.get(world.find(node["name"], root), eg.Transform)
                ours = {"translation": t.position, "rotation": t.rotation, "scale": t.scale}
                assert_near(local(ours), local(node), 1e-6)
        world.despawn(root)


def test_a_herd_at_different_times_is_one_draw_call_and_one_upload(app):
    model = eg.load(FOLDER / FOX)
    model.spawn(app.world)
    app.view.look_at((0, 600, 900), (400, 0, 0))
    app.step()
    assert app.stats.drawn == 1
    for number in range(1, 20):
        animator = app.world.get(
            model.spawn(app.world, eg.Transform((40 * number, 0, 0))), eg.Animator
        )
        animator.play(number % 3, fade=number % 2)
        animator.seek(number / 20)
    app.step()
    assert (app.stats.draw_calls, app.stats.drawn) == (1, 20)
    assert set(+app.stats.builds) == {"drawlist"}
    app.step()
    assert (app.stats.draw_calls, +app.stats.builds) == (1, {})
    assert 0 < app.stats.uploaded_bytes <= 19 * 24 * 48 + 512  # Joints, and the camera.
