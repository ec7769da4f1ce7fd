// Hardware instancing: each row places a copy of the mesh.
#pragma vertex_declarations
#define HAS_ROWS

vec3 turned(vec3 vector, vec4 q) {
    return vector + 2.0 * cross(q.xyz, cross(q.xyz, vector) + q.w * vector);
}

#pragma vertex_instance
    vec4 turn = normalize(row_rotation);
    position = turned(deformed * row_scale, turn) + row_position;
    vec3 stretch = row_scale / max(max(abs(row_scale.x), abs(row_scale.y)), abs(row_scale.z));
    normal = turned(normal * stretch.yzx * stretch.zxy, turn) * row_hand;
    tangent = turned(tangent * stretch, turn);
    handedness *= row_hand;
    if (row_colored) tint *= vec4(from_srgb(row_color.rgb), row_color.a);

#pragma vertex_end
    if (!row_drawn) gl_Position = vec4(2, 2, 2, 1);
#if TRANSMITS
    v.scale *= length(normalize(in_normals + 1e-12) * row_scale);
#endif
#if IDS
    v.ids.z = uint(row + 1);
#endif
