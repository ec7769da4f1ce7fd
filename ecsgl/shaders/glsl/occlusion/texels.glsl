// The texels of the depth prepass, as points in the camera's own space.
#include <view>

uniform vec4 extent;  // Where the centre of texel (0, 0) is, and a texel's size, at distance 1.

float scale_at(float depth) {
    return z_from_depth.z == 0.0 ? 1.0 : depth;
}

vec3 point_at(ivec2 texel, float depth) {
    return vec3((extent.xy + vec2(texel) * extent.zw) * scale_at(depth), -depth);
}

// The rate at which z changes with depth, in units of `scale_at` there.
float z_per_width(float z) {
    return z_from_depth.x - z * z_from_depth.z;
}
