"""The one generator of programs: it fills the templates in `glsl/` from a key."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ecsgl.shaders.key import ProgramKey
from ecsgl.shaders.lights import light_code

TABLE_WIDTH = 2048  # Texels in a line of the entity table and the material table.


class Source(NamedTuple):
    vertex: str
    fragment: str


def generate(key: ProgramKey) -> Source:
    """The GLSL 3.30 of a canonical key."""
    defines = {
        "TABLE_WIDTH": TABLE_WIDTH,
        "IDS": key.output == "ids",
        "CORNERS": key.corners,
        "LIT": key.lit,
        "DOUBLE_SIDED": key.double_sided,
        "BLENDED": key.blended,
        "VERTEX_COLORS": key.vertex_colors,
        "COLOR_MAP": key.color_map,
    }
    head = "#version 330 core\n" + "".join(f"#define {k} {v:d}\n" for k, v in defines.items())
    members = "".join(f"    {member};\n" for member in _varyings(key))
    inserts = {"varyings": members, "lights": light_code(key.lights)}
    return Source(*(head + _fill(name, inserts) for name in Source._fields))


def _varyings(key: ProgramKey) -> list[str]:
    """Only what the key needs, and flat where it can be: rasterisers pay for each."""
    members = {
        "vec4 color" if key.vertex_colors else "flat vec4 color": True,
        "vec3 offset": key.lit or key.output == "ids",
        "vec3 normal": key.lit,
        "vec2 uv": key.color_map,
        "flat uint entity": key.output == "ids",
    }
    return [member for member, needed in members.items() if needed]


def _fill(name: str, inserts: dict[str, str]) -> str:
    def insert(match: re.Match[str]) -> str:
        return inserts[match[1]] if match[1] in inserts else _fill(match[1], inserts)

    return re.sub(r"^ *#include <(\w+)>\n", insert, _template(name), flags=re.MULTILINE)


@cache
def _template(name: str) -> str:
    return (Path(__file__).parent / "glsl" / f"{name}.glsl").read_text("utf-8")
