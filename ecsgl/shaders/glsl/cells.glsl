// Lights that are binned into cells of the view: see render/lights/cells.py.
uniform usamplerBuffer light_table;

const int LIGHT_BINS_ = 32;

// A walk through the masks of a cell, a texel at a time.
struct LightCell_ {
    ivec3 masks;  // Where those of its column, its row and its slice start.
    int next, stop;
    int lights;  // Where their numbers start.
};

LightCell_ light_cell(int head, vec3 position) {
    vec4 x = light_row(head), y = light_row(head + 1), z = light_row(head + 2);
    vec4 slices = light_row(head + 3);
    int start = int(light_row(head + 4).x), texels = int(light_row(head + 4).y);
    vec3 offset = position - eye;
    float depth = max(dot(z.xyz, offset), 1e-30), slice = log2(depth + z.w) * slices.x + slices.y;
    if (!(slice >= 0.0 && slice < float(LIGHT_BINS_))) return LightCell_(ivec3(0), 0, 0, 0);
    vec2 tile = vec2(dot(x.xyz, offset), dot(y.xyz, offset)) / (slices.z > 0.0 ? depth : 1.0);
    ivec3 bins = ivec3(clamp(vec3(tile + vec2(x.w, y.w), slice), 0.0, float(LIGHT_BINS_ - 1)));
    ivec3 masks = start + (bins + LIGHT_BINS_ * ivec3(0, 1, 2)) * texels;
    int ranges = start + 3 * LIGHT_BINS_ * texels;
    // With no light in view there are no texels, and the table holds whatever was there before.
    ivec2 range = ivec2(min(texelFetch(light_table, ranges + bins.z).xy, uint(texels)));
    return LightCell_(masks, range.x, range.y, ranges + LIGHT_BINS_);
}

// Which of the next 128 lights may reach the cell.
uvec4 cell_lights(LightCell_ cell) {
    ivec3 at = cell.masks + cell.next;
    return texelFetch(light_table, at.x) & texelFetch(light_table, at.y)
         & texelFetch(light_table, at.z);
}

// Clears the lowest of those bits, and gives the number of its light.
int take_light(LightCell_ cell, inout uvec4 bits) {
    int place = bits.x != 0u ? 0 : bits.y != 0u ? 1 : bits.z != 0u ? 2 : 3;
    uvec4 own = bits * uvec4(equal(ivec4(place), ivec4(0, 1, 2, 3)));
    own &= ~own + 1u;
    bits ^= own;
    int bit = (floatBitsToInt(float(own.x | own.y | own.z | own.w)) >> 23) - 127;  // Its exponent.
    return 128 * cell.next + 32 * place + bit;
}
