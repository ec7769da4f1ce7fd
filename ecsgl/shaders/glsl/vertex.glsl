#include <view>

uniform usamplerBuffer entity_table, origin_table, datum_table;  // As gpu_scene.py lays them out.
#if PIVOTED  // Its vertices count from a datum. The pivot is where that lies in the world.
uniform vec3 mesh_datum, pivot_datum, pivot;
#endif
#if OWN_MATERIAL
uniform uint own_material;
#endif

#if MERGED
uniform usamplerBuffer merged_table;  // For each member: its map's layer, and its entry.
in int in_member;
#elif TILED
in ivec2 in_entry;  // A slot and a tile.
#else
in int in_entry;  // Of the draw list: a slot, or its complement for the backs of its faces.
#endif
int in_slot;
in vec3 in_positions;
in vec3 in_normals;
in vec4 in_tangents;
in vec4 in_colors;
in vec2 in_uvs;
in vec2 in_uvs2;

out Varyings {
    #include <varyings>
} v;

#include <vertex_declarations>
#include <user_vertex_functions>

void main() {
#if MERGED
    uvec4 owner = texelFetch(merged_table, in_member);
    ivec2 entry = ivec2(owner.yz);
    in_slot = entry.x;
  #if COLOR_MAP
    v.layer = float(owner.x);
  #endif
#elif TILED
    ivec2 entry = in_entry;
    in_slot = entry.x;
#else
    in_slot = max(in_entry, ~in_entry);
#endif
    #include <vertex_entry>
#if TILED
    enter_tile(v.tile = entry.y);
#endif
#if SIDED
    v.backs = int(in_entry < 0);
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
#if TINT_FADES
    float opacity = v.opacity = tint.a;
    tint.a = 1.0;
#endif
#if OWN_MATERIAL
    uint material = own_material;
#else
    uint material = tail.w;
#endif

    vec4 color = material_row(material, 0);
    vec3 position = in_positions, normal = in_normals, tangent = in_tangents.xyz;
    float handedness = in_tangents.w;
    vec2 uv = in_uvs;
    #include <vertex_input>
#if PIVOTED  // Whatever deforms it sees it whole, and so rounded. Only how they move it is kept.
    vec3 exact = position, rounded = position + mesh_datum;
    position = rounded;
#endif
    #include <vertex_deform>
    #include <pass_user_varyings>
    #include <run_vertex>
    vec3 deformed = position;
#if PIVOTED
    position = exact + (position - rounded);
#endif
    #include <vertex_instance>

    vec3 offset = position * mat3(x.xyz, y.xyz, z.xyz) + from_eye;
    gl_Position = clip_from_offset * vec4(offset, 1);
#if TINT_FADES  // What is more than half clear casts no shadow.
    if (bool(DEPTH_ONLY) && opacity < 0.5) gl_Position = vec4(2, 2, 2, 1);
#elif DEPTH_ONLY && !MASKED
    if (blending.x > 0.0 && tint.a * color.a < 0.5) gl_Position = vec4(2, 2, 2, 1);
#endif

    v.color = tint * color;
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
#if TANGENTS
    v.tangent = vec4(tangent * m, handedness * hand);
#endif
#if MASKED
    v.cutoff = material_row(material, 1).w;
#endif
#if HAS_MATERIAL
    v.material = material;
#endif
#if HAS_SLOT
    v.slot = in_slot;
#endif
#if IDS
    v.ids = uvec3(placed.w, in_slot, 0);
#endif
    #include <vertex_end>
#if TILED
    gl_ClipDistance[0] = gl_Position.w + gl_Position.x, gl_ClipDistance[1] = gl_Position.w - gl_Position.x;
    gl_ClipDistance[2] = gl_Position.w + gl_Position.y, gl_ClipDistance[3] = gl_Position.w - gl_Position.y;
    gl_Position.xy = gl_Position.xy * tile_row(7).xy + gl_Position.w * tile_row(7).zw;
#endif
}
