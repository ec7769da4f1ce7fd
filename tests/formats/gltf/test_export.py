"""`world.export`: what is loaded again looks the same."""

import json
import math
import struct

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.components.material.channels import CHANNELS, FACTORS
from tests.refusal import refused
from tests.support import ASSETS, assert_near, face_on, unlit

CHECKS = eg.Texture(np.uint8([[(255, 40, 0), (0, 90, 255)], [(0, 200, 0), (255, 255, 255)]]))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.glb"


def document(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def again(world, path, *components):
    """Swap all that is in a world for its export."""
    world.export(path)
    world.despawn(list(world))
    root = eg.load(path).spawn(world, *components)
    world.despawn([e for e, (name,) in world.query(eg.Name) if name.text == "fill light"])
    return root


def assert_alike(a, b):
    assert a.std(axis=(0, 1)).max() > 5
    assert (abs(a.astype(int) - b).max(axis=-1) > 2).mean() < 0.002  # Ties on edges.


def posed(app, root, clip, time):
    animator = app.world.get(root, eg.Animator)
    animator.play(clip)
    animator.seek(time)
    return app.window.read()


def test_instances_have_no_fallback_and_so_are_required(world, path):
    cube = world.spawn(eg.Mesh.cube(), eg.Hidden())
    world.export(path)
    assert "extensionsRequired" not in document(path)
    world.add(cube, eg.Instances(np.eye(3)))
    world.export(path)
    assert document(path)["extensionsRequired"] == ["EXT_mesh_gpu_instancing"]


def test_a_built_scene_looks_the_same(app, path):
    world, quad = app.world, eg.Mesh.quad(0.4)
    top = world.spawn(eg.Transform((0, 0.7, 0), (0, 0, 10), (1, 0.8, 1)), eg.Tint("#ffc0c0"))
    world.spawn(eg.Parent(top), quad, CHECKS.sampled(filter="nearest"), eg.Tint("#80ffff"))
    world.spawn(eg.Parent(top), eg.Transform((0.6, 0, 0)), eg.Mesh.sphere(0.2), eg.Material("teal"))
    world.spawn(eg.Transform((-0.6, 0.7, 0)), quad, eg.Hidden())
    halves = eg.Mesh(quad.positions, [(0, 1, 2), (0, 2, 3)], face_materials=[1, 0])
    world.spawn(halves, eg.MaterialTable([unlit("red", double_sided=True), unlit((0, 1, 0, 0.5))]))
    faded = unlit((1, 0, 1, 0.2), alpha_mode="opaque"), eg.Tint((1, 1, 1, 0.6))
    world.spawn(eg.Transform((-0.6, 0.7, 0.1)), quad, *faded)
    turned = {"color": eg.UVMapping((0.2, 0), 30, 2)}
    mapped = eg.Painted(quad, eg.Material(textures={"color": CHECKS}, mappings=turned))
    world.spawn(eg.Transform((-0.6, 0, 0)), mapped)
    rows = [(-0.6, -0.6, 0), (0, -0.6, 0), (np.nan, 0, 0)]
    world.spawn(quad, eg.Instances(rows, scales=[1, 0.5, 1], colors=["gold", "navy", "red"]))
    far = eg.Mesh(quad.positions + np.array([4e6 + 0.6, 0, 0]), quad.faces, colors=["plum"] * 4)
    world.spawn(eg.Transform((-4e6, 0, 0)), far)
    world.spawn(eg.Mesh([(0.4, -0.9, 0), (0.9, -0.4, 0)], [(0, 1)]), unlit("cyan"))
    world.spawn(eg.DirectionalLight((1, -1, -3), "#fff0e0", 0.8))
    world.spawn(eg.Transform((0, 0, 2)), eg.SpotLight(direction=(0, 0.3, -1), angle=15, range=9))
    face_on(app.view)
    before = app.window.read()
    again(world, path)
    assert_alike(before, app.window.read())


def test_every_factor_and_map_comes_back(world, path):
    factors = {name: (0.2, 0.4, 0.6) if one.shape else 0.25 for name, one in FACTORS.items()}
    factors |= {"ior": 1.25, "iridescence_ior": 2, "specular_color_strength": 1}
    textures = {name: eg.Texture(np.uint8([[(n, 9, 9)]])) for n, name in enumerate(CHANNELS)}
    mappings = {"sheen": eg.UVMapping(second=True)}
    whole = eg.Material(name="all", textures=textures, mappings=mappings, **factors)
    maps_alone, brushed = eg.Material(textures=textures), eg.Material(anisotropy=1)
    for material in (whole, maps_alone, brushed):
        world.spawn(eg.Mesh.quad(), material)
    world.export(path)
    model = eg.load(path)
    first = model.materials[0]
    assert (first.name, dict(first.mappings)) == ("all", dict(whole.mappings))
    assert [first.textures[name].pixels[0, 0, 0] for name in CHANNELS] == [*range(len(CHANNELS))]
    for old, new in zip((whole, maps_alone, brushed), model.materials, strict=True):
        assert_near(new.numbers, old.numbers, 1e-5)
    assert_near(model.meshes[2].tangents, (1, 0, 0, 1), 1e-6)


def test_a_rig_that_gltf_would_refuse_moves_the_same(app, path):
    world, arm = app.world, eg.Mesh.capsule(0.2, 1.6, 8)
    upper = arm.positions[:, 1].clip(-0.5, 0.5) + 0.5
    weights = (
        np.column_stack([1 - upper, upper, upper, upper / 4, upper / 4]) * (upper > 0)[:, None]
    )
    swells = np.stack([0.1 * arm.normals, arm.normals * (0.2, 0, 0)], axis=1)
    arm.update(joints=[(0, 1, 1, 2, 9)] * len(upper), weights=weights, morph_positions=swells)
    elbow, gone = world.spawn(eg.Transform()), world.spawn()
    bulges = [world.spawn(eg.Name(name), eg.MorphWeight(0.3)) for name in ("fat", "wide")]
    skin = eg.Skin([elbow, elbow, gone])
    body = world.spawn(
        eg.Transform((0.2, 0, 0)), arm, skin, eg.Morph(bulges), eg.Material(roughness=1)
    )
    world.despawn(gone)
    bend = eg.Track(0, "rotation", [0, 1, 1, 2], [(0, 0, z) for z in (0, 20, 50, 70)])
    fat = eg.Track(1, "weight", [0, 2], [0, 1])
    blush = eg.Track(3, "material.color", [0, 2], [(1, 1, 1, 1), (1, 0, 0, 1)])
    clips = [
        eg.Clip("linear", [bend, blush, fat, eg.Track(2, "weight", [0, 1.2, 2], [0, 1, 0])]),
        eg.Clip("mixed", [fat, eg.Track(2, "weight", [0, 1], [0, 1], "step")]),
        eg.Clip("one", [eg.Track(1, "weight", [0], [0, 1, 0], "cubic")]),
        eg.Clip("blink", [eg.Track(3, "visible", [0, 2], [1, 0])]),
    ]
    root = world.spawn(eg.Animator(clips, [elbow, *bulges, body]))
    face_on(app.view)
    snapshot, before = world.snapshot(), []
    for clip in range(4):
        before.append(posed(app, root, clip, 1.5))
        world.restore(snapshot)
    world.export(path)
    for clip, expected in enumerate(before):
        world.despawn(list(world))
        assert_near(posed(app, eg.load(path).spawn(world), clip, 1.5), expected, 2)
    assert len({one.tobytes() for one in before}) == 4
    assert world.has(world.find("wide"), eg.MorphWeight)


def test_a_world_with_z_up_stands_upright_under_its_sun(path):
    world = eg.World(up="z")
    world.spawn(eg.Transform((0, 2, 5)), eg.Mesh.cube((1, 1, 4)))
    world.spawn(eg.DirectionalLight())
    world.spawn(eg.Transform((0, -9, 0)), eg.Camera(30, far=50))
    world.export(path)
    model = eg.load(path)
    assert_near(model.bounds, [(-0.5, 3, -2.5), (0.5, 7, -1.5)], 1e-6)
    ((sun, pose),), ((camera, eye),) = model.placed(eg.DirectionalLight), model.placed(eg.Camera)
    assert_near(sun.beam(pose).direction, eg.DirectionalLight().direction, 1e-6)
    assert_near([camera.fov, camera.far, *eye[:, 3]], [30, 50, 0, 0, 9], 1e-6)
    (light,) = document(path)["extensions"]["KHR_lights_punctual"]["lights"]
    assert light["intensity"] == math.pi


def test_what_is_shared_is_written_once(world, path):
    material = eg.Material(textures={"color": CHECKS})
    for x in range(20):
        world.spawn(eg.Transform((x, 0, 0)), eg.Mesh.cube(), material)
    world.export(path)
    counts = {key: len(document(path)[key]) for key in ("nodes", "meshes", "materials", "images")}
    assert counts == {"nodes": 20, "meshes": 1, "materials": 1, "images": 1}


def test_one_warning_lists_what_is_lost_and_the_rest_is_written(world, path):
    cube = world.spawn(eg.Mesh.cube(), eg.Material(outline="red"))
    world.spawn_batch(3, eg.Sprite(CHECKS))
    world.spawn(eg.Mesh.series([eg.Mesh.cube()] * 2))
    for one in (eg.Text("a"), eg.Fog(), eg.AmbientLight(), eg.Volume(np.ones((2, 2, 2)))):
        world.spawn(one)
    with pytest.warns(UserWarning, match="scene.glb") as caught:
        world.export(path)
    (warning,) = caught
    assert warning.filename == __file__
    for words in ("and 2 more", "Sprite", "Text", "Fog", "AmbientLight", "Volume", "first time"):
        assert words in str(warning.message)
    assert f"Material.outline (entity {cube})" in str(warning.message)
    assert eg.load(path).triangles == 24


def test_what_is_not_written_is_reported_unless_it_draws_nothing(world, path):
    world.spawn(eg.Mesh.cube(), eg.Velocity(), eg.ClassLabel(1), eg.RigidBody())
    world.export(path)
    world.spawn(eg.Mesh.quad(), eg.Billboard(), eg.Material(casts_shadows=False))
    world.spawn(eg.Mesh(np.eye(3)), eg.Material(point_shape="sphere"))
    world.spawn(eg.Axes())
    with pytest.warns(UserWarning, match="cannot hold") as caught:
        world.export(path)
    lost = [line.split()[1] for line in str(caught[0].message).splitlines()[1:]]
    assert lost == ["Billboard", "Material.casts_shadows", "Material.point_shape", "Axes"]


def test_an_empty_world_is_written_and_another_suffix_is_refused(world, path):
    world.export(path)
    assert eg.load(path).bounds is None
    with refused(ValueError, "must end in .glb"):
        world.export(path.with_suffix(".obj"))


def test_a_file_past_the_limit_leaves_the_old_one(world, path, monkeypatch):
    path.write_text("old")
    world.spawn(eg.Mesh.sphere())
    monkeypatch.setattr("ecsgl.formats.export.document._MAX_BYTES", 5000)
    with refused(ValueError, "a GLB holds 5,000"):
        world.export(path)
    assert path.read_text() == "old"


@pytest.mark.assets
@pytest.mark.parametrize(
    "name", ["Fox.glb", "CesiumMilkTruck.glb", "AnimatedMorphCube/AnimatedMorphCube.gltf"]
)
def test_a_sample_looks_the_same_in_mid_animation(app, path, name):
    root = eg.load(ASSETS / "gltf" / name).spawn(app.world)
    app.view.fit()
    before = posed(app, root, 0, 0.6)
    app.world.get(root, eg.Animator).stop()
    assert_alike(before, posed(app, again(app.world, path), 0, 0.6))
