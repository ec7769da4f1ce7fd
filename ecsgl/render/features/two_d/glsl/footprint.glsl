// How a pixel samples a 2D image: on a grid, where that is shrunk. Mipmaps would mix an image
// with its neighbours. It gives the taps along a side, their share of it, and a level of detail.
#pragma footprint
vec3 footprint(vec2 dx, vec2 dy) {
    float texels = sqrt(max(dot(dx, dx), dot(dy, dy)));
    float taps = clamp(ceil(texels / 2.0 + 0.25), 1.0, bool(TILES) ? 4.0 : 8.0);
    return vec3(taps, 1.0 / taps, max(log2(texels / (2.0 * taps)), 0.0));
}

float lightness(vec3 color) {
    return min(dot(sqrt(color), vec3(0.25, 0.65, 0.1)), 1.0);
}
