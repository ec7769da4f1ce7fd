"""The one generator of programs: it fills the templates in `glsl/` from a key."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ecsgl.shaders.key import ProgramKey
from ecsgl.shaders.layers import layer_code, layer_varyings
from ecsgl.shaders.lights import light_code

TABLE_WIDTH = 2048  # Texels in a line of the entity table and the material table.
FIXED_ROWS = 2  # Every material has these; the blocks of its layout follow.


class Source(NamedTuple):
    vertex: str
    fragment: str
    geometry: str | None


def generate(key: ProgramKey) -> Source:
    """The GLSL 3.30 of a canonical key."""
    head = "#version 330 core\n" + "".join(f"#define {k} {v:d}\n" for k, v in _defines(key).items())
    varyings = _varyings(key)
    inserts = {
        "varyings": "".join(f"    {member};\n" for member in varyings),
        "copy_varyings": "".join(map(_copy, varyings)),
        "lights": light_code(key.lights),
        **layer_code(key),
    }
    return Source(
        head + _fill("vertex", inserts),
        head + _fill("ray_cast" if key.ray_cast else "fragment", inserts),
        head + _fill("geometry", inserts) if key.expands else None,
    )


def _defines(key: ProgramKey) -> dict[str, int]:
    defines = {
        "TABLE_WIDTH": TABLE_WIDTH,
        "IDS": key.output == "ids",
        "CORNERS": key.corners,
        "EXPANDS": key.expands,
        "LINES": bool(key.stroke) or key.corners == 2,
        "EDGES": key.stroke == "edges",
        "OUTLINE": key.stroke == "outline",
        "MIRRORED": key.mirrored,
        "LIT": key.lit,
        "FLAT": key.flat,
        "DOUBLE_SIDED": key.double_sided,
        "BLENDED": key.blended,
        "LOCAL": _needs_local(key),
        "UVS": _needs_uvs(key),
        "VERTEX_COLORS": key.vertex_colors,
        "COLOR_MAP": key.color_map,
        "PREMULTIPLIED": key.premultiplied,
        "LAYERS": len(key.layers),
        "CORNER_LABELS": any(layer.labels_corners for layer in key.layers),
        "VOLUME": bool(key.volume),
        "RAY_CAST": key.ray_cast,
        "MAXIMUM": key.volume == "maximum",
        "OWN_MATERIAL": key.own_material,
        "CLIP_ROWS": 0,
        "OFFSETS": _needs_offset(key),
    }
    row = FIXED_ROWS
    for name, size in key.layout:
        defines |= {f"{name.upper()}_ROW": row, f"{name.upper()}_ROWS": size}
        row += size
    return defines


def _needs_offset(key: ProgramKey) -> bool:
    return key.lit or key.output == "ids" or bool(key.layers) or "clip" in dict(key.layout)


def _needs_local(key: ProgramKey) -> bool:
    return bool(key.volume) or any(layer.local for layer in key.layers)


def _needs_uvs(key: ProgramKey) -> bool:
    return key.color_map or any(layer.source == "texture" for layer in key.layers)


def _varyings(key: ProgramKey) -> list[str]:
    """Only what the key needs, and flat where it can be: rasterisers pay for each."""
    members = {
        "flat vec4 color": True,
        "flat vec4 tint": bool(key.layers),
        "vec4 vertex_color": key.vertex_colors,
        "vec3 offset": _needs_offset(key),
        "vec3 local": _needs_local(key),
        "flat mat3 local_from_world": key.ray_cast,
        "vec3 normal": key.lit and not key.flat,
        "vec2 uv": _needs_uvs(key),
        "flat float width": key.expands,
        "flat uint material": "clip" in dict(key.layout),
        "flat uint entity": key.output == "ids",
    }
    return [member for member, needed in members.items() if needed] + layer_varyings(key)


def _copy(member: str) -> str:
    name = member.split()[-1]
    value = f"v_in[a].{name}" if "flat " in member else f"mix(v_in[a].{name}, v_in[b].{name}, t)"
    return f"    v.{name} = {value};\n"


def _fill(name: str, inserts: dict[str, str]) -> str:
    def insert(match: re.Match[str]) -> str:
        return inserts[match[1]] if match[1] in inserts else _fill(match[1], inserts)

    return re.sub(r"^ *#include <(\w+)>\n", insert, _template(name), flags=re.MULTILINE)


@cache
def _template(name: str) -> str:
    return (Path(__file__).parent / "glsl" / f"{name}.glsl").read_text("utf-8")
