#include <view>

uniform usamplerBuffer entity_table, origin_table, datum_table;  // As records.py lays them out.
#if PIVOTED  // Its vertices count from a datum. The pivot is where that lies in the world.
uniform vec3 mesh_datum, pivot_datum, pivot;
#endif
#if OWN_MATERIAL
uniform uint own_material;
#endif

#if MERGED
uniform usamplerBuffer merged_table;  // For each block of vertices: its slot, and its map's layer.
#else
in int in_entry;  // Of the draw list: a slot, or its complement for the backs of its faces.
#endif
int in_slot;
#if STAMPED
uniform int first_stamp;
#endif
in vec3 in_positions;
in vec3 in_normals;
in vec4 in_tangents;
in vec4 in_colors;
in vec2 in_uvs;
in vec2 in_uvs2;
#include <layer_attributes>
#if ROWS
in vec3 in_positions_row, in_scales_row;
in vec4 in_rotations_row, in_colors_row;
uniform bvec2 row_has;  // Scales, and colours. An absent rotation reads as (0, 0, 0, 1).
uniform float row_hand;  // -1 draws only the rows that are mirrored, and 1 only the others.

vec3 turned(vec3 vector, vec4 q) {
    return vector + 2.0 * cross(q.xyz, cross(q.xyz, vector) + q.w * vector);
}
#endif

out Varyings {
    #include <varyings>
} v;

#include <pose>
#if RESTS && !EXPANDS
#include <ground>
#endif
#if PLANAR
#include <planar_vertex>
#endif
#include <user_vertex_functions>

void main() {
#if MERGED
    uvec4 owner = texelFetch(merged_table, gl_VertexID / MERGED);
    in_slot = int(owner.x);
  #if COLOR_MAP
    v.layer = float(owner.y);
  #endif
#else
    in_slot = max(in_entry, ~in_entry);
#endif
#if SIDED
    v.backs = int(in_entry < 0);
#endif
#if STAMPED
    v.stamp = first_stamp + gl_InstanceID;
#endif
    vec4 head = table_row(entity_table, 3 * in_slot), middle = table_row(entity_table, 3 * in_slot + 1);
    uvec4 tail = texelFetch(entity_table, 3 * in_slot + 2), placed = texelFetch(origin_table, in_slot);
    vec3 origin = uintBitsToFloat(placed.xyz), datum = table_row(datum_table, in_slot * int(has_datums)).xyz;
#if PIVOTED
    vec3 from_eye = (pivot_datum - eye_datum) + (pivot - eye);
#else
    vec3 from_eye = (datum - eye_datum) + (origin - eye);
#endif
    origin += datum;
    vec4 x = vec4(head.xyz, origin.x), y = vec4(head.w, middle.xy, origin.y);
    vec4 z = vec4(middle.zw, uintBitsToFloat(tail.x), origin.z);
    vec4 tint = vec4(tail.y & 0xffffu, tail.y >> 16, tail.z & 0xffffu, tail.z >> 16) / 65535.0;
#if OWN_MATERIAL
    uint material = own_material;
#else
    uint material = tail.w;
#endif

#if EDGES
    vec4 color = material_row(material, EDGES_ROW);
#elif OUTLINE
    vec4 color = material_row(material, OUTLINE_ROW);
#else
    vec4 color = material_row(material, 0);
#endif
    vec3 position = in_positions, normal = in_normals, tangent = in_tangents.xyz;
    float handedness = in_tangents.w;
    vec2 uv = in_uvs;
#if PLANAR
    find_place(x, y, from_eye);
    shape_figure(position, uv);
#endif
#if PIVOTED  // Poses and snippets see it whole, and so rounded. Only how they move it is kept.
    vec3 exact = position, rounded = position + mesh_datum;
    position = rounded;
#endif
#if POSED
    pose(position, normal, tangent);
#endif
    #include <pass_user_varyings>
    #include <run_vertex>
#if PIVOTED && !ROWS
    position = exact + (position - rounded);
#endif
#if ROWS
    vec4 turn = normalize(in_rotations_row);
    vec3 scale = row_has.x ? in_scales_row : vec3(1);
    position = turned(position * scale, turn) + in_positions_row;
    vec3 stretch = scale / max(max(abs(scale.x), abs(scale.y)), abs(scale.z));
    normal = turned(normal * stretch.yzx * stretch.zxy, turn) * row_hand;
    tangent = turned(tangent * stretch, turn);
    handedness *= row_hand;
    if (row_has.y) tint *= vec4(from_srgb(in_colors_row.rgb), in_colors_row.a);
#endif

    vec3 offset = position * mat3(x.xyz, y.xyz, z.xyz) + from_eye;
#if PLANAR
    gl_Position = planar_position(position.xy);
#else
    gl_Position = clip_from_offset * vec4(offset, 1);
#endif
#if ROWS
    if (sign(scale.x) * sign(scale.y) * sign(scale.z) < 0.0 != row_hand < 0.0)
        gl_Position = vec4(2, 2, 2, 1);
#endif
#if SHADOW && !MASKED  // What is more than half clear casts none.
    if (blending.x > 0.0 && tint.a * color.a < 0.5) gl_Position = vec4(2, 2, 2, 1);
#endif

#if VOLUME
    v.color = vec4(0);
    v.tint = tint * color;
#elif LAYERS  // Layers cover the material's colour, but neither its alpha nor the tint.
    v.color = vec4(color.rgb, 1);
    v.tint = vec4(tint.rgb, tint.a * color.a);
#elif DIRECT
    v.color = vec4(tint.rgb * color.rgb, blending.y) * tint.a * color.a;
#else
    v.color = tint * color;
#endif
    #include <pass_values>

#if VERTEX_COLORS
    v.vertex_color = in_colors;
#endif
#if HAS_UV
    v.uv = uv;
#endif
#if SECOND_UVS
    v.uv2 = in_uvs2;
#endif
#if HAS_LOCAL
    v.local = position;
#endif
#if HAS_OFFSET
    v.offset = offset;
#endif
#if RAY_CAST
    gl_Position.z = 0.5 * gl_Position.w;  // The far plane shortens rays; it must not clip the box.
    v.local_from_world = inverse(transpose(mat3(x.xyz, y.xyz, z.xyz)));
#endif
#if HAS_NORMAL || TANGENTS
    // Cofactors turn normals rightly under any scale, without an inverse. The matrix is brought
    // near 1 first, or the length of the normal of an atom or a star would not fit in a float.
    mat3 m = mat3(x.xyz, y.xyz, z.xyz);
    m *= 1.0 / dot(abs(m[0]) + abs(m[1]) + abs(m[2]), vec3(1));
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float hand = dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
#endif
#if HAS_NORMAL
    v.normal = normal * cofactors * hand;
#endif
#if HAS_FACET
    v.facet = v.normal;
#endif
#if TANGENTS
    v.tangent = vec4(tangent * m, handedness * hand);
#endif
#ifdef FACTORS_ROW
    v.factors = material_row(material, FACTORS_ROW);
#endif
#ifdef EMISSIVE_ROW
    v.emissive = material_row(material, EMISSIVE_ROW).rgb * tint.rgb;
#endif
#if MASKED
    v.cutoff = material_row(material, 1).w;
#endif
#if HAS_MATERIAL
    v.material = material;
#endif
#if HAS_MIXING
    v.mixing = vec3(blending, brightest);
#endif
#if HAS_SLOT
    v.slot = in_slot;
#endif
#if IDS
    v.ids = uvec3(placed.w, in_slot, bool(ROWS) ? gl_InstanceID + 1 : 0);
#endif
#if EXPANDS
    vec4 sizes = material_row(material, 1) * pixel_ratio;
    v.width = CORNERS == 1 ? sizes.x : bool(OUTLINE) ? 2.0 * sizes.z : sizes.y;
#elif CORNERS == 1
    gl_PointSize = material_row(material, 1).x * pixel_ratio;
  #if RESTS  // A small point is lifted whole, which costs its pixels nothing.
    vec3 at = gl_Position.xyz / gl_Position.w;
    vec2 pixel = vec2(view_rect.xy) + (0.5 * at.xy + 0.5) * vec2(view_rect.zw);
    vec3 plane = ground_plane(pixel, pixel);
    float own = (at.z - far_z) / (1.0 - far_z), room = room_over(plane, own);
    float top = min(plane.z + room + 0.5 * gl_PointSize * (abs(plane.x) + abs(plane.y)), 1.0);
    if (own > max(plane.z - room, 0.0) && own < top) gl_Position.z = mix(far_z, 1.0, top) * gl_Position.w;
  #endif
#endif
}
