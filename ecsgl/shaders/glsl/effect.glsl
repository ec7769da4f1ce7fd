#include <view>

uniform vec4 backdrop;  // The background, if it was left out of the picture for a tone map to add.
uniform vec2 image_size;
uniform vec4 tile_;  // The corner and the size of the UVs that the images cover.

in vec2 clip;
layout(location = 0) out vec4 out_color;

vec2 from_bottom_(vec2 uv) {
    uv = (uv - tile_.xy) / tile_.zw;
    return vec2(uv.x, 1.0 - uv.y);
}

// Along the view axis; infinite where nothing opaque is.
float depth_from_(float z) {
    return z > 0.0 ? depth_of(z) : uintBitsToFloat(0x7f800000u);
}

#include <images>
#include <user_pixel_functions>

void main() {
    vec2 uv = tile_.xy + tile_.zw * (vec2(0.5, -0.5) * clip + 0.5);
#if HAS_PICTURE
    vec4 color = texelFetch(image_picture, ivec2((0.5 * clip + 0.5) * vec2(textureSize(image_picture, 0))), 0);
    // Additive light on a clear background gets the least alpha that can carry it.
    float peak = min(max(color.r, max(color.g, color.b)), 1.0);
    if (backdrop.a < 1.0) color.a = max(color.a, (peak - backdrop.a) / (1.0 - backdrop.a));
#else
    vec4 color = vec4(0);
#endif
    #include <run_fragment>
    out_color = color;
}
