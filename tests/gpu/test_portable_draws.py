"""What a software driver forgives, and others need not."""

import ctypes
import re

import moderngl
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.gpu.draws import Draw
from tests.gpu.test_programs import random_scene
from tests.pictures import rgb
from tests.shading import flat, sheet
from tests.support import assert_near, centre, device_of, levels, unchecked, unlit

MAX_ANISOTROPY, ARRAY_ENABLED = 0x84FE, 0x8622


@pytest.fixture
def draws(monkeypatch):
    """Those that are made from now on."""
    made, make = [], Draw.__init__

    def note(self, *arguments):
        make(self, *arguments)
        made.append(self)

    monkeypatch.setattr(Draw, "__init__", note)
    return made


def ask(app, function, *arguments):
    device_of(app).raw(function, *arguments, answer := (ctypes.c_int * 4)())
    return answer[0]


def test_only_a_materials_maps_are_anisotropic_on_a_gpu(app, draws):
    def anisotropic():
        draws.clear()
        app.step()
        return {
            name: level
            for draw in draws
            for unit, _, sampler in draw._textures
            for name, its in draw.program.units.items()
            if its == unit
            and (level := ask(app, "GetSamplerParameteriv", sampler._glo, MAX_ANISOTROPY)) > 1
        }

    device_of(app).software = False
    shader = eg.Shader(samplers=["own"], surface="color *= texture(own, uv);")
    maps = {"color": flat(1), "normal": flat(0.5, 0.5, 1), "own": flat(1)}
    maps["emissive"] = flat(0).sampled(filter="nearest")
    overlays = eg.Overlays(eg.Overlay([0, 1, 2, 3], eg.Palette("cool")))
    sheet(app, eg.Material(roughness=1, shader=shader, textures=maps), overlays)
    app.world.spawn(eg.Environment(flat(1)))
    app.world.spawn(eg.Sprite(flat(1)))
    assert anisotropic() == {"color_map": 8, "normal_map": 8}
    maps["color"].anisotropy, maps["own"].anisotropy = 1, 4
    assert anisotropic() == {"normal_map": 8, "user_own": 4}
    assert not app.stats.builds["image"]
    device_of(app).software, maps["own"].anisotropy = True, None
    assert anisotropic() == {}


def test_no_attribute_is_read_without_an_array(make_app, draws, monkeypatch):
    monkeypatch.setattr(Draw, "render", lambda *_: None)  # The driver compiles when it first draws.
    app = unchecked(make_app(size=(4, 4)))
    app.view.look_at((0, 0, 50))
    bare, reader = eg.Mesh([(0, 0, 0)]), eg.Shader(fragment="color.rgb = normal + uv.x;")
    scenes = [random_scene(np.random.default_rng(seed)) for seed in range(12)]
    scenes = [scene for scene in scenes if isinstance(scene[0], eg.Mesh)] + [
        [eg.Mesh.cube(), eg.Instances([(0, 0, 0)])],
        [bare, eg.Material(shader=reader)],
        [eg.Volume(np.ones((2, 2, 2)))],
        [eg.Sprite(flat(1))],
        [eg.Text("a")],
        [eg.Circle(3)],
        [eg.TileMap([[0]], flat(1), 1)],
    ]
    for scene in scenes:
        entity = app.world.spawn(*scene)
        draws.clear()
        for output in ("color", "normal"):
            app.window.read(output)
        assert draws
        for draw in draws:
            device_of(app).raw("BindVertexArray", draw._array.glo)
            for name, member in draw.program.members.items():
                if isinstance(member, moderngl.Attribute) and name[:3] != "gl_":
                    bound = name == "in_entry"  # When it is drawn.
                    assert bound or ask(app, "GetVertexAttribiv", member.location, ARRAY_ENABLED), (
                        name
                    )
        app.world.despawn(entity)


def test_a_discard_waits_until_all_derivatives_are_taken(app):
    shader = eg.Shader(
        common="float cut(float x) { if (int(x) % 2 == 0) discard; return 1.0; }",
        surface="color.g = cut(gl_FragCoord.x); if (uv.y > 0.5) discard; else color.b = 0.0;",
        fragment="color.r = 32.0 * dFdx(uv.x);",
    )
    entity = sheet(app, unlit(shader=shader))
    expected = np.zeros((64, 64, 3))
    expected[:32, 1::2] = levels(np.array([0.5, 1, 0]))
    assert_near(rgb(app.window), expected)
    source = app.view.glsl(entity)
    for found in re.finditer(r"// Snippet \d", source[source.index("---- fragment") :]):
        assert found.string[: found.start()].endswith("#define discard discarded_ = true\n")


def test_a_discard_still_ends_a_loop(app):
    code = (
        "float x = uv.x; while (true) { if (x > 0.75) discard; else if (x < 0.6) break; x += 0.1; }"
    )
    sheet(app, unlit(shader=eg.Shader(fragment=code)))
    assert centre(app.window) == (255, 255, 255)
    assert not rgb(app.window)[:, 40:].any()
