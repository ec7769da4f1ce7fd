// The mean of 3x3 texels that share out the directions, as far as they lie on one surface.
// It runs twice: on neighbours, and then on every third, where nothing near needs the detail.
#include <occlusion/texels>

uniform sampler2D source;  // As horizons.glsl writes it.
uniform int spacing;
uniform float strength;

layout(location = 0) out vec4 out_shade;  // The second time: the open sky, and the depth.

// Of the steps to two opposite neighbours, the one that stays on the pixel's own surface.
float lesser(float a, float b) {
    return abs(a) < abs(b) ? a : b;
}

void main() {
    ivec2 own = ivec2(gl_FragCoord.xy), last = textureSize(source, 0) - 1;
    vec3 taps[9];
    for (int i = 0; i < 9; i++) {
        ivec2 texel = own + spacing * (ivec2(i % 3, i / 3) - 1);
        ivec2 inside = clamp(texel, ivec2(0), last);
        taps[i] = texelFetch(source, inside, 0).xyz * float(texel == inside);
    }
    float z = taps[4].z;
    vec2 slope = vec2(lesser(taps[5].z - z, z - taps[3].z), lesser(taps[7].z - z, z - taps[1].z));
    float slack = 1.5 * float(spacing) * extent.w * abs(z_per_width(z));
    slack += min(0.3 * (abs(slope.x) + abs(slope.y)), 4.0 * slack);
    vec3 sum = vec3(0);
    for (int i = 0; i < 9; i++) {
        float off = abs(taps[i].z - z - dot(slope, vec2(i % 3, i / 3) - 1.0));
        sum += vec3(taps[i].xy, 1) * clamp(1.5 - 1.5 * off / slack, 0.0, float(taps[i].z > 0.0));
    }
    vec2 mean = sum.xy / max(sum.z, 1.0);
    float hidden = mix(mean.y, taps[4].y, min(1.5 * taps[4].x + 0.5 * mean.x, 1.0));
    float open = pow(max(1.0 - hidden, 1e-3), strength);
    out_shade = spacing == 1 ? vec4(mean, z, 0) : vec4(open, z > 0.0 ? depth_of(z) : -1e30, 0, 0);
}
