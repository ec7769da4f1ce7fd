// A wide line or point has one depth across its width, so a slanted surface that it lies in would
// hide half of it. It is lifted onto that surface, whose plane is found in a copy of the depths.
#pragma ground
uniform sampler2D ground;
uniform ivec4 view_rect;
uniform float far_z;

float ground_z(ivec2 pixel) {
    return texelFetch(ground, pixel, 0).r;
}

// Of the surface at the pixel `near`: its slopes, and the z of its plane at `here`.
vec3 ground_plane(vec2 near, vec2 here) {
    ivec2 at = clamp(ivec2(near), view_rect.xy + 1, view_rect.xy + view_rect.zw - 2);
    float z = ground_z(at);
    vec2 before = z - vec2(ground_z(at - ivec2(1, 0)), ground_z(at - ivec2(0, 1)));
    vec2 after = vec2(ground_z(at + ivec2(1, 0)), ground_z(at + ivec2(0, 1))) - z;
    // The gentler of the two sides, since the other may cross a silhouette.
    vec2 slopes = 0.5 * (sign(before) + sign(after)) * min(abs(before), abs(after));
    return vec3(slopes, z + dot(slopes, here - vec2(at) - 0.5));
}

// How far from a plane still counts as in it. Samples lie all over a pixel, surfaces curve, and
// depths are rounded.
float room_over(vec3 plane, float z) {
    vec3 up = vec3(clip_from_offset[0].y, clip_from_offset[1].y, clip_from_offset[2].y);
    float pixel = 2.0 * abs(z * z_from_depth.z - z_from_depth.x) / (length(up) * view_size.y);
    return 0.7 * (abs(plane.x) + abs(plane.y)) + 0.25 * pixel + 2e-7 * (z - far_z);
}
