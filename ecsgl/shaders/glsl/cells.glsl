// Lights that are binned into cells of the view: see render/lights/cells.py.
uniform usamplerBuffer light_table;

// Where in the table, in words, the list of the lights that may reach a position starts and stops.
ivec2 light_cell(int head, vec3 position) {
    vec4 x = light_row(head), y = light_row(head + 1), z = light_row(head + 2);
    vec4 slices = light_row(head + 3), grid = light_row(head + 4);
    vec3 offset = position - eye;
    float depth = max(dot(z.xyz, offset), 1e-30), slice = log2(depth + z.w) * slices.x + slices.y;
    if (!(slice >= 0.0 && slice < grid.z)) return ivec2(0);
    vec2 tile = vec2(dot(x.xyz, offset), dot(y.xyz, offset)) / (slices.z > 0.0 ? depth : 1.0);
    tile = floor(clamp(tile + vec2(x.w, y.w), vec2(0), grid.xy - 1.0));
    int cell = int(tile.x + grid.x * (tile.y + grid.y * floor(slice)));
    ivec4 ranges = ivec4(texelFetch(light_table, int(grid.w) + (cell >> 1)));
    return (cell & 1) == 0 ? ranges.xy : ranges.zw;
}

// The first texel of the light that is listed at a word.
int listed_light(int word) {
    uvec4 four = texelFetch(light_table, word >> 2);
    uvec2 two = (word & 2) == 0 ? four.xy : four.zw;
    return int((word & 1) == 0 ? two.x : two.y);
}
