"""The GLSL around a user's snippets.

Each snippet is the body of a function whose parameters are the names that it may use, so none of
them can clash with the generator's own.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ecsgl.components.material.snippets import Code, Declarations, Snippet
from ecsgl.components.material.uniforms import glsl_type, rows_of
from ecsgl.shaders.key import PassKey, ProgramKey
from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.scoping import enclosed, reached


class Parameter(NamedTuple):
    type: str
    name: str
    argument: str


def _parameters(*declarations: str) -> list[Parameter]:
    """From "type name" or "type name = argument"."""
    parts = [declaration.partition(" = ") for declaration in declarations]
    return [
        Parameter(type, name, argument or name)
        for head, _, argument in parts
        for type, name in [head.rsplit(" ", 1)]
    ]


_VERTEX = _parameters(
    *("inout vec3 position", "inout vec3 normal", "inout vec2 uv", "inout vec4 color"),
    "mat4 model = transpose(mat4(x, y, z, vec4(0, 0, 0, 1)))",
)
_PIXEL = _parameters(
    *("inout vec4 color = s.color", "inout vec3 normal = s.normal"),
    *("inout float metallic = s.metallic", "inout float roughness = s.roughness"),
    *("inout vec3 emissive = s.emissive", "vec2 uv = v.uv"),
    "vec3 position = from_datum(vec3(0), v.offset)",
    *("vec3 local_position = v.local + local_datum", "vec3 view = normalize(towards_eye())"),
)
_EFFECT = _parameters(
    "inout vec4 color", "vec2 uv", "vec2 pixel = uv * view_size", "vec2 size = view_size"
)


def body_varyings(key: ProgramKey) -> list[str]:
    return [f"{'flat ' * (type[0] == 'i')}{type} user_{name}" for name, type in _passed(key)]


def _passed(key: ProgramKey) -> Declarations:
    """The varyings, and the attributes that are read for each pixel."""
    if (code := key.code) is None:
        return ()
    read = (a for a in code.attributes if code.uses("surface", a[0]) or code.uses("fragment", a[0]))
    return (*code.varyings, *read)


def body_code(key: ProgramKey, quote: Quoter) -> dict[str, str]:
    """The pieces that the templates include, by name."""
    code = key.code or Code()
    feeds = "".join(f"uniform usamplerBuffer feed_{name};\n" for name in key.feeds)
    samplers, sampled = _samplers(key.samplers)
    in_vertex = [
        *(Parameter(type, name, f"in_user_{name}") for name, type in code.attributes),
        *(Parameter(f"inout {type}", name, f"v.user_{name}") for name, type in code.varyings),
        *_uniforms(key, code, "material", "in_slot"),
        *sampled,
    ]
    in_pixel = [
        *(Parameter(type, name, f"v.user_{name}") for name, type in _passed(key)),
        *_uniforms(key, code, "v.material", "v.slot"),
        *sampled,
    ]
    vertex = _functions(code, quote, _VERTEX, in_vertex, vertex=code.vertex)
    pixel = _functions(
        code, quote, _PIXEL, in_pixel, _discards(code), surface=code.surface, fragment=code.fragment
    )
    attributes = "".join(f"in {type} in_user_{name};\n" for name, type in code.attributes)
    firsts = {name: f"in_user_{name}" for name, _ in _passed(key)}
    firsts |= {name: f"{type}(0)" for name, type in code.varyings}
    starts = "".join(f"    v.user_{name} = {value};\n" for name, value in firsts.items())
    return {
        "user_vertex_functions": attributes + feeds + samplers + vertex.pop("functions"),
        "user_pixel_functions": feeds + samplers + pixel.pop("functions"),
        "pass_user_varyings": starts,
        **vertex,
        **pixel,
    }


def effect_code(key: PassKey, quote: Quoter) -> dict[str, str]:
    code = key.code or Code()
    samplers, sampled = _samplers(key.samplers)
    given = [*_uniforms(ProgramKey(), code, "own_material", ""), *sampled]
    effect = _functions(code, quote, _EFFECT, given, fragment=code.fragment)
    return {"user_pixel_functions": samplers + effect.pop("functions"), **effect}


def _discards(code: Code) -> tuple[str, str]:
    """What `discard` stands for in `common`, and in a snippet.

    It only sets a flag, since the pixel's neighbours still need it for derivatives. But it may be
    all that ends a loop.
    """
    if not code.mentions("discard"):
        return "", ""
    texts = (code.common.text, code.surface.text, code.fragment.text)
    if code.mentions("while") or any(re.search(r"\bfor\s*\([^;]*;\s*;", text) for text in texts):
        return "", "do { discarded_ = true; return; } while (false)"
    return "discarded_ = true", "discarded_ = true"


def _with_discard(meaning: str, text: str) -> str:
    return f"#define discard {meaning}\n{text}#undef discard\n" if meaning else text


def _samplers(declared: Declarations) -> tuple[str, list[Parameter]]:
    parameters = [
        Parameter("sampler2D" if type == "color" else type, name, f"user_{name}")
        for name, type in declared
    ]
    return "".join(f"uniform {p.type} {p.argument};\n" for p in parameters), parameters


def _uniforms(key: ProgramKey, code: Code, material: str, slot: str) -> list[Parameter]:
    parameters, row = [], 0
    for name, declared in code.uniforms:
        type, count = glsl_type(declared), rows_of(declared)
        rows = [f"material_row({material}, UNIFORMS_ROW + {row + i})" for i in range(count)]
        if name in key.feeds:
            rows = [f"table_row(feed_{name}, {slot})"]
        columns = ", ".join(f"vec{count}({one})" for one in rows) if count > 1 else rows[0]
        parameters.append(Parameter(type, name, f"{type}({columns})"))
        row += count
    return parameters


def _functions(
    code: Code,
    quote: Quoter,
    built_in: list[Parameter],
    own: list[Parameter],
    discards: tuple[str, str] = ("", ""),
    **snippets: Snippet,
) -> dict[str, str]:
    """Their definitions, under "functions", and the call of each, under "run_<stage>"."""
    parameters = [p for p in built_in if p.name not in code.names] + own
    pieces = {f"run_{stage}": "" for stage in snippets} | {"functions": ""}
    for stage, snippet in snippets.items():
        if snippet.text:
            used = [p for p in parameters if code.uses(stage, p.name)]
            head = ", ".join(f"{p.type} {p.name}" for p in used)
            body = _with_discard(discards[1], quote(snippet))
            pieces["functions"] += f"void run_{stage}_({head}) {{{{\n{body}}}}}\n"
            pieces[f"run_{stage}"] = f"    run_{stage}_({', '.join(p.argument for p in used)});\n"
    if pieces["functions"] and code.common.text:
        common = reached(code.common, snippets.values())
        shared = _with_discard(discards[0], quote(common))
        pieces["functions"] = enclosed(common, shared + pieces["functions"])
    return pieces
