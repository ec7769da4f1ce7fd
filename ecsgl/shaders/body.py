"""Custom shaders: the GLSL around a user's snippets.

Each snippet is the body of a function whose parameters are the names that it may use, so none of
them can clash with the generator's own.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ecsgl.components.material.snippets import Code, Declarations, Snippet
from ecsgl.components.material.uniforms import glsl_type, rows_of
from ecsgl.shaders import scoping
from ecsgl.shaders.key import ShadingKey
from ecsgl.shaders.quoting import Quoter


class Parameter(NamedTuple):
    type: str
    name: str
    argument: str


def parameters(*declarations: str) -> list[Parameter]:
    """From "type name" or "type name = argument"."""
    parts = [declaration.partition(" = ") for declaration in declarations]
    return [
        Parameter(type, name, argument or name)
        for head, _, argument in parts
        for type, name in [head.rsplit(" ", 1)]
    ]


_VERTEX = parameters(
    *("inout vec3 position", "inout vec3 normal", "inout vec2 uv", "inout vec4 color"),
    "mat4 model = transpose(mat4(x, y, z, vec4(0, 0, 0, 1)))",
)
_PIXEL = parameters(
    *("inout vec4 color = s.color", "inout vec3 normal = s.normal"),
    *("inout float metallic = s.metallic", "inout float roughness = s.roughness"),
    *("inout vec3 emissive = s.emissive", "vec2 uv = v.uv"),
    "vec3 position = from_datum(vec3(0), v.offset)",
    *("vec3 local_position = v.local + local_datum", "vec3 view = normalize(towards_eye())"),
)


def body_varyings(key: ShadingKey) -> list[str]:
    return [f"{'flat ' * (type[0] == 'i')}{type} user_{name}" for name, type in _passed(key)]


def _passed(key: ShadingKey) -> Declarations:
    """The varyings, and the attributes that are read for each pixel."""
    if (code := key.code) is None:
        return ()
    read = (a for a in code.attributes if code.uses("surface", a[0]) or code.uses("fragment", a[0]))
    return (*code.varyings, *read)


def body_code(key: ShadingKey, quote: Quoter) -> dict[str, str]:
    """The pieces that the templates include, by name."""
    code = key.code or Code()
    feeds = "".join(f"uniform usamplerBuffer feed_{name};\n" for name in key.feeds)
    samplers, sampled = sampler_code(key.samplers)
    in_vertex = [
        *(Parameter(type, name, f"in_user_{name}") for name, type in code.attributes),
        *(Parameter(f"inout {type}", name, f"v.user_{name}") for name, type in code.varyings),
        *uniform_parameters(code, "material", "in_slot", key.feeds),
        *sampled,
    ]
    in_pixel = [
        *(Parameter(type, name, f"v.user_{name}") for name, type in _passed(key)),
        *uniform_parameters(code, "v.material", "v.slot", key.feeds),
        *sampled,
    ]
    vertex = functions(code, quote, _VERTEX, in_vertex, vertex=code.vertex)
    pixel = functions(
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


def sampler_code(declared: Declarations) -> tuple[str, list[Parameter]]:
    own = [
        Parameter("sampler2D" if type == "color" else type, name, f"user_{name}")
        for name, type in declared
    ]
    return "".join(f"uniform {p.type} {p.argument};\n" for p in own), own


def uniform_parameters(
    code: Code, material: str, slot: str = "", feeds: tuple[str, ...] = ()
) -> list[Parameter]:
    """`material` and `slot` are GLSL. Uniforms in `feeds` are read from columns, by slot."""
    own, row = [], 0
    for name, declared in code.uniforms:
        type, count = glsl_type(declared), rows_of(declared)
        rows = [f"material_row({material}, UNIFORMS_ROW + {row + i})" for i in range(count)]
        if name in feeds:
            rows = [f"table_row(feed_{name}, {slot})"]
        columns = ", ".join(f"vec{count}({one})" for one in rows) if count > 1 else rows[0]
        own.append(Parameter(type, name, f"{type}({columns})"))
        row += count
    return own


def functions(
    code: Code,
    quote: Quoter,
    built_in: list[Parameter],
    own: list[Parameter],
    discards: tuple[str, str] = ("", ""),
    **snippets: Snippet,
) -> dict[str, str]:
    """Their definitions, under "functions", and the call of each, under "run_<stage>"."""
    visible = [p for p in built_in if p.name not in code.names] + own
    pieces = {f"run_{stage}": "" for stage in snippets} | {"functions": ""}
    for stage, snippet in snippets.items():
        if snippet.text:
            used = [p for p in visible if code.uses(stage, p.name)]
            head = ", ".join(f"{p.type} {p.name}" for p in used)
            body = _with_discard(discards[1], quote(snippet))
            pieces["functions"] += f"void run_{stage}_({head}) {{{{\n{body}}}}}\n"
            pieces[f"run_{stage}"] = f"    run_{stage}_({', '.join(p.argument for p in used)});\n"
    if pieces["functions"] and code.common.text:
        common = scoping.reached(code.common, snippets.values())
        shared = _with_discard(discards[0], quote(common))
        pieces["functions"] = scoping.enclosed(common, shared + pieces["functions"])
    return pieces
