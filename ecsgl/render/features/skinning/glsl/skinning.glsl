// Morph targets, then linear blend skinning.
#pragma vertex_declarations
#define SHAPE_TEXELS (MORPH_POSITIONS + MORPH_NORMALS + MORPH_TANGENTS)
#define TARGET_TEXELS (SHAPE_TEXELS + MORPH_COLORS + MORPH_UVS + MORPH_UVS2)
uniform isampler2D rigging;  // A run of texels for each vertex: see components/animation/rigging.py.
uniform int morph_targets;
uniform usamplerBuffer pose_spans;  // By slot: its first joint and their count; the same of weights.
uniform usamplerBuffer joint_table;
uniform usamplerBuffer weight_table;

vec4 rigged(int texel) {
    return intBitsToFloat(texelFetch(rigging, ivec2(texel & 2047, texel >> 11), 0));
}

void pose(inout vec3 position, inout vec3 normal, inout vec3 tangent) {
    ivec4 spans = ivec4(texelFetch(pose_spans, in_slot));
    int first = gl_VertexID * (2 * JOINT_SETS + morph_targets * TARGET_TEXELS);
#if SHAPE_TEXELS
    for (int target = 0; target < min(morph_targets, spans.w); target++) {
        float weight = table_row(weight_table, spans.z + target).x;
        if (weight == 0.0) continue;
        int texel = first + 2 * JOINT_SETS + target * TARGET_TEXELS;
  #if MORPH_POSITIONS
        position += weight * rigged(texel).xyz;
  #endif
  #if MORPH_NORMALS
        normal += weight * rigged(texel + MORPH_POSITIONS).xyz;
  #endif
  #if MORPH_TANGENTS
        tangent += weight * rigged(texel + MORPH_POSITIONS + MORPH_NORMALS).xyz;
  #endif
    }
#endif
#if JOINT_SETS
    mat3x4 rows = mat3x4(0);
    float share = 0.0;  // That of the joints which the skin has. The rest stays where it is.
    for (int set = 0; set < JOINT_SETS; set++) {
        ivec4 joints = ivec4(rigged(first + 2 * set));
        vec4 weights = rigged(first + 2 * set + 1);
        for (int i = 0; i < 4; i++) {
            if (weights[i] == 0.0 || joints[i] >= spans.y) continue;
            int row = 3 * (spans.x + joints[i]);
            for (int axis = 0; axis < 3; axis++) {
                rows[axis] += weights[i] * table_row(joint_table, row + axis);
            }
            share += weights[i];
        }
    }
    if (share < 0.99999) rows += mat3x4(1.0 - share);
    position = vec4(position, 1) * rows;
    mat3 m = mat3(rows);
    m *= 1.0 / max(dot(abs(m[0]) + abs(m[1]) + abs(m[2]), vec3(1)), 1e-37);  // As in vertex.glsl.
    tangent = tangent * m;
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    normal = normal * cofactors * (dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0);
#endif
    normal *= inversesqrt(max(dot(normal, normal), 1e-37));
}

// What the targets add to colours or UVs, given which of each target's texels holds that.
vec4 morphed(int texel) {
    ivec4 spans = ivec4(texelFetch(pose_spans, in_slot));
    texel += gl_VertexID * (2 * JOINT_SETS + morph_targets * TARGET_TEXELS) + 2 * JOINT_SETS;
    vec4 sum = vec4(0);
    for (int target = 0; target < min(morph_targets, spans.w); target++) {
        sum += table_row(weight_table, spans.z + target).x * rigged(texel + target * TARGET_TEXELS);
    }
    return sum;
}

#pragma vertex_deform
#if MORPH_UVS
    uv += morphed(SHAPE_TEXELS + MORPH_COLORS).xy;
#endif
    pose(position, normal, tangent);

#pragma vertex_end
#if MORPH_COLORS && VERTEX_COLORS
    v.vertex_color = clamp(v.vertex_color + morphed(SHAPE_TEXELS), 0.0, 1.0);
#endif
#if MORPH_UVS2 && SECOND_UVS
    v.uv2 += morphed(TARGET_TEXELS - 1).xy;
#endif
