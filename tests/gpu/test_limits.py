"""What OpenGL 3.3 does not promise, and Mesa happens to give."""

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.program import Program
from ecsgl.render.features.skinning.draws import SkinningKey
from ecsgl.shaders.key import ShadingKey
from ecsgl.shaders.program_key import ProgramKey
from tests.shading import flat
from tests.support import centre, device_of, face_on, run_python, unlit


@pytest.fixture
def least_app(make_app, monkeypatch):
    def least(self, context, real=Device.__init__):
        real(self, context)
        self.max_texels = 65_536

    monkeypatch.setattr(Device, "__init__", least)
    app = make_app()
    face_on(app.view)
    return app


def test_more_entities_than_the_least_buffer_texture_holds_are_refused_until_they_go(least_app):
    app, quad = least_app, eg.Mesh.quad()
    app.world.spawn_batch(21_500, eg.Transform((50, 0, 0)), quad)
    app.world.spawn(quad, unlit("red"))
    assert centre(app.window) == (255, 0, 0)
    excess = app.world.spawn_batch(400, quad)
    with pytest.raises(eg.EcsglError, match=r"room for 21,845 entities.*21,90\d.*Instances"):
        app.step()
    app.world.despawn(excess)
    app.world.spawn(eg.Transform((0, 0, 0.1)), quad, unlit("lime"))
    assert centre(app.window) == (0, 255, 0)


def test_too_many_materials_are_refused_until_they_go(least_app):
    app, quad = least_app, eg.Mesh.quad()
    app.world.spawn(quad, unlit("red"))
    planes = [((0, 0, 0), (1, 0, 0))] * 8
    materials = [eg.Material(roughness=0.5, clip_planes=planes) for _ in range(6000)]
    assert sum(len(material.numbers) // 4 for material in materials) > 65_536
    excess = [app.world.spawn(quad, material) for material in materials]
    with pytest.raises(eg.EcsglError, match="room for 65,536 rows of materials"):
        app.step()
    app.world.despawn(excess)
    assert centre(app.window) == (255, 0, 0)


def test_too_many_vertex_inputs_are_refused_with_the_way_out(app):
    quad, names = eg.Mesh.quad(), [f"a{number}" for number in range(10)]
    arrays = {"normals": quad.normals, "uvs": quad.uvs, "colors": np.ones((4, 4))}
    mesh = eg.Mesh(quad.positions, quad.faces, attributes=dict.fromkeys(names, [0.0] * 4), **arrays)
    shader = eg.Shader(
        attributes=dict.fromkeys(names, "float"), vertex=f"position.x += {' + '.join(names)};"
    )
    material = eg.Material(shader=shader, textures={"color": flat(1)})
    entity = app.world.spawn(mesh, material, eg.Instances([(0, 0, 0)]))
    face_on(app.view)
    with pytest.raises(eg.EcsglError, match=r"16 vertex inputs.*4 for Instances.*pack several"):
        app.step()
    app.world.remove(entity, eg.Instances)
    assert app.window.pick(32, 32).entity == entity


def test_samplers_have_units_of_their_own_before_any_draw_binds_them(app):
    key = ProgramKey(shading=ShadingKey(maps=("color",)), features=(SkinningKey(1),))
    program = Program(device_of(app), key.canonical())
    names = ("entity_table", "material_table", "color_map", "rigging", "pose_spans", "joint_table")
    assert len({program.units[name] for name in names}) == len(names)
    assert program.members["color_map"].value == program.units["color_map"]


def test_a_count_of_samples_is_a_power_of_two_whatever_the_driver_allows(app):
    device = device_of(app)
    device.max_samples = 6
    assert [device.nearest_samples(count) for count in (1, 2, 3, 5, 64)] == [1, 2, 4, 4, 4]


DEPTHS_ALONE = """
import zlib, numpy as np, ecsgl as eg
app = eg.App(size=(32, 32), headless=True, samples=1)
app.world.spawn(eg.Mesh.quad(), eg.Transform((0, 0, -1), scale=4))
app.world.spawn(eg.Mesh.cube())
app.world.spawn(eg.DirectionalLight((1, -1, -1), shadows=True))
app.world.spawn(eg.Volume(np.arange(8.0).reshape(2, 2, 2)))
print(app._display.frame.device.needs_color, zlib.crc32(app.window.read()))
"""


def test_a_driver_that_refuses_depths_without_colours_draws_shadows_and_volumes_alike():
    lenient = run_python("-c", DEPTHS_ALONE)
    strict = run_python("-c", DEPTHS_ALONE, MESA_EXTENSION_OVERRIDE="-GL_ARB_ES2_compatibility")
    assert strict.stdout.split() == ["True", lenient.stdout.split()[1]], strict.stderr


def test_a_driver_that_cannot_read_the_top_row_first_gives_the_same_arrays(app):
    app.view.look_at((0, 0, 3))
    app.world.spawn(eg.Transform((0, 0.6, 0)), eg.Mesh.quad(), unlit("red"))
    for upright in (device_of(app).reads_upright, False):
        device_of(app).reads_upright = upright
        color, depth = app.window.read(), app.window.read("depth")
        assert color[:, 32, 0].argmax() < 16
        assert ((color[..., 0] == 255) == (abs(depth - 3) < 1e-4)).all()
        assert (color.flags.c_contiguous, depth.flags.c_contiguous) == (True, True)


def test_a_wireframe_past_the_least_buffer_texture_is_refused_until_it_is_filled(least_app):
    app, paint = least_app, unlit("red", wireframe=True)
    app.world.spawn(eg.Mesh.sphere(segments=256), paint)
    with pytest.raises(eg.EcsglError, match="at most 65,536 numbers"):
        app.step()
    paint.wireframe = False
    assert centre(app.window) == (255, 0, 0)
