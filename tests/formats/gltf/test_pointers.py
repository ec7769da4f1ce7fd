"""Animated materials, lights, cameras and visibility; morphed colours and UVs."""

import math

import numpy as np
import pytest

import ecsgl as eg
from tests.formats.gltf.writer import UNLIT
from tests.support import assert_near, face_on, levels

COLOR = "/materials/0/pbrMetallicRoughness/baseColor"
LIGHT = "/extensions/KHR_lights_punctual/lights/0"


def animate(file, moves, dtype="f4", **sampler):
    """One clip of two seconds."""
    channels, samplers = [], []
    for pointer, values in moves.items():
        aim = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
        channels.append({"sampler": len(samplers), "target": aim})
        times = file.accessor(np.linspace(0, 2, len(values)))
        samplers.append({"input": times, "output": file.accessor(values, dtype), **sampler})
    file.add("animations", channels=channels, samplers=samplers)


def at(world, model, time, *components):
    animator = world.get(model.spawn(world, *components), eg.Animator)
    animator.play(0)
    animator.seek(time)
    return animator


@pytest.fixture
def middle(app):
    face_on(app.view)
    return lambda column=32: app.window.read()[32, column, :3]


@pytest.mark.parametrize("primitives", [1, 2])
def test_each_copy_mixes_its_own_colour_as_light(file, app, middle, primitives):
    file.add("materials", pbrMetallicRoughness={"baseColorFactor": (0, 0.5, 0, 1)}, **UNLIT)
    file.show(*[file.square(material=0)] * primitives)
    animate(file, {f"{COLOR}Factor": [(1, 0, 0, 1), (0, 0, 1, 1)]})
    model = file.load()
    left = at(app.world, model, 0.5, eg.Transform((-1, 0, 0)))
    at(app.world, model, 1, eg.Transform((1, 0, 0)))
    assert_near([middle(16), middle(48)], levels([(0.75, 0, 0.25), (0.5, 0, 0.5)]))
    app.step(0.5)
    assert_near(middle(16), levels((0.5, 0, 0.5)))
    assert app.stats.builds["program"] == 0
    left.stop()
    assert_near(middle(16), levels((0, 0.5, 0)))


def stripes(file, **use):
    use["index"] = file.texture([[(255, 0, 0), (0, 0, 255)]], magFilter=9728)
    return file.add("materials", pbrMetallicRoughness={"baseColorTexture": use}, **UNLIT)


def test_a_texture_scrolls(file, app, middle):
    file.show(file.square(material=stripes(file)))
    animate(file, {f"{COLOR}Texture/extensions/KHR_texture_transform/offset": [(0, 0), (1, 0)]})
    animator = at(app.world, file.load(), 0)
    assert_near(middle(16), (255, 0, 0))
    animator.seek(1)
    assert_near(middle(16), (0, 0, 255))


def test_lobes_lights_and_cameras_move_in_their_own_units(file, world):
    glass = {"KHR_materials_transmission": {"transmissionTexture": {"index": file.texture([[9]])}}}
    file.show(file.square(material=file.add("materials", extensions=glass)))
    lights = [{"type": "spot", "intensity": 1000, "spot": {}}]
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    camera = file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    lit = {"KHR_lights_punctual": {"light": 0}}
    file.add("nodes", name="rig", translation=(0, 0, 3), camera=camera, extensions=lit)
    moves = {
        "/materials/0/extensions/KHR_materials_transmission/transmissionFactor": [0, 0.5],
        "/materials/0/pbrMetallicRoughness/roughnessFactor": [0, 4],
        f"{LIGHT}/intensity": [1000, 5000],
        f"{LIGHT}/spot/outerConeAngle": [0.2, 0.6],
        "/cameras/0/perspective/yfov": [1, 2],
        "/cameras/0/perspective/aspectRatio": [1, 2],
    }
    animate(file, moves)
    model = file.load()
    at(world, model, 1)
    rig, (_, (material,)), *_ = world.find("rig"), *world.query(eg.Material)
    assert (material.transmission, material.roughness) == (0.25, 1)
    assert "transmission" in material.textures
    light, ((still, _),) = world.get(rig, eg.SpotLight), model.placed(eg.SpotLight)
    assert still.intensity < 20  # The keys have the same exposure.
    assert (light.intensity, light.angle) == pytest.approx((3 * still.intensity, math.degrees(0.4)))
    assert world.get(rig, eg.Camera).fov == pytest.approx(math.degrees(1.5))


def test_a_node_blinks_also_after_a_restore(file, app, middle):
    file.show(file.square(material=file.add("materials", **UNLIT)))
    pointer = "/nodes/0/extensions/KHR_node_visibility/visible"
    animate(file, {pointer: [1, 0, 7]}, "u1", interpolation="STEP")
    animator, seen = at(app.world, file.load(), 0.5), []
    snapshot = app.world.snapshot()
    for act in (app.step, app.step, lambda _: app.world.restore(snapshot), app.step):
        act(1)
        seen.append(middle().min() == 255)
    animator.stop()
    assert [*seen, middle().min() == 255] == [False, True, True, False, True]


def test_a_pointer_moves_one_weight(file, world):
    targets = [{"POSITION": file.accessor([(1, 0, 0)] * 4)}] * 2
    file.show(file.square(targets=targets), weights=(0.25, 0))
    animate(file, {"/nodes/0/weights/1": [0, 1]})
    at(world, file.load(), 1)
    assert [one.value for _, (one,) in world.query(eg.MorphWeight)] == [0.25, 0.5]


def test_colours_morph_as_light(file, app, middle):
    colors = {"COLOR_0": file.accessor([(1, 0, 0)] * 4)}
    target = {
        "COLOR_0": file.accessor([(-1, 0, 1)] * 4),
        "POSITION": file.accessor([(0, 0, 1)] * 4),
    }
    primitive = file.square(colors, targets=[target], material=file.add("materials", **UNLIT))
    file.show(primitive, weights=[0.25])
    file.load().spawn(app.world)
    assert_near(middle(), levels((0.75, 0, 0.25)))


@pytest.mark.parametrize("number", [0, 1])
def test_uvs_morph(file, app, middle, number):
    uvs = {f"TEXCOORD_{n}": file.accessor([(0.25, 0)] * 4) for n in (0, 1)}
    target = {f"TEXCOORD_{n}": file.accessor([(0.5 * (n == number), 0)] * 4) for n in (0, 1)}
    file.show(file.square(uvs, targets=[target], material=stripes(file, texCoord=number)))
    file.load().spawn(app.world)
    assert_near(middle(), (255, 0, 0))
    app.world.get(app.world.find("target 0"), eg.MorphWeight).value = 1
    assert_near(middle(), (0, 0, 255))


def test_whole_numbers_that_are_not_normalised_are_weights_as_they_stand(file, world):
    file.show(file.square(targets=[{"POSITION": file.accessor([(0, 0, 1)] * 4)}]))
    animate(file, {"/nodes/0/weights": [0, 2]}, "u1")
    at(world, file.load(), 1)
    assert [one.value for _, (one,) in world.query(eg.MorphWeight)] == [1]
