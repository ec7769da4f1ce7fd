"""Users' own GLSL."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.refusal import refused
from tests.shading import flat, pixel_points, quad_with, sheet, work
from tests.support import assert_near, centre, decode, face_on, levels, unlit

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def all_hold(conditions):
    """A snippet that paints a column white for each condition that holds."""
    tests = "".join(
        f"if (at == {i} && !({c})) color.gb *= 0.0;\n" for i, c in enumerate(conditions)
    )
    return f"int at = int(gl_FragCoord.x); color = vec4(1);\n{tests}"


def failing(app, conditions):
    row = rgb(app.window)[32]
    return [c for c, pixel in zip(conditions, row, strict=False) if pixel.min() < 255]


def test_every_type_of_attribute_uniform_and_sampler_arrives(app):
    types = ["float", "vec2", "vec3", "vec4", "int", "ivec2", "ivec3", "ivec4"]
    arrays, conditions = {"unused": np.zeros(4)}, []
    for index, type in enumerate(types):
        value = np.arange(-1, index % 4) * (2**24 + 1 if index > 3 else 0.5)
        arrays[f"a{index}"] = np.tile(value, (4, 1))
        literal = f"{type}({', '.join(map(str, value))})"
        conditions += [
            f"a{index} == {literal}" if index > 3 else f"length(a{index}-{literal}) < .01"
        ]
    uniforms = {
        "f": 0.5,
        "i": -3,
        "b": True,
        "v2": (1, 2),
        "v3": (1, 2, 3),
        "v4": (1, 2, 3, 4),
        "m3": np.arange(9).reshape(3, 3),
        "m4": np.arange(16).reshape(4, 4),
        "c": "#808080",
    }
    conditions += ["f == 0.25", "i == -3", "b", "v2.y == 2.", "v3.z == 3.", "v4.w == 4."]
    conditions += ["m3 * vec3(1, 0, 0) == vec3(0, 3, 6)", "m4[3] == vec4(3, 7, 11, 15)"]
    conditions += [f"abs(c.r - {decode(128 / 255)}) < 1e-4"]
    textures = {}
    for name, value, dtype, expected in [
        ("t1", (-2.5,), "f4", ".r == -2.5"),
        ("t2", (7, 1e6), "f4", ".rg == vec2(7, 1e6)"),
        ("t3", (255, 0, 255), "u1", ".rgb == vec3(1, 0, 1)"),
        ("t4", (-1, 2, 3, 2**30 + 1), "i4", f" == ivec4(-1, 2, 3, {2**30 + 1})"),
        ("t5", (60000, 1, 2), "u2", ".rgb == uvec3(60000, 1, 2)"),
        ("t6", (-7, 8), "i1", ".rg == ivec2(-7, 8)"),
        ("t7", (200,), "u1", ".r == 200u"),
        ("t8", (128, 0, 0), "u1", ".r < 0.22"),
    ]:
        textures[name] = flat(*value, dtype=dtype)
        conditions.append(f"texture({name}, uv){expected}")
    shader = eg.Shader(
        attributes={f"a{index}": type for index, type in enumerate(types)},
        uniforms=uniforms,
        samplers=dict.fromkeys(textures, "") | {"t7": "usampler2D", "t8": "color"},
        fragment=all_hold([*conditions, "f < 0."]),
    )
    material = unlit(shader=shader, uniforms={"f": 0.25}, textures=textures)
    sheet(app, material, mesh=quad_with(attributes=arrays))
    assert failing(app, [*conditions, "f < 0."]) == ["f < 0."]


def test_no_name_of_the_users_clashes_with_the_generators(app):
    names = ["v", "s", "x", "eye", "main", "material", "time", "uv", "View", "LIT", "TABLE_WIDTH"]
    conditions = [f"{name} == {index}" for index, name in enumerate(names)]
    conditions += ["brdf(1.0) == 2.0", "INVISIBLE + direct + facet[1] + FOG == 10.0"]
    conditions += ["Surface(3).straight == 3", "receive == 5", "vec2(y).y == 1.0"]
    common = """
        precision highp float; /* } */
        const float INVISIBLE = 1.0, direct = 2.0;
        float y = 1.0, facet[2] = float[](0.0, max(1.0, 3.0)), FOG = 4.0;
        struct Surface { int straight; };
        #define receive 5
        #define alpha 0.0
        float brdf(float r) { if (r < 0.0) { return 0.0; } else if (r > 0.0) { return 2.0; } }
    """
    shader = eg.Shader(
        uniforms={name: index for index, name in enumerate(names)},
        common=common,
        vertex="position *= brdf(float(x + v + LIT)) / 2.0;",
        fragment=all_hold(conditions),
    )
    sheet(app, eg.Material(shader=shader, roughness=0.5))
    assert failing(app, conditions) == []


def test_common_functions_may_use_what_only_one_stage_has(app):
    shader = eg.Shader(
        common="float slope(float x) { return dFdx(x); }\nfloat twice(float x) { return 2. * x; }",
        vertex="position.x = twice(position.x);",
        fragment="color.rgb = vec3(32.0 * slope(uv.x));",
    )
    sheet(app, unlit(shader=shader))
    assert_near(rgb(app.window), levels(0.25))


def test_a_surface_is_changed_before_it_is_lit_and_time_redraws(app):
    shader = eg.Shader(
        varyings={"across": "float"},
        vertex="across = uv.x;",
        surface="color.rgb = vec3(across, time, position.y); normal = vec3(0, 3, 4);",
    )
    entity = sheet(app, eg.Material(shader=shader), eg.DirectionalLight((0, 0, -1)))
    x, y, _ = np.moveaxis(pixel_points(), -1, 0)
    app.step(0.25)
    app.step(0.25)
    assert (app.stats.draw_calls, +app.stats.builds) == (1, {})
    assert_near(rgb(app.window), levels(0.8 * np.dstack([(x + 1) / 2, 0.5 + 0 * x, y])))
    assert "across = uv.x;" in app.view.glsl(entity)
    with pytest.raises(eg.EcsglError, match="does not draw"):
        app.view.glsl(app.view.entity)


@eg.component
class Paint:
    level: float = 0.5
    shade: eg.Color = "blue"


def test_uniforms_and_columns_differ_by_body_in_one_draw_call(app):
    face_on(app.view)
    shader = eg.Shader(
        uniforms={"own": 0.0, "level": Paint.level, "shade": Paint.shade},
        fragment="color.rgb = vec3(own, level, shade.b);",
    )
    shares = np.array([0.1, 0.3, 0.6, 0.9])
    entities = [
        app.world.spawn(
            eg.Transform((index / 2 - 0.75, 0, 0)),
            eg.Mesh.quad(0.5),
            unlit(shader=shader, uniforms={"own": share}),
            Paint(1 - share, (0, 0, share)),
        )
        for index, share in enumerate(shares)
    ]
    assert work(app)[0] == 1
    expected = np.column_stack([shares, 1 - shares, decode(shares)])
    assert_near(rgb(app.window)[32, 8::16], levels(expected))
    with app.world.query(Paint) as (paint,):
        paint.level *= 0.5
    assert work(app) == (1, {})
    expected[:, 1] /= 2
    assert_near(rgb(app.window)[32, 8::16], levels(expected))
    app.world.remove(entities[0], Paint)
    expected[0, 1:] = 0.5, 1
    assert_near(rgb(app.window)[32, 8::16], levels(expected))


def test_displaced_vertices_hold_in_depth_and_ids_and_are_culled_only_by_reach(app):
    shader = eg.Shader(vertex="position += vec3(-10, 0, 2);")
    entity = sheet(app, eg.Transform((10, 0, 0)), unlit("red", shader=shader))
    for shader.reach in (None, 11):
        assert centre(app.window) == RED
        assert_near(app.window.read("depth"), 3, 1e-4)
        assert (app.window.read("entity") == entity).all()
    shader.reach = 1
    app.step()
    assert (app.stats.drawn, app.stats.culled) == (0, 1)


@pytest.mark.parametrize(
    ("declared", "given", "match"),
    [
        ({"attributes": {"hieght": "float"}}, {}, "lacks the attribute 'hieght'.*'height'"),
        ({"attributes": {"height": "vec2"}}, {}, "is a vec2, but has 1"),
        ({"attributes": {"height": "int"}}, {}, "holds floats"),
        ({"attributes": {"height": "mat4"}}, {}, "mat4"),
        ({"samplers": ["grain"]}, {}, "'grain' has no texture"),
        ({"samplers": ["grain"]}, {"textures": {"grian": flat(1)}}, "'grian'.*'grain'"),
        ({"samplers": {"a": "isampler2D"}}, {"textures": {"a": flat(1)}}, "float32"),
        ({"uniforms": {"speed": 1.0}}, {"uniforms": {"sped": 2}}, "'sped'.*'speed'"),
        ({"uniforms": {"speed": 1}}, {"uniforms": {"speed": 0.5}}, "default is an int"),
        ({"uniforms": {"a": 1.0}}, {"uniforms": {"a": Paint.shade}}, "is a float"),
        ({"uniforms": {"a": 1}, "samplers": ["a"]}, {}, "'a' is taken"),
        ({"uniforms": {"a; b": 1}}, {}, "letters"),
        *(({"uniforms": {name: 1}}, {}, "my_") for name in ("flat", "mat2x3", "sampler2D")),
    ],
)
def test_what_does_not_fit_is_refused_by_name(world, declared, given, match):
    mesh = quad_with(attributes={"height": np.full(4, 0.5)})
    with pytest.raises(eg.EcsglError, match=match):
        world.spawn(mesh, eg.Material(shader=eg.Shader(**declared), **given))


def test_an_error_quotes_the_users_line_and_the_app_goes_on(app):
    sheet(app, unlit("red", shader=(shader := eg.Shader(fragment="color.g = 0.0;"))))
    for stage in ("vertex", "surface", "common", "fragment"):
        setattr(shader, stage, "// Café.\r\n\r\nfloat a = nothing;\r\nfloat b = 1.0;")
        quoted = rf"Shader.{stage}, line 3: .*nothing.*\n +float a = nothing;"
        with pytest.raises(eg.EcsglError, match=quoted):
            app.step()
        setattr(shader, stage, "")
        assert centre(app.window) == RED
        shader.fragment = "color.g = 0.0;"


def test_a_file_reloads_on_save_and_a_broken_save_keeps_the_last_good(app, tmp_path):
    path = tmp_path / "paint.glsl"

    def save(rgb, vertex="", encoding="utf-8", newline="\n"):
        text = f"#pragma vertex\nposition.z += 0.0;{vertex}\n#pragma fragment\ncolor.rgb = {rgb};\n"
        path.with_suffix(".new").write_text(text, encoding, newline=newline)
        path.with_suffix(".new").replace(path)

    save("vec3(1, 0, 0)")
    sheet(app, unlit(shader=(shader := eg.Shader.load(path))))
    app.world.spawn(eg.DirectionalLight(shadows=True, shadow_size=16))
    assert centre(app.window) == RED
    save("vec3(0, 1, 0)", encoding="utf-8-sig", newline="\r\n")
    app.step()
    assert centre(app.window) == GREEN
    for broken, match in [
        ({"rgb": "oops"}, r"paint.glsl, line 4: .*oops"),
        ({"rgb": "vec3(1)", "vertex": " oops;"}, r"paint.glsl, line 2: .*oops"),
        ({"rgb": "vec3(1)", "vertex": "\n#pragma surfase"}, "'surfase'.*'surface'"),
        ({"rgb": "vec3(1)", "encoding": "utf-16"}, "UTF-8"),
    ]:
        save(**broken)
        with pytest.warns(eg.ShaderWarning, match=match):
            app.step()
        assert (centre(app.window), bool(shader.error)) == (GREEN, True)
        assert work(app) == (0, {})
    path.unlink()
    assert work(app) == (0, {})
    save("vec3(0, 0, 1)")
    app.step()
    assert (centre(app.window), shader.error) == (BLUE, None)
    with refused(FileNotFoundError, "absent.glsl"):
        eg.Shader.load(tmp_path / "absent.glsl")


def test_what_a_macro_does_counts_as_the_snippets_own(app):
    common = "#define MOVE position.x -= 10.0\n#define PAINT color.rgb = vec3(0, height, 0)"
    shader = eg.Shader(
        attributes={"height": "float"}, common=common, vertex="MOVE;", fragment="PAINT;"
    )
    mesh = quad_with(attributes={"height": np.ones(4)})
    sheet(app, eg.Transform((10, 0, 0)), unlit(shader=shader), mesh=mesh)
    assert centre(app.window) == GREEN
