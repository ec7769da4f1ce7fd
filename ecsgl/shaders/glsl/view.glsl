// Positions are offsets from the eye, which keeps their precision far from the origin.
layout(std140) uniform View {
    mat4 clip_from_offset;
    vec4 depth_from_offset;
    vec4 z_from_depth;  // The depth buffer holds (x * depth + y) / (z * depth + w).
    vec3 eye;
    float pixel_ratio;
    vec2 view_size;  // In pixels.
};

uniform usampler2D material_table;

ivec2 table_texel(uint index) {
    return ivec2(index % uint(TABLE_WIDTH), index / uint(TABLE_WIDTH));
}

vec4 material_row(uint material, int row) {
    return uintBitsToFloat(texelFetch(material_table, table_texel(material + uint(row)), 0));
}
