"""Vertex pulling: a vertex shader that fetches its own attributes, and so can see its neighbours.

It does a geometry shader's work, which Metal lacks. The usual `main` becomes a function that runs
for any corner, so features' hooks and users' snippets need not know.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from ecsgl.shaders.source import Source, expand

# Those that have a value for each vertex. The rest, for each instance, stay attributes.
_NAME = r"in_(?:positions|normals|tangents|colors|uvs2?|user_\w+|(?:values|weights)_\d+)"
_ATTRIBUTES = re.compile(rf"^in (\w+) ({_NAME}(?:, {_NAME})*);", re.MULTILINE)


def pulling(
    source: Source, inserts: Mapping[str, str], varyings: Mapping[str, str], triangles: int
) -> Source:
    """The same program for a draw whose vertices are only numbered: 3 a triangle, or 4 a quad."""
    types: dict[str, str] = {}

    def as_variables(found: re.Match[str]) -> str:
        types.update(dict.fromkeys(names := found[2].split(", "), found[1]))
        return found[0].removeprefix("in ") + "".join(f"\n#define PULLS_{name}" for name in names)

    version, vertex = _ATTRIBUTES.sub(as_variables, source.vertex).split("\n", 1)
    vertex = re.sub(r"\bgl_VertexID\b", "vertex_id_", vertex)
    vertex = "void vertex_main_(".join(vertex.rsplit("void main(", 1))
    smooth = {name: one for name, one in varyings.items() if "flat " not in one}
    own = {
        "arrays": "".join(map(_array, types)),
        "pull_arrays": "".join(_pull(*item) for item in types.items()),
        "smooth_varyings": "".join(f"    {one};\n" for one in smooth.values()),
        "keep_varyings": "".join(f"    kept.{name} = v.{name};\n" for name in smooth),
        "mix_varyings": "".join(f"    v.{n} = mix(v.{n}, kept.{n}, t);\n" for n in smooth),
    }
    head = f"{version}\n#define VERTICES {max(3, 2 * triangles)}\nint vertex_id_;\n"
    return source._replace(
        vertex=head + vertex + expand("primitive", {**inserts, **own}),
        fragment=re.sub(r"\bgl_PrimitiveID\b", f"(gl_PrimitiveID / {triangles})", source.fragment),
        triangles=triangles,
    )


def _array(name: str) -> str:
    return f"uniform isamplerBuffer array_{name[3:]};\nuniform ivec2 form_{name[3:]};\n"


def _pull(name: str, type: str) -> str:
    count = 6 if type == "mat3x2" else int(type[-1]) if "vec" in type else 1
    fetch = f"pulled_{'int' if type[0] == 'i' else 'float'}(array_{name[3:]}, form_{name[3:]}"
    numbers = ", ".join(f"{fetch}, {i})" for i in range(count))
    return f"#ifdef PULLS_{name}\n    {name} = {type}({numbers});\n#endif\n"
