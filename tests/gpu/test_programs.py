"""Programs from keys."""

import numpy as np

import ecsgl as eg
from ecsgl.gpu.resources.program import Program
from ecsgl.shaders.key import ShadingKey
from ecsgl.shaders.lights import LightKind
from ecsgl.shaders.program_key import ProgramKey
from tests.shading import flat
from tests.support import EFFORT, device_of


def test_a_program_takes_only_the_attributes_that_its_key_needs(app):
    sun = LightKind("Sun", "direction = radiance = vec3(1);", (), 1)  # Or no normal would matter.
    for lit in (False, True):
        key = ProgramKey(shading=ShadingKey(lit=lit, lights=(sun,))).canonical()
        assert Program(device_of(app), key).takes("in_normals") == lit


@eg.component
class Fed:
    value: float = 1


def random_scene(rng):
    """The components of one entity, with every option that goes into a key drawn by chance."""

    def some(chance=0.3, **options):
        return {name: value for name, value in options.items() if rng.random() < chance}

    def one(*options):
        return options[rng.integers(len(options))]

    quad, ones = eg.Mesh.quad(), np.ones((4, 4))
    faces = one(None, [(0, 1)], [(0, 1, 2)], [(0, 1, 2)], [(0, 1, 2, 3)], [(0, 1, 2, 3)])
    arrays = some(0.7, normals=quad.normals, uvs=quad.uvs)
    arrays |= some(colors=ones, uvs2=quad.uvs, tangents=ones)
    mesh = eg.Mesh(quad.positions, faces, attributes={"a": [1, 2, 3, 4]}, **arrays)
    shader = eg.Shader(
        attributes={"a": one("int", "float")},
        uniforms={"u": one(1.0, Fed.value)},
        samplers=["t"],
        varyings={"w": one("int", "float")},
        **some(0.5, vertex="position.x += u * float(a); color.r = uv.x; w = 2;"),
        **some(0.5, surface="roughness = u + float(a + w); normal.x += view.x;"),
        **some(0.5, fragment="color *= texture(t, uv); if (local_position.x > u) discard;"),
    )
    channels = dict.fromkeys(("normal", "metallic_roughness", "occlusion", "emissive"), flat(1))
    material = eg.Material(
        **some(lit=False, double_sided=True, flat=True, emissive="red", point_size=9),
        **some(0.15, wireframe=True, edges=one("red", "#ff000080"), outline="red"),
        **some(color="#ffffff80", point_shape=one("round", "sphere"), line_shape="tube"),
        **some(0.15, world_size=0.1, transmission=0.5, thickness=1, clearcoat=1, sheen="red"),
        **some(0.15, anisotropy=0.5, iridescence=1, specular=0.5),
        **some(0.5, roughness=0.5, shader=shader),
        **some(clip_planes=[((0, 0, 0), (1, 0, 0))]),
        alpha_mode=one("auto", "opaque", "mask", "blend", "additive", "oit"),
        textures=some(0.4, color=flat(1, 0.5), **channels),
        mappings=some(color=eg.UVMapping(second=True), normal=eg.UVMapping(scale=2)),
    )
    if material.shader:
        material.textures["t"] = flat(1)
    lights = some(
        sun=eg.DirectionalLight(shadows=True, shadow_size=16),
        spot=eg.SpotLight(shadows=one(False, True), shadow_size=16),
        sky=eg.Environment(flat(1)),
        fog=eg.Fog(),
        lamp=eg.PointLight(range=9),
    )
    overlays = some(0.2, overlays=eg.Overlays(eg.Overlay([0, 1, 2, 3], eg.Palette("cool"))))
    extras = some(
        facing=eg.Billboard(softness=one(None, 0.5)),
        rows=one(eg.Instances(np.eye(3), colors=ones[1:]), eg.Emitter(colors=["red", "blue"])),
    )
    volume = eg.Volume(np.arange(8.0).reshape(2, 2, 2), rendering=one("composite", "isosurface"))
    return [
        *one(*[[mesh, *overlays.values(), *extras.values()]] * 5, [volume]),
        one(material, material, eg.MaterialTable([material])),
        eg.Transform(scale=(one(1, -1), 1, 1)),
        *lights.values(),
    ]


def test_every_key_that_a_scene_can_reach_compiles(make_app):
    app, scenes, built = make_app(size=(4, 4)), 10 * EFFORT, 0
    app.view.look_at((0, 0, 50))
    for seed in range(scenes):
        entity = app.world.spawn(*random_scene(np.random.default_rng(seed)))
        app.step(0.1, render=False)
        assert app.view.glsl(entity).count("#version 330 core") >= 2, seed
        app.window.read("entity")
        app.world.despawn(entity)
        built += app.stats.builds["program"]
    assert built > 1.5 * scenes


def test_a_soft_billboard_may_have_translucent_edges(app):
    material = eg.Material("#ffffff80", lit=False, edges="#ff000080", line_width=3)
    app.world.spawn(eg.Mesh.quad(), material, eg.Billboard(softness=0.5))
    red, green = app.window.read()[..., :2].astype(int).transpose(2, 0, 1)
    assert (red > green + 20).any()
