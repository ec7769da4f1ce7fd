// A wide line or point has one depth across its width, so a slanted surface that it lies in would
// hide half of it. It is laid on that surface instead, whose plane is found in a copy of the depths.
uniform sampler2D ground;
uniform ivec4 view_rect;
uniform float far_z;
#if LINES
flat in vec4 course;  // A line's direction on the screen, and z at its two ends.
#endif

float ground_z(ivec2 pixel) {
    return texelFetch(ground, pixel, 0).r;
}

// Of the surface near `near`: its slopes, and the z of its plane at this pixel.
vec3 plane_near(vec2 near) {
    ivec2 at = clamp(ivec2(near), view_rect.xy + 1, view_rect.xy + view_rect.zw - 2);
    float z = ground_z(at);
    vec2 before = z - vec2(ground_z(at - ivec2(1, 0)), ground_z(at - ivec2(0, 1)));
    vec2 after = vec2(ground_z(at + ivec2(1, 0)), ground_z(at + ivec2(0, 1))) - z;
    // The gentler of the two sides, since the other may cross a silhouette.
    vec2 slopes = 0.5 * (sign(before) + sign(after)) * min(abs(before), abs(after));
    return vec3(slopes, z + dot(slopes, gl_FragCoord.xy - vec2(at) - 0.5));
}

float resting_z() {
#if LINES
    float beyond = max(stroke.y, 0.0) - max(stroke.x, 0.0);
    vec2 off_centre = course.xy * beyond + vec2(-course.y, course.x) * stroke.z;
    float share = clamp(stroke.x / min(stroke.x + stroke.y, -1e-4), 0.0, 1.0);
    float z = (mix(course.z, course.w, share) - far_z) / (1.0 - far_z);
#elif EXPANDS
    vec2 off_centre = stroke.xy;
    float z = gl_FragCoord.z;
#else
    vec2 off_centre = (gl_PointCoord - 0.5) * vec2(v.width, -v.width);
    float z = gl_FragCoord.z;
#endif
    // A pixel's width, as a step in z. Part of it allows for rounding, and for a curved surface.
    vec3 up = vec3(clip_from_offset[0].y, clip_from_offset[1].y, clip_from_offset[2].y);
    float pixel = 2.0 * abs(z * z_from_depth.z - z_from_depth.x) / (length(up) * view_size.y);
    float give = 0.25 * pixel + 2e-7 * (z - far_z), lifted = z;
    // First the surface under its centre. Something may hide that, so then the one at this pixel.
    for (int i = 0; i < (bool(EXPANDS) ? 2 : 1); i++) {
        vec3 plane = plane_near(gl_FragCoord.xy - (i == 0 ? off_centre : vec2(0)));
        float room = 0.7 * (abs(plane.x) + abs(plane.y)) + give;  // Samples lie all over a pixel.
        float height = z - plane.z + dot(plane.xy, off_centre);
        float top = plane.z + room * (bool(STAMPED) ? 1.5 : 1.0);  // Over the opaque lines there.
        if (i == 0 && height > -room) lifted = max(z, top);
        // Not quite flat, so that lines which cross on it do not tie.
        if (i == 1 && abs(height) < room) lifted = top + max(z - top, 0.0) / 64.0;
    }
    return min(lifted, 1.0);
}
