// A view's part of a picture, for glass to look at: its colours, or 1 / depth from its depths.
#include <view>

uniform sampler2D picture;
uniform ivec2 corner;
uniform bool has_depths;

layout(location = 0) out vec4 out_color;

void main() {
    vec4 texel = texelFetch(picture, corner + ivec2(gl_FragCoord.xy), 0);
    if (has_depths) texel = vec4(texel.r > 0.0 ? 1.0 / max(depth_of(texel.r), 1e-30) : 0.0);
    else texel = mix(vec4(0), min(texel, 6e4), greaterThan(texel, vec4(0)));  // NaN would spread.
    out_color = texel;
}
