"""The one generator of programs: it fills the templates in `glsl/` from a key."""

from __future__ import annotations

from ecsgl.components.material.shader import CHANNELS
from ecsgl.components.mesh.mesh_checks import MORPHS
from ecsgl.render.features.volumes.layer_code import layer_code, layer_varyings
from ecsgl.shaders.body import body_code, body_varyings
from ecsgl.shaders.key import ProgramKey
from ecsgl.shaders.lights import light_code
from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.source import FIXED_ROWS, Source, assemble

MERGED_BLOCK = 32  # Vertices of merged meshes that share a row of their table.


def generate(key: ProgramKey) -> Source:
    quoter, varyings = Quoter(), _varyings(key)
    inserts = {"lights": light_code(key.lights, quoter, sky=False)}
    defines = {"SHADOWS": any(k.shadows for k in key.lights), **_defines(key, varyings)}
    inserts["varyings"] = "".join(f"    {member};\n" for member in varyings)
    inserts["copy_varyings"] = "".join(map(_copy, varyings))
    inserts["channels"] = "".join(_channel(key, name) for name in key.maps)
    inserts |= layer_code(key) | body_code(key, quoter)
    stages = ["vertex", "ray_cast" if key.ray_cast else "image" if key.direct else "fragment"]
    return assemble(stages + ["geometry"] * key.expands, defines, inserts, quoter)


def _defines(key: ProgramKey, varyings: list[str]) -> dict[str, int]:
    passed = {member.split()[-1] for member in varyings}
    defines: dict[str, int] = {
        "IDS": key.identifies,
        "NORMALS": key.output == "normals",
        "ROWS": key.rows,
        "PIVOTED": key.pivoted,
        "MERGED": key.merged * MERGED_BLOCK,
        "SHADOW": key.output == "shadow",
        "CORNERS": key.corners,
        "EXPANDS": key.expands,
        "LINES": bool(key.stroke) or key.corners == 2,
        "EDGES": key.stroke == "edges",
        "OUTLINE": key.stroke == "outline",
        "POSED": key.posed,
        "JOINT_SETS": key.joint_sets,
        **{name.upper(): name in key.morphs for name in MORPHS},
        "LAYERS": len(key.layers),
        "CORNER_LABELS": any(layer.labels_corners for layer in key.layers),
        "DISCARDS": key.code is not None and key.paints and key.code.mentions("discard"),
        "VOLUME": bool(key.volume),
        "PLANAR": bool(key.space),
        "HUD": key.space == "hud",
        "LABEL": key.space == "labels",
        "FIGURE": bool(key.figure),
        "ATLAS": key.atlas,
        "SMOOTH": key.smooth,
        "DIRECT": key.direct,
        "UNSHRUNK": key.unshrunk,
        **{name.upper(): key.figure == name for name in ("sprite", "glyphs", "shape", "tiles")},
        "MAXIMUM": key.volume == "maximum",
        **{name.upper(): getattr(key, name) for name in _FLAGS},
        **{f"{channel.upper()}_MAP": channel in key.maps for channel in CHANNELS},
        **{f"HAS_{name.upper()}": name in passed for name in _OPTIONAL},
    }
    row = FIXED_ROWS
    for name, size in key.layout:
        if name:
            defines |= {f"{name.upper()}_ROW": row, f"{name.upper()}_ROWS": size}
        row += size
    return defines


_FLAGS = (
    *("mirrored", "lit", "physical", "flat", "double_sided", "masked", "weighted", "fog"),
    *("vertex_colors", "tangents", "second_uvs", "premultiplied", "own_material"),
    *("ray_cast", "paints", "cutout", "rests", "stamped", "sided"),
)
_OPTIONAL = ("offset", "local", "normal", "facet", "uv", "material", "slot", "slopes", "mixing")


def _varyings(key: ProgramKey) -> list[str]:
    """Only what the key needs, and flat where it can be: rasterisers pay for each."""
    blocks = dict(key.layout)
    placed = key.lit or key.fog or key.weighted or key.identifies or "clip" in blocks
    shaded = key.lit or key.output == "normals"
    rigid_image = key.figure in ("sprite", "tiles") and key.rigid and not key.unshrunk
    members = {
        "flat vec4 color": not (key.code and key.code.uses("vertex", "color")),
        "vec4 color": bool(key.code and key.code.uses("vertex", "color")),
        "flat vec4 tint": bool(key.layers),
        "flat vec4 factors": "factors" in blocks,
        "flat vec3 emissive": "emissive" in blocks,
        "flat float cutoff": key.masked,
        "vec4 vertex_color": key.vertex_colors,
        "vec3 offset": placed or key.paints or bool(key.layers),
        "vec3 local": key.paints or bool(key.volume) or any(layer.local for layer in key.layers),
        "flat mat3 local_from_world": key.ray_cast,
        "vec3 normal": (shaded or key.paints) and not key.flat,
        "flat vec3 facet": shaded and key.shape_only and not key.flat,
        "vec4 tangent": key.tangents,
        "vec2 uv": key.paints or bool(key.maps) or any(x.source == "texture" for x in key.layers),
        "vec2 uv2": key.second_uvs,
        "vec2 spot": bool(key.figure),
        "float cover": key.figure == "shape",
        "flat vec4 a": key.figure not in ("", "tiles"),
        "flat vec4 b": key.figure == "shape",
        "flat vec2 c": bool(key.figure),
        "flat float texel": key.atlas,
        "flat vec4 slopes": rigid_image,
        "flat vec3 grid": rigid_image,
        "flat vec3 mixing": bool(key.figure) and not key.direct,
        "flat float layer": key.merged and bool(key.maps),
        "flat float width": key.expands,
        "flat int stamp": key.stamped,
        "flat int backs": key.sided,
        "flat uint material": key.paints or any(n == "clip" or n.endswith("_uv") for n in blocks),
        "flat int slot": key.paints and bool(key.feeds),
        "flat uvec3 ids": key.identifies,
    }
    own = [member for member, needed in members.items() if needed]
    return own + layer_varyings(key) + body_varyings(key)


def _channel(key: ProgramKey, name: str) -> str:
    uv = f"mapped({name.upper()}_UV_ROW)" if f"{name}_uv" in dict(key.layout) else "v.uv"
    if key.merged:
        lookup = f"vec3 {name}_uv() {{ return vec3({uv}, v.layer); }}"
        return f"uniform sampler2DArray {name}_map;\n{lookup}\n"
    return f"uniform sampler2D {name}_map;\nvec2 {name}_uv() {{ return {uv}; }}\n"


def _copy(member: str) -> str:
    name = member.split()[-1]
    value = f"v_in[a].{name}" if "flat " in member else f"mix(v_in[a].{name}, v_in[b].{name}, t)"
    return f"    v.{name} = {value};\n"
