// Reading the row of a particle, as table.py lays it out, for placing.glsl.
#pragma vertex_declarations
uniform usamplerBuffer particle_table, particle_spans;
uniform int particle_room;  // The instances that each emitter takes.
const float row_hand = 1.0;

#pragma vertex_entry
    ivec4 row_span = ivec4(texelFetch(particle_spans, in_slot));
    int row_place = gl_InstanceID / ROW_TURNS % particle_room, row = min(row_place, row_span.y - 1);
    bool row_drawn = row_place < row_span.y;
#if SORTED  // It may be another emitter's: see order.py.
    ivec2 row_words = ivec2(sorted_row(particle_order, 2 * row), sorted_row(particle_order, 2 * row + 1));
    in_slot = row_words.x, row = row_words.y;
    row_span = ivec4(texelFetch(particle_spans, in_slot));
#endif

#pragma vertex_instance
    int row_at = row_span.x + row;
    vec4 row_head = table_row(particle_table, 2 * row_at);
    vec4 row_color = table_row(particle_table, 2 * row_at + 1);
    vec4 row_rotation = row_span.z != 0 ? table_row(particle_table, abs(row_span.z) + row_at) : vec4(0, 0, 0, 1);
#if HAS_UV
    vec4 row_cell = row_span.w > 0 ? table_row(particle_table, row_span.w + row_at) : vec4(0, 0, 1, 1);
    uv = row_cell.xy + row_cell.zw * uv;
#endif
    vec3 row_position = row_head.xyz, row_scale = row_head.www;
    bool row_colored = true, row_aligned = row_span.z < 0;

#pragma pixel_start
#if IDS
    gl_FragDepth = gl_FragCoord.z;
#endif

#pragma ids_end
    if (alpha_counts && s.color.a < 0.5) {  // Thin smoke is a haze, as in a volume: see march.glsl.
        if (bool(PEELS)) discard;
        out_ids.y |= 1u << 31;
        gl_FragDepth = 0.0;
    }
