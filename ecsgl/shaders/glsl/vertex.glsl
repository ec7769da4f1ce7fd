#include <view>

uniform usampler2D entity_table;   // Four texels a slot: three of the matrix, then the rest.
uniform usampler2D material_table;

in int in_slot;
in vec3 in_positions;
#if LIT
in vec3 in_normals;
#endif
#if VERTEX_COLORS
in vec4 in_colors;
#endif
#if COLOR_MAP
in vec2 in_uvs;
#endif

out Varyings {
    #include <varyings>
} v;

ivec2 table_texel(uint index) {
    return ivec2(index % uint(TABLE_WIDTH), index / uint(TABLE_WIDTH));
}

vec4 material_row(uint index) {
    return uintBitsToFloat(texelFetch(material_table, table_texel(index), 0));
}

void main() {
    ivec2 at = table_texel(uint(in_slot) * 4u);
    vec4 x = uintBitsToFloat(texelFetch(entity_table, at, 0));
    vec4 y = uintBitsToFloat(texelFetch(entity_table, at + ivec2(1, 0), 0));
    vec4 z = uintBitsToFloat(texelFetch(entity_table, at + ivec2(2, 0), 0));
    uvec4 rest = texelFetch(entity_table, at + ivec2(3, 0), 0);
    vec4 tint = vec4(rest.x & 0xffffu, rest.x >> 16, rest.y & 0xffffu, rest.y >> 16) / 65535.0;
    uint material = rest.z;

    vec3 offset = in_positions * mat3(x.xyz, y.xyz, z.xyz) + (vec3(x.w, y.w, z.w) - eye);
    gl_Position = clip_from_offset * vec4(offset, 1);
    v.color = tint * material_row(material);

#if VERTEX_COLORS
    v.color *= in_colors;
#endif
#if COLOR_MAP
    v.uv = in_uvs;
#endif
#if LIT || IDS
    v.offset = offset;
#endif
#if LIT
    // Cofactors turn normals rightly under any scale, without an inverse. The matrix is brought
    // near 1 first, or the length of the normal of an atom or a star would not fit in a float.
    mat3 m = mat3(x.xyz, y.xyz, z.xyz);
    m *= 1.0 / dot(abs(m[0]) + abs(m[1]) + abs(m[2]), vec3(1));
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    v.normal = in_normals * cofactors * (dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0);
#endif
#if IDS
    v.entity = rest.w;
#endif
#if CORNERS == 1
    gl_PointSize = material_row(material + 1u).x * pixel_ratio;
#endif
}
