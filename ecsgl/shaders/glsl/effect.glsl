#include <view>

uniform uint own_material;
uniform vec4 backdrop;  // The background, if it was left out of the picture for a tone map to add.
uniform sampler2D before, scene_depth;

in vec2 clip;
layout(location = 0) out vec4 out_color;

vec4 picture(vec2 uv) {
    return textureLod(before, vec2(uv.x, 1.0 - uv.y), 0.0);
}

// Along the view axis; infinite where nothing opaque is.
float depth(vec2 uv) {
    float z = textureLod(scene_depth, vec2(uv.x, 1.0 - uv.y), 0.0).r;
    return z > 0.0 ? depth_of(z) : uintBitsToFloat(0x7f800000u);
}

#include <user_pixel_functions>

void main() {
    vec2 uv = vec2(0.5, -0.5) * clip + 0.5;
    vec4 color = texelFetch(before, ivec2((0.5 * clip + 0.5) * view_size), 0);
    // Additive light on a clear background gets the least alpha that can carry it.
    float peak = min(max(color.r, max(color.g, color.b)), 1.0);
    if (backdrop.a < 1.0) color.a = max(color.a, (peak - backdrop.a) / (1.0 - backdrop.a));
    #include <run_fragment>
    out_color = color;
}
