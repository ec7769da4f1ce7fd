#pragma pixel_declarations
uniform sampler2D sky_visibility;

// Only texels of the pixel's own surface count, so no shade spills over a silhouette.
float visibility_() {
    vec4 clip = clip_from_offset * vec4(v.offset, 1);
    ivec2 size = textureSize(sky_visibility, 0);
    vec2 at = (0.5 * clip.xy / clip.w + 0.5) * vec2(size) - 0.5, part = fract(at);
    float depth = dot(depth_from_offset, vec4(v.offset, 1));
    float per_slack = 0.2 * inversesqrt(
        max(dot(dFdx(v.offset), dFdx(v.offset)) + dot(dFdy(v.offset), dFdy(v.offset)), 1e-36));
    vec2 sum = vec2(1e-5);
    for (int i = 0; i < 4; i++) {
        ivec2 corner = ivec2(i % 2, i / 2);
        ivec2 texel = clamp(ivec2(floor(at)) + corner, ivec2(0), size - 1);
        vec2 tap = texelFetch(sky_visibility, texel, 0).rg;
        vec2 near = abs(1.0 - vec2(corner) - part) + 0.01;
        sum += vec2(tap.x, 1) * near.x * near.y * max(1.0 - abs(tap.y - depth) * per_slack, 0.0);
    }
    return sum.x / sum.y;
}
#pragma surface_channels
    // What hides the sky bounces some of its light back, and is taken to be as pale as this is.
    float open_ = visibility_(), albedo_ = min(dot(s.color.rgb, vec3(0.7 / 3.0)), 0.7);
    s.occlusion *= open_ / (1.0 - albedo_ * (1.0 - open_));
