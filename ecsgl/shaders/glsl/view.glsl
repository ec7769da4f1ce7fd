// Positions are offsets from the eye, which keeps their precision far from the origin.
layout(std140) uniform View {
#if TILED  // These are a tile's own: see `enter_tile`.
    mat4 unused_[1];
    vec4 unused_too_[2];
    vec3 unused_last_;
#else
    mat4 clip_from_offset;
    vec4 depth_from_offset;
    vec4 z_from_depth;  // The depth buffer holds (x * depth + y) / (z * depth + w).
    vec3 eye;  // From `eye_datum`: see maths/datum.py.
#endif
    float pixel_ratio;
    vec2 view_size;  // In pixels.
    float time;
    float brightest;  // 1, unless effects are to take the picture further.
    mat3 ray_from_clip;
    vec4 fog_color;
    vec4 fog_shape;  // Its start, its density and its slope.
    vec3 eye_datum;
    float snap;  // Whether 2D entities lie at whole pixels.
    float has_datums;  // Whether any entity has one that is not zero.
    float tile_rows;  // Of each view, in a multiview's table.
    vec4 hud_rect;  // The whole view, in pixels from the bottom left of the part that is drawn.
    vec4 window_rect;  // Likewise.
};

uniform usamplerBuffer material_table;
uniform vec2 blending;  // Whether alpha counts, and whether it covers what is behind.

vec4 table_row(usamplerBuffer table, int index) {
    return uintBitsToFloat(texelFetch(table, index));
}

#if TILED
uniform usamplerBuffer tile_table;
int tile_;
mat4 clip_from_offset;
vec4 depth_from_offset, z_from_depth;
vec3 eye;

// A tile has the start of `View`, then its place in the window, then its lights.
vec4 tile_row(int row) {
    return table_row(tile_table, tile_ * int(tile_rows) + row);
}

#define light_row(row) tile_row(8 + (row))

void enter_tile(int tile) {
    tile_ = tile;
    clip_from_offset = mat4(tile_row(0), tile_row(1), tile_row(2), tile_row(3));
    depth_from_offset = tile_row(4), z_from_depth = tile_row(5), eye = tile_row(6).xyz;
}
#endif

vec4 material_row(uint material, int row) {
    return table_row(material_table, int(material) + row);
}

// The point at an offset from the eye, counted from a datum.
vec3 from_datum(vec3 datum, vec3 offset) {
    return (eye_datum - datum) + (eye + offset);
}

float depth_of(float z) {
    return (z_from_depth.y - z * z_from_depth.w) / (z * z_from_depth.z - z_from_depth.x);
}

// An sRGB colour as a linear one, for users' snippets.
vec3 from_srgb(vec3 c) {
    return mix(c / 12.92, pow((abs(c) + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));
}

// How far a point is on the kept side of a clip plane, which takes two rows.
float above_plane(uint material, int row, vec3 offset) {
    vec3 point = from_datum(material_row(material, row + 1).xyz, offset);
    return dot(material_row(material, row), vec4(point, 1));
}
