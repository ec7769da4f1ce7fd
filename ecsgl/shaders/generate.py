"""The core's share of an entity's program: its defines, varyings, channels and user's code."""

from __future__ import annotations

from ecsgl.components.material.channels import CHANNELS, Channel
from ecsgl.shaders.body import body_code, body_varyings
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.key import PassKey, ShadingKey, VertexKey
from ecsgl.shaders.lights import light_code
from ecsgl.shaders.source import FIXED_ROWS

_SHADING_FLAGS = (
    *("lit", "physical", "flat", "double_sided", "masked", "tint_fades", "oit", "sided", "fog"),
    *("premultiplied", "cutout", "own_material", "pixel_code", "transmits", "lets_through"),
)


def add_core(
    shader: ShaderBuilder, vertex: VertexKey, shading: ShadingKey, writes: PassKey
) -> None:
    code, blocks = shading.code, dict(shading.layout)
    shader.define(
        ids=writes.ids,
        normals=writes.normals,
        peels=writes.peels,
        tiled=writes.tiled,
        depth_only=writes.depth_only,
        corners=vertex.corners,
        filled=vertex.filled,
        vertex_colors=vertex.colors,
        tangents=vertex.tangents,
        second_uvs=vertex.second_uvs,
        pivoted=vertex.pivoted,
        merged=vertex.merged,
        shadows=any(kind.shadows for kind in shading.lights),
        has_sky=any(kind.sky for kind in shading.lights),
        discards=code is not None and shading.pixel_code and code.mentions("discard"),
        **{name: getattr(shading, name) for name in _SHADING_FLAGS},
        **{f"{name}_map": name in shading.maps for name in CHANNELS},
    )
    row = FIXED_ROWS
    for name, size in shading.layout:
        if name:
            shader.define(**{f"{name}_row": row, f"{name}_rows": size})
        row += size
    _add_varyings(shader, vertex, shading, writes)
    shader.add(lights=light_code(shading.lights, shader.quoter, sky=False), samplers="")
    shader.add(**body_code(shading, shader.quoter))
    for stack in shading.stacks:
        shader.add(samplers=f"uniform sampler2DArray {stack[0]}_stack;\n")
    if shading.tangent_space:
        shader.use(__file__, "tangent_space")
    used = [one for name, one in CHANNELS.items() if name in blocks or name in shading.maps]
    for channel in used:
        if channel.name in shading.maps:
            shader.add(samplers=_sampler(channel.name, shading, merged=vertex.merged))
        if channel.name in blocks:
            _add_factors(shader, channel)
    shader.use(__file__, *dict.fromkeys(f"channels/{channel.lobe}" for channel in used))
    if shading.occluded:
        shader.use(__file__, "occlusion/lookup")


def _add_varyings(
    shader: ShaderBuilder, vertex: VertexKey, shading: ShadingKey, writes: PassKey
) -> None:
    code, custom, blocks = shading.code, shading.pixel_code, dict(shading.layout)
    placed = shading.lit or shading.fog or shading.oit or writes.ids or "clip" in blocks
    glass = shading.transmits or shading.lets_through
    members = {
        "vec4 color" if code and code.uses("vertex", "color") else "flat vec4 color": True,
        "flat int tile": writes.tiled,
        "flat float cutoff": shading.masked,
        "flat float opacity": shading.tint_fades,
        "vec4 vertex_color": vertex.colors,
        "vec3 offset": placed or custom or glass,
        "vec3 local": custom,
        "vec3 normal": (shading.lit or writes.normals or custom or glass) and not shading.flat,
        "vec4 tangent": vertex.tangents,
        "float scale": glass,
        "vec2 uv": custom or shading.maps or shading.tangent_space,
        "vec2 uv2": vertex.second_uvs,
        "flat float layer": vertex.merged and shading.maps,
        "flat int backs": shading.sided,
        "flat uint material": custom or any(n == "clip" or n.endswith("_uv") for n in blocks),
        "flat int slot": custom and shading.feeds,
        "flat uvec3 ids": writes.ids,
    }
    shader.vary(*(member for member, needed in members.items() if needed), *body_varyings(shading))


def _add_factors(shader: ShaderBuilder, channel: Channel) -> None:
    name, type = channel.name, channel.factor_type
    shader.vary(f"flat {type} {name}_factors")
    row = f"material_row(material, {name.upper()}_ROW)"
    shader.add(vertex_end=f"    v.{name}_factors = {type}({row});\n")


def _sampler(name: str, shading: ShadingKey, *, merged: bool) -> str:
    uv = f"mapped({name.upper()}_UV_ROW)" if f"{name}_uv" in dict(shading.layout) else "v.uv"
    if stack := next((one for one in shading.stacks if name in one), None):
        declared, layer = f"#define {name}_map {stack[0]}_stack", str(stack.index(name))
    elif merged:
        declared, layer = f"uniform sampler2DArray {name}_map;", "v.layer"
    else:
        return f"uniform sampler2D {name}_map;\nvec2 {name}_uv() {{ return {uv}; }}\n"
    return f"{declared}\nvec3 {name}_uv() {{ return vec3({uv}, {layer}); }}\n"
