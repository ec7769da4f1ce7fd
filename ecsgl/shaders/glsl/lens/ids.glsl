// Ids and normals are the nearest texel's. Its depth is carried along its surface, to the very ray.
#include <lens/place>

uniform usampler2D ids;
uniform sampler2D depths, normals;
layout(location = 0) out uvec4 out_ids;
layout(location = 1) out float out_depth;
layout(location = 2) out vec4 out_normal;

// Across a plane, this is linear.
float nearness(ivec2 at) {
    return 1.0 / texelFetch(depths, at, 0).r;
}

// That of the smoother side, since the other may be over an edge. None, if both are.
float slope(ivec2 at, ivec2 way) {
    float here = nearness(at), a = here - nearness(at - way), b = nearness(at + way) - here;
    bool left = texelFetch(ids, at - way, 0).xw == out_ids.xw;
    bool right = texelFetch(ids, at + way, 0).xw == out_ids.xw;
    return left && (!right || abs(a) < abs(b)) ? a : right ? b : 0.0;
}

void main() {
    vec2 place = source_place();
    ivec2 at = ivec2(max(place, 1.0));
    out_ids = place.x < 0.0 ? uvec4(0) : texelFetch(ids, at, 0);
    out_normal = out_ids.x == 0u ? vec4(0) : texelFetch(normals, at, 0);
    vec2 slopes = vec2(slope(at, ivec2(1, 0)), slope(at, ivec2(0, 1)));
    float near = max(nearness(at) + dot(slopes, place - at - 0.5), 0.5 * nearness(at));
    out_depth = out_ids.x != 0u && near > 0.0 ? 1.0 / near : uintBitsToFloat(0x7f800000u);
}
