// Hardware instancing: each row of `Instances` places a copy of the mesh.
#pragma vertex_declarations
in vec3 in_positions_row, in_scales_row;
in vec4 in_rotations_row, in_colors_row;
uniform bvec2 row_has;  // Scales, and colours. An absent rotation reads as (0, 0, 0, 1).
uniform float row_hand;  // -1 draws only the rows that are mirrored, and 1 only the others.

vec3 turned(vec3 vector, vec4 q) {
    return vector + 2.0 * cross(q.xyz, cross(q.xyz, vector) + q.w * vector);
}

#pragma vertex_instance
    vec4 turn = normalize(in_rotations_row);
    vec3 scale = row_has.x ? in_scales_row : vec3(1);
    position = turned(deformed * scale, turn) + in_positions_row;
    vec3 stretch = scale / max(max(abs(scale.x), abs(scale.y)), abs(scale.z));
    normal = turned(normal * stretch.yzx * stretch.zxy, turn) * row_hand;
    tangent = turned(tangent * stretch, turn);
    handedness *= row_hand;
    if (row_has.y) tint *= vec4(from_srgb(in_colors_row.rgb), in_colors_row.a);

#pragma vertex_end
    if (sign(scale.x) * sign(scale.y) * sign(scale.z) < 0.0 != row_hand < 0.0)
        gl_Position = vec4(2, 2, 2, 1);
#if IDS
    v.ids.z = uint(gl_InstanceID + 1);
#endif
