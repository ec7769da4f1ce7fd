// How much of a label shows, by the distance of its point and by what lies in front of that.
#pragma vertex_declarations
uniform vec3 label_fade;  // The distance at which it has gone, that over which it goes, and its margin.
#if LABEL_OCCLUDED
uniform sampler2D scene_depth;
uniform vec4 depths_rect;  // The view's part of that.
#endif

float label_share(vec3 offset) {
    float share = clamp((label_fade.x - length(offset)) / label_fade.y, 0.0, 1.0);
#if LABEL_OCCLUDED
    vec4 clip = clip_from_offset * vec4(offset, 1);
    float open = 0.0, depth = dot(depth_from_offset, vec4(offset, 1)) - label_fade.z;
    for (int i = 0; i < 9; i++) {  // Several points, so that a twig does not make it blink.
        vec2 spot = 0.5 + 0.5 * clip.xy / clip.w + vec2(i % 3 - 1, i / 3 - 1) * 3.0 * pixel_ratio / view_size;
        spot = depths_rect.xy + clamp(spot * depths_rect.zw, vec2(0), depths_rect.zw - 1.0);
        float z = texelFetch(scene_depth, ivec2(spot), 0).r;
        open += float(z == 0.0 || depth_of(z) >= depth);
    }
    share *= min(open / 6.0, 1.0);
#endif
    return share;
}

#pragma vertex_input
    float label_shown = label_share(from_eye);
    tint.a *= label_shown;

#pragma vertex_end
    if (label_shown <= 0.0) gl_Position = vec4(2, 2, 2, 1);
