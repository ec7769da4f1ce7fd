// Reading a row of `Instances`, for placing.glsl.
#pragma vertex_declarations
uniform bvec2 row_has;  // Scales, and colours. An absent rotation reads as (0, 0, 0, 1).
uniform float drawn_hand;  // -1 draws only the rows that are mirrored, 1 only the others, 0 all.
#if SORTED
uniform isamplerBuffer array_positions_row, array_scales_row, array_rotations_row, array_colors_row;
uniform int row_count;
uniform bool row_turned;

vec4 row_of(isamplerBuffer array, int row, int size) {
    int at = size * row;
    ivec3 head = ivec3(texelFetch(array, at).r, texelFetch(array, at + 1).r, texelFetch(array, at + 2).r);
    return intBitsToFloat(ivec4(head, size > 3 ? texelFetch(array, at + 3).r : 0));
}
#else
in vec3 in_positions_row, in_scales_row;
in vec4 in_rotations_row, in_colors_row;
#endif

#pragma vertex_instance
#if SORTED
    int row = sorted_row(row_order, gl_InstanceID / ROW_TURNS % row_count);
    vec3 row_position = row_of(array_positions_row, row, 3).xyz;
    vec3 row_scale = row_has.x ? row_of(array_scales_row, row, 3).xyz : vec3(1);
    vec4 row_rotation = row_turned ? row_of(array_rotations_row, row, 4) : vec4(0, 0, 0, 1);
    vec4 row_color = row_has.y ? row_of(array_colors_row, row, 4) : vec4(1);
#else
    int row = gl_InstanceID;
    vec3 row_position = in_positions_row, row_scale = row_has.x ? in_scales_row : vec3(1);
    vec4 row_rotation = in_rotations_row, row_color = in_colors_row;
#endif
    float row_hand = sign(row_scale.x) * sign(row_scale.y) * sign(row_scale.z) < 0.0 ? -1.0 : 1.0;
    bool row_colored = row_has.y, row_aligned = false, row_drawn = row_hand != -drawn_hand;
